// Runs pytest under Pyodide on this checkout. The arguments are pytest's, with paths from the checkout's root.

import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import rapier from "@dimforge/rapier3d-compat";
import { loadPyodide } from "pyodide";

import { installPhysics } from "../../cubelet_core/browser/page/physics.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

const pyodide = await loadPyodide({ env: { HYPOTHESIS_STORAGE_DIRECTORY: "/tmp/hypothesis" } });
const wheels = new Map(
  ["web/wheels/engine", "web/wheels/test"].flatMap((folder) =>
    readdirSync(join(root, folder)).map((name) => [name, join(root, folder, name)]),
  ),
);
await pyodide.loadPackage([...wheels.values()], { messageCallback() {} });
await installPhysics(pyodide, rapier);

const corpus = join(root, "../shared/corpus");
if (existsSync(corpus)) {
  pyodide.mountNodeFS("/shared/corpus", corpus);
}
pyodide.mountNodeFS("/checkout", root);
pyodide.mountNodeFS("/kernels", realpathSync(join(root, "build/wasm/lib")));
pyodide.FS.chdir("/checkout");
mkdirSync(join(root, "build/wasm/pycache"), { recursive: true });
pyodide.runPython(`
import sys
from importlib.util import spec_from_file_location
from pathlib import Path

class Kernels:
    def find_spec(name, *rest):
        file = Path("/kernels", name.replace(".", "/") + ".abi3.so")
        return spec_from_file_location(name, file) if file.exists() else None

sys.meta_path.append(Kernels)
sys.pycache_prefix, sys.dont_write_bytecode = "/checkout/build/wasm/pycache", False
`);
const options = ["-p", "no:cacheprovider", "--capture=sys", ...process.argv.slice(2)];
process.exitCode = pyodide.pyimport("builtins").int(pyodide.pyimport("pytest").main(pyodide.toPy(options)));
