# The way in from Python. Takes a draw list, a view and arrays to fill; checks every index and size,
# and hands a Pass to the pool. The stages, in order: culling, projection and clipping, binning; then
# for each tile coverage, interpolation, materials, lighting and encoding.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.float cimport FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, fabs, floor, fmax, fmin, hypot, powf, sqrt, sqrtf
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport abs, calloc, free, qsort, realloc
from libc.string cimport memcmp, memcpy, memmove, memset

import numpy as np

from cubelet_core.geometry.deformable import DeformableMesh
from cubelet_core.raster.records import filter_bits

include "lanes.pxi"
include "layouts.pxi"  # made by setup.py
include "records.pxi"
include "matrices.pxi"
include "clusters.pxi"
include "textures.pxi"
include "skinning.pxi"
include "casters.pxi"
include "culling.pxi"
include "projection.pxi"
include "clipping.pxi"
include "binning.pxi"
include "coverage.pxi"
include "queue.pxi"
include "planes.pxi"
include "interpolation.pxi"
include "sampling.pxi"
include "materials.pxi"
include "lighting.pxi"
include "environment.pxi"
include "shadowing.pxi"
include "encoding.pxi"
include "shading.pxi"
include "transparency.pxi"
include "tiles.pxi"
include "multisampling.pxi"
include "output.pxi"
include "thread_pool.pxi"

cdef enum:
    CLUSTERS_PER_JOB = 32  # at least
    CACHED_CLUSTERS = 128  # a job of more has left the cache by the time that it is binned
    WORK_PER_THREAD = 12  # tiles and jobs; less is done before a sleeping thread has woken


