"""Sampling, blending and the node hierarchy, for all instances of a rig in one call.

A local pose is a row of doubles: ten for each node (translation, quaternion, scale), and then the morph
weights. The result is a row of floats in `poses`, laid out as `PoseLayout` says. Indices are checked once,
when they come in.
"""

from libc.math cimport INFINITY, acos, fabs, floor, sin
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

import numpy as np

include "matrices.pxi"
include "layouts.pxi"  # made by setup.py

cdef enum:
    STEP, LINEAR, CUBIC

cdef struct Track:
    int target, node, is_rotation, interpolation, width, key_count, times, values

cdef struct Action:
    double time, speed, duration, weight, fade
    double time_step, weight_step  # what the last step added
    int clip, mask, loop, events  # the first two are -1 for none

cdef struct Shape:  # a mesh, for its boxes
    int matrix, joints, weights, box  # where they are in a pose, or -1
    int vertex_count, used_count, influence_count, target_count, box_count
    const int* used
    const float* positions
    const int* joint_indices
    const float* joint_weights
    const float* moves
    const double* boxes  # the joint, then the low and the high corner of the vertices that it moves
    const double* move_boxes

cpdef enum:  # the bits of `events`
    TIME_CHANGED = 1
    WEIGHT_CHANGED = 2
    ENDED = 4
    FADED = 8


cdef class CompiledClip:
    cdef const int[:, ::1] tracks
    cdef const float[::1] data
    cdef Py_ssize_t pose_size, node_count

    def __init__(self, tracks, data):
        self.tracks, self.data = tracks, data
        target, node, is_rotation, interpolation, width, keys, times, values = tracks.astype(np.int64).T
        if (
            (tracks < 0).any() or (keys < 1).any() or (is_rotation.astype(bool) & (width != 4)).any()
            or (times + keys > len(data)).any()
            or (values + keys * width * np.where(interpolation == CUBIC, 3.0, 1.0) > len(data)).any()
        ):
            raise IndexError("a track lies outside its clip's data")
        self.pose_size, self.node_count = (target + width).max(initial=0), node.max(initial=-1) + 1


