// Sprites, as the kernels' sprite_binning.pxi and sprites.pxi draw them.

struct SpriteFragment {
    @builtin(position) @invariant clip: vec4f,
    @location(0) place: vec2f,  // from -1 to 1, with y up
    @location(1) depth: f32,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) edge_and_depth: vec2f,
    @location(4) @interpolate(flat) kind_and_entity: vec2i,
}

@vertex
fn sprite(
    @builtin(vertex_index) corner: u32,
    @location(0) position: vec4f,  // with half the width
    @location(1) color: vec4f,
    @location(2) height_and_angle: vec2f,
    @location(3) kind_and_entity: vec2i,
) -> SpriteFragment {
    let kind = kind_and_entity.x;
    let center = view_uniform.view_from_world * (position.xyz - view_uniform.position.xyz - view_uniform.position_rest.xyz);
    let pixels_per_metre = 0.5 * view_uniform.focal * view_uniform.size / select(1.0, max(center.z, near_in_perspective()), view_uniform.perspective > 0);
    let exact = vec2f(position.w, height_and_angle.x) * pixels_per_metre;
    let pixels = max(exact, vec2f(select(0.5, 1.0, (kind & SPRITE_ROUND) != 0)));
    let share = saturate(exact / pixels);

    var across = vec3f(1, 0, 0);
    var up = vec3f(0, 1, 0);
    if (kind & SPRITE_UPRIGHT) != 0 {
        up = view_uniform.up;
        if length(up.xy) > 1e-6 {
            across = normalize(vec3f(up.y, -up.x, 0));
        }
    }
    let place = vec2f(f32(corner & 1), f32(corner >> 1)) * 2 - 1;
    let offset = place * pixels / pixels_per_metre;
    let turn = vec2f(cos(height_and_angle.y), sin(height_and_angle.y));
    let point = center + (turn.x * offset.x - turn.y * offset.y) * across + (turn.y * offset.x + turn.x * offset.y) * up;
    let edge = select(max(0.5 * max(pixels.x, pixels.y), 1), 1.0, (kind & SPRITE_SOFT) != 0);
    let alpha = saturate(color.a) * share.x * share.y;
    return SpriteFragment(clip_from_view(point), place, point.z, vec4f(color.rgb, alpha), vec2f(edge, center.z), kind_and_entity);
}

// There, clip z equals w.
fn near_in_perspective() -> f32 {
    return view_uniform.depth.y / (1 - view_uniform.depth.x);
}

fn sprite_color(fragment: SpriteFragment) -> vec4f {
    let kind = fragment.kind_and_entity.x;
    let columns = max(i32(1 / max(surface.color_map.u.x, 1e-3) + 0.5), 1);
    let cell = kind >> u32(SPRITE_FRAME_SHIFT);
    let uv = fragment.place * vec2f(0.5, -0.5) + 0.5 + vec2f(vec2i(cell % columns, cell / columns));
    var whole: Fragment;
    whole.clip = fragment.clip;
    whole.uvs = vec4f(uv, uv);
    var color = fragment.color * texel(surface.color_map, color_texels, color_wrap, uvs_of(whole));
    if (kind & SPRITE_ROUND) != 0 {
        color.a *= saturate((1 - dot(fragment.place, fragment.place)) * fragment.edge_and_depth.x);
    }
    return color;
}

// sRGB times alpha. What adds light has an alpha of 0, and fades to nothing in fog.
@fragment
fn sprite_color_pass(fragment: SpriteFragment) -> @location(0) vec4f {
    let color = sprite_color(fragment);
    if (fragment.kind_and_entity.x & SPRITE_ADDITIVE) != 0 {
        return vec4f(encoded(color.rgb) * color.a * (1 - fog_share(fragment.edge_and_depth.y)), 0);
    }
    return vec4f(display_color(color.rgb, fragment.edge_and_depth.y), 1) * color.a;
}

@fragment
fn sprite_depth_pass(fragment: SpriteFragment) -> DepthAndId {
    if !(sprite_color(fragment).a >= 0.5) || (fragment.kind_and_entity.x & SPRITE_LABELLED) == 0 {
        discard;
    }
    return DepthAndId(fragment.depth, fragment.kind_and_entity.y + 1);
}
