"""What export takes for a Python game, which it does not run."""

from pathlib import Path

import pytest

import cubelet as cb
from cubelet.export.contents import gather
from cubelet.export.runtime import SITE_PACKAGES
from tests.posix import link

EXAMPLES = Path(__file__).parents[2] / "examples"
SCENE = '{"entities": []}'
LYING_ABOUT = {
    **dict.fromkeys(("sounds/a.wav", "sounds/B.wav", "sounds/c.ogg", "sounds/notes.txt", "logo.png"), ""),
    **dict.fromkeys(("words.txt", "maps/1.txt", "maps/2.txt", "LEVELS", "unused.py", "../beyond.png"), ""),
    **dict.fromkeys((".env", "credentials.json", ".git/a.png", "env/pyvenv.cfg", "env/a.png"), ""),
    "deploy.txt": "-----BEGIN OPENSSH PRIVATE KEY-----",
    "settings.json": "{}",
    "level.json": '{"entities": [{"components": {"Door": {"to": "cellar.json", "log": "settings.json"}}}]}',
    "cellar.json": SCENE,
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def names(contents, folder="/game/"):
    return {name.removeprefix(folder) for name in contents.files if name.startswith(folder)}


@pytest.fixture
def game(tmp_path):
    def game(code, files=(), **options):
        write(tmp_path / "game", {"main.py": code, **dict(files)})
        return gather(tmp_path / "game/main.py", **options)

    return game


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("play('sounds/a.wav')", "sounds/a.wav"),
        (r"play('Sounds\\b.wav')", "sounds/B.wav"),
        ("play(f'sounds/{name}.wav')", "sounds/a.wav sounds/B.wav"),
        ("play('sounds/%s.ogg' % name)", "sounds/c.ogg"),
        ("play('sounds/{}'.format(name))", "sounds/a.wav sounds/B.wav sounds/c.ogg"),
        ("play('sounds/' + name + '.ogg')", "sounds/c.ogg"),
        ("D = Path(__file__).resolve().parent / 'sounds'\nplay(D / 'c.ogg')", "sounds/c.ogg"),
        ("open(os.path.join(os.path.dirname(__file__), 'maps', '1.txt'))", "maps/1.txt"),
        ("Path(__file__).with_name('words.txt').read_text()", "words.txt"),
        ("Path('maps').glob('*.txt')", "maps/1.txt maps/2.txt"),
        ("open('LEVELS')", "LEVELS"),
        ("app.change_scene('level.json')", "level.json cellar.json"),
        ("load(f'{name}.json')", "level.json cellar.json"),
        ("Path(__file__).parent.rglob('*.png')", "logo.png"),
        ("'''logo.png'''\nprint('LEVELS', 'unused.py', f'{x}', '/', '.', f'{a}/{b}', f'{a}.{b}', a / b)", ""),
        ("Path(__file__).parent / name, f'{name}.txt', Path(__file__).parent.rglob('*.txt')", ""),
        ("Path.home() / 'settings.json'", ""),
    ],
)
def test_it_takes_the_files_that_the_code_spells(game, code, expected):
    taken = {name for name in names(game(code, LYING_ABOUT)) if not name.endswith("/.keep")}
    assert taken == {"main.py", *expected.split()}


@pytest.mark.parametrize("path", [".env", "credentials.json", "deploy.txt", ".git/a.png", "../beyond.png"])
def test_a_string_alone_publishes_nothing_private(game, caplog, path):
    assert names(game(f"open({path!r})", LYING_ABOUT)) == {"main.py"}
    assert f"{Path(path).name} is left out" in caplog.text
    assert any(name.endswith(Path(path).name) for name in game("", include=[path]).files)


def test_what_the_code_reaches_from_its_file_keeps_its_place(game):
    code = "App(assets=Path(__file__).parents[1] / 'art').audio.play('a.wav')"
    contents = game(code, {"../art/a.wav": "", "../art/b.wav": ""})
    assert names(contents) == {"game/main.py", "art/a.wav"}
    assert (contents.folder, contents.command) == ("/game/game", ["/game/game/main.py"])


def test_a_linked_folder_and_a_given_root_lie_where_the_game_looks(game, tmp_path):
    write(tmp_path, {"shared/a.wav": "", "library/music/b.ogg": "", "game/main.py": ""})
    link(tmp_path / "game/sounds", tmp_path / "shared")
    contents = game("play('sounds/a.wav', 'music/b.ogg')", assets=tmp_path / "library")
    assert names(contents) - {"sounds/.keep"} == {"main.py", "sounds/a.wav", "music/b.ogg"}


