# The threads. Each takes jobs, then tiles, from shared counters until none is left.
#
# Workers wait outside the GIL and are woken once per picture. Nothing ever waits for a worker to
# arrive, only for work that one has begun, so a busy machine costs little more than one thread would.

cdef enum:
    YIELDS_BEFORE_SLEEP = 1000  # about half a millisecond

cdef struct Worker:
    void* memory
    Scratch* scratch  # within `memory`, on a cache line
    PyThread_type_lock wakeup
    int asleep


cdef class ThreadPool:
    """Worker 0 is whoever calls `draw`. Each of the others needs a thread that calls `run_worker`."""

    cdef Worker* workers
    cdef readonly int size
    cdef Pass* picture
    cdef int calls, accepting, working, stopping

    def __cinit__(self, int size):
        cdef Worker* worker
        self.workers = <Worker*>calloc(size, sizeof(Worker)) if size > 0 else NULL
        if self.workers == NULL:
            raise MemoryError()
        while self.size < size:
            worker = &self.workers[self.size]
            self.size += 1
            worker.memory = calloc(1, sizeof(Scratch) + 64)
            worker.wakeup = PyThread_allocate_lock()
            if worker.memory == NULL or worker.wakeup == NULL:
                raise MemoryError()
            worker.scratch = <Scratch*>((<size_t>worker.memory + 63) & ~<size_t>63)
            PyThread_acquire_lock(worker.wakeup, WAIT_LOCK)

    def __dealloc__(self):
        cdef Worker* worker
        cdef int index
        for index in range(self.size):
            worker = &self.workers[index]
            if worker.scratch:
                free(worker.scratch.entries.data)
                free(worker.scratch.transparent.data)
            if worker.wakeup:
                PyThread_free_lock(worker.wakeup)
            free(worker.memory)
        free(self.workers)

    def run_worker(self, int index):
        """Helps with every picture until `stop`."""
        if not 0 < index < self.size:
            raise IndexError(index)
        cdef Worker* worker = &self.workers[index]
        cdef int answered = 0
        with nogil:
            while True:
                self.await_call(worker, answered)
                answered = atomic_read(&self.calls)
                if atomic_read(&self.stopping):
                    break
                atomic_add(&self.working, 1)
                if atomic_read(&self.accepting):
                    work(self.picture, worker.scratch, index)
                atomic_add(&self.working, -1)

    def stop(self):
        atomic_swap(&self.stopping, 1)
        self.wake(self.size)

    cdef void await_call(self, Worker* worker, int answered) noexcept nogil:
        """Stays awake for a moment first, since the next picture often follows sooner than a thread wakes."""
        cdef int _
        for _ in range(YIELDS_BEFORE_SLEEP):
            if atomic_read(&self.calls) != answered:
                return
            yield_processor()
        atomic_swap(&worker.asleep, 1)
        # Whoever clears the flag first decides: if the caller did, it has released the lock, so take it.
        if atomic_read(&self.calls) == answered or not atomic_swap(&worker.asleep, 0):
            PyThread_acquire_lock(worker.wakeup, WAIT_LOCK)

    cdef void wake(self, int size) noexcept nogil:
        cdef int index
        atomic_add(&self.calls, size > 1)
        for index in range(1, min(size, self.size)):
            if atomic_swap(&self.workers[index].asleep, 0):
                PyThread_release_lock(self.workers[index].wakeup)

    cdef void draw(self, Pass* picture, int size) noexcept nogil:
        cdef int share
        picture.next_job.value = picture.jobs_done.value = picture.out_of_memory = 0
        picture.share_count = min(size, self.size, <int>MAX_SHARES)
        for share in range(picture.share_count):
            picture.next_tiles[share].value = 0
        self.picture = picture
        atomic_swap(&self.accepting, 1)
        self.wake(size)
        work(picture, self.workers[0].scratch, 0)
        atomic_swap(&self.accepting, 0)
        while atomic_read(&self.working):
            yield_processor()


cdef void work(Pass* picture, Scratch* tile, int worker) noexcept nogil:
    cdef int number = atomic_add(&picture.next_job.value, 1)
    while number < picture.job_count:
        run_job(picture, &picture.jobs[number])
        atomic_add(&picture.jobs_done.value, 1)
        number = atomic_add(&picture.next_job.value, 1)
    while atomic_read(&picture.jobs_done.value) < picture.job_count:
        yield_processor()

    for number in range(picture.share_count):
        draw_share(picture, tile, (worker + number) % picture.share_count)


cdef inline void draw_share(Pass* picture, Scratch* tile, int share) noexcept nogil:
    """A share is every nth row of tiles. Each thread begins with its own, whose memory its cache has from
    the last frame, and then helps with the others."""
    cdef int taken, number
    while not atomic_read(&picture.out_of_memory):
        taken = atomic_add(&picture.next_tiles[share].value, 1)
        number = taken // picture.tiles_across * picture.share_count + share
        number = number * picture.tiles_across + taken % picture.tiles_across
        if number >= picture.tile_count:
            return
        if picture.stale == NULL or picture.stale[number]:
            draw_tile(picture, tile, number)
