"""Python sets a standard stream to None if the process starts with it closed."""

import io
import sys

import pytest

from cubelet import DisplayError
from cubelet.cli.messages import remark, result
from cubelet.play.displays import open_display
from cubelet_core.display.terminal.modes import is_terminal


@pytest.mark.parametrize(("closed", "expected"), [("stderr", ("result\n", "")), ("stdout", ("", "remark\n"))])
def test_what_is_meant_for_a_closed_stream_goes_nowhere(capsys, closed, expected):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, closed, None)
        result("result")
        remark("remark")
    assert capsys.readouterr() == expected


@pytest.mark.parametrize("output", [None, io.StringIO()])
def test_there_is_no_terminal_without_standard_output(monkeypatch, output):
    if output:
        output.close()
    monkeypatch.setattr(sys, "stdout", output)
    assert not is_terminal()
    with pytest.raises(DisplayError, match="standard output is closed"), open_display("terminal", (8, 8), ""):
        pass
