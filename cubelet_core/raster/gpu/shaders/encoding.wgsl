// Takes linear light; gives sRGB from 0 to 1, tone-mapped and fogged.

fn display_color(light: vec3f, depth: f32) -> vec3f {
    let linear = saturate(tone_mapped(light));
    let encoded = select(1.055 * pow(linear, vec3f(1 / 2.4)) - 0.055, linear * 12.92, linear < vec3f(0.0031308));
    return mix(encoded, settings.fog_color / 255, smoothstep(0.0, 1.0, (depth - settings.fog_start) * settings.fog_rate));
}

fn tone_mapped(light: vec3f) -> vec3f {
    let exposed = light * settings.exposure;
    switch settings.tone_mapping {
        case TONE_LINEAR: { return exposed; }
        case TONE_REINHARD: { return exposed / (1 + exposed); }
        case TONE_CINEON: { return cineon(exposed); }
        case TONE_ACES: { return aces(exposed); }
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
