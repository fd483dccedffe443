// Takes a point of a surface; gives the linear light that leaves it. The model is the kernels': Lambert
// plus GGX, with Smith's height-correlated masking and Schlick's Fresnel.

const DIRECTIONAL = 0.0;
const SPOT = 2.0;

struct Setting {
    ambient: vec3f,  // over pi
    lamp_count: f32,
    fog_color: vec3f,
    tone_mapping: f32,
    fog_start: f32,
    fog_rate: f32,  // 0 for no fog
    exposure: f32,
}

struct Shadow {
    texels_from_view: mat3x4f,  // rows: texel x and y (times depth, in perspective), and depth
    layer: f32,
    size: f32,  // 0 for no shadow
    texel_size: f32,  // metres, at a depth of 1 m in perspective
    perspective: f32,
    depth: vec2f,  // as in the Eye that drew the map
}

struct Lamp {
    color: vec3f,  // over pi
    kind: f32,
    position: vec3f,
    inverse_range_squared: f32,
    toward: vec3f,  // against the way that the light travels
    decay: f32,
    cos_outer: f32,
    inverse_cos_width: f32,
    shadow: Shadow,
}

@group(2) @binding(0) var<storage> setting: Setting;
@group(2) @binding(1) var<storage> lamps: array<Lamp>;
@group(2) @binding(2) var shadow_maps: texture_2d_array<f32>;

fn lit(point: Point, shadowed: bool) -> vec3f {
    var total = point.glow + point.color * setting.ambient * point.occlusion;
    for (var number = 0; number < i32(setting.lamp_count); number++) {
        let lamp = lamps[number];
        var toward = lamp.toward;
        var strength = 1.0;
        if lamp.kind != DIRECTIONAL {
            let offset = lamp.position - point.position;
            let squared = dot(offset, offset) + 1e-30;
            toward = offset * inverseSqrt(squared);
            strength = reach(lamp, squared, toward);
        }
        strength *= dot(point.normal, toward);
        if strength > 0 {
            if shadowed && lamp.shadow.size > 0 {
                strength *= lit_share(lamp.shadow, lamp.toward, point);
            }
            total += lamp.color * strength * reflectance(point, toward);
        }
    }
    return total;
}

// The share of a point's or a spot's light that arrives, at a squared distance.
fn reach(lamp: Lamp, squared: f32, toward: vec3f) -> f32 {
    let out = squared * lamp.inverse_range_squared;
    let window = saturate(1 - out * out);
    let cone = smoothstep(0.0, 1.0, (dot(toward, lamp.toward) - lamp.cos_outer) * lamp.inverse_cos_width);
    return min(pow(squared, -0.5 * lamp.decay), 100) * window * window * select(1.0, cone, lamp.kind == SPOT);
}

// The BRDF, times pi.
fn reflectance(point: Point, toward: vec3f) -> vec3f {
    let toward_eye = -normalize(sight_to(point.position));
    let cos_eye = dot(point.normal, toward_eye);
    let cos_lamp = dot(point.normal, toward);
    let alpha_squared = pow(max(point.roughness, 0.0525), 4.0);
    // The half vector is never formed: its length and cosines follow from the dot products.
    let half_squared = max(2 + 2 * dot(toward, toward_eye), 1e-6);
    let cos_half = cos_lamp + cos_eye;
    let lobe = half_squared - min(cos_half * cos_half, half_squared) * (1 - alpha_squared);
    let visible = cos_lamp * masking(alpha_squared, cos_eye) + max(cos_eye, 0) * masking(alpha_squared, cos_lamp);
    let gloss = 0.5 * alpha_squared * half_squared * half_squared / (lobe * lobe * max(visible, 1e-6));
    let grazing = pow(max(1 - 0.5 * sqrt(half_squared), 1e-6), 5.0);
    let fresnel = mix(mix(vec3f(0.04), point.color, point.metalness), vec3f(1), grazing);
    return point.color * (1 - point.metalness) + fresnel * gloss;
}

fn masking(alpha_squared: f32, cosine: f32) -> f32 {
    return sqrt(alpha_squared + (1 - alpha_squared) * cosine * cosine);
}

// The lit share of a square of three by three texels. `axis` points against the map's view.
fn lit_share(shadow: Shadow, axis: vec3f, point: Point) -> f32 {
    let perspective = shadow.perspective > 0;
    let distance = dot(vec4f(point.position, 1), shadow.texels_from_view[2]);
    // Lift the point just enough that its own surface is below it under the whole square.
    let level = dot(point.normal, axis);
    let texels = 0.4 + 2.4 * sqrt(saturate(1 - level * level));
    let lift = texels * shadow.texel_size * select(1.0, distance, perspective);
    let mapped = vec4f(point.position + point.normal * lift, 1) * shadow.texels_from_view;
    let w = select(1.0, mapped.z, perspective);
    let at = mapped.xy / w;
    if !(w > 0 && all(at >= vec2f(1)) && all(at < vec2f(shadow.size - 2))) {
        return 1.0;
    }
    let nearness = max((mapped.z * shadow.depth.x + shadow.depth.y) / w, 0);
    let first = vec2i(at) - 1;
    let part = fract(at);
    let across = vec4f(1 - part.x, 1, 1, part.x);
    let layer = i32(shadow.layer);
    let sums = across * mat4x4f(
        lit_row(first, layer, nearness),
        lit_row(first + vec2i(0, 1), layer, nearness),
        lit_row(first + vec2i(0, 2), layer, nearness),
        lit_row(first + vec2i(0, 3), layer, nearness),
    );
    return dot(sums, vec4f(1 - part.y, 1, 1, part.y)) / 9;
}

fn lit_row(first: vec2i, layer: i32, nearness: f32) -> vec4f {
    let casters = vec4f(
        textureLoad(shadow_maps, first, layer, 0).r,
        textureLoad(shadow_maps, first + vec2i(1, 0), layer, 0).r,
        textureLoad(shadow_maps, first + vec2i(2, 0), layer, 0).r,
        textureLoad(shadow_maps, first + vec2i(3, 0), layer, 0).r,
    );
    return step(casters, vec4f(nearness));
}
