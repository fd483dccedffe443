// Rapier holds a body's spin to 45° a step, which stops a ball of 10 cm from rolling faster than 2.4 m/s.
// Its bindings have no setter for `allow_fast_rotation`, so that is set in its memory.

import { indexOf, memory, rapier } from "./physics_raw.js";

// In bytes, for this version's SIMD build. For another, see which bytes `rbSetUserData` and `rbEnableCcd`
// change: the flag follows `ccd_enabled`.
const VERSION = "0.21.0";
const BODIES = 488; // in a RawRigidBodySet: the address of its bodies
const BODY_SIZE = 464;
const USER_DATA = 272;
const ALLOW_FAST_ROTATION = 438;

const MARK = 0x5a17c0de;

export function allowFastRotation(bodies, handle) {
  bodies.rbSetUserData(handle, MARK);
  const view = new DataView(memory.buffer);
  const body = view.getUint32((bodies.__wbg_ptr >>> 0) + BODIES, true) + BODY_SIZE * indexOf(handle);
  if (rapier.version() !== VERSION || view.getUint32(body + USER_DATA, true) !== MARK) {
    throw new Error(`The bodies of Rapier ${rapier.version()} are not laid out as expected.`);
  }
  view.setUint8(body + ALLOW_FAST_ROTATION, 1);
}