cdef class Pipeline:
    cdef Pass picture
    cdef Job jobs[MAX_JOBS + 1]
    cdef Vector meshes, materials, lights, shadows, shadow_maps, casters, changes, stale, hidden
    cdef int row_count  # how many matrices the items need
    cdef Py_ssize_t pose_end  # how many numbers of poses
    cdef object held, matrices  # what the pass points into

    def __dealloc__(self):
        cdef int index
        for index in range(MAX_JOBS):
            free(self.jobs[index].draws.data)
            free(self.jobs[index].triangles.data)
            free(self.jobs[index].clips.data)
            free(self.jobs[index].bin_ends.data)
            free(self.jobs[index].binned.data)
        free(self.meshes.data)
        free(self.materials.data)
        free(self.lights.data)
        free(self.shadows.data)
        free(self.shadow_maps.data)
        free(self.casters.data)
        free(self.changes.data)
        free(self.stale.data)
        free(self.hidden.data)

    cdef void* reserve_or_raise(self, Vector* vector, Py_ssize_t count, size_t item_size) except NULL:
        cdef void* start = reserve(vector, count, item_size, &self.picture)
        if start == NULL:
            raise MemoryError()
        return start

    def set_items(
        self, const unsigned char[::1] items, const unsigned char[::1] parts, const int[::1] order,
        list meshes, list surfaces, int even_jobs,
    ):
        """Takes the bytes of Items and Parts, which must not change before the next call, and what their slots mean."""
        cdef Pass* picture = &self.picture
        cdef const Item* item
        cdef const Part* part
        cdef Py_ssize_t index, total = 0, count = items.shape[0] // sizeof(Item)
        cdef Py_ssize_t part_count = parts.shape[0] // sizeof(Part)
        picture.item_count = picture.order_count = picture.job_count = self.row_count = 0
        self.pose_end = 0
        self.matrices = None
        self.held = (items, parts, order, meshes[:], surfaces[:])
        picture.meshes = <const MeshData**>self.reserve_or_raise(&self.meshes, len(meshes), sizeof(void*))
        picture.materials = <const Material**>self.reserve_or_raise(&self.materials, len(surfaces), sizeof(void*))
        for index in range(len(meshes)):
            picture.meshes[index] = NULL if meshes[index] is None else &(<CompiledMesh?>meshes[index]).data
        for index in range(len(surfaces)):
            picture.materials[index] = NULL if surfaces[index] is None else &(<CompiledSurface?>surfaces[index]).data
        picture.items = <const Item*>&items[0]
        picture.parts = <const Part*>&parts[0]
        picture.order = &order[0]
        for index in range(count):
            item = &picture.items[index]
            if item.part < 0:
                continue
            part = &picture.parts[item.part]
            if not (
                item.part < part_count and 0 <= item.row < INT_MAX
                and 0 <= part.mesh < len(meshes) and picture.meshes[part.mesh]
                and 0 <= part.surface < len(surfaces) and picture.materials[part.surface]
            ):
                raise IndexError(f"item {index} names a part, mesh, surface or row that is not there")
            self.row_count = max(self.row_count, item.row + 1)
            if item.pose >= 0:
                self.pose_end = max(self.pose_end, item.pose + pose_size(picture.meshes[part.mesh], part))
        for index in range(order.shape[0]):
            if not (0 <= order[index] < count and picture.items[order[index]].part >= 0):
                raise IndexError(f"there is no item {order[index]}")
            total += picture.meshes[picture.parts[picture.items[order[index]].part].mesh].cluster_count
        picture.item_count = count
        picture.order_count = order.shape[0]
        self.split_into_jobs(total, max(1, min(max(even_jobs, total // CACHED_CLUSTERS), MAX_JOBS, total // CLUSTERS_PER_JOB)))

    cdef void split_into_jobs(self, Py_ssize_t total, int job_count) noexcept:
        """Cuts the run of all clusters into equal jobs."""
        cdef Pass* picture = &self.picture
        cdef Py_ssize_t passed = 0, start
        cdef int job, index = 0, count
        for job in range(job_count + 1):
            start = total * job // job_count
            while index < picture.order_count:
                count = picture.meshes[picture.parts[picture.items[picture.order[index]].part].mesh].cluster_count
                if passed + count > start:
                    break
                passed += count
                index += 1
            self.jobs[job].first_item = index
            self.jobs[job].first_cluster = start - passed
        picture.jobs = self.jobs
        picture.job_count = job_count

    def place(self, const double[:, :, ::1] world_from_rows, const float[::1] poses not None, eye):
        """Takes the matrices and poses that the items refer to, and the camera's position, for the pictures that follow."""
        if world_from_rows.shape[0] < self.row_count or world_from_rows.shape[1] != 4 or world_from_rows.shape[2] != 4:
            raise IndexError("there must be a 4x4 matrix for every item's row")
        if poses.shape[0] < self.pose_end:
            raise IndexError("there must be a whole pose for every item that names one")
        self.picture.eye = eye
        self.matrices = world_from_rows, poses
        self.picture.poses = &poses[0]
        self.picture.world_from_rows = &world_from_rows[0, 0, 0]

    def update_casters(self):
        """The low and high corner of all that casts a shadow, or None."""
        cdef Extent whole
        self.check_ready()
        if not update_casters(&self.picture, &self.casters, &self.changes, &whole):
            raise MemoryError()
        return (whole.low, whole.high) if whole.low[0] <= whole.high[0] else None

    def draw_shadow_map(self, ThreadPool pool not None, view, int size, int[::1] depths not None, bint kept):
        """A `kept` map was last drawn from this view, just before the casters were last compared."""
        cdef Pass* picture = &self.picture
        cdef unsigned char* stale
        self.set_view(view, size, size)
        picture.sample_reach = 0
        picture.depth = <int*>pixels_of(depths, size * size)
        picture.color = picture.ids = NULL
        picture.depth_only = True
        if kept:
            picture.stale = stale = <unsigned char*>self.reserve_or_raise(&self.stale, picture.tile_count, 1)
            if not mark_stale_tiles(picture, &self.changes, stale):
                return
        self.run(pool)

    def draw(self, ThreadPool pool not None, view, frame_data, size, bint antialias, int[::1] color, int[::1] depth, int[::1] ids):
        """Any of the planes may be None."""
        cdef Pass* picture = &self.picture
        self.set_view(view, size[0], size[1])
        picture.sample_reach = SAMPLE_REACH if antialias and color is not None else 0
        picture.color = <int*>pixels_of(color, picture.width * picture.height)
        picture.depth = <int*>pixels_of(depth, picture.width * picture.height)
        picture.ids = <int*>pixels_of(ids, picture.width * picture.height)
        picture.depth_only = False
        self.set_frame_data(frame_data)
        self.run(pool)

    cdef check_ready(self):
        if self.matrices is None or self.picture.job_count == 0:
            raise ValueError("items and then their matrices must be set first")

    cdef run(self, ThreadPool pool):
        cdef Pass* picture = &self.picture
        self.check_ready()
        with nogil:
            pool.draw(picture, (picture.tile_count + picture.job_count) // WORK_PER_THREAD + (picture.job_count > 1) + 1)
        if picture.out_of_memory:
            raise MemoryError("the picture has more triangles than fit in memory")

    cdef set_view(self, view, int width, int height):
        cdef Pass* picture = &self.picture
        if not (0 < width <= 16384 and 0 < height <= 16384):
            raise ValueError("a picture has 1 to 16384 pixels a side")
        picture.width = width
        picture.height = height
        picture.tiles_across = (width + TILE_WIDTH - 1) // TILE_WIDTH
        picture.tile_count = picture.tiles_across * ((height + TILE_HEIGHT - 1) // TILE_HEIGHT)
        picture.stale = NULL
        cdef tuple entities = view.hidden
        cdef int* hidden = <int*>self.reserve_or_raise(&self.hidden, len(entities), sizeof(int))
        picture.hidden, picture.hidden_count = hidden, len(entities)
        cdef const double[:, :] view_from_world = view.view_from_world
        cdef double half_height = view.half_height, pixel_aspect = view.pixel_aspect
        cdef double half_width = half_height * picture.width / picture.height * pixel_aspect
        cdef double shift[2]
        cdef double up[3]
        shift, up = view.shift, view.up
        cdef int index
        if view_from_world.shape[0] < 3 or view_from_world.shape[1] != 4:
            raise ValueError("a view needs a 4x4 matrix")
        for index in range(len(entities)):
            hidden[index] = entities[index]
        for index in range(12):
            picture.view_from_world[index] = view_from_world[index // 4, index % 4]
        for index in range(3):
            picture.up[index] = dot3(picture.view_from_world + 4 * index, up)
        picture.perspective = view.perspective
        picture.near = view.near
        picture.far = view.far
        picture.focal_y = -SUBPIXELS * picture.height / (2 * half_height)
        picture.focal_x = -picture.focal_y / pixel_aspect
        picture.center_x = SUBPIXELS * (width - 1 + shift[0] * width) / 2.0
        picture.center_y = SUBPIXELS * (height - 1 - shift[1] * height) / 2.0
        picture.sight = [
            SUBPIXELS / picture.focal_x, -picture.center_x / picture.focal_x,
            SUBPIXELS / picture.focal_y, -picture.center_y / picture.focal_y,
        ]
        memset(picture.frustum, 0, sizeof(picture.frustum))
        for index in range(6):  # left, right, bottom, top, near and far
            picture.frustum[index // 2][index] = -1 if index & 1 else 1
        for index in range(4):
            picture.frustum[2 if picture.perspective else 3][index] = (
                (half_width if index < 2 else half_height) * (1 + shift[index // 2] * (-1 if index & 1 else 1))
            )
        picture.frustum[3][4], picture.frustum[3][5] = -picture.near, picture.far

    cdef set_frame_data(self, frame_data):
        cdef Pass* picture = &self.picture
        cdef tuple sources = frame_data.lights
        cdef int index, count = len(sources)
        cdef Light* lights = <Light*>self.reserve_or_raise(&self.lights, count, sizeof(Light))
        picture.lights = lights
        copy_records(&picture.settings, frame_data.packed_settings, sizeof(Settings))
        copy_records(lights, frame_data.packed_lights, count * sizeof(Light))
        picture.settings.light_count = count
        for index in range(count):
            place_light(picture, &lights[index], sources[index])
        self.set_shadows(lights, count, frame_data.shadows)
        picture.background = frame_data.background
        picture.backdrop = pixels_of(frame_data.backdrop, picture.width * picture.height)
        picture.sky = pixels_of(frame_data.sky, SKY_STEPS)
        picture.environment = checked_environment(frame_data.environment)
        picture.shows_environment = picture.environment != NULL and frame_data.shows_environment
        if picture.environment:
            picture.settings.environment_from_view = frame_data.environment_from_view

    cdef set_shadows(self, Light* lights, int light_count, dict by_light):
        cdef int index, number = 0, count = 0
        cdef list maps
        for maps in by_light.values():
            count += len(maps)
        cdef Shadow* shadows = <Shadow*>self.reserve_or_raise(&self.shadows, count, sizeof(Shadow))
        self.picture.shadows = shadows
        self.picture.shadow_maps = <const float**>self.reserve_or_raise(&self.shadow_maps, count, sizeof(void*))
        for index in range(light_count):
            lights[index].first_shadow = number
            for source in by_light.get(index, ()):
                shadows[number].size = source.size
                shadows[number].fade = source.fade
                shadows[number].perspective = source.view.perspective
                shadows[number].texel_size = 2 * source.view.half_height / source.size
                shadows[number].texels_from_view = source.texels_from_view
                self.picture.shadow_maps[number] = <const float*>pixels_of(source.depths, max(source.size, 4) ** 2)
                number += 1
            lights[index].shadow_count = number - lights[index].first_shadow


cdef const int* pixels_of(const int[::1] pixels, Py_ssize_t count) except? NULL:
    if pixels is None:
        return NULL
    if pixels.shape[0] != count:
        raise ValueError(f"expected {count} pixels, not {pixels.shape[0]}")
    return &pixels[0]


cdef place_light(const Pass* picture, Light* light, source):
    """Fills in the fields that depend on the view."""
    cdef double position[3]
    cdef double direction[3]
    cdef int index
    position = source.position
    direction = source.direction
    normalize3(direction)
    for index in range(3):
        light.position[index] = dot3(picture.view_from_world + 4 * index, position) + picture.view_from_world[4 * index + 3]
        light.toward[index] = -dot3(picture.view_from_world + 4 * index, direction)
