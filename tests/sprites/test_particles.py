import math
import subprocess
import sys

import numpy as np
import pytest

from cubelet import App, LimitError, ParticleEmitter, ParticlesEnded, Transform, Tween
from cubelet_core.raster import layouts
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.sprites import SPRITE
from ecs.schedule import Schedule
from systems.interpolation import Interpolation
from tests.pyodide import needs_processes


def drawn(app):
    app.render((4, 4), outputs=("color",))
    sprites = app.world.resource(DrawList).sprites
    return sprites.records if sprites else np.zeros(0, SPRITE)


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"rate": 90}, [45, 90, 135]),
        ({"rate": 1}, [1, 1, 2]),
        ({"rate": 90, "duration": 0.7}, [45, 63, 63]),
        ({"burst": 7}, [7, 7, 7]),
        ({"burst": 7, "burst_interval": 0.25, "duration": 1.1}, [14, 28, 35]),
        ({"burst": 7, "lifetime": 1}, [7, 0, 0]),
        ({"rate": 90, "burst": 7, "emitting": False}, [0, 0, 0]),
    ],
)
def test_how_many_live_after_each_half_second(app, fields, counts):
    app.world.spawn(ParticleEmitter(**{"lifetime": 9} | fields))
    assert [app.step(30) or len(drawn(app)) for _ in counts] == counts


@pytest.mark.parametrize("drag", [0, 2])
def test_a_particle_flies_as_the_formula_says(app, drag):
    emitter = ParticleEmitter(burst=1, spread=0, direction=(0, 0, 2), speed=3, gravity=(0, -10, 0), drag=drag)
    app.world.spawn(Transform((1, 2, 3), (0, 90, 0), 5), emitter)
    app.step(30)
    travel = (1 - math.exp(-drag * 0.5)) / drag if drag else 0.5
    fall = (0.5 - travel) / drag if drag else 0.5**2 / 2
    assert drawn(app)["position"][0] == pytest.approx([1 + 3 * travel, 2 - 10 * fall, 3], abs=1e-5)


def test_directions_fill_the_cone_evenly_and_places_the_ball_or_box(app):
    axis = np.array((1, 2, -2)) / 3
    for fields in ({"spread": 60, "direction": axis, "speed": 60}, {"radius": 2}, {"box": (1, 2, 3)}):
        app.world.spawn(Transform(), ParticleEmitter(**{"burst": 4000, "speed": 0} | fields))
    app.step()
    cone, ball, box = drawn(app)["position"].reshape(3, -1, 3)
    quarters = (0, 0.25, 0.5, 0.75, 1)
    assert np.quantile(cone @ axis, quarters) == pytest.approx(np.linspace(0.5, 1, 5), abs=0.02)
    assert cone.mean(axis=0) == pytest.approx(0.75 * axis, abs=0.03)
    assert np.quantile(np.linalg.norm(ball, axis=1) ** 3 / 8, quarters) == pytest.approx(quarters, abs=0.03)
    assert np.ptp(box, axis=0) == pytest.approx([1, 2, 3], abs=0.01)


def test_looks_follow_life(app):
    looks = {
        "size": (0, 2, 1),
        "opacity": (1, 0),
        "color": ("#ff0000", "#0000ff"),
        "rotation": 10,
        "spin": 40,
    }
    app.world.spawn(ParticleEmitter(burst=1, texture=np.ones((4, 4, 3)), sheet=(2, 5), **looks))
    app.step(45)
    (one,) = drawn(app)
    assert [*one["color"], 2 * one["half_width"]] == pytest.approx([0.25, 0, 0.75, 0.25, 1.5], abs=1e-5)
    assert (math.degrees(one["angle"]), one["kind"] >> layouts.SPRITE_FRAME_SHIFT) == (pytest.approx(40), 7)


@pytest.mark.parametrize("local", [False, True])
def test_a_moving_emitter_leaves_an_even_trail_or_takes_its_particles_along(app, local):
    app.world.spawn(place := Transform(), ParticleEmitter(rate=240, speed=0, local=local))
    for step in range(3):
        place.position = (4 * step, 0, 0)
        app.step()
    assert drawn(app)["position"][4:, 0] == pytest.approx([8] * 8 if local else range(8), abs=1e-4)


def test_between_steps_particles_are_shown_part_of_the_way(app):
    app.world.spawn(ParticleEmitter(burst=1, spread=0, speed=60))
    app.world.resource(Interpolation).advance(app.world.resource(Schedule), 3.25 / 60)
    assert drawn(app)["position"][0, 1] == pytest.approx(2.25)


