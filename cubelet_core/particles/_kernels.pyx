"""Emits particles, moves them, and writes their sprites. Arrays of records are passed as their bytes.

A particle's random numbers are a hash of its emitter's seed and its own number, and its motion is integrated
exactly. So an emitter gives the same particles whether it is stepped to a moment or started there.
"""

from libc.math cimport M_PI, cbrt, ceil, cos, expm1, fmax, fmin, sin, sqrt
from libc.stdint cimport int64_t, uint64_t

import numpy as np

include "layouts.pxi"  # made by setup.py

cdef enum:
    STEPS = 60  # of a ramp over life. Up to seven evenly spaced keys fall on them exactly

cdef enum Stream:
    FLOW, BURST, BY_HAND

cdef struct Emitter:
    double time, duration, rate, burst_interval  # seconds, and particles a second
    double lifetime[2]  # these four are ranges
    double speed[2]
    double rotation[2]  # radians
    double spin[2]
    double direction[3]  # of unit length
    double cos_spread, radius, size_variation, drag
    double box[3]
    double gravity[3]
    long long seed
    int burst, pending, emitting, local
    int row, entity, kind, frames  # its Transform's row; its sprites' kind, and the frames of their sheet
    float ramp[STEPS + 2][5]  # linear colour, alpha and half the size. The last step is there twice
    # The kernels keep these.
    double last_position[3]  # in the world, after the last step
    int is_warm, has_stepped, is_live, has_ended  # the last is set for one step
    int alive, padding
    float pull[3]  # for one step: what gravity adds to a velocity, and to a position
    float fall[3]
    float damping, travel  # and the velocity's factor, and the seconds for which it counts
    float world_from_local[3][4]  # without scale

cdef struct Particle:
    float position[3]
    float life  # from 0 to 1
    float velocity[3]
    float life_rate  # per second
    float scale, angle, spin
    int emitter

cdef struct Motion:  # over some seconds, position gains velocity * travel + gravity * fall
    double damping, travel, fall

cdef struct Window:  # of an emitter's time, and the numbers of what it emits in there
    double start, end, first, flow_end, first_burst, burst_end


cdef Emitter an_emitter
cdef Particle a_particle
EMITTER = np.asarray(<Emitter[:1]>&an_emitter).dtype
PARTICLE = np.asarray(<Particle[:1]>&a_particle).dtype
RAMP_STEPS = STEPS


