import filecmp
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from cubelet import BatchError, InvalidValueError, Shot, render_batch, render_file
from cubelet.batch.manifest import holding
from tests.batch.material import files_in, manifest, model, pixels_of, wait_for
from tests.posix import posix_only

needs_groups = posix_only("it uses signals and process groups")


@contextmanager
def running(*words, **options):
    """Python in a process group of its own, of which nothing is left afterwards."""
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # background jobs ignore it
    with subprocess.Popen([sys.executable, *map(str, words)], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_as_if_rendered_here(*names):
    for name in names:
        render_file(f"in/{name}.vox", "here.png")
        assert (pixels_of(f"out/{name}.png") == pixels_of("here.png")).all()


def test_a_file_that_kills_its_worker_is_named_and_loses_no_other(cubelet, mishaps):
    for name, kind in (("a", "boat"), ("deadly", "boat"), ("e", "well"), ("f", "stall"), ("g", "jetty")):
        model(f"in/{name}.vox", kind)
    environment = dict(os.environ)
    status, _, err = cubelet("render", "in", "-o", "out", "--jobs", "2")
    assert (status, err.count("error:"), dict(os.environ)) == (1, 1, environment)
    assert "deadly.vox: its worker died" in err
    assert [line["name"] for line in manifest() if line["errors"]] == ["deadly"]
    assert_as_if_rendered_here("a", "e", "f", "g")


@needs_groups
@pytest.mark.parametrize(("how", "jobs"), [("kill -9", 2), ("Ctrl-C", 1)])
def test_a_stopped_batch_takes_its_workers_along_and_is_finished_by_the_next(mishaps, batch, how, jobs):
    for name in ("a", "stuck", "z"):
        model(f"in/{name}.vox")
    Path("in/stuck.vox.gate").touch()
    lines = Path("out/manifest.jsonl")
    with running("-m", "cubelet", "render", "in", "-o", "out", "--jobs", jobs, stderr=subprocess.PIPE) as run:
        wait_for(lambda: lines.exists() and lines.read_bytes().count(b"\n") == jobs)  # a second job gets past
        wait_for(Path("in/stuck.vox.gate.reached").exists)
        run.kill() if how == "kill -9" else os.killpg(run.pid, signal.SIGINT)
        _, err = run.communicate(timeout=60)  # which waits for every process that shares the pipe
    assert run.returncode == (-9 if how == "kill -9" else 130)
    assert b"Traceback" not in err
    assert [record.skipped for record in batch("in")] == [True, False, jobs == 2]
    assert files_in("out") == ["a.png", "manifest.jsonl", "stuck.png", "z.png"]


def test_a_second_batch_waits_for_the_folder(batch, caplog):
    file = model("a.vox")
    with ThreadPoolExecutor(1) as other:
        with holding(Path("out")):
            second = other.submit(batch, file)
            wait_for(lambda: "waiting for another batch" in caplog.text)
            assert files_in("out") == []
        assert list(second.result()[0].outputs) == ["a.png"]


@pytest.mark.slow
def test_a_file_that_hangs_times_out_and_the_next_is_rendered(cubelet, mishaps):
    for name in ("stuck", "z"):
        model(f"in/{name}.vox")
    Path("in/stuck.vox.gate").touch()
    status, _, err = cubelet("render", "in", "-o", "out", "--jobs", "1", "--timeout", "1.5")
    assert (status, err.count("error:")) == (1, 1)
    assert [line["errors"] for line in manifest()] == [
        [f"{Path('in/stuck.vox').resolve()}: timed out after 1.5 s"],
        [],
    ]
    assert_as_if_rendered_here("z")


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), "5"])
def test_a_timeout_is_a_positive_number(tmp_path, timeout):
    with pytest.raises(InvalidValueError, match="timeout must be"):
        render_batch("origins", tmp_path, timeout=timeout)


@pytest.mark.slow
@needs_groups
def test_a_dask_cluster_gives_the_same_pixels_and_survives_deadly_and_hanging_files(
    cubelet, mishaps, tmp_path
):
    distributed = pytest.importorskip("distributed")
    for name, kind in (("a", "boat"), ("deadly", "boat"), ("e", "well")):
        model(f"in/{name}.vox", kind)
    arrays = ("shading_normals", "part_ids", "flow")
    labelled = Shot(size=(32, 24), views=2, turntable=True, fps=0.5, labels=("coco", "bop"), arrays=arrays)
    video = Shot(size=(32, 24), turntable=True, fps=1, format="mp4" if find_spec("imageio_ffmpeg") else "gif")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    card = elsewhere / "scheduler.json"
    local = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        card,
    )
    settings = {
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",
        "DASK_TEMPORARY_DIRECTORY": str(elsewhere),
    }
    options = {"cwd": elsewhere, "env": os.environ | settings, "stderr": subprocess.DEVNULL}
    with ExitStack() as cluster:
        cluster.enter_context(running("-m", "dask", "scheduler", "--port", 0, *local, **options))
        cluster.enter_context(running("-m", "dask", "worker", "--nthreads", 1, *local, **options))
        wait_for(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        status, _, err = cubelet("render", "in", "-o", "out", "--scheduler", address)
        with distributed.Client(address, set_as_default=False) as client:
            model("stuck.vox")
            Path("stuck.vox.gate").touch()
            (stuck,) = render_batch("stuck.vox", "more", scheduler=client, timeout=0.2)
            assert stuck.errors[0].endswith("timed out after 0.2 s")
            assert list(render_batch("in/a.vox", "more", executor=client)[0].outputs) == ["a.png"]
            render_batch(["in/a.vox", "in/e.vox"], "far", labelled, scheduler=client)
            render_batch("in/e.vox", "far", video, scheduler=client)
            assert client.submit(abs, -3).result() == 3
        with pytest.raises(BatchError, match="client is closed"):
            render_batch("in/e.vox", "more", scheduler=client)
    assert (status, err.count("error:")) == (1, 1)
    assert "deadly.vox: its worker died" in err
    assert_as_if_rendered_here("a", "e")
    for name in ("a", "e"):
        render_batch(f"in/{name}.vox", "near", labelled)
    render_batch("in/e.vox", "near", video, threads=1)
    assert f"e.{video.format}" in files_in("far")
    assert files_in("far") == files_in("near")
    differing = [name for name in files_in("far") if not filecmp.cmp(f"far/{name}", f"near/{name}", False)]
    assert differing == ["manifest.jsonl"]


@pytest.mark.parametrize("address", ["", "pigeon://127.0.0.1:1", "127.0.0.1:port"])
def test_an_address_that_is_none_is_a_plain_error(tmp_path, address):
    with pytest.raises(BatchError, match="scheduler"):
        render_batch("origins", tmp_path, scheduler=address)


@posix_only("it closes the stream between fork and exec")
def test_a_batch_runs_with_standard_error_closed(tmp_path):
    words = ("render", model(tmp_path / "a.vox"), "-o", tmp_path, "--jobs", "1")
    command = [sys.executable, "-m", "cubelet", *words]
    subprocess.run(command, preexec_fn=lambda: os.close(2), check=True)
    assert files_in(tmp_path) == ["a.png", "a.vox", "manifest.jsonl"]