def test_samples_lie_where_the_engine_has_them(game):
    contents = game("App.load('origins').find('cottage')")
    samples = names(contents, f"{SITE_PACKAGES}/scenes/samples/")
    assert samples == {"origins.json", "assets/models/house.glb", "assets/textures/grass.png"}
    assert not contents.has_physics
    assert game("App.load('cottage')").has_physics
    assert game("from cubelet import RigidBody as Thing").has_physics


def test_a_missing_sound_warns_and_a_save_does_not(game, caplog):
    game("play('sounds/lost.wav'); app.save('save.json')")
    assert caplog.messages == ["the game names 'sounds/lost.wav', which is not found"]


def test_imports_are_followed_and_nothing_is_run(game):
    files = {
        "rules.py": "def late():\n    from world import land",
        "world/__init__.py": "from .sky import *",
        "world/land.py": "import_module('plugins.rain')",
        **dict.fromkeys(("world/sky.py", "world/unused.py", "plugins/rain.py", "types_only.py"), ""),
    }
    contents = game("import rules, json, numpy\nif TYPE_CHECKING: import types_only\nraise SystemExit", files)
    assert names(contents) == {"main.py", *files} - {"world/unused.py", "types_only.py"}


def test_a_game_beside_the_engines_sources_does_not_take_them(game, tmp_path, monkeypatch):
    monkeypatch.setattr("cubelet.export.game_modules._ENGINE", tmp_path / "game")
    assert names(game("import cubelet", {"cubelet/__init__.py": ""})) == {"main.py"}


def test_a_syntax_error_names_its_line(game):
    with pytest.raises(cb.AssetError, match=r"rules\.py: line 2: "):
        game("import rules", {"rules.py": "\ndef"})


def test_a_pure_package_comes_with_its_licence_and_what_it_requires(game, tmp_path, monkeypatch):
    for name, requires in (("dice", "Requires-Dist: pips>=1\nRequires-Dist: no; extra == 'x'"), ("pips", "")):
        files = {
            f"{name}/__init__.py": "",
            f"{name}/table.txt": "",
            f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n{requires}",
            f"{name}-1.dist-info/LICENSE": f"The terms of {name}",
            f"{name}-1.dist-info/direct_url.json": str(tmp_path),
        }
        write(tmp_path / "lib", files | {f"{name}-1.dist-info/RECORD": ",,\n".join(files)})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    contents = game("import dice.loaded")
    parts = ("/__init__.py", "/table.txt", "-1.dist-info/METADATA")
    assert names(contents, f"{SITE_PACKAGES}/") == {
        name + part for name in ("dice", "pips") for part in parts
    }
    assert "pips 1\n\nThe terms of pips" in contents.licenses


@pytest.mark.parametrize(
    ("module", "cause"),
    [("PIL", "has compiled code"), ("tkinter", "has no tkinter"), ("nil", "not installed")],
)
def test_a_package_that_cannot_run_is_an_error_unless_it_may_be_optional(game, caplog, module, cause):
    with pytest.raises(cb.AssetError, match=rf"main\.py:2: a page cannot import {module}: .*{cause}"):
        game(f"\nimport {module}")
    assert not names(game(f"try:\n import {module}\nexcept ImportError: pass"), SITE_PACKAGES)
    assert f"importing {module} will fail in the page" in caplog.text


@pytest.mark.parametrize("source", ["emberdeep", "emberdeep/__main__.py"])
def test_the_example_game_is_taken_whole_and_alone(source, caplog):
    contents = gather(EXAMPLES / source)
    own = {path for path in (EXAMPLES / "emberdeep").rglob("*.*") if path.suffix != ".pyc"}
    assert set(contents.taken) == own
    assert (contents.title, contents.command, caplog.text) == ("Emberdeep", ["-m", "emberdeep"], "")


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("app.title = 'Marble Storm'", "Marble Storm"),
        ("def start(self):\n    self.app.title = 'Über'", "Über"),
        ("book.title = 'Spells'", "main"),
        ("app.title = f'Level {number}'", "main"),
        ("app.title = 'Playing'\napp.title = 'Paused'", "main"),
        ("app.title = ''", "main"),
    ],
)
def test_the_page_is_named_like_the_window(game, code, title):
    assert game(code).title == title
