# The way in from Python. Takes compiled items, their matrices, a camera and its settings; checks every size,
# and gives a Pass for each of the camera's poses.
#
# A pose is three rows of a matrix: a View's rotation beside its position.

cdef struct LightPlace:  # in the world
    double position[3]
    double direction[3]

cdef struct ShadowPlace:
    Shadow shadow
    double texels_from_world[12]

cdef struct ViewData:  # what the poses of one view share
    Pass picture  # it lacks all that depends on the pose
    double up[3]
    const Light* lights
    const LightPlace* light_places
    const ShadowPlace* shadows
    int shadow_count
    double environment_from_world[12]

cdef struct Aimed:  # a Pass, with room for what it has in view space
    Pass picture
    Vector lights, shadows


cdef class CompiledSettings:
    cdef Settings settings
    cdef bytes lights
    cdef Vector places
    cdef int background
    cdef const int* sky
    cdef const int* environment
    cdef bint shows_environment
    cdef object held

    def __cinit__(self, bytes settings, bytes lights, tuple sources, int background, sky, environment, bint shows_environment):
        """`lights` are the records of the `sources`. `sky` and `environment` are texels, or None."""
        cdef LightPlace* places = <LightPlace*>reserve_or_raise(&self.places, len(sources), sizeof(LightPlace))
        cdef int index
        copy_records(&self.settings, settings, sizeof(Settings))
        if <size_t>len(lights) != len(sources) * sizeof(Light):
            raise ValueError("there must be a record for each light; build the kernels again")
        self.settings.light_count, self.lights, self.held = len(sources), lights, (sky, environment)
        for index in range(len(sources)):
            places[index].position = sources[index].position
            places[index].direction = sources[index].direction
            normalize3(places[index].direction)
        self.background, self.sky = background, pixels_of(sky, SKY_STEPS)
        self.environment = checked_environment(environment)
        self.shows_environment = self.environment != NULL and shows_environment

    def __dealloc__(self):
        free(self.places.data)


cdef class CompiledView:
    """A world as one camera sees it. It keeps alive all that it points into, so it may be drawn later."""

    cdef ViewData data
    cdef CompiledItems items
    cdef double own_pose[12]
    cdef const double* poses
    cdef readonly Py_ssize_t pose_count
    cdef Vector hidden, lights, shadows, shadow_maps
    cdef list held

    def __cinit__(self, CompiledItems items not None, world_from_rows, poses, view, int width, int height):
        cdef Pass* picture = &self.data.picture
        cdef tuple entities = view.hidden
        cdef int index
        self.items, self.held = items, [world_from_rows, poses]
        picture.list = &items.data
        items.place(&picture.placement, world_from_rows, poses)
        set_size(picture, width, height)
        set_lens(picture, view)
        read_pose(view, self.own_pose)
        self.poses, self.pose_count = self.own_pose, 1
        self.data.up = view.up
        for index in range(3):
            picture.eye[index] = self.own_pose[4 * index + 3]
        if entities:
            picture.hidden = <int*>reserve_or_raise(&self.hidden, len(entities), sizeof(int))
            for index in range(len(entities)):
                (<int*>self.hidden.data)[index] = entities[index]
            picture.hidden_count = len(entities)

    def __dealloc__(self):
        free(self.hidden.data)
        free(self.lights.data)
        free(self.shadows.data)
        free(self.shadow_maps.data)

    def set_poses(self, const double[:, :, ::1] poses not None):
        """Makes it a view from each, in place of its own."""
        if poses.shape[1] != 3 or poses.shape[2] != 4:
            raise ValueError("poses are 3x4 matrices")
        self.held.append(poses)
        self.poses, self.pose_count = &poses[0, 0, 0], poses.shape[0]

    def set_settings(self, CompiledSettings settings not None, bint antialias, backdrop, environment_from_world, dict shadows):
        """`shadows` has the maps of each light, by its place."""
        cdef Pass* picture = &self.data.picture
        cdef const int* pixels = pixels_of(backdrop, picture.width * picture.height)
        self.held += [settings, backdrop]
        picture.settings, picture.background, picture.sky = settings.settings, settings.background, settings.sky
        picture.environment, picture.shows_environment = settings.environment, settings.shows_environment
        picture.backdrop, picture.sample_reach = pixels, SAMPLE_REACH if antialias else 0
        self.data.lights, self.data.light_places = <const Light*><const char*>settings.lights, <const LightPlace*>settings.places.data
        self.data.shadow_count = 0
        if settings.environment:
            self.data.environment_from_world = environment_from_world
        if shadows:
            self.set_shadows(shadows)

    cdef set_shadows(self, dict by_light):
        cdef int index, number = 0, count = 0, light_count = self.data.picture.settings.light_count
        cdef list maps
        for maps in by_light.values():
            count += len(maps)
        cdef Light* lights = <Light*>reserve_or_raise(&self.lights, light_count, sizeof(Light))
        cdef ShadowPlace* places = <ShadowPlace*>reserve_or_raise(&self.shadows, count, sizeof(ShadowPlace))
        cdef const float** depths = <const float**>reserve_or_raise(&self.shadow_maps, count, sizeof(void*))
        memcpy(lights, self.data.lights, light_count * sizeof(Light))
        for index in range(light_count):
            lights[index].first_shadow = number
            for source in by_light.get(index, ()):
                places[number].shadow.size = source.size
                places[number].shadow.fade = source.fade
                places[number].shadow.perspective = source.view.perspective
                places[number].shadow.texel_size = 2 * source.view.half_height / source.size
                places[number].texels_from_world = source.texels_from_world
                self.held.append(source.depths)
                depths[number] = <const float*>pixels_of(source.depths, max(source.size, 4) ** 2)
                number += 1
            lights[index].shadow_count = number - lights[index].first_shadow
        self.data.lights, self.data.shadows, self.data.shadow_count = lights, places, number
        self.data.picture.shadow_maps = depths

    def set_previous(self, world_from_rows, poses, view):
        """Takes the moment from which optical flow is measured."""
        cdef Previous* previous = &self.data.picture.previous
        cdef Pass earlier
        cdef double pose[12]
        self.held += [world_from_rows, poses]
        self.items.place(&previous.placement, world_from_rows, poses)
        set_size(&earlier, self.data.picture.width, self.data.picture.height)
        set_lens(&earlier, view)
        read_pose(view, pose)
        invert_pose(pose, previous.view_from_world)
        previous.perspective, previous.sight = earlier.perspective, earlier.sight


