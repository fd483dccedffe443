"""Numbers that fields share with their components, apart so that a scene can be read without the fields."""

SIDES = (1e-4, 1e6)  # metres that a field's bounds may span along an axis
ROTATION_NOISE = (0.1, 0.2, 0.3, 0.4)
MAGNITUDE_NOISE = (0.2, 0.3, 0.15, 0.02)
