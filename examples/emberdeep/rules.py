"""The play itself: running, fighting, digging and finding things."""

import math

import numpy as np

import cubelet as cb

from .parts import Ambush, Fighter, Gate, Goblin, Hero, Lava, Pickup, Portal, Start

UP = np.array([0, 1, 0])
DIG_RADIUS = 5.5  # cells
PICKUP_SOUNDS = {"gem": "gem", "heart": "heart", "key": "fanfare", "ember": "fanfare"}


class Rules:
    def __init__(self, app: cb.App) -> None:
        self.app, self.world = app, app.world
        for system in (
            self.steer_hero,
            self.steer_goblins,
            self.fight,
            self.spring_ambushes,
            self.open_gates,
        ):
            app.add_system(system)
        app.world.events.subscribe(cb.TriggerBegan, self.touch)
        app.world.events.subscribe(cb.AnimationEnded, self.finish_clip)
        app.world.events.subscribe(cb.SceneChanged, self.arrive)

    # Systems

    def steer_hero(self, world: cb.World, dt: float) -> None:
        keys = self.app.input
        for entity, hero, fighter, walker in world.query(Hero, Fighter, cb.CharacterController):
            if hero.has_won or not fighter.health:
                walker.move = (0, 0)
                continue
            hero.seconds += dt
            hero.winded = max(hero.winded - dt, 0)
            pace = 0.4 if fighter.busy else 1
            walker.move = (pace * keys.axis("right", "left"), pace * keys.axis("forward", "backward"))
            world.get(entity, cb.Animator).play("Run" if any(walker.move) else "Idle", fade=0.12)
            if keys.pressed("dash") and not hero.winded:
                hero.winded, fighter.shielded = 0.7, 0.3
                cb.knock_back(world, entity, 16 * world.get(entity, cb.Transform).forward, 0.3)
                self.effect("smoke", "swish", self.place(entity))
            elif not fighter.busy and (keys.held("strike") or keys.held("strike_at_pointer")):
                if keys.held("strike_at_pointer") and (hit := self.app.pick(ignore=[entity])):
                    self.face(entity, hit.point)
                self.begin_blow(entity)
                world.get(self.app.find("Trail"), cb.ParticleEmitter).time = 0

    def steer_goblins(self, world: cb.World, dt: float) -> None:
        for entity, goblin, fighter, agent in world.query(Goblin, Fighter, cb.NavigationAgent):
            if not fighter.health:
                continue
            if agent.status == "arrived" and agent.enabled and not fighter.shielded:
                self.face(entity, self.place(agent.target))
                self.begin_blow(entity)
                if goblin.is_steady:  # it cannot be stopped, so show where not to stand
                    width = 2 * fighter.reach
                    growing = cb.Tween("Transform.scale", (width, 0.04, width), fighter.windup, despawn=True)
                    self.app.instantiate("warning", self.aim(entity), components=[growing])
            agent.enabled = not fighter.busy
            is_running = agent.enabled and agent.status == "moving"
            world.get(entity, cb.Animator).play("Run" if is_running else "Idle", fade=0.12)

    def fight(self, world: cb.World, dt: float) -> None:
        lava = max((self.place(pool)[1] for pool, _ in world.query(Lava)), default=-math.inf)
        for entity, fighter, transform in world.query(Fighter, cb.Transform):
            before, fighter.busy = fighter.busy, max(fighter.busy - dt, 0)
            fighter.shielded = max(fighter.shielded - dt, 0)
            if before > fighter.recovery >= fighter.busy:
                self.land_blow(entity, fighter)
            if transform.position[1] < lava:
                self.hurt(entity, 1, push=5 * UP)

    def spring_ambushes(self, world: cb.World, dt: float) -> None:
        for hero, _ in world.query(Hero):
            here = self.place(hero)
            for entity, ambush, transform in world.query(Ambush, cb.Transform):
                if math.dist(transform.position, here) < ambush.distance:
                    self.app.instantiate(ambush.prefab, self.place(entity))
                    self.effect("smoke", "growl", self.place(entity) + 0.6 * UP)
                    world.despawn(entity)

    def open_gates(self, world: cb.World, dt: float) -> None:
        for entity, hero in world.query(Hero):
            for gate, _ in world.query(Gate):
                if hero.keys and math.dist(self.place(gate), self.place(entity)) < 3:
                    hero.keys -= 1
                    world.remove(gate, Gate)
                    world.add(gate, cb.Tween("Transform.position.y", -2.4, 1.2, "quad_in", despawn=True))
                    self.effect("smoke", "gate", self.place(gate))

    # Handlers

    def touch(self, event: cb.TriggerBegan) -> None:
        """Triggers meet the hero's layer alone."""
        hero, fighter = self.world.get(event.other, Hero), self.world.get(event.other, Fighter)
        if portal := self.world.try_get(event.trigger, Portal):
            self.app.change_scene(portal.level, keep=[event.other])
        elif (pickup := self.world.try_get(event.trigger, Pickup)) and fighter.health:
            match pickup.kind:
                case "gem":
                    hero.gems += 1
                case "key":
                    hero.keys += 1
                case "heart" if fighter.health == fighter.full_health:
                    return  # it waits until he needs it
                case "heart":
                    fighter.health = min(fighter.health + 4, fighter.full_health)
                case "ember":
                    hero.has_won, fighter.shielded = True, 60
                    self.face(event.other, self.place(event.other) + np.array([0, 0, 1]))
                    self.world.get(event.other, cb.Animator).play("Cheer", fade=0.1, loop=False)
            self.effect("glitter", PICKUP_SOUNDS[pickup.kind], self.place(event.trigger) + UP)
            self.world.despawn(event.trigger)

    def finish_clip(self, event: cb.AnimationEnded) -> None:
        if event.clip == "Strike":
            self.world.get(event.entity, cb.Animator).stop("Strike", fade=0.1)
        elif goblin := self.world.try_get(event.entity, Goblin):  # it has fallen
            self.app.instantiate(goblin.loot, self.place(event.entity))
            self.effect("smoke", "swish", self.place(event.entity))
            self.world.despawn(event.entity)

    def arrive(self, event: cb.SceneChanged) -> None:
        """A level's Start is used once, so that a save leaves the hero where he was."""
        for start, _ in self.world.query(Start):
            self.world.get(self.app.find("Hero"), cb.Transform).position = self.place(start)
            self.world.despawn(start)

    # Fighting

    def begin_blow(self, entity: int) -> None:
        fighter = self.world.get(entity, Fighter)
        fighter.busy = fighter.windup + fighter.recovery
        animator = self.world.get(entity, cb.Animator)
        animator.stop("Strike")
        animator.play_layer("Strike", "spine", fade=0.04, loop=False)

    def land_blow(self, attacker: int, fighter: Fighter) -> None:
        is_hero, middle = self.world.has(attacker, Hero), self.aim(attacker)
        self.app.audio.play("sounds/swish.wav", at=middle, pitch=1 if is_hero else 0.6, min_distance=12)
        push = 9 * self.world.get(attacker, cb.Transform).forward + 2 * UP
        for foe, _ in self.world.query(Goblin if is_hero else Hero):
            girth = self.world.get(foe, cb.CharacterController).radius
            if math.dist(self.place(foe), middle) < fighter.reach + girth:
                self.hurt(foe, fighter.damage, push)
        if is_hero:
            self.dig(middle + 0.4 * UP)

    def hurt(self, entity: int, damage: int, push: np.ndarray) -> None:
        world, fighter = self.world, self.world.get(entity, Fighter)
        if fighter.shielded or not fighter.health:
            return
        goblin, animator = world.try_get(entity, Goblin), world.get(entity, cb.Animator)
        fighter.health = max(fighter.health - damage, 0)
        fighter.shielded = 0.3 if goblin else 0.8
        world.get(entity, cb.MeshRenderer).material.emissive_intensity = 1  # a red flash
        world.add(entity, cb.Tween("MeshRenderer.material.emissive_intensity", 0, duration=0, delay=0.1))
        self.effect("sparks", "hit" if goblin else "hurt", self.place(entity) + UP)
        if goblin:
            bar, _shadow = world.children(entity)
            world.get(bar, cb.UiBar).value = fighter.health / fighter.full_health
            if not goblin.is_steady:
                fighter.busy = 0
                animator.stop("Strike", fade=0.1)
                cb.knock_back(world, entity, push, 0.35)
        if not fighter.health:
            fighter.busy = 0
            animator.stop(fade=0.05)
            animator.play("Fall", fade=0.05, loop=False)
            if goblin:
                world.get(entity, cb.NavigationAgent).enabled = False

    def dig(self, point: np.ndarray) -> None:
        earth = self.app.find("Earth")
        voxels = self.world.get(earth, cb.CubeObject)
        dug = voxels.box.fill_sphere(self.app.voxels.to_cells(earth, point), DIG_RADIUS, None)
        if dug != voxels.box:
            voxels.box = dug
            self.effect("clods", "dig", point)

    # Small helpers

    def place(self, entity: int) -> np.ndarray:
        return self.world.get(entity, cb.Transform).position.copy()

    def aim(self, entity: int) -> np.ndarray:
        """The middle of the circle that its blow covers."""
        transform = self.world.get(entity, cb.Transform)
        return transform.position + self.world.get(entity, Fighter).reach * transform.forward

    def face(self, entity: int, point: np.ndarray) -> None:
        x, _, z = point - self.place(entity)
        self.world.get(entity, cb.Transform).euler = (0, math.degrees(math.atan2(x, z)), 0)

    def effect(self, particles: str, sound: str, point: np.ndarray) -> None:
        self.app.instantiate(particles, point)
        self.app.audio.play(f"sounds/{sound}.wav", at=point, min_distance=14)  # the camera is that far away
