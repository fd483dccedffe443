import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { loadPyodide } from "pyodide";

import { CubeletError, WasmCube, init, loadVoxBox } from "cubelet-voxels";

const RED = 0xff0000ff;
const BLUE = 0xffff0000;

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const chunk = (id, content, children = Buffer.alloc(0)) =>
  Buffer.concat([Buffer.from(id), words(content.length, children.length), content, children]);

// Each voxel is x, y, z with Z up, and 1 for red or 2 for blue.
function vox(size, ...voxels) {
  const children = Buffer.concat([
    chunk("SIZE", words(...size)),
    chunk("XYZI", Buffer.concat([words(voxels.length), Buffer.from(voxels.flat())])),
    chunk("RGBA", words(RED, BLUE, ...Array(254).fill(0))),
  ]);
  return Buffer.concat([Buffer.from("VOX "), words(150), chunk("MAIN", Buffer.alloc(0), children)]);
}

const TWO = vox([2, 3, 5], [0, 2, 0, 1], [1, 0, 4, 2]);

// By the divergence theorem, so it is right only for a closed mesh that is wound counter-clockwise.
function volume({ positions, indices }) {
  let sum = 0;
  for (let i = 0; i < indices.length; i += 3) {
    const [a, b, c] = [...indices.subarray(i, i + 3)].map((vertex) => positions.subarray(3 * vertex));
    for (const [x, y, z] of [[0, 1, 2], [1, 2, 0], [2, 0, 1]]) sum += a[x] * (b[y] * c[z] - b[z] * c[y]);
  }
  return sum / 6;
}

test("nothing works before init, which can be tried again", async () => {
  assert.throws(() => loadVoxBox(TWO), /await init\(\)/);
  const pyodide = await loadPyodide();
  await assert.rejects(init({ pyodide, numpy: "/missing/numpy-2-py3-none-any.whl" }), /NumPy could not/);
  await init();
  assert.equal(init(), init());
});

test("a box has the file's size, with Y up", () => {
  const box = loadVoxBox(TWO);
  assert.deepEqual([box.sizeX, box.sizeY, box.sizeZ, box.depth], [2, 5, 3, 3]);
  assert.deepEqual([box.cube.get(0, 0, 0, 3), box.cube.get(1, 4, 2, 3), box.cube.get(1, 0, 0, 3)], [RED, BLUE, 0]);
  assert.deepEqual(box.voxels(), {
    cells: Int32Array.of(0, 0, 0, 1, 4, 2),
    colors: Uint8Array.of(255, 0, 0, 255, 0, 0, 255, 255),
  });
});

test("placeIn turns the model about +Y, and keeps it in the low corner", () => {
  const box = loadVoxBox(TWO);
  const cellsAfter = (turns) => box.placeIn(WasmCube.empty(), 5, 10, 0, 20, 0, turns).toBox(5).voxels().cells;
  const sorted = (cells) => [cells.slice(0, 3).join(), cells.slice(3).join()].sort();
  // A quarter turn takes (x, z) to (z, sizeX - 1 - x).
  assert.deepEqual(sorted(cellsAfter(1)), ["10,0,21", "12,4,20"]);
  assert.deepEqual(sorted(cellsAfter(2)), ["10,4,20", "11,0,22"]);
  assert.deepEqual(cellsAfter(-1), cellsAfter(3));
  assert.throws(() => cellsAfter(0.5), { kind: "InvalidValueError" });
});

test("placeIn moves and scales the model, and leaves its target alone", () => {
  const [box, empty] = [loadVoxBox(TWO), WasmCube.empty()];
  const once = box.placeIn(empty, 20, 1_000_000, 7, 9);
  const twice = box.placeIn(once, 20, 0, 0, 0, 1);
  assert.equal(twice.get(1_000_001, 11, 11, 20), BLUE);
  assert.equal(twice.get(3, 9, 5, 20), BLUE);
  assert.equal(twice.toBox(20).voxels().cells.length / 3, 2 + 2 * 8);
  assert.ok(empty.equals(WasmCube.empty()) && !once.equals(twice));
});

test("a mesh is typed arrays around the voxels", () => {
  const mesh = loadVoxBox(vox([2, 1, 1], [0, 0, 0, 1], [1, 0, 0, 1])).mesh();
  const kinds = [mesh.positions, mesh.colors, mesh.indices].map((array) => array.constructor);
  assert.deepEqual(kinds, [Float32Array, Float32Array, Uint32Array]);
  assert.deepEqual([mesh.positions.length, mesh.indices.length, volume(mesh)], [8 * 3, 12 * 3, 2]);
  assert.deepEqual([...mesh.colors], Array(8).fill([1, 0, 0, 1]).flat());
  assert.deepEqual(WasmCube.empty().toBox(4).mesh().indices, new Uint32Array());
});

test("a sample's mesh encloses its voxels, and has darker corners unless asked", () => {
  const box = loadVoxBox(readFileSync(new URL("../../scenes/samples/assets/voxels/cottage.vox", import.meta.url)));
  const [shaded, plain] = [box.mesh(), box.mesh({ ambientOcclusion: false })];
  const count = box.voxels().cells.length / 3;
  assert.deepEqual([volume(shaded), volume(plain)], [count, count]);
  assert.ok(new Set(shaded.colors).size > new Set(plain.colors).size);
});

test("bad input throws a CubeletError with the cause alone", () => {
  const [box, empty] = [loadVoxBox(TWO), WasmCube.empty()];
  const refused = (kind) => (error) =>
    error instanceof CubeletError && error.kind === kind && !error.message.includes("Traceback");
  assert.throws(() => loadVoxBox(TWO.subarray(0, 40)), refused("AssetError"));
  assert.throws(() => box.placeIn(empty, 21, 0, 0, 0), refused("LimitError"));
  for (const odd of [0.5, NaN, "1", null, undefined, {}]) {
    assert.throws(() => box.placeIn(empty, 8, odd, 0, 0), refused("InvalidValueError"));
    assert.throws(() => empty.toBox(odd), refused("InvalidValueError"));
    assert.throws(() => empty.get(0, odd, 0, 3), refused("InvalidValueError"));
  }
  assert.throws(() => loadVoxBox("castle.vox"), TypeError);
  assert.throws(() => box.placeIn(box, 8, 0, 0, 0), TypeError);
});

test("what is freed cannot be used, and what came from it can", () => {
  const box = loadVoxBox(TWO);
  const [mesh, placed] = [box.mesh(), box.placeIn(WasmCube.empty(), 3, 0, 0, 0)];
  box.free();
  box.free();
  assert.throws(() => box.mesh(), /freed/);
  assert.throws(() => box.cube.get(0, 0, 0, 3), /freed/);
  assert.deepEqual([volume(mesh), placed.get(0, 0, 0, 3)], [2, RED]);
});
