// Runs pytest under Pyodide on this checkout. The arguments are pytest's, with paths from the checkout's root.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { loadPyodide } from "pyodide";

const root = fileURLToPath(new URL("../..", import.meta.url));
const wheels = join(root, "web/wheels");

const pyodide = await loadPyodide({ env: { HYPOTHESIS_STORAGE_DIRECTORY: "/tmp/hypothesis" } });
const files = readdirSync(wheels).filter((name) => name.endsWith(".whl"));
await pyodide.loadPackage(files.map((name) => join(wheels, name)), { messageCallback() {} });

const corpus = join(root, "../shared/corpus");
if (existsSync(corpus)) {
  pyodide.mountNodeFS("/shared/corpus", corpus);
}
pyodide.mountNodeFS("/checkout", root);
pyodide.FS.chdir("/checkout");
pyodide.runPython("import sys; sys.dont_write_bytecode = True");
const options = ["-p", "no:cacheprovider", "--capture=sys", ...process.argv.slice(2)];
process.exitCode = pyodide.pyimport("builtins").int(pyodide.pyimport("pytest").main(pyodide.toPy(options)));
