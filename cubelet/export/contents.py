"""Finds what a site must hold for a scene, a model or a game."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cubelet import opening
from cubelet.app import App
from cubelet.export.game_assets import GameAssets
from cubelet.export.game_libraries import Libraries
from cubelet.export.game_modules import Modules
from cubelet.export.layout import ROOT, SAMPLES, Layout, common_folder
from cubelet.export.packs import Files
from cubelet.export.scene_paths import respelled, roots_in_use
from cubelet.export.selection import included, is_hidden, is_of_a_site, looks_secret
from cubelet.used_files import UsedFiles, files_of, is_asset
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.page.unpacking import default_font_license, default_fonts, for_page
from cubelet_core.errors import AssetError, MissingAssetError
from cubelet_core.text import printable
from ecs.warnings import announce
from scenes.fields import folded

_PLAYERS = {"charactercontroller", "drone", "vehicle"}
_BODIES = {*_PLAYERS, "rigidbody", "collider", "meshcollider", "joint", "wheel", "navigationagent"}
# In a game's code: what has a body, what brings entities from elsewhere, and what hides a name.
_MAY_MEAN_BODIES = re.compile(
    r"body|collider|character|drone|vehicle|wheel|joint|physics|navigation|connect|\bjoin\b|serve|client"
    r"|getattr|import_module|\b(eval|exec|vars)\b",
    re.IGNORECASE,
)


class Contents(NamedTuple):
    """Paths are those of the page's file system, where the user's files lie below `ROOT`."""

    files: Files
    folder: str  # the working directory
    title: str
    scene: str | None  # the scene or model to open, or None for a game
    command: list[str]  # a game's: what follows `python`. A scene's: further options of `cubelet run`
    has_physics: bool
    is_steered: bool  # whether there may be something to play with sticks and buttons
    taken: Sequence[Path] = ()  # the user's files that are published
    licenses: str = ""  # of the default font, and of the packages that a game imports


def gather(
    source: Path, assets: Path | None = None, include: Sequence[str] = (), output: Path | None = None
) -> Contents:
    """`output` is the site's folder. Nothing in it is taken, unless the source lies there too."""
    output = output and output.resolve()
    if output and source.resolve().is_relative_to(output):
        output = None
    is_game = source.suffix.lower() == ".py" or os.path.isfile(source / "__main__.py")  # noqa: PTH113
    return (_gather_game if is_game else _gather_scene)(source, assets, include, output)


def _gather_scene(source: Path, assets: Path | None, include: Sequence[str], output: Path | None) -> Contents:
    located = opening.locate(source)
    is_model = opening.is_model(located) or opening.is_voxel_model(located)
    used = files_of(located.resolve() if is_model and located.is_symlink() else located, assets)
    folder = used.library.folder
    opened = folder / (located.resolve() if is_model else located).name
    asked = included(folder, include, output)
    for file in asked:
        used.add_file(file)
    roots = roots_in_use(used)
    layout = Layout(folder, [*roots, *_model_folders(used), common_folder([folder, *asked])])
    files, taken = _page_files(used, layout, roots, {opened, *asked}, {}, str(located))

    with App.load(located, assets=assets, threads=1) as app:  # for its errors and warnings
        app.render((8, 8), outputs=("color",))
        _warn_of_missing(used, app.world.resource(AssetLibrary).missing)
    keys = _keys_of(used)
    options = ["--assets", layout.place(assets.resolve())] if assets and assets.resolve() in roots else []
    has_physics = not keys.isdisjoint(_BODIES)
    return Contents(
        files | default_fonts(),
        ROOT,
        located.stem,
        layout.place(opened),
        options,
        has_physics,
        not keys.isdisjoint(_PLAYERS),
        taken,
        default_font_license(),
    )


def _gather_game(source: Path, assets: Path | None, include: Sequence[str], output: Path | None) -> Contents:
    script = (source / "__main__.py" if source.is_dir() else source).resolve()
    if not script.is_file():
        raise MissingAssetError(f"{source}: no such file")
    if assets and not assets.is_dir():
        raise AssetError(f"{assets}: the asset root is not a folder")
    assets = assets and assets.resolve()
    modules, package = _modules_of(script)
    top = modules.top
    home = top / package.partition(".")[0]
    asked = included(script.parent, include, output)
    for file in asked:
        if file.suffix == ".py":
            modules.add(file)
    libraries = Libraries()
    libraries.add(modules.others)

    found = GameAssets(modules, home, assets, output)
    game_roots = [root.resolve() for root in (*found.named_roots, *filter(None, [assets]))]
    used = UsedFiles(AssetLibrary(top, next(iter(game_roots), None)))
    for file in sorted(found.samples):
        used.add_file(file, AssetLibrary(file.parent))
    for file in sorted(file.resolve() for file in (*found.files, *asked)):
        root = next((root for root in game_roots if file.is_relative_to(root)), None)
        used.add_file(file, AssetLibrary(top, root) if root else None)
    _warn_of_missing(used, ())

    # The code spells its own paths, so all that it reaches must keep its place.
    reached = [*found.files, *asked, *found.roots_in_use, *modules.trees]
    is_moved = assets and not top.is_relative_to(assets) and assets not in found.named_roots
    apart = [SAMPLES, *([assets] if assets and is_moved else [])]
    kept = common_folder([top, *(path for path in reached if not any(map(path.is_relative_to, apart)))])
    roots = roots_in_use(used)
    wholes = [*roots, *_model_folders(used)]
    layout = Layout(top, [kept, *(folder for folder in wholes if top.is_relative_to(folder))])
    if assets and is_moved:  # a game that is told of no root looks in its working directory
        layout.put(assets, layout.place(top))
    for path in reached:
        layout.follow_links(path)
    layout.keep_whole(wholes)
    named = {layout.place(file): file for file in (*found.files, *asked, *modules.trees)} | libraries.files
    trusted = {file.resolve() for file in named.values()}
    files, taken = _page_files(used, layout, roots | found.roots_in_use, trusted, named, str(source))
    files |= _placeholders(map(layout.place, (*found.folders, top)), files)

    names = " ".join(name for tree in modules.trees.values() for name in _names_in(tree))
    has_physics = _MAY_MEAN_BODIES.search(names) or libraries.files or not _keys_of(used).isdisjoint(_BODIES)
    return Contents(
        files | default_fonts(),
        layout.place(top),
        _own_title(modules) or (script.parent.name if script.stem == "__main__" else script.stem),
        None,
        ["-m", package] if package else [layout.place(script)],
        bool(has_physics),
        True,
        taken,
        "\n\n\n".join([default_font_license(), *libraries.licenses.values()]),
    )


