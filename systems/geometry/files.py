"""The sources whose meshes come from files: models, their nodes, and shapes."""

from components.animation import ModelNode
from components.geometry import Appearance, Geometry
from components.meshes import LOD, GeometryAsset, MeshRenderer
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import BareModel, Model
from ecs.store import ByKind
from systems.geometry.lod import original_path
from systems.geometry.meshes import origin_mode
from systems.geometry.source import Source, mesh_appearance


class ModelSource(Source):
    inputs = (MeshRenderer, LOD)

    def applies(self, components: ByKind) -> bool:
        return MeshRenderer in components and bool(
            original_path(components[MeshRenderer], components.get(LOD))
        )

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        renderer = components[MeshRenderer]
        path = original_path(renderer, components.get(LOD))
        model = self.world.resource(AssetLibrary).model(path, renderer.up)
        return Geometry(model, origin_mode(components, centered="custom" in renderer.mesh_id.lower()))

    def appearance(self, components: ByKind, model: Model) -> Appearance:
        takes_material = isinstance(model, BareModel) and components[MeshRenderer].material_id
        return mesh_appearance(components, own_materials=not takes_material)


class NodeSource(Source):
    """A node's parent draws it. The animation system gives it a hidden geometry, for bounds and colliders."""

    inputs, is_deferred = (ModelNode, MeshRenderer), True

    def applies(self, components: ByKind) -> bool:
        renderer = components.get(MeshRenderer)
        return ModelNode in components and not (renderer and (renderer.mesh_id or renderer.model_path))

    def geometry(self, entity: int, components: ByKind) -> None:
        return None


class ShapeSource(Source):
    inputs = (GeometryAsset, MeshRenderer)

    def applies(self, components: ByKind) -> bool:
        return GeometryAsset in components and bool(components[GeometryAsset].path)

    def geometry(self, entity: int, components: ByKind) -> Geometry:
        from cubelet_core.assets.shape_json import load_shape

        asset = components[GeometryAsset]
        options = asset.options
        model = self.world.resource(AssetLibrary).load(
            asset.path,
            load_shape,
            scale=options.scale,
            recompute_normals=options.recompute_normals,
            flip_normals=options.flip_normals,
        )
        return Geometry(model, origin_mode(components, centered=options.recenter))
