# Stage 2, the rare path. Takes a triangle that crosses the near plane or the guard band, or a line or
# a point; gives triangles that are inside both. The far plane needs no clipping: depth starts at it.

cdef struct Corner:
    double at[3]  # view space
    double weights[3]  # of the mesh triangle's corners
    const Vertex* projected  # how the vector lanes placed it, which its neighbours use too; or NULL


cdef void clip_triangle(
    Pass* picture, Job* job, const Draw* draw, const Cluster* cluster,
    const unsigned char* corners, const Vertex* vertices,
) noexcept nogil:
    cdef Corner polygons[2][16]
    cdef Vertex placed[16]
    cdef Corner* polygon = polygons[0]
    cdef int count = 3, index, plane
    for index in range(3):
        if not load_corner(job, draw, cluster, corners, index, &polygon[index]):
            return
        if not vertices[corners[LANES * index]].needs_clipping:
            polygon[index].projected = &vertices[corners[LANES * index]]
    for plane in range(5):
        count = clip_polygon(picture, plane, polygon, count, polygons[~plane & 1])
        polygon = polygons[~plane & 1]
        if not 3 <= count <= 8:  # more corners can only come from rounding, on a sliver
            return
    for index in range(count):
        placed[index] = place(picture, &polygon[index])
    emit_fan(picture, job, draw, cluster, corners, polygon, placed, count)