def advance(unsigned char[::1] records not None, double dt):
    """Moves actions on by `dt` seconds. Returns all their `events`, joined."""
    cdef Action* action
    cdef Py_ssize_t index
    cdef double time, weight
    cdef int events = 0
    for index in range(records.shape[0] // <Py_ssize_t>sizeof(Action)):
        action = <Action*>&records[0] + index
        action.events = 0
        action.time_step = action.weight_step = 0
        if action.clip < 0:
            continue
        time = wrapped(action, action.time + action.speed * dt)
        if time != action.time:
            action.time_step = action.speed * dt if action.loop else time - action.time
            action.time = time
            action.events = TIME_CHANGED
            if not action.loop and time == (action.duration if action.speed > 0 else 0):
                action.events |= ENDED
        if action.fade != 0:
            weight = action.weight + action.fade * dt
            if weight > 1 - 1e-9 if action.fade > 0 else weight < 1e-9:
                weight = action.fade > 0
                action.fade = 0
                action.events |= FADED
            action.weight_step = weight - action.weight
            action.weight = weight
            action.events |= WEIGHT_CHANGED
        events |= action.events
    return events


cdef inline double wrapped(const Action* action, double time) noexcept:
    if action.loop and action.duration > 0:
        return time - floor(time / action.duration) * action.duration
    # Key times are single floats, so a sum of steps may miss the last one by a rounding.
    return action.duration if time >= action.duration * (1 - 1e-6) else max(time, 0.0)


cdef class Poser:
    """A rig, as the kernels take it."""

    cdef const double[::1] rest
    cdef const int[::1] order, parents, joint_nodes
    cdef const int[:, ::1] properties  # where each begins in a local pose, its width, whether it is a rotation
    cdef const double[:, ::1] inverse_binds
    cdef double[::1] local, totals, sample
    cdef double[:, ::1] model_from_node
    cdef Shape* shapes
    cdef Py_ssize_t node_count, shape_count, size, joints_at, weights_at
    cdef list arrays  # what `shapes` points into

    def __init__(self, rig, layout):
        cdef Py_ssize_t index
        self.arrays, self.node_count, self.shape_count = [], len(rig.parents), len(rig.parts)
        self.rest = np.concatenate([rig.rest.ravel(), rig.rest_weights])
        self.order, self.parents, self.joint_nodes = rig.order, rig.parents, rig.joint_nodes
        self.inverse_binds, self.properties = rig.inverse_binds.reshape(-1, 12), layout.properties
        self.size, self.joints_at, self.weights_at = layout.size, layout.joints_at, layout.weights_at
        if not (
            within(rig.order, 0, self.node_count) and within(rig.parents, -1, self.node_count)
            and within(rig.joint_nodes, 0, self.node_count) and rig.rest.shape == (self.node_count, 10)
            and len(rig.joint_nodes) == self.inverse_binds.shape[0]
            and within(layout.properties, 0, len(self.rest) + 1)
            and within(layout.properties[:, :2].sum(axis=1), 0, len(self.rest) + 1)
            and POSE_HEADER + 12 * self.node_count <= self.joints_at
            and self.joints_at + 12 * len(rig.joint_nodes) <= self.weights_at
            and self.weights_at + len(rig.rest_weights) <= self.size
        ):
            raise IndexError("the rig names a node or a joint that it does not have")
        self.local, self.totals, self.sample = np.zeros((3, len(self.rest) + 4))
        self.model_from_node = np.tile(np.eye(3, 4).ravel(), (self.node_count, 1))
        self.shapes = <Shape*>self.keep(np.zeros(self.shape_count * sizeof(Shape), np.uint8))
        for index in range(self.shape_count):
            self.set_shape(&self.shapes[index], rig.parts[index], layout.offsets[index])

    cdef const void* keep(self, array) except? NULL:
        self.arrays.append(array)
        cdef const unsigned char[::1] memory = array.reshape(-1).view(np.uint8)
        return &memory[0] if array.size else NULL

    cdef set_shape(self, Shape* shape, part, offsets):
        mesh = part.mesh
        shape.matrix, shape.joints, shape.weights, shape.box = offsets
        shape.vertex_count, shape.used_count = len(mesh.positions), len(part.used_vertices)
        shape.used = <const int*>self.keep(part.used_vertices)
        shape.positions = <const float*>self.keep(mesh.positions)
        ends = [shape.matrix + 12]
        if shape.box >= 0:
            shape.influence_count, shape.target_count = mesh.joints.shape[1], len(mesh.morph_positions)
            shape.joint_indices = <const int*>self.keep(mesh.joints)
            shape.joint_weights = <const float*>self.keep(mesh.weights)
            shape.moves = <const float*>self.keep(mesh.morph_positions)
            shape.boxes, shape.box_count = <const double*>self.keep(part.joint_boxes), len(part.joint_boxes)
            shape.move_boxes = <const double*>self.keep(part.morph_boxes)
            ends = [shape.box + 6, shape.joints + 12 * mesh.joint_count, shape.weights + shape.target_count]
            ends += [shape.matrix + 12 if shape.matrix >= 0 else 0]
        if max(ends) > self.size or shape.influence_count and shape.joints < 0 or shape.target_count and shape.weights < 0:
            raise IndexError("a part lies outside its rig's pose")

    def evaluate(
        self, float[::1] poses not None, const int64_t[::1] slots not None, const int64_t[::1] starts not None,
        const unsigned char[:, ::1] actions not None, list clips not None, list masks not None,
        const double[:, ::1] morphs not None, const int[:, ::1] offset_rows not None,
        const double[:, ::1] offsets not None, double[:, ::1] bases, double lag,
    ):
        """Poses the instances in `slots`, `lag` of a step before the present. The next five go by slot.

        `morphs` replace the morph weights, except where they are NaN. A node that has a row of `offsets` is
        moved by that 3x4 matrix in its own space; the same row of `bases` gets its matrix without that.
        """
        cdef Py_ssize_t index, slot, number, weights = 10 * self.node_count
        cdef Py_ssize_t morph_count = self.rest.shape[0] - weights, count = starts.shape[0]
        cdef float* pose
        if not (
            actions.shape[0] == morphs.shape[0] == offset_rows.shape[0] == count and morphs.shape[1] == morph_count
            and offset_rows.shape[1] == self.node_count and offsets.shape[1] == 12
            and (bases is None or bases.shape[0] == offsets.shape[0] and bases.shape[1] == 12)
        ):
            raise ValueError("the tables do not match")
        for index in range(slots.shape[0]):
            slot = slots[index]
            if not 0 <= slot < count:
                raise IndexError(f"there is no instance {slot}")
            pose = self.pose_at(poses, starts[slot])
            self.blend(<const Action*>&actions[slot, 0], actions.shape[1] // sizeof(Action), clips, masks, lag)
            for number in range(morph_count):
                if morphs[slot, number] == morphs[slot, number]:
                    self.local[weights + number] = morphs[slot, number]
                pose[self.weights_at + number] = self.local[weights + number]
            self.place_nodes(pose, &offset_rows[slot, 0], offsets, bases)
            for number in range(self.shape_count):
                if self.shapes[number].box >= 0:
                    bound_loosely(&self.shapes[number], pose)
            pose[POSE_VERSION] = next_version()

    def bound(
        self, const float[::1] poses not None, const int64_t[::1] starts not None,
        const unsigned char[:, ::1] visible not None,
    ):
        """The (N, 2, 3) exact corners of these poses' `visible` parts. Without any, low is above high."""
        cdef double[:, :, ::1] boxes = np.tile([[np.inf], [-np.inf]], (starts.shape[0], 1, 3))
        cdef const Shape* shape
        cdef const float* pose
        cdef double point[3]
        cdef Py_ssize_t index, number, vertex
        cdef int axis
        if visible.shape[0] != starts.shape[0] or visible.shape[1] != self.shape_count:
            raise ValueError("the tables do not match")
        for index in range(starts.shape[0]):
            pose = self.pose_at(poses, starts[index])
            for number in range(self.shape_count):
                shape = &self.shapes[number]
                for vertex in range(shape.used_count if visible[index, number] else 0):
                    place_vertex(shape, pose, shape.used[vertex], point)
                    for axis in range(3):
                        boxes[index, 0, axis] = min(boxes[index, 0, axis], point[axis])
                        boxes[index, 1, axis] = max(boxes[index, 1, axis], point[axis])
        return np.asarray(boxes)

    def vertices(self, const float[::1] poses not None, Py_ssize_t start, Py_ssize_t part):
        """The (V, 3) vertices of a part, in the rig's space."""
        if not 0 <= part < self.shape_count:
            raise IndexError(f"there is no part {part}")
        cdef const float* pose = self.pose_at(poses, start)
        cdef double[:, ::1] points = np.empty((self.shapes[part].vertex_count, 3))
        cdef Py_ssize_t vertex
        for vertex in range(points.shape[0]):
            place_vertex(&self.shapes[part], pose, vertex, &points[vertex, 0])
        return np.asarray(points)

    cdef float* pose_at(self, const float[::1] poses, Py_ssize_t start) except NULL:
        if not 0 <= start <= poses.shape[0] - self.size:
            raise IndexError(f"there is no pose at {start}")
        return <float*>&poses[start]

    cdef blend(self, const Action* actions, Py_ssize_t count, list clips, list masks, double lag):
        """As Three.js mixes: weights over 1 in all are scaled down, and the rest pose fills up to 1."""
        cdef Py_ssize_t index, start
        memcpy(&self.local[0], &self.rest[0], self.rest.shape[0] * sizeof(double))
        memset(&self.totals[0], 0, self.rest.shape[0] * sizeof(double))
        for index in range(count):
            if actions[index].clip >= 0 and actions[index].mask < 0:
                self.add(&actions[index], item_of(clips, actions[index].clip), None, lag)
        for index in range(self.properties.shape[0]):
            start = self.properties[index, 0]
            if 0 < self.totals[start] < 1:
                mix(&self.local[start], &self.rest[start], self.properties[index, 1], self.properties[index, 2], 1 - self.totals[start])
        for index in range(count):
            if actions[index].clip >= 0 and actions[index].mask >= 0:
                self.add(&actions[index], item_of(clips, actions[index].clip), item_of(masks, actions[index].mask), lag)

    cdef add(self, const Action* action, CompiledClip clip, const unsigned char[::1] mask, double lag):
        """With a `mask` of nodes it is a layer, which covers what is under it by its weight."""
        cdef double weight = action.weight - lag * action.weight_step, fraction = weight
        cdef double time = wrapped(action, action.time - lag * action.time_step)
        cdef const Track* track
        cdef Py_ssize_t index
        if clip is None or clip.pose_size > self.rest.shape[0] or mask is not None and mask.shape[0] < clip.node_count:
            raise IndexError("the clip is for another rig")
        for index in range(clip.tracks.shape[0] if weight > 0 else 0):
            track = <const Track*>&clip.tracks[index, 0]
            if mask is None:
                self.totals[track.target] += weight
                fraction = weight / self.totals[track.target]
            elif not mask[track.node]:
                continue
            if fraction >= 1:
                sample(track, &clip.data[0], time, &self.local[track.target])
            else:
                sample(track, &clip.data[0], time, &self.sample[0])
                mix(&self.local[track.target], &self.sample[0], track.width, track.is_rotation, fraction)

    cdef place_nodes(self, float* pose, const int* offset_rows, const double[:, ::1] offsets, double[:, ::1] bases):
        cdef double local[12]
        cdef double matrix[12]
        cdef double* placed
        cdef Py_ssize_t index, node, row
        for index in range(self.order.shape[0]):
            node = self.order[index]
            placed, row = &self.model_from_node[node, 0], offset_rows[node]
            if self.parents[node] < 0:
                compose(&self.local[10 * node], placed)
            else:
                compose(&self.local[10 * node], local)
                multiply(&self.model_from_node[self.parents[node], 0], local, placed)
            if row >= offsets.shape[0]:
                raise IndexError(f"there is no offset {row}")
            if row >= 0:
                memcpy(matrix, placed, sizeof(matrix))
                multiply(matrix, &offsets[row, 0], placed)
                if bases is not None:
                    memcpy(&bases[row, 0], matrix, sizeof(matrix))
            store(placed, pose + POSE_HEADER + 12 * node)
        for index in range(self.joint_nodes.shape[0]):
            multiply(&self.model_from_node[self.joint_nodes[index], 0], &self.inverse_binds[index, 0], matrix)
            store(matrix, pose + self.joints_at + 12 * index)


def follow_nodes(
    const double[:, ::1] bases not None, const double[:, ::1] offsets not None, const double[:, ::1] shifts not None,
    double[:, ::1] placed not None,
):
    """Brings (N, 10) positions, quaternions and scales to shift + base · offset. Returns which have changed.

    One that is there already, but for rounding, keeps its numbers.
    """
    cdef Py_ssize_t count = placed.shape[0], row
    cdef unsigned char[::1] changed = np.zeros(count, np.uint8)
    cdef double wanted[12]
    cdef double present[12]
    cdef int index
    if not (
        count == bases.shape[0] == offsets.shape[0] == shifts.shape[0] and placed.shape[1] == 10
        and bases.shape[1] == offsets.shape[1] == 12 and shifts.shape[1] == 3
    ):
        raise ValueError("the tables do not match")
    for row in range(count):
        multiply(&bases[row, 0], &offsets[row, 0], wanted)
        compose(&placed[row, 0], present)
        for index in range(3):
            wanted[4 * index + 3] += shifts[row, index]
        for index in range(12):
            changed[row] |= not fabs(wanted[index] - present[index]) <= 1e-9 * (1 + fabs(wanted[index]))
        if changed[row]:
            decompose(wanted, &placed[row, 0])
    return np.asarray(changed).view(np.bool_)


cdef float last_version = 0

cdef inline float next_version() noexcept:
    """Counted for all rigs, since a pose's place can pass from one to another."""
    global last_version
    last_version = last_version + 1 if last_version < 1 << 23 else 1
    return last_version


cdef bint within(values, Py_ssize_t first, Py_ssize_t end) except -1:
    return bool(((first <= values) & (values < end)).all())


cdef inline object item_of(list items, Py_ssize_t index):
    if index >= len(items):
        raise IndexError(f"there is no clip or mask {index}")
    return items[index]


cdef inline void sample(const Track* track, const float* data, double time, double* out) noexcept:
    cdef const float* times = data + track.times
    cdef int key = 0, after = track.key_count - 1, middle, index, width = track.width
    cdef double following[4]
    if time >= times[after]:
        key = after
    while after - key > 1:
        middle = (key + after) // 2
        key, after = (middle, after) if time >= times[middle] else (key, middle)
    cdef double span = <double>times[after] - times[key]
    cdef double t = (time - times[key]) / span if span > 0 and time > times[key] else 0
    cdef Py_ssize_t stride = 3 * width if track.interpolation == CUBIC else width
    cdef const float* first = data + track.values + stride * key
    cdef const float* second = data + track.values + stride * after
    if track.interpolation == CUBIC:  # each key is an in-tangent, a value and an out-tangent
        for index in range(width):
            out[index] = (
                (1 - t) * (1 - t) * ((1 + 2 * t) * first[width + index] + t * span * first[2 * width + index])
                + t * t * ((3 - 2 * t) * second[width + index] + (t - 1) * span * second[index])
            )
        if track.is_rotation:
            normalize4(out)
    elif track.interpolation == STEP or not track.is_rotation:
        t = 0 if track.interpolation == STEP else t
        for index in range(width):
            out[index] = first[index] + t * (<double>second[index] - first[index])
    else:
        for index in range(4):
            out[index], following[index] = first[index], second[index]
        mix(out, following, 4, True, t)


cdef inline void mix(double* value, const double* other, int width, bint is_rotation, double t) noexcept:
    """Moves `value` the fraction `t` of the way to `other`; a rotation along the shorter arc."""
    cdef double own = 1 - t, cosine, angle
    cdef int index
    if is_rotation:
        cosine = dot3(value, other) + value[3] * other[3]
        if fabs(cosine) < 0.9995:  # nearer than that, the chord is within a millionth of a radian of the arc
            angle = acos(fabs(cosine))
            own, t = sin(own * angle), sin(t * angle)
        t = -t if cosine < 0 else t
    for index in range(width):
        value[index] = own * value[index] + t * other[index]
    if is_rotation:
        normalize4(value)


cdef inline void normalize4(double* quat) noexcept:
    cdef double factor = 1 / sqrt(dot3(quat, quat) + quat[3] * quat[3] + 1e-300)
    cdef int index
    for index in range(4):
        quat[index] *= factor


cdef inline void compose(const double* pose, double* out) noexcept:
    """Three rows of T·R·S. As in Three.js, the quaternion is taken as it is."""
    cdef double x = pose[3], y = pose[4], z = pose[5], w = pose[6]
    cdef int index
    out[0], out[1], out[2] = 1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)
    out[4], out[5], out[6] = 2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)
    out[8], out[9], out[10] = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    for index in range(3):
        out[index] *= pose[7 + index]
        out[4 + index] *= pose[7 + index]
        out[8 + index] *= pose[7 + index]
        out[4 * index + 3] = pose[index]


