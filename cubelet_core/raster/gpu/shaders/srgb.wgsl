// The sRGB curve, both ways, from 0 to 1.

fn srgb(light: vec3f) -> vec3f {
    let linear = saturate(light);
    return select(1.055 * pow(linear, vec3f(1 / 2.4)) - 0.055, linear * 12.92, linear < vec3f(0.0031308));
}

fn decoded(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color < vec3f(0.04045));
}
