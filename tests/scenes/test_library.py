import pytest

from cubelet import AssetError, MissingAssetError
from cubelet_core.assets.library import AssetLibrary


@pytest.fixture
def project(tmp_path):
    for name in ("assets/models/a.glb", "geometry/b.shape.json", "levels/one/near.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    return tmp_path.resolve()


@pytest.mark.parametrize(
    ("written", "file"),
    [
        ("near.png", "levels/one/near.png"),
        ("./NEAR.PNG", "levels/one/near.png"),
        ("assets/models/a.glb", "assets/models/a.glb"),
        ("/assets/models/a.glb", "assets/models/a.glb"),
        ("..\\..\\Assets\\Models\\A.glb", "assets/models/a.glb"),
        ("../game/assets/models/a.glb", "assets/models/a.glb"),
        ("rust/game/assets/models/a.glb", "assets/models/a.glb"),
        ("/src/game/geometry/b.shape.json", "geometry/b.shape.json"),
        ("src/game/geometry/b.shape.json", "geometry/b.shape.json"),
    ],
)
def test_paths_are_beside_the_scene_or_under_the_root(project, written, file):
    assert AssetLibrary(project / "levels/one").find(written) == project / file


def test_a_given_root_may_be_the_assets_folder_itself(project):
    library = AssetLibrary(project / "levels", project / "assets")
    assert (
        library.find("/assets/models/a.glb")
        == library.find(str(project / "assets/models/a.glb"))
        == project / "assets/models/a.glb"
    )
    with pytest.raises(AssetError, match="not a folder"):
        AssetLibrary(project, project / "absent")


def test_a_path_that_names_a_host_is_not_looked_up(project):
    inside = f"{project.as_posix().removeprefix(project.drive)}/assets/models/a.glb"
    for written in (f"file://{inside}", f"/{inside}"):
        with pytest.raises(MissingAssetError, match="names a host"):
            AssetLibrary(project).load(written, str)


def test_a_file_is_read_once_and_a_faulty_one_again_when_it_has_changed(project):
    library, reads = AssetLibrary(project), []

    def read(path):
        reads.append(path)
        if not path.read_text():
            raise AssetError("empty")
        return {path.read_text()}

    for _ in range(3):
        with pytest.raises(AssetError, match="empty"):
            library.load("assets/models/a.glb", read)
    (project / "assets/models/a.glb").write_text("mended")
    assert [library.load(written, read) for written in ("assets/models/a.glb", "/assets/models/A.GLB")] == [
        {"mended"}
    ] * 2
    assert len(reads) == 2
