// Raw shapes, which Python frees. Points are Float32Arrays, and faces are Uint32Arrays.

import { rapier } from "./physics_raw.js";

// Of `TriMeshFlags`.
const FIX_INTERNAL_EDGES = 0b00_1001_0000;
const FIX_INTERNAL_EDGES_TWO_SIDED = 0b10_1001_0000;

export const cuboid = (x, y, z) => rapier.RawShape.cuboid(x, y, z);
export const ball = (radius) => rapier.RawShape.ball(radius);
export const capsule = (halfLength, radius) => rapier.RawShape.capsule(halfLength, radius);
export const cylinder = (halfLength, radius) => rapier.RawShape.cylinder(halfLength, radius);
export const roundCylinder = (halfLength, radius, rim) => rapier.RawShape.roundCylinder(halfLength, radius, rim);
export const convexHull = (points) => rapier.RawShape.convexHull(points);

export function trimesh(points, faces, isTwoSided) {
  return rapier.RawShape.trimesh(points, faces, isTwoSided ? FIX_INTERNAL_EDGES_TWO_SIDED : FIX_INTERNAL_EDGES);
}

export function compound(centers, halves) {
  const count = centers.length / 3;
  const parts = Array.from({ length: count }, (_, n) => cuboid(halves[3 * n], halves[3 * n + 1], halves[3 * n + 2]));
  const rotations = new Float32Array(4 * count).map((_, at) => at % 4 === 3);
  return rapier.RawShape.compound(parts, centers, rotations, 0); // it takes the parts over
}

// The corners of each convex part, in the mesh's own space.
export function convexDecomposition(points, faces) {
  const whole = rapier.RawShape.convexDecomposition(points, faces, 0);
  const parts = Array.from({ length: whole?.compoundLen() ?? 0 }, (_, index) => whole.compoundShape(index));
  const corners = parts.map((part) => part.vertices());
  for (const shape of [whole, ...parts]) shape?.free();
  return corners;
}
