// The environment as a background.

@group(0) @binding(1) var<storage> settings: Settings;
@group(0) @binding(2) var<storage> environment: array<u32>;

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return vec4f(encoded(level_at(0, spot_toward(sight_through(pixel.xy)))), 1);
}
