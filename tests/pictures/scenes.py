"""A small scene for each feature of the renderer. Each function furnishes an empty App."""

import numpy as np

from cubelet import (
    Camera,
    CustomMesh,
    Fog,
    Image,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    Model,
    Part,
    Rect,
    Sky,
    Surface,
    Texture,
    Transform,
)
from cubelet_core.geometry.primitives import primitive

SCENES = {}


def scene(function):
    SCENES[function.__name__] = function
    return function


def stage(app, floor=12, **camera):
    fields = {"fov": 45, "look_at": (0, 0.5, 0), "background_color": (0.1, 0.12, 0.16)} | camera
    app.world.spawn(Camera(**fields), Transform((0.3, 2.6, 5.2)))
    app.world.spawn(Light("ambient", intensity=0.5))
    shape(app, "plane", Transform(rotation=(-90, 0, 0), scale=(floor, floor, 1)), color="#bbbbbb")


def sun(app, intensity=2.6, shadow=False):
    app.world.spawn(Light(intensity=intensity, direction_x=-0.7, direction_z=-0.5, cast_shadow=shadow))


def shape(app, mesh_id, transform, **material):
    return app.world.spawn(MeshRenderer(mesh_id, material=Material(**material)), transform)


def custom(app, mesh, surface, transform):
    app.world.spawn(CustomMesh(Model.from_parts([Part(mesh, surface)])), transform)


def trio(app):
    return [
        shape(app, "cube", Transform((-1.5, 0.5, 0), (0, 30, 0)), color="#d9534f"),
        shape(app, "sphere", Transform((0, 0.5, 0.6)), color="#f0e6d2", roughness=0.35),
        shape(app, "torus", Transform((1.6, 0.7, 0), (0, -25, 0)), color="#4f8fd9"),
    ]


def texture(red, green, blue, alpha=1.0, **options):
    pixels = np.stack(np.broadcast_arrays(red, green, blue, alpha), axis=-1)
    return Texture(Image((pixels * 255).round().astype(np.uint8)), **options)


V, U = (np.indices((64, 64)) + 0.5) / 64
CHECKS = (np.floor(U * 8) + np.floor(V * 8)) % 2


@scene
def directional_light(app):
    stage(app)
    sun(app)
    trio(app)


@scene
def point_lights(app):
    stage(app)
    trio(app)
    app.world.spawn(Light("point", (1, 0.5, 0.2), 6, range=6, decay=2), Transform((-1, 1.5, 1.5)))
    app.world.spawn(Light("point", (0.2, 0.6, 1), 4, range=4), Transform((1.2, 0.8, 1.5)))


@scene
def spot_light_and_shadow(app):
    stage(app)
    trio(app)
    spot = Light("spot", intensity=14, direction_x=0.45, direction_z=-0.35, angle=0.55, penumbra=0.3)
    app.world.spawn(spot, Transform((-2, 4, 1.8)))


@scene
def sun_shadows(app):
    stage(app)
    sun(app, shadow=True)
    cube, _, torus = trio(app)
    app.world.get(cube, MeshRenderer).cast_shadows = False
    app.world.get(torus, MeshRenderer).receive_shadows = False


@scene
def metalness_and_roughness(app):
    stage(app)
    sun(app)
    for (row, column), _ in np.ndenumerate(np.zeros((2, 4))):
        place = Transform((1.15 * column - 1.7, 0.5, 1 - 2 * row))
        shape(app, "sphere", place, color="#e0a040", metalness=row, roughness=0.2 + 0.25 * column)


@scene
def textures(app):
    stage(app, floor=0.1)
    sun(app)
    ground = texture(CHECKS, CHECKS * 0.8, 0.3, uv_transform=(9, 0, 0, 0, 9, 0))
    custom(
        app,
        primitive("plane"),
        Surface(color_texture=ground),
        Transform((0, 0.01, 0), (-90, 0, 0), (60, 60, 1)),
    )
    for x, nearest in ((-1.1, False), (1.1, True)):
        coarse = texture(U[::16, ::16], V[::16, ::16], 1 - CHECKS[::16, :32:8], nearest=nearest)
        custom(
            app, primitive("cube"), Surface(color_texture=coarse), Transform((x, 0.75, 0), (0, 20, 0), 1.5)
        )


@scene
def material_maps(app):
    stage(app)
    sun(app)
    ripples = texture(0.5 + 0.3 * np.sin(U * 8 * np.pi), 0.5 + 0.3 * np.sin(V * 8 * np.pi), 0.9)
    packed = texture(1 - CHECKS, 0.25 + 0.7 * CHECKS, 1 - CHECKS)
    surfaces = [
        Surface((0.2, 0.5, 0.8, 1), roughness=0.4, normal_texture=ripples),
        Surface((0.9, 0.6, 0.2, 1), 1, 1, metalness_texture=packed, roughness_texture=packed),
        Surface(occlusion_texture=packed),
        Surface((0.1, 0.1, 0.1, 1), emissive=(0.2, 1, 0.4), emissive_texture=texture(1, CHECKS * V, 1)),
    ]
    for number, surface in enumerate(surfaces):
        custom(app, primitive("sphere"), surface, Transform((1.3 * number - 1.95, 0.6, 0), scale=1.2))


@scene
def transparency(app):
    stage(app)
    sun(app, shadow=True)
    trio(app)
    shape(app, "plane", Transform((-0.9, 0.8, 1.9), scale=1.3), color="#20e060", opacity=0.4)
    shape(
        app, "sphere", Transform((-0.3, 1, 1.3), scale=1.1), color="#ffe000", opacity=0.6, double_sided=True
    )
    holes = texture(0.9, 0.3, 0.8, np.hypot(U * 3 % 1 - 0.5, V * 3 % 1 - 0.5) > 0.3)
    fence = Surface(color_texture=holes, alpha_mode="mask", double_sided=True)
    custom(app, primitive("plane"), fence, Transform((1.3, 0.7, 1.7), (0, 15, 0), 1.4))


@scene
def vertex_colours_lines_and_points(app):
    stage(app)
    sun(app)
    corners = np.array([(-1, 0.1, 0), (1, 0.1, 0), (0, 1.8, 0)])
    colors = np.eye(4)[:3] + np.eye(4)[3]
    custom(app, Mesh(corners, [(0, 1, 2)], colors=colors), Surface(unlit=True), Transform((-1.2, 0, 0)))
    custom(app, Mesh(corners, [(0, 1), (1, 2), (2, 0)], colors=colors), Surface(), Transform((1.2, 0, 0)))
    custom(app, Mesh(corners / 2, [(0,), (1,), (2,)]), Surface(), Transform((1.2, 0.3, 0)))


@scene
def sky_and_fog(app):
    stage(app, floor=100, sky=Sky(), fog=Fog(near=4, far=25), look_at=(0, 2, 0))
    sun(app)
    for number in range(8):
        shape(app, "tree", Transform((1.8 * (-1) ** number, 0, -2.5 * number)), color="#3c8c46")


@scene
def tone_mapping(app):
    stage(app, tone_mapping="aces", tone_mapping_exposure=1.2)
    sun(app, intensity=9)
    trio(app)


@scene
def antialiasing(app):
    stage(app, antialias=True)
    sun(app)
    trio(app)


@scene
def viewports(app):
    directional_light(app)
    above = Camera(
        projection_type="orthographic", orthographic_size=1.8, viewport_rect=Rect(0.6, 0.6, 0.4, 0.4)
    )
    app.world.spawn(above, Transform((0, 9, 0), (90, 0, 180)))
