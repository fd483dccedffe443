"""The engine interface on Rapier."""
