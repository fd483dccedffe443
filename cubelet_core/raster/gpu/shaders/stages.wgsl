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

struct Glass {  // for each channel: the light that the glass adds, and in alpha the share that it stops
    @location(0) red: vec4f,
    @location(1) green: vec4f,
    @location(2) blue: vec4f,
}

// As the kernels' glass.pxi.
@fragment
fn glass_pass(fragment: Fragment, @builtin(front_facing) from_front: bool) -> Glass {
    let uvs = uvs_of(fragment);
    let normal = normal_of(fragment, !from_front && !LINES);
    let color = base_color(fragment, uvs);
    alpha_test(color.a);
    let tangent = select(-fragment.tangent, fragment.tangent, from_front);
    var point = point_of(fragment.position, normal, tangent, color.rgb, uvs);
    let open = texel(surface.transmission_map, transmission_texels, transmission_wrap, uvs).r;
    let share = surface.factors.transmission * open * (1 - point.metalness);
    point.color *= 1 - share;
    let grazing = max(1 - saturate(-dot(point.normal, normalize(sight_to(point.position)))), 1e-6);
    let tint = saturate(color.rgb * share * (0.96 - max(0.96 - point.roughness, 0) * pow(grazing, 5.0)));
    let shine = saturate(tone_mapped(lit(point, (fragment.flags & RECEIVES_SHADOW) != 0)));
    let fog = decoded(settings.fog_color / 255);
    let alpha = select(1.0, saturate(color.a), surface.factors.alpha_mode == BLEND);
    let own = alpha * mix(shine, fog * (1 - tint), fog_share(fragment.position.z));
    let stopped = alpha * (1 - tint);
    return Glass(vec4f(own.r, 0, 0, stopped.r), vec4f(own.g, 0, 0, stopped.g), vec4f(own.b, 0, 0, stopped.b));
}

// Depth and ids show a blended surface where it hides at least half of what is behind it.
fn alpha_test(alpha: f32) {
    let cutoff = select(surface.factors.alpha_cutoff, 0.5, surface.factors.alpha_mode == BLEND);
    if ALPHA_TEST && !(alpha >= cutoff) {
        discard;
    }
}
