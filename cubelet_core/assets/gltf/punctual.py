"""The cameras and the `KHR_lights_punctual` lights of nodes. A faulty one is left out with a warning."""

import math
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.gltf.extensions import LIGHTS
from cubelet_core.assets.rig import NodeCamera, NodeLight
from cubelet_core.errors import AssetError

T = TypeVar("T")
_Positive = Annotated[float, msgspec.Meta(gt=0, le=1e30)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e30)]
_ENDLESS = 2e6  # metres: Three.js's far plane for a camera without one


class _Perspective(msgspec.Struct):
    yfov: Annotated[float, msgspec.Meta(gt=0, lt=math.pi)]
    znear: _Positive
    zfar: _Positive = _ENDLESS


class _Orthographic(msgspec.Struct):
    ymag: _Positive
    znear: _Amount
    zfar: _Positive


class _Camera(msgspec.Struct):
    perspective: _Perspective | None = None
    orthographic: _Orthographic | None = None


class _Spot(msgspec.Struct, rename="camel"):
    inner_cone_angle: _Amount = 0
    outer_cone_angle: Annotated[float, msgspec.Meta(gt=0, le=math.pi)] = math.pi / 4


class _Light(msgspec.Struct):
    type: Literal["directional", "point", "spot"]
    color: tuple[_Amount, _Amount, _Amount] = (1, 1, 1)
    intensity: _Amount = 1
    range: _Amount = 0
    spot: _Spot = msgspec.field(default_factory=_Spot)


class _Lights(msgspec.Struct):
    lights: list[Any] = []


class _NodeLight(msgspec.Struct):
    light: int


def read_cameras(document: Document, nodes: Iterable[int]) -> dict[int, NodeCamera]:
    def read(node: Any, place: str) -> NodeCamera | None:
        if node.camera is None:
            return None
        camera = _entry(document, document.cameras, node.camera, _Camera, "cameras", place)
        if lens := camera.perspective:
            found = NodeCamera(True, lens.yfov, lens.znear, lens.zfar)
        elif box := camera.orthographic:
            found = NodeCamera(False, box.ymag, box.znear or 1e-6 * box.zfar, box.zfar)
        if not (camera.perspective or camera.orthographic) or found.far <= found.near:
            raise document.error(
                f"cameras[{node.camera}]", "needs a projection whose zfar is beyond its znear"
            )
        return found

    return _by_node(document, nodes, read)


def read_lights(document: Document, nodes: Iterable[int]) -> dict[int, NodeLight]:
    listed = document.optional_extension(document.gltf, LIGHTS, _Lights, "") or _Lights()

    def read(node: Any, place: str) -> NodeLight | None:
        if not (named := document.extension(node, LIGHTS, _NodeLight, place)):
            return None
        light = _entry(document, listed.lights, named.light, _Light, f"extensions.{LIGHTS}.lights", place)
        inner, outer = light.spot.inner_cone_angle, light.spot.outer_cone_angle
        return NodeLight(light.type, light.color, light.intensity, light.range, min(inner, outer), outer)

    return _by_node(document, nodes, read)


def _entry(document: Document, trees: Any, index: int, kind: type[T], listing: str, referrer: str) -> T:
    if not (isinstance(trees, list) and 0 <= index < len(trees)):
        raise document.error(referrer, f"there is no {listing}[{index}]")
    return document.convert(trees[index], kind, f"{listing}[{index}]")


def _by_node(document: Document, nodes: Iterable[int], read: Callable[[Any, str], T | None]) -> dict[int, T]:
    found = {}
    for index in sorted(nodes):
        try:
            if (value := read(document.gltf.nodes[index], f"nodes[{index}]")) is not None:
                found[index] = value
        except AssetError as error:
            document.warnings[f"{error}; it is left out"] = None
    return found
