// What each stage writes for a fragment.

override ALPHA_TEST: bool;
override BLENDED: bool;
override LINES: bool;

struct DepthAndId {
    @location(0) depth: f32,
    @location(1) entity: i32,
}

// A shadow map has only a depth buffer.
@fragment
fn shadow(fragment: Fragment) {
    alpha_test(base_color(fragment, uvs_of(fragment)).a);
}

@fragment
fn depth_pass(fragment: Fragment) -> DepthAndId {
    alpha_test(base_color(fragment, uvs_of(fragment)).a);
    return DepthAndId(fragment.position.z, fragment.entity);
}

// sRGB, times alpha: as in Three.js, blending works on the encoded values.
@fragment
fn color_pass(fragment: Fragment, @builtin(front_facing) from_front: bool) -> @location(0) vec4f {
    let uvs = uvs_of(fragment);
    let normal = normal_of(fragment, !from_front && !LINES);
    let color = base_color(fragment, uvs);
    alpha_test(color.a);
    var light = color.rgb;
    if surface.factors.unlit == 0 {
        let tangent = select(-fragment.tangent, fragment.tangent, from_front);
        let point = point_of(fragment.position, normal, tangent, color.rgb, uvs);
        light = lit(point, (fragment.flags & RECEIVES_SHADOW) != 0);
    }
    return vec4f(display_color(light, fragment.position.z), 1) * select(1.0, saturate(color.a), BLENDED);
}

// Depth and ids show a blended surface where it hides at least half of what is behind it.
fn alpha_test(alpha: f32) {
    let cutoff = select(surface.factors.alpha_cutoff, 0.5, surface.factors.alpha_mode == BLEND);
    if ALPHA_TEST && !(alpha >= cutoff) {
        discard;
    }
}
