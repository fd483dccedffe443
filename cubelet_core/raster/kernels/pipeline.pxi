# The way in from Python. Takes a draw list, a view and arrays to fill; checks every index and size,
# and hands a Pass to the crew. The stages, in order: culling, projection and clipping, binning; then
# for each tile coverage, interpolation, sampling, lighting and encoding.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.float cimport FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, M_PI, cos, fabs, floor, fmax, fmin, hypot, powf, sqrt, sqrtf
from libc.stdint cimport int64_t
from libc.stdlib cimport abs, calloc, free, qsort, realloc
from libc.string cimport memcmp, memcpy, memset

import itertools

import numpy as np

include "lanes.pxi"
include "records.pxi"
include "matrices.pxi"
include "clusters.pxi"
include "textures.pxi"
include "casters.pxi"
include "culling.pxi"
include "projection.pxi"
include "clipping.pxi"
include "binning.pxi"
include "coverage.pxi"
include "interpolation.pxi"
include "sampling.pxi"
include "lighting.pxi"
include "shadowing.pxi"
include "encoding.pxi"
include "shading.pxi"
include "transparency.pxi"
include "tiles.pxi"
include "resolving.pxi"
include "crew.pxi"

cdef enum:
    CLUSTERS_PER_JOB = 32  # at least
    CACHED_CLUSTERS = 128  # a job of more has left the cache by the time that it is binned
    WORK_PER_THREAD = 12  # tiles and jobs; less is done before a sleeping thread has woken

cdef object serials = itertools.count(1)