cdef void decompose(const double* matrix, double* pose) noexcept:
    """Any shear is lost. With a scale of zero, the rotation stays as it was."""
    cdef double axes[3][3]
    cdef double normal[3]
    cdef int axis, row, after, last
    for axis in range(3):
        pose[axis] = matrix[4 * axis + 3]
        for row in range(3):
            axes[axis][row] = matrix[4 * row + axis]
        pose[7 + axis] = sqrt(dot3(axes[axis], axes[axis]))
        normalize3(axes[axis])
    cross3(axes[1], axes[2], normal)
    if dot3(axes[0], normal) == 0:
        return
    if dot3(axes[0], normal) < 0:
        pose[7] = -pose[7]
        for row in range(3):
            axes[0][row] = -axes[0][row]
    # The quaternion, times four times its largest part.
    cdef double trace = axes[0][0] + axes[1][1] + axes[2][2]
    axis = 0 if axes[0][0] >= max(axes[1][1], axes[2][2]) else 1 if axes[1][1] >= axes[2][2] else 2
    if trace >= axes[axis][axis]:
        for axis in range(3):
            pose[3 + axis] = axes[(axis + 1) % 3][(axis + 2) % 3] - axes[(axis + 2) % 3][(axis + 1) % 3]
        pose[6] = 1 + trace
    else:
        after, last = (axis + 1) % 3, (axis + 2) % 3
        pose[3 + axis] = 1 + 2 * axes[axis][axis] - trace
        pose[3 + after] = axes[axis][after] + axes[after][axis]
        pose[3 + last] = axes[axis][last] + axes[last][axis]
        pose[6] = axes[after][last] - axes[last][after]
    normalize4(pose + 3)


