"""The code in the docs runs, their links lead somewhere, and what is generated is current."""

import re
from importlib.util import find_spec

import pytest

from benchmarks import page as performance
from docs import generate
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


@pytest.mark.slow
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


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(([\w/]+\.md)", prose(ROOT / "README.md")))
    assert {name(page) for page in PAGES} - linked == {"README.md"}


def test_the_pages_that_sources_name_exist():
    folders = (
        "benchmarks",
        "components",
        "cubelet",
        "cubelet_core",
        "ecs",
        "examples",
        "scenes",
        "systems",
        "tests",
    )
    sources = [ROOT / "Makefile", *(path for folder in folders for path in (ROOT / folder).rglob("*.py"))]
    named = {page for path in sources for page in re.findall(r"\bdocs/[\w-]+\.md", path.read_text("utf-8"))}
    assert "docs/api.md" in named
    assert named - {name(page) for page in PAGES} == set()


@pytest.mark.parametrize("page", generate.PAGES, ids=name)
def test_a_generated_page_is_current(page):
    assert page.read_text("utf-8") == generate.PAGES[page](), "run `python -m docs.generate`"


def test_a_fields_row_has_its_spellings_type_default_and_docstring():
    row = "| `capsule_height` | `capsuleHeight` | number > 0 | `2` | Along Y, caps included. |"
    assert row in generate.components_page().splitlines()


def test_the_performance_page_has_every_benchmark_and_the_chart_follows_it():
    text = performance.PAGE.read_text("utf-8")
    runnable = [
        path.stem for path in ROOT.glob("benchmarks/[a-z]*.py") if "__main__" in path.read_text("utf-8")
    ]
    assert sorted(performance.blocks(text)) == sorted(runnable)
    assert performance.CHART.read_text("utf-8") == performance.chart(text)


def test_a_benchmarks_tables_replace_its_own_block_alone():
    text = "<!-- benchmark a -->\nold\n<!-- end -->\nProse.\n<!-- benchmark ab -->\nkept\n<!-- end -->\n"
    printed = "argv[0]=\n\n### Title\n\n| x |\n|---|\na library's remark\n| 1 |\n"
    written = performance.with_tables(text, "a", performance.tables_in(printed))
    assert written == text.replace("old\n", "\n### Title\n\n| x |\n|---|\n| 1 |\n\n")


def test_the_tutorial_builds_the_example_game():
    stage, ending, *steps = blocks(ROOT / "docs/tutorial.md", "python")
    _docstring, *example = (ROOT / "examples/coin_game.py").read_text("utf-8").splitlines()
    assert list(filter(None, "".join([stage, *steps, ending]).splitlines())) == list(filter(None, example))
