"""Plays the example game to its end by its keys. `python -m tests.game.player` records `run.json` anew."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cubelet import Button, Transform
from examples.emberdeep import make_game
from examples.emberdeep.parts import Fighter, Gate, Goblin, Hero, Pickup

RUN = Path(__file__).with_name("run.json")
_PATIENCE = 1800  # steps


class Player:
    """Its generators yield the keys that are down in each step."""

    def __init__(self, app):
        self.app, self.world = app, app.world

    def play(self):
        yield from self.tap("enter")
        yield from self.walk((12, 13), (12, 11), (20, 11), (23, 10), (20, 11), (12, 11), (12, 4))
        yield from self.until(lambda: not any(self.world.query(Gate)), set)
        yield from self.until(lambda: self.app.scene.name == "deep.json", lambda: self.towards((24, 0, 2)))
        yield from self.walk((12, 15), (12, 9))
        yield from self.tap("escape", "down", "enter", "enter")  # save, and resume
        yield from self.walk((13, 8))
        yield from self.tap("escape", "down", "down", "enter")  # load
        yield from self.walk((4, 9), (2, 8), (4, 9), (10, 9), (12, 8), (12, 4))
        yield from self.until(lambda: self.hero(Hero).has_won, self.win)
        yield from self.until(lambda: self.app.ui.open_menu is not None, set)
        yield from [set()] * 30

    def tap(self, *keys):
        for key in keys:
            yield from [set()] * 10 + [{key}] * 4
        yield from [set()] * 6

    def walk(self, *tiles):
        """In straight lines, digging through earth and fighting whatever comes."""
        for column, row in tiles:
            goal = (2 * column, 0, 2 * row)
            yield from self.until(
                lambda goal=goal: self.distance(goal) < 0.6,
                lambda goal=goal: self.fight(2.4) or self.towards(goal),
            )

    def until(self, is_done, choose_keys):
        for _ in range(_PATIENCE):
            if is_done():
                return
            assert self.hero(Fighter).health, f"fallen at {self.hero(Transform).position}"
            yield choose_keys()
        raise AssertionError(f"stuck at {self.hero(Transform).position} in {self.app.scene.name}")

    def win(self):
        embers = (at.position for _, it, at in self.world.query(Pickup, Transform) if it.kind == "ember")
        for _, goblin, foe in self.world.query(Goblin, Fighter):
            if goblin.is_steady and 0 < foe.busy - foe.recovery < 0.2:
                return {"k"}  # nothing hurts him while he dashes
        return self.fight(20) or next(map(self.towards, embers), set())

    def fight(self, within):
        foes = [at.position for _, _, foe, at in self.world.query(Goblin, Fighter, Transform) if foe.health]
        nearest = min(foes, key=self.distance, default=None)
        if nearest is None or self.distance(nearest) > within:
            return None
        is_facing = (nearest - self.hero(Transform).position) @ self.hero(
            Transform
        ).forward > 0.8 * self.distance(nearest)
        keys = set() if is_facing and self.distance(nearest) < 2.2 else self.towards(nearest)
        return keys | ({"space"} if self.distance(nearest) < 2.6 else set())

    def towards(self, goal):
        here = self.hero(Transform).position
        x, _, z = way = np.subtract(goal, here)
        keys = {"d" if x > 0 else "a"} if abs(x) > 0.41 * abs(z) else set()
        keys |= {"s" if z > 0 else "w"} if abs(z) > 0.41 * abs(x) else set()
        earth, ahead = self.app.find("Earth"), (way[0], 0, way[2])
        starts = (here + np.array([dx, 0.4, dz]) for dx in (-0.3, 0.3) for dz in (-0.3, 0.3))
        is_blocked = any(self.app.voxels.raycast(start, ahead, 0.8, earth) for start in starts)
        return keys | ({"space"} if is_blocked else set())

    def distance(self, point):
        return math.dist(self.hero(Transform).position[::2], point[::2])

    def hero(self, kind):
        return self.world.get(self.app.find("Hero"), kind)


def record():
    with TemporaryDirectory() as folder, make_game(Path(folder) / "save.json") as app:
        recording, held, player = app.input.record(), set(), Player(app)
        for keys in player.play():
            for key in sorted(keys ^ held):
                app.world.events.emit(Button(key, key in keys))
            held = keys
            app.step()
        recording.save(RUN)
        print(f"{recording.steps} steps:", player.hero(Hero), player.hero(Fighter), *app.warnings, sep="\n")


if __name__ == "__main__":
    record()
