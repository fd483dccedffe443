// Bodies and colliders, for cubelet_core/physics/rapier_js/engine.py. It names them by their handles' indices.

import { Contacts } from "./physics_contacts.js";
import { Joints } from "./physics_joints.js";
import { integrationParameters } from "./physics_parameters.js";
import { Queries } from "./physics_queries.js";
import { compose, indexOf, ORIGIN, rapier, scratch, sharedNumbers, vector, withRotation, ZERO } from "./physics_raw.js";
import { seamFilter } from "./physics_seams.js";
import { Sets } from "./physics_sets.js";
import { allowFastRotation } from "./physics_spin.js";

const BODY_TYPES = { dynamic: "Dynamic", fixed: "Fixed", kinematic: "KinematicPositionBased" };
const FILTER_CONTACT_PAIRS = 1; // of `ActiveHooks`

// What is known of a collider without asking Rapier, which cannot answer during a step.
class Collider {
  constructor(colliders, handle, body) {
    this.handle = handle;
    this.body = body; // a patch of ground has none
    this.shape = colliders.coShape(handle);
    if (body) colliders.coTranslationWrtParent(handle, scratch);
    else colliders.coTranslation(handle, scratch);
    const position = [...scratch.subarray(0, 3)];
    if (body) colliders.coRotationWrtParent(handle, scratch);
    else colliders.coRotation(handle, scratch);
    this.bodyFromCollider = [...position, ...scratch.subarray(0, 4)];
    this.tileNormal = undefined; // if it is a tile that shares its floor
  }

  get pose() {
    return compose(this.body?.pose ?? ORIGIN, this.bodyFromCollider);
  }
}

export class World {
  bodies = []; // each is { handle, isDynamic, pose, colliders }
  colliders = [];
  #pushed = [];

