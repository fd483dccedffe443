// Fonts and their glyphs, for cubelet_core/assets/page/glyphs.py. `families` is a list as CSS has it.

import { newContext, withBytes } from "./pictures.js";

const EM = 2000; // pixels; at this size, a browser's rounding of metrics does not matter
const faces = new Map(); // by the key of their file's content, which is also their family
const context = newContext(1, 1);

function faceOf(key, read) {
  if (!faces.has(key)) {
    faces.set(key, new FontFace(key, read()));
    document.fonts.add(faces.get(key));
  }
  return faces.get(key);
}

export const loadFont = (key, bytes) => faceOf(key, () => bytes).load();

// Whether it can be used now. One that was not loaded ahead can be only where the browser reads it at once.
export function addFont(key, data) {
  const face = faceOf(key, () => data.toJs());
  face.loaded.catch(() => {});
  return face.status === "loaded";
}

function measure(families, size, text) {
  context.font = `${size}px ${families}`;
  return context.measureText(text);
}

// As JSON, the ascent and the descent in ems.
export function fontMetrics(families) {
  const { fontBoundingBoxAscent, fontBoundingBoxDescent } = measure(families, EM, " ");
  return JSON.stringify([fontBoundingBoxAscent / EM, fontBoundingBoxDescent / EM]);
}

// As JSON, the advance and a box around the ink: its left and top from the pen, its width and its height.
export function measureGlyph(families, size, char) {
  const advance = Math.round((measure(families, EM, char).width * size) / EM); // whole pixels, as with hinting
  const ink = measure(families, size, char);
  const sides = ["Left", "Ascent", "Right", "Descent"].map((side) => Math.ceil(ink[`actualBoundingBox${side}`]));
  const [left, up, right, down] = sides;
  if (left + right <= 0) return JSON.stringify([advance, 0, 0, 0, 0]);
  return JSON.stringify([advance, -left - 1, -up - 1, left + right + 2, up + down + 2]);
}

export function drawGlyph(families, size, char, pixels, left, top, width, height) {
  Object.assign(context.canvas, { width, height }); // which also clears it
  Object.assign(context, { font: `${size}px ${families}`, fillStyle: "white" });
  context.fillText(char, -left, -top);
  const { data } = context.getImageData(0, 0, width, height);
  withBytes(pixels, (bytes) => bytes.set(data));
}
