// The browser's own decoders, in place of the libraries that have no build for WebAssembly.

export async function loadDecoders(pyodide) {
  return {};
}
