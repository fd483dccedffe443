"""Exported sites in headless Chromium, beside the native baseline build on one thread. Needs `make web`."""

import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"CUBELET_KERNELS": "baseline", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}

from benchmarks.timing import print_table
from benchmarks.web_setup import skip_without_a_browser
from cubelet import App, export_site
from cubelet.play.displays import open_display
from cubelet.play.loop import Loop
from scenes.samples import sample_scenes
from tests.browser.chromium import Tab, launched, served

SIZE = (640, 400)
ROUNDS, FRAMES = 3, 40
GAME = Path(__file__).parents[1] / "examples/emberdeep"
LINK = {"offline": False, "latency": 40, "downloadThroughput": 50e6 / 8, "uploadThroughput": 1e6}
# Real frames of the browser, painted as they come, but each 1/60 s after the last for the game.
COUNTED_FRAMES = """
const request = requestAnimationFrame;
let now = 0, waiting;
window.requestAnimationFrame = (callback) => (waiting = callback);
window.hasFrameWaiting = () => Boolean(waiting);
window.runFrames = async (count) => {
  const start = performance.now();
  while (count--) await new Promise((done) => request(() => done(waiting((now += 1000 / 60)))));
  return (performance.now() - start) / 1000;
};
"""
FIRST_FRAME = """
new MutationObserver(() => {
  if (document.getElementById("notice")?.hidden) window.firstFrame ??= performance.now() / 1000;
}).observe(document, { subtree: true, attributes: true });
"""


def frame_rates(browser, folder, address):
    """Both play the same frames, in turns, with a step and the Hud in each."""
    for name in sample_scenes():
        export_site(name, folder / name, size=SIZE, dynamic_resolution=0)
        with (
            browser.new_context(viewport={"width": SIZE[0], "height": SIZE[1]}) as context,
            App.load(name, size=SIZE, physics="rapier", threads=1) as app,
            open_display("window", SIZE, name) as window,
        ):
            page = Tab(context, f"{address}{name}/", script=COUNTED_FRAMES, held=False).page
            page.wait_for_function("() => hasFrameWaiting()", polling=50)
            loop, native, web = Loop(app, window, None, None, True, None), [], []
            for turn in range(1 + ROUNDS):  # the first warms both up
                start = time.perf_counter()
                for frame in range(FRAMES):
                    loop.tick((turn * FRAMES + frame) / 60)
                native.append(FRAMES / (time.perf_counter() - start))
                web.append(FRAMES / page.evaluate("count => runFrames(count)", FRAMES))
            loop.close()
        ratios = [ours / theirs for ours, theirs in zip(web[1:], native[1:], strict=True)]
        medians = (statistics.median(each) for each in (web[1:], native[1:], ratios))
        yield name, *medians, f"{min(ratios):.2f} to {max(ratios):.2f}"


def starts(browser, folder, address):
    for name, source in {"origins": "origins", "cottage": "cottage", "emberdeep": GAME}.items():
        size = export_site(source, folder / name).size
        seconds = [first_frame(browser, f"{address}{name}/", link) for link in (None, LINK)]
        yield name, size / 1e6, *seconds


def first_frame(browser, address, link):
    with browser.new_context() as context:
        tab = Tab(context, "about:blank", script=FIRST_FRAME, held=False)
        if link:
            session = context.new_cdp_session(tab.page)
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", link)
        tab.page.goto(address)
        tab.wait("window.firstFrame")
        return tab.page.evaluate("firstFrame")


if __name__ == "__main__":
    skip_without_a_browser()
    with TemporaryDirectory() as folder, served(folder) as address:
        with launched("--disable-frame-rate-limit", "--disable-gpu-vsync") as browser:
            print_table(
                f"Frames a second at {SIZE[0]}x{SIZE[1]}, uncapped, in Chromium {browser.version}",
                ("Sample", "Browser", "Native baseline, one thread", "Ratio", "Its range"),
                frame_rates(browser, Path(folder), address),
            )
        with launched() as browser:
            print_table(
                "Download, and seconds to the first frame with an empty cache",
                ("Site", "MB", "From this machine", "At 50 Mbit/s and 40 ms"),
                starts(browser, Path(folder), address),
            )
