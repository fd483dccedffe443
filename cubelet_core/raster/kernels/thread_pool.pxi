# The threads. They share a picture by taking jobs, then tiles, from counters until none is left. Given many
# views, each takes whole ones instead.
#
# Workers wait outside the GIL and are woken once per call. Nothing ever waits for a worker to
# arrive, only for work that one has begun, so a busy machine costs little more than one thread would.

cdef enum:
    YIELDS_BEFORE_SLEEP = 1000  # about half a millisecond
    WORK_PER_THREAD = 12  # tiles and jobs; less is done before a sleeping thread has woken
    VIEWS_PER_THREAD = 4  # with fewer large ones, some threads would stand idle at the end
    MAX_SHARES = 16

cdef struct Counter:  # on a cache line of its own
    char before[60]
    int value

cdef struct Worker:
    void* memory
    Scratch* scratch  # within `memory`, on a cache line
    PyThread_type_lock wakeup
    int asleep
    Aimed view
    Job job  # these two for whole views
    SpriteJob sprite_job

cdef struct Planes:  # those of the first view; NULL where they are not wanted
    int* color
    int* depth
    int* ids
    int* normals
    int* part_ids
    int* flow

cdef struct ViewTask:
    const ViewData* view
    const double* pose
    Py_ssize_t first_pixel  # in the planes

cdef struct Call:  # what the workers were woken for
    Pass* picture  # NULL for whole views
    const ViewTask* tasks
    Planes planes
    int view_count, share_count, out_of_memory
    Counter next_task, jobs_done
    Counter next_tiles[MAX_SHARES]


