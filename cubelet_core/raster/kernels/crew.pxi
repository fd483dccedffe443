# The threads. Each takes jobs, then tiles, from shared counters until none is left.
#
# Helpers wait outside the GIL and are woken once per picture. Nothing ever waits for a helper to
# arrive, only for work that one has begun, so a busy machine costs little more than one thread would.

cdef struct Member:
    void* memory
    Scratch* scratch  # within `memory`, on a cache line
    PyThread_type_lock alarm
    int asleep


cdef class Crew:
    """Member 0 is whoever calls `draw`. Each of the others needs a thread that calls `serve`."""

    cdef Member* members
    cdef readonly int size
    cdef Pass* picture
    cdef int accepting, working, dismissed

    def __cinit__(self, int size):
        cdef Member* member
        self.members = <Member*>calloc(size, sizeof(Member)) if size > 0 else NULL
        if self.members == NULL:
            raise MemoryError()
        while self.size < size:
            member = &self.members[self.size]
            self.size += 1
            member.memory = calloc(1, sizeof(Scratch) + 64)
            member.alarm = PyThread_allocate_lock()
            if member.memory == NULL or member.alarm == NULL:
                raise MemoryError()
            member.scratch = <Scratch*>((<size_t>member.memory + 63) & ~<size_t>63)
            PyThread_acquire_lock(member.alarm, WAIT_LOCK)

    def __dealloc__(self):
        cdef Member* member
        cdef int index
        for index in range(self.size):
            member = &self.members[index]
            if member.scratch:
                free(member.scratch.entries.data)
                free(member.scratch.see_through.data)
                free(member.scratch.first_of_paint.data)
            if member.alarm:
                PyThread_free_lock(member.alarm)
            free(member.memory)
        free(self.members)

    def serve(self, int index):
        """Helps with every picture until `dismiss`."""
        if not 0 < index < self.size:
            raise IndexError(index)
        cdef Member* member = &self.members[index]
        with nogil:
            while True:
                atomic_swap(&member.asleep, 1)
                if atomic_read(&self.dismissed):
                    break
                PyThread_acquire_lock(member.alarm, WAIT_LOCK)
                atomic_add(&self.working, 1)
                if atomic_read(&self.accepting):
                    work(self.picture, member.scratch)
                atomic_add(&self.working, -1)

    def dismiss(self):
        atomic_swap(&self.dismissed, 1)
        self.wake(self.size)

    cdef void wake(self, int size) noexcept nogil:
        cdef int index
        for index in range(1, min(size, self.size)):
            if atomic_swap(&self.members[index].asleep, 0):
                PyThread_release_lock(self.members[index].alarm)

    cdef void draw(self, Pass* picture, int size) noexcept nogil:
        picture.next_job = picture.jobs_done = picture.next_tile = picture.out_of_memory = 0
        self.picture = picture
        atomic_swap(&self.accepting, 1)
        self.wake(size)
        work(picture, self.members[0].scratch)
        atomic_swap(&self.accepting, 0)
        while atomic_read(&self.working):
            yield_processor()


cdef void work(Pass* picture, Scratch* tile) noexcept nogil:
    cdef int number = atomic_add(&picture.next_job, 1)
    while number < picture.job_count:
        run_job(picture, &picture.jobs[number])
        atomic_add(&picture.jobs_done, 1)
        number = atomic_add(&picture.next_job, 1)

    cdef Py_ssize_t new_paints = picture.paint_count - tile.first_of_paint.count
    cdef void* unqueued = reserve(&tile.first_of_paint, max(new_paints, 0), sizeof(int), picture)
    if unqueued and new_paints > 0:
        memset(unqueued, -1, new_paints * sizeof(int))
        tile.first_of_paint.count += new_paints
    while atomic_read(&picture.jobs_done) < picture.job_count:
        yield_processor()

    number = atomic_add(&picture.next_tile, 1)
    while number < picture.tile_count and not atomic_read(&picture.out_of_memory):
        if picture.stale == NULL or picture.stale[number]:
            draw_tile(picture, tile, number)
        number = atomic_add(&picture.next_tile, 1)
