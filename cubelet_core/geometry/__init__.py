"""Boxes, rotations, meshes and pivots, on NumPy alone."""