  constructor(snapshot, staleColliders = []) {
    this.sets = new Sets(snapshot);
    this.queries = new Queries(this);
    this.joints = new Joints(this);
    this.contacts = new Contacts(this);
    const { bodies } = this.sets;
    bodies.forEachRigidBodyHandle((handle) => {
      const body = this.#noteBody(handle);
      for (let n = 0; n < bodies.rbNumColliders(handle); n++) this.#noteCollider(bodies.rbCollider(handle, n), body);
    });
    this.sets.colliders.forEachColliderHandle((handle) => this.colliderOf(handle) ?? this.#noteCollider(handle));
    for (const index of staleColliders) this.queries.markStale(this.colliders[index]);
  }

  colliderOf(handle) {
    return this.colliders[indexOf(handle)];
  }

  // `numbers` are its pose, the pose of its centre of mass and principal axes, and its inertia.
  addBody(kind, mass, gravityScale, canRotate, canSleep, ...numbers) {
    const type = rapier.RawRigidBodyType[BODY_TYPES[kind]];
    const [position, center, inertia] = [vector(0, numbers), vector(1, numbers, 7), vector(2, numbers, 14)];
    const axes = [true, true, true, canRotate, canRotate, canRotate];
    const options = [0, 0, type, canSleep, false, 0, false, 0, 0, 0]; // undamped, awake, and otherwise as standard
    const handle = withRotation(numbers, (rotation) =>
      withRotation(numbers.slice(7), (frame) => {
        const dynamics = [gravityScale, mass, false, center, ZERO, ZERO, inertia, frame];
        return this.sets.bodies.createRigidBody(true, position, rotation, ...dynamics, ...axes, ...options);
      }),
    );
    if (this.#noteBody(handle).isDynamic) allowFastRotation(this.sets.bodies, handle);
    return indexOf(handle);
  }

  removeBody(index) {
    const { handle, colliders } = this.bodies[index];
    for (const collider of colliders) this.#forget(collider);
    this.sets.removeBody(handle);
    this.bodies[index] = undefined;
  }

  // Without a body it is a patch of ground, and its pose is in the world.
  addCollider(bodyIndex, shape, groups, friction, restitution, ...pose) {
    const body = this.bodies[bodyIndex];
    const handle = this.sets.createCollider(shape, pose, groups, friction, restitution, body?.handle);
    const collider = this.#noteCollider(handle, body);
    if (body) this.queries.markStale(collider);
    return indexOf(handle);
  }

  removePatch(index) {
    const patch = this.colliders[index];
    this.#forget(patch);
    this.sets.removeCollider(patch.handle);
  }

  markTile(index, ...normal) {
    const { colliders } = this.sets;
    const tile = this.colliders[index];
    tile.tileNormal = normal;
    // A restored collider has its hook already, and any change to it would wake what it touches.
    if (!colliders.coActiveHooks(tile.handle)) colliders.coSetActiveHooks(tile.handle, FILTER_CONTACT_PAIRS);
  }

  unmarkTile(index) {
    this.colliders[index].tileNormal = undefined;
    this.sets.colliders.coSetActiveHooks(this.colliders[index].handle, 0);
  }

  // Without a rotation it keeps its own.
  place(index, x, y, z, ...rotation) {
    const body = this.bodies[index];
    this.sets.bodies.rbSetTranslation(body.handle, x, y, z, true);
    if (rotation.length) this.sets.bodies.rbSetRotation(body.handle, ...rotation, true);
    this.#readPose(body);
    for (const collider of body.colliders) this.queries.markStale(collider);
  }

  // It shares the pose from which the body starts.
  setNextKinematicPose(index, x, y, z, i, j, k, w) {
    const { handle } = this.bodies[index];
    this.sets.bodies.rbSetNextKinematicTranslation(handle, x, y, z);
    this.sets.bodies.rbSetNextKinematicRotation(handle, i, j, k, w);
    this.sharePose(index);
  }

  sharePose(index) {
    sharedNumbers().set(this.#readPose(this.bodies[index]));
  }

  // Each row of six shared numbers has a body's index first, and gets its linear and angular velocity.
  shareVelocities(count) {
    const numbers = sharedNumbers();
    for (let at = 0; at < 6 * count; at += 6) {
      const { handle } = this.bodies[numbers[at]];
      this.sets.bodies.rbLinvel(handle, scratch);
      for (let axis = 0; axis < 3; axis++) numbers[at + axis] = scratch[axis];
      this.sets.bodies.rbAngvel(handle, scratch);
      for (let axis = 0; axis < 3; axis++) numbers[at + 3 + axis] = scratch[axis];
    }
  }

  setVelocity(index, ...velocities) {
    const { handle } = this.bodies[index];
    this.sets.bodies.rbSetLinvel(handle, vector(0, velocities), true);
    this.sets.bodies.rbSetAngvel(handle, vector(0, velocities, 3), true);
    this.wake(index);
  }

  setDamping(index, linear, angular) {
    this.sets.bodies.rbSetLinearDamping(this.bodies[index].handle, linear);
    this.sets.bodies.rbSetAngularDamping(this.bodies[index].handle, angular);
  }

  push(index, ...forceAndTorque) {
    const { handle } = this.bodies[index];
    this.sets.bodies.rbAddForce(handle, vector(0, forceAndTorque), true);
    this.sets.bodies.rbAddTorque(handle, vector(0, forceAndTorque, 3), true);
    this.#pushed.push(handle);
  }

  wake(index) {
    this.sets.bodies.rbWakeUp(this.bodies[index].handle);
  }

  setGravity(x, y, z) {
    Object.assign(this.sets.gravity, { x, y, z });
    this.bodies.forEach((body, index) => body && this.wake(index));
  }

  // Returns how many dynamic bodies are awake, and shares their poses and then their indices.
  step(seconds, isRecycling, isGhost) {
    const { bodies, islands } = this.sets;
    const parameters = integrationParameters(isRecycling);
    this.queries.forgetStale();
    parameters.dt = seconds;
    this.sets.step(parameters, isGhost && seamFilter(this, isGhost));
    for (const handle of this.#pushed.splice(0)) {
      bodies.rbResetForces(handle, false);
      bodies.rbResetTorques(handle, false);
    }
    const [numbers, awake] = [sharedNumbers(), []];
    islands.forEachActiveRigidBodyHandle((handle) => {
      const index = indexOf(handle);
      const pose = this.#readPose(this.bodies[index]);
      if (this.bodies[index].isDynamic) numbers.set(pose, 7 * awake.push(index) - 7);
    });
    numbers.set(awake, 7 * awake.length);
    return awake.length;
  }

  snapshot() {
    return this.sets.snapshot(integrationParameters(true));
  }

  free() {
    this.queries.forgetStale();
    for (const collider of this.colliders) collider?.shape.free();
    this.sets.free();
  }

  #noteBody(handle) {
    const body = { handle, isDynamic: this.sets.bodies.rbIsDynamic(handle), pose: new Float64Array(7), colliders: [] };
    this.#readPose(body);
    return (this.bodies[indexOf(handle)] = body);
  }

  #noteCollider(handle, body) {
    const collider = new Collider(this.sets.colliders, handle, body);
    body?.colliders.push(collider);
    return (this.colliders[indexOf(handle)] = collider);
  }

  #forget(collider) {
    this.queries.forget(collider);
    collider.shape.free();
    this.colliders[indexOf(collider.handle)] = undefined;
  }

  #readPose({ handle, pose }) {
    this.sets.bodies.rbTranslation(handle, scratch);
    for (let axis = 0; axis < 3; axis++) pose[axis] = scratch[axis];
    this.sets.bodies.rbRotation(handle, scratch);
    for (let axis = 0; axis < 4; axis++) pose[3 + axis] = scratch[axis];
    return pose;
  }
}
