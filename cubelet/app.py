"""The engine, assembled."""

import os
from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Self, get_args

from numpy.typing import ArrayLike

from components.camera import CameraMode, Stereo
from components.geometry import Bounds
from components.material import Materials
from components.physics import PhysicsSettings
from cubelet import opening
from cubelet.buttons import obey_button
from cubelet.play.displays import DisplayName, open_display
from cubelet.play.playable import Playing, Quit
from cubelet.play.showing import with_interface
from cubelet.snapshot import Snapshot
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.upright import UpAxis
from cubelet_core.display.interface import Display
from cubelet_core.display.terminal.modes import Colors, Style
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import OUTPUTS, Frame, check_outputs, check_size
from cubelet_core.frames import Frames, Out
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rays import Ray
from cubelet_core.masks import ObjectMasks
from cubelet_core.physics.backends import EngineName
from cubelet_core.raster.calibration import listed_views
from cubelet_core.raster.frame_memory import FrameMemory
from cubelet_core.raster.renderer import RendererName, open_renderer
from cubelet_core.raster.view_queue import ViewQueue
from ecs.clock import MAX_TIME_SCALE, Clock
from ecs.component import check
from ecs.schedule import Phase, Processor, Schedule, System
from ecs.warnings import Warnings
from ecs.world import World
from scenes import saved_state
from scenes.catalog import Catalog
from scenes.read import SceneExtras
from systems.animation import Animation
from systems.audio import Audio
from systems.camera import CameraPoses, Cameras
from systems.hud import Hud
from systems.input import Input
from systems.interface import Ui, UiPressed
from systems.navigation import Navigation
from systems.physics import Physics, RayHit
from systems.physics.backend import BackendChoice
from systems.plugins import install_systems
from systems.render.raster import ActiveRenderer
from systems.render.viewports import Viewports
from systems.voxels import Voxels

PathLike = str | os.PathLike[str]


