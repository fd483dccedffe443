"""Voxel octrees, their meshes and their files, on NumPy alone."""
