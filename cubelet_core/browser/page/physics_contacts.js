// The contacts of the last step, and the shape casts of CCD.

import { dot, indexOf, rapier, scratch, sharedNumbers, transformPoint, vector, withRotation } from "./physics_raw.js";

export class Contacts {
  #world;

  constructor(world) {
    this.#world = world;
  }

  // Of the colliders whose indices are shared. Each manifold gives two indices, a point, a normal and an impulse.
  find(count, contactDistance) {
    const { colliders, sets } = this.#world;
    const [rows, visited] = [[], new Set()];
    for (const index of sharedNumbers().subarray(0, count)) {
      const { handle } = colliders[index];
      const others = [];
      visited.add(handle);
      sets.narrowPhase.contact_pairs_with(handle, (other) => void (visited.has(other) || others.push(other)));
      for (const other of others) this.#addPair(rows, sets.narrowPhase.contact_pair(handle, other), contactDistance);
    }
    return Float64Array.from(rows);
  }

  // As `TimeOfImpact` in cubelet_core/physics/ccd.py.
  timeOfImpact(bodyIndex, targetIndex, maxPenetration, ...travel) {
    const world = this.#world;
    const { broadPhase, narrowPhase, bodies, colliders } = world.sets;
    const [body, target] = [world.bodies[bodyIndex], world.bodies[targetIndex]];
    if (world.joints.disablesContacts(body, target)) return 1;
    const isOfTarget = (handle) => world.colliderOf(handle).body === target;
    let fraction = 1;
    for (const { handle, shape, pose } of body.colliders) {
      const start = travel.map((along, axis) => pose[axis] - along);
      const filter = [0, colliders.coCollisionGroups(handle), undefined, undefined, isOfTarget];
      const hit = withRotation(pose, (rotation) => {
        const cast = [vector(0, start), rotation, vector(1, travel), shape, 0, fraction, false];
        return broadPhase.castShape(narrowPhase, bodies, colliders, ...cast, ...filter);
      });
      if (!hit) continue;
      hit.getComponents(scratch); // the time, a point on each shape, and a normal out of each
      hit.free();
      if (-dot(scratch.subarray(7), travel) * (1 - scratch[0]) > maxPenetration) fraction = scratch[0];
    }
    return fraction;
  }

  #addPair(rows, pair, contactDistance) {
    const [a, b] = [this.#world.colliderOf(pair.collider1()), this.#world.colliderOf(pair.collider2())];
    const manifolds = Array.from({ length: pair.numContactManifolds() }, (_, n) => pair.contactManifold(n));
    if (a && b && manifolds.some((manifold) => manifold.num_solver_contacts())) {
      const isOnB = a.body?.isDynamic; // the point is on the surface that does not give way
      for (const manifold of manifolds) {
        const [local, impulse] = meanContact(manifold, isOnB, contactDistance);
        if (!local) continue;
        const point = worldPoint(isOnB ? b : a, isOnB ? manifold.subshape2() : manifold.subshape1(), local);
        manifold.normal(scratch);
        rows.push(indexOf(a.handle), indexOf(b.handle), ...point, ...scratch.subarray(0, 3), impulse);
      }
    }
    for (const raw of [...manifolds, pair]) raw.free();
  }
}

// The mean of a manifold's points, weighted by their impulses, and the sum of those.
function meanContact(manifold, isOnSecond, contactDistance) {
  const sum = [0, 0, 0];
  let [weights, impulses] = [0, 0];
  for (let n = 0; n < manifold.num_contacts(); n++) {
    const impulse = manifold.contact_impulse(n);
    if (impulse <= 0 && manifold.contact_dist(n) >= contactDistance) continue;
    if (isOnSecond) manifold.contact_local_p2(n, scratch);
    else manifold.contact_local_p1(n, scratch);
    const weight = impulse + 1e-30;
    for (let axis = 0; axis < 3; axis++) sum[axis] += weight * scratch[axis];
    weights += weight;
    impulses += impulse;
  }
  return weights ? [sum.map((along) => along / weights), impulses] : [];
}

// A point on a compound is in the space of one of its boxes.
function worldPoint({ shape, pose }, subshape, local) {
  if (shape.shapeType() !== rapier.RawShapeType.Compound) return transformPoint(pose, local);
  const center = shape.compoundTranslation(subshape);
  const { x, y, z } = center;
  center.free();
  return transformPoint(pose, [local[0] + x, local[1] + y, local[2] + z]);
}
