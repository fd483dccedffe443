// Takes a mesh's vertex and an item's number; gives the vertex in view space.

@group(0) @binding(1) var<storage> instances: array<Instance>;

struct Vertex {
    @location(0) item: u32,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,  // zero in a mesh that is shaded flat
    @location(3) uvs: vec4f,  // both sets
    @location(4) color: vec4f,
}

struct OtherEnd {  // of a line
    @location(5) position: vec3f,
    @location(6) normal: vec3f,
    @location(7) uvs: vec4f,
    @location(8) color: vec4f,
}

// With multisampling a pixel's centre can lie outside the triangle. Slopes need the values there all the
// same; everything else is taken at the centroid.
struct Fragment {
    @builtin(position) @invariant clip: vec4f,
    @location(0) center: vec3f,
    @location(1) uvs: vec4f,
    @location(2) @interpolate(perspective, centroid) position: vec3f,
    @location(3) @interpolate(perspective, centroid) normal: vec3f,
    @location(4) @interpolate(perspective, centroid) color: vec4f,
    @location(5) @interpolate(flat) entity: i32,
    @location(6) @interpolate(flat) flags: i32,
    @location(7) tangent: vec4f,  // with its handedness; zero where the mesh has none
}

@vertex
fn triangle(vertex: Vertex, @builtin(vertex_index) index: u32) -> Fragment {
    let posed = deformed(instances[vertex.item], index, vertex.position, vertex.normal);
    return placed(Vertex(vertex.item, posed.position, posed.normal, vertex.uvs, vertex.color));
}

@vertex
fn tangent_triangle(vertex: Vertex, @location(5) tangent: vec4f, @builtin(vertex_index) index: u32) -> Fragment {
    let instance = instances[vertex.item];
    let posed = deformed(instance, index, vertex.position, vertex.normal);
    var out = placed(Vertex(vertex.item, posed.position, posed.normal, vertex.uvs, vertex.color));
    let turned = vec4f(vec4f(tangent.xyz, 0) * skin_matrix(instance, index), 0) * instance.world_from_mesh;
    let hand = select(-1.0, 1.0, (tangent.w < 0) != ((instance.flags & MIRRORED) != 0));  // view space is left-handed
    out.tangent = vec4f(view_uniform.view_from_world * turned * inverseSqrt(dot(turned, turned) + 1e-36), hand);
    return out;
}

// A corner of the strip that draws a line, or of the square that draws a point. `offset` is in pixels,
// for a line that is more level than upright.
@vertex
fn line(vertex: Vertex, end: OtherEnd, @location(9) offset: vec2f, @builtin(vertex_index) index: u32) -> Fragment {
    let instance = instances[vertex.item];
    let near = deformed(instance, index, vertex.position, vertex.normal);
    let far = deformed(instance, index ^ 3, end.position, end.normal);  // the strip's opposite corner
    let other = clip_from_view(view_point(instance, far.position));
    let own = clip_from_view(view_point(instance, near.position));
    // An end behind the eye would twist the strip, so it is moved up to just short of the near plane.
    let least = view_uniform.depth.y / (1 - view_uniform.depth.x) / 2 * view_uniform.perspective;
    let share = select(0.0, (least - own.w) / (other.w - own.w), own.w < least && least < other.w);
    var out = placed(Vertex(
        vertex.item,
        mix(near.position, far.position, share),
        mix(near.normal, far.normal, share),
        mix(vertex.uvs, end.uvs, share),
        mix(vertex.color, end.color, share),
    ));
    let along = abs(other.xy * own.w - own.xy * other.w) * view_uniform.size;
    out.clip += vec4f(select(offset.yx, offset, along.x > along.y) * 2 / view_uniform.size * out.clip.w, 0, 0);
    return out;
}

fn placed(vertex: Vertex) -> Fragment {
    let instance = instances[vertex.item];
    let point = view_point(instance, vertex.position);
    let normal = view_uniform.view_from_world * world_normal(instance, vertex.normal);
    let color = vertex.color * vec4f(instance.tint, 1);
    return Fragment(
        clip_from_view(point), point, vertex.uvs, point, normal, color, instance.entity, instance.flags, vec4f()
    );
}

// The eye's position is taken off first, so that nothing trembles far from the world's origin.
fn view_point(instance: Instance, point: vec3f) -> vec3f {
    let rows = instance.world_from_mesh;
    let origin = (vec3f(rows[0].w, rows[1].w, rows[2].w) - view_uniform.position.xyz)
        + (instance.position_rest - view_uniform.position_rest.xyz);
    return view_uniform.view_from_world * (vec4f(point, 0) * rows + origin);
}

// By the matrix's cofactors, brought to a size near 1.
fn world_normal(instance: Instance, normal: vec3f) -> vec3f {
    let rows = instance.world_from_mesh;
    let sizes = max(max(abs(rows[0].xyz), abs(rows[1].xyz)), abs(rows[2].xyz));
    let size = max(max(sizes.x, sizes.y), sizes.z);
    let x = rows[0].xyz / size;
    let y = rows[1].xyz / size;
    let z = rows[2].xyz / size;
    let turned = normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    return select(turned, -turned, (instance.flags & MIRRORED) != 0);
}
