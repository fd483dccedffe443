// The raw sets that make up one of Rapier's worlds.

import { IDENTITY, rapier, vector, withRotation, ZERO } from "./physics_raw.js";

const ALL_GROUPS = 0xffffffff;

export class Sets {
  #world;
  #events = new rapier.EventQueue(true); // it stays empty, but hooks are called only in a step that has one

  constructor(snapshot) {
    const world = snapshot ? rapier.World.restoreSnapshot(snapshot) : new rapier.World(rapier.VectorOps.zeros());
    this.#world = world;
    this.islands = world.islands.raw;
    this.broadPhase = world.broadPhase.raw;
    this.narrowPhase = world.narrowPhase.raw;
    this.bodies = world.bodies.raw;
    this.colliders = world.colliders.raw;
    this.softBodies = world.softBodies.raw;
    this.joints = world.impulseJoints.raw;
    this.multibodyJoints = world.multibodyJoints.raw;
  }

  set gravity([x, y, z]) {
    this.#world.gravity = { x, y, z };
  }

  // Without a `parent`, the pose is in the world.
  createCollider(shape, pose, groups, friction, restitution, parent) {
    const { Multiply } = rapier.CoefficientCombineRule; // of square roots, which is the geometric mean
    const massless = [rapier.MassPropsMode.Density, 0, ZERO, ZERO, IDENTITY, 0];
    const surface = [Math.sqrt(friction), Math.sqrt(restitution), Multiply, Multiply];
    const filters = [false, groups, ALL_GROUPS, rapier.ActiveCollisionTypes.DEFAULT, 0, 0, 0, 0];
    const owner = [parent !== undefined, parent ?? 0, this.bodies];
    return withRotation(pose, (rotation) =>
      this.colliders.createCollider(true, shape, vector(0, pose), rotation, ...massless, ...surface, ...filters, ...owner),
    );
  }

  removeCollider(handle) {
    this.colliders.remove(handle, this.islands, this.bodies, this.softBodies, true);
  }

  removeBody(handle) {
    this.bodies.remove(handle, this.islands, this.colliders, this.softBodies, this.joints, this.multibodyJoints);
  }

  // `filterContactPair` hears of the pairs with a collider that has that hook. It cannot use these sets.
  step(parameters, filterContactPair) {
    const { gravity, physicsPipeline, ccdSolver } = this.#world;
    const { islands, broadPhase, narrowPhase, bodies, colliders, softBodies, joints, multibodyJoints } = this;
    const down = vector(2, [gravity.x, gravity.y, gravity.z]);
    const all = [islands, broadPhase, narrowPhase, bodies, colliders, softBodies, joints, multibodyJoints, ccdSolver.raw];
    if (filterContactPair) {
      physicsPipeline.raw.stepWithEvents(down, parameters, ...all, this.#events.raw, this, filterContactPair, null);
    } else {
      physicsPipeline.raw.step(down, parameters, ...all);
    }
  }

  snapshot() {
    return this.#world.takeSnapshot();
  }

  free() {
    this.#world.free();
    this.#events.free();
  }
}
