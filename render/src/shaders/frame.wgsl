// What every shader in a frame shares. View space has X right, Y up and Z forward.

struct Frame {
    clip_from_view: mat4x4f,
    world_from_view: mat4x4f,
    // The rest of the light is in view space too.
    up: vec3f,
    // Pixels per unit of length, where clip W is 1.
    focal_length: f32,
    sun_direction: vec3f,
    // 1 in perspective, and otherwise 0.
    perspective: f32,
    sun: vec3f,
    fill: f32,
    sky: vec3f,
    time: f32,
    ground: vec3f,
    size: vec2f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

// A linear colour under the frame's light. The normal is in view space and of unit length.
fn lit(color: vec3f, normal: vec3f) -> vec3f {
    let around = mix(frame.ground, frame.sky, dot(normal, frame.up) * 0.5 + 0.5);
    let direct = frame.sun * max(dot(normal, frame.sun_direction), 0.0);
    return color * (around + direct + frame.fill * max(-normal.z, 0.0));
}

// A direction of the world in view space.
fn view_direction(world: vec3f) -> vec3f {
    return (vec4f(world, 0.0) * frame.world_from_view).xyz;
}

// Where a fragment is in view space, from its built-in position.
fn view_position(fragment: vec4f) -> vec3f {
    let w = 1.0 / fragment.w;
    let flat = (fragment.z - frame.clip_from_view[3].z) / (frame.clip_from_view[2].z + frame.perspective);
    let across = (fragment.xy - frame.size * 0.5) * vec2f(1.0, -1.0) * (w / frame.focal_length);
    return vec3f(across, select(flat, w, frame.perspective > 0.0));
}

// The normal of the side of a triangle that is seen, from a fragment's built-in position. Over a
// plane, one over the depth is linear on the screen; in an orthographic view, the depth is.
fn face_normal(fragment: vec4f) -> vec3f {
    let is_perspective = frame.perspective > 0.0;
    let nearness = select(fragment.z, fragment.w, is_perspective);
    let slope = vec2f(dpdx(nearness), dpdy(nearness));
    let in_middle = nearness - dot(slope, fragment.xy - frame.size * 0.5);
    let away = select(-frame.clip_from_view[2].z, in_middle, is_perspective);
    return unit_vector(vec3f(slope * vec2f(-1.0, 1.0) * frame.focal_length, -away));
}

fn unit_vector(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-36));
}

// The sRGB curve to a fifth of a step in 255; `pow` is slow on a software driver.
fn encoded(linear: vec3f) -> vec3f {
    let c = saturate(linear);
    let root = sqrt(c);
    let curve = 0.83434739 * root + 0.29891482 * sqrt(root) - 0.05667718 * c - 0.07732502;
    return select(curve, c * 12.92, c <= vec3f(0.0031308));
}

// What a fragment shader returns for a linear colour with straight alpha.
fn output(color: vec4f) -> vec4f {
    return vec4f(encoded(color.rgb), color.a); //+ENCODE
    return color; //-ENCODE -IDS
    return vec4f(0.0); //+IDS
}
