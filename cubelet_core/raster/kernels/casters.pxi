# Before the shadow maps. Takes the items and their matrices; gives the box around all that cast a
# shadow, and the boxes of those that changed since the last frame. A kept map is then drawn again only
# in the tiles that those touch.

cdef struct Caster:
    double world_from_local[12]
    int64_t part  # its serial number; 0 where the item casts nothing
    float pose_version
    Extent extent


cdef class Casters:
    """All that cast a shadow, as they were when they were last compared."""

    cdef Vector casters, changes, stale

    def __dealloc__(self):
        free(self.casters.data)
        free(self.changes.data)
        free(self.stale.data)

    @property
    def have_changed(self):
        return self.changes.count > 0

    def compare(self, CompiledView camera not None):
        """Gives their low and high corner, or None."""
        cdef Extent whole
        if not update_casters(&camera.data.picture, &self.casters, &self.changes, &whole):
            raise MemoryError()
        return (whole.low, whole.high) if whole.low[0] <= whole.high[0] else None

    def draw_shadow_map(self, ThreadPool pool not None, CompiledView camera not None, view, int size, int[::1] depths not None, bint kept):
        """A `kept` map was last drawn from this view, just before the last comparison."""
        cdef Pass picture = camera.data.picture
        cdef double pose[12]
        cdef unsigned char* stale
        set_size(&picture, size, size)
        set_lens(&picture, view)
        read_pose(view, pose)
        invert_pose(pose, picture.view_from_world)
        picture.sample_reach = picture.hidden_count = 0
        picture.depth, picture.depth_only = <int*>pixels_of(depths, size * size), True
        if kept:
            picture.stale = stale = <unsigned char*>reserve_or_raise(&self.stale, picture.tile_count, 1)
            if not mark_stale_tiles(&picture, &self.changes, stale):
                return
        with nogil:
            pool.share_picture(&picture)
        if picture.out_of_memory:
            raise MemoryError()


cdef bint update_casters(Pass* picture, Vector* casters, Vector* changes, Extent* whole) noexcept nogil:
    """False if memory ran out."""
    cdef Py_ssize_t new = max(picture.list.item_count - casters.count, 0), index
    cdef Caster* caster = <Caster*>reserve(casters, new, sizeof(Caster), picture)
    cdef const Item* item
    cdef const Part* part
    cdef const double* matrix
    cdef const float* pose
    cdef float pose_version
    cdef int64_t serial
    cdef int axis
    if caster == NULL:
        return False
    memset(caster, 0, new * sizeof(Caster))
    casters.count += new
    changes.count = 0
    for axis in range(3):
        whole.low[axis] = INFINITY
        whole.high[axis] = -INFINITY
    for index in range(casters.count):
        caster = <Caster*>casters.data + index
        item = picture.list.items + index
        serial = 0
        pose_version = 0
        if index < picture.list.item_count and item.part >= 0:
            part = &picture.list.parts[item.part]
            matrix = picture.placement.world_from_rows + 16 * <Py_ssize_t>item.row
            pose = pose_of(picture, item)
            if part.flags & CASTS_SHADOW and is_chosen_level(picture, item, part) and not (pose and pose[POSE_CULLED]):
                serial = part.serial
                pose_version = pose[POSE_VERSION] if pose else 0
        if (
            serial != caster.part or pose_version != caster.pose_version
            or serial and memcmp(matrix, caster.world_from_local, sizeof(caster.world_from_local))
        ):
            if reserve(changes, 2, sizeof(Extent), picture) == NULL:
                return False
            note_change(changes, caster)
            caster.part = serial
            caster.pose_version = pose_version
            if serial:
                set_caster_bounds(caster, matrix, part, pose, box_of(picture.list.meshes[part.mesh], part, pose))
            note_change(changes, caster)
        if serial and is_finite_extent(&caster.extent):
            for axis in range(3):
                whole.low[axis] = min(whole.low[axis], caster.extent.low[axis])
                whole.high[axis] = max(whole.high[axis], caster.extent.high[axis])
    return True


