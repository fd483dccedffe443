"""These tests take minutes and need `make web` and Chromium, so only `make test-wasm` runs them."""

import os

import pytest

from cubelet.export.site import export_site
from cubelet_core.raster import compiled
from tests.browser.chromium import Tab, chromium_path, launched, served


@pytest.fixture(scope="session")
def browser():
    if not os.environ.get("CUBELET_REQUIRE_BROWSER"):
        pytest.skip("run `make test-wasm`")
    assert chromium_path(), "install Chromium, or name it in CHROMIUM"
    with launched() as browser:
        yield browser


@pytest.fixture
def baseline_kernels(monkeypatch):
    """The desktop draws with the page's arithmetic, whatever its processor.

    The other builds round differently, which moves a few pixels across edges or changes their texture taps.
    """
    monkeypatch.setattr(compiled, "DEFAULT_VARIANT", "baseline")


@pytest.fixture
def context(browser):
    """A fresh profile, with storage of its own."""
    context = browser.new_context(viewport={"width": 960, "height": 600}, has_touch=True)
    yield context
    context.close()


@pytest.fixture
def host(tmp_path):
    """The address at which `tmp_path` is served."""
    with served(tmp_path) as address:
        yield address


@pytest.fixture
def visit(context, host, tmp_path):
    """Exports a source, with `export_site`'s options, and opens the site."""

    def visit(source, *, held=True, script=None, **options):
        export_site(source, tmp_path / "site", **options)
        return Tab(context, f"{host}site/", held=held, script=script)

    return visit
