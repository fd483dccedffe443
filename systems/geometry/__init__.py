"""Gives each entity the `Geometry` that its components describe. `system.py` asks a list of `Source`s."""
