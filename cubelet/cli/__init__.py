"""The `cubelet` command. Each command is a module with `configure(parser)` and `execute(arguments)`."""

import argparse
import os
import sys

from cubelet.cli import check, convert, inspect, render, run, schema
from cubelet.cli.messages import report_error, warnings_on_stderr
from cubelet_core.errors import CubeletError
from cubelet_core.text import did_you_mean

_COMMANDS = {
    module.__name__.rpartition(".")[2]: module for module in (run, render, inspect, check, convert, schema)
}


def main(argv: list[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 bad input, 2 bad usage."""
    words = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="cubelet",
        description="A 3D engine that needs no GPU or screen. Without a command, it is `run`.",
        epilog="`cubelet COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(execute=module.execute, parser=command)
        module.configure(command)
    try:
        if not words or words[0] not in (*_COMMANDS, "-h", "--help"):
            if words and words[0].isalpha() and (hint := did_you_mean(words[0], _COMMANDS)):
                parser.error(f"there is no command {words[0]!r}{hint}")
            words = ["run", *words]
        arguments = parser.parse_args(words)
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
    except BrokenPipeError:  # the reader has what it wanted; keep Python's last flush from complaining
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
