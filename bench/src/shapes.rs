//! Small meshes. All wind counter-clockwise seen from outside, with Y up.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Vec3};

/// Indexed triangles.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The vertices.
    pub positions: Vec<Vec3>,
    /// Indices into the vertices.
    pub triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// A sheet of quads over `(columns + 1) * (rows + 1)` points. It faces up if columns run
    /// along X and rows along Z.
    pub fn grid(columns: u32, rows: u32, mut point: impl FnMut(u32, u32) -> Vec3) -> Self {
        let cells = |columns: u32, rows: u32| {
            (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)))
        };
        let positions =
            cells(columns + 1, rows + 1).map(|(column, row)| point(column, row)).collect();
        let triangles = cells(columns, rows).flat_map(|(column, row)| {
            let (near, far) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
            [[near, far, near + 1], [near + 1, far, far + 1]]
        });
        Self { positions, triangles: triangles.collect() }
    }

    /// A level square that faces up.
    pub fn floor(side: f32) -> Self {
        Self::grid(1, 1, |x, z| Vec3::new(x as f32 - 0.5, 0.0, z as f32 - 0.5) * side)
    }

    /// A closed box.
    pub fn cuboid(min: Vec3, max: Vec3) -> Self {
        let corner = |n: u32| Vec3::select([n & 1 != 0, n & 2 != 0, n & 4 != 0].into(), max, min);
        let quads =
            [[0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6], [0, 4, 6, 2], [1, 3, 7, 5]];
        let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        Self { positions: (0..8).map(corner).collect(), triangles }
    }

    /// A closed surface of revolution from `bottom` to `top` through `rings` of (radius, height).
    pub fn lathe(sides: u32, bottom: f32, rings: &[(f32, f32)], top: f32) -> Self {
        let mut positions = vec![Vec3::Y * bottom, Vec3::Y * top];
        for &(radius, height) in rings {
            let angles = (0..sides).map(|side| side as f32 * TAU / sides as f32);
            positions.extend(
                angles.map(|angle| Vec3::new(radius * angle.cos(), height, radius * angle.sin())),
            );
        }
        let at = |ring: u32, side: u32| 2 + ring * sides + side % sides;
        let last = rings.len() as u32 - 1;
        let mut triangles = Vec::new();
        for side in 0..sides {
            triangles.extend([
                [0, at(0, side), at(0, side + 1)],
                [1, at(last, side + 1), at(last, side)],
            ]);
            for ring in 0..last {
                triangles.push([at(ring, side), at(ring + 1, side), at(ring, side + 1)]);
                triangles.push([at(ring, side + 1), at(ring + 1, side), at(ring + 1, side + 1)]);
            }
        }
        Self { positions, triangles }
    }

    /// A ball of radius 1 whose vertices stray in and out by up to `roughness`.
    pub fn boulder(sides: u32, roughness: f32, seed: u64) -> Self {
        let rings = (1..sides / 2).map(|ring| ring as f32 * PI / (sides / 2) as f32);
        let rings: Vec<_> = rings.map(|angle| (angle.sin(), -angle.cos())).collect();
        let (mut ball, mut random) =
            (Self::lathe(sides, -1.0, &rings, 1.0), fastrand::Rng::with_seed(seed));
        ball.positions
            .iter_mut()
            .for_each(|point| *point *= 1.0 + roughness * (2.0 * random.f32() - 1.0));
        ball
    }

    /// A six-sided trunk that stands on the origin.
    pub fn trunk(radius: f32, height: f32) -> Self {
        Self::lathe(6, 0.0, &[(radius, 0.0), (radius * 0.7, height)], height)
    }

    /// Three tiers of a conifer, from a fifth of `height` up.
    pub fn tiers(height: f32) -> Self {
        let rings = [(0.26, 0.2), (0.1, 0.46), (0.2, 0.44), (0.06, 0.7), (0.13, 0.68)];
        Self::lathe(
            7,
            0.22 * height,
            &rings.map(|(radius, at)| (radius * height, at * height)),
            height,
        )
    }

    /// A whole conifer that stands on the origin.
    pub fn pine(height: f32) -> Self {
        Self::trunk(0.04 * height, 0.25 * height).joined(&Self::tiers(height))
    }

    /// Blades of grass that fan out from the origin.
    pub fn tuft(height: f32) -> Self {
        let blade = Self {
            positions: [[0.05, 0.0, -0.08], [0.05, 0.0, 0.08], [0.4, 1.0, 0.0]]
                .map(|corner| Vec3::from(corner) * height)
                .into(),
            triangles: vec![[0, 2, 1]],
        };
        let turned =
            |n: u8| blade.clone().transformed(Affine3A::from_rotation_y(f32::from(n) * TAU / 5.0));
        (0..5).fold(Self::default(), |tuft, n| tuft.joined(&turned(n)))
    }

    /// Both shapes in one.
    #[must_use]
    pub fn joined(mut self, other: &Self) -> Self {
        let first = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        self.triangles
            .extend(other.triangles.iter().map(|corners| corners.map(|index| first + index)));
        self
    }

    /// The shape with its vertices transformed.
    #[must_use]
    pub fn transformed(mut self, transform: Affine3A) -> Self {
        self.positions.iter_mut().for_each(|point| *point = transform.transform_point3(*point));
        self
    }

    /// The shape with its vertices moved.
    #[must_use]
    pub fn moved(self, offset: Vec3) -> Self {
        self.transformed(Affine3A::from_translation(offset))
    }

    /// The shape with every face wound the other way.
    #[must_use]
    pub fn inside_out(mut self) -> Self {
        self.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        self
    }
}