class App:
    """A world with Cubelet's systems. `App()` starts empty, and `App.load` from a file.

    `size` is the frame's width and height in pixels. `physics` beats the scene's engine. `assets` is the
    asset root. `camera` overrides the camera's mode. `threads` is how many draw a frame; by default one
    per processor, up to 8. `components` are your own classes, which scenes may then hold by name.
    `renderer` is "cpu", or "gpu" with the extra of that name.
    """

    def __init__(
        self,
        *,
        size: tuple[int, int] = (320, 240),
        physics: EngineName | None = None,
        assets: PathLike | None = None,
        camera: CameraMode | None = None,
        renderer: RendererName = "cpu",
        threads: int | None = None,
        components: Iterable[type] = (),
        _file: Path | None = None,
        _up: UpAxis | None = None,
    ) -> None:
        if physics not in (None, *get_args(EngineName)):
            raise InvalidValueError(f"physics can be {' or '.join(get_args(EngineName))}, not {physics!r}")
        self._size = check_size(size)
        self.title = _file.name if _file else "Cubelet"
        """What a window is called."""
        self.fullscreen = False
        """Whether a window fills the screen. It can be assigned, also during `run`."""
        self.world = world = World()
        self._closed = False
        world.set_resource(Catalog(components))
        world.set_resource(AssetLibrary(_file and _file.parent, None if assets is None else Path(assets)))
        world.set_resource(Cameras(world))
        self.camera_mode = camera
        world.set_resource(ActiveRenderer(open_renderer(renderer, threads)))
        world.set_resource(BackendChoice(world, physics))
        if _file:
            self._open(_file, _up)
        self._schedule = install_systems(world)
        self._viewports = world.resource(Viewports)
        self.ui.frame_size = self._size
        world.events.subscribe(UiPressed, partial(obey_button, world))
        self.update()
        saved_state.resume(world)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        size: tuple[int, int] = (320, 240),
        physics: EngineName | None = None,
        assets: PathLike | None = None,
        camera: CameraMode | None = None,
        renderer: RendererName = "cpu",
        threads: int | None = None,
        components: Iterable[type] = (),
        up: UpAxis | None = None,
    ) -> Self:
        """Open a scene (.json, .toml), a sample by name, or a model (.glb, .obj, .vox ...), framed and lit.

        `up` is the axis that is up in a model's file, such as "z".
        """
        return cls(
            size=size,
            physics=physics,
            assets=assets,
            camera=camera,
            renderer=renderer,
            threads=threads,
            components=components,
            _file=opening.locate(path),
            _up=up,
        )

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of frames, in pixels. It can be assigned."""
        return self._size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self._size = self.ui.frame_size = check_size(size)

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self.world.resource(Clock).time

    @property
    def scene(self) -> Path | None:
        """The file that the present scene came from, or None."""
        return self.world.ensure_resource(SceneExtras).path

    @property
    def paused(self) -> bool:
        """While it is true, a step takes input and runs the "interface" phase, and no time passes."""
        return self.world.resource(Clock).paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.world.resource(Clock).paused = bool(paused)

    @property
    def time_scale(self) -> float:
        """The seconds that `run` simulates in a real one, up to 100. Steps keep their length; 0 pauses."""
        return self.world.resource(Clock).time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        if not (isinstance(scale, float | Real) and 0 <= scale <= MAX_TIME_SCALE):
            raise InvalidValueError(f"time_scale is a number from 0 to {MAX_TIME_SCALE:g}, not {scale!r:.80}")
        self.world.resource(Clock).time_scale = float(scale)

    @property
    def physics(self) -> Physics:
        """Forces, velocities, ray casts and overlap queries."""
        return self.world.resource(Physics)

    @property
    def voxels(self) -> Voxels:
        """Ray casts against voxels, and the way between cells and metres."""
        return self.world.resource(Voxels)

    @property
    def audio(self) -> Audio:
        """One-shot sounds, music and the volumes."""
        return self.world.resource(Audio)

    @property
    def navigation(self) -> Navigation:
        """Paths round walls."""
        return self.world.ensure_resource(Navigation, self.world)

    @property
    def materials(self) -> Materials:
        """The materials, by id."""
        return self.world.resource(Materials)

    @property
    def input(self) -> Input:
        """The player's actions in this step."""
        return self.world.resource(Input)

    @property
    def camera_mode(self) -> CameraMode | None:
        """What overrides the main camera's own mode: `camera=`, the last camera key, or an assignment."""
        return self.world.resource(Cameras).mode

    @camera_mode.setter
    def camera_mode(self, mode: CameraMode | None) -> None:
        if mode not in (None, *get_args(CameraMode)):
            raise InvalidValueError(f"camera can be {', '.join(get_args(CameraMode))}, not {mode!r}")
        self.world.resource(Cameras).mode = mode

    @property
    def stereo(self) -> Stereo | None:
        """What overrides the main camera's own `stereo`, also in a world without cameras. It is not saved."""
        return self.world.resource(Cameras).stereo

    @stereo.setter
    def stereo(self, stereo: Stereo | None) -> None:
        if stereo is not None:
            if not isinstance(stereo, Stereo):
                raise InvalidValueError(f"stereo is a Stereo(...) or None, not {stereo!r:.80}")
            check(stereo)
        self.world.resource(Cameras).stereo = stereo

    @property
    def hud(self) -> Hud:
        """The text that a display draws over frames."""
        return self.world.resource(Hud)

    @property
    def ui(self) -> Ui:
        """Menus, the handlers of buttons, and what the player points at."""
        return self.world.resource(Ui)

    @property
    def overlays(self) -> frozenset[str]:
        """What is drawn over frames. Assign any of "bounds", "pivots", "colliders", "regions", "times"."""
        return self.hud.overlays

    @overlays.setter
    def overlays(self, names: Iterable[str]) -> None:
        if names or self.overlays:
            from systems.render.overlays import Overlays

            self.world.ensure_resource(Overlays, self.world, self._schedule).show(names)

    @property
    def warnings(self) -> list[str]:
        """What went wrong so far without stopping anything. Each was also logged, to the logger "cubelet"."""
        return self.world.ensure_resource(Warnings).messages

    def find(self, name: str) -> int:
        """The oldest entity with this name."""
        return self.world.find(name)

    def node(self, entity: int, name: str | int) -> int:
        """The entity for a node of an entity's glTF model, by its name in the file or its index.

        It is spawned on first asking, as a child of `entity`. Its Transform follows the node and moves it,
        its MeshRenderer hides the node or gives it a material, and it can have a collider and children.
        """
        from systems.animation.imports import node_entity

        self._open_schedule().settle()
        node = node_entity(self.world, entity, name)
        self._schedule.settle()
        return node

    def instantiate(
        self,
        source: PathLike,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        parent: int | None = None,
        name: str | None = None,
        components: Iterable[object] = (),
    ) -> int:
        """Spawn a prefab of the present scene, by its id, or a scene or model file. Returns the root.

        A scene with several roots gets a new one above them. `components` replace the root's own.
        If anything is faulty, it raises and spawns nothing.
        """
        from cubelet.levels.instances import Placement, instantiate

        self._open_schedule()
        return instantiate(self.world, source, Placement(position, rotation, scale), parent, name, components)

    def change_scene(self, path: PathLike, keep: Iterable[int] = ()) -> None:
        """Replace the entities with those of a scene or a save, except `keep` and their descendants.

        Systems, handlers, hooks, bindings and your resources stay. A faulty file raises now, and changes
        nothing. Called from a system, the change waits for the end of the step. `SceneChanged` follows it.
        """
        from cubelet.levels.change import change_scene

        self._open_schedule()
        change_scene(self.world, path, keep, self.size)

    def add_system(self, system: System | Processor, phase: Phase = "control") -> None:
        """Run `system(world, dt)`, or an `esper.Processor`, in a phase.

        "control" is before physics in each fixed step, "react" after it, and "frame" before each picture.
        "interface" is before "control", also while paused, and its `dt` is in real seconds.
        """
        self._schedule.add(system, phase)

    def remove_system(self, system: System | Processor) -> None:
        """Stop running a system that `add_system` added."""
        self._schedule.remove(system)

    def step(self, count: int = 1) -> None:
        """Run `count` fixed steps. While `paused`, they take input and work menus, and no time passes."""
        if not isinstance(count, int | Integral) or count < 0:
            raise InvalidValueError(f"cannot run {count!r} steps; give a whole number of them, not seconds")
        self._open_schedule().step(count)

    def update(self) -> None:
        """Bring world matrices and bounds up to date with every change so far, without simulating."""
        self._open_schedule()
        self.world.resource(Animation).tighten_bounds()

    def bounds(self, entity: int) -> Aabb | None:
        """The world box of an entity's geometry as it is now, or None if it has none."""
        self._open_schedule()
        self.world.resource(Animation).tighten_bounds(entity)
        found = self.world.try_get(entity, Bounds) if self.world.components(entity) else None
        return found.aabb if found else None

    def render(
        self,
        size: tuple[int, int] | None = None,
        camera: int | None = None,
        outputs: Iterable[str] = OUTPUTS,
        *,
        intrinsics: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
        ui: bool = False,
    ) -> Frame:
        """A picture that shows every change so far, stepped or not.

        `size` is for this picture alone. `camera` is an entity with a Camera, in place of the main one.
        Only the planes in `outputs` are drawn: any of "color", "depth", "ids", "normals", "part_ids"
        and "flow".

        `intrinsics` (3x3, for this size) and `world_from_camera` (4x4) take the place of the camera's own
        lens and pose. They are OpenCV's, as a `Frame` gives them: x to the right, y down and z ahead.

        With `ui`, the interface and the Hud's text are drawn over the colours.
        """
        self._open_schedule()
        planes = OUTPUTS if outputs is OUTPUTS else check_outputs(outputs)
        size = self.size if size is None else check_size(size)
        frame = self._viewports.render(size, 0.0, camera, planes, intrinsics, world_from_camera)
        return with_interface(self.world, frame, self.hud.texts()) if ui and "color" in planes else frame

    def render_many(
        self,
        size: tuple[int, int] | None = None,
        camera: int | Iterable[int] | None = None,
        outputs: Iterable[str] | None = None,
        *,
        intrinsics: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
        out: Out | None = None,
    ) -> Frames:
        """Many views of the world as it is now, each with the very pixels that `render` gives for it.

        There is a view for each of the (N, 4, 4) poses in `world_from_camera`. `camera` and `intrinsics` are
        one for all views or one for each, and may stand without poses. `out` has arrays to draw into: earlier
        `Frames`, or a dict by output. `outputs` are by default those of `out`, or colour, depth and ids.
        """
        self._open_schedule()
        cameras, lenses, poses, count = listed_views(camera, intrinsics, world_from_camera)
        queue = self._view_queue(count, self.size if size is None else check_size(size), outputs, out)
        return queue.finish(self._viewports.enqueue_many(queue, cameras, lenses, poses, count))

    def render_eyes(
        self, size: tuple[int, int] | None = None, camera: int | None = None, outputs: Iterable[str] = OUTPUTS
    ) -> Frames:
        """The left and the right picture that a stereo camera joins into one of this `size`.

        Each has its own intrinsics and pose. Side by side, each is half as wide as `size`.
        """
        self._open_schedule()
        size = self.size if size is None else check_size(size)
        return self._viewports.render_eyes(size, camera, check_outputs(outputs))

    def render_masks(
        self,
        size: tuple[int, int] | None = None,
        camera: int | None = None,
        entities: Iterable[int] | None = None,
        *,
        intrinsics: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
    ) -> dict[int, ObjectMasks]:
        """The visible and amodal masks of each object in the picture that `render` gives, hidden or not.

        An object is one of the `entities` with its descendants, or by default each drawn entity by itself.
        """
        from systems.render.masks import draw_masks, group_objects

        frame = self.render(
            size, camera, ("ids",), intrinsics=intrinsics, world_from_camera=world_from_camera
        )
        return draw_masks(self.world, frame, group_objects(self.world, entities))

    def pick(
        self, x: float | None = None, y: float | None = None, *, ignore: Iterable[int] = ()
    ) -> RayHit | None:
        """What is drawn at a point of the frame, in fractions from its top left; by default, at the pointer.

        It casts a ray at meshes and voxels, and needs no collider and no picture. It passes through the
        entities in `ignore` and their descendants.
        """
        from systems.picking import pick

        self._open_schedule()
        return pick(self.world, self.size, x, y, ignore)

    def pointer_ray(self, x: float | None = None, y: float | None = None) -> Ray:
        """The ray from the camera through such a point, as in `physics.raycast(*app.pointer_ray())`."""
        from systems.picking import pointer_ray

        self._open_schedule()
        return pointer_ray(self.world, self.size, x, y)

    def cut_camera(self) -> None:
        """Make smoothed cameras jump to their targets, and a free one go back to its entity."""
        self.world.resource(CameraPoses).cut()

    def run(
        self,
        display: DisplayName | Display = "auto",
        *,
        frames: int | None = None,
        fps: float = 60,
        style: Style | None = None,
        colors: Colors | None = None,
        viewer_keys: bool = True,
        dynamic_resolution: float | None = None,
    ) -> None:
        """Play in real time until the display is closed or `frames` are shown. An `fps` of 0 is uncapped.

        "auto" is a window, the terminal where there is no screen, or the cell in a notebook. "web" prints an
        address to open in a browser; a `WebDisplay` chooses that address. `style` and `colors` are a
        terminal's; by default the best that it offers. Without `viewer_keys`, only the game's own bindings
        work, and the frame rate is not shown; closing the window and Ctrl-C still quit.

        `dynamic_resolution` is a frame rate to hold, by drawing frames smaller than `size` when need be.
        By default it is 30 in a browser, and elsewhere 0, which is off.
        """
        from cubelet.play.loop import play

        self._open_schedule()
        with open_display(display, self.size, self.title, style, colors) as opened:
            play(self, opened, frames, fps, viewer_keys=viewer_keys, dynamic_resolution=dynamic_resolution)

    def quit(self) -> None:
        """Make `run` return after the present frame. Outside `run` it does nothing."""
        self.world.events.emit(Quit())

    def save(self, path: PathLike) -> None:
        """Write the world as a scene, in JSON or TOML by the suffix. The file is replaced atomically."""
        from scenes.write import write_scene

        write_scene(self.world, Path(path))

    def snapshot(self, resources: Iterable[type] = ()) -> Snapshot:
        """The world as it is now: entities, components, motion, materials, clock and your `resources`."""
        self._open_schedule()
        return Snapshot(self.world, resources)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot. Entities get their ids back, and the same input gives the same future."""
        self._open_schedule()
        snapshot.restore(self.world)
        self.physics.sync()

    def close(self) -> None:
        """Stop the threads and the physics engine. The world and earlier frames can still be read."""
        if not (self._closed or self.world.ensure_resource(Playing).outlives_run):
            self._closed = True
            self.world.resource(ActiveRenderer).renderer.close()
            self.world.set_resource(FrameMemory())
            self.physics.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _open(self, file: Path, up: UpAxis | None) -> None:
        opening.open_file(file, self.world, up)

    def _view_queue(
        self, count: int, size: tuple[int, int], outputs: Iterable[str] | None, out: Out | None
    ) -> ViewQueue:
        return ViewQueue(self.world.ensure_resource(FrameMemory), count, size, outputs, out)

    def _open_schedule(self) -> Schedule:
        if self._closed:
            raise InvalidValueError("this App is closed")
        self.world.resource(Clock).timestep = self.world.resource(PhysicsSettings).timestep
        return self._schedule
