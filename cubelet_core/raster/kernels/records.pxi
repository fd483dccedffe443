# The records that pass between the stages. Those that Python or the shaders know too are in layouts.py.
#
# View space has x to the right, y up and z ahead, in metres. Screen space has y down and counts in
# subpixels, with the centre of pixel (i, j) at (i, j) * SUBPIXELS. A depth "key" is linear on the
# screen and larger for nearer points: 1 / z in perspective, -z in an orthographic view.

cdef enum:
    SUBPIXEL_BITS = 8
    SUBPIXELS = 256
    GUARD = 1 << 22  # subpixels; within it, edge functions across a tile fit 32 bits
    TILE_WIDTH = 64
    TILE_HEIGHT = 32
    TILE_PIXELS = 2048
    BLOCKS_ACROSS = 16
    BLOCK_HEIGHT_BITS = LANES >> 3
    TILE_BLOCKS = TILE_PIXELS >> 2 + BLOCK_HEIGHT_BITS
    FRUSTUM_VECTORS = 1 + (LANES < 6)  # enough for six planes
    FAR_EDGE = 1 << 14  # of an Area's `high`; an edge so far off does not cross the tile
    CLUSTER_TRIANGLES = 128
    CLUSTER_VERTICES = 256
    CLUSTER_BLOCKS = CLUSTER_VERTICES >> 2 + BLOCK_HEIGHT_BITS
    MAX_JOBS = 64
    MAX_SPRITE_JOBS = 8
    BATCH = 128 >> 2 + BLOCK_HEIGHT_BITS  # vectors that go through each shading stage together
    QUEUE_PIXELS = TILE_PIXELS
    QUEUE_TRIANGLES = 256
    CANDIDATES = 256
    STRIP_ROW = 16  # texels in a row of a texture's strip
    STRIP_COLUMNS = 15  # those that are not repeated
    CACHED_TEXELS = 1 << 18  # a texture of more is prefetched
    SKY_STEPS = 1024
    SAMPLES = 4  # of a pixel, with multisampling
    SAMPLE_REACH = 96  # subpixels from its centre, along either axis
    MANY_FRAGMENTS = (SAMPLES + 2) * TILE_PIXELS  # more than can show; time to drop the hidden ones
    NOT_OPAQUE = 4  # a bit of a shader key

cdef enum:  # the groups of attributes, of up to four each
    NORMALS, UVS, COLORS, TANGENTS, MOTIONS, GROUPS

cdef enum Wrap:
    REPEAT, CLAMP, MIRROR


cdef struct Box:
    float center[3]
    float reach[3]

cdef struct Extent:  # a box in the world
    double low[3]
    double high[3]

cdef struct Cluster:  # neighbouring triangles that are culled together
    Box box
    float radius
    float axis[3]  # every normal is within a cone about this axis
    float spread  # the sine of the cone's half-angle; above 1 if it is too wide to cull by
    int first_vertex, vertex_count  # the firsts are multiples of LANES
    int first_triangle, triangle_count

cdef struct Influence:  # one joint for each of LANES vertices
    float weights[LANES]
    int offsets[LANES]  # of the joints' matrices
    int is_uniform  # whether they are all the same

cdef struct MeshData:
    Box box
    int corner_count  # 3, 2 or 1: triangles, lines or points
    int cluster_count
    const Cluster* clusters
    const float* points  # the clusters' vertices, in blocks that are laid out as Triples
    const int* sources  # for each of those, its row in the arrays below
    const unsigned char* corners  # for each LANES triangles: their first corners, second, third
    const float* positions
    const float* normals  # these six may be NULL
    const float* uvs
    const float* second_uvs
    const float* colors
    const float* tangents
    const float* handedness  # of each tangent
    int vertex_count, block_count  # the second counts the blocks of `points`
    int joint_count, influence_count, target_count  # all 0 unless it is deformable
    const int* joints  # these four are the DeformableMesh's
    const float* weights
    const float* morph_positions
    const float* morph_normals
    const Influence* influences  # those of each block, from its `influence_starts` to the next
    const int* influence_starts
    const float* morph_points  # for each target, laid out as `points`

cdef struct Sampler:
    const int* texels  # NULL where a material has no such texture
    const int* level_starts
    int width, height, last_level
    Wrap wrap_u, wrap_v
    int filter  # MAGNIFY_NEAREST and the other bits
    int uv_set
    float transform[6]
    bint is_transformed

