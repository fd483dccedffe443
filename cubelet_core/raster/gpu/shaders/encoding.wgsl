// Takes linear light; gives sRGB from 0 to 1, tone-mapped and fogged.

fn display_color(light: vec3f, depth: f32) -> vec3f {
    return mix(encoded(light), settings.fog_color / 255, fog_share(depth));
}

fn fog_share(depth: f32) -> f32 {
    return smoothstep(0.0, 1.0, (depth - settings.fog_start) * settings.fog_rate);
}

fn encoded(light: vec3f) -> vec3f {
    return srgb(tone_mapped(light));
}

fn tone_mapped(light: vec3f) -> vec3f {
    let exposed = light * settings.exposure;
    switch settings.tone_mapping {
        case TONE_LINEAR: { return exposed; }
        case TONE_REINHARD: { return exposed / (1 + exposed); }
        case TONE_CINEON: { return cineon(exposed); }
        case TONE_ACES: { return aces(exposed); }
        case TONE_AGX: { return agx(exposed); }
        case TONE_NEUTRAL: { return neutral(exposed); }
        default: { return light; }
    }
}

fn cineon(light: vec3f) -> vec3f {
    let x = max(light - 0.004, vec3f(1e-12));
    return pow(x * (x * 6.2 + 0.5) / (x * (x * 6.2 + 1.7) + 0.06), vec3f(2.2));
}

// Stephen Hill's fit, brightened as Three.js brightens it.
fn aces(light: vec3f) -> vec3f {
    let x = light / 0.6 * mat3x3f(0.59719, 0.35458, 0.04823, 0.076, 0.90834, 0.01566, 0.0284, 0.13383, 0.83777);
    let fitted = (x * (x + 0.0245786) - 0.000090537) / (x * (x * 0.983729 + 0.432951) + 0.238081);
    return fitted * mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
}

// The first matrix is Rec. 2020's primaries and AgX's inset in one; the last leads back to sRGB's.
fn agx(light: vec3f) -> vec3f {
    let inset = light * mat3x3f(0.544812, 0.373797, 0.081381, 0.140419, 0.754108, 0.105397, 0.088817, 0.17886, 0.732315);
    let x = saturate((log2(max(inset, vec3f(1e-10))) + 12.47393) / 16.5);
    let curve = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    let outset = curve * mat3x3f(1.127101, -0.110607, -0.016494, -0.14133, 1.157824, -0.016494, -0.14133, -0.110607, 1.251936);
    let linear = pow(max(outset, vec3f(1e-10)), vec3f(2.2));
    return linear * mat3x3f(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187);
}

// Khronos PBR Neutral: takes off a dielectric's 4% of reflection, and compresses from 0.76 towards white.
fn neutral(light: vec3f) -> vec3f {
    let least = min(min(light.r, light.g), min(light.b, 0.08));
    let color = light - (least - 6.25 * least * least);
    let peak = max(max(color.r, color.g), max(color.b, 0.76));
    let top = 1 - 0.0576 / (peak - 0.52);
    return mix(vec3f(top), color * top / peak, 1 / (0.15 * (peak - top) + 1));
}
