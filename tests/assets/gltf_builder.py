"""Small glTF files put together by hand, with no help from Cubelet's own writer."""

import base64
import io
import json
import struct

import numpy as np
import pytest

from cubelet_core.assets.gltf import load_gltf
from cubelet_core.geometry.rotations import transform_points

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)
QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf(dict):
    """The JSON of a file, with its one buffer beside it. Each method that adds returns the new index."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": []}], buffers=[{}])
        self.binary = b""

    def add(self, kind, **fields):
        self.setdefault(kind, []).append(fields)
        return len(self[kind]) - 1

    def view(self, data, **fields):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def layout(self, count, width, dtype="f4", **fields):
        return self.add(
            "accessors", componentType=COMPONENTS[dtype], count=count, type=TYPES[width], **fields
        )

    def accessor(self, values, dtype="f4", **fields):
        rows = np.array(values, dtype).reshape(len(values), -1)
        return self.layout(*rows.shape, dtype, bufferView=self.view(rows.tobytes()), **fields)

    def mesh(self, positions=TRIANGLE, attributes=(), **primitive):
        """`positions` is an accessor's index or the values for a new one."""
        index = positions if isinstance(positions, int) else self.accessor(positions)
        return self.add(
            "meshes", primitives=[{"attributes": {"POSITION": index, **dict(attributes)}, **primitive}]
        )

    def root(self, **fields):
        self["scenes"][0]["nodes"].append(index := self.add("nodes", **fields))
        return index

    def show(self, *args, **kwargs):
        self.root(mesh=self.mesh(*args, **kwargs))
        return self

    def texture(self, image=None, **fields):
        """`image` is a URI or a file's content; by default a red PNG."""
        source = (
            {"uri": image} if isinstance(image, str) else {"bufferView": self.view(image or picture(RED))}
        )
        return self.add("textures", source=self.add("images", **source), **fields)

    def show_material(self, **material):
        return self.show(material=self.add("materials", **material))

    def show_texture(self, index, **use):
        return self.show_material(pbrMetallicRoughness={"baseColorTexture": {"index": index, **use}})

    def tree(self, **buffer):
        return {**self, "buffers": [{"byteLength": len(self.binary), **buffer}, *self["buffers"][1:]]}

    def text(self, uri=None):
        return json.dumps(self.tree(uri=uri or data_uri(self.binary)), indent=1, ensure_ascii=False)

    def glb(self):
        return glb(json.dumps(self.tree()).encode(), self.binary)

    def load(self, folder, **options):
        return load(folder, self.glb(), **options)


def glb(text, binary, padding=b" "):
    text += padding * (-len(text) % 4)
    body = struct.pack("<I", len(text)) + b"JSON" + text + struct.pack("<I", len(binary)) + b"BIN\0" + binary
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def load(folder, content, name="model.glb", asset_root=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_gltf(folder / name, asset_root)


def data_uri(data, mime="application/gltf-buffer"):
    return f"data:{mime};base64,{base64.b64encode(data).decode()}"


def picture(color, format="PNG"):
    stream = io.BytesIO()
    pytest.importorskip("PIL.Image").new("RGB", (2, 2), color[:3]).save(stream, format, lossless=True)
    return stream.getvalue()


def color_of(texture):
    return tuple(texture.image.pixels[0, 0].tolist())


def vertices(model):
    """Every drawn vertex, in the model's space."""
    return np.concatenate(
        [
            transform_points(matrix, part.mesh.positions)
            for part in model.parts
            for matrix in part.model_from_mesh
        ]
    )


def box(model):
    return np.array([model.bounds.min, model.bounds.max])


def with_draco(gltf, **options):
    """Add a compressed square, with uvs equal to its x and y and a normalised red colour."""
    import DracoPy

    points = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
    extra = {7: points[:, :2].copy(), 9: np.tile(np.uint8([255, 0, 0]), (4, 1))}
    data = DracoPy.encode(points, np.array([[0, 1, 2], [0, 2, 3]]), generic_attributes=extra, **options)
    (position,) = {entry["unique_id"] for entry in DracoPy.decode(data).attributes} - extra.keys()
    packed = {
        "bufferView": gltf.view(data),
        "attributes": {"POSITION": position, "TEXCOORD_0": 7, "COLOR_0": 9},
    }
    gltf["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    return gltf.show(
        gltf.layout(4, 3, min=[0, 0, 0], max=[1, 1, 0]),
        {"TEXCOORD_0": gltf.layout(4, 2), "COLOR_0": gltf.layout(4, 3, "u1", normalized=True)},
        indices=gltf.layout(6, 1, "u2"),
        extensions={"KHR_draco_mesh_compression": packed},
    )


def meshopt_view(gltf, data, count, stride, mode, **fields):
    """Add a view of compressed `data`, whose fallback buffer is only declared."""
    packed = {"buffer": 0, "byteOffset": len(gltf.binary), "byteLength": len(data), "byteStride": stride}
    gltf.binary += data + bytes(-len(data) % 4)
    size = count * stride
    extensions = {"EXT_meshopt_compression": {**packed, "count": count, "mode": mode, **fields}}
    return gltf.add(
        "bufferViews", buffer=gltf.add("buffers", byteLength=size), byteLength=size, extensions=extensions
    )


def with_meshopt(gltf):
    """Add a compressed `TRIANGLE` at twice its size, by way of the exponential filter."""
    import meshoptimizer

    doubled = np.array(TRIANGLE, np.int32) | 1 << 24  # mantissa times 2 to the power of the top byte
    points = meshoptimizer.encode_vertex_buffer(doubled.view(np.float32), 3, 12)
    indices = meshoptimizer.encode_index_buffer(np.uint32([0, 1, 2]), 3, 3)
    return gltf.show(
        gltf.layout(3, 3, bufferView=meshopt_view(gltf, points, 3, 12, "ATTRIBUTES", filter="EXPONENTIAL")),
        indices=gltf.layout(3, 1, "u2", bufferView=meshopt_view(gltf, indices, 3, 2, "TRIANGLES")),
    )
