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

// The normal of the side of a triangle that is seen, from a position in view space.
fn face_normal(position: vec3f) -> vec3f {
    return normalize(cross(normalize(dpdx(position)), dpdy(position)));
}

// What a fragment shader returns for a linear colour with straight alpha.
fn output(color: vec4f) -> vec4f {
    let c = saturate(color.rgb); //+ENCODE
    return vec4f(select(1.055 * pow(c, vec3f(1.0 / 2.4)) - 0.055, c * 12.92, c <= vec3f(0.0031308)), color.a); //+ENCODE
    return color; //-ENCODE -IDS
    return vec4f(0.0); //+IDS
}