cdef struct Material:
    Factors factors
    int uv_sets  # how many its textures need
    Sampler color_map, alpha_map, emissive_map, metalness_map, roughness_map, occlusion_map, normal_map, transmission_map


cdef struct Draw:  # an item as this view sees it. There is one for each item that covers a pixel, so it is small
    float normal_axes[3][4]  # the view-space images of the mesh's normal axes, and zeros
    int entity, row
    const Part* part
    const MeshData* mesh
    const Material* material
    const float* pose  # or NULL
    float depth  # of its centre, for sorting
    int shader_key  # draws with equal keys can be shaded together
    bint mirrored

cdef struct Triangle:  # snapped to subpixels, and ordered so that its area is positive
    int x[3]
    int y[3]
    float key[3]
    unsigned short left, top, right, bottom  # the pixels that it may cover, inclusive
    int draw
    int first_vertex
    unsigned char corner[3]
    unsigned char from_behind
    int shader_key
    int clip  # its index among the job's clips, or -1 if its corners are the mesh's own

cdef struct Clip:  # each corner of a clipped triangle, as weights of the mesh triangle's corners
    float weights[3][3]

cdef struct Vector:  # an array that grows, and keeps its memory between frames
    char* data
    Py_ssize_t count, capacity

cdef struct JobStart:
    int place, cluster  # the first is within ItemList.order

cdef struct ItemList:
    const Item* items
    const Part* parts
    const int* order  # the numbers of the items in use
    const MeshData** meshes
    const Material** materials
    int item_count, order_count, job_count
    JobStart job_starts[MAX_JOBS + 1]  # the last marks the end

cdef struct Placement:
    const double* world_from_rows
    const float* poses

cdef struct Previous:  # the moment from which optical flow is measured
    Placement placement
    double view_from_world[12]
    float sight[4]
    bint perspective

cdef struct Job:  # the triangles that a run of clusters gave
    double view_from_mesh[12]  # of the item that it is drawing
    Vector draws, triangles, clips
    Vector bin_ends, binned  # triangle numbers by tile
    char padding[64]  # two jobs never share a cache line

cdef struct SpriteJob:  # what a run of sprites gave
    Vector splats, bin_ends, binned
    char padding[64]

cdef struct Pass:  # everything about one picture
    int width, height, tiles_across, tile_count
    bint perspective
    bint depth_only  # a shadow map
    int sample_reach  # SAMPLE_REACH with multisampling, and else 0
    const unsigned char* stale  # for each tile, whether to draw it; NULL for all
    double view_from_world[12]
    double focal_x, focal_y, center_x, center_y  # screen = center + focal * view / (z or 1)
    float sight[4]  # the other way, from pixels: scale and offset in x, then in y
    double near, far
    float frustum[4][FRUSTUM_VECTORS * LANES]  # a view-space plane in each lane; inside is positive

    const ItemList* list
    Placement placement
    Previous previous
    double eye[3]  # the camera's place in the world, by which levels of detail are chosen
    const int* hidden  # entities that the view does not show
    int hidden_count

    Settings settings
    const Light* lights
    const Shadow* shadows
    const float** shadow_maps  # for each of those: metres from the light
    int background
    const int* backdrop  # a picture of the frame's size, or NULL
    const int* sky  # SKY_STEPS colours by the sine of the elevation, or NULL
    const int* environment  # an EnvironmentMap's texels, or NULL
    bint shows_environment  # as the background
    float up[3]  # the world's, in view space

    int* color  # each of these is NULL where it is not wanted
    int* depth  # the bits of floats
    int* ids
    float* normals
    int* part_ids
    float* flow

    Job* jobs
    int job_count, out_of_memory

    const Sprite* sprites
    const Material** sprite_materials  # by the number in a sprite's kind; NULL if none has a texture
    SpriteJob* sprite_jobs
    int sprite_count, sprite_job_count
    bint labels_sprites  # whether any shows in depth and labels


cdef struct Entry:  # a triangle that touches the tile
    const Triangle* triangle
    const Job* job

cdef struct Fragment:  # what one triangle has of one block
    int entry
    unsigned short block
    unsigned short centers  # a bit for each pixel
    uint64_t samples  # with multisampling, 16 such bits for each sample; else 0

