// Rapier's own build for JavaScript, as the module that cubelet_core/physics/rapier_js/ imports.

import { blobUrl } from "./packs.js";
import { bindRapier, shareNumbers } from "./physics_raw.js";
import * as shapes from "./physics_shapes.js";
import { World } from "./physics_world.js";

const BINDINGS = "/lib/rapier_wasm3d.js";
const WASM = "/lib/rapier_wasm3d_bg.wasm";

// A site without bodies has no Rapier.
export async function loadPhysics(pyodide) {
  if (!pyodide.FS.analyzePath(WASM).exists) return;
  const bindings = await import(blobUrl(pyodide.FS.readFile(BINDINGS), "text/javascript"));
  await installPhysics(pyodide, bindings, pyodide.FS.readFile(WASM));
}

export async function installPhysics(pyodide, bindings, wasm) {
  const { memory } = await bindings.default({ module_or_path: wasm });
  bindRapier(bindings, memory);
  const createWorld = (snapshot, staleColliders) => new World(snapshot, staleColliders);
  const memorySize = () => memory.buffer.byteLength;
  pyodide.registerJsModule("cubelet_rapier", { ...shapes, createWorld, memorySize, shareNumbers });
}
