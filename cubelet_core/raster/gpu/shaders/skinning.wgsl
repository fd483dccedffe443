// Takes a vertex in its bind pose; gives it with its morph targets and its skin applied.

@group(0) @binding(2) var<storage> poses: array<f32>;
@group(0) @binding(3) var<storage> deformations: array<f32>;  // as meshes.py lays them out

struct Deformed { position: vec3f, normal: vec3f }

fn deformed(instance: Instance, vertex: u32, position: vec3f, normal: vec3f) -> Deformed {
    var out = Deformed(position, normal);
    if instance.deformation < 0 {
        return out;
    }
    let influences = i32(deformations[instance.deformation]);
    let targets = i32(deformations[instance.deformation + 1]);
    let row = instance.deformation + 2 + i32(vertex) * (2 * influences + 6 * targets);
    for (var index = 0; index < targets; index++) {
        let moves = row + 2 * influences + 6 * index;
        out.position += poses[instance.weights + index] * deformation_vector(moves);
        out.normal += poses[instance.weights + index] * deformation_vector(moves + 3);
    }
    if influences > 0 {
        let blended = skin_matrix(instance, vertex);
        out = Deformed(vec4f(out.position, 1) * blended, vec4f(out.normal, 0) * blended);
    }
    // A mesh that is shaded flat keeps its normal of zero.
    out.normal = select(vec3f(), normalize(out.normal), any(normal != vec3f()));
    return out;
}

// The identity where there is no skin.
fn skin_matrix(instance: Instance, vertex: u32) -> mat3x4f {
    if instance.deformation < 0 || deformations[instance.deformation] == 0 {
        return mat3x4f(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0);
    }
    let influences = i32(deformations[instance.deformation]);
    let targets = i32(deformations[instance.deformation + 1]);
    let row = instance.deformation + 2 + i32(vertex) * (2 * influences + 6 * targets);
    var blended = mat3x4f();
    for (var index = 0; index < influences; index++) {
        let joint = instance.joints + 12 * i32(deformations[row + index]);
        let matrix = mat3x4f(pose_row(joint), pose_row(joint + 4), pose_row(joint + 8));
        blended += matrix * deformations[row + influences + index];
    }
    return blended;
}

fn deformation_vector(start: i32) -> vec3f {
    return vec3f(deformations[start], deformations[start + 1], deformations[start + 2]);
}

fn pose_row(start: i32) -> vec4f {
    return vec4f(poses[start], poses[start + 1], poses[start + 2], poses[start + 3]);
}