cdef inline void store(const double* matrix, float* out) noexcept:
    cdef int index
    for index in range(12):
        out[index] = matrix[index]


cdef void bound_loosely(const Shape* shape, float* pose) noexcept:
    """A skinned vertex is a mean of where its joints take it, so it lies in the box around their boxes."""
    cdef double grown[2][3]
    cdef double low[3]
    cdef double high[3]
    cdef const double* box
    cdef const float* row
    cdef double weight, center, half
    cdef int index, axis, column
    memset(grown, 0, sizeof(grown))
    for index in range(shape.target_count):
        weight, box = pose[shape.weights + index], shape.move_boxes + 6 * index
        for axis in range(3):
            grown[0][axis] += min(weight * box[axis], weight * box[3 + axis])
            grown[1][axis] += max(weight * box[axis], weight * box[3 + axis])
    for axis in range(3):
        low[axis], high[axis] = INFINITY, -INFINITY
        for index in range(shape.box_count):
            box = shape.boxes + 7 * index + 1
            if not shape.influence_count:
                low[axis], high[axis] = box[axis] + grown[0][axis], box[3 + axis] + grown[1][axis]
                continue
            row = pose + shape.joints + 12 * <Py_ssize_t>box[-1] + 4 * axis
            center, half = 2 * row[3], 0
            for column in range(3):
                center += row[column] * (box[3 + column] + grown[1][column] + box[column] + grown[0][column])
                half += fabs(row[column]) * (box[3 + column] + grown[1][column] - box[column] - grown[0][column])
            low[axis], high[axis] = min(low[axis], (center - half) / 2), max(high[axis], (center + half) / 2)
        pose[shape.box + axis] = (low[axis] + high[axis]) / 2
        pose[shape.box + 3 + axis] = (high[axis] - low[axis]) / 2 + 1e-6 * (fabs(low[axis]) + fabs(high[axis]))


cdef inline void place_vertex(const Shape* shape, const float* pose, Py_ssize_t vertex, double* out) noexcept:
    cdef float point[3]
    cdef float weight
    cdef int index, axis
    memcpy(point, shape.positions + 3 * vertex, sizeof(point))
    for index in range(shape.target_count):
        weight = pose[shape.weights + index]
        for axis in range(3 if weight != 0 else 0):
            point[axis] += weight * shape.moves[3 * (<Py_ssize_t>index * shape.vertex_count + vertex) + axis]
    out[0] = out[1] = out[2] = 0
    if shape.matrix >= 0:
        add_moved(pose + shape.matrix, point, 1, out)
    for index in range(shape.influence_count):
        weight = shape.joint_weights[vertex * shape.influence_count + index]
        if weight != 0:
            add_moved(pose + shape.joints + 12 * shape.joint_indices[vertex * shape.influence_count + index], point, weight, out)


cdef inline void add_moved(const float* matrix, const float* point, double weight, double* out) noexcept:
    cdef int axis
    for axis in range(3):
        out[axis] += weight * (
            matrix[4 * axis] * point[0] + matrix[4 * axis + 1] * point[1] + matrix[4 * axis + 2] * point[2] + matrix[4 * axis + 3]
        )