def count_births(const unsigned char[::1] emitters not None, double dt):
    """At most so many particles does `step` add."""
    cdef const Emitter* emitter = <const Emitter*>&emitters[0]
    cdef double total = 0
    cdef Py_ssize_t _
    for _ in range(emitters.shape[0] // sizeof(Emitter)):
        total += births_in(emitter, due_window(emitter, dt)) + emitter.pending * (dt > 0)
        emitter += 1
    return total


def step(
    unsigned char[::1] emitters not None, unsigned char[::1] particles not None, Py_ssize_t count,
    const double[:, :, ::1] world_from_rows not None, double dt, long long salt,
):
    """Moves the first `count` particles on, drops the dead and adds the new. Returns how many there are then.

    With a `dt` of 0 it only gives new emitters the particles of their past. `salt` varies those emitted by hand.
    """
    cdef Emitter* table = <Emitter*>&emitters[0]
    cdef Particle* first = <Particle*>&particles[0]
    cdef Py_ssize_t emitter_count = emitters.shape[0] // sizeof(Emitter), index
    cdef Emitter* emitter
    cdef Motion motion
    cdef int axis
    if count < 0 or count + count_births(emitters, dt) > particles.shape[0] // sizeof(Particle):
        raise IndexError("there must be room for every particle")
    place_emitters(table, emitter_count, world_from_rows)
    for index in range(emitter_count):
        emitter = &table[index]
        motion = motion_over(emitter.drag, dt)
        emitter.damping, emitter.travel, emitter.alive = motion.damping, motion.travel, 0
        for axis in range(3):
            emitter.pull[axis], emitter.fall[axis] = emitter.gravity[axis] * motion.travel, emitter.gravity[axis] * motion.fall
    cdef Particle* end = move(table, emitter_count, first, first + count, dt)
    for index in range(emitter_count):
        end = run_emitter(&table[index], index, &world_from_rows[table[index].row, 0, 0], end, dt, salt)
    return end - first


def write_sprites(
    unsigned char[::1] emitters not None, const unsigned char[::1] particles not None,
    const double[:, :, ::1] world_from_rows not None, float lag, unsigned char[::1] sprites not None,
):
    """A sprite for each particle, as it was `lag` seconds ago."""
    cdef Emitter* table = <Emitter*>&emitters[0]
    cdef Py_ssize_t emitter_count = emitters.shape[0] // sizeof(Emitter), count = particles.shape[0] // sizeof(Particle), index
    cdef const Particle* first = <const Particle*>&particles[0]
    cdef Sprite* out = <Sprite*>&sprites[0]
    if <size_t>sprites.shape[0] != count * sizeof(Sprite):
        raise IndexError("there must be a sprite for each particle")
    place_emitters(table, emitter_count, world_from_rows)
    for index in range(count):
        if not 0 <= first[index].emitter < emitter_count:
            raise IndexError("a particle names an emitter that is not there")
        out[index] = sprite_of(&table[first[index].emitter], first[index], lag)


cdef inline Sprite sprite_of(const Emitter* emitter, Particle particle, float lag) noexcept nogil:
    cdef float life = particle.life - lag * particle.life_rate
    cdef bint is_born = 0 <= life < 1
    cdef float along = life * STEPS if is_born else 0
    cdef int place = <int>along, axis
    cdef const float* key = &emitter.ramp[place][0]
    cdef const float* row
    cdef Sprite sprite
    along -= place
    for axis in range(3):
        sprite.position[axis] = particle.position[axis] = particle.position[axis] - lag * particle.velocity[axis]
    for axis in range(3 if emitter.local else 0):
        row = &emitter.world_from_local[axis][0]
        sprite.position[axis] = row[0] * particle.position[0] + row[1] * particle.position[1] + row[2] * particle.position[2] + row[3]
    for axis in range(4):
        sprite.color[axis] = key[axis] + (key[5 + axis] - key[axis]) * along
    sprite.half_width = sprite.half_height = (key[4] + (key[9] - key[4]) * along) * particle.scale if is_born else 0
    sprite.angle = particle.angle - lag * particle.spin
    sprite.kind, sprite.entity = emitter.kind, emitter.entity
    if emitter.frames > 1 and is_born:
        sprite.kind |= min(<int>(life * emitter.frames), emitter.frames - 1) << SPRITE_FRAME_SHIFT
    return sprite


cdef int place_emitters(Emitter* table, Py_ssize_t count, const double[:, :, ::1] world_from_rows) except -1:
    cdef const double* matrix
    cdef double length
    cdef Py_ssize_t index
    cdef int row, column
    for index in range(count):
        if not (0 <= table[index].row < world_from_rows.shape[0] and world_from_rows.shape[1] == world_from_rows.shape[2] == 4):
            raise IndexError("there must be a 4x4 matrix for every emitter's row")
        matrix = &world_from_rows[table[index].row, 0, 0]
        for column in range(4):
            length = sqrt(matrix[column] ** 2 + matrix[4 + column] ** 2 + matrix[8 + column] ** 2) if column < 3 else 1
            for row in range(3):
                table[index].world_from_local[row][column] = matrix[4 * row + column] / length if length else row == column
    return 0


cdef Particle* move(Emitter* table, Py_ssize_t emitter_count, Particle* read, const Particle* end, float dt) noexcept nogil:
    """Keeps the order of those that live on, and returns their end. One that names no emitter dies."""
    cdef Particle* write = read
    cdef Emitter* emitter
    cdef Particle particle
    cdef int axis
    while read < end:
        particle = read[0]
        read += 1
        particle.life += particle.life_rate * dt
        if particle.life < <float>0.99999 and 0 <= particle.emitter < emitter_count:  # rounding must not add a step
            emitter = &table[particle.emitter]
            emitter.alive = 1
            for axis in range(3):
                particle.position[axis] += particle.velocity[axis] * emitter.travel + emitter.fall[axis]
                particle.velocity[axis] = particle.velocity[axis] * emitter.damping + emitter.pull[axis]
            particle.angle += particle.spin * dt
            write[0] = particle
            write += 1
    return write


cdef Motion motion_over(double drag, double seconds) noexcept nogil:
    if drag * seconds < 1e-6:
        return Motion(1, seconds, seconds * seconds / 2)
    cdef double lost = -expm1(-drag * seconds)
    return Motion(1 - lost, lost / drag, (seconds - lost / drag) / drag)


cdef inline double births_before(double count) noexcept nogil:
    """The first is at 0. A sum of steps that misses a whole number by rounding counts as that number."""
    return ceil(count - 1e-7)


cdef Window due_window(const Emitter* emitter, double dt) noexcept nogil:
    cdef Window window = Window(emitter.time, emitter.time + dt, 0, 0, 0, 0)
    if not emitter.is_warm:
        window.start = fmax(window.end - fmax(emitter.lifetime[1], dt), 0)
    cdef double until = fmin(window.end, emitter.duration)
    if emitter.emitting and window.start < until:
        window.first, window.flow_end = births_before(window.start * emitter.rate), births_before(until * emitter.rate)
        if emitter.burst and emitter.burst_interval:
            window.first_burst = births_before(window.start / emitter.burst_interval)
            window.burst_end = births_before(until / emitter.burst_interval)
        elif emitter.burst:
            window.burst_end = window.start == 0
    return window


cdef inline double births_in(const Emitter* emitter, Window window) noexcept nogil:
    return window.flow_end - window.first + (window.burst_end - window.first_burst) * emitter.burst


cdef Particle* run_emitter(Emitter* emitter, int index, const double* matrix, Particle* out, double dt, long long salt) noexcept nogil:
    cdef Window window = due_window(emitter, dt)
    cdef Particle* first = out
    cdef long long number
    cdef int each, axis
    for number in range(<long long>window.first_burst, <long long>window.burst_end):
        for each in range(emitter.burst):
            out += emit(emitter, index, matrix, key_of(emitter, BURST, number, each), window.end - number * emitter.burst_interval, 0, out)
    for number in range(<long long>window.first, <long long>window.flow_end):
        out += emit(emitter, index, matrix, key_of(emitter, FLOW, number, 0), window.end - number / emitter.rate, dt, out)
    for each in range(emitter.pending if dt else 0):
        out += emit(emitter, index, matrix, key_of(emitter, BY_HAND, salt, each), dt, 0, out)
    emitter.alive |= out > first
    emitter.is_warm = True
    if not dt:
        return out
    emitter.is_live |= emitter.pending != 0 or births_in(emitter, window) != 0
    emitter.pending, emitter.has_stepped = 0, True
    emitter.time += dt * emitter.emitting
    for axis in range(3):
        emitter.last_position[axis] = matrix[4 * axis + 3]
    cdef bint has_more = emitter.emitting and emitter.time < emitter.duration and (emitter.rate or emitter.burst and emitter.burst_interval)
    emitter.has_ended = emitter.is_live and not (emitter.alive or has_more)
    emitter.is_live = emitter.alive or has_more
    return out


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    """The finalizer of SplitMix64."""
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL
    return bits ^ bits >> 31


cdef inline uint64_t key_of(const Emitter* emitter, Stream stream, long long number, int each) noexcept nogil:
    return mixed(mixed(mixed(4 * emitter.seed + stream) + number) + each)


cdef inline double uniform(uint64_t* key, double low, double high) noexcept nogil:
    key[0] += 0x9e3779b97f4a7c15ULL
    return low + (high - low) * (<long long>(mixed(key[0]) >> 11) * (1.0 / 9007199254740992.0))


cdef void in_cone(uint64_t* key, const double* axis, double cos_spread, double length, double* out) noexcept nogil:
    """Evenly over the solid angle."""
    cdef double along = uniform(key, cos_spread, 1), turn = uniform(key, -M_PI, M_PI), aside = sqrt(fmax(1 - along * along, 0))
    cdef double x = aside * cos(turn), y = aside * sin(turn)
    # Two unit vectors across the axis, with no special case: Duff and others, 2017.
    cdef double sign = 1 if axis[2] >= 0 else -1, a = -1 / (sign + axis[2]), b = axis[0] * axis[1] * a
    out[0] = length * (x * (1 + sign * axis[0] * axis[0] * a) + y * b + along * axis[0])
    out[1] = length * (x * sign * b + y * (sign + axis[1] * axis[1] * a) + along * axis[1])
    out[2] = length * (along * axis[2] - x * sign * axis[0] - y * axis[1])


cdef bint emit(const Emitter* emitter, int index, const double* matrix, uint64_t key, double age, double dt, Particle* out) noexcept nogil:
    """One that was born `age` seconds ago. False if it has died since. `dt` is the step's, or 0 for one of a burst."""
    cdef double lifetime = uniform(&key, emitter.lifetime[0], emitter.lifetime[1])
    cdef double velocity[3]
    cdef double offset[3]
    cdef double moved[3]
    cdef double speed, place
    cdef const float* turn
    cdef int axis
    age = fmax(age, 0)
    if not age < 0.99999 * lifetime:
        return False
    out.life, out.life_rate, out.emitter = age / lifetime, 1 / lifetime, index
    out.scale, out.spin = uniform(&key, 1 - emitter.size_variation, 1), uniform(&key, emitter.spin[0], emitter.spin[1])
    out.angle = uniform(&key, emitter.rotation[0], emitter.rotation[1]) + out.spin * age
    speed = uniform(&key, emitter.speed[0], emitter.speed[1])
    in_cone(&key, emitter.direction, emitter.cos_spread, speed, velocity)
    offset = [0, 0, 0]
    if emitter.radius:
        place = emitter.radius * cbrt(uniform(&key, 0, 1))
        in_cone(&key, emitter.direction, -1, place, offset)
    for axis in range(3):
        offset[axis] += emitter.box[axis] * uniform(&key, -0.5, 0.5)
    for axis in range(3):
        moved[axis] = matrix[4 * axis] * offset[0] + matrix[4 * axis + 1] * offset[1] + matrix[4 * axis + 2] * offset[2]
    cdef Motion motion = motion_over(emitter.drag, age)
    for axis in range(3):
        if emitter.local:
            speed = velocity[axis]
            place = offset[axis] * sqrt(matrix[axis] ** 2 + matrix[4 + axis] ** 2 + matrix[8 + axis] ** 2)
        else:
            turn = &emitter.world_from_local[axis][0]
            speed = turn[0] * velocity[0] + turn[1] * velocity[1] + turn[2] * velocity[2]
            place = matrix[4 * axis + 3] + moved[axis]
            if emitter.has_stepped and dt:  # where the emitter was then, so that a trail has no gaps
                place += (emitter.last_position[axis] - matrix[4 * axis + 3]) * age / dt
        out.position[axis] = place + speed * motion.travel + emitter.gravity[axis] * motion.fall
        out.velocity[axis] = speed * motion.damping + emitter.gravity[axis] * motion.travel
    return True
