// The browser's own decoders, in place of the libraries that have no build for WebAssembly.
// cubelet_core/assets/page/ is the other half.

import { addFont, drawGlyph, fontMetrics, loadFont, measureGlyph } from "./glyphs.js";
import { copyPicture, encodeJpeg, loadPicture, unfilter } from "./pictures.js";
import site from "./site.js";

const FONTS = "/fonts";

export async function loadDecoders(pyodide) {
  const { pending } = pyodide.pyimport("cubelet_core.assets.page.ahead");

  // Makes the files below a folder of Python's ready to load. Call it again when more have arrived there.
  async function prepare(folder) {
    const loading = [];
    for (const each of pending(folder)) {
      const [key, isFont, bytes] = each.toJs();
      loading.push(isFont ? loadFont(key, bytes) : loadPicture(key, bytes));
      each.destroy();
    }
    await Promise.allSettled(loading); // Python reports a damaged one when it is asked for
  }

  await Promise.all([FONTS, site.root].map(prepare));
  return { addFont, copyPicture, drawGlyph, encodeJpeg, fontMetrics, measureGlyph, prepare, unfilter };
}
