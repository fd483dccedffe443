// Takes a fragment; gives its surface's values, with textures applied.

override TEXTURED: bool;

struct Map {
    u: vec3f,  // the rows of the texture's transform
    kind: f32,  // 0 for no texture, 1 for a smooth one, 2 to magnify as squares
    v: vec3f,
    uv_set: f32,
}

struct Surface {
    factors: Factors,
    color_map: Map,
    emissive_map: Map,
    metalness_map: Map,
    roughness_map: Map,
    occlusion_map: Map,
    normal_map: Map,
}

@group(1) @binding(0) var<storage> surface: Surface;
@group(1) @binding(1) var color_texels: texture_2d<f32>;
@group(1) @binding(2) var color_wrap: sampler;
@group(1) @binding(3) var emissive_texels: texture_2d<f32>;
@group(1) @binding(4) var emissive_wrap: sampler;
@group(1) @binding(5) var metalness_texels: texture_2d<f32>;
@group(1) @binding(6) var metalness_wrap: sampler;
@group(1) @binding(7) var roughness_texels: texture_2d<f32>;
@group(1) @binding(8) var roughness_wrap: sampler;
@group(1) @binding(9) var occlusion_texels: texture_2d<f32>;
@group(1) @binding(10) var occlusion_wrap: sampler;
@group(1) @binding(11) var normal_texels: texture_2d<f32>;
@group(1) @binding(12) var normal_wrap: sampler;

struct Uvs { at: vec4f, per_x: vec4f, per_y: vec4f }  // both sets, and their slopes per pixel
struct Uv { at: vec2f, per_x: vec2f, per_y: vec2f }

// uv / z is linear on the screen, so this gives the slopes at the pixel itself, not between two pixels.
fn uvs_of(fragment: Fragment) -> Uvs {
    let w = fragment.clip.w;
    let at = fragment.uvs;
    return Uvs(at, (dpdx(at * w) - at * dpdx(w)) / w, (dpdy(at * w) - at * dpdy(w)) / w);
}

fn transformed(map: Map, uvs: Uvs) -> Uv {
    let second = map.uv_set > 0;
    let rows = mat2x3f(map.u, map.v);
    return Uv(
        vec3f(select(uvs.at.xy, uvs.at.zw, second), 1) * rows,
        vec3f(select(uvs.per_x.xy, uvs.per_x.zw, second), 0) * rows,
        vec3f(select(uvs.per_y.xy, uvs.per_y.zw, second), 0) * rows,
    );
}

// Bilinear, from the nearest mip level. White if there is no texture.
fn texel(map: Map, texels: texture_2d<f32>, wrap: sampler, uvs: Uvs) -> vec4f {
    if !TEXTURED || map.kind == 0 {
        return vec4f(1);
    }
    let uv = transformed(map, uvs);
    let size = vec2f(textureDimensions(texels));
    let span = max(length(uv.per_x * size), length(uv.per_y * size));
    let level = floor(log2(max(span, 1)) + 0.5);
    let at = select(uv.at, (floor(uv.at * size) + 0.5) / size, map.kind == 2 && level == 0);
    return textureSampleLevel(texels, wrap, at, level);
}

fn base_color(fragment: Fragment, uvs: Uvs) -> vec4f {
    return surface.factors.color * fragment.color * texel(surface.color_map, color_texels, color_wrap, uvs);
}

// The unit normal on the side that is seen.
fn normal_of(fragment: Fragment, from_behind: bool) -> vec3f {
    let face = cross(normalize(dpdx(fragment.center)), normalize(dpdy(fragment.center)));
    let given = select(fragment.normal, -fragment.normal, from_behind);
    return normalize(select(given, face, all(given == vec3f(0))));
}

// The tangents come from how the texture lies on the screen, so meshes need none.
fn apply_normal_map(normal: vec3f, position: vec3f, uvs: Uvs) -> vec3f {
    if !TEXTURED || surface.normal_map.kind == 0 {
        return normal;
    }
    let bend = texel(surface.normal_map, normal_texels, normal_wrap, uvs).xyz * 2 - 1;
    let uv = transformed(surface.normal_map, uvs);
    // A step of one pixel, slid along the line of sight into the surface. Its length does not matter.
    let sight = sight_to(position);
    let facing = dot(normal, sight);
    let across_right = cross(normal, vec3f(facing, 0, 0) - sight * normal.x);
    let across_down = cross(sight * normal.y - vec3f(0, facing, 0), normal);
    let tangent = across_down * uv.per_x.x + across_right * uv.per_y.x;
    let bitangent = across_down * uv.per_x.y + across_right * uv.per_y.y;
    let size = sqrt(max(dot(tangent, tangent), dot(bitangent, bitangent)) + 1e-36);
    let sideways = tangent * bend.x - bitangent * bend.y;  // green is up, and v is down
    return normalize(normal * bend.z + sideways * surface.factors.normal_scale / select(size, -size, facing < 0));
}

struct Point {
    position: vec3f,
    normal: vec3f,
    color: vec3f,
    emissive: vec3f,
    metalness: f32,
    roughness: f32,
    occlusion: f32,
}

fn point_of(position: vec3f, normal: vec3f, color: vec3f, uvs: Uvs) -> Point {
    let open = texel(surface.occlusion_map, occlusion_texels, occlusion_wrap, uvs).r;
    return Point(
        position,
        apply_normal_map(normal, position, uvs),
        color,
        surface.factors.emissive * texel(surface.emissive_map, emissive_texels, emissive_wrap, uvs).rgb,
        surface.factors.metalness * texel(surface.metalness_map, metalness_texels, metalness_wrap, uvs).b,
        surface.factors.roughness * texel(surface.roughness_map, roughness_texels, roughness_wrap, uvs).g,
        1 + (open - 1) * surface.factors.occlusion_strength,
    );
}
