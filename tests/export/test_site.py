"""What export writes, and what it leaves alone. A made-up runtime stands in for that of `make web`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cubelet as cb
from cubelet.cli import main
from cubelet.export import runtime, writing
from cubelet.export.packs import pack, unpack
from cubelet.export.writing import RECORD, write_site
from tests.posix import link


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "FOLDER", folder := tmp_path / "runtime")
    folder.mkdir()
    for name in ("python", "libraries", "rapier", "bytecode"):
        (folder / f"{name}.bin").write_bytes(pack({}))
    (folder / "LICENSES.txt").write_text("Terms")
    (tmp_path / "source").mkdir()
    (scene := tmp_path / "source/room.json").write_text(json.dumps({"entities": [{"name": "Nothing"}]}))
    return scene


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@given(st.dictionaries(st.text(), st.binary()))
def test_a_pack_gives_its_files_back(files):
    assert unpack(pack(files)) == files


def test_the_command_writes_a_site_that_names_nothing_outside_it(scene, tmp_path, capsys):
    assert main(["export", str(scene), "-o", str(tmp_path / "site"), "--size", "200x100"]) == 0
    files = files_in(tmp_path / "site")
    megabytes = sum(len(content) for name, content in files.items() if name != RECORD) / 1e6
    assert f"{megabytes:.1f} MB" in capsys.readouterr().out
    linked = re.findall(r'(?:src|href)="([^"]*)"', files["index.html"].decode())
    assert set(linked) - files.keys() == {"data:,"}
    texts = b"".join(content for name, content in files.items() if name.endswith((".js", ".css", ".html")))
    assert b'"200x100"' in texts
    assert b"://" not in texts
    assert str(tmp_path).encode() not in texts


def test_dynamic_resolution_means_what_it_does_in_run(scene, tmp_path):
    cb.export_site(scene, tmp_path / "site", dynamic_resolution=True)
    (settings,) = tmp_path.glob("site/*/site.js")
    assert '"--dynamic-resolution=60.0"' in settings.read_text()
    for wrong in (-1, float("nan"), "30"):
        with pytest.raises(cb.InvalidValueError, match="dynamic_resolution is a frame rate"):
            cb.export_site(scene, tmp_path / "other", dynamic_resolution=wrong)


def test_a_title_stays_text(scene, tmp_path):
    cb.export_site(scene, tmp_path / "site", title='</title><script>alert("$folder")</script>')
    page = (tmp_path / "site/index.html").read_text("utf-8")
    assert page.count("&lt;/title&gt;&lt;script&gt;alert(&quot;$folder&quot;)") == 2
    assert "<script>alert" not in page


def test_the_same_source_gives_the_same_bytes(scene, tmp_path):
    for name in ("one", "two"):
        cb.export_site(scene, tmp_path / name)
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")


def test_without_a_runtime_one_line_says_how_to_get_it(scene, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runtime, "FOLDER", tmp_path / "absent")
    assert main(["export", str(scene), "-o", str(tmp_path / "site")]) == 1
    assert re.fullmatch(r"error: .*make web.*\n", capsys.readouterr().err)
    assert not (tmp_path / "site").exists()


def test_a_module_goes_as_bytecode_only_if_that_was_made_of_the_same_source(scene):
    sources = dict(runtime.engine_sources())
    same, edited = (f"{runtime.SITE_PACKAGES}/ecs/{name}.py" for name in ("world", "clock"))
    keys = runtime.bytecode_key(same, sources[same]), runtime.bytecode_key(edited, b"older")
    (runtime.FOLDER / "bytecode.bin").write_bytes(pack(dict.fromkeys(keys, b"compiled")))
    files = unpack(runtime.engine_pack())
    assert (files[f"{same}c"], files[edited]) == (b"compiled", sources[edited])
    assert files.keys().isdisjoint({same, f"{edited}c"})


def test_a_second_export_replaces_the_first_and_keeps_what_else_is_there(tmp_path):
    write_site(tmp_path, {"old/a.js": b"a", "kept/b.js": b"b", "edited.js": b"c", "index.html": b"1"})
    for name in ("CNAME", "kept/mine.txt", "edited.js"):
        (tmp_path / name).write_bytes(b"mine")
    write_site(tmp_path, {"new/a.js": b"a", "index.html": b"2"})
    files = files_in(tmp_path)
    del files[RECORD]
    mine = dict.fromkeys(("CNAME", "kept/mine.txt", "edited.js"), b"mine")
    assert files == {"new/a.js": b"a", "index.html": b"2"} | mine
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("obstacle", ["a stranger's", "edited", "a folder", "a link", "a linked folder"])
def test_nothing_is_written_if_anything_else_is_in_the_way(tmp_path, obstacle):
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    write_site(elsewhere, {"index.html": b"1", "code/a.js": b"a"})
    if obstacle == "a stranger's":
        site.mkdir()
    else:
        write_site(site, {"index.html": b"1"})
        (site / "index.html").unlink()
    if obstacle == "a folder":
        (site / "index.html").mkdir()
    elif obstacle == "a link":
        link(site / "index.html", elsewhere / "index.html")
    elif obstacle == "a linked folder":
        link(site / "code", elsewhere / "code")
    else:
        (site / "index.html").write_bytes(b"mine")
    before = files_in(tmp_path)
    with pytest.raises(cb.AssetError, match="not replaced"):
        write_site(site, {"first.js": b"f", "code/a.js": b"b", "index.html": b"2"})
    assert files_in(tmp_path) == before


def test_a_record_cannot_have_files_outside_the_folder_deleted(tmp_path):
    write_site(tmp_path / "site", {"index.html": b"1"})
    (tmp_path / "index.html").write_bytes(b"1")
    record = tmp_path / "site" / RECORD
    record.write_text(record.read_text().replace("index.html", "../index.html"))
    write_site(tmp_path / "site", {"other.html": b"2"})
    assert (tmp_path / "index.html").exists()


@pytest.mark.parametrize("writes", range(4))
def test_an_interrupted_export_can_be_repeated(tmp_path, monkeypatch, writes):
    write_site(tmp_path, {"a.js": b"1", "index.html": b"1"})
    left, write_file = iter(range(writes)), writing.write_file
    with monkeypatch.context() as patch:
        patch.setattr(writing, "write_file", lambda *arguments: (next(left), write_file(*arguments)))
        with pytest.raises(StopIteration):
            write_site(tmp_path, {"b.js": b"2", "index.html": b"2"})
    write_site(tmp_path, {"c.js": b"3", "index.html": b"3"})
    assert files_in(tmp_path).keys() == {RECORD, "c.js", "index.html"}


def test_a_file_is_no_folder(scene):
    with pytest.raises(cb.AssetError, match="needs a folder"):
        cb.export_site(scene, scene)