cdef const int* pixels_of(const int[::1] pixels, Py_ssize_t count) except? NULL:
    if pixels is None:
        return NULL
    if pixels.shape[0] != count:
        raise ValueError(f"expected {count} pixels, not {pixels.shape[0]}")
    return &pixels[0]


cdef set_size(Pass* picture, int width, int height):
    if not (0 < width <= 16384 and 0 < height <= 16384):
        raise ValueError("a picture has 1 to 16384 pixels a side")
    picture.width, picture.height = width, height
    picture.tiles_across = (width + TILE_WIDTH - 1) // TILE_WIDTH
    picture.tile_count = picture.tiles_across * ((height + TILE_HEIGHT - 1) // TILE_HEIGHT)


cdef set_lens(Pass* picture, view):
    cdef double half_height = view.half_height, pixel_aspect = view.pixel_aspect
    cdef double half_width = half_height * picture.width / picture.height * pixel_aspect
    cdef double shift[2]
    cdef int index
    shift = view.shift
    picture.perspective, picture.near, picture.far = view.perspective, view.near, view.far
    picture.focal_y = -SUBPIXELS * picture.height / (2 * half_height)
    picture.focal_x = -picture.focal_y / pixel_aspect
    picture.center_x = SUBPIXELS * (picture.width - 1 + shift[0] * picture.width) / 2.0
    picture.center_y = SUBPIXELS * (picture.height - 1 - shift[1] * picture.height) / 2.0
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


cdef read_pose(view, double* pose):
    cdef double rotation[3][3]
    cdef double position[3]
    cdef int row
    rotation, position = view.rotation.tolist(), view.position.tolist()
    for row in range(3):
        memcpy(pose + 4 * row, rotation[row], sizeof(rotation[row]))
        pose[4 * row + 3] = position[row]


cdef void invert_pose(const double* pose, double* view_from_world) noexcept nogil:
    """Looking along +Z, +X is on the left, and view space has it on the right."""
    cdef double* row
    cdef int axis, column
    for axis in range(3):
        row = view_from_world + 4 * axis
        for column in range(3):
            row[column] = pose[4 * column + axis] if axis else -pose[4 * column]
        row[3] = -(row[0] * pose[3] + row[1] * pose[7] + row[2] * pose[11])


cdef bint aim_view(const ViewData* view, const double* pose, Aimed* out) noexcept nogil:
    """False if memory ran out."""
    cdef Pass* picture = &out.picture
    cdef double world_from_view[12]
    cdef const double* row
    cdef int index, axis
    picture[0] = view.picture
    cdef Light* lights = <Light*>reserve(&out.lights, picture.settings.light_count, sizeof(Light), picture)
    cdef Shadow* shadows = <Shadow*>reserve(&out.shadows, view.shadow_count, sizeof(Shadow), picture)
    if lights == NULL or shadows == NULL:
        return False
    picture.lights, picture.shadows = lights, shadows
    invert_pose(pose, picture.view_from_world)
    for index in range(12):
        world_from_view[index] = pose[index] if index % 4 else -pose[index]
    for axis in range(3):
        picture.eye[axis], picture.up[axis] = pose[4 * axis + 3], dot3(picture.view_from_world + 4 * axis, view.up)
    for index in range(picture.settings.light_count):
        lights[index] = view.lights[index]
        for axis in range(3):
            row = picture.view_from_world + 4 * axis
            lights[index].position[axis] = dot3(row, view.light_places[index].position) + row[3]
            lights[index].toward[axis] = -dot3(row, view.light_places[index].direction)
    for index in range(view.shadow_count):
        shadows[index] = view.shadows[index].shadow
        multiply_to_floats(view.shadows[index].texels_from_world, world_from_view, shadows[index].texels_from_view)
    if picture.environment:
        world_from_view[3] = world_from_view[7] = world_from_view[11] = 0
        multiply_to_floats(view.environment_from_world, world_from_view, picture.settings.environment_from_view)
    return True
