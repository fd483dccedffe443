"""Make a labelled dataset: pictures, masks, boxes, names and the camera, of models placed at random.

python examples/dataset.py [MODEL.glb ...] [--out dataset] [--count 8] [--seed 0]

Beside each N.png, N.npz holds `depth` and a mask under each object's id. labels.json holds the rest.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from cubelet import App, Camera, Light, Material, MeshRenderer, Sky, Transform

SHAPES = {"tree": "#3f8f45", "stairs": "#c99a5b", "torus": "#d8452f", "diamond": "#3b7dd8"}  # without models


def appearances(models: list[Path]) -> list[tuple[str, MeshRenderer]]:
    if models:
        return [(file.stem, MeshRenderer(model_path=str(file))) for file in models]
    return [(shape, MeshRenderer(shape, material=Material(color=color))) for shape, color in SHAPES.items()]


def add_subject(app: App, name: str, looks: MeshRenderer) -> int:
    """An entity that stands on the ground and is a metre along its longest side."""
    looks.origin_mode = "bbox_bottom_center"
    entity = app.world.spawn(looks, name=name)
    if bounds := app.bounds(entity):
        app.world.get(entity, Transform).scale = 1 / max(bounds.size)
    return entity


def main() -> None:
    parser = argparse.ArgumentParser(description="Make a labelled dataset.")
    parser.add_argument("models", nargs="*", type=Path, help="glTF files; by default a few primitives")
    parser.add_argument("--out", type=Path, default=Path("dataset"))
    parser.add_argument("--count", type=int, default=8, help="pictures")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for file in arguments.models:
        if not file.is_file():  # Cubelet would warn and draw a red box, which must not get the model's label
            parser.error(f"{file}: no such file")
    random = np.random.default_rng(arguments.seed)

    with App(size=(320, 240)) as app:
        world = app.world
        eye = world.get(world.spawn(Camera(look_at=(0, 0.3, 0), fov=45, sky=Sky())), Transform)
        world.spawn(Light(intensity=2.2, direction_x=-0.5, direction_z=-0.4))
        world.spawn(Light("ambient", intensity=1.2))
        world.spawn(Transform((0, -0.5, 0), scale=(12, 1, 12)), MeshRenderer(), name="Ground")
        subjects = [add_subject(app, name, looks) for name, looks in appearances(arguments.models)]

        labels = []
        side = int(np.ceil(np.sqrt(len(subjects))))
        for index in range(arguments.count):
            # Each subject gets a square of its own, so that none stands in another.
            for entity, square in zip(subjects, random.permutation(side * side), strict=False):
                x, z = 1.5 * (np.array(divmod(square, side)) - (side - 1) / 2)
                transform = world.get(entity, Transform)
                transform.position, transform.rotation = (x, 0, z), (0, random.uniform(0, 360), 0)
            angle, distance = random.uniform(0, 2 * np.pi), 1.5 + 1.3 * side
            eye.position = distance * np.array([np.sin(angle), random.uniform(0.3, 0.8), np.cos(angle)])

            frame = app.render()
            frame.save(arguments.out / f"{index}.png")
            seen = [entity for entity in subjects if entity in frame.boxes]
            masks = {str(entity): frame.ids == entity for entity in seen}
            np.savez_compressed(arguments.out / f"{index}.npz", depth=frame.depth, **masks)
            labels.append(
                {
                    "picture": f"{index}.png",
                    "objects": [{"id": e, "name": world.name(e), "box": frame.boxes[e]} for e in seen],
                    "intrinsics": frame.intrinsics.tolist(),
                    "world_from_camera": frame.world_from_camera.tolist(),
                }
            )
    (arguments.out / "labels.json").write_text(json.dumps(labels, indent=1))
    print(f"wrote {len(labels)} pictures to {arguments.out}")


if __name__ == "__main__":
    main()
