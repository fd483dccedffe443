"""The smallest program with a component and a system of its own."""

from cubelet import App, Camera, Component, Material, MeshRenderer, Transform, World


class Spin(Component):
    degrees_per_second: float = 60


def spin(world: World, dt: float) -> None:
    for _, transform, spinning in world.query(Transform, Spin):
        transform.rotate((0, 1, 0), spinning.degrees_per_second * dt)


with App(size=(640, 480)) as app:
    app.world.spawn(Transform((0, 1.2, 2.5)), Camera(look_at=(0, 0, 0)))
    app.world.spawn(MeshRenderer("cube", material=Material(color="#d8452f")), Spin())
    app.add_system(spin)
    app.run()
