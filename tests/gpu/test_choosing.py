"""Choosing the renderer, from Python and on the command line. Most of these need no adapter."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from cubelet import App, InvalidValueError, RendererError
from cubelet.cli import main
from cubelet_core.raster.gpu import renderer
from cubelet_core.raster.gpu.device import shared_device


@pytest.fixture
def wgpu_is(monkeypatch):
    monkeypatch.setattr(renderer, "shared_device", shared_device.__wrapped__)  # not the one that may be open
    return lambda module: monkeypatch.setitem(sys.modules, "wgpu", module)


def test_without_the_extra_the_error_names_it(wgpu_is, capsys):
    wgpu_is(None)
    assert main(["run", "origins", "--renderer", "GPU", "--display", "none", "--frames", "1"]) == 1
    output, errors = capsys.readouterr()
    assert not output
    assert 'pip install "cubelet[gpu]"' in errors


@pytest.mark.parametrize("backends", [[], ["OpenGL"]])
def test_without_an_adapter_the_error_names_a_driver(wgpu_is, backends):
    adapters = [SimpleNamespace(info={"backend_type": backend}) for backend in backends]
    wgpu_is(SimpleNamespace(gpu=SimpleNamespace(enumerate_adapters_sync=lambda: adapters)))
    with pytest.raises(RendererError, match="apt install mesa-vulkan-drivers libvulkan1"):
        App(renderer="gpu")


def test_the_default_needs_no_wgpu(wgpu_is):
    wgpu_is(None)
    with App() as app:
        assert app.render().size == (320, 240)


def test_an_unknown_renderer():
    with pytest.raises(InvalidValueError, match="renderer can be cpu or gpu, not 'vulkan'"):
        App(renderer="vulkan")


def test_nothing_reaches_standard_output(device):
    script = "import cubelet; cubelet.App(renderer='gpu', size=(8, 8)).render()"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""
