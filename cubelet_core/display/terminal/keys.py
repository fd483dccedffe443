"""Reads what a terminal sends: plain keys, xterm's sequences, kitty's keyboard protocol and the mouse."""

import codecs
import re
from typing import Literal, NamedTuple


class Typed(NamedTuple):
    """A key was pressed, or is repeating. No release will follow."""

    name: str
    shift: bool = False
    ctrl: bool = False


class Key(NamedTuple):
    """A key went down or up, in kitty's protocol."""

    name: str  # in the base layout, which is the US one
    down: bool
    ctrl: bool = False
    shifted: str = ""  # the character that shift makes of it
    label: str = ""  # its name in the user's layout, if that differs


class Mouse(NamedTuple):
    """`code` is xterm's: the button in the low two bits, 32 for motion, 64 for the wheel. Cells from 0."""

    code: int
    column: int
    row: int
    down: bool


Report = Literal["answer", "identity", "kitty", "unfocused"]
Token = Typed | Key | Mouse | Report

_PATIENCE = 0.1  # seconds after which an ESC with nothing behind it is the Escape key
_SEQUENCE = re.compile(r"\x1b(?:\[\[([A-E])|\[([0-?]*)[ -/]*([@-Z\\-~])|O([@-~]))")
_UNFINISHED = re.compile(r"\x1b(?:\[\[|\[[ -?]{0,64}|O)?\Z")
_CHARACTERS = {"\t": "tab", " ": "space", "\x1b": "escape"}
_CHARACTERS |= {"\r": "enter", "\n": "enter", "\x7f": "backspace", "\b": "backspace"}
_FINALS = {"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end", "Z": "tab"}
_FINALS |= {"P": "f1", "Q": "f2", "R": "f3", "S": "f4"}
_TILDES = {1: "home", 2: "insert", 3: "delete", 4: "end", 5: "page_up", 6: "page_down", 7: "home", 8: "end"}
_TILDES |= {code: f"f{n}" for n, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), 1)}
_KITTY_KEYS = {57399 + digit: str(digit) for digit in range(10)} | {57414: "enter"}  # the keypad
_KITTY_KEYS |= {57441: "shift", 57442: "ctrl", 57443: "alt", 57447: "shift", 57448: "ctrl", 57449: "alt"}
_REPEAT, _RELEASE = 2, 3


class KeyReader:
    """Sequences may arrive in pieces. What it does not know is skipped."""

    def __init__(self) -> None:
        self.kitty = False
        """Whether the terminal has been asked to report releases."""
        self._decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        self._rest, self._rest_since = "", 0.0

    def feed(self, data: bytes, now: float) -> list[Token]:
        if not data:
            if self._rest != "\x1b" or now - self._rest_since < _PATIENCE:
                return []
            self._rest = ""
            return [Typed("escape")]
        text, self._rest, self._rest_since = self._rest + self._decoder.decode(data), "", now
        tokens: list[Token | None] = []
        at = 0
        while at < len(text):
            if match := _SEQUENCE.match(text, at):
                tokens.append(self._sequence(*match.groups()))
                at = match.end()
            elif _UNFINISHED.match(text, at):
                self._rest = text[at:]
                break
            else:
                if text[at] != "\x1b" or text[at + 1] == "\x1b":  # before a character, ESC stands for Alt
                    tokens.append(_character(text[at]))
                at += 1
        return [token for token in tokens if token]

    def _sequence(self, console: str | None, body: str | None, final: str, keypad: str) -> Token | None:
        if console:  # Linux's own
            return Typed(f"f{'ABCDE'.index(console) + 1}")
        if body is None:
            return Typed(_FINALS[keypad]) if keypad in _FINALS else None
        if body.startswith("?"):
            return "kitty" if final == "u" else "identity" if final == "c" else None
        if final in "nO":
            return "answer" if final == "n" else "unfocused"
        fields = [[*map(_number, field.split(":")), 0, 0] for field in f"{body.lstrip('<')};;".split(";")]
        if body.startswith("<"):
            return Mouse(fields[0][0], fields[1][0] - 1, fields[2][0] - 1, final == "M")
        (code, shifted, base, *_), (modifiers, event, *_) = fields[:2]
        name = (
            _kitty_name(code) if final == "u" else _TILDES.get(code) if final == "~" else _FINALS.get(final)
        )
        label = ""
        if final == "u" and ord("!") <= base <= ord("~"):  # so that Caps Lock can still be made Escape
            name, label = chr(base).lower(), name or ""
        if name is None or event == _REPEAT:
            return None
        shift, ctrl = (bool(max(modifiers - 1, 0) & bit) for bit in (1, 4))
        if self.kitty:
            return Key(name, event != _RELEASE, ctrl, _kitty_name(shifted) or "", label)
        return Typed(name, shift, ctrl)


def _character(char: str) -> Typed | None:
    if char in _CHARACTERS:
        return Typed(_CHARACTERS[char])
    if "\x01" <= char <= "\x1a":
        return Typed(chr(ord(char) + 96), ctrl=True)
    return Typed(char.lower(), shift=char != char.lower()) if char.isprintable() else None


def _kitty_name(code: int) -> str | None:
    if code in _KITTY_KEYS or code > 0x10FFFF:
        return _KITTY_KEYS.get(code)
    typed = _character(chr(code))
    return typed.name if typed else None


def _number(digits: str) -> int:
    return int(digits) if digits.isdigit() and len(digits) < 10 else 0
