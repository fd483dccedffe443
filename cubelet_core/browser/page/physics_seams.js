// Hides the seams between tiles. Rapier's bindings cannot change a contact, but they can drop a whole pair.

import { PREDICTION_DISTANCE } from "./physics_parameters.js";
import { dot, indexOf, scratch, vector, withRotation } from "./physics_raw.js";

const UPRIGHT = 0.99999; // the cosine up to which a contact's normal is the floor's
// In metres. Shapes that only just touch have no one normal, so a body is tested as if it were so much lower,
// and then so much nearer. Until it is well over a tile, that gives the normal of the edge.
const SINKING = 0.002;
const NEARING = 0.0005;
const COMPUTE_IMPULSE = 1; // of `SolverFlags`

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
    return COMPUTE_IMPULSE;
  };
}

function touchesHiddenEdge(tile, other, isGhost) {
  const [own, theirs] = [tile.pose, other.pose];
  const towards = [0, 1, 2].map((axis) => own[axis] - theirs[axis]);
  const nearing = NEARING / (Math.hypot(...towards) || 1);
  for (let axis = 0; axis < 3; axis++) theirs[axis] += nearing * towards[axis] - SINKING * tile.tileNormal[axis];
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
