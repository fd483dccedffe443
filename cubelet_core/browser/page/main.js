// Loads Python and the game, and runs the game's command. cubelet/export/site.py writes site.js.

import { loadDecoders } from "./decoders.js";
import { Input } from "./input.js";
import { hideNotice, showEnd, showProgress } from "./notice.js";
import { blobUrl, fetchPack, writeFiles } from "./packs.js";
import { loadPhysics } from "./physics.js";
import { Screen } from "./screen.js";
import site from "./site.js";
import { openSocket } from "./socket.js";
import { openMixer } from "./sound.js";
import { keepSaves } from "./storage.js";

const HOME = "/home/player";
const FRAME_SLACK = 0.002; // seconds; a browser rounds the times of its frames

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
const painted = () => new Promise((resolve) => setTimeout(resolve, 30));
let playing = Promise.resolve();

function fetchPacks() {
  const total = Object.values(site.packs).reduce((sum, size) => sum + size);
  let arrived = 0;
  const onBytes = (count) => {
    arrived += count;
    showProgress(`Downloading: ${megabytes(arrived)} of ${megabytes(total)} MB`, arrived / total);
  };
  const fetched = (name) => [name, fetchPack(new URL(`${name}.bin`, import.meta.url), onBytes)];
  return Object.fromEntries(Object.keys(site.packs).map(fetched));
}

async function startPython(files) {
  const module = (name) => import(blobUrl(files.get(name), "text/javascript"));
  const [{ loadPyodide }, asm] = await Promise.all([module("pyodide.mjs"), module("pyodide.asm.mjs")]);
  return loadPyodide({
    createPyodideModule: asm.default,
    // Pyodide appends a file's name to this, which thus becomes a fragment and is ignored.
    indexURL: `${blobUrl(files.get("pyodide.asm.wasm"), "application/wasm")}#`,
    stdLibURL: blobUrl(files.get("python_stdlib.zip"), "application/zip"),
    lockFileContents: new TextDecoder().decode(files.get("pyodide-lock.json")),
    packageBaseUrl: import.meta.url,
    env: { HOME, PYTHONDONTWRITEBYTECODE: "1" },
  });
}

// Calls `tick(seconds)` for each of the browser's frames, or for `fps` of them, until it returns false.
function animate(tick, fps) {
  playing = new Promise((resolve, reject) => {
    let due = 0;
    const frame = (milliseconds) => {
      const now = milliseconds / 1000;
      if (now < due - FRAME_SLACK) return requestAnimationFrame(frame);
      if (fps) due = Math.max(due + 1 / fps, now);
      try {
        if (tick(now)) return requestAnimationFrame(frame);
        resolve();
      } catch (error) {
        reject(error);
      }
      tick.destroy();
    };
    requestAnimationFrame(frame);
  });
  return playing;
}

function download(name, content) {
  const link = Object.assign(document.createElement("a"), { download: name, href: blobUrl(content.toJs()) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function main() {
  if (!globalThis.WebAssembly || !globalThis.DecompressionStream) throw new Error("This browser is too old.");
  const { python, ...others } = fetchPacks();
  const [pyodide, ...packs] = await Promise.all([python.then(startPython), ...Object.values(others)]);
  globalThis.pyodide = pyodide; // for the browser's console
  showProgress("Starting…");
  await painted();
  for (const files of packs) writeFiles(pyodide.FS, files);
  await keepSaves(pyodide.FS, [HOME, site.root]);
  const [decoders] = await Promise.all([loadDecoders(pyodide), loadPhysics(pyodide)]);

  const stage = document.getElementById("stage");
  const screen = new Screen(stage, hideNotice);
  const input = new Input(stage, screen.frame, { touchPad: site.touchPad });
  const mixer = (voices) => openMixer(pyodide.FS, voices);
  pyodide.registerJsModule("cubelet_page", { animate, decoders, download, input, screen, openMixer: mixer, openSocket });

  const start = pyodide.pyimport("cubelet_core.browser.start");
  const globals = pyodide.toPy({ __name__: start.__name__, start, site: JSON.stringify(site) });
  try {
    await pyodide.runPythonAsync("start.run(site)", { globals }); // only from here can Python wait for the page
    await playing;
    showEnd("It has ended.");
  } catch (error) {
    if (error.name !== "PythonError") throw error;
    showEnd(...JSON.parse(start.last_failure()));
    console.error(error);
  }
}

main().catch((error) => {
  showEnd(`It could not be started. ${error.message}`);
  console.error(error);
});