cdef class Pipeline:
    cdef Pass picture
    cdef Job jobs[MAX_JOBS + 1]
    cdef Vector meshes, materials, lamps, casters, changes, stale
    cdef int row_count  # how many matrices the items need
    cdef object held, matrices  # what the pass points into

    def __dealloc__(self):
        cdef int index
        for index in range(MAX_JOBS):
            free(self.jobs[index].draws.data)
            free(self.jobs[index].triangles.data)
            free(self.jobs[index].cuts.data)
            free(self.jobs[index].bin_ends.data)
            free(self.jobs[index].binned.data)
        free(self.meshes.data)
        free(self.materials.data)
        free(self.lamps.data)
        free(self.casters.data)
        free(self.changes.data)
        free(self.stale.data)

    cdef void* room(self, Vector* vector, Py_ssize_t count, size_t item_size) except NULL:
        cdef void* start = reserve(vector, count, item_size, &self.picture)
        if start == NULL:
            raise MemoryError()
        return start

    def set_items(self, const unsigned char[::1] items, list meshes, list surfaces, int even_jobs):
        """Takes the bytes of Items, which must not change before the next call, and what their slots mean."""
        cdef Pass* picture = &self.picture
        cdef const Item* item
        cdef Py_ssize_t index, total = 0, count = items.shape[0] // sizeof(Item)
        picture.item_count = picture.job_count = self.row_count = 0
        self.matrices = None
        self.held = (items, meshes[:], surfaces[:])
        picture.meshes = <const MeshData**>self.room(&self.meshes, len(meshes), sizeof(void*))
        picture.materials = <const Material**>self.room(&self.materials, len(surfaces), sizeof(void*))
        for index in range(len(meshes)):
            picture.meshes[index] = NULL if meshes[index] is None else &(<CompiledMesh?>meshes[index]).data
        for index in range(len(surfaces)):
            picture.materials[index] = NULL if surfaces[index] is None else &(<CompiledSurface?>surfaces[index]).data
        picture.paint_count = 4 * len(surfaces)
        picture.items = <const Item*>&items[0]
        for index in range(count):
            item = &picture.items[index]
            if item.mesh < 0:
                continue
            if not (
                item.mesh < len(meshes) and picture.meshes[item.mesh] and 0 <= item.row < INT_MAX
                and 0 <= item.surface < len(surfaces) and picture.materials[item.surface]
            ):
                raise IndexError(f"item {index} names a mesh, surface or row that is not there")
            total += picture.meshes[item.mesh].cluster_count
            self.row_count = max(self.row_count, item.row + 1)
        picture.item_count = count
        self.share_out(total, max(1, min(max(even_jobs, total // CACHED_CLUSTERS), MAX_JOBS, total // CLUSTERS_PER_JOB)))

    cdef void share_out(self, Py_ssize_t total, int job_count) noexcept:
        """Cuts the run of all clusters into equal jobs."""
        cdef Pass* picture = &self.picture
        cdef Py_ssize_t passed = 0, start
        cdef int job, index = 0, count
        for job in range(job_count + 1):
            start = total * job // job_count
            while index < picture.item_count:
                count = picture.meshes[picture.items[index].mesh].cluster_count if picture.items[index].mesh >= 0 else 0
                if passed + count > start:
                    break
                passed += count
                index += 1
            self.jobs[job].first_item = index
            self.jobs[job].first_cluster = start - passed
        picture.jobs = self.jobs
        picture.job_count = job_count

    def place(self, const double[:, :, ::1] world_from_rows):
        """Takes the matrices that the items' rows refer to, for the pictures that follow."""
        if world_from_rows.shape[0] < self.row_count or world_from_rows.shape[1] != 4 or world_from_rows.shape[2] != 4:
            raise IndexError("there must be a 4x4 matrix for every item's row")
        self.matrices = world_from_rows
        self.picture.world_from_rows = &world_from_rows[0, 0, 0]

    def survey_casters(self):
        """The low and high corner of all that casts a shadow, or None."""
        cdef Extent whole
        self.check_ready()
        if not survey_casters(&self.picture, &self.casters, &self.changes, &whole):
            raise MemoryError()
        return (whole.low, whole.high) if whole.low[0] <= whole.high[0] else None

    def draw_shadow_map(self, Crew crew not None, view, int size, int[::1] depths not None, bint kept):
        """A `kept` map was last drawn from this view, just before the latest survey."""
        cdef Pass* picture = &self.picture
        cdef unsigned char* stale
        self.set_view(view, size, size, 0, 0)
        picture.depth = <int*>pixels_of(depths, size * size)
        picture.depth_only = True
        if kept:
            picture.stale = stale = <unsigned char*>self.room(&self.stale, picture.tile_count, 1)
            if not mark_stale_tiles(picture, &self.changes, stale):
                return
        self.run(crew)

    def draw(self, Crew crew not None, view, look, size, shift, int[::1] color not None, int[::1] depth, int[::1] ids):
        """Each pixel is sampled `shift` pixels from its centre. `depth` and `ids` may be None."""
        cdef Pass* picture = &self.picture
        self.set_view(view, size[0], size[1], shift[0], shift[1])
        picture.color = <int*>pixels_of(color, picture.width * picture.height)
        picture.depth = <int*>pixels_of(depth, picture.width * picture.height)
        picture.ids = <int*>pixels_of(ids, picture.width * picture.height)
        picture.depth_only = False
        self.set_look(look)
        self.run(crew)

    cdef check_ready(self):
        if self.matrices is None or self.picture.job_count == 0:
            raise ValueError("items and then their matrices must be set first")

    cdef run(self, Crew crew):
        cdef Pass* picture = &self.picture
        self.check_ready()
        with nogil:
            crew.draw(picture, (picture.tile_count + picture.job_count) // WORK_PER_THREAD + (picture.job_count > 1) + 1)
        if picture.out_of_memory:
            raise MemoryError("the picture has more triangles than fit in memory")

    cdef set_view(self, view, int width, int height, double shift_x, double shift_y):
        cdef Pass* picture = &self.picture
        if not (0 < width <= 16384 and 0 < height <= 16384):
            raise ValueError("a picture has 1 to 16384 pixels a side")
        picture.width = width
        picture.height = height
        picture.tiles_across = (width + TILE_WIDTH - 1) // TILE_WIDTH
        picture.tile_count = picture.tiles_across * ((height + TILE_HEIGHT - 1) // TILE_HEIGHT)
        picture.stale = NULL
        cdef const double[:, :] view_from_world = view.view_from_world
        cdef double half_height = view.half_height, half_width = half_height * picture.width / picture.height
        cdef int index
        if view_from_world.shape[0] < 3 or view_from_world.shape[1] != 4:
            raise ValueError("a view needs a 4x4 matrix")
        for index in range(12):
            picture.view_from_world[index] = view_from_world[index // 4, index % 4]
        for index in range(3):
            picture.up[index] = view_from_world[index, 1]
        picture.perspective = view.perspective
        picture.near = view.near
        picture.far = view.far
        picture.focal_x = SUBPIXELS * picture.height / (2 * half_height)
        picture.focal_y = -picture.focal_x
        picture.center_x = SUBPIXELS * ((width - 1) / 2.0 - shift_x)
        picture.center_y = SUBPIXELS * ((height - 1) / 2.0 - shift_y)
        picture.sight = [
            SUBPIXELS / picture.focal_x, -picture.center_x / picture.focal_x,
            SUBPIXELS / picture.focal_y, -picture.center_y / picture.focal_y,
        ]
        cdef vf sides = lanes(half_width, half_width, half_height, half_height, 0, 0, 0, 0)
        picture.frustum[0] = lanes(1, -1, 0, 0, 0, 0, 0, 0)
        picture.frustum[1] = lanes(0, 0, 1, -1, 0, 0, 0, 0)
        picture.frustum[2] = lanes(0, 0, 0, 0, 1, -1, 0, 0)
        picture.frustum[3] = lanes(0, 0, 0, 0, -picture.near, picture.far, 0, 0)
        picture.frustum[2 if picture.perspective else 3] += sides

    cdef set_look(self, look):
        setting = look.setting
        cdef Pass* picture = &self.picture
        cdef Lamp* lamps = <Lamp*>self.room(&self.lamps, len(setting.lamps), sizeof(Lamp))
        cdef int index
        picture.lamps = lamps
        picture.lamp_count = len(setting.lamps)
        for index in range(picture.lamp_count):
            set_lamp(picture, &lamps[index], setting.lamps[index], look.shadows[index])
        for index in range(3):
            picture.ambient[index] = setting.ambient[index] / M_PI
        picture.background = look.background
        picture.backdrop = pixels_of(look.backdrop, picture.width * picture.height)
        picture.sky = pixels_of(look.sky, SKY_STEPS)
        picture.tone_mapping = <ToneMapping>("none", "linear", "reinhard", "cineon", "aces").index(setting.tone_mapping)
        picture.exposure = setting.exposure
        picture.fog_rate = 0
        if setting.fog is not None:
            picture.fog_start = setting.fog.near
            picture.fog_rate = 1 / fmax(setting.fog.far - setting.fog.near, 1e-6)
            for index in range(3):
                picture.fog_color[index] = 255 * fmin(fmax(setting.fog.color[index], 0), 1)


cdef const int* pixels_of(const int[::1] pixels, Py_ssize_t count) except? NULL:
    if pixels is None:
        return NULL
    if pixels.shape[0] != count:
        raise ValueError(f"expected {count} pixels, not {pixels.shape[0]}")
    return &pixels[0]


cdef set_lamp(const Pass* picture, Lamp* lamp, light, shadow):
    cdef double position[3]
    cdef double direction[3]
    cdef const double[:, ::1] shadow_from_view
    cdef double angle = light.angle, penumbra = light.penumbra, distance = light.range
    cdef int index
    position = light.position
    direction = light.direction
    normalize3(direction)
    lamp.kind = <LightKind>("directional", "point", "spot").index(light.kind)
    for index in range(3):
        lamp.color[index] = light.color[index] / M_PI
        lamp.position[index] = dot3(picture.view_from_world + 4 * index, position) + picture.view_from_world[4 * index + 3]
        lamp.toward[index] = -dot3(picture.view_from_world + 4 * index, direction)
    lamp.inverse_range_squared = 1 / (distance * distance) if distance > 0 else 0
    lamp.decay = light.decay
    lamp.cos_outer = cos(angle)
    lamp.inverse_cos_width = 1 / fmax(cos(angle * (1 - penumbra)) - cos(angle), 1e-6)
    lamp.shadow_map = NULL
    if shadow is not None:
        lamp.shadow_size = shadow.size
        lamp.shadow_map = <const float*>pixels_of(shadow.depths, max(shadow.size, 4) ** 2)
        lamp.shadow_in_perspective = shadow.view.perspective
        lamp.texel_size = 2 * shadow.view.half_height / shadow.size
        lamp.shadow_from_view = shadow.texels_from_view
