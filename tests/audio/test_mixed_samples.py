"""The samples that pygame's mixer hands to a device, as SDL's disk driver writes them."""

import os
import re
import subprocess
import time

import imageio_ffmpeg
import numpy as np
import pygame
import pytest

from cubelet import MeshRenderer, Sound, Transform
from tests.audio.tones import stage, write_wav

LEVEL, FRAMES = 16_000, 4410
RAMP = np.arange(1, FRAMES + 1)


class Speakers:
    """A display that stays open until the mixer has played something and fallen silent."""

    def __init__(self, on_frame=lambda: None):
        self.should_exit, self._on_frame, self._deadline = False, on_frame, time.monotonic() + 20

    def poll(self):
        if pygame.mixer.get_init():
            self._on_frame()
            self.should_exit = not (pygame.mixer.get_busy() or pygame.mixer.music.get_busy())
        assert time.monotonic() < self._deadline
        return []

    def show(self, frame, texts):
        pass

    def close(self):
        pass


@pytest.fixture
def heard(tmp_path, monkeypatch):
    """Plays an App, and gives the frames from the first to the last that is not silent."""
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.chdir(tmp_path)  # SDL for Windows loses the name in SDL_DISKAUDIOFILE when given a delay
    monkeypatch.setenv("SDL_DISKAUDIODELAY", "2")  # milliseconds for a buffer of 12

    def play(app, on_frame=lambda: None):
        app.run(Speakers(on_frame), fps=500)
        assert not pygame.mixer.get_init()
        # SDL for Windows logs to the handle that standard error once had, which may be this file's by now.
        written = re.sub(rb"CRITICAL: [^\n]*\n", b"", (tmp_path / "sdlaudio.raw").read_bytes())
        mixed = np.frombuffer(written, "<i2").reshape(-1, 2)
        loud = mixed.any(axis=1).nonzero()[0]
        return mixed[loud[0] : loud[-1] + 1]

    return play


@pytest.fixture
def steady(tmp_path):
    return write_wav(tmp_path / "steady.wav", np.full(FRAMES, LEVEL))


def once(app, action):
    def system(world, dt):
        app.remove_system(system)
        action()

    app.add_system(system)


def test_a_flat_sound_is_the_files_own_samples(heard, tmp_path):
    app, stereo = stage(), np.stack([RAMP, -2 * RAMP], axis=1)
    once(app, lambda: app.audio.play(write_wav(tmp_path / "ramp.wav", stereo)))
    assert np.array_equal(heard(app), stereo)


@pytest.mark.parametrize(
    ("position", "gains"), [((-2, 0, 0), (0, 0.5)), ((4, 0, 0), (0.25, 0)), ((0, 0, 2), (0.3536, 0.3536))]
)
def test_distance_and_direction_set_every_sample(heard, steady, position, gains):
    app = stage()
    app.world.spawn(Transform(position), Sound(steady, autoplay=True))
    assert np.abs(heard(app) - np.multiply(gains, LEVEL)).max() <= LEVEL / 255 + 1


def test_what_shows_on_the_right_is_heard_on_the_right(heard, steady):
    app = stage()
    app.world.get(app.find("Camera"), Transform).euler = (0, 90, 0)
    bell = app.world.spawn(Transform((5, 0, 2)), MeshRenderer(), Sound(steady, autoplay=True))
    assert (app.render().ids == bell).nonzero()[1].min() > 8
    left, right = heard(app).T
    assert (right > 1.5 * left).all()


def test_pitch_and_a_start_resample_the_file(heard, tmp_path):
    app = stage()
    app.world.spawn(sound := Sound(write_wav(tmp_path / "ramp.wav", RAMP), pitch=1.5, is_3d=False))
    once(app, lambda: sound.play(0.01))
    left = heard(app)[:, 0]
    assert np.abs(np.diff(left[::2]) - 3).max() == 0
    assert (left[0], left[-1]) == pytest.approx((442, FRAMES), abs=2)


def test_a_loop_has_no_seam(heard, tmp_path):
    app = stage()
    file = write_wav(tmp_path / "ramp.wav", np.stack([RAMP, RAMP], axis=1))
    app.world.spawn(sound := Sound(file, autoplay=True, loop=True, is_3d=False))

    def stop_after_a_while():
        if (tmp_path / "sdlaudio.raw").stat().st_size > 4 * 8 * FRAMES:
            sound.stop()

    left = heard(app, stop_after_a_while)[:, 0]
    assert len(left) > FRAMES
    assert set(np.diff(left)) == {1, 1 - FRAMES}


def test_music_and_a_one_shot_add_up(heard, steady):
    app = stage()
    app.audio.volume, app.audio.music_volume = 0.5, 0.5
    once(app, lambda: (app.audio.play(steady, volume=0.2), app.audio.play_music(steady, loop=False)))
    assert heard(app).sum(axis=0) / (LEVEL * FRAMES) == pytest.approx([0.35, 0.35], abs=0.005)


@pytest.mark.parametrize("suffix", ["ogg", "mp3", "flac"])
def test_compressed_files_keep_their_pitch_and_length(heard, tmp_path, suffix):
    tone = write_wav(tmp_path / "tone.wav", LEVEL * np.sin(np.arange(6000) * 2 * np.pi / 24), 24_000)
    file = tone.with_suffix(f".{suffix}")
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", tone, file], check=True)
    app = stage()
    app.world.spawn(sound := Sound(file, autoplay=True, is_3d=False))
    assert np.abs(np.fft.rfft(heard(app)[:, 0], 44_100)).argmax() == pytest.approx(1000, abs=2)
    assert sound.duration == pytest.approx(0.25, abs=0.08)  # an MP3 is padded to whole frames


def test_without_a_device_the_game_runs_in_silence(steady, monkeypatch, capfd):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", os.fspath(steady / "nowhere"))
    app = stage()
    app.world.spawn(Sound(steady, autoplay=True))
    app.audio.play_music(steady)
    app.add_system(lambda world, dt: app.audio.play(steady), "frame")
    app.run(Speakers(), frames=3, fps=0)
    assert (app.warnings, capfd.readouterr().err, pygame.mixer.get_init()) == ([], "", None)
