// Runs pytest under Pyodide on this checkout. The arguments are pytest's, with paths from the checkout's root.
// Without any, it runs all the tests that are meant for Pyodide, in two processes.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { loadPyodide } from "pyodide";

import { installPhysics } from "../../cubelet_core/browser/page/physics.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

const inFolder = (folder, ...names) => names.map((name) => `tests/${folder}/test_${name}.py`);
const HALVES = [
  [
    ...["tests/physics", "tests/navigation"],
    ...inFolder("controls", "character", "drone", "replay", "vehicle"),
    ...inFolder("systems", "fields", "fields_colliding"),
    ...inFolder("app", "snapshots"),
  ],
  [
    ...["tests/geometry", "tests/voxel", "tests/raster", "tests/animation"],
    ...inFolder("sprites", "particles"),
    ...inFolder("systems", "bounds", "pivot", "tight_bounds", "transform"),
  ],
];

const FIND_KERNELS = `
import sys
from importlib.util import spec_from_file_location
from pathlib import Path

class Kernels:
    def find_spec(name, *rest):
        file = Path("/kernels", name.replace(".", "/") + ".abi3.so")
        return spec_from_file_location(name, file) if file.exists() else None

sys.meta_path.append(Kernels)
sys.pycache_prefix, sys.dont_write_bytecode = "/checkout/build/wasm/pycache", False
`;

async function runPytest(args) {
  const pyodide = await loadPyodide({ env: { HYPOTHESIS_STORAGE_DIRECTORY: "/tmp/hypothesis" } });
  const wheels = new Map(
    ["web/wheels/engine", "web/wheels/test"].flatMap((folder) =>
      readdirSync(join(root, folder)).map((name) => [name, join(root, folder, name)]),
    ),
  );
  await pyodide.loadPackage([...wheels.values()], { messageCallback() {} });

  const rapier = (name) => readFileSync(join(root, "web/node_modules/@dimforge/rapier3d-simd-compat/dist", name));
  const bindings = await import(`data:text/javascript;base64,${rapier("rapier_wasm3d.js").toString("base64")}`);
  await installPhysics(pyodide, bindings, rapier("rapier_wasm3d_bg.wasm"));

  const corpus = join(root, "../shared/corpus");
  if (existsSync(corpus)) {
    pyodide.mountNodeFS("/shared/corpus", corpus);
  }
  pyodide.mountNodeFS("/checkout", root);
  pyodide.mountNodeFS("/kernels", realpathSync(join(root, "build/wasm/lib")));
  pyodide.FS.chdir("/checkout");
  mkdirSync(join(root, "build/wasm/pycache"), { recursive: true });
  pyodide.runPython(FIND_KERNELS);
  const options = ["-p", "no:cacheprovider", "--capture=sys", ...args];
  return pyodide.pyimport("builtins").int(pyodide.pyimport("pytest").main(pyodide.toPy(options)));
}

// Its report is printed in one piece, so that two do not mix.
function runInProcess(paths) {
  const args = [fileURLToPath(import.meta.url), "-rfEs", ...paths];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { maxBuffer: Infinity }, (error, output, errors) => {
      process.stdout.write(output + errors);
      resolve(error ? 1 : 0);
    }),
  );
}

const args = process.argv.slice(2);
process.exitCode = args.length ? await runPytest(args) : Math.max(...(await Promise.all(HALVES.map(runInProcess))));
