// What each stage writes for a fragment.

override CUT_OUT: bool;
override BLENDED: bool;
override STROKES: bool;

struct Measures {
    @location(0) depth: f32,
    @location(1) entity: i32,
}

// A shadow map has only a depth buffer.
@fragment
fn shadow(fragment: Fragment) {
    cut_out(base_color(fragment, uvs_of(fragment)).a);
}

@fragment
fn measure(fragment: Fragment) -> Measures {
    cut_out(base_color(fragment, uvs_of(fragment)).a);
    return Measures(fragment.position.z, fragment.entity);
}

// sRGB, times alpha: as in Three.js, blending works on the encoded values.
@fragment
fn paint(fragment: Fragment, @builtin(front_facing) from_front: bool) -> @location(0) vec4f {
    let uvs = uvs_of(fragment);
    let normal = normal_of(fragment, !from_front && !STROKES);
    let color = base_color(fragment, uvs);
    cut_out(color.a);
    var light = color.rgb;
    if surface.unlit == 0 {
        light = lit(point_of(fragment.position, normal, color.rgb, uvs), (fragment.flags & RECEIVES_SHADOW) != 0);
    }
    return vec4f(display_color(light, fragment.position.z), 1) * select(1.0, saturate(color.a), BLENDED);
}

fn cut_out(alpha: f32) {
    if CUT_OUT && !(alpha >= surface.solid_from) {
        discard;
    }
}
