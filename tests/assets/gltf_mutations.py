"""Damaged copies of glTF files that between them use every feature."""

import json
from importlib.util import find_spec

import numpy as np

from tests.assets.gltf_builder import RED, TRIANGLE, Gltf, data_uri, glb, picture, with_draco, with_meshopt
from tests.documents import slots

ODD_VALUES = [
    *(None, True, "", "x", "\0", "\ud800", "../x", "x" * 300, "data:", "data:;base64,é", "VEC4", "MAT3"),
    *(-1, 0, 1, 2, 3, 4, 5, 6, 255, 5120, 5125, 5126, 10**6, 2**31, 2**63, 10**400, -(10**400)),
    *(0.5, 1e-320, 1e39, 1e308, float("nan"), float("inf")),
    *([], [0], [0, 0], [None], [[]], [{}], [0, 0, 0], [1e308] * 3, [1e308] * 4, [0] * 16, {}, {"\ud800": 0}),
]


def samples():
    found = [
        _animated(),
        _painted(),
        with_draco(Gltf()),
        with_draco(Gltf(), preserve_order=True, create_metadata=True),
    ]
    return [*found, with_meshopt(Gltf())] if find_spec("meshoptimizer") else found


def mutated(gltf, rng):
    """The bytes of `gltf` with one to three changes to its JSON's structure, its buffer or the whole file."""
    tree, binary, kind = json.loads(json.dumps(gltf.tree())), bytearray(gltf.binary), rng.random()
    changes = range(rng.choice([1, 1, 2, 3]))
    for _ in changes:
        if kind < 0.65:
            _change_structure(tree, rng)
        elif kind < 0.9:
            _change_bytes(binary, rng)
    data = bytearray(glb(json.dumps(tree).encode(), bytes(binary)))
    for _ in changes if kind >= 0.9 else ():
        _change_bytes(data, rng)
    return bytes(data[: rng.randrange(len(data))] if kind > 0.99 else data)


def _change_structure(tree, rng):
    found = list(slots(tree))
    (owner, key), (other, other_key) = rng.choice(found), rng.choice(found)
    choice = rng.random()
    if choice < 0.2:
        del owner[key]
    elif choice < 0.45 and type(owner[key]) is int:
        owner[key] += rng.choice([-2, -1, 1, 2])
    else:
        owner[key] = json.loads(json.dumps(other[other_key] if choice > 0.85 else rng.choice(ODD_VALUES)))


def _change_bytes(data, rng):
    patch = rng.choice(
        [rng.randbytes(1), rng.randbytes(1), b"\0", b"\xff" * 4, b"\0\0\x80\x7f", rng.randbytes(4)]
    )
    start = rng.randrange(len(data) - 3)
    data[start : start + len(patch)] = patch


def _animated():
    gltf = Gltf()
    values = gltf.view(np.float32([1, 2, 3]).tobytes())
    indices = {"bufferView": gltf.view(b"\1"), "componentType": 5121, "byteOffset": 0}
    target = gltf.layout(3, 3, sparse={"count": 1, "indices": indices, "values": {"bufferView": values}})
    attributes = {
        "NORMAL": gltf.accessor([[0, 0, 127]] * 3, "i1", normalized=True),
        "JOINTS_0": gltf.accessor([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": gltf.accessor([[0.5, 0.5, 0, 0]] * 3),
    }
    base = gltf.accessor(TRIANGLE, min=[0, 0, 0], max=[1, 1, 0], byteOffset=0)
    gltf["bufferViews"][-1]["byteStride"] = 12
    mesh = gltf.mesh(base, attributes, mode=5, targets=[{"POSITION": target, "NORMAL": target}])
    gltf["meshes"][mesh]["weights"] = [1]
    bone = gltf.add("nodes", matrix=np.eye(4).ravel().tolist())
    root = gltf.root(children=[bone], translation=[1, 2, 3], rotation=[0, 0, 0, 1], scale=[1, 2, 1])
    skin = gltf.add("skins", joints=[root, bone], inverseBindMatrices=gltf.accessor([np.eye(4)] * 2))
    gltf.root(mesh=mesh, skin=skin, weights=[0.5], scale=[1, 1, 2])
    instances = {"TRANSLATION": base, "ROTATION": attributes["WEIGHTS_0"]}
    gltf.root(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": {"attributes": instances}})
    gltf["scene"] = 0
    return gltf


def _painted():
    gltf = Gltf()
    webp = {"EXT_texture_webp": {"source": gltf.add("images", bufferView=gltf.view(picture(RED, "WEBP")))}}
    sampler = gltf.add("samplers", wrapS=33071, magFilter=9728)
    transform = {"KHR_texture_transform": {"offset": [0, 1], "rotation": 1, "scale": [2, 2], "texCoord": 0}}
    glossy = {
        "diffuseFactor": [1, 1, 1, 1],
        "diffuseTexture": {"index": gltf.texture()},
        "glossinessFactor": 1,
    }
    gltf.show_material(extensions={"KHR_materials_pbrSpecularGlossiness": glossy, "KHR_materials_unlit": {}})
    base = {"index": gltf.texture(picture(RED, "JPEG"), sampler=sampler), "extensions": transform}
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorFactor": [1, 1, 1, 1], "baseColorTexture": base, "metallicFactor": 0},
        normalTexture={"index": gltf.texture(data_uri(picture(RED)), extensions=webp), "scale": 1},
        occlusionTexture={"index": gltf.texture("gone.png"), "strength": 1, "texCoord": 1},
        emissiveFactor=[1, 1, 1],
        alphaMode="MASK",
        alphaCutoff=0.5,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
    )
    attributes = {"TEXCOORD_0": gltf.accessor([[0, 1]] * 3), "COLOR_0": gltf.accessor([[1, 1, 1]] * 3)}
    return gltf.show(attributes=attributes, indices=gltf.accessor([0, 1, 2], "u2"), material=material)
