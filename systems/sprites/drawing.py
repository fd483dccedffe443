"""Gives the draw list the sprites of all billboards and particles. They are the same for every view."""

import numpy as np

from components.transform import Transform
from cubelet_core.arrays import Array
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.sprites import SPRITE, Sprites
from ecs.clock import Clock
from ecs.schedule import Rebuildable, Schedule
from ecs.world import World
from systems.interpolation import Interpolation
from systems.render.viewports import Viewports
from systems.sprites.billboards import Billboards
from systems.sprites.looks import Looks
from systems.sprites.particles import Particles
from systems.transform import Motion


class ListSprites(Rebuildable):
    def __init__(self, world: World, schedule: Schedule) -> None:
        self._world, self._schedule, self._looks = world, schedule, Looks(world, self._kinds_in_use)
        self.particles, self._billboards = (
            Particles(world, schedule, self._looks),
            Billboards(world, self._looks),
        )
        self._draws, self._poses = (
            world.ensure_resource(DrawList),
            world.ensure_resource(Interpolation, world),
        )
        self._motion = world.ensure_resource(Motion)
        self._moment: tuple[int, int, float] | None = None
        self._sprites: Sprites | None = None
        world.ensure_resource(Viewports, world, schedule).list_sprites = self

    def __call__(self) -> None:
        self._schedule.call(self.particles.prepare)
        self._sync_billboards()
        moment = self.particles.version, self._motion.tick, self._poses.blend
        if moment != self._moment:
            self._sprites, self._moment = self._list(), moment
        self._draws.sprites = self._sprites

    def billboards(self) -> Array:
        self._sync_billboards()
        sprites = np.empty(len(self._billboards.rows), SPRITE)
        self._billboards.write_sprites(self._world.columns(Transform).world_from_local, sprites)
        return sprites

    def rebuild(self) -> None:
        self._moment = None
        self._billboards.start_again()

    def _sync_billboards(self) -> None:
        if self._billboards.changed:
            self._moment = None
            self._billboards.sync()

    def _list(self) -> Sprites | None:
        billboards, particles = len(self._billboards.rows), self.particles.count
        if not billboards + particles:
            return None
        records, matrices = np.empty(billboards + particles, SPRITE), self._poses.matrices()
        if billboards:
            self._billboards.write_sprites(matrices, records[:billboards])
        if particles:
            lag = (1 - self._poses.blend) * self._world.resource(Clock).timestep
            self.particles.write_sprites(matrices, lag, records[billboards:])
        surfaces = self._looks.surfaces
        return Sprites(
            records, tuple(map(surfaces.get, range(1, max(surfaces, default=0) + 1))), billboards > 0
        )

    def _kinds_in_use(self) -> Array:
        return np.concatenate(
            [self._billboards.rows.records["kind"], self.particles.emitters.records["kind"]]
        )
