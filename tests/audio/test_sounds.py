"""What the simulation knows of sounds, with no device."""

import json
import math
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cubelet import App, InvalidValueError, Sound, SoundEnded
from cubelet_core.audio.spatial import Emitter, Listener, spatial_gains
from tests.audio.tones import stage, write_wav
from tests.unattended import ROOT

EARS = Listener((0, 0, 0), (1, 0, 0))


@pytest.fixture
def second(tmp_path):
    return write_wav(tmp_path / "second.wav", np.zeros(8000), 8000)


def scene(folder, sound):
    path = folder / "scene.json"
    path.write_text(json.dumps({"entities": [{"name": "Bell", "components": {"Sound": sound}}]}))
    return path


@pytest.mark.parametrize(("pitch", "rate", "steps"), [(1, 1, 60), (2, 1, 30), (0.5, 3, 40)])
def test_a_sound_ends_once_in_the_step_that_its_speed_gives(second, pitch, rate, steps):
    app, ends = stage(), []
    app.world.events.subscribe(
        SoundEnded, lambda event: ends.append((event.entity, round(app.time * 60) + 1))
    )
    bell = app.world.spawn(Sound(second, autoplay=True, pitch=pitch, playback_rate=rate))
    app.step(150)
    assert ends == [(bell, steps)]
    assert not app.world.get(bell, Sound).is_playing


def test_a_loop_wraps_and_can_be_held_and_stopped(second):
    app = stage()
    app.world.spawn(sound := Sound(second, autoplay=True, loop=True))
    app.step(90)
    for hold, value in ((app, "paused"), (sound, "enabled"), (sound, "is_playing")):
        setattr(hold, value, not getattr(hold, value))
        app.step(10)
        setattr(hold, value, not getattr(hold, value))
    app.step(6)
    assert sound.current_time == pytest.approx(0.6)
    sound.stop()
    app.step(5)
    assert (sound.is_playing, sound.current_time) == (False, 0)


def test_a_save_and_a_snapshot_go_on_from_where_it_was(second, tmp_path):
    app = App.load(scene(tmp_path, {"audioPath": "Second.WAV", "autoplay": True, "is3D": False}))
    app.step(45)
    snapshot = app.snapshot()
    app.save(tmp_path / "save.json")
    assert (
        json.loads((tmp_path / "save.json").read_text())["entities"][0]["components"]["Sound"]["is3D"]
        is False
    )
    app.step(30)
    app.save(tmp_path / "over.json")
    app.restore(snapshot)
    for each in (app, App.load(tmp_path / "save.json")):
        sound = each.world.get(each.find("Bell"), Sound)
        each.step(14)
        assert sound.is_playing
        each.step()
        assert not sound.is_playing
    over = App.load(tmp_path / "over.json")
    over.step()
    assert not over.world.get(over.find("Bell"), Sound).is_playing


@pytest.mark.parametrize("content", [None, b"", b"RIFF", b"not a sound" * 50])
def test_a_missing_or_faulty_file_is_one_warning(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    app, ends = App.load(scene(tmp_path, {"audioPath": "bad.wav", "autoplay": True})), []
    app.world.events.subscribe(SoundEnded, ends.append)
    [warning] = app.warnings
    app.step(5)
    assert ("bad.wav" in warning, "Bell" in warning, len(app.warnings), len(ends)) == (True, True, 1, 1)


def test_a_wav_that_was_written_to_a_pipe_has_its_true_length(second):
    data = second.read_bytes()
    second.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    app = stage()
    app.world.spawn(sound := Sound(second))
    app.step()
    assert (sound.duration, app.warnings) == (pytest.approx(1, abs=0.01), [])


def test_an_older_scenes_own_sound_still_loads(tmp_path):
    @dataclass
    class Sound:
        volume: str = ""

    path = scene(tmp_path, {"volume": "loud"})
    App.load(path).save(tmp_path / "again.json")
    assert "loud" in (tmp_path / "again.json").read_text()
    app = App.load(path, components=[Sound])
    assert app.world.get(app.find("Bell"), Sound).volume == "loud"


def test_the_editors_sounds_are_read(corpus):
    app = App.load(corpus / "scenes/scenes/tests/testsound.json")
    assert [sound.is_3d for _, sound in app.world.query(Sound)] == [False, True, True, False]
    assert not [warning for warning in app.warnings if "unknown" in warning]


@pytest.mark.parametrize(
    "call",
    [
        lambda audio: audio.play("a.wav", volume=2),
        lambda audio: audio.play("a.wav", pitch=0),
        lambda audio: audio.play("a.wav", at=(0, math.nan, 0)),
        lambda audio: audio.play(3),
        lambda audio: audio.play_music("a.wav", fade=-1),
        lambda audio: setattr(audio, "volume", math.nan),
        lambda audio: setattr(audio, "music_volume", "loud"),
    ],
)
def test_bad_values_are_refused(call):
    with pytest.raises(InvalidValueError):
        call(stage().audio)


def test_a_headless_app_imports_no_mixer(second):
    code = f"""
import sys
from cubelet import App, Sound
app = App()
app.run("none", frames=1, fps=0)
assert "tinytag" not in sys.modules
app.world.spawn(Sound({str(second)!r}, autoplay=True))
app.add_system(lambda world, dt: app.audio.play({str(second)!r}))
app.audio.play_music({str(second)!r})
app.run("none", frames=3, fps=0)
assert "pygame" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@given(st.tuples(*[st.floats(-50, 50)] * 3), st.floats(0.1, 10), st.floats(0, 1))
def test_power_goes_by_distance_alone_and_the_nearer_ear_has_more(position, near, rolloff):
    left, right = spatial_gains(Emitter(position, near, 1000, rolloff), EARS)
    distance = max(math.hypot(*position), near)
    assert math.hypot(left, right) == pytest.approx(1 / (1 + rolloff * (distance / near - 1)))
    assert (right - left) * position[0] >= -1e-12


@pytest.mark.parametrize(("degrees", "gain"), [(0, 1), (20, 1), (30, 0.6), (40, 0.2), (180, 0.2)])
def test_a_cone_fades_evenly_between_its_angles(degrees, gain):
    forward = 3 * math.sin(math.radians(degrees)), 0, -3 * math.cos(math.radians(degrees))
    emitter = Emitter((0, 0, 1), 1, 100, 1, forward, 40, 80, 0.2)
    assert math.hypot(*spatial_gains(emitter, EARS)) == pytest.approx(gain)


@pytest.mark.parametrize(("distance", "gain"), [(90, 1), (95, 0.5), (100, 0), (101, 0)])
def test_it_fades_out_before_its_greatest_distance(distance, gain):
    assert math.hypot(*spatial_gains(Emitter((0, 0, distance), 1, 100, 0), EARS)) == pytest.approx(gain)