cdef class ThreadPool:
    """Worker 0 is whoever calls `draw`. Each of the others needs a thread that calls `run_worker`."""

    cdef Worker* workers
    cdef readonly int size
    cdef Job jobs[MAX_JOBS]
    cdef SpriteJob sprite_jobs[MAX_SPRITE_JOBS]
    cdef Vector tasks
    cdef Call call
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
                free(worker.scratch.sprites.data)
            if worker.wakeup:
                PyThread_free_lock(worker.wakeup)
            free(worker.memory)
            free(worker.view.lights.data)
            free(worker.view.shadows.data)
            free_job(&worker.job)
            free_sprite_job(&worker.sprite_job)
        for index in range(MAX_JOBS):
            free_job(&self.jobs[index])
        for index in range(MAX_SPRITE_JOBS):
            free_sprite_job(&self.sprite_jobs[index])
        free(self.workers)
        free(self.tasks.data)

    def draw(self, list views not None, places, Py_ssize_t count, dict planes not None):
        """The `planes`, by name, hold `count` pictures each. A view's poses fill them from its place on."""
        cdef CompiledView view = <CompiledView?>views[0]
        cdef Py_ssize_t pixels = view.data.picture.width * view.data.picture.height, place, index
        cdef int tiles = view.data.picture.tile_count
        cdef ViewTask* tasks
        self.tasks.count = 0
        for view, place in zip(views, places):
            if view is None or view.data.picture.width * view.data.picture.height != pixels or not 0 <= place <= count - view.pose_count:
                raise ValueError("the views must have one size, and fit in the planes")
            if "flow" in planes and view.data.picture.previous.sight[0] == 0:
                raise ValueError("optical flow needs a previous moment")
            tasks = <ViewTask*>reserve_or_raise(&self.tasks, view.pose_count, sizeof(ViewTask))
            self.tasks.count += view.pose_count
            for index in range(view.pose_count):
                tasks[index] = ViewTask(&view.data, view.poses + 12 * index, (place + index) * pixels)
        pixels *= count
        self.call.planes = Planes(
            plane_of(planes, "color", pixels), plane_of(planes, "depth", pixels), plane_of(planes, "ids", pixels),
            plane_of(planes, "normals", 3 * pixels), plane_of(planes, "part_ids", pixels), plane_of(planes, "flow", 2 * pixels),
        )
        self.call.tasks, self.call.view_count, self.call.out_of_memory = <ViewTask*>self.tasks.data, self.tasks.count, 0
        with nogil:
            if self.tasks.count >= (VIEWS_PER_THREAD * self.size if tiles >= WORK_PER_THREAD else 2) and self.size > 1:
                self.run(NULL, self.tasks.count)
            else:
                self.share_each_view()
        if self.call.out_of_memory:
            raise MemoryError()

    def run_worker(self, int index):
        """Helps with every call until `stop`."""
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
                    work(&self.call, worker, index)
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

    cdef void share_each_view(self) noexcept nogil:
        cdef Aimed* view = &self.workers[0].view
        cdef int number
        for number in range(self.call.view_count):
            if begin_view(&self.call, number, view):
                self.share_picture(&view.picture)
            self.call.out_of_memory |= view.picture.out_of_memory

    cdef void share_picture(self, Pass* picture) noexcept nogil:
        picture.jobs, picture.job_count = self.jobs, picture.list.job_count
        plan_sprite_jobs(picture, self.sprite_jobs, MAX_SPRITE_JOBS)
        cdef bint has_many_jobs = picture.job_count > 1 or picture.sprite_job_count > 1
        self.run(picture, (picture.tile_count + picture.job_count) // WORK_PER_THREAD + has_many_jobs + 1)

    cdef void run(self, Pass* picture, int size) noexcept nogil:
        cdef Call* call = &self.call
        cdef int share
        call.picture, call.share_count = picture, min(size, self.size, <int>MAX_SHARES)
        call.next_task.value = call.jobs_done.value = 0
        for share in range(call.share_count):
            call.next_tiles[share].value = 0
        atomic_swap(&self.accepting, 1)
        self.wake(size)
        work(call, &self.workers[0], 0)
        atomic_swap(&self.accepting, 0)
        while atomic_read(&self.working):
            yield_processor()


cdef void free_job(Job* job) noexcept:
    free(job.draws.data)
    free(job.triangles.data)
    free(job.clips.data)
    free(job.bin_ends.data)
    free(job.binned.data)


cdef void free_sprite_job(SpriteJob* job) noexcept:
    free(job.splats.data)
    free(job.bin_ends.data)
    free(job.binned.data)


cdef int* plane_of(dict planes, str name, Py_ssize_t words) except? NULL:
    cdef Py_buffer memory
    if name not in planes:
        return NULL
    PyObject_GetBuffer(planes[name], &memory, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    cdef int* start = <int*>memory.buf
    cdef bint fits = memory.len == 4 * words and <size_t>start % 4 == 0
    PyBuffer_Release(&memory)
    if not fits:
        raise ValueError(f"the {name} plane must be {words} aligned words")
    return start


cdef bint begin_view(const Call* call, int number, Aimed* view) noexcept nogil:
    """False if memory ran out."""
    cdef const ViewTask* task = &call.tasks[number]
    cdef const Planes* planes = &call.planes
    cdef Pass* picture = &view.picture
    if not aim_view(task.view, task.pose, view):
        return False
    picture.color = planes.color + task.first_pixel if planes.color else NULL
    picture.depth = planes.depth + task.first_pixel if planes.depth else NULL
    picture.ids = planes.ids + task.first_pixel if planes.ids else NULL
    picture.normals = <float*>planes.normals + 3 * task.first_pixel if planes.normals else NULL
    picture.part_ids = planes.part_ids + task.first_pixel if planes.part_ids else NULL
    picture.flow = <float*>planes.flow + 2 * task.first_pixel if planes.flow else NULL
    return True


cdef void work(Call* call, Worker* worker, int index) noexcept nogil:
    cdef Pass* picture = call.picture
    cdef int number
    if picture == NULL:
        draw_whole_views(call, worker)
        return
    number = atomic_add(&call.next_task.value, 1)
    while number < picture.job_count + picture.sprite_job_count:
        if number < picture.job_count:
            run_job(picture, &picture.jobs[number], picture.list.job_starts[number], picture.list.job_starts[number + 1])
        else:
            run_sprite_job(picture, number - picture.job_count)
        atomic_add(&call.jobs_done.value, 1)
        number = atomic_add(&call.next_task.value, 1)
    while atomic_read(&call.jobs_done.value) < picture.job_count + picture.sprite_job_count:
        yield_processor()
    for number in range(call.share_count):
        draw_share(call, worker.scratch, (index + number) % call.share_count)


cdef inline void draw_share(Call* call, Scratch* tile, int share) noexcept nogil:
    """A share is every nth row of tiles. Each thread begins with its own, whose memory its cache has from
    the last frame, and then helps with the others."""
    cdef Pass* picture = call.picture
    cdef int taken, number
    while not atomic_read(&picture.out_of_memory):
        taken = atomic_add(&call.next_tiles[share].value, 1)
        number = taken // picture.tiles_across * call.share_count + share
        number = number * picture.tiles_across + taken % picture.tiles_across
        if number >= picture.tile_count:
            return
        if picture.stale == NULL or picture.stale[number]:
            draw_tile(picture, tile, number)


cdef void draw_whole_views(Call* call, Worker* worker) noexcept nogil:
    cdef Pass* picture = &worker.view.picture
    cdef int number = atomic_add(&call.next_task.value, 1), tile
    while number < call.view_count:
        if begin_view(call, number, &worker.view):
            picture.jobs, picture.job_count = &worker.job, 1
            run_job(picture, &worker.job, picture.list.job_starts[0], picture.list.job_starts[picture.list.job_count])
            plan_sprite_jobs(picture, &worker.sprite_job, 1)
            if picture.sprite_job_count:
                run_sprite_job(picture, 0)
            for tile in range(picture.tile_count):
                if not picture.out_of_memory:
                    draw_tile(picture, worker.scratch, tile)
        if picture.out_of_memory:
            atomic_swap(&call.out_of_memory, 1)
        number = atomic_add(&call.next_task.value, 1)
