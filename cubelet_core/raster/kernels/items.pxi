# Once per change of the draw list. Takes its items and parts; checks every index, and cuts them into jobs.

cdef enum:
    CLUSTERS_PER_JOB = 32  # at least
    CACHED_CLUSTERS = 128  # a job of more has left the cache by the time that it is binned


cdef class CompiledItems:
    cdef ItemList data
    cdef int row_count  # how many matrices the items need
    cdef Py_ssize_t pose_end  # how many numbers of poses
    cdef object held  # what `data` points into

    def __cinit__(self, bytes items not None, bytes parts not None, const int[::1] order, list meshes, list surfaces, int even_jobs):
        """Takes the bytes of Items and Parts, and what their slots mean."""
        cdef ItemList* data = &self.data
        cdef size_t[::1] mesh_table = np.zeros(len(meshes) + 1, np.uintp), material_table = np.zeros(len(surfaces) + 1, np.uintp)
        cdef Py_ssize_t index, total = 0, count = len(items) // sizeof(Item)
        self.held = (items, parts, order, meshes[:], surfaces[:], mesh_table, material_table)
        data.items, data.parts, data.order = <const Item*><const char*>items, <const Part*><const char*>parts, &order[0]
        data.meshes, data.materials = <const MeshData**>&mesh_table[0], <const Material**>&material_table[0]
        for index in range(len(meshes)):
            data.meshes[index] = NULL if meshes[index] is None else &(<CompiledMesh?>meshes[index]).data
        for index in range(len(surfaces)):
            data.materials[index] = NULL if surfaces[index] is None else &(<CompiledSurface?>surfaces[index]).data
        for index in range(count):
            if data.items[index].part >= 0:
                self.check_item(index, len(parts) // sizeof(Part), len(meshes), len(surfaces))
        for index in range(order.shape[0]):
            if not (0 <= order[index] < count and data.items[order[index]].part >= 0):
                raise IndexError(f"there is no item {order[index]}")
            total += self.cluster_count(index)
        data.item_count, data.order_count = count, order.shape[0]
        self.split_into_jobs(total, max(1, min(max(even_jobs, total // CACHED_CLUSTERS), MAX_JOBS, total // CLUSTERS_PER_JOB)))

    cdef int check_item(self, Py_ssize_t index, Py_ssize_t part_count, Py_ssize_t mesh_count, Py_ssize_t surface_count) except -1:
        cdef const Item* item = &self.data.items[index]
        cdef const Part* part = &self.data.parts[item.part]
        if not (
            item.part < part_count and 0 <= item.row < INT_MAX
            and 0 <= part.mesh < mesh_count and self.data.meshes[part.mesh]
            and 0 <= part.surface < surface_count and self.data.materials[part.surface]
        ):
            raise IndexError(f"item {index} names a part, mesh, surface or row that is not there")
        self.row_count = max(self.row_count, item.row + 1)
        if item.pose >= 0:
            self.pose_end = max(self.pose_end, item.pose + pose_size(self.data.meshes[part.mesh], part))
        return 0

    cdef inline int cluster_count(self, Py_ssize_t place) noexcept:
        return self.data.meshes[self.data.parts[self.data.items[self.data.order[place]].part].mesh].cluster_count

    cdef void split_into_jobs(self, Py_ssize_t total, int job_count) noexcept:
        """Cuts the run of all clusters into equal jobs."""
        cdef Py_ssize_t passed = 0, start
        cdef int job, place = 0
        for job in range(job_count + 1):
            start = total * job // job_count
            while place < self.data.order_count and passed + self.cluster_count(place) <= start:
                passed += self.cluster_count(place)
                place += 1
            self.data.job_starts[job] = JobStart(place, start - passed)
        self.data.job_count = job_count

    cdef place(self, Placement* out, const double[:, :, ::1] world_from_rows, const float[::1] poses):
        """The caller keeps both arrays alive."""
        if world_from_rows is None or poses is None:
            raise TypeError("the items need matrices and poses")
        if world_from_rows.shape[0] < self.row_count or world_from_rows.shape[1] != 4 or world_from_rows.shape[2] != 4:
            raise IndexError("there must be a 4x4 matrix for every item's row")
        if poses.shape[0] < self.pose_end:
            raise IndexError("there must be a whole pose for every item that names one")
        out.world_from_rows, out.poses = &world_from_rows[0, 0, 0], &poses[0]
