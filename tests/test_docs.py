"""The code in the docs runs, and their links lead somewhere."""

import re
from importlib.util import find_spec

import pytest

from tests.unattended import ROOT, run_script

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path):
    code = blocks(page, "python")
    if page.name == "tutorial.md":
        code.append(code.pop(1))  # the page says to keep this block last
    if page.name == "scenes.md":
        (tmp_path / "scene.json").write_text(blocks(page, "json")[0], "utf-8")
    if page.name == "pybullet.md" and not find_spec("pybullet"):
        pytest.skip("PyBullet is not installed")
    (script := tmp_path / "page.py").write_text("\n".join(code), "utf-8")
    done = run_script(script, folder=tmp_path)
    if page.name == "gpu.md":  # its drivers may chatter
        if "RendererError" in done.stderr:
            pytest.skip("there is no GPU renderer")
        assert done.returncode == 0, done.stderr
    else:
        assert (done.returncode, re.sub(r"pybullet build time.*\n", "", done.stderr)) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_and_images_resolve(page):
    broken = []
    for link in re.findall(r"""(?:\]\(|\bsrc=")(?!\w+:)([^)"\s]+)""", prose(page)):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_tutorial_builds_the_example_game():
    stage, ending, *steps = blocks(ROOT / "docs/tutorial.md", "python")
    _docstring, *example = (ROOT / "examples/coin_game.py").read_text("utf-8").splitlines()
    assert list(filter(None, "".join([stage, *steps, ending]).splitlines())) == list(filter(None, example))
