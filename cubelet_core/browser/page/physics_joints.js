// Impulse joints, for cubelet_core/physics/rapier_js/joints.py. It names them by their handles' indices.

import { indexOf, rapier, vector, withRotation, ZERO } from "./physics_raw.js";

// A bit for each of Rapier's axes: three along X, Y and Z, and then three about them.
const LOCKED_AXES = { fixed: 0b111111, hinge: 0b110111, slider: 0b111110, ball: 0b000111 };

export class Joints {
  #world;
  #joints;
  #handles = [];

  constructor(world) {
    this.#world = world;
    this.#joints = world.sets.joints;
    this.#joints.forEachJointHandle((handle) => void (this.#handles[indexOf(handle)] = handle));
  }

  // `frames` are the joint's pose in the first body, and then in the second.
  add(kind, first, second, collide, length, stiffness, damping, ...frames) {
    const { bodies } = this.#world;
    const data = jointData(kind, length, stiffness, damping);
    const handle = this.#joints.createJoint(data, bodies[first].handle, bodies[second].handle, true);
    data.free();
    this.#handles[indexOf(handle)] = handle;
    this.setFirstFrame(indexOf(handle), ...frames);
    const frame = frames.slice(7);
    withRotation(frame, (rotation) => this.#joints.jointSetLocalFrame2(handle, vector(0, frame), rotation));
    this.#joints.jointSetContactsEnabled(handle, collide);
    return indexOf(handle);
  }

  remove(index) {
    this.#joints.remove(this.#handles[index], true);
  }

  setFirstFrame(index, ...frame) {
    const handle = this.#handles[index];
    withRotation(frame, (rotation) => this.#joints.jointSetLocalFrame1(handle, vector(0, frame), rotation));
  }

  setLimits(index, kind, least, most) {
    this.#joints.jointSetLimits(this.#handles[index], freeAxis(kind), least, most);
  }

  setMotor(index, kind, speed, damping, maxForce) {
    this.#joints.jointConfigureMotorVelocity(this.#handles[index], freeAxis(kind), speed, damping);
    this.#joints.jointSetMotorMaxForce(this.#handles[index], freeAxis(kind), maxForce);
  }

  setSolverWork(bodyIndex, substeps, iterations) {
    const { handle, isDynamic } = this.#world.bodies[bodyIndex];
    if (!isDynamic) return;
    this.#world.sets.bodies.rbSetAdditionalSolverIterations(handle, substeps);
    this.#world.sets.bodies.rbSetAdditionalPgsIterations(handle, iterations);
  }

  // Whether a joint keeps two bodies from colliding.
  disablesContacts(body, other) {
    const [joints, attached] = [this.#joints, []];
    joints.forEachJointAttachedToRigidBody(body.handle, (joint) => void attached.push(joint));
    const ends = (joint) => [joints.jointBodyHandle1(joint), joints.jointBodyHandle2(joint)];
    return attached.some((joint) => ends(joint).includes(other.handle) && !joints.jointContactsEnabled(joint));
  }
}

function jointData(kind, length, stiffness, damping) {
  if (kind === "spring") return rapier.RawGenericJoint.spring(length, stiffness, damping, ZERO, ZERO);
  if (kind === "rope") return rapier.RawGenericJoint.rope(length, ZERO, ZERO);
  return rapier.RawGenericJoint.generic(ZERO, ZERO, vector(0, [1, 0, 0]), LOCKED_AXES[kind]);
}

function freeAxis(kind) {
  return kind === "hinge" ? rapier.RawJointAxis.AngX : rapier.RawJointAxis.LinX;
}
