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
    BLOCKS_ACROSS = 16  # a block is 4 x 2 pixels
    TILE_BLOCKS = 256
    TILE_PIXELS = 2048
    CLUSTER_TRIANGLES = 128
    CLUSTER_VERTICES = 256
    CLUSTER_BLOCKS = 32  # of eight vertices
    MAX_JOBS = 64
    MAX_SHARES = 16
    BATCH = 16  # blocks that go through each shading stage together
    SKY_STEPS = 1024
    SAMPLES = 4  # of a pixel, with multisampling
    SAMPLE_REACH = 96  # subpixels from its centre, along either axis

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
    int first_vertex, vertex_count  # the firsts are multiples of 8
    int first_triangle, triangle_count

cdef struct Influence:  # one joint for each of eight vertices
    vf weights
    int offsets[8]  # of the joints' matrices
    int is_uniform  # whether they are all the same

cdef struct MeshData:
    Box box
    int corner_count  # 3, 2 or 1: triangles, lines or points
    int cluster_count
    const Cluster* clusters
    const Triple* points  # the clusters' vertices, eight at a time
    const int* sources  # for each of those, its row in the arrays below
    const unsigned char* corners  # for each eight triangles: their first corners, second, third
    const float* positions
    const float* normals  # these six may be NULL
    const float* uvs
    const float* second_uvs
    const float* colors
    const float* tangents
    const float* handedness  # of each tangent
    int vertex_count, block_count  # the second counts `points`
    int joint_count, influence_count, target_count  # all 0 unless it is deformable
    const int* joints  # these four are the DeformableMesh's
    const float* weights
    const float* morph_positions
    const float* morph_normals
    const Influence* influences  # those of each eight `points`, from its `influence_starts` to the next
    const int* influence_starts
    const Triple* morph_points  # for each target, laid out as `points`

cdef struct Sampler:
    const int* texels  # NULL where a material has no such texture
    const int* level_starts
    int width, height, last_level
    Wrap wrap_u, wrap_v
    int filter  # MAGNIFY_NEAREST and the other bits
    int uv_set
    float transform[6]

cdef struct Material:
    Factors factors
    int uv_sets  # how many its textures need
    Sampler color_map, alpha_map, emissive_map, metalness_map, roughness_map, occlusion_map, normal_map


cdef struct Draw:  # an item as this view sees it. There is one for each item that covers a pixel, so it is small
    float normal_axes[3][3]  # the view-space images of the mesh's normal axes
    int entity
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
    bint opaque
    int clip  # its index among the job's clips, or -1 if its corners are the mesh's own

cdef struct Clip:  # each corner of a clipped triangle, as weights of the mesh triangle's corners
    float weights[3][3]

cdef struct Vector:  # an array that grows, and keeps its memory between frames
    char* data
    Py_ssize_t count, capacity

cdef struct Job:  # a run of clusters, and the triangles that it gave
    int first_item, first_cluster  # the first is a place in Pass.order
    double view_from_mesh[12]  # of the item that it is drawing
    Vector draws, triangles, clips
    Vector bin_ends, binned  # triangle numbers by tile
    char padding[64]  # two jobs never share a cache line

cdef struct Counter:  # on a cache line of its own
    char before[60]
    int value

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
    vf frustum[4]  # a view-space plane in each lane; inside is positive

    const Item* items
    const Part* parts
    const int* order  # the numbers of the items in use
    int item_count, order_count
    double eye[3]  # the camera's place in the world, by which levels of detail are chosen
    const double* world_from_rows
    const float* poses
    const int* hidden  # entities that the view does not show
    int hidden_count
    const MeshData** meshes
    const Material** materials
    int shader_key_count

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

    Job* jobs  # one more than job_count: the last marks the end
    int job_count
    int share_count, out_of_memory
    Counter next_job, jobs_done
    Counter next_tiles[MAX_SHARES]


cdef struct Entry:  # a triangle that touches the tile
    const Triangle* triangle
    const Draw* draw
    const Job* job
    int slot  # of its planes; -1 while it shows nowhere
    int shader_key, entity  # beside the slot, so that one lookup gets all three
    int order

cdef struct Planes:  # attribute / z as a function of the pixel: its value at (x, y), and its slopes
    vf value, per_x, per_y  # lanes: normal x, y, z; 1; u, v; second u, v
    vf color, color_per_x, color_per_y  # lanes: r, g, b, a; tangent x, y, z and handedness
    float x, y
    const Draw* draw
    char padding[16]

cdef struct Fragment:  # the pixels of one block that share a shader key
    short block
    short bits
    int slot  # of the one triangle that they show, or -1 where Scratch.visibility must tell
    int following  # the next fragment with the same shader key, or -1

cdef struct Uv:
    vf u, v, u_per_x, v_per_x, u_per_y, v_per_y

cdef struct Pixels:  # a fragment on its way through the shading stages
    vf key
    vi covered  # the other lanes hold any numbers
    Triple position, normal, color, emissive
    vf alpha, metalness, roughness, occlusion
    Uv uvs[2]
    Triple tangent  # these two only under a normal map; they are 0 where the mesh has none
    vf handedness

cdef struct Scratch:  # one thread's tile
    vf keys[TILE_BLOCKS]
    vf shown_keys[TILE_BLOCKS]  # with blended surfaces, which hide nothing while drawing
    vi visibility[TILE_BLOCKS]  # the visibility buffer: entry numbers, and later their slots
    vi colors[TILE_BLOCKS]
    vi ids[TILE_BLOCKS]
    Pixels pixels[BATCH]
    Planes planes[TILE_PIXELS]
    Fragment fragments[TILE_PIXELS]
    Fragment batch[BATCH]
    int shader_keys[TILE_PIXELS]  # those that show in the tile
    int spare_row[TILE_WIDTH]  # takes what falls below a frame of odd height
    int left, top, batch_size
    int shift_x, shift_y  # subpixels from the pixels' centres to the sample that is being drawn
    vi sample_entries[SAMPLES + 1][TILE_BLOCKS]  # these two begin with the centre's
    vi opaque_colors[SAMPLES + 1][TILE_BLOCKS]
    vi blended_colors[SAMPLES][TILE_BLOCKS]
    Vector entries, transparent, first_fragments


cdef inline void* reserve(Vector* vector, Py_ssize_t more, size_t item_size, Pass* picture) noexcept nogil:
    """The address of room for `more` items after the last, or NULL if memory has run out."""
    cdef Py_ssize_t capacity = 2 * (vector.count + more) + 16
    cdef void* grown
    if vector.count + more >= vector.capacity:
        grown = realloc(vector.data, capacity * item_size) if capacity < INT_MAX else NULL
        if grown == NULL:
            atomic_swap(&picture.out_of_memory, 1)
            return NULL
        vector.data = <char*>grown
        vector.capacity = capacity
    return vector.data + vector.count * item_size


cdef copy_records(void* target, bytes records, size_t size):
    if <size_t>len(records) != size:
        raise ValueError(f"expected records of {size} bytes, not {len(records)}; build the kernels again")
    memcpy(target, <const char*>records, size)