cdef inline void note_change(Vector* changes, const Caster* caster) noexcept nogil:
    if caster.part:
        (<Extent*>changes.data)[changes.count] = caster.extent
        changes.count += 1


cdef inline void set_caster_bounds(
    Caster* caster, const double* matrix, const Part* part, const float* pose, const Box* box
) noexcept nogil:
    cdef double world_from_mesh[12]
    cdef double center, reach
    cdef int axis
    memcpy(caster.world_from_local, matrix, sizeof(caster.world_from_local))
    place_mesh(matrix, part, pose, world_from_mesh)
    for axis in range(3):
        center = apply_double_row(world_from_mesh + 4 * axis, box.center)
        reach = reach_along(world_from_mesh + 4 * axis, box)
        caster.extent.low[axis] = center - reach
        caster.extent.high[axis] = center + reach


cdef inline double reach_along(const double* row, const Box* box) noexcept nogil:
    return fabs(row[0]) * box.reach[0] + fabs(row[1]) * box.reach[1] + fabs(row[2]) * box.reach[2]


cdef inline bint is_finite_extent(const Extent* extent) noexcept nogil:
    return dot3(extent.low, extent.low) + dot3(extent.high, extent.high) < 1e60


cdef bint mark_stale_tiles(const Pass* picture, const Vector* changes, unsigned char* stale) noexcept nogil:
    """False if there are none."""
    cdef const Extent* extent
    cdef Box box
    cdef int tiles[4]
    cdef int index, axis, row
    cdef bint found = False
    memset(stale, 0, picture.tile_count)
    for index in range(changes.count):
        extent = <const Extent*>changes.data + index
        for axis in range(3):
            box.center[axis] = (extent.low[axis] + extent.high[axis]) / 2
            box.reach[axis] = max(extent.high[axis] - box.center[axis], box.center[axis] - extent.low[axis])
        if tiles_under(picture, picture.view_from_world, &box, tiles):
            found = True
            for row in range(tiles[2], tiles[3] + 1):
                memset(stale + row * picture.tiles_across + tiles[0], 1, tiles[1] - tiles[0] + 1)
    return found


cdef bint touches_stale_tile(const Pass* picture, const double* view_from_mesh, const Box* box) noexcept nogil:
    cdef int tiles[4]
    cdef int row, column
    if tiles_under(picture, view_from_mesh, box, tiles):
        for row in range(tiles[2], tiles[3] + 1):
            for column in range(tiles[0], tiles[1] + 1):
                if picture.stale[row * picture.tiles_across + column]:
                    return True
    return False


cdef inline bint tiles_under(const Pass* picture, const double* view_from_box, const Box* box, int* tiles) noexcept nogil:
    """The first and last column and row of tiles that a box may touch; all, if in doubt. False for none."""
    cdef double depth = apply_double_row(view_from_box + 8, box.center), spread = reach_along(view_from_box + 8, box)
    cdef double nearest = fmax(depth - spread, picture.near), farthest = depth + spread
    cdef double center, reach, low, high, last
    cdef int axis, side
    if farthest < picture.near:
        return False
    for axis in range(2):
        center = apply_double_row(view_from_box + 4 * axis, box.center) * (picture.focal_y if axis else picture.focal_x)
        reach = reach_along(view_from_box + 4 * axis, box) * picture.focal_x
        low = center - reach
        high = center + reach
        if picture.perspective:
            low /= nearest if low < 0 else farthest
            high /= nearest if high > 0 else farthest
        center = picture.center_y if axis else picture.center_x
        last = (picture.height if axis else picture.width) - 1
        low = (low + center) / SUBPIXELS - 2  # two pixels cover rounding, lines and points
        high = (high + center) / SUBPIXELS + 2
        if high < 0 or low > last:
            return False
        side = TILE_HEIGHT if axis else TILE_WIDTH
        tiles[2 * axis] = <int>low // side if low > 0 else 0
        tiles[2 * axis + 1] = <int>(high if high < last else last) // side
    return True
