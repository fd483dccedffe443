// The camera of a pass. View space has x to the right, y up and z ahead, in metres.

struct ViewUniform {
    view_from_world: mat3x3f,  // directions only
    position: vec4f,
    position_rest: vec4f,  // what rounding took from `position`
    up: vec3f,  // the world's
    perspective: f32,  // 1 or 0
    focal: vec2f,  // clip x and y per metre
    shift: vec2f,  // clip x and y of the view axis
    depth: vec2f,  // clip z per metre, and at 0 m. It falls with distance, which suits floats
    size: vec2f,  // pixels
}

@group(0) @binding(0) var<storage> view_uniform: ViewUniform;

fn clip_from_view(point: vec3f) -> vec4f {
    let w = select(1.0, point.z, view_uniform.perspective > 0);
    let across = point.xy * view_uniform.focal + view_uniform.shift * w;
    return vec4f(across, point.z * view_uniform.depth.x + view_uniform.depth.y, w);
}

// The line of sight through a point, of any length.
fn sight_to(point: vec3f) -> vec3f {
    return select(vec3f(0, 0, 1), point, view_uniform.perspective > 0);
}

fn sight_through(pixel: vec2f) -> vec3f {
    let across = (pixel / view_uniform.size * 2 - 1) * vec2f(1, -1) - view_uniform.shift;
    return sight_to(vec3f(across / view_uniform.focal, 1));
}
