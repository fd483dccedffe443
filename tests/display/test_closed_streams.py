"""Python sets a standard stream to None if the process starts with it closed."""

import io
import sys

import pytest

from cubelet import DisplayError
from cubelet.cli import main
from cubelet.play.displays import open_display
from cubelet_core.display.terminal.modes import is_terminal


@pytest.mark.parametrize("closed", ["stdout", "stderr"])
def test_what_is_meant_for_a_closed_stream_goes_nowhere(capsys, tmp_path, closed):
    (scene := tmp_path / "scene.json").write_text('{"entities": [], "odd": 1}')
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, closed, None)
        assert main(["check", str(scene)]) == 0
        getattr(sys, closed).close()
    out, err = capsys.readouterr()
    assert (": ok" in out, "odd" in err, "odd" in out) == (closed != "stdout", closed != "stderr", False)


@pytest.mark.parametrize("output", [None, io.StringIO()])
def test_there_is_no_terminal_without_standard_output(monkeypatch, output):
    if output:
        output.close()
    monkeypatch.setattr(sys, "stdout", output)
    assert not is_terminal()
    with pytest.raises(DisplayError, match="standard output is closed"), open_display("terminal", (8, 8), ""):
        pass
