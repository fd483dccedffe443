"""How large input may be. Each limit is far above real use and is checked before allocating."""

from typing import NamedTuple

from cubelet_core.errors import LimitError


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, amount: float, subject: str) -> None:
        """Raise `LimitError`, naming `subject`, if `amount` is past the limit."""
        if amount > self.most:
            shown = max(amount, self.most + 1)  # a ratio must not be rounded down to the limit
            raise LimitError(f"{subject}: {shown:,.0f} {self.unit} is past the limit of {self.most:,}")


FILE_BYTES = Limit(1 << 30, "bytes")
NESTING = Limit(128, "levels of nesting")
ENTITIES = Limit(4_000_000, "entities")
HIERARCHY_DEPTH = Limit(256, "levels of hierarchy")
TRIANGLES = Limit(50_000_000, "triangles")
DRAWN_TRIANGLES = Limit(1_000_000_000, "triangles with their copies")
DRAWN_MESHES = Limit(1 << 22, "meshes with their copies")
PREFAB_COPIES_PER_BYTE = Limit(16, "entities and list items per byte of file")
LIGHTS = Limit(4096, "lights")
PARTICLES = Limit(4_000_000, "particles")
SPRITE_TEXTURES = Limit(4095, "textures of billboards and particles")
SHADOW_TEXELS = Limit(1 << 28, "texels of shadow maps")
TERRAIN_VERTICES = Limit(20_000_000, "terrain vertices")
TERRAIN_SEGMENTS = Limit(2049, "terrain segments a side")
TEXTURE_SIDE = Limit(16384, "texels a side")
MODEL_BYTES = Limit(1 << 33, "bytes once unpacked")
UNPACKED_PER_BYTE = Limit(1024, "bytes of geometry per byte of file")
TEXELS_PER_BYTE = Limit(2048, "texels per byte of file")
CLIP_TRACKS = Limit(1 << 22, "tracks in all clips")
POSE_NUMBERS = Limit(1 << 29, "numbers in the poses of animated models")
SOUND_SECONDS = Limit(1200, "seconds of sound that is not streamed")
FRAME_SIDE = Limit(8192, "pixels a side")
PICTURES = Limit(100_000, "pictures")
ANIMATION_PIXELS = Limit(1 << 29, "pixels in all frames")
MP4_VIEWS = Limit(64, "views")
VOXEL_DEPTH = Limit(20, "octree levels")
VOXELS = Limit(1 << 26, "voxels")
DENSE_VOXELS = Limit(1 << 28, "cells")
VOXEL_TERRAIN_SIDE = Limit(4096, "cells a side")
VOXEL_TERRAIN_FACES = Limit(1 << 26, "faces on slopes")
GROUND_PATCH_COLUMNS = Limit(1 << 28, "columns under patches")
VOXEL_CHUNKS = Limit(1 << 16, "chunks of 32 cells a side")
VOXEL_BOXES = Limit(1 << 21, "boxes")
MOVING_BOXES = Limit(1 << 14, "boxes")
BODY_REGIONS = Limit(1 << 14, "regions around one body")
VOX_NODES = Limit(1 << 18, "scene graph nodes with their copies")
OCTREE_NODES = Limit(1 << 26, "octree nodes with their copies")
COPIES_PER_BYTE = Limit(256, "voxels or octree nodes per byte of file")
FABRIC_DEPTH = Limit(7, "levels of fabric")
FIELD_SAMPLES = Limit(1 << 25, "samples")
FIELD_TRIANGLES = Limit(1 << 21, "triangles")
PATCH_TRIANGLES = Limit(1 << 17, "triangles in one patch")
SERVER_MESSAGE_BYTES = Limit(1 << 27, "bytes")
SERVER_BACKLOG_BYTES = Limit(1 << 28, "bytes of messages that wait")
SHARED_FILES = Limit(1 << 16, "files")
SHARED_BYTES = Limit(1 << 31, "bytes")
