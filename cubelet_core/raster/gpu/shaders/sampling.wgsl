// Takes a fragment; gives its surface's values, with textures applied.

override TEXTURED: bool;

struct Map {
    u: vec3f,  // the rows of the texture's transform
    kind: f32,  // 0 for no texture, or else 1 plus the bits of its filter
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
    transmission_map: Map,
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
@group(1) @binding(13) var transmission_texels: texture_2d<f32>;
@group(1) @binding(14) var transmission_wrap: sampler;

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

// White if there is no texture. The pixel's width on the texture chooses the level, and its length the number
// of taps. The adapter's own anisotropy would differ from the kernels', and between adapters.
fn texel(map: Map, texels: texture_2d<f32>, wrap: sampler, uvs: Uvs) -> vec4f {
    if !TEXTURED || map.kind == 0 {
        return vec4f(1);
    }
    let uv = transformed(map, uvs);
    let size = vec2f(textureDimensions(texels));
    let bits = i32(map.kind) - 1;
    let per_x = uv.per_x * size;
    let per_y = uv.per_y * size;
    let length_squared = max(dot(per_x, per_x), dot(per_y, per_y));
    var width_squared = length_squared;
    var ratio = 1.0;
    if (bits & TRILINEAR) != 0 && length_squared > 1.001 {
        let area = per_x.x * per_y.y - per_y.x * per_x.y;
        width_squared = max(area * area / length_squared, length_squared / (MAX_ANISOTROPY * MAX_ANISOTROPY));
        ratio = clamp(sqrt(length_squared / max(width_squared, 1)), 1, MAX_ANISOTROPY);
    }
    let minified = width_squared > 1.001;
    let nearest = (bits & select(MAGNIFY_NEAREST, MINIFY_NEAREST, minified)) != 0;
    var level = 0.0;
    if minified && (bits & MIPMAPPED) != 0 {
        // A float's bits are its logarithm, exactly at the powers of two and on a straight line between them.
        level = f32(bitcast<i32>(width_squared) - (127 << 23)) / 16777216;
        // As in the kernels, only the middle half between two levels is blended.
        let blended = floor(level) + saturate(fract(level) * 2 - 0.5);
        level = min(select(floor(level + 0.5), blended, (bits & TRILINEAR) != 0), f32(textureNumLevels(texels) - 1));
    }
    var taps = clamp(i32(ratio + 0.5), 1, MAX_ANISOTROPY);
    let axis = select(uv.per_y, uv.per_x, dot(per_y, per_y) < dot(per_x, per_x));
    var stride = axis * (ratio - 1) / (ratio * f32(max(taps - 1, 1)));
    var total = vec4f(0);
    for (var coarse = 0; coarse <= i32(fract(level) > 0); coarse++) {
        let own = floor(level) + f32(coarse);
        let side = max(floor(size / exp2(own)), vec2f(1));
        let weight = select(1 - fract(level), fract(level), coarse > 0) / f32(taps);
        for (var index = 0; index < taps; index++) {
            let at = uv.at + stride * (f32(index) - f32(taps - 1) / 2);
            total += weight * textureSampleLevel(texels, wrap, select(at, (floor(at * side) + 0.5) / side, nearest), own);
        }
        taps = (taps + 1) / 2;  // the next level's texels are twice as long
        stride *= 2;
    }
    return total;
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

// Where the mesh gives no tangents, they come from how the texture lies on the screen.
fn apply_normal_map(normal: vec3f, given: vec4f, position: vec3f, uvs: Uvs) -> vec3f {
    if !TEXTURED || surface.normal_map.kind == 0 {
        return normal;
    }
    let bend = texel(surface.normal_map, normal_texels, normal_wrap, uvs).xyz * 2 - 1;
    let level = given.xyz - normal * dot(normal, given.xyz);
    if dot(level, level) > 1e-8 {
        let red = normalize(level);
        let green = cross(normal, red) * select(1.0, -1.0, given.w < 0);
        return normalize(normal * bend.z + (red * bend.x + green * bend.y) * surface.factors.normal_scale);
    }
    let uv = transformed(surface.normal_map, uvs);
    // A step of one pixel, slid along the line of sight into the surface. Its length does not matter.
    let sight = sight_to(position);
    let facing = dot(normal, sight);
    let focal = view_uniform.focal * view_uniform.size;  // a pixel need not be square
    let across_right = cross(normal, vec3f(facing, 0, 0) - sight * normal.x) * (focal.y / focal.x);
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

fn point_of(position: vec3f, normal: vec3f, tangent: vec4f, color: vec3f, uvs: Uvs) -> Point {
    let open = texel(surface.occlusion_map, occlusion_texels, occlusion_wrap, uvs).r;
    return Point(
        position,
        apply_normal_map(normal, tangent, position, uvs),
        color,
        surface.factors.emissive * texel(surface.emissive_map, emissive_texels, emissive_wrap, uvs).rgb,
        surface.factors.metalness * texel(surface.metalness_map, metalness_texels, metalness_wrap, uvs).b,
        surface.factors.roughness * texel(surface.roughness_map, roughness_texels, roughness_wrap, uvs).g,
        1 + (open - 1) * surface.factors.occlusion_strength,
    );
}
