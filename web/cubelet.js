// Cubelet's voxel core for JavaScript. cubelet.d.ts documents it.

import { loadPyodide } from "pyodide";

import { numpyWheel, sources } from "./dist/python.js";

const SOURCE_FOLDER = "/cubelet";

let starting;
let bridge;
// Each wrapper's Python object. Pyodide releases it once the wrapper is collected.
const handles = new WeakMap();

export class CubeletError extends Error {
  constructor(kind, message) {
    super(message);
    this.name = "CubeletError";
    this.kind = kind;
  }
}

export function init(options = {}) {
  starting ??= start(options).catch((error) => {
    starting = undefined; // so that a failed download can be tried again
    throw error;
  });
  return starting;
}

async function start(options) {
  const pyodide = options.pyodide ?? (await loadPyodide());
  const problems = [];
  if (!pyodide.loadedPackages.numpy) {
    await pyodide.loadPackage(options.numpy ?? locate(numpyWheel), {
      messageCallback() {},
      errorCallback: (message) => problems.push(message),
    });
  }
  if (!pyodide.loadedPackages.numpy) {
    throw new Error(`NumPy could not be loaded: ${problems.join(" ")}`);
  }
  for (const [name, text] of Object.entries(sources)) {
    const path = `${SOURCE_FOLDER}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, text);
  }
  pyodide.pyimport("sys").path.append(SOURCE_FOLDER);
  bridge = pyodide.pyimport("cubelet_bridge").call;
}

// Under Node, Pyodide wants a path and not a file URL.
function locate(url) {
  return url.protocol === "file:" ? decodeURIComponent(url.pathname) : url.href;
}

// Arrays come back as copies, so they stay valid when WebAssembly's memory grows.
function call(name, ...args) {
  if (!bridge) {
    throw new Error("call `await init()` first");
  }
  const outcome = bridge(name, ...args);
  try {
    const [result, error] = outcome.toJs({ dict_converter: Object.fromEntries });
    if (error) {
      throw new CubeletError(...error);
    }
    return result;
  } finally {
    outcome.destroy();
  }
}

function handleOf(wrapper, kind) {
  if (!(wrapper instanceof kind && handles.has(wrapper))) {
    throw new TypeError(`expected a ${kind.name} that has not been freed`);
  }
  return handles.get(wrapper);
}

function wrap(kind, handle, fields = {}) {
  const wrapper = Object.freeze(Object.assign(new kind(), fields));
  handles.set(wrapper, handle);
  return wrapper;
}

function wrapBox([box, cube, sizeX, sizeY, sizeZ, depth]) {
  return wrap(WasmCubeBox, box, { cube: wrap(WasmCube, cube), sizeX, sizeY, sizeZ, depth });
}

function release(wrapper) {
  handles.get(wrapper)?.destroy();
  handles.delete(wrapper);
}

export class WasmCube {
  static empty() {
    return wrap(WasmCube, call("empty"));
  }

  get(x, y, z, depth) {
    return call("get", handleOf(this, WasmCube), x, y, z, depth);
  }

  equals(other) {
    return call("equals", handleOf(this, WasmCube), handleOf(other, WasmCube));
  }

  toBox(depth) {
    return wrapBox(call("to_box", handleOf(this, WasmCube), depth));
  }

  free() {
    release(this);
  }
}

export class WasmCubeBox {
  placeIn(target, targetDepth, x, y, z, scale = 0, turns = 0) {
    const [box, cube] = [handleOf(this, WasmCubeBox), handleOf(target, WasmCube)];
    return wrap(WasmCube, call("place_in", box, cube, targetDepth, x, y, z, scale, turns));
  }

  voxels() {
    return call("voxels", handleOf(this, WasmCubeBox));
  }

  mesh({ ambientOcclusion = true } = {}) {
    return call("mesh", handleOf(this, WasmCubeBox), ambientOcclusion);
  }

  free() {
    release(this.cube);
    release(this);
  }
}

export function loadVoxBox(bytes) {
  if (!(bytes instanceof Uint8Array)) {
    throw new TypeError("expected a .vox file's bytes, as a Uint8Array");
  }
  // A plain view, since Pyodide does not know subclasses such as Node's Buffer.
  return wrapBox(call("load", new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length)));
}
