"""Report every fault in scenes and models, with its place."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from components.camera import SHOWS_SKY, Camera
from components.meshes import LOD, MeshRenderer
from components.ui import UiButton
from cubelet.app import App
from cubelet.buttons import scene_file
from cubelet.cli import options, own_components
from cubelet.cli.messages import causes, remark, result, warnings_held_back
from cubelet_core.assets.upright import UpAxis
from cubelet_core.errors import CubeletError
from ecs.warnings import Warnings
from scenes.read import Reader, SceneExtras
from scenes.report import Report
from systems.geometry.lod import lod_levels
from systems.render.environment import environment_or_warning
from systems.render.lod import load_level
from systems.render.surfaces import Surfaces, image_or_warning
from systems.tweens.system import check_tweens


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="scenes, models or samples")
    own_components.add_option(parser)
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    status, components = 0, own_components.classes(arguments)
    for file in arguments.files:
        faults, warnings = _findings(file, arguments, components)
        for warning in warnings:
            remark(f"warning: {_naming(file, warning)}")
        for fault in faults:
            result(f"error: {_naming(file, fault)}")
        verdict = _counted(len(faults), "fault") if faults else "ok"
        result(f"{file}: {verdict}" + (f", with {_counted(len(warnings), 'warning')}" if warnings else ""))
        status |= bool(faults)
    return status


class _Checker(App):
    """An App that notes each fault in loading and carries on with the rest, so that none hides another."""

    def _open(self, file: Path, up: UpAxis | None) -> None:
        _attempt(self, partial(super()._open, file, up))

    def update(self) -> None:
        _attempt(self, super().update)


def _findings(
    file: str, arguments: argparse.Namespace, components: list[type]
) -> tuple[list[str], list[str]]:
    """The faults, and the other warnings."""
    try:
        with warnings_held_back(), options.load_app(file, arguments, _Checker, components) as app:
            _attempt(app, app.physics.sync)
            _read_every_file(app)
            check_tweens(app.world)
            _attempt(app, app.render)
            _read_prefabs(app)
    except CubeletError as error:
        return causes(error), []
    faults = dict.fromkeys(app.world.ensure_resource(Warnings).faults)
    return list(faults), [warning for warning in app.warnings if warning not in faults]


def _read_every_file(app: App) -> None:
    """Also the images and levels of detail that the first picture does not need."""
    world, surfaces = app.world, Surfaces(app.world)
    for material in (*app.materials.values(), *(part.material for _, part in world.query(MeshRenderer))):
        surfaces.from_material(material)
    for _, camera in world.query(Camera):
        environment_or_warning(world, camera)
        if camera.clear_flags in SHOWS_SKY:
            image_or_warning(world, camera.skybox_texture)
    if app.ui.system:
        app.ui.system.load_assets()
    for _, button in world.query(UiButton):
        if button.scene:
            _attempt(app, partial(scene_file, world, button.scene))
    for entity, renderer, lod in world.query(MeshRenderer, LOD):
        for level in lod_levels(renderer, lod):
            _attempt(app, partial(load_level, world, entity, level))


def _read_prefabs(app: App) -> None:
    """A game may instantiate one that the scene does not. The scene still loads, so these only warn."""
    warnings, scene = app.world.ensure_resource(Warnings), app.world.ensure_resource(SceneExtras)
    for prefab in () if warnings.faults else scene.document.get("prefabs") or ():
        report = Report(scene.path or Path())
        try:
            Reader(app.world, report, lambda reference: -1).prefab(scene.document["prefabs"], prefab["id"])
            report.raise_errors()
        except CubeletError as error:
            for cause in causes(error):
                warnings.add(f"{cause}; so the prefab cannot be instantiated")
        for warning in report.warnings():
            if not any(known.endswith(warning.rpartition(": ")[2]) for known in warnings.messages):
                warnings.add(warning)


def _attempt(app: App, action: Callable[[], object]) -> None:
    try:
        action()
    except CubeletError as error:
        for cause in causes(error):
            app.world.ensure_resource(Warnings).add(cause, fault=True)


def _naming(file: str, message: str) -> str:
    """A system's message may name only an entity, which is too little when several files are checked."""
    return message if Path(file).name in message else f"{file}: {message}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
