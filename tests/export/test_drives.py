"""On Windows, no folder holds two drives and no relative path leads from one to another."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cubelet.export.contents import gather


@pytest.fixture
def other_drive(tmp_path):
    if Path.cwd().drive == tmp_path.drive:
        pytest.skip("needs the working directory and the temporary folder on two drives")
    with TemporaryDirectory(dir=Path.cwd()) as folder:
        yield Path(folder).resolve()


@pytest.mark.parametrize("way", ["option", "code"])
def test_a_games_assets_may_lie_on_another_drive(tmp_path, other_drive, way):
    (other_drive / "bell.wav").write_bytes(b"ding")
    root = f"assets={str(other_drive)!a}" if way == "code" else ""
    (tmp_path / "main.py").write_text(f"from cubelet import App\nApp({root}).audio.play('bell.wav')")
    contents = gather(tmp_path / "main.py", other_drive)
    assert [name.rpartition("/")[2] for name, content in contents.files.items() if content == b"ding"] == [
        "bell.wav"
    ]
