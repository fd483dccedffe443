// Raw shapes, which Python frees. Points are Float32Arrays, and faces are Uint32Arrays.

import { rapier, RawShape } from "./physics_raw.js";

export const cuboid = (x, y, z) => RawShape.cuboid(x, y, z);
export const ball = (radius) => RawShape.ball(radius);
export const capsule = (halfLength, radius) => RawShape.capsule(halfLength, radius);
export const cylinder = (halfLength, radius) => RawShape.cylinder(halfLength, radius);
export const convexHull = (points) => RawShape.convexHull(points);

export function trimesh(points, faces, isTwoSided) {
  const { FIX_INTERNAL_EDGES, FIX_INTERNAL_EDGES_TWO_SIDED } = rapier.TriMeshFlags;
  return RawShape.trimesh(points, faces, isTwoSided ? FIX_INTERNAL_EDGES_TWO_SIDED : FIX_INTERNAL_EDGES);
}

export function compound(centers, halves) {
  const count = centers.length / 3;
  const parts = Array.from({ length: count }, (_, n) => cuboid(halves[3 * n], halves[3 * n + 1], halves[3 * n + 2]));
  const rotations = new Float32Array(4 * count).map((_, at) => at % 4 === 3);
  return RawShape.compound(parts, centers, rotations, 0); // it takes the parts over
}

// The corners of each convex part, in the mesh's own space.
export function convexDecomposition(points, faces) {
  const whole = RawShape.convexDecomposition(points, faces, 0);
  const parts = Array.from({ length: whole?.compoundLen() ?? 0 }, (_, index) => whole.compoundShape(index));
  const corners = parts.map((part) => part.vertices());
  for (const shape of [whole, ...parts]) shape?.free();
  return corners;
}
