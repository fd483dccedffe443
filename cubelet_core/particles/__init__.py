"""Particles as rows of an array: the kernels that emit them, move them and turn them into sprites."""
