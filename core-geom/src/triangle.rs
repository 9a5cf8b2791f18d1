//! Distances to single triangles, after Ericson, "Real-Time Collision Detection" (2005), chapter 5.

use glam::{Vec3, Vec3A};

type Corners = [Vec3A; 3];

/// The point of a triangle nearest to `point`. A collapsed triangle counts as its edges.
pub fn closest_point(triangle: [Vec3; 3], point: Vec3) -> Vec3 {
    closest_on_triangle(triangle.map(Vec3A::from), point.into()).into()
}

/// Whether two triangles cross or come within `tolerance` of each other.
pub fn are_within(first: [Vec3; 3], second: [Vec3; 3], tolerance: f32) -> bool {
    let (first, second) = (first.map(Vec3A::from), second.map(Vec3A::from));
    if is_beside_plane(first, second, tolerance) || is_beside_plane(second, first, tolerance) {
        return false;
    }
    let is_near = |a: Vec3A, b: Vec3A| a.distance_squared(b) <= tolerance * tolerance;
    let reaches = |from: Corners, to: Corners| {
        from.iter().any(|&corner| is_near(corner, closest_on_triangle(to, corner)))
            || edges(from).any(|edge| pierces(edge, to))
    };
    reaches(first, second)
        || reaches(second, first)
        || edges(first).any(|ours| {
            edges(second)
                .map(|theirs| closest_on_segments(ours, theirs))
                .any(|(a, b)| is_near(a, b))
        })
}

fn edges([a, b, c]: Corners) -> impl Iterator<Item = [Vec3A; 2]> {
    [[a, b], [b, c], [c, a]].into_iter()
}

fn normal([a, b, c]: Corners) -> Vec3A {
    (b - a).cross(c - a)
}

/// Whether all of `corners` lie on one side of the triangle's plane, farther than `tolerance`.
fn is_beside_plane(corners: Corners, triangle: Corners, tolerance: f32) -> bool {
    let normal = normal(triangle);
    let heights = Vec3A::from_array(corners.map(|corner| normal.dot(corner - triangle[0])));
    let gap = heights.min_element().max(-heights.max_element());
    gap > 0.0 && gap * gap > tolerance * tolerance * normal.length_squared()
}

/// Whether `point` lies over the triangle, seen along its normal.
fn is_over(triangle: Corners, normal: Vec3A, point: Vec3A) -> bool {
    normal.length_squared() > 0.0
        && edges(triangle).all(|[a, b]| (b - a).cross(point - a).dot(normal) >= 0.0)
}

fn pierces([start, end]: [Vec3A; 2], triangle: Corners) -> bool {
    let normal = normal(triangle);
    let (from, to) = (normal.dot(start - triangle[0]), normal.dot(end - triangle[0]));
    (from < 0.0) != (to < 0.0) && is_over(triangle, normal, start.lerp(end, from / (from - to)))
}

fn closest_on_triangle(triangle: Corners, point: Vec3A) -> Vec3A {
    let normal = normal(triangle);
    if is_over(triangle, normal, point) {
        return point - normal * (normal.dot(point - triangle[0]) / normal.length_squared());
    }
    let candidates = edges(triangle).map(|edge| closest_on_segment(edge, point));
    let nearer = |a: Vec3A, b: Vec3A| {
        if b.distance_squared(point) < a.distance_squared(point) { b } else { a }
    };
    candidates.fold(triangle[0], nearer)
}

fn closest_on_segment([start, end]: [Vec3A; 2], point: Vec3A) -> Vec3A {
    let along = end - start;
    start + along * share(along.dot(point - start), along.length_squared())
}

fn closest_on_segments(ours: [Vec3A; 2], theirs: [Vec3A; 2]) -> (Vec3A, Vec3A) {
    let (our_way, their_way) = (ours[1] - ours[0], theirs[1] - theirs[0]);
    let across = our_way.cross(their_way);
    let along_ours =
        share((theirs[0] - ours[0]).cross(their_way).dot(across), across.length_squared());
    let on_theirs = closest_on_segment(theirs, ours[0] + our_way * along_ours);
    (closest_on_segment(ours, on_theirs), on_theirs)
}

/// `part / whole` within 0 to 1, and 0 where there is no whole.
fn share(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 }
}