cdef void draw_lines(Pass* picture, Job* job, const Draw* draw, const Cluster* cluster) noexcept nogil:
    """A line becomes a strip one pixel wide, and a point a square of two."""
    cdef const unsigned char* corners
    cdef Corner quad[4]
    cdef Vertex placed[4]
    cdef int number, index, side
    cdef bint level
    for number in range(cluster.first_triangle, cluster.first_triangle + cluster.triangle_count):
        corners = draw.mesh.corners + <Py_ssize_t>(number // LANES) * 3 * LANES + number % LANES
        if not (
            load_corner(job, draw, cluster, corners, 0, &quad[0])
            and load_corner(job, draw, cluster, corners, 1, &quad[1])
            and clip_line(picture, quad)
        ):
            continue
        quad[2] = quad[1]
        quad[3] = quad[0]
        for index in range(4):
            placed[index] = place(picture, &quad[index])
        level = abs(placed[1].x - placed[0].x) > abs(placed[1].y - placed[0].y)
        for index in range(4):
            side = SUBPIXELS // 2 if index < 2 else -SUBPIXELS // 2
            if draw.mesh.corner_count == 1:
                placed[index].x += SUBPIXELS if 0 < index < 3 else -SUBPIXELS
                placed[index].y += 2 * side
            elif level:
                placed[index].y += side
            else:
                placed[index].x += side
        emit_fan(picture, job, draw, cluster, corners, quad, placed, 4)


cdef bint load_corner(
    const Job* job, const Draw* draw, const Cluster* cluster, const unsigned char* corners, int index, Corner* out
) noexcept nogil:
    """False if the corner is not finite."""
    cdef Py_ssize_t source = draw.mesh.sources[cluster.first_vertex + corners[LANES * index]]
    cdef float spare[3]
    cdef const float* position = position_of(draw, source, spare)
    cdef int axis
    for axis in range(3):
        out.at[axis] = apply_double_row(job.view_from_mesh + 4 * axis, position)
        out.weights[axis] = axis == index
    out.projected = NULL
    return dot3(out.at, out.at) < INFINITY


cdef inline double plane_distance(const Pass* picture, int plane, const Corner* corner) noexcept nogil:
    """Positive inside the near plane (0) or a side of the guard band (1 to 4)."""
    cdef double w = corner.at[2] if picture.perspective else 1
    cdef double along
    if plane == 0:
        return corner.at[2] - picture.near
    if plane <= 2:
        along = picture.center_x * w + picture.focal_x * corner.at[0]
    else:
        along = picture.center_y * w + picture.focal_y * corner.at[1]
    return GUARD * w + (along if plane & 1 else -along)


cdef inline Corner crossing(const Pass* picture, int plane, const Corner* inner, const Corner* outer) noexcept nogil:
    """Always measured from the inner end, so that both triangles on an edge get the same point."""
    cdef double inside = plane_distance(picture, plane, inner)
    cdef double share = inside / (inside - plane_distance(picture, plane, outer))
    cdef Corner found
    cdef int axis
    for axis in range(3):
        found.at[axis] = inner.at[axis] + share * (outer.at[axis] - inner.at[axis])
        found.weights[axis] = inner.weights[axis] + share * (outer.weights[axis] - inner.weights[axis])
    if plane == 0:
        found.at[2] = picture.near
    found.projected = NULL
    return found


cdef int clip_polygon(const Pass* picture, int plane, const Corner* polygon, int count, Corner* out) noexcept nogil:
    cdef const Corner* previous = &polygon[count - 1]
    cdef const Corner* current
    cdef bint was_inside = previous.projected != NULL or plane_distance(picture, plane, previous) >= 0, inside
    cdef int kept = 0, index
    for index in range(count):
        current = &polygon[index]
        inside = current.projected != NULL or plane_distance(picture, plane, current) >= 0
        if inside != was_inside:
            out[kept] = crossing(picture, plane, current if inside else previous, previous if inside else current)
            kept += 1
        if inside:
            out[kept] = current[0]
            kept += 1
        previous = current
        was_inside = inside
    return kept


cdef bint clip_line(const Pass* picture, Corner* ends) noexcept nogil:
    """False if nothing is left."""
    cdef int plane, end
    for plane in range(5):
        for end in range(2):
            if plane_distance(picture, plane, &ends[end]) < 0:
                if plane_distance(picture, plane, &ends[1 - end]) < 0:
                    return False
                ends[end] = crossing(picture, plane, &ends[1 - end], &ends[end])
                break
    return True


cdef Vertex place(const Pass* picture, const Corner* corner) noexcept nogil:
    if corner.projected:
        return corner.projected[0]
    cdef double z = fmax(corner.at[2], picture.near)
    cdef double scale = 1 / z if picture.perspective else 1
    cdef Vertex vertex
    vertex.x = snap(picture.center_x + picture.focal_x * corner.at[0] * scale)
    vertex.y = snap(picture.center_y + picture.focal_y * corner.at[1] * scale)
    vertex.key = scale if picture.perspective else -z
    vertex.needs_clipping = 0
    return vertex


cdef inline int snap(double subpixels) noexcept nogil:
    return <int>floor(fmin(fmax(subpixels, -GUARD), GUARD) + 0.5)


cdef void emit_fan(
    Pass* picture, Job* job, const Draw* draw, const Cluster* cluster, const unsigned char* corners,
    const Corner* polygon, const Vertex* placed, int count,
) noexcept nogil:
    cdef Clip* clip
    cdef int last, source
    for last in range(2, count):
        clip = <Clip*>reserve(&job.clips, 1, sizeof(Clip), picture)
        if clip == NULL or reserve(&job.triangles, 1, sizeof(Triangle), picture) == NULL:
            return
        for source in range(3):
            clip.weights[0][source] = polygon[0].weights[source]
            clip.weights[1][source] = polygon[last - 1].weights[source]
            clip.weights[2][source] = polygon[last].weights[source]
        emit(picture, job, draw, cluster, corners, &placed[0], &placed[last - 1], &placed[last], job.clips.count)
        job.clips.count += 1


cdef void swap_last_corners(Clip* clip) noexcept nogil:
    """Follows a triangle whose second and third corners, and their sources, have changed places."""
    cdef Clip before = clip[0]
    cdef int corner, source
    for corner in range(3):
        for source in range(3):
            clip.weights[corner][source] = before.weights[(3 - corner) % 3][(3 - source) % 3]
