"""Brings files into a running world: `change` replaces the scene, and `instances` adds to it."""
