"""Repeatability, isolation and cost."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from components.physics import Joint
from components.transform import Transform
from cubelet_core.physics.bullet.urdf import write_compound
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import ORIGIN, Pose
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Hull, Sphere
from systems.physics import ContactBegan
from tests.physics.lab import TETRAHEDRON, Lab
from tests.pyodide import needs_processes


def pile(engine):
    lab, random = Lab(engine), np.random.default_rng(7)
    lab.floor()
    bodies = [
        lab.box((*random.uniform(-1, 1, 1), 1 + i * 0.7, 0), (0.5,) * 3, random.uniform(0, 90, 3))
        for i in range(20)
    ]
    lab.block((0, 1, 0), parent=bodies[3], collider_type="sphere")
    lab.world.add(bodies[6], Joint("ball", bodies[7]))
    lab.body(bodies[-1]).velocity = (0, -60, 0)
    return lab, bodies, lab.listen(ContactBegan)


def state(lab, events):
    columns = lab.world.columns(Transform)
    return columns.position.tobytes(), columns.rotation.tobytes(), events


def test_the_same_input_gives_the_same_bits_even_beside_another_world(engine):
    def run(disturb):
        lab, bodies, events = pile(engine)
        for step in range(120):
            disturb()
            lab.physics.apply_force(bodies[0], (0.1, 0, 0))
            if step == 60:
                lab.world.despawn(bodies[1])
            lab.step()
        return state(lab, events)

    other = pile(engine)[0]
    other.settings.gravity = (3, -1, 0)
    alone = run(lambda: None)
    assert alone == run(lambda: (other.step(), Lab(engine).physics.close()))
    assert len(alone[2]) > 20


def python_calls(function):
    calls = []
    sys.setprofile(lambda frame, event, argument: calls.append(event))
    try:
        function()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_sleeping_bodies_cost_no_python(engine):
    def calls(sleepers):
        lab = Lab(engine)
        lab.floor()
        lab.listen(ContactBegan)
        for i in range(sleepers):
            lab.box((i % 15 * 2, 0.5, i // 15 * 2))
        lab.box((-9, 5, 0), gravity_scale=0, velocity=(0, 1, 0))
        lab.step(200)
        return python_calls(lab.step)

    assert calls(10) == calls(150)


def test_the_world_survives_a_long_churn_of_new_shapes(lab):
    lab.floor()
    resting, bob = lab.box((0, 0.5, 0)), lab.ball((5, 5, 0), 0.2)
    flying = lab.box((0, 9, 0), gravity_scale=0, center_of_mass=(0.2, 0, 0), velocity=(0, 0, 6))
    lab.world.add(bob, Joint("ball", anchor=(0, 2, 0)))
    for step in range(120):
        shards = [lab.box((20 + 2 * i, 5, 0), (1, 1, 0.5 + step / 1000 + i / 20)) for i in range(10)]
        lab.step()
        for shard in shards:
            lab.world.despawn(shard)
    assert lab.position(resting) == pytest.approx((0, 0.5, 0), abs=0.005)
    assert lab.position(bob) == pytest.approx((5, 5, 0), abs=0.005)
    assert lab.position(flying) == pytest.approx((0, 9, 12), abs=1e-3)


SCRIPT = """
import os, sys
from tests.physics.lab import Lab

lab = Lab(sys.argv[1])
lab.step()
assert not {"pybullet", "rapier3d"} & sys.modules.keys(), "an engine was imported before it was needed"
lab.floor()
box = lab.box((0, 2, 0))
lab.step()
assert len({"pybullet", "rapier3d"} & sys.modules.keys()) == 1
child = os.fork() if hasattr(os, "fork") else None
lab.step(60)
assert lab.physics.raycast((0, 9, 0), (0, -1, 0)).entity == box and abs(lab.height(box) - 0.5) < 0.01
lab.physics.close()
if child:
    assert os.waitpid(child, 0)[1] == 0
"""


@needs_processes
def test_an_engine_starts_late_prints_nothing_and_survives_a_fork(engine):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT, engine]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("closed", ["2>&-", "<&- >&- 2>&-"])
def test_pybullet_runs_with_standard_streams_closed(closed):
    pytest.importorskip("cubelet_core.physics.bullet.library", exc_type=ImportError)
    command = ["sh", "-c", f'exec "$@" {closed}', "sh", sys.executable, "-c", SCRIPT, "bullet"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_compounds_files_have_no_decimal_separator_for_a_locale_to_misread(tmp_path):
    hull = Hull(np.array(TETRAHEDRON[0]) * 0.1, np.array(TETRAHEDRON[1]))
    shapes = [Box((0.5, 0.25, 1)), Sphere(1 / 3), Capsule(2.5e-07, 0.75), Cylinder(0.1, 1.5e20), hull]
    pose = Pose((-0.05, 1.5, 0.0), ORIGIN.rotation)
    urdf = write_compound(tmp_path, [(shape, pose) for shape in shapes], Mass(0.7, (0.1, 0.2, 0.3), ORIGIN))
    text = urdf.read_text() + (tmp_path / "4.obj").read_text()
    assert not re.search(r"[.,]\d", text)

    def numbers(name):
        return [float(word) for words in re.findall(f' {name}="(.*?)"', text) for word in words.split()]

    assert (numbers("radius"), numbers("length")) == ([1 / 3, 2.5e-07, 0.1], [1.5, 3e20])
    assert (numbers("value"), numbers("iyy"), numbers("size")) == ([0.7], [0.2], [1, 0.5, 2])
    assert numbers("xyz") == [-0.05, 1.5, 0] * 5
