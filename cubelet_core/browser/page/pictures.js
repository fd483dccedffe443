// Pixels for cubelet_core/assets/page/images.py and png.py.

const bitmaps = new Map(); // by the key of their file's content

// Calls `use` with the bytes of a NumPy array, which it may change.
export function withBytes(array, use) {
  const buffer = array.getBuffer("u8");
  try {
    return use(buffer.data);
  } finally {
    buffer.release();
  }
}

export const newContext = (width, height) =>
  Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true });

export async function loadPicture(key, bytes) {
  if (bitmaps.has(key)) return;
  bitmaps.set(key, await createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" }));
}

// False if there is no such picture. A band at a time, since phones allow only small canvases.
export function copyPicture(key, pixels, width, height) {
  const bitmap = bitmaps.get(key);
  if (bitmap?.width !== width || bitmap.height !== height) return false;
  const band = Math.min(height, Math.ceil(2 ** 22 / width));
  const context = newContext(width, band);
  for (let top = 0; top < height; top += band) {
    context.drawImage(bitmap, 0, -top);
    const { data } = context.getImageData(0, 0, width, Math.min(band, height - top));
    withBytes(pixels, (bytes) => bytes.set(data, 4 * width * top));
  }
  return true;
}

// As Base64.
export function encodeJpeg(pixels, width, height) {
  const context = newContext(width, height);
  context.putImageData(new ImageData(withBytes(pixels, (bytes) => new Uint8ClampedArray(bytes)), width), 0, 0);
  return context.canvas.toDataURL("image/jpeg", 0.92).split(",")[1];
}

function paeth(left, above, corner) {
  const fromLeft = Math.abs(above - corner);
  const fromAbove = Math.abs(left - corner);
  const fromCorner = Math.abs(left + above - 2 * corner);
  return fromLeft <= fromAbove && fromLeft <= fromCorner ? left : fromAbove <= fromCorner ? above : corner;
}

// Undoes PNG's filters in place. A row of `stride` bytes starts with its filter's number; a pixel has `step`.
// Each byte depends on the one before it, which NumPy cannot express.
export function unfilter(rows, stride, step) {
  withBytes(rows, (bytes) => {
    let last = new Uint8Array(stride - 1);
    for (let start = 0; start < bytes.length; start += stride) {
      const filter = bytes[start];
      const row = bytes.subarray(start + 1, start + stride);
      for (let i = 0; filter && i < row.length; i++) {
        const left = i < step ? 0 : row[i - step];
        if (filter === 1) row[i] += left;
        else if (filter === 2) row[i] += last[i];
        else if (filter === 3) row[i] += (left + last[i]) >> 1;
        else row[i] += paeth(left, last[i], i < step ? 0 : last[i - step]);
      }
      last = row;
    }
  });
}
