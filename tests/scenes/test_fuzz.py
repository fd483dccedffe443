"""Damages a scene's structure at random. CUBELET_FUZZ_RUNS=20000 makes it a long run."""

import copy
import json
import math
import os
import random

import pytest

from cubelet import App, CubeletError
from cubelet_core.physics.backends import installed_engines
from scenes.catalog import BUILT_IN
from scenes.fields import fields_of
from tests.documents import slots
from tests.scenes.making import entity, state, write_box, write_image
from tests.scenes.test_prefabs import TREE, instance

RUNS = int(os.environ.get("CUBELET_FUZZ_RUNS", "100"))

_PLACED = {"position": [0, 1, 5], "rotation": [0, 30, 0], "scale": [1, 2, 1]}
SCENE = {
    "physics": {"gravity": [0, -9, 0], "timestep": 0.02},
    "materials": [
        {
            "id": "m",
            "color": "#f80",
            "albedoTexture": "a.png",
            "textureRepeatX": 2,
            "opacity": 0.5,
            "emissiveColor": [1, 0, 0],
        }
    ],
    "prefabs": [TREE],
    "entities": [
        entity(
            "Eye",
            {"id": 1},
            Transform={"position": [0, 1, -3]},
            Camera={
                "fov": 50,
                "near": 0.1,
                "far": 50,
                "followTarget": 2,
                "lookAt": [0, 0, 5],
                "fog": {"near": 1, "far": 30},
                "sky": {},
            },
        ),
        entity(
            "Box",
            {"id": 2},
            Transform=_PLACED,
            MeshRenderer={"modelPath": "a.glb", "materials": ["m"], "material": {"roughness": 0.2}},
            LOD={"distanceThresholds": [1, 90]},
            RigidBody={"mass": 2, "velocity": [1, 0, 0]},
        ),
        entity(
            "Arm",
            {"parentId": 2},
            Transform=_PLACED,
            MeshRenderer={"meshId": "cone", "materialId": "m"},
            MeshCollider={"size": {"width": 2}},
        ),
        entity(
            "Bob",
            Transform=_PLACED,
            RigidBody={},
            Collider={"colliderType": "sphere"},
            Joint={"jointType": "ball", "connectedBody": "Box"},
        ),
        entity(
            "Lamp",
            Transform=_PLACED,
            Light={"lightType": "spot", "intensity": 9, "directionX": 1, "shadowMapSize": 32},
        ),
        entity(
            "Ground",
            Terrain={"size": [9, 9], "segments": [5, 4], "heightScale": 1, "noiseLacunarity": 2},
            Collider={"colliderType": "heightfield"},
        ),
        entity("Many", Instanced={"instances": [_PLACED, {"color": [1, 0, 0]}]}),
        entity("Shape", GeometryAsset={"path": "a.shape.json", "options": {"scale": 2, "recenter": True}}),
        instance("Oak", "tree", {"MeshRenderer": {"materialId": "m"}}, Transform=_PLACED),
    ],
}
NUMBERS = [0, -1, 1, 2, 0.5, 1e-30, 5e-324, 1e6, 1e30, -1e30, 1e308, 2**63, 10**400, math.nan, math.inf]
WORDS = [
    "",
    "Box",
    "tree",
    "a.glb",
    "a.png",
    "scene.json",
    ".",
    "custom",
    "#ffffff\n",
    "\0",
    "\x1b[2J",
    "\ud800",
    "x" * 300,
]
VALUES = [*NUMBERS, *WORDS, None, True, [], {}, [[]], [None], [0, 0, 0], [0, 0, 0, 0], [1e30] * 3, {"x": 1}]
FIELDS = [field for kind in BUILT_IN for field in fields_of(kind).values()]


def damage(document, chance):
    holder, key = chance.choice(found := list(slots(document)))
    other, other_key = chance.choice(found)
    value, roll = holder[key], chance.random()
    if roll < 0.1:
        del holder[key]
    elif roll < 0.2:
        holder[key] = copy.deepcopy(other[other_key])
    elif roll < 0.4:
        holder[key] = copy.deepcopy(chance.choice(VALUES))
    # The other kinds keep the types right, so that they get past the reader.
    elif isinstance(value, int | float):
        holder[key] = chance.choice(NUMBERS)
    elif isinstance(value, str):
        holder[key] = chance.choice(WORDS)
    elif isinstance(value, list):
        value += copy.deepcopy(value[-1:])
    elif isinstance(value, dict):
        own = [field for kind in BUILT_IN if kind.__name__ == key for field in fields_of(kind).values()]
        field = chance.choice(own or FIELDS)
        value[field.key] = copy.deepcopy(chance.choice(field.choices or VALUES))


@pytest.fixture
def folder(tmp_path):
    write_box(tmp_path / "a.glb", (0, 0, 0), (1, 1, 1))
    write_box(tmp_path / "lod/a.high_fidelity.glb", (0, 0, 0), (1, 1, 1))
    write_image(tmp_path / "a.png", [(255, 0, 0), (0, 0, 255)])
    triangle = {"attributes": {"position": {"itemSize": 3, "array": [0, 0, 0, 0, 1, 0, 1, 0, 0]}}}
    (tmp_path / "a.shape.json").write_text(json.dumps(triangle))
    return tmp_path


def play(folder, seed):
    """Whether the scene of this seed gave a frame. Anything but that or a CubeletError is raised."""
    chance, document = random.Random(seed), json.loads(json.dumps(SCENE))
    for _ in range(chance.randint(1, 3)):
        damage(document, chance)
    (folder / "scene.json").write_text(json.dumps(document))
    options = {"size": (24, 16), "threads": 1, "physics": chance.choice(installed_engines())}
    try:
        with App.load(folder / "scene.json", **options) as app:
            assert app.render().color.shape == (16, 24, 4)
            app.save(folder / "saved.json")
            before = repr(state(app)[1:])
            app.step(2)
            app.render()
    except CubeletError:
        return False
    with App.load(folder / "saved.json", **options) as again:
        assert (repr(state(again)[1:]), len(again.world.entities())) == (before, len(app.world.entities()))
    return True


@pytest.mark.slow
def test_a_damaged_scene_gives_a_frame_or_a_cubelet_error(folder):
    frames = 0
    for seed in range(RUNS):
        try:
            frames += play(folder, seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert RUNS / 5 < frames < RUNS * 4 / 5
