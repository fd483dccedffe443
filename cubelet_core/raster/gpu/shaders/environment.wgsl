// Reads an environment map, as environment.py lays it out. Whoever uses this declares `environment`.

// From 0 to just under 1, for a view-space direction of any length.
fn spot_toward(direction: vec3f) -> vec2f {
    let way = vec4f(direction, 0) * settings.environment_from_view;
    let fold = max(-way.y, 0);
    let unfolded = way.xz + select(vec2f(fold), vec2f(-fold), way.xz < vec2f(0));
    return clamp(unfolded * 0.5 / dot(abs(way), vec3f(1)) + 0.5, vec2f(0), vec2f(0.999999));
}

fn level_at(level: i32, spot: vec2f) -> vec3f {
    let side = environment[2 * level + 1];
    let at = spot * f32(side - 1);
    let first = environment[2 * level] + u32(at.y) * side + u32(at.x);
    let part = fract(at);
    let upper = mix(environment_texel(first), environment_texel(first + 1), part.x);
    let lower = mix(environment_texel(first + side), environment_texel(first + side + 1), part.x);
    return mix(upper, lower, part.y) * settings.environment_intensity;
}

fn environment_texel(index: u32) -> vec3f {
    let texel = environment[index];
    return vec3f(vec3u(texel, texel >> 9, texel >> 18) & vec3u(511)) * exp2(f32(texel >> 27) - 24);
}
