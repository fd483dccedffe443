// Rapier's raw bindings, and the numbers that Python and JavaScript share. Its public classes wrap those bindings
// at the cost of several allocations a call. A pose is seven numbers: a position and a quaternion.

export let rapier, memory, ZERO, IDENTITY;
let vectors;

export const ORIGIN = [0, 0, 0, 0, 0, 0, 1];
export const scratch = new Float32Array(16); // Rapier's getters write here

export function bindRapier(bindings, itsMemory) {
  [rapier, memory] = [bindings, itsMemory];
  [ZERO, ...vectors] = Array.from({ length: 4 }, () => rapier.RawVector.zero());
  IDENTITY = rapier.RawRotation.identity();
}

// Three of `values` in one of the raw vectors that all calls use in turn. `slot` is 0, 1 or 2.
export function vector(slot, values, start = 0) {
  const raw = vectors[slot];
  raw.x = values[start];
  raw.y = values[start + 1];
  raw.z = values[start + 2];
  return raw;
}

// Gives `use` the rotation of a pose. A raw one cannot be changed, so each is made and freed.
export function withRotation(pose, use) {
  const raw = new rapier.RawRotation(pose[3], pose[4], pose[5], pose[6]);
  try {
    return use(raw);
  } finally {
    raw.free();
  }
}

const handleBits = new Float64Array(1);
const handleWords = new Uint32Array(handleBits.buffer);

// A handle is an index and a generation in the bits of a float. Python knows only the index.
export function indexOf(handle) {
  handleBits[0] = handle;
  return handleWords[0];
}

export function transformPoint([px, py, pz, i, j, k, w], [x, y, z]) {
  const [a, b, c] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)];
  return [px + x + w * a + j * c - k * b, py + y + w * b + k * a - i * c, pz + z + w * c + i * b - j * a];
}

export function compose(outer, inner) {
  const [, , , a, b, c, d] = outer;
  const [, , , i, j, k, w] = inner;
  return [
    ...transformPoint(outer, inner),
    d * i + a * w + b * k - c * j,
    d * j + b * w + c * i - a * k,
    d * k + c * w + a * j - b * i,
    d * w - a * i - b * j - c * k,
  ];
}

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

let array, buffer;

// `proxy` is of a NumPy array of float64.
export function shareNumbers(proxy) {
  buffer?.release();
  array?.destroy();
  array = proxy.copy();
  buffer = array.getBuffer("f64");
}

// A view of that array. It is good until Python next runs, since a memory that grows empties its views.
export function sharedNumbers() {
  if (!buffer.data.length) {
    buffer.release();
    buffer = array.getBuffer("f64");
  }
  return buffer.data;
}
