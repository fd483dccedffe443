"""Models as .glb files."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.assets.gltf import codes
from cubelet_core.assets.images import encode_image
from cubelet_core.assets.model import Image, Model, Surface, Texture
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.mesh import Mesh

Json = dict[str, Any]

_MODES = {1: codes.POINTS, 2: codes.LINES, 3: codes.TRIANGLES}
_TYPES = {width: name for name, width in codes.WIDTHS.items()}
_MIN_FILTER_CODES = {name: code for code, name in codes.MIN_FILTERS.items()}
_WRAP_CODES = {wrap: code for code, wrap in codes.WRAPS.items()}


def encode_glb(model: Model) -> bytes:
    """`model` as a self-contained .glb, with a node for each matrix of each part.

    Of a surface's textures only the base colour is written, as a PNG.
    """
    writer = GlbWriter()
    for part in model.parts:
        tints = np.ones((len(part.model_from_mesh), 3)) if part.tints is None else part.tints
        for matrix, tint in zip(part.model_from_mesh, tints, strict=True) if len(part.mesh.indices) else ():
            color = tuple(np.multiply(part.surface.color, (*tint, 1)).tolist())
            node: Json = {"mesh": writer.mesh(part.mesh, replace(part.surface, color=color))}
            if not np.array_equal(matrix, np.eye(4)):
                node["matrix"] = matrix.T.ravel().tolist()
            writer.add("nodes", node)
    return writer.glb()


class GlbWriter:
    """A document and its binary chunk as they grow. What is added twice is stored once."""

    def __init__(self) -> None:
        self.lists: defaultdict[str, list[Json]] = defaultdict(list)
        self._binary = bytearray()
        self._extensions: set[str] = set()
        self._meshes: dict[tuple[Mesh, Surface], int] = {}
        self._primitives: dict[tuple[Mesh, Texture | None], Json] = {}
        self._materials: dict[Surface, int] = {}
        self._images: dict[Image, int] = {}

    def add(self, kind: str, item: Json) -> int:
        self.lists[kind].append(item)
        return len(self.lists[kind]) - 1

    def mesh(self, mesh: Mesh, surface: Surface) -> int:
        if (mesh, surface) not in self._meshes:
            primitive = {**self._primitive(mesh, surface.color_texture), "material": self._material(surface)}
            self._meshes[mesh, surface] = self.add("meshes", {"primitives": [primitive]})
        return self._meshes[mesh, surface]

    def glb(self) -> bytes:
        document: Json = {"asset": {"version": "2.0", "generator": "Cubelet"}, "scene": 0, "scenes": [{}]}
        if self._binary:  # glTF forbids empty lists
            children = {child for node in self.lists["nodes"] for child in node.get("children", ())}
            document["scenes"] = [{"nodes": sorted(set(range(len(self.lists["nodes"]))) - children)}]
            document["buffers"] = [{"byteLength": len(self._binary)}]
        if self._extensions:
            document["extensionsUsed"] = sorted(self._extensions)
        try:
            text = json.dumps(document | self.lists, separators=(",", ":"), allow_nan=False).encode()
        except ValueError:
            raise InvalidValueError("a model with non-finite numbers cannot be written as glTF") from None
        chunks = {codes.JSON_CHUNK: text + b" " * (-len(text) % 4), codes.BINARY_CHUNK: bytes(self._binary)}
        body = b"".join(
            codes.CHUNK_HEADER.pack(len(data), kind) + data for kind, data in chunks.items() if data
        )
        return codes.GLB_HEADER.pack(codes.GLB_MAGIC, 2, codes.GLB_HEADER.size + len(body)) + body

    def _primitive(self, mesh: Mesh, texture: Texture | None) -> Json:
        if (mesh, texture) not in self._primitives:
            uv_sets: list[Array | None] = [mesh.uvs, mesh.second_uvs]
            # glTF's texture transform cannot shear, so ours goes into the coordinates.
            if texture and (uvs := uv_sets[texture.uv_set]) is not None:
                transform = np.reshape(texture.uv_transform, (2, 3))
                uv_sets[texture.uv_set] = uvs @ transform[:, :2].T + transform[:, 2]
            columns = {
                "POSITION": mesh.positions,
                "NORMAL": mesh.normals,
                "TEXCOORD_0": uv_sets[0],
                "TEXCOORD_1": uv_sets[1],
                "COLOR_0": mesh.colors,
            }
            attributes = {name: self.accessor(rows) for name, rows in columns.items() if rows is not None}
            bounds = {"min": mesh.positions.min(axis=0).tolist(), "max": mesh.positions.max(axis=0).tolist()}
            self.lists["accessors"][attributes["POSITION"]] |= bounds
            self._primitives[mesh, texture] = {
                "attributes": attributes,
                "indices": self.accessor(mesh.indices.reshape(-1, 1), codes.UNSIGNED_INT, codes.INDEX_BUFFER),
                "mode": _MODES[mesh.indices.shape[1]],
            }
        return self._primitives[mesh, texture]

    def _material(self, surface: Surface) -> int:
        if surface in self._materials:
            return self._materials[surface]
        pbr: Json = {
            "baseColorFactor": surface.color,
            "metallicFactor": float(surface.metalness),
            "roughnessFactor": float(surface.roughness),
        }
        if texture := surface.color_texture:
            pbr["baseColorTexture"] = {"index": self._texture(texture), "texCoord": texture.uv_set}
        strength = float(max(1, *surface.emissive))  # the factor itself may not pass 1
        material: Json = {
            "pbrMetallicRoughness": pbr,
            "emissiveFactor": [float(channel) / strength for channel in surface.emissive],
            "alphaMode": surface.alpha_mode.upper(),
            "doubleSided": surface.double_sided,
        }
        if surface.alpha_mode == "mask":
            material["alphaCutoff"] = float(surface.alpha_cutoff)
        if strength > 1:
            self._extend(material, "KHR_materials_emissive_strength", {"emissiveStrength": strength})
        if surface.is_glass:
            self._extend(
                material, "KHR_materials_transmission", {"transmissionFactor": float(surface.transmission)}
            )
        if surface.unlit:
            self._extend(material, "KHR_materials_unlit", {})
        self._materials[surface] = self.add("materials", material)
        return self._materials[surface]

    def _texture(self, texture: Texture) -> int:
        if texture.image not in self._images:
            view = self._view(encode_image(texture.image.pixels, "png"))
            self._images[texture.image] = self.add("images", {"bufferView": view, "mimeType": "image/png"})
        sampler = {
            "magFilter": codes.NEAREST if texture.nearest else codes.LINEAR,
            "minFilter": _MIN_FILTER_CODES[texture.min_filter],
            "wrapS": _WRAP_CODES[texture.wrap_u],
            "wrapT": _WRAP_CODES[texture.wrap_v],
        }
        source = self._images[texture.image]
        return self.add("textures", {"source": source, "sampler": self.add("samplers", sampler)})

    def _extend(self, owner: Json, name: str, fields: Json) -> None:
        owner.setdefault("extensions", {})[name] = fields
        self._extensions.add(name)

    def accessor(
        self, rows: Array, component: int = codes.FLOAT, target: int | None = codes.VERTEX_BUFFER
    ) -> int:
        fields = {} if target is None else {"target": target}
        view = self._view(rows.astype(codes.COMPONENT_TYPES[component]).tobytes(), **fields)
        layout = {"componentType": component, "count": len(rows), "type": _TYPES[rows.shape[1]]}
        return self.add("accessors", {"bufferView": view, **layout})

    def _view(self, content: bytes, **fields: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content), **fields}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view)
