// The raw sets that make up one of Rapier's worlds.

import { IDENTITY, rapier, vector, withRotation, ZERO } from "./physics_raw.js";

const ALL_GROUPS = 0xffffffff;
const BY_DENSITY = 0; // of `MassPropsMode`
const MULTIPLY = 2; // of `CoefficientCombineRule`
const WITH_DYNAMIC_BODIES = 0b1111; // of `ActiveCollisionTypes`

export class Sets {
  #pipeline = new rapier.RawPhysicsPipeline();
  #ccdSolver = new rapier.RawCCDSolver();
  #events = new rapier.RawEventQueue(true); // it stays empty, but hooks are called only in a step that has one
  #all; // in the order in which Rapier takes them

  constructor(snapshot) {
    const saved = snapshot && deserialize(snapshot);
    this.gravity = saved?.takeGravity() ?? rapier.RawVector.zero();
    this.#all = [
      (this.islands = saved?.takeIslandManager() ?? new rapier.RawIslandManager()),
      (this.broadPhase = saved?.takeBroadPhase() ?? new rapier.RawBroadPhase()),
      (this.narrowPhase = saved?.takeNarrowPhase() ?? new rapier.RawNarrowPhase()),
      (this.bodies = saved?.takeBodies() ?? new rapier.RawRigidBodySet()),
      (this.colliders = saved?.takeColliders() ?? new rapier.RawColliderSet()),
      (this.softBodies = saved?.takeSoftBodies() ?? new rapier.RawSoftBodySet()),
      (this.joints = saved?.takeImpulseJoints() ?? new rapier.RawImpulseJointSet()),
      (this.multibodyJoints = saved?.takeMultibodyJoints() ?? new rapier.RawMultibodyJointSet()),
    ];
    saved?.free();
  }

  // Without a `parent`, the pose is in the world.
  createCollider(shape, pose, groups, friction, restitution, parent) {
    const options = [
      ...[BY_DENSITY, 0, ZERO, ZERO, IDENTITY, 0], // no mass: the body has it
      ...[Math.sqrt(friction), Math.sqrt(restitution), MULTIPLY, MULTIPLY], // which gives the geometric mean
      ...[false, groups, ALL_GROUPS, WITH_DYNAMIC_BODIES], // no sensor
      ...[0, 0, 0, 0], // no hooks, events or skin
      ...[parent !== undefined, parent ?? 0, this.bodies],
    ];
    const position = vector(0, pose);
    return withRotation(pose, (rotation) => this.colliders.createCollider(true, shape, position, rotation, ...options));
  }

  removeCollider(handle) {
    this.colliders.remove(handle, this.islands, this.bodies, this.softBodies, true);
  }

  removeBody(handle) {
    this.bodies.remove(handle, this.islands, this.colliders, this.softBodies, this.joints, this.multibodyJoints);
  }

  // `filterContactPair` hears of the pairs with a collider that has that hook. It cannot use these sets.
  step(parameters, filterContactPair) {
    const world = [this.gravity, parameters, ...this.#all, this.#ccdSolver];
    if (filterContactPair) this.#pipeline.stepWithEvents(...world, this.#events, this, filterContactPair, null);
    else this.#pipeline.step(...world);
  }

  snapshot(parameters) {
    return serializing((pipeline) => pipeline.serializeAll(this.gravity, parameters, ...this.#all));
  }

  free() {
    for (const raw of [this.gravity, ...this.#all, this.#pipeline, this.#ccdSolver, this.#events]) raw.free();
  }
}

export function deserialize(snapshot) {
  const world = serializing((pipeline) => pipeline.deserializeAll(snapshot));
  if (!world) throw new Error("Rapier cannot read this snapshot.");
  return world;
}

function serializing(use) {
  const pipeline = new rapier.RawSerializationPipeline();
  try {
    return use(pipeline);
  } finally {
    pipeline.free();
  }
}
