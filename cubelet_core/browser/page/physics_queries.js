// Rays and overlaps, for cubelet_core/physics/rapier_js/queries.py.
//
// Rapier's broad phase learns of new and moved colliders only in a step, and a step for a query's sake would
// change what follows. So until the next one, queries find those stale colliders as copies in a second world.

import { integrationParameters } from "./physics_parameters.js";
import { indexOf, scratch, sharedNumbers, vector, withRotation } from "./physics_raw.js";
import { Sets } from "./physics_sets.js";

const RAY = 8; // numbers: the origin, the direction, the length and the groups

export class Queries {
  #world;
  #stale = new Set();
  #uncopied = new Set();
  #copies = new Map(); // by collider, the handle of its copy
  #originals = []; // by the index of that handle
  #second;

  constructor(world) {
    this.#world = world;
  }

  markStale(collider) {
    this.forget(collider);
    this.#stale.add(collider);
    this.#uncopied.add(collider);
  }

  forget(collider) {
    if (this.#copies.has(collider)) this.#second.removeCollider(this.#copies.get(collider));
    for (const table of [this.#stale, this.#uncopied, this.#copies]) table.delete(collider);
  }

  forgetStale() {
    if (!this.#stale.size && !this.#second) return;
    this.#second?.free();
    this.#second = undefined;
    this.#originals = [];
    for (const table of [this.#stale, this.#uncopied, this.#copies]) table.clear();
  }

  staleColliders() {
    return Array.from(this.#stale, ({ handle }) => indexOf(handle));
  }

  // Each shared ray begins afterwards with the index of the collider that it hits or -1, the distance and the normal.
  castRays(count) {
    const [places, numbers] = [this.#places(), sharedNumbers()];
    for (let at = 0; at < RAY * count; at += RAY) {
      const [origin, direction] = [vector(0, numbers, at), vector(1, numbers, at + 3)];
      let length = numbers[at + 6];
      numbers[at] = -1;
      for (const place of places) {
        const hit = castRay(place, origin, direction, length, numbers[at + 7]);
        if (!hit) continue;
        numbers[at] = indexOf(place.colliderOf(hit.colliderHandle()).handle);
        numbers[at + 1] = length = hit.time_of_impact();
        hit.normal(scratch);
        hit.free();
        for (let axis = 0; axis < 3; axis++) numbers[at + 2 + axis] = scratch[axis];
      }
    }
  }

  // Each shared low and high corner begins afterwards with whether a fixed or kinematic body may be between them.
  nearScenery(count) {
    const [places, numbers] = [this.#places(), sharedNumbers()];
    for (let at = 0; at < 6 * count; at += 6) {
      const halves = [0, 1, 2].map((axis) => (numbers[at + 3 + axis] - numbers[at + axis]) / 2);
      const center = halves.map((half, axis) => numbers[at + axis] + half);
      const box = [vector(0, center), vector(1, halves)];
      let isNear = false;
      for (const { sets, colliderOf } of places) {
        const goesOn = (handle) => !(isNear ||= colliderOf(handle).body?.isDynamic === false);
        const { broadPhase, narrowPhase, bodies, colliders } = sets;
        broadPhase.collidersWithAabbIntersectingAabb(narrowPhase, bodies, colliders, ...box, goesOn);
      }
      numbers[at] = isNear;
    }
  }

  // The indices of the colliders that a shape intersects.
  overlaps(shape, groups, ...pose) {
    const found = [];
    for (const { sets, colliderOf, isCurrent } of this.#places()) {
      const note = (handle) => found.push(indexOf(colliderOf(handle).handle)) > 0;
      withRotation(pose, (rotation) => {
        const query = [vector(0, pose), rotation, shape, note, 0, groups, undefined, undefined, isCurrent];
        sets.broadPhase.intersectionsWithShape(sets.narrowPhase, sets.bodies, sets.colliders, ...query);
      });
    }
    return Float64Array.from(found);
  }

  // The worlds to look in. `isCurrent`, where there is one, tells which of their colliders count.
  #places() {
    const { sets } = this.#world;
    const colliderOf = (handle) => this.#world.colliderOf(handle);
    if (!this.#stale.size) return [{ sets, colliderOf }];
    if (this.#uncopied.size) this.#copyStale();
    return [
      { sets, colliderOf, isCurrent: (handle) => !this.#stale.has(colliderOf(handle)) },
      { sets: this.#second, colliderOf: (handle) => this.#originals[indexOf(handle)] },
    ];
  }

  #copyStale() {
    this.#second ??= new Sets();
    for (const collider of this.#uncopied) {
      const groups = this.#world.sets.colliders.coCollisionGroups(collider.handle);
      const copy = this.#second.createCollider(collider.shape, collider.pose, groups, 0, 0);
      this.#copies.set(collider, copy);
      this.#originals[indexOf(copy)] = collider;
    }
    this.#uncopied.clear();
    this.#second.step(integrationParameters(true));
  }
}

// The first hit with a collider that the ray does not start in.
function castRay({ sets, isCurrent }, origin, direction, length, groups) {
  const { broadPhase, narrowPhase, bodies, colliders } = sets;
  const around = [];
  for (let wanted = isCurrent; ; ) {
    const hit = broadPhase.castRayAndGetNormal(
      narrowPhase, bodies, colliders, origin, direction, length, true, 0, groups, around[0], undefined, wanted,
    );
    if (!hit || hit.time_of_impact() > 0) return hit;
    around.push(hit.colliderHandle());
    hit.free();
    if (around.length > 1) wanted = (handle) => !around.includes(handle) && (isCurrent?.(handle) ?? true);
  }
}
