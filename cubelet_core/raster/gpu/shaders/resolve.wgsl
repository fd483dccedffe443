// The MSAA resolve: lays each of a pixel's samples over the background, and averages them by alpha.
// Squaring stands in for the sRGB curve. `Samples` and `SAMPLES` are declared by whoever compiles this.

override SKY: bool;

@group(0) @binding(1) var samples: Samples;
@group(0) @binding(2) var background: texture_2d<f32>;  // one pixel, the frame's size, or a row of sky

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let under = background_at(pixel.xy);
    var squares = vec3f(0);
    var total = 0.0;
    for (var index = 0; index < SAMPLES; index++) {
        let over = textureLoad(samples, vec2i(pixel.xy), index);
        let both = over + vec4f(under.rgb, 1) * under.a * (1 - over.a);
        squares += both.rgb * both.rgb / max(both.a, 1e-12);
        total += both.a;
    }
    return select(under, vec4f(sqrt(squares / total), total / SAMPLES), total > 0);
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
