// Takes a point of a surface; gives the linear light that leaves it. The model is the kernels': Lambert
// plus GGX, with Smith's height-correlated masking and Schlick's Fresnel.

@group(2) @binding(0) var<storage> settings: Settings;
@group(2) @binding(1) var<storage> lights: array<Light>;
@group(2) @binding(2) var shadow_maps: texture_2d_array<f32>;
@group(2) @binding(3) var<storage> environment: array<u32>;
@group(2) @binding(4) var<storage> shadows: array<Shadow>;
@group(2) @binding(5) var cube_faces: texture_2d_array<f32>;

override ENVIRONMENT: bool;

fn lit(point: Point, shadowed: bool) -> vec3f {
    var total = point.emissive + point.color * settings.ambient * point.occlusion;
    if ENVIRONMENT {
        total += environment_light(point) * point.occlusion;
    }
    for (var number = 0; number < settings.light_count; number++) {
        let light = lights[number];
        var toward = light.toward;
        var strength = 1.0;
        if light.kind != DIRECTIONAL {
            let offset = light.position - point.position;
            let squared = dot(offset, offset) + 1e-30;
            toward = offset * inverseSqrt(squared);
            strength = attenuation(light, squared, toward);
        }
        strength *= dot(point.normal, toward);
        if strength > 0 {
            if shadowed && light.shadow_count > 0 {
                strength *= lit_share(light, point);
            }
            total += light.color * strength * reflectance(point, toward);
        }
    }
    return total;
}

// The split-sum approximation, with multiple scattering. The roughest level serves as the irradiance.
fn environment_light(point: Point) -> vec3f {
    let sight = normalize(sight_to(point.position));
    let roughness = point.roughness;
    let spot = spot_toward(mix(reflect(sight, point.normal), point.normal, roughness * roughness));
    let place = saturate(roughness) * f32(ENVIRONMENT_LEVELS - 1);
    let level = min(i32(place), ENVIRONMENT_LEVELS - 2);
    let radiance = mix(level_at(level, spot), level_at(level + 1, spot), place - f32(level));
    let irradiance = level_at(ENVIRONMENT_LEVELS - 1, spot_toward(point.normal));

    let gloss = 1 - roughness;
    let grazing = exp2(-9.28 * saturate(-dot(sight, point.normal)));
    let edge = 1.04 * (min(gloss * gloss, grazing) * gloss + 0.0425 - 0.0275 * roughness);
    let scale = 1.04 - 0.572 * roughness - edge;
    let bias = 0.022 * roughness - 0.04 + edge;
    let specular = mix(vec3f(0.04), point.color, point.metalness);
    let once = specular * scale + bias;
    let share = (1 - scale - bias) * (specular * 20 + 1) / 21;
    let again = once * share / (1 - share);
    let both = once + again;
    let diffuse = point.color * (1 - point.metalness) * (1 - max(max(both.r, both.g), both.b));
    return radiance * once + irradiance * (again + diffuse);
}

// The attenuation of a point or spot light, at a squared distance.
fn attenuation(light: Light, squared: f32, toward: vec3f) -> f32 {
    let out = squared * light.inverse_range_squared;
    let window = saturate(1 - out * out);
    let cone = smoothstep(0.0, 1.0, (dot(toward, light.toward) - light.cos_outer) * light.inverse_cos_width);
    return min(pow(squared, -0.5 * light.decay), 100) * window * window * select(1.0, cone, light.kind == SPOT);
}

// The BRDF, times pi.
fn reflectance(point: Point, toward: vec3f) -> vec3f {
    let toward_eye = -normalize(sight_to(point.position));
    let cos_eye = dot(point.normal, toward_eye);
    let cos_light = dot(point.normal, toward);
    let alpha_squared = pow(max(point.roughness, 0.0525), 4.0);
    // The half vector is never formed: its length and cosines follow from the dot products.
    let half_squared = max(2 + 2 * dot(toward, toward_eye), 1e-6);
    let cos_half = cos_light + cos_eye;
    let lobe = half_squared - min(cos_half * cos_half, half_squared) * (1 - alpha_squared);
    let visible = cos_light * masking(alpha_squared, cos_eye) + max(cos_eye, 0) * masking(alpha_squared, cos_light);
    let gloss = 0.5 * alpha_squared * half_squared * half_squared / (lobe * lobe * max(visible, 1e-6));
    let grazing = pow(max(1 - 0.5 * sqrt(half_squared), 1e-6), 5.0);
    let fresnel = mix(mix(vec3f(0.04), point.color, point.metalness), vec3f(1), grazing);
    return point.color * (1 - point.metalness) + fresnel * gloss;
}

fn masking(alpha_squared: f32, cosine: f32) -> f32 {
    return sqrt(alpha_squared + (1 - alpha_squared) * cosine * cosine);
}

fn lit_share(light: Light, point: Point) -> f32 {
    var undecided = 1.0;
    var share = 0.0;
    for (var index = 0; index < light.shadow_count && undecided > 0; index++) {
        let shadow = shadows[light.first_shadow + index];
        let perspective = shadow.perspective != 0;
        let distance = dot(vec4f(point.position, 1), shadow.texels_from_view[2]);
        // Normal bias: just enough that the point's own surface shadows none of the filter's texels.
        let level = dot(point.normal, shadow.texels_from_view[2].xyz);
        let texels = 0.4 + 2.4 * sqrt(saturate(1 - level * level));
        let lift = texels * shadow.texel_size * select(1.0, distance, perspective);
        let mapped = vec4f(point.position + point.normal * lift, 1) * shadow.texels_from_view;
        let w = select(1.0, mapped.z, perspective);
        let at = mapped.xy / w;
        let inside = min(at - 1, f32(shadow.size - 2) - at);
        if w > 0 && all(inside > vec2f(0)) {
            let nearness = max((mapped.z * shadow.clip_depth.x + shadow.clip_depth.y) / w, 0);
            let taken = undecided * saturate(min(inside.x, inside.y) / max(shadow.fade, 1e-9));
            undecided -= taken;
            if light.kind == POINT {
                share += taken * filtered_share(cube_faces, shadow.layer, at, nearness);
            } else {
                share += taken * filtered_share(shadow_maps, shadow.layer, at, nearness);
            }
        }
    }
    return share + undecided;
}

// Percentage-closer filtering (PCF) over three by three texels.
fn filtered_share(maps: texture_2d_array<f32>, layer: i32, at: vec2f, nearness: f32) -> f32 {
    let first = vec2i(at) - 1;
    let part = fract(at);
    let sums = vec4f(1 - part.x, 1, 1, part.x) * mat4x4f(
        lit_row(maps, first, layer, nearness),
        lit_row(maps, first + vec2i(0, 1), layer, nearness),
        lit_row(maps, first + vec2i(0, 2), layer, nearness),
        lit_row(maps, first + vec2i(0, 3), layer, nearness),
    );
    return dot(sums, vec4f(1 - part.y, 1, 1, part.y)) / 9;
}

fn lit_row(maps: texture_2d_array<f32>, first: vec2i, layer: i32, nearness: f32) -> vec4f {
    let casters = vec4f(
        textureLoad(maps, first, layer, 0).r,
        textureLoad(maps, first + vec2i(1, 0), layer, 0).r,
        textureLoad(maps, first + vec2i(2, 0), layer, 0).r,
        textureLoad(maps, first + vec2i(3, 0), layer, 0).r,
    );
    return step(casters, vec4f(nearness));
}