cdef struct Plane:  # an attribute over z, for each triangle: its value at the origin, and its slopes in x and y
    float terms[3][QUEUE_TRIANGLES + LANES]

cdef struct Queue:  # pixels of one shader key
    int codes[QUEUE_PIXELS + LANES]
    int colors[QUEUE_PIXELS + LANES]
    float alphas[QUEUE_PIXELS + LANES]
    int filters[QUEUE_PIXELS + LANES]  # of glass: the colour that it gives to white
    float origin_x[QUEUE_TRIANGLES + LANES]  # pixels from the tile's corner
    float origin_y[QUEUE_TRIANGLES + LANES]
    Plane depth  # 1 / z in perspective, and else z
    Plane planes[GROUPS][4]
    float face_normals[3][QUEUE_TRIANGLES + LANES]  # of unit length
    bint is_flat  # whether those hold for every pixel
    const Entry* entries[QUEUE_TRIANGLES]
    const Draw* draw  # the first triangle's
    int pixel_count, triangle_count

cdef struct Uv:
    vf u, v, u_per_x, v_per_x, u_per_y, v_per_y

cdef struct Pixels:  # a vector of them on its way through the shading stages
    Triple position, normal, color, emissive
    vf metalness, roughness, occlusion
    Triple toward_eye, light  # the second is what leaves the surface
    vf cos_eye, alpha_squared, eye_masking
    Uv uvs[2]
    Triple tangent  # these two only under a normal map; they are 0 where the mesh has none
    vf handedness
    vf alpha  # only where the mesh has colours

cdef struct Tap:  # a bilinear lookup
    vi corner  # its upper left texel
    vf across, down, weight
    Triple* total

cdef struct Scratch:  # one thread's tile
    vf keys[TILE_BLOCKS]  # of what is nearest at the pixels' centres
    vi colors[TILE_BLOCKS]
    Pixels pixels[BATCH]
    Tap taps[BATCH * (MAX_ANISOTROPY + (MAX_ANISOTROPY >> 1))]
    Queue queue
    vf sample_keys[TILE_BLOCKS][SAMPLES]
    vi sample_colors[TILE_BLOCKS][SAMPLES]
    vf candidate_keys[CANDIDATES]
    Fragment candidates[CANDIDATES]  # of triangles whose alpha matters
    Fragment fragments[MANY_FRAGMENTS + LANES * TILE_BLOCKS + 1]
    Fragment sorted_fragments[MANY_FRAGMENTS]
    unsigned short bare_centers[TILE_BLOCKS]  # what no fragment has
    uint64_t bare_samples[TILE_BLOCKS]
    int left, top, fragment_count, candidate_count, key_changes, prefetched_rows
    Vector entries, transparent  # the second points into the first
    Vector sprites  # from back to front
    int sprites_drawn
    vi sprite_numbers[TILE_BLOCKS]  # of those that depth and labels show, or -1


cdef inline void* room_for(Vector* vector, Py_ssize_t more, size_t item_size) noexcept nogil:
    """The address of room for `more` items after the last, or NULL if memory has run out."""
    cdef Py_ssize_t capacity = 2 * (vector.count + more) + 16
    cdef void* grown
    if vector.count + more >= vector.capacity:
        grown = realloc(vector.data, capacity * item_size) if capacity < INT_MAX else NULL
        if grown == NULL:
            return NULL
        vector.data = <char*>grown
        vector.capacity = capacity
    return vector.data + vector.count * item_size


cdef inline void* reserve(Vector* vector, Py_ssize_t more, size_t item_size, Pass* picture) noexcept nogil:
    """As `room_for`, and a failure stops the picture."""
    cdef void* room = room_for(vector, more, item_size)
    if room == NULL:
        atomic_swap(&picture.out_of_memory, 1)
    return room


cdef void* reserve_or_raise(Vector* vector, Py_ssize_t more, size_t item_size) except NULL:
    cdef void* room = room_for(vector, more, item_size)
    if room == NULL:
        raise MemoryError()
    return room


cdef copy_records(void* target, bytes records, size_t size):
    if <size_t>len(records) != size:
        raise ValueError(f"expected records of {size} bytes, not {len(records)}; build the kernels again")
    memcpy(target, <const char*>records, size)
