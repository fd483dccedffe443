"""Small glTF files whose poses can be worked out by hand."""

import numpy as np

from cubelet import Animator, App, Camera, MeshRenderer, Transform
from tests.assets.gltf_builder import Gltf

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about +Z
AT_REST = [0, 0, 0, 1]


def square(x=0, y=0):
    """Two triangles over the unit square from (x, y), facing -Z."""
    return np.float32([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]) + np.float32(
        [x, y, 0]
    )


def add_clip(gltf, name, *tracks, interpolation="LINEAR"):
    """Each track is a node, a path, times and values."""
    samplers = [
        {"input": gltf.accessor(times), "output": gltf.accessor(values), "interpolation": interpolation}
        for *_, times, values in tracks
    ]
    channels = [
        {"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, *_) in enumerate(tracks)
    ]
    gltf.add("animations", name=name, samplers=samplers, channels=channels)


def crane():
    """A square "base" at the origin, and a square "arm" at x = 2 whose "hook" is 1 m further."""
    gltf = Gltf()
    mesh = gltf.mesh(
        square(), material=gltf.add("materials", name="steel", extensions={"KHR_materials_unlit": {}})
    )
    hook = gltf.add("nodes", name="hook", translation=[1, 0, 0])
    arm = gltf.add("nodes", name="arm", mesh=mesh, translation=[2, 0, 0], children=[hook])
    base = gltf.root(name="base", mesh=mesh, children=[arm])
    add_clip(gltf, "Lift", (arm, "translation", [0, 1], [[2, 0, 0], [2, 4, 0]]))
    add_clip(gltf, "Turn", (arm, "rotation", [0, 2], [AT_REST, QUARTER_TURN]))
    add_clip(
        gltf, "Drive", (base, "translation", [0, 1], [[0, 0, 6]] * 2), (arm, "translation", [0], [[4, 0, 0]])
    )
    return gltf


def skinned(joints=2, influences=2, normals=True, mode=4):
    """Six squares in a row, bound at random to a chain of joints, with two morph targets and a clip."""
    gltf, chance = Gltf(), np.random.default_rng(joints)
    corners = np.concatenate([square(x) for x in range(6)])
    points, indices = np.unique(corners, axis=0, return_inverse=True)
    weights = chance.dirichlet(np.ones(influences), len(points))
    bound = chance.integers(0, joints, weights.shape)
    padded = [np.pad(each, ((0, 0), (0, -influences % 4))) for each in (bound, weights)]
    attributes = {"NORMAL": gltf.accessor([[0, 0, -1]] * len(points))} if normals else {}
    for number in range(padded[0].shape[1] // 4):
        attributes[f"JOINTS_{number}"] = gltf.accessor(padded[0][:, 4 * number :][:, :4], "u2")
        attributes[f"WEIGHTS_{number}"] = gltf.accessor(padded[1][:, 4 * number :][:, :4])
    moves = chance.uniform(-0.2, 0.2, (2, len(points), 3))
    targets = [{"POSITION": gltf.accessor(each)} for each in moves]
    mesh = gltf.mesh(
        points, attributes, indices=gltf.accessor(indices.ravel(), "u2"), targets=targets, mode=mode
    )
    gltf["meshes"][mesh]["extras"] = {"targetNames": ["Smile", "Frown"]}
    nodes = [gltf.root(name=f"joint {number}") for number in range(joints)]
    body = gltf.root(name="body", mesh=mesh, skin=gltf.add("skins", joints=nodes), translation=[9, 9, 9])
    shifts, angles = chance.uniform(-0.5, 0.5, (joints, 3)), chance.uniform(0, 0.5, joints)
    tracks = [(body, "weights", [0, 1], [0, 0, 1, 0.5])]
    for node, shift, angle in zip(nodes, shifts, angles, strict=True):
        tracks.append((node, "translation", [0, 1], [[0, 0, 0], shift]))
        tracks.append((node, "rotation", [0, 1], [AT_REST, [np.sin(angle / 2), 0, 0, np.cos(angle / 2)]]))
    add_clip(gltf, "Bend", *tracks)

    def posed(time, morphs=None):
        """The corners and their normals, by the formulas."""
        morphed = points + np.tensordot((time, time / 2) if morphs is None else morphs, moves, 1)
        turns = np.array(
            [[[1, 0, 0], [0, np.cos(a), -np.sin(a)], [0, np.sin(a), np.cos(a)]] for a in angles * time]
        )
        each = np.einsum("vkij,vj->vki", turns[bound], morphed) + shifts[bound] * time
        facing = -(turns[bound][..., 2] * weights[..., None]).sum(axis=1)
        facing /= np.linalg.norm(facing, axis=1, keepdims=True)
        return (each * weights[..., None]).sum(axis=1)[indices.ravel()], facing[indices.ravel()]

    return gltf, posed


def write(gltf, folder, name="model.glb"):
    (folder / name).write_bytes(gltf.glb())
    return str(folder / name)


def stage(path, *components, **options):
    """An App that sees x from -8 to 8 and y from -4 to 4 at ten pixels a metre, and the model's entity."""
    app = App(size=(160, 80), **options)
    app.world.spawn(Camera(projection_type="orthographic", orthographic_size=4), Transform((0, 0, -20)))
    return app, app.world.spawn(MeshRenderer(model_path=path), *components, name="Model")


def animated(path, *fields, **named):
    app, entity = stage(path, animator := Animator(*fields, **named))
    return app, entity, animator


def pixel(plane, x, y):
    return plane[int(40 - 10 * y), int(80 - 10 * x)]


def where(app, entity, node):
    found = app.node(entity, node)
    return app.world.get(found, Transform).world_position
