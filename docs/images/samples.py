"""Draws the samples' pictures: `python -m docs.images.samples`."""

from pathlib import Path

import numpy as np

from cubelet import Animator, App, Camera, Environment, MeshRenderer, Shot, Transform, load_model, render_file
from cubelet_core.assets.images import save_image
from scenes.samples import sample_scenes

# The size, and the simulated seconds.
PICTURES = {
    "cottage": ((1280, 640), 0.62),
    "drone": ((800, 500), 0),
    "fabric": ((800, 500), 0.75),
    "lanterns": ((800, 500), 0.6),
    "rally": ((800, 500), 0.5),
    "village": ((1000, 625), 0),
}


def draw_explorer(path: Path) -> None:
    """Four moments of each of two gaits from the side, and eight of a wave from the front."""
    file = sample_scenes()["lanterns"].parent / "assets/models/explorer.glb"
    seconds = {clip.name: clip.duration for clip in load_model(file).clips}
    moments = [(gait, step / 4, 75) for gait in ("Walk", "Run") for step in range(4)]
    moments += [("Wave", step / 8, 10) for step in range(8)]
    camera = Camera(fov=22, look_at=(0, 0.95, 0), antialias=True, environment=Environment(intensity=1.6))
    with App(size=(144, 176)) as app:
        app.world.spawn(Transform((0, 1.3, 5.6)), camera)
        figure, cells = app.world.spawn(MeshRenderer(model_path=str(file))), []
        for clip, share, degrees in moments:
            animator = Animator(clip=clip, time=share * seconds[clip], speed=0)
            app.world.add(figure, Transform(rotation=(0, degrees, 0)), animator)
            cells.append(app.render().color)
    save_image(path, np.vstack([np.hstack(cells[:8]), np.hstack(cells[8:])]))


if __name__ == "__main__":
    draw_explorer(Path(__file__).with_name("explorer.jpg"))
    for name, (size, time) in PICTURES.items():
        render_file(name, Path(__file__).with_name(f"{name}.jpg"), Shot(size=size, time=time, antialias=True))
