from cubelet_core.animation.layout import PoseLayout
from cubelet_core.arrays import Bools, Bytes, Floats, Floats32, Ints, Ints32
from cubelet_core.assets.rig import Rig

TIME_CHANGED: int
WEIGHT_CHANGED: int
ENDED: int
FADED: int

class CompiledClip:
    def __init__(self, tracks: Ints32, data: Floats32) -> None: ...

class Poser:
    def __init__(self, rig: Rig, layout: PoseLayout) -> None: ...
    def evaluate(
        self,
        poses: Floats32,
        slots: Ints,
        starts: Ints,
        actions: Bytes,
        clips: list[CompiledClip],
        masks: list[Bytes],
        morphs: Floats,
        offset_rows: Ints32,
        offsets: Floats,
        bases: Floats | None,
        lag: float,
    ) -> None: ...
    def bound(self, poses: Floats32, starts: Ints, visible: Bytes) -> Floats: ...
    def vertices(self, poses: Floats32, start: int, part: int) -> Floats: ...

def advance(records: Bytes, dt: float) -> int: ...
def follow_nodes(bases: Floats, offsets: Floats, shifts: Floats, placed: Floats) -> Bools: ...
