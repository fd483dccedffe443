import numpy as np

from cubelet_core.arrays import Array, Floats

EMITTER: np.dtype[np.void]
PARTICLE: np.dtype[np.void]
RAMP_STEPS: int

def count_births(emitters: Array, dt: float) -> float: ...
def step(
    emitters: Array, particles: Array, count: int, world_from_rows: Floats, dt: float, salt: int
) -> int: ...
def write_sprites(
    emitters: Array, particles: Array, world_from_rows: Floats, lag: float, sprites: Array
) -> None: ...
