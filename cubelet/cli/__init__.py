"""The `cubelet` command. Each command is a module with `configure(parser)` and `execute(arguments)`."""

import argparse
import errno
import os
import sys
from functools import partial
from importlib import import_module
from typing import NoReturn

from cubelet.cli.messages import remark, report_error, warnings_on_stderr
from cubelet_core.errors import CubeletError
from cubelet_core.text import did_you_mean, printable
from scenes.samples import sample_scenes

_COMMANDS = ("run", "render", "inspect", "check", "convert", "export", "serve", "join", "schema")
# Abbreviations that were unambiguous in a release, before there were options that begin alike.
_LOOKS = {"--co": "--colors", "--st": "--style"}
_ABBREVIATIONS = {
    "run": _LOOKS | {"--a": "--assets", "--d": "--display", "--h": "--help", "--p": "--physics"},
    "render": _LOOKS | {"--ti": "--time", "--tim": "--time"},
    "check": {"--c": "--camera"},
}
_FORMATTER = partial(argparse.HelpFormatter, width=100)  # to measure the terminal, argparse imports much


def main(argv: list[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 bad input, 2 bad usage."""
    _open_closed_streams()
    try:
        arguments = parsed(sys.argv[1:] if argv is None else argv)
        with warnings_on_stderr():
            status: int = arguments.execute(arguments)
        sys.stdout.flush()
    except SystemExit as leaving:  # argparse's way of ending
        return int(leaving.code or 0)
    except CubeletError as error:
        report_error(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if _is_broken_pipe(error):  # the reader has what it wanted; keep Python's last flush from complaining
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        remark(f"error: {error}")  # such as a full disk behind standard output
        return 1
    except MemoryError:
        remark("error: out of memory")
        return 1
    return status


def _is_broken_pipe(error: OSError) -> bool:
    """Windows's C library reports one as an invalid argument."""
    is_invalid = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and is_invalid)


def _open_closed_streams() -> None:
    """A stream is None if the process started with it closed, and the next file would take its descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(null, True)
            setattr(sys, name, os.fdopen(null, mode))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parsed(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="cubelet",
        description="A 3D engine that needs no GPU or screen. Without a command, it is `run`.",
        epilog="`cubelet COMMAND --help` lists a command's options.",
        formatter_class=_FORMATTER,
    )
    first = words[0] if words else ""
    if first not in (*_COMMANDS, "-h", "--help"):
        if first.isalpha() and first not in sample_scenes() and (hint := did_you_mean(first, _COMMANDS)):
            parser.error(f"there is no command {first!r}{hint}")
        words = ["run", *words]
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in words[:1] if words[0] in _COMMANDS else _COMMANDS:  # only what is used is imported
        module = import_module(f"cubelet.cli.{name}")
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, formatter_class=_FORMATTER)
        command.set_defaults(execute=module.execute, parser=command)
        module.configure(command)
    return parser.parse_args(_spelled_out(words, _ABBREVIATIONS.get(words[0], {})))


def _spelled_out(words: list[str], abbreviations: dict[str, str]) -> list[str]:
    end = words.index("--") if "--" in words else len(words)
    parts = (word.partition("=") for word in words[:end])
    return [abbreviations.get(name, name) + sign + value for name, sign, value in parts] + words[end:]
