// Compiles Python sources to Pyodide's bytecode. The argument is a folder: each KEY.json there has a module's
// path and text, and becomes KEY.pyc.

import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", process.argv[2]);
pyodide.runPython(`
import importlib.util, json, marshal, pathlib, warnings

warnings.simplefilter("ignore")
for job in pathlib.Path("/work").glob("*.json"):
    path, text = json.loads(job.read_text())
    code = compile(text, path, "exec", dont_inherit=True, optimize=2)  # docstrings would add a tenth to the download
    # The header has no time, which a module without its source does not need.
    job.with_suffix(".pyc").write_bytes(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
    job.unlink()
`);
