// Rapier's own build for JavaScript.

import { blobUrl } from "./packs.js";

const RAPIER = "/lib/rapier.mjs";

// A site without bodies has no Rapier.
export async function loadPhysics(pyodide) {
  if (!pyodide.FS.analyzePath(RAPIER).exists) return;
  const { default: rapier } = await import(blobUrl(pyodide.FS.readFile(RAPIER), "text/javascript"));
  await rapier.init();
  pyodide.registerJsModule("cubelet_rapier", rapier);
}