def test_a_burst_cleans_up_and_its_emitter_serves_again(app):
    ended, sparks = [], ParticleEmitter(burst=5, lifetime=0.5, despawn=True)
    app.world.events.subscribe(
        ParticlesEnded, lambda event: ended.append((event.entity, round(app.time * 60)))
    )
    first = app.world.spawn(sparks)
    app.step(10)
    second = app.world.spawn(sparks)
    app.step(19)
    assert len(drawn(app)) == 10
    app.step(11)
    third = app.world.spawn(sparks)
    app.step(40)
    assert ended == [(first, 29), (second, 39), (third, 69)]
    assert (len(app.world.entities()), len(drawn(app))) == (1, 0)


def test_emit_and_despawning_touch_only_their_own_emitter(app):
    emitters = [ParticleEmitter(size=size) for size in (2, 4, 6)]
    entities = [app.world.spawn(each) for each in emitters]
    for count, each in enumerate(emitters, 1):
        each.emit(count)
    app.step(2)
    app.world.despawn(entities[1])
    app.step()
    assert drawn(app)["half_width"].tolist() == [1, 3, 3, 3]


def test_a_seed_decides_the_particles(app):
    for seed in (1, 1, 2, None, None):
        app.world.spawn(ParticleEmitter(burst=3, seed=seed and 100 + seed))
    app.step()
    assert len({each.tobytes() for each in drawn(app)["position"].reshape(5, -1)}) == 4


def test_a_snapshot_replays_exactly(app):
    empty = app.snapshot()
    app.world.spawn(ParticleEmitter(burst=9, lifetime=0.3, despawn=True))
    app.world.spawn(place := Transform(), trail := ParticleEmitter(rate=100))

    def play(steps):
        for _ in range(steps):
            place.position[0] += 0.1
            trail.emit(1)
            app.step()
        return drawn(app).tobytes()

    then = play(10)
    snapshot = app.snapshot()
    later = play(3), play(20)
    app.restore(snapshot)
    assert (play(0), play(3), play(20)) == (then, *later)
    app.restore(empty)
    assert len(drawn(app)) == 0


def test_a_loaded_save_has_the_same_particles(app, tmp_path):
    app.world.despawn(app.world.spawn())  # so that ids differ after loading
    fields = {
        "lifetime": (0.5, 1),
        "gravity": (0, -3, 0),
        "drag": 1,
        "color": ("#f00", "#00f"),
        "size": (1, 2),
    }
    app.world.spawn(Transform((1, 2, 3)), ParticleEmitter(rate=50, burst=4, burst_interval=0.4, **fields))
    app.step(100)
    app.save(tmp_path / "a.json")
    with App.load(tmp_path / "a.json") as loaded:
        for _ in range(2):
            ours, theirs = (np.sort(drawn(each)["position"], axis=0) for each in (app, loaded))
            assert len(ours) > 30
            assert theirs == pytest.approx(ours, abs=1e-4)
            app.step(7), loaded.step(7)
        assert loaded.warnings == []


def test_too_many_are_refused_and_the_world_goes_on(app):
    flood = app.world.spawn(ParticleEmitter(rate=1e7, lifetime=1e6, time=1e9), name="Flood")
    with pytest.raises(LimitError, match=r"'Flood'.* particles is past the limit"):
        app.step()
    app.world.add(flood, ParticleEmitter(burst=2))
    app.step()
    assert len(drawn(app)) == 2


@needs_processes
def test_a_world_without_them_imports_none_of_it():
    code = (
        "import sys, cubelet; app = cubelet.App(); app.step(); app.render(); app.restore(app.snapshot());"
        "print([m for m in sys.modules if 'particles' in m or 'sprites.' in m or 'tweens.' in m])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_an_emitter_that_has_ended_can_still_be_told_to_despawn(app):
    waiting = app.world.spawn(ParticleEmitter(despawn=True))
    spent = app.world.spawn(emitter := ParticleEmitter(burst=1, lifetime=0.1))
    app.step(20)
    emitter.despawn = True
    app.step()
    assert (app.world.alive(waiting), app.world.alive(spent)) == (True, False)


def test_a_recording_replays_to_the_same_particles_however_often_it_was_drawn():
    def game():
        app = App(threads=1)
        app.world.spawn(Transform(), ParticleEmitter(rate=30), Tween("Transform.position.x", 5))
        app.input.bind("fire", "f")
        app.add_system(lambda world, dt: app.input.pressed("fire") and world.spawn(ParticleEmitter(burst=50)))
        return app

    first, second = game(), game()
    recording = first.input.record()
    for step in range(20):
        first.input.set("fire", float(step % 8 == 1))
        first.step()
        drawn(first)
    second.input.replay(recording)
    second.step(20)
    assert len(drawn(first)) == 3 * 50 + 10
    assert drawn(second).tobytes() == drawn(first).tobytes()
