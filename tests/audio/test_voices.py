"""What a mixer is asked to do, frame by frame, with the clock fed by hand."""

from dataclasses import dataclass

import numpy as np
import pytest

from cubelet import Sound, Transform
from cubelet_core.audio.mixer import MAX_VOICES
from tests.audio.tones import stage, write_wav


@dataclass
class NotedVoice:
    name: str
    gains: tuple
    start: float = 0
    rate: float = 1
    loop: bool = False
    mono: bool = False
    is_playing: bool = True

    def set_gains(self, gains):
        self.gains = gains

    def stop(self):
        self.is_playing = False


class Game:
    """An App, and the mixer that it plays on."""

    def __init__(self, folder):
        for name in "abc":
            write_wav(folder / f"{name}.wav", np.zeros(1000), 1000)
        self.app, self.voices = stage(assets=folder), []
        self.world, self.audio = self.app.world, self.app.audio
        self.audio.open_mixer = lambda: self
        self.audio.listen()

    def play(self, file, gains, **manner):
        self.voices.append(NotedVoice(file.stem, gains, **manner))
        return self.voices[-1]

    stream = play

    def frames(self, count=1):
        """Each lasts 0.1 s. Gives the voices that then play."""
        for _ in range(count):
            self.app.step(6)
            self.audio.update(paused=self.app.paused, dt=0.1)
        return [voice for voice in self.voices if voice.is_playing]


@pytest.fixture
def game(tmp_path):
    return Game(tmp_path)


def test_a_pause_holds_the_worlds_sounds_and_not_the_menus(game):
    game.world.spawn(Sound("a.wav", autoplay=True))
    game.audio.play_music("c.wav")
    game.frames(3)
    game.audio.play("a.wav", at=(0, 0, 1))
    game.frames()
    game.app.paused = True
    game.audio.play("b.wav")
    assert [voice.name for voice in game.frames(20)] == ["c", "b"]
    game.app.paused = False
    assert [voice.start for voice in game.frames() if voice.name == "a"] == pytest.approx([0.4, 0.1])


def test_a_voice_follows_its_entity_and_ends_with_it(game):
    bee = game.world.spawn(place := Transform((-2, 0, 0)), sound := Sound("a.wav", autoplay=True, loop=True))
    [voice] = game.frames()
    assert voice.gains == pytest.approx((0, 0.5))
    place.position, sound.is_playing, game.audio.volume = (4, 0, 0), True, 0.5
    assert game.frames(15) == game.voices == [voice]
    assert voice.gains == pytest.approx((0.125, 0))
    game.world.despawn(bee)
    assert game.frames() == []


def test_a_sound_that_ends_between_two_frames_is_heard(game):
    game.frames()
    game.world.spawn(sound := Sound("a.wav"))
    game.frames()
    sound.play(0.95)
    [voice] = game.frames()
    assert (voice.start, sound.is_playing) == (0.95, False)


def test_a_restore_seeks_and_stops_the_one_shots_in_the_world(game):
    game.world.spawn(Sound("a.wav", autoplay=True))
    game.frames(2)
    snapshot = game.app.snapshot()
    game.audio.play("b.wav", at=(0, 0, 0))
    game.frames(3)
    game.app.restore(snapshot)
    assert [(voice.name, voice.start) for voice in game.frames()] == [("a", pytest.approx(0.2))]


def test_a_new_pitch_goes_on_from_the_same_place(game):
    game.world.spawn(sound := Sound("a.wav", autoplay=True))
    game.frames()
    start = game.voices[0].start
    sound.pitch = 2
    assert [(voice.rate, voice.start) for voice in game.frames()] == [(2, pytest.approx(start + 0.1))]


def test_the_loudest_have_the_voices_and_the_rest_keep_time(game):
    places = [Transform((0, 0, distance)) for distance in range(1, MAX_VOICES + 7)]
    for place in places:
        game.world.spawn(place, Sound("a.wav", autoplay=True, loop=True))
    voices = game.frames(13)
    assert [round(0.5**0.5 / voice.gains[0]) for voice in voices] == list(range(1, MAX_VOICES + 1))
    places[-1].position = (0, 0, 1)
    assert len(game.frames()) == MAX_VOICES
    assert game.voices[-1].start == pytest.approx(voices[0].start + 0.3)


def test_music_fades_out_before_the_next_fades_in_and_the_same_goes_on(game):
    game.audio.play_music("a.wav")
    game.frames()
    game.audio.play_music("a.wav", volume=0.8)
    assert [voice.gains for voice in game.frames()] == [(0.8, 0.8)]
    assert len(game.voices) == 1
    game.audio.play_music("b.wav", fade=0.2)
    heard = [(voice.name, voice.gains[0]) for _ in range(5) for voice in game.frames()]
    assert heard == [("a", 0.4), ("b", 0), ("b", 0.5), ("b", 1), ("b", 1)]
    game.audio.stop_music()
    assert game.frames() == []


def test_a_change_of_scene_keeps_music_clicks_and_a_kept_entitys_sound(game, tmp_path):
    (tmp_path / "next").mkdir()
    write_wav(tmp_path / "next/wind.wav", np.zeros(1000), 1000)
    (level := tmp_path / "next/level.json").write_text(
        '{"entities": [{"components": {"Sound": {"audioPath": "wind.wav", "autoplay": true}}}]}'
    )
    hero = game.world.spawn(Sound("a.wav", autoplay=True))
    game.world.spawn(Sound("b.wav", autoplay=True))
    game.audio.play("b.wav", at=(0, 0, 1))
    game.audio.play("c.wav")
    game.audio.play_music("c.wav")
    before = [voice for voice in game.frames() if voice.name != "b"]
    game.app.change_scene(level, keep=[hero])
    *kept, new = game.frames()
    assert (list(map(id, kept)), new.name, game.app.warnings) == (list(map(id, before)), "wind", [])
