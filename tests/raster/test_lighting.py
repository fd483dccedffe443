import math
from dataclasses import replace

import numpy as np
import pytest

from cubelet_core.assets.model import Surface, Texture
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.primitives import primitive
from cubelet_core.geometry.rotations import compose, normalized, quat_from_euler
from cubelet_core.raster.draw_list import CASTS_SHADOW, RECEIVES_SHADOW
from cubelet_core.raster.settings import Fog, Gradient, Light
from tests.raster.rig import encoded, flat_view, image, quad, rays, view_from

UP = np.array([0.0, 0, 1])
FLOOR = compose((0, 0, 0), quat_from_euler((-90, 0, 0)))


def reflected(color, metalness, roughness, normal, to_eye, to_light):
    """The textbook BRDF times the cosine: Lambert, GGX, height-correlated Smith, Schlick."""

    def dot(a, b):
        return np.clip((a * b).sum(axis=-1, keepdims=True), 0, 1)

    color, half, alpha2 = np.array(color), normalized(to_eye + to_light), roughness**4
    nl, nv = dot(normal, to_light), dot(normal, to_eye)
    distribution = alpha2 / (math.pi * (dot(normal, half) ** 2 * (alpha2 - 1) + 1) ** 2)
    visible = 0.5 / (
        nl * np.sqrt(alpha2 + (1 - alpha2) * nv**2) + nv * np.sqrt(alpha2 + (1 - alpha2) * nl**2)
    )
    head_on = 0.04 + (color - 0.04) * metalness
    fresnel = head_on + (1 - head_on) * (1 - dot(to_eye, half)) ** 5
    return nl * (color * (1 - metalness) / math.pi + distribution * visible * fresnel)


def hits(view, size):
    """Where each pixel's ray meets z = 0, and the way back to the eye."""
    origins, directions = rays(view, size)
    return origins - origins[:, 2:] / directions[:, 2:] * directions, -normalized(directions)


def assert_light(frame, linear):
    np.testing.assert_allclose(frame.color[..., :3].reshape(-1, 3), encoded(linear), atol=1)


@pytest.mark.parametrize(("metalness", "roughness"), [(0, 1), (0, 0.3), (1, 0.5), (0.5, 0.7)])
def test_directional_and_ambient_light(rig, metalness, roughness):
    color, direction = (0.8, 0.4, 0.1), normalized((0.3, -0.5, -1))
    rig.add(quad(half=50), Surface((*color, 1), metalness, roughness))
    view, light = view_from((1, -2, 3)), Light("directional", (2, 1.5, 1), direction=tuple(direction * 7))
    frame = rig.render(view, lights=(light,), ambient=(0.3, 0.3, 0.6))
    direct = reflected(color, metalness, roughness, UP, hits(view, (64, 48))[1], -direction) * light.color
    assert_light(frame, direct + np.multiply(color, (0.3, 0.3, 0.6)) / math.pi)


@pytest.mark.parametrize(
    ("kind", "decay", "reach"), [("point", 2, 0), ("point", 1, 3), ("point", 1.4, 5), ("spot", 0, 9)]
)
def test_point_and_spot_falloff(rig, kind, decay, reach):
    rig.add(quad(half=50), Surface())
    light = Light(kind, (2, 2, 2), (0.5, 0.2, 1.5), (0, 0, -1), reach, decay, angle=0.8, penumbra=0.5)
    view = view_from((0, 0, 4))
    points, to_eye = hits(view, (64, 48))
    distance = np.linalg.norm(light.position - points, axis=1, keepdims=True)
    to_light = (light.position - points) / distance
    share = distance**-decay * (np.clip(1 - (distance / reach) ** 4, 0, 1) ** 2 if reach else 1)
    if kind == "spot":
        cone = np.clip((to_light[:, 2:] - math.cos(0.8)) / (math.cos(0.4) - math.cos(0.8)), 0, 1)
        share = share * cone**2 * (3 - 2 * cone)
    assert_light(
        rig.render(view, lights=(light,)), 2 * share * reflected((1, 1, 1), 0, 1, UP, to_eye, to_light)
    )


