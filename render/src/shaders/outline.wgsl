// Widens a mesh by a line's width. All of it is in view space.

// How many widths a sharp corner may stick out.
const MITRE_LIMIT = 2.5;

// The size of a pixel at a point, in units.
fn pixel_size(position: vec3f) -> f32 {
    return mix(1.0, max(position.z, 0.0), frame.perspective) / frame.focal_length;
}

// In units, at a point, before any fading.
fn full_width(position: vec3f) -> f32 {
    return draw.width.x * pixel_size(position) + draw.width.y;
}

fn line_width(position: vec3f) -> f32 {
    let left = saturate((draw.fade.y - position.z) / max(draw.fade.y - draw.fade.x, 1e-20));
    return full_width(position) * left;
}

fn line_pixels(position: vec3f) -> f32 {
    return line_width(position) / pixel_size(position);
}

// The line of sight through a point, with a depth of 1.
fn sight(position: vec3f) -> vec3f {
    return vec3f(position.xy * (frame.perspective / max(position.z, 1e-6 * length(position) + 1e-30)), 1.0);
}

// Deeper, at the same place on the screen.
fn moved_away(position: vec3f, depth: f32) -> vec3f {
    return position + sight(position) * select(0.0, depth, position.z > 0.0 || frame.perspective == 0.0);
}

fn unit(v: vec2f) -> vec2f {
    return v * inverseSqrt(max(dot(v, v), 1e-30));
}

// Moves a vertex out to where the lines along its two outermost edges on the screen meet.
fn on_hull(position: vec3f, normal: vec3f, edges: mat4x3f, is_on_rim: bool) -> vec3f {
    let ray = sight(position);
    // The four edges side by side, as unit vectors on the screen.
    let rows = transpose(edges);
    var xs = rows[0] - ray.x * rows[2];
    var ys = rows[1] - ray.y * rows[2];
    let squares = xs * xs + ys * ys;
    // An edge that is seen end on has no direction, only the noise of its bytes.
    let is_end_on = squares < vec4f(2e-4);
    let scales = select(inverseSqrt(squares), vec4f(0.0), is_end_on);
    xs *= scales;
    ys *= scales;

    // On a rim, the normal lies in the surface, and the edges tell how that curves.
    let along_normal = normal.xy - ray.xy * normal.z;
    let away_from_edges = -vec2f(dot(xs, vec4f(0.25)), dot(ys, vec4f(0.25)));
    let out = unit(unit(along_normal) + select(vec2f(0.0), away_from_edges, is_on_rim));

    // The cosine of each edge's angle from straight in, and the sine, which tells its side.
    // Only the first two, along a rim, can be told to form a notch.
    let least = select(vec4f(0.0), vec4f(-0.95, -0.95, 0.0, 0.0), is_on_rim);
    let cosines = select(max(-(xs * out.x + ys * out.y), least), vec4f(1.0), is_end_on);
    let sines = ys * out.x - xs * out.y;
    let on_left = select(vec4f(1.0), cosines, sines > vec4f(0.0));
    let on_right = select(cosines, vec4f(1.0), sines > vec4f(0.0));
    let widest = vec2f(
        min(min(on_left.x, on_left.y), min(on_left.z, on_left.w)),
        min(min(on_right.x, on_right.y), min(on_right.z, on_right.w)),
    );
    let widest_sines = sqrt(saturate(1.0 - widest * widest));

    // The sum of those two edges' normals, stretched to clear both by one width.
    let sum = vec2f(widest_sines.x + widest_sines.y, widest.x - widest.y);
    let stretch = min(2.0 * inverseSqrt(max(dot(sum, sum), 1e-12)), MITRE_LIMIT);
    let mitre = unit(sum + vec2f(1e-6, 0.0)) * stretch;
    let shift = out * mitre.x + vec2f(-out.y, out.x) * mitre.y;

    // A rim stays behind its own surface, however that slopes.
    let plane = cross(normal, edges[0]);
    let slope = -dot(shift, plane.xy) / dot(ray, plane);
    let sink = select(0.0, min(slope, 8.0), is_on_rim && slope > 0.0);
    let widened = position + vec3f(shift * line_width(position), 0.0);
    return moved_away(widened, (draw.offset + sink) * full_width(position));
}

// The most alpha that the texture has at a place, or this many pixels from it.
fn alpha_nearby(uv: vec2f, pixels: f32) -> f32 {
    let steps = mat2x2f(dpdx(uv), dpdy(uv));
    var most = textureSample(color_image, color_sampler, uv).a;
    for (var tap = 0.0; tap < 12.0; tap += 1.0) {
        let reach = vec2f(cos(tap * 0.5236), sin(tap * 0.5236)) * pixels;
        // Past the texture's edge lies what repeats, which is not this leaf.
        let nearby = clamp(uv + steps * reach, floor(uv) + 0.002, floor(uv) + 0.998);
        most = max(most, textureSampleGrad(color_image, color_sampler, nearby, steps[0], steps[1]).a);
    }
    return most;
}
