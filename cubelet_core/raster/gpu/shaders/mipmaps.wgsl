// Takes a mip level; gives the next. Each texel is the mean of two by two above it, and the last of an odd
// side takes in three.

@group(0) @binding(0) var above: texture_2d<f32>;

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let size = textureDimensions(above);
    let first = 2 * vec2u(pixel.xy);
    let count = select(vec2u(2), size - first, first + 4 > size);
    var sum = vec4f(0);
    for (var index = 0u; index < count.x * count.y; index++) {
        sum += textureLoad(above, first + vec2u(index % count.x, index / count.x), 0);
    }
    return sum / f32(count.x * count.y);
}