@pytest.mark.parametrize("given_normals", [True, False])
@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 1, 0.5), (-2, 1, 1), (1, 1, -1), (1e-9, 1e-9, 1e-9)])
def test_normals_follow_stretching_mirroring_and_the_side_seen(rig, scale, given_normals):
    slope = quad(half=9 / abs(scale[0]) + 9).positions @ np.array([[1, 0, 0.5], [0, 1, 0], [0, 0, 1]])
    normals = [normalized((-0.5, 0, 1))] * 4 if given_normals else None
    rig.add(Mesh(slope, quad().indices, normals), Surface(double_sided=True), compose((0, 0, 0), scale=scale))
    normal, to_light = normalized((-0.5 * scale[2] / scale[0], 0, 1)), normalized((1, 1, 2))
    frame = rig.render(
        flat_view(), (2, 2), lights=(Light("directional", (2, 2, 2), direction=tuple(-to_light)),)
    )
    assert_light(frame, np.tile(2 * reflected((1, 1, 1), 0, 1, normal, UP, to_light), (4, 1)))


@pytest.mark.parametrize("turn", [0, 90, 200])
@pytest.mark.parametrize("texel", [(204, 128, 230), (128, 204, 230)])
def test_a_normal_map_has_red_to_the_right_and_green_up(rig, texel, turn):
    matrix = compose((0, 0, 0), quat_from_euler((0, 0, turn)))
    rig.add(quad(half=50), Surface(normal_texture=Texture(image([[texel]]))), matrix)
    view, to_light = view_from((0.5, 0.3, 3), fov=30), normalized((1, 2, 2))
    normal = matrix[:3, :3] @ normalized(np.array(texel) / 127.5 - 1)
    frame = rig.render(view, lights=(Light("directional", (2, 2, 2), direction=tuple(-to_light)),))
    assert_light(frame, 2 * reflected((1, 1, 1), 0, 1, normal, hits(view, (64, 48))[1], to_light))


@pytest.mark.parametrize("hand", [1, -1])
@pytest.mark.parametrize(
    "scale", [(1, 1, 1), (-2, 1, 1), (3, 1, -1)], ids=["plain", "mirrored", "from behind"]
)
def test_a_mesh_s_tangents_are_its_normal_map_s_axes(rig, hand, scale):
    texel, red = np.array([200, 170, 220]), np.array([0.6, 0.8, 0])
    surface = Surface(normal_texture=Texture(image([[texel]])), double_sided=True)
    rig.add(quad(normals=[UP] * 4, tangents=[(*red, hand)] * 4), surface, np.diag([*scale, 1.0]))
    red = normalized(red * scale)
    green = np.cross(UP, red) * hand * np.sign(scale[0])
    bend = texel / 127.5 - 1
    normal = normalized((bend[0] * red + bend[1] * green) * scale[2] + bend[2] * UP)
    for to_light in normalized([(1, 0, 2), (0, 1, 2)]):
        frame = rig.render(
            flat_view(), (2, 2), lights=(Light("directional", (2, 2, 2), direction=tuple(-to_light)),)
        )
        assert_light(frame, [2 * reflected((1, 1, 1), 0, 1, normal, UP, to_light)] * 4)


def test_material_maps_read_their_own_channels(rig):
    packed, glow = Texture(image([[(51, 102, 204)]])), Texture(image([[(0, 0, 188)]]))
    maps = {f"{name}_texture": packed for name in ("occlusion", "roughness", "metalness")}
    rig.add(quad(), Surface((0.5, 0.5, 0.5, 1), 1, 1, (0.2, 0.2, 0.2), emissive_texture=glow, **maps))
    to_light = normalized((0, 1, 2))
    frame = rig.render(
        flat_view(),
        (1, 1),
        lights=(Light("directional", (2, 2, 2), direction=tuple(-to_light)),),
        ambient=(2, 2, 2),
    )
    direct = 2 * reflected((0.5, 0.5, 0.5), 0.8, 0.4, UP, UP, to_light)
    assert_light(frame, [direct + 0.2 * 2 * 0.5 / math.pi + (0, 0, 0.2 * 0.503)])


def shadow_scene(rig, floor_flags=CASTS_SHADOW | RECEIVES_SHADOW, roof_flags=CASTS_SHADOW):
    rig.add(quad(half=6), Surface(), FLOOR, flags=floor_flags)
    rig.add(quad(z=2), Surface(), FLOOR, flags=roof_flags)  # 2 x 2 m, at a height of 2 m


def lit_share(rig, light, view, size=(160, 120)):
    """The floor's points as (x, z), and how much of their unshadowed light they get."""
    shadowed, plain = (
        rig.render(view, size, lights=(Light(**vars(light) | {"shadow_size": s}),)) for s in (1024, 0)
    )
    origins, directions = rays(view, size)
    seen = ((plain.ids == 1) & (plain.color[..., 0] > 30)).ravel()
    points = (origins + plain.depth.reshape(-1, 1).clip(max=1e9) * directions)[seen]
    return points[:, ::2], shadowed.color[..., 0].ravel()[seen] / plain.color[..., 0].ravel()[seen]


