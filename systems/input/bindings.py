"""Which controls work which actions, until a game says otherwise."""

from cubelet_core.display.controls import MOUSE_BUTTONS, NAMED_KEYS, PAD_AXES, PAD_BUTTONS
from cubelet_core.text import did_you_mean

MOUSE_AXES = ("pointer_x", "pointer_y", "scroll")
_NAMED_CONTROLS = (*NAMED_KEYS, *MOUSE_BUTTONS, *MOUSE_AXES, *PAD_BUTTONS, *PAD_AXES)
# What pygame and browsers call them, where that is too far from our spelling to be guessed.
_FOREIGN_NAMES = {
    "return": "enter",
    "control": "ctrl",
    "wheel": "scroll",
    **{f"arrow{key}": key for key in ("up", "down", "left", "right")},
    **{f"{side}_{key}": key for side in ("left", "right") for key in ("shift", "ctrl", "alt")},
}

DEFAULT_BINDINGS: dict[str, tuple[str, ...]] = {
    "forward": ("w", "+pad_left_y"),
    "backward": ("s", "-pad_left_y"),
    "left": ("a", "-pad_left_x"),
    "right": ("d", "+pad_left_x"),
    "up": ("space", "r", "pad_rt"),
    "down": ("f", "x", "pad_lt"),
    "jump": ("space", "pad_a"),
    "turn_left": ("q", "left", "-pad_right_x"),
    "turn_right": ("e", "right", "+pad_right_x"),
    "look_up": ("up", "+pad_right_y"),
    "look_down": ("down", "-pad_right_y"),
    "aim_right": ("pointer_x",),
    "aim_up": ("pointer_y",),
    "drag": ("mouse_left",),
    "first_person": ("1",),
    "third_person": ("2",),
    "free_camera": ("3",),
    "next_camera": ("c", "pad_y"),
}

# The interface's. They take their controls from the game only while a menu or a button wants them.
MENU_BINDINGS: dict[str, tuple[str, ...]] = {
    "ui_up": ("up", "w", "pad_up", "+pad_left_y"),
    "ui_down": ("down", "s", "tab", "pad_down", "-pad_left_y"),
    "ui_left": ("left", "a", "pad_left", "-pad_left_x"),
    "ui_right": ("right", "d", "pad_right", "+pad_left_x"),
    "ui_accept": ("enter", "space", "pad_a"),
    "ui_back": ("escape", "pad_b"),
    "ui_click": ("mouse_left",),
}

# These belong to the viewer until a game binds them, and so give way to a game's own use of their keys.
VIEWER_ACTIONS = frozenset({"first_person", "third_person", "free_camera", "next_camera"})


def unsigned(control: str) -> str:
    """The name that events use: without the sign that picks half an axis. "-" and "+" alone are keys."""
    return control[1:] if len(control) > 1 and control[0] in "+-" else control


def is_known(control: str) -> bool:
    """Whether a built-in display can report it. A terminal can report any character."""
    name = unsigned(control)
    return name in _NAMED_CONTROLS or (len(name) == 1 and name.isprintable() and name != " ")


def spelling_hint(control: str) -> str:
    """A suffix for a message about a control that is not known."""
    name = "_".join(unsigned(control).split()) or "space"
    hint = did_you_mean(_FOREIGN_NAMES.get(name, name), _NAMED_CONTROLS)
    return hint or "; controls have names like 'w', 'space', 'mouse_left' and 'pad_a'"
