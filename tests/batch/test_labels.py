"""COCO as pycocotools reads it, and BOP as OpenCV projects it."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

from cubelet import AssetError, InvalidValueError, Shot, render_batch, render_file
from tests.batch.material import ASSETS, cube, eye, files_in, manifest, scene

cv2 = pytest.importorskip("cv2")
coco_tools = pytest.importorskip("pycocotools.coco")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SMALL = {"size": (32, 24), "labels": ("coco", "bop")}


def read(path):
    return json.loads(Path(path).read_text())


def image(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def shape(mesh, position, rotation, scale=(1, 1, 1), **more):
    place = {"position": position, "rotation": rotation, "scale": scale}
    return {"Transform": place, "MeshRenderer": {"meshId": mesh, **more}}


def cards(path, **more):
    """In a picture of 32x24 a metre is a pixel. The front card hides a quarter of the back one."""
    camera = eye((0, 0, 9), projectionType="orthographic", orthographicSize=12, lookAt=(0, 0, 0))
    back, front = cube((-6, 2, 0), (8, 4, 1)), cube((0, 0, 2), (8, 20, 1))
    return scene(
        path, **{"Eye": camera, "Card 1": back, "Card_02": front, "Hidden": cube(scale=(2, 2, 1))}, **more
    )


def lone(path, name, **more):
    return scene(path, **{"Eye": eye((2, 2, 4), lookAt=(0, 0, 0)), name: cube(**more)})


def test_coco_has_the_rectangles_that_were_drawn(batch):
    from pycocotools.cocoeval import COCOeval

    sources = [cards("a.json"), cards("b.json", Bar=cube((-16, 11, 0), (4, 2, 1)))]
    batch(sources, Shot(size=(32, 24), labels=("coco",), arrays=("ids",)))
    coco = coco_tools.COCO("out/annotations.json")
    assert {each["id"]: each["name"] for each in coco.cats.values()} == {1: "Bar", 2: "Card", 3: "Hidden"}
    assert [(each["file_name"], each["width"]) for each in coco.imgs.values()] == [
        ("a.png", 32),
        ("b.png", 32),
    ]
    back, front, bar = coco.loadAnns(coco.getAnnIds(imgIds=2))
    assert (back["bbox"], back["area"], back["visible_fraction"]) == ([6, 8, 6, 4], 24, 0.75)
    assert (front["bbox"], front["category_id"], bar["category_id"]) == ([12, 2, 8, 20], 2, 1)
    assert (bar["bbox"], bar["amodal_bbox"], bar["amodal_area"]) == ([0, 0, 2, 2], [-2, 0, 4, 2], 8)
    amodal = coco.annToMask(back | {"segmentation": back["amodal_segmentation"]})
    assert (amodal.sum(), amodal[8:12, 6:14].all()) == (32, True)
    for each in (back, front, bar):
        assert (coco.annToMask(each) == (np.load("out/b.ids.npy") == each["entity"])).all()

    guesses = [
        {"image_id": each["image_id"], "category_id": each["category_id"], "score": 1}
        | {"segmentation": coco.annToRLE(each)}
        for each in coco.anns.values()
    ]
    scores = COCOeval(coco, coco.loadRes(guesses), "segm")
    scores.evaluate(), scores.accumulate(), scores.summarize()
    assert scores.stats[0] == pytest.approx(1)


def test_one_file_gets_its_own_coco_file_with_only_the_chosen_objects(cubelet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ("--size", "32x24", "--labels", "coco", "--objects", "Card ?", "--objects", "Crad*")
    status, out, err = cubelet("render", cards("a.json"), "-o", "b.jpg", *options)
    assert (status, out.split(), "matches 'Crad*'" in err) == (0, ["b.jpg", "b.coco.json"], True)
    coco = coco_tools.COCO("b.coco.json")
    assert [(each["area"], each["category_id"]) for each in coco.anns.values()] == [(24, 1)]


def test_bop_models_at_their_poses_fill_their_masks_and_meet_the_depths(cubelet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ASSETS / "voxels/boat.vox", "boat.vox")
    lens = [[210, 0, 70], [0, 190, 66], [0, 0, 1]]
    things = {
        "Eye": eye((1, 3, 7), lookAt=(0, 0, 0), intrinsics=lens),
        "Slab": shape("cube", (0, 0, 1), (20, 30, 40), (2, 1, 0.5), originMode="bbox_bottom_center"),
        "Stairs": shape("stairs", (-1, 0, -1), (0, 70, 10), (-2, 1.5, 1)),
        "Boat": {
            "Transform": {"position": (2, 0, 0), "rotation": (0, 50, 0)},
            "CubeObject": {"modelPath": "boat.vox"},
        },
        "Arm": shape("cube", (0, -1, 0), (0, 0, 25), (2, 0.4, 0.4)),
        "Hand": shape("cone", (0.6, 1, 0), (0, 0, 30), (0.3, 2, 1)),
    }
    document = read(scene("a.json", **things))
    document["entities"][-1]["parent"] = "Arm"
    Path("a.json").write_text(json.dumps(document))
    options = ("--labels", "bop", "--objects", "[SBA]*", "--views", "3", "--size", "160x120")
    assert cubelet("render", "a.json", "-o", "out", *options)[0] == 0

    infos, folder = read("out/models/models_info.json"), Path("out/train/000000")
    assert [each["name"] for each in infos.values()] == ["Arm", "Boat", "Slab", "Stairs"]
    slab = [infos["3"][key] for key in ("min_x", "min_y", "size_x", "size_z", "diameter")]
    assert slab == pytest.approx([-1000, -500, 2000, 500, math.hypot(2000, 1000, 500)])
    cameras, poses, seen = (read(folder / f"scene_{name}.json") for name in ("camera", "gt", "gt_info"))
    assert (list(poses), cameras["0"]["cam_K"]) == (["0", "1", "2"], pytest.approx(np.ravel(lens)))
    assert image(folder / "rgb/000002.png").shape == (120, 160, 3)
    for number, camera in cameras.items():
        lens, stem = np.reshape(camera["cam_K"], (3, 3)), number.zfill(6)
        depth = image(folder / f"depth/{stem}.png") * camera["depth_scale"]
        assert len(poses[number]) == 4
        for index, (pose, info) in enumerate(zip(poses[number], seen[number], strict=True)):
            mesh = trimesh.load(f"out/models/obj_{pose['obj_id']:06}.ply", process=False)
            rotation, shift = np.reshape(pose["cam_R_m2c"], (3, 3)), np.array(pose["cam_t_m2c"])
            assert (np.linalg.det(rotation), mesh.volume > 0) == (pytest.approx(1), True)
            pixels = cv2.projectPoints(mesh.vertices, cv2.Rodrigues(rotation)[0], shift, lens, None)[0][:, 0]
            expected = depths_of(pixels[mesh.faces], (mesh.vertices @ rotation[2] + shift[2])[mesh.faces])
            amodal, visible = (
                image(folder / f"{kind}/{stem}_{index:06}.png") > 0 for kind in ("mask", "mask_visib")
            )
            assert (amodal != np.isfinite(expected)).sum() <= 3
            assert np.median(np.abs(depth - expected)[visible]) < camera["depth_scale"]
            assert (depth[amodal & ~visible] < expected[amodal & ~visible] + 1).all()
            assert (info["px_count_visib"], info["px_count_valid"]) == (visible.sum(), amodal.sum())
            assert info["bbox_visib"] == list(cv2.boundingRect(visible.view(np.uint8)))
            assert info["visib_fract"] == visible.sum() / info["px_count_all"]
    assert min(info["visib_fract"] for info in seen["0"]) < 0.9


def depths_of(triangles, depths):
    """The nearest depth of (T, 3, 2) triangles at each pixel's centre, by barycentric coordinates."""
    nearest = np.full((120, 160), np.inf)
    for corners, z in zip(triangles, depths, strict=True):
        low, high = np.clip([np.ceil(corners.min(axis=0)), corners.max(axis=0) + 1], 0, (160, 120)).astype(
            int
        )
        if (high > low).all() and abs(np.linalg.det(basis := np.vstack([corners.T, np.ones(3)]))) > 1e-9:
            y, x = np.mgrid[low[1] : high[1], low[0] : high[0]]
            weights = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(basis).T
            inside = (weights >= 0).all(axis=2)
            np.minimum.at(nearest, (y[inside], x[inside]), 1 / (weights[inside] @ (1 / z)))
    return nearest