@pytest.mark.parametrize(
    ("light", "center", "half"),
    [
        (Light("directional", (3, 3, 3), direction=(1, -1, 0.5)), (2, 1), 1),
        (Light("directional", (3, 3, 3), direction=(0, -1, 0)), (0, 0), 1),
        (Light("directional", (9, 9, 9), direction=(-2, -1, 0)), (-4, 0), 1),
        (Light("spot", (3, 3, 3), (-1, 6, 0), (0, -1, 0), decay=0, angle=1), (0.5, 0), 1.5),
        (Light("spot", (3, 3, 3), (-3, 6, 0), (1, -1, 0), decay=0, angle=1), (1.5, 0), 1.5),
        (Light("point", (3, 3, 3), (-1, 6, 0), decay=0), (0.5, 0), 1.5),
        (Light("point", (9, 9, 9), (-1.5, 4, -1.5), decay=0), (1.5, 1.5), 2),  # across three faces
    ],
)
def test_a_shadow_lies_where_geometry_says_and_nowhere_else(rig, light, center, half):
    shadow_scene(rig)
    points, share = lit_share(rig, light, view_from((0, 5, 11)))
    outside = np.abs(points - center).max(axis=1) - half
    assert (outside < -0.15).sum() > 30
    assert (share[outside < -0.15] == 0).all()
    assert (share[outside > 0.15] == 1).all()  # no acne
    assert ((share > 0.1) & (share < 0.9)).any()  # a soft edge


@pytest.mark.parametrize("flags", [{"floor_flags": CASTS_SHADOW}, {"roof_flags": RECEIVES_SHADOW}])
def test_a_shadow_needs_a_caster_and_a_receiver(rig, flags):
    shadow_scene(rig, **flags)
    assert (lit_share(rig, Light("directional", (3, 3, 3)), view_from((0, 5, 11)))[1] == 1).all()


@pytest.mark.parametrize("size", [16, 512])
def test_no_light_leaks_between_a_point_light_s_maps(rig, size):
    """The light is shut in a box, in the middle of a room."""
    both = Surface(double_sided=True)
    rig.add(primitive("cube"), both, flags=CASTS_SHADOW)
    rig.add(primitive("cube"), both, compose((0, 0, 0), scale=10), flags=RECEIVES_SHADOW)
    light = Light("point", (3, 3, 3), decay=0, shadow_size=size)
    for corner in (np.array([2, 2, 2]), np.array([-2, -2, -2])):
        frame = rig.render(view_from(corner, 2 * corner, fov=150), lights=(light,))
        assert (frame.ids == 2).all()
        assert not frame.color[..., :3].any()


def test_only_the_four_brightest_point_lights_in_view_cast_shadows(rig):
    shadow_scene(rig)
    red = [Light("point", (2, 0, 0), (0, 4, 0), decay=0, shadow_size=8192)] * 4
    dim_green = Light("point", (0, 1, 0), (0, 4, 0), decay=0, shadow_size=8192)
    behind = Light("point", (99, 99, 99), (0, 6, 14), range=1, shadow_size=8192)
    view = view_from((0, 5, 11))
    for lights, leaks in (((behind, dim_green, *red), True), ((behind, dim_green, *red[1:]), False)):
        under_roof = rig.render(view, (9, 9), lights=lights).color[4, 4]
        assert (under_roof[0], under_roof[1] > 100) == (0, leaks)


def test_a_thin_shadow_near_the_camera_is_dark_on_a_large_floor(rig):
    """The strip is 12 cm wide, and a texel of one map for the whole shadow distance is 9 cm."""
    rig.add(quad(half=200), Surface(), FLOOR)
    rig.add(quad(z=3), Surface(), FLOOR @ np.diag([0.06, 200, 1, 1]))
    points, share = lit_share(rig, Light("directional", (3, 3, 3)), view_from((0, 1, 0), (0, 0, -2)))
    across, ahead = np.abs(points).T
    middle = (across < 0.02) & (ahead < 5)
    assert middle.sum() > 50
    assert (share[middle] == 0).all()
    assert (share[(across > 0.1) & (ahead < 5) | (across > 0.3)] == 1).all()  # no seam between the cascades


def test_a_ball_does_not_shadow_its_own_lit_side(rig):
    rig.add(primitive("sphere"), Surface())
    lights = [Light("directional", (3, 3, 3), direction=(-1, -1, -1), shadow_size=size) for size in (512, 0)]
    shadowed, plain = (
        rig.render(view_from((0, 0, 1.3)), (128, 128), lights=(light,)).color[..., 0] for light in lights
    )
    np.testing.assert_array_equal(shadowed[plain > 90], plain[plain > 90])


