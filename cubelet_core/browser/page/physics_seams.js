// Hides the seams between tiles. Rapier's bindings cannot change a contact, but they can drop a whole pair.

import { PREDICTION_DISTANCE } from "./physics_parameters.js";
import { dot, indexOf, rapier, scratch, vector, withRotation } from "./physics_raw.js";

const UPRIGHT = 0.99999; // the cosine up to which a contact's normal is the floor's

// A hook for one step. `isGhost` takes a tile's index, a point on the tile and a normal out of it.
export function seamFilter(world, isGhost) {
  const dropped = new Set();
  return (first, second) => {
    const [a, b] = [world.colliderOf(first), world.colliderOf(second)];
    const [tile, other] = a.tileNormal ? [a, b] : [b, a];
    const pair = indexOf(first) * world.colliders.length + indexOf(second);
    // Rapier asks again when it sweeps a fast body, which may by then be over this tile.
    if (tile.tileNormal && !dropped.has(pair) && touchesHiddenEdge(tile, other, isGhost)) {
      dropped.add(pair);
      return null;
    }
    return rapier.SolverFlags.COMPUTE_IMPULSE;
  };
}

function touchesHiddenEdge(tile, other, isGhost) {
  const [own, theirs] = [tile.pose, other.pose];
  const contact = withRotation(own, (first) =>
    withRotation(theirs, (second) =>
      tile.shape.contactShape(vector(0, own), first, other.shape, vector(1, theirs), second, 2 * PREDICTION_DISTANCE),
    ),
  );
  if (!contact) return false;
  contact.getComponents(scratch); // the distance, a point on each shape, and a normal out of each
  contact.free();
  const [point, normal] = [scratch.slice(1, 4), scratch.slice(7, 10)];
  return dot(normal, tile.tileNormal) <= UPRIGHT && isGhost(indexOf(tile.handle), ...point, ...normal);
}