def test_later_batches_keep_scene_numbers_share_models_and_renumber_together(batch):
    first = [lone("a.json", "Mug"), lone("b.json", "Mug 2", position=(0.1, 0, 0))]
    batch(first, Shot(views=2, **SMALL))
    assert list(read("out/models/models_info.json")) == ["1"]
    records = batch([lone("c.json", "Jar"), "b.json"], Shot(views=2, **SMALL))
    assert [(each.name, each.skipped) for each in records] == [
        ("train/000002", False),
        ("train/000001", True),
    ]
    assert [read(f"out/train/00000{n}/scene_gt.json")["1"][0]["obj_id"] for n in range(3)] == [2, 2, 1]
    assert len(coco_tools.COCO("out/annotations.json").imgs) == 6

    Path("out/train/000002/rgb/000000.png").unlink()
    batch("a.json", Shot(**SMALL))
    assert [name for name in files_in("out/train/000000") if ".png" in name] == [
        *("depth/000000.png", "mask/000000_000000.png", "mask_visib/000000_000000.png", "rgb/000000.png")
    ]
    assert files_in("out/models") == ["models_info.json", "obj_000001.ply"]
    assert not Path("out/train/000002/scene_gt.json").exists()
    assert all(Path("out", each["file_name"]).exists() for each in read("out/annotations.json")["images"])