def test_shadows_do_not_shimmer_while_the_map_follows_the_camera(rig):
    """Moving the camera by whole pixels must move the picture by as many, and change nothing else."""
    rig.add(quad(half=500), Surface())
    rig.add(quad(z=1), Surface(), compose((0, 0, 0), quat_from_euler((0, 0, 25))))
    light = Light("directional", (3, 3, 3), direction=(1, 0.3, -1), shadow_size=128, shadow_distance=8)
    views = [replace(flat_view(4), position=np.array([pixels / 8, 0, 5])) for pixels in range(0, 16, 3)]
    first, *others = (rig.render(view, (64, 64), lights=(light,)).color[..., 0].astype(int) for view in views)
    assert ((first > 20) & (first < 190)).sum() > 30  # there is a soft edge to watch
    for pixels, other in zip(range(3, 16, 3), others, strict=True):
        assert np.abs(first[:, pixels:] - other[:, :-pixels]).max() <= 1


def test_fog_thickens_smoothly_between_its_depths(rig):
    rig.add(quad(half=60), matrix=FLOOR)
    frame = rig.render(view_from((0, 2, 9)), fog=Fog((0, 0.2, 1), 4, 20))
    t = np.clip((frame.depth[frame.ids == 1, None] - 4) / 16, 0, 1)
    expected = 255 * (1 + (np.array([0, 0.2, 1]) - 1) * t * t * (3 - 2 * t))
    np.testing.assert_allclose(frame.color[frame.ids == 1, :3], expected, atol=1)


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [("none", 0.4), ("linear", 0.8), ("reinhard", 0.8 / 1.8), ("cineon", 0.6273), ("aces", 0.7046)],
)
def test_tone_mapping_of_a_grey_at_twice_the_exposure(rig, mapping, expected):
    rig.add(quad(), Surface((0.4, 0.4, 0.4, 1), unlit=True))
    assert_light(rig.render(flat_view(), (1, 1), tone_mapping=mapping, exposure=2), [[expected] * 3])


def agx(color):
    """From the published constants, step by step."""
    wide = np.array([(0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0113), (0.0164, 0.088, 0.8956)])
    inset = np.array([(0.85663, 0.09512, 0.04825), (0.13732, 0.76124, 0.10144), (0.1119, 0.0768, 0.8113)])
    outset = np.array(
        [(1.1271, -0.11061, -0.01649), (-0.14133, 1.15782, -0.01649), (-0.14133, -0.11061, 1.25194)]
    )
    stops = np.clip(np.log2(inset @ wide @ color / 0.18), -10, 6.5)
    curve = np.polyval([15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232], (stops + 10) / 16.5)
    return np.linalg.solve(wide, np.maximum(outset @ curve, 0) ** 2.2)


def neutral(color):
    """As Khronos specifies it."""
    least, start = color.min(), 0.8 - 0.04
    color = color - (least - least**2 / 0.16 if least < 0.08 else 0.04)
    if (peak := color.max()) <= start:
        return color
    top = 1 - (1 - start) ** 2 / (peak + 1 - 2 * start)
    kept = 1 / (0.15 * (peak - top) + 1)
    return color * top / peak * kept + top * (1 - kept)


@pytest.mark.parametrize("curve", [agx, neutral])
@pytest.mark.parametrize("color", [(0.02, 0.05, 0.03), (0.5, 0.3, 0.1), (6, 1, 0.2), (30, 30, 30)])
def test_tone_curves_of_colours(rig, curve, color):
    rig.add(quad(), Surface((*color, 1), unlit=True))
    assert_light(rig.render(flat_view(), (1, 1), tone_mapping=curve.__name__), [curve(np.array(color))])


@pytest.mark.parametrize(
    ("target", "expected"), [((0, 1, 0), (0, 0, 255)), ((1, 0, 0), (255,) * 3), ((0, -1, 0), (0, 255, 0))]
)
def test_the_sky_goes_by_elevation(rig, target, expected):
    frame = rig.render(
        view_from((0, 0, 0), target), (1, 1), background=Gradient((0, 0, 1), (1, 1, 1), (0, 1, 0))
    )
    np.testing.assert_allclose(frame.color[0, 0, :3], expected, atol=1)


def test_a_backdrop_is_stretched_over_the_frame(rig):
    color = rig.render(flat_view(), (30, 10), background=image([[0, 200], [100, 50]])).color[..., 0]
    assert color[::9, ::29].tolist() == [[0, 200], [100, 50]]
