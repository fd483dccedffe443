"""Writes a scene, a model or a game as a static site."""
