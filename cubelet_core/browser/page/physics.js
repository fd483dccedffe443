// Rapier's own build for JavaScript, as the module that cubelet_core/physics/rapier_js/ imports.

import { blobUrl } from "./packs.js";
import { bindRapier, shareNumbers } from "./physics_raw.js";
import * as shapes from "./physics_shapes.js";
import { World } from "./physics_world.js";

const RAPIER = "/lib/rapier.mjs";

// A site without bodies has no Rapier.
export async function loadPhysics(pyodide) {
  if (!pyodide.FS.analyzePath(RAPIER).exists) return;
  const { default: rapier } = await import(blobUrl(pyodide.FS.readFile(RAPIER), "text/javascript"));
  await installPhysics(pyodide, rapier);
}

export async function installPhysics(pyodide, rapier) {
  await rapier.init();
  bindRapier(rapier);
  const createWorld = (snapshot, staleColliders) => new World(snapshot, staleColliders);
  pyodide.registerJsModule("cubelet_rapier", { ...shapes, createWorld, shareNumbers });
}