def _modules_of(script: Path) -> tuple[Modules, str]:
    """With the name that `python -m` runs it by, which is empty for a plain script."""
    top = script.parent
    if script.name == "__main__.py":
        own_name = re.escape(top.name.encode())
        is_namespace = re.search(rb"(?m)^\s*(from \.|(from|import) %b\b)" % own_name, script.read_bytes())
        top = top.parent if is_namespace and not (top / f"{top.name}.py").exists() else top
        while (top / "__init__.py").is_file() and top.name.isidentifier():
            top = top.parent
    modules, package = Modules(top), ".".join(script.parent.relative_to(top).parts)
    for file in (*modules.files_of(package), script):
        modules.add(file)
    return modules, package


def _own_title(modules: Modules) -> str:
    """The text of the game's `app.title = "..."`, unless it has none or several."""
    titles = set()
    for node in (node for tree in modules.trees.values() for node in ast.walk(tree)):
        match node:
            case ast.Assign(
                targets=[ast.Attribute(value=ast.Name(id="app") | ast.Attribute(attr="app"), attr="title")],
                value=ast.Constant(value=str(title)),
            ):
                titles.add(printable(title))
    return titles.pop() if len(titles) == 1 else ""


def _model_folders(used: UsedFiles) -> list[Path]:
    return [common_folder([model.parent, *named]) for model, named in used.side_files.items() if named]


def _page_files(
    used: UsedFiles,
    layout: Layout,
    roots: set[Path],
    trusted: set[Path],
    named: dict[str, Path],
    subject: str,
) -> tuple[Files, list[Path]]:
    """Those that are `used`, and those that are `named` by their places. Also `Contents.taken`."""
    allowed = {file for file in sorted(used.files) if file in trusted or _may_publish(file, layout)}
    places = {layout.place(file): file for file in sorted(allowed)} | named
    files = for_page(places, used.roots, subject)
    for place, file in places.items():
        if scene := used.scenes.get(file) or used.scenes.get(file.resolve()):
            files[place] = respelled(file, scene, layout, roots, allowed) or files[place]
    taken = {file for place, file in places.items() if place in files}
    # A root is found by the folder that it holds.
    needed = (root / "assets" if (root / "assets").is_dir() else root for root in roots)
    return files | _placeholders(map(layout.place, needed), files), sorted(taken)


def _may_publish(file: Path, layout: Layout) -> bool:
    """A scene or a model can name any file, whether or not it is an asset."""
    if is_of_a_site(file, None):
        return False
    is_private = (
        not layout.has(file) or any(map(is_hidden, layout.place(file).split("/"))) or looks_secret(file)
    )
    if is_private and not is_asset(file):
        announce(f"{file} is left out, since it is no asset and may be private; --include would publish it")
        return False
    return True


def _placeholders(folders: Iterable[str], files: Files) -> Files:
    """A pack holds no empty folders."""
    empty = (folder for folder in folders if not any(name.startswith(f"{folder}/") for name in files))
    return {f"{folder}/.keep": b"" for folder in empty}


def _warn_of_missing(used: UsedFiles, reported: Iterable[str]) -> None:
    for file, scene in used.scenes.items():
        folders = " or ".join(dict.fromkeys(map(str, (scene.library.folder, *scene.library.roots))))
        for written in sorted(scene.missing.difference(reported)):
            announce(f"{file}: {written!r} is not found in {folders}")


def _keys_of(used: UsedFiles) -> set[str]:
    """Every key in the scenes, folded. Those of components are among them, in prefabs too."""
    keys: set[str] = set()
    waiting: list[Any] = [scene.document for scene in used.scenes.values()]
    while waiting:
        if isinstance(tree := waiting.pop(), dict):
            keys.update(tree)
            waiting += tree.values()
        elif isinstance(tree, list):
            waiting += tree
    return set(map(folded, keys))


def _names_in(tree: ast.Module) -> Iterator[str]:
    """Its identifiers and its strings."""
    return (value for node in ast.walk(tree) for _, value in ast.iter_fields(node) if isinstance(value, str))