def test_a_picture_that_is_replaced_without_labels_leaves_the_index(batch):
    batch([lone("a.json", "Mug"), lone("b.json", "Jar")], Shot(labels=("coco",)))
    batch("a.json", Shot(size=(8, 8)))
    assert [each["file_name"] for each in read("out/annotations.json")["images"]] == ["b.png"]
    assert {"labels", "objects", "up"}.isdisjoint(manifest()[-1]["shot"])


def test_bop_warns_of_what_it_cannot_describe_and_fails_an_orthographic_source(batch):
    Path("dots.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\n")
    document = read(scene("a.json", Cart=cube(), Load=cube((0, 2, 0), RigidBody={}, Collider={})))
    document["entities"][1]["parent"] = "Cart"
    Path("a.json").write_text(json.dumps(document))
    shot = Shot(duration=0.2, fps=10, objects=("Cart", "dots"), **SMALL)
    moving, dots, flat = batch(["a.json", "dots.obj", cards("c.json")], shot)
    assert "is not rigid" in moving.warnings[-1]
    assert "has no triangles" in dots.warnings[-1]
    assert "only perspective" in flat.errors[0]
    assert read("out/train/000001/scene_gt.json") == {"0": [], "1": []}


@pytest.mark.parametrize("name", ["annotations.json", "models/obj_000007.ply", "train/000000/scene_gt.json"])
def test_another_dataset_is_not_replaced(batch, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("{}")
    with pytest.raises(AssetError, match="no batch wrote it"):
        batch(lone("a.json", "Mug"), Shot(**SMALL))
    assert files_in("out") == [name]


def test_a_lost_mesh_is_named_and_comes_back_by_force(batch):
    render_batch(lone("a.json", "Mug"), "out", Shot(**SMALL))
    next(Path("out/meshes").glob("*.json")).unlink()
    with pytest.raises(AssetError, match="by force"):
        batch("a.json", Shot(**SMALL))
    batch("a.json", Shot(**SMALL), force=True)
    assert len(files_in("out/meshes")) == 2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"labels": ("yolo",)}, "can be coco, bop"),
        ({"labels": ("coco",), "objects": "Crate*"}, "tuple of patterns"),
        ({"objects": ("Crate",)}, "give labels too"),
        ({"labels": ("coco",), "format": "webp", "duration": 1}, "a file for each frame"),
        ({"labels": ("bop",), "background": "transparent"}, "PNG or JPEG"),
        ({"labels": ("bop",)}, "is a folder"),
    ],
)
def test_what_cannot_be_labelled_is_refused(tmp_path, options, said):
    with pytest.raises(InvalidValueError, match=said):
        render_file("origins", tmp_path / "a.png", Shot(**options))
    assert files_in(tmp_path) == []
