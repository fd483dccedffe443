"""Draws the README's animated model and its light: `python -m docs.images.readme`."""

from collections.abc import Iterator
from pathlib import Path

import cubelet as cb

HERE = Path(__file__).parent
FPS = 20


def stage(size: tuple[int, int], eye: tuple[float, ...], target: tuple[float, ...], fov: float) -> cb.App:
    app = cb.App(size=size, assets=cb.SAMPLE_ASSETS)
    camera = cb.Camera(
        fov=fov,
        look_at=target,
        background_color=(0.86, 0.9, 0.94),
        fog=cb.Fog("#dbe6f0", near=7, far=18),
        environment=cb.Environment(intensity=0.9),
        tone_mapping="neutral",
        antialias=True,
    )
    app.world.spawn(cb.Transform(eye), camera)
    sun = cb.Light(color=(1, 0.92, 0.8), intensity=2, direction_x=0.6, direction_y=-0.9, direction_z=-0.4)
    sun.shadow_map_size = 2048
    app.world.spawn(sun)
    floor = cb.MeshRenderer("plane", material=cb.Material(color="#b9c2c9"), cast_shadows=False)
    app.world.spawn(cb.Transform(rotation=(-90, 0, 0), scale=(200, 200, 1)), floor)
    return app


def clips() -> Iterator[cb.Frame]:
    """Two seconds, at the end of which each clip is where it began."""
    seconds = {
        clip.name: clip.duration for clip in cb.load_model(cb.SAMPLE_ASSETS / "models/explorer.glb").clips
    }
    with stage((480, 300), (0, 1.7, 6.4), (0, 0.9, 0), 23) as app:
        for x, clip, yaw in ((-1.45, "Walk", 40), (0, "Wave", 0), (1.45, "Run", -50)):
            speed = max(round(2 / seconds[clip]), 1) * seconds[clip] / 2
            figure = cb.MeshRenderer(model_path="models/explorer.glb")
            app.world.spawn(cb.Transform((x, 0, 0), (0, yaw, 0)), figure, cb.Animator(clip, speed=speed))
        for _ in range(2 * FPS):
            yield app.render()
            app.step(60 // FPS)


def light() -> cb.Frame:
    with stage((800, 500), (0.4, 2.1, 6.2), (0.1, 0.6, 0), 28) as app:
        for shape, place, scale, material in (
            ("sphere", (-1.55, 0.55, 0.2), 1.1, cb.Material(color="#ffffff", metalness=1, roughness=0.05)),
            ("torusKnot", (1.6, 0.62, 0), 1.7, cb.Material(color="#f5b945", metalness=1, roughness=0.25)),
            ("cube", (0.1, 0.5, -0.9), 1, cb.Material(albedo_texture="textures/crate.png")),
            ("sphere", (-0.35, 0.45, 1.1), 0.9, cb.Material(color="#9fe3ff", transmission=1, roughness=0.05)),
            ("diamond", (0.65, 0.4, 1.3), 0.95, cb.Material(color="#ff8fa8", transmission=1, roughness=0.1)),
        ):
            app.world.spawn(cb.Transform(place, (0, 25, 0), scale), cb.MeshRenderer(shape, material=material))
        return app.render()


if __name__ == "__main__":
    cb.save_film(HERE / "explorer.webp", clips(), fps=FPS)
    light().save(HERE / "light.jpg")
