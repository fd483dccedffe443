import errno
import os
import threading
from pathlib import Path

import pytest

from cubelet_core import limits
from cubelet_core.errors import AssetError, LimitError, MissingAssetError
from cubelet_core.files import find_file, read_file, write_file
from tests.posix import IS_WINDOWS, posix_only
from tests.pyodide import needs_threads

posix = posix_only("needs pipes, links and permission bits")


def test_writing_makes_folders_and_leaves_only_the_file(tmp_path):
    path = tmp_path / "new" / "folder" / ("x" * (100 if IS_WINDOWS else 250))  # whose paths end at 260
    write_file(path, b"old")
    write_file(path, b"new")
    assert (read_file(path), list(path.parent.iterdir())) == (b"new", [path])


def test_a_failed_write_keeps_the_old_content(tmp_path, monkeypatch):
    path, write_bytes = tmp_path / "scene.json", Path.write_bytes
    path.write_bytes(b"old")

    def fill_the_disk(self, content):
        write_bytes(self, content[:1])
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(AssetError, match=r"scene\.json: cannot write: No space left"):
        write_file(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@needs_threads
def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_moment(tmp_path):
    path = tmp_path / "save.json"
    path.write_bytes(b"old")
    closing = threading.Timer(0.05, path.open("rb").close)
    closing.start()
    write_file(path, b"new")
    closing.join()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"new", [path])


@posix
def test_writing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_file(link, b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


@posix
def test_a_pipe_is_written_to_but_not_waited_on(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with pytest.raises(AssetError, match="not a regular file"):
        read_file(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, b"picture")
        assert reader.read() == b"picture"


@posix
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "Is a directory"),
        ("file/x", "Not a directory"),
        ("loop/x", ""),
        ("x" * 300, "too long"),
        ("a\0b", "null"),
    ],
    ids=["folder", "under a file", "link loop", "long", "null"],
)
def test_impossible_paths(tmp_path, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(AssetError, match=f"cannot write: .*{cause}"):
        write_file(tmp_path / name, b"")
    with pytest.raises(AssetError):
        read_file(tmp_path / name)
    assert find_file(tmp_path, name) is None


def test_missing_and_huge_files_are_named(tmp_path, monkeypatch):
    path = tmp_path / "model.glb"
    with pytest.raises(MissingAssetError, match=r"model\.glb: no such file"):
        read_file(path)
    path.write_bytes(b"12345")
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(4, "bytes"))
    with pytest.raises(LimitError, match=r"model\.glb: 5 bytes is past the limit of 4"):
        read_file(path)


@pytest.mark.parametrize(
    "spelling",
    ["Maps/Café.png", "maps\\CAFÉ.PNG", "/Maps//Café.png", "./maps/../Maps/café.png", "Maps/Cafe\u0301.png"],
)
def test_a_file_is_found_as_people_type_it(tmp_path, spelling):
    write_file(tmp_path / "Maps" / "Café.png", b"found")
    assert find_file(tmp_path, spelling).read_bytes() == b"found"
    assert find_file(tmp_path, spelling + "x") is None


def test_names_that_differ_only_in_case(tmp_path):
    for name in ("wood.png", "Wood.png"):
        (tmp_path / name).touch()
    if len(list(tmp_path.iterdir())) == 1:
        pytest.skip("this file system ignores case")
    assert find_file(tmp_path, "Wood.png").name == "Wood.png"
    with pytest.raises(AssetError, match=r"WOOD\.png: could be Wood\.png or wood\.png"):
        find_file(tmp_path, "WOOD.png")
