// The MSAA resolve: lays each of a pixel's samples over the background, and averages them by alpha.
// Squaring stands in for the sRGB curve. `Samples` and `SAMPLES` are declared by whoever compiles this.

override SKY: bool;
override GLASS: bool;

@group(0) @binding(1) var samples: Samples;
@group(0) @binding(2) var background: texture_2d<f32>;  // one pixel, the frame's size, or a row of sky
@group(0) @binding(3) var glass_red: Samples;
@group(0) @binding(4) var glass_green: Samples;
@group(0) @binding(5) var glass_blue: Samples;

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let under = background_at(pixel.xy);
    var squares = vec3f(0);
    var total = 0.0;
    for (var index = 0; index < SAMPLES; index++) {
        let over = textureLoad(samples, vec2i(pixel.xy), index);
        var both = over + vec4f(under.rgb, 1) * under.a * (1 - over.a);
        both = min(both, vec4f(1));  // additive sprites may add any amount, and make it as opaque as that needs
        both.a = max(max(both.r, both.g), max(both.b, both.a));
        if GLASS {
            both = through_glass(vec2i(pixel.xy), index, both);
        }
        squares += both.rgb * both.rgb / max(both.a, 1e-12);
        total += both.a;
    }
    return select(under, vec4f(sqrt(squares / total), total / SAMPLES), total > 0);
}

// Takes and gives premultiplied sRGB. As the kernels' function of this name.
fn through_glass(pixel: vec2i, index: i32, under: vec4f) -> vec4f {
    let red = textureLoad(glass_red, pixel, index);
    let green = textureLoad(glass_green, pixel, index);
    let blue = textureLoad(glass_blue, pixel, index);
    let tint = 1 - vec3f(red.a, green.a, blue.a);
    let least = min(min(tint.r, tint.g), tint.b);
    let behind = decoded(under.rgb / max(under.a, 1e-12)) * under.a;
    let light = saturate(vec3f(red.r, green.r, blue.r) + tint * behind + (tint - least) * (1 - under.a));
    let cover = max(max(light.r, light.g), max(light.b, 1 - (1 - under.a) * least));
    return vec4f(srgb(light / max(cover, 1e-12)), 1) * cover;
}

fn background_at(pixel: vec2f) -> vec4f {
    let size = textureDimensions(background);
    var at = vec2u(pixel);
    if SKY {
        let height = dot(normalize(sight_through(pixel)), view_uniform.up);
        at.x = u32(saturate(height * 0.5 + 0.5) * (f32(size.x) - 0.5));
    }
    return textureLoad(background, min(at, size - 1), 0);
}
