// Rapier's integration parameters, as cubelet_core/physics/rapier/engine.py sets them.
//
// The bindings have no setters for most of them. They are all in a world's snapshot, so they are changed there.

import { rapier } from "./physics_raw.js";
import { deserialize, Sets } from "./physics_sets.js";

export const PREDICTION_DISTANCE = 0.02; // metres: colliders that are closer have contacts

// A body's sleep threshold has no setter either, but counts in this unit, and ours is half of Rapier's.
const LENGTH_UNIT = 0.5;
// In metres or m/s, with their offsets in bytes from the first. All but the greatest speed are Rapier's own.
const LENGTHS = [
  { name: "allowed linear error", offset: 0, value: 0.005 },
  { name: "max corrective velocity", offset: 4, value: 3 },
  { name: "prediction distance", offset: 8, value: PREDICTION_DISTANCE },
  { name: "max linear velocity", offset: 12, value: 2e6, standard: 400 },
  { name: "contact recycle distance", offset: 50, value: 0.05 },
];
const CONTACT_CLUSTERING = 48;
const CONTACT_RECYCLING = 49;
const WARMSTART_JOINTS = 55;

const made = new Map();

// Raw parameters that all worlds share. Each sets `dt` before it steps.
export function integrationParameters(isRecycling) {
  if (!made.has(isRecycling)) made.set(isRecycling, makeParameters(isRecycling));
  return made.get(isRecycling);
}

function makeParameters(isRecycling) {
  const bytes = emptySnapshot();
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const lengthAt = (at) => (at + 4 <= bytes.length ? view.getFloat32(at, true) : NaN);
  const start = bytes.findIndex((_, at) =>
    LENGTHS.every(({ offset, value, standard = value }) => lengthAt(at + offset) === Math.fround(standard)),
  );
  if (start < 0) throw new Error(`The parameters of Rapier ${rapier.version()} are not laid out as expected.`);
  for (const { offset, value } of LENGTHS) view.setFloat32(start + offset, value / LENGTH_UNIT, true);
  bytes[start + CONTACT_CLUSTERING] = false; // it keeps boxes on meshes trembling
  bytes[start + CONTACT_RECYCLING] = isRecycling;
  bytes[start + WARMSTART_JOINTS] = true;

  const world = deserialize(bytes);
  const parameters = world.takeIntegrationParameters();
  world.free();
  parameters.lengthUnit = LENGTH_UNIT;
  return parameters;
}

function emptySnapshot() {
  const [sets, parameters] = [new Sets(), new rapier.RawIntegrationParameters()];
  const bytes = sets.snapshot(parameters);
  sets.free();
  parameters.free();
  return bytes;
}
