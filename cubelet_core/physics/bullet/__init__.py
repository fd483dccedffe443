"""The engine interface on PyBullet, with what PyBullet lacks: kinematic bodies, sweeps and hinges."""
