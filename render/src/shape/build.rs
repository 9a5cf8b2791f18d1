//! Checks parts and joins them into a shape.

use std::hash::{DefaultHasher, Hasher};

use glam::{Vec3, Vec4};
use hashbrown::HashMap;
use levelwright_geom::Aabb;

use super::{Influence, Part, Shape, Shift, SkinVertex, Span, Topology};
use crate::Error;

/// Joints are numbered below this, so that a stray index cannot ask for a vast table.
const MOST_JOINTS: u32 = 1 << 20;
const UNSEEN: u32 = u32::MAX;

impl Shape {
    /// Fails if an index is out of range, an array has the wrong length or a position is not finite.
    pub fn new(parts: &[Part<'_>]) -> Result<Self, Error> {
        parts.iter().try_for_each(Part::check)?;
        if parts.iter().map(|part| part.indices.len()).sum::<usize>() >= UNSEEN as usize {
            return Err(Error::Invalid("a shape has too many indices"));
        }
        let mut shape = Self { influence_ends: vec![0], ..Self::default() };
        shape
            .morphs
            .resize(parts.iter().map(|part| part.morphs.len()).max().unwrap_or(0), Vec::new());
        parts.iter().for_each(|part| shape.add(part));
        let reach =
            |shifts: &Vec<Shift>| shifts.iter().fold(0.0, |most, s| s.position.length().max(most));
        shape.morph_reach = shape.morphs.iter().map(reach).collect();
        Ok(shape)
    }

    /// Vertices are numbered in the order of first use, which suits every vertex cache.
    fn add(&mut self, part: &Part<'_>) {
        let corners = part.topology as usize + 1;
        let indices = &part.indices[..part.indices.len() / corners * corners];
        // A part whose vertices are well shared already is spared the hashing.
        let may_repeat =
            part.topology == Topology::Triangles && part.positions.len() * 3 > indices.len();
        let (mut numbers, mut known) = (vec![UNSEEN; part.positions.len()], HashMap::new());
        let (start, first) = (self.indices.len() as u32, self.positions.len());
        for &index in indices {
            let at = index as usize;
            if numbers[at] == UNSEEN {
                let (normal, skin, motion) =
                    (or_zero(part.normals, at), part.skin_vertex(at), part.motion(at));
                let next = self.positions.len() as u32;
                let key = || {
                    let place: [u32; 6] = bytemuck::cast([part.positions[at], normal]);
                    (place, bytemuck::cast::<_, [u32; 4]>(skin), motion)
                };
                numbers[at] = if may_repeat { *known.entry(key()).or_insert(next) } else { next };
                if numbers[at] == next {
                    self.positions.push(part.positions[at]);
                    self.normals.push(normal);
                    self.skins.push(skin);
                    self.motions.push(motion);
                    self.add_motion(part, at, next);
                }
            }
            self.indices.push(numbers[at]);
        }
        if part.normals.is_empty() && part.topology == Topology::Triangles {
            self.smooth(start as usize, first, may_repeat);
        }
        self.spans.push(Span {
            indices: start..self.indices.len() as u32,
            topology: part.topology,
            has_normals: !part.normals.is_empty(),
            has_colors: !part.colors.is_empty(),
        });
    }

    /// Gives the vertices from `first` the mean normal of their faces, which begin at the index
    /// `start`. Light ignores it, but a shader that displaces needs one.
    fn smooth(&mut self, start: usize, first: usize, may_repeat: bool) {
        let mut known = HashMap::new();
        let points = Vec::from_iter((first..).zip(&self.positions[first..]).map(|(at, &place)| {
            if may_repeat {
                *known.entry(place.to_array().map(f32::to_bits)).or_insert(at)
            } else {
                at
            }
        }));
        for face in self.indices[start..].as_chunks::<3>().0 {
            let [a, b, c] = face.map(|vertex| self.positions[vertex as usize]);
            let normal = (b - a).cross(c - a);
            face.iter().for_each(|&vertex| self.normals[points[vertex as usize - first]] += normal);
        }
        for (at, point) in (first..).zip(points) {
            self.normals[at] = self.normals[point].normalize_or_zero();
        }
    }

    fn add_motion(&mut self, part: &Part<'_>, at: usize, vertex: u32) {
        let (first, total) = (self.influences.len(), part.pulls(at).map(|(_, w)| w).sum::<f32>());
        let influence = |(joint, weight)| Influence { entry: joint + 1, weight: weight / total };
        self.influences.extend(part.pulls(at).map(influence));
        if self.influences.len() == first {
            self.influences.push(Influence { entry: 0, weight: 1.0 });
        }
        self.influence_ends.push(self.influences.len() as u32);
        for influence in &self.influences[first..] {
            let entry = influence.entry as usize;
            self.joint_bounds.resize(self.joint_bounds.len().max(entry + 1), Aabb::EMPTY);
            self.joint_bounds[entry] =
                self.joint_bounds[entry].union(Aabb::at(part.positions[at].into()));
        }
        for (shifts, morph) in self.morphs.iter_mut().zip(&part.morphs) {
            let (position, normal) = (or_zero(morph.positions, at), or_zero(morph.normals, at));
            if (position, normal) != (Vec3::ZERO, Vec3::ZERO) {
                shifts.push(Shift { vertex, position, normal });
            }
        }
    }
}

fn or_zero(values: &[Vec3], at: usize) -> Vec3 {
    values.get(at).copied().unwrap_or_default()
}

impl Part<'_> {
    fn check(&self) -> Result<(), Error> {
        let count = self.positions.len();
        let morphs =
            self.morphs.iter().flat_map(|morph| [morph.positions.len(), morph.normals.len()]);
        let mut optional = morphs.chain([self.normals.len(), self.uvs.len(), self.colors.len()]);
        let mut joints = self.skin.iter().flat_map(|set| set.joints.as_flattened());
        let problem = if optional.any(|length| length != 0 && length != count)
            || self.skin.iter().any(|set| (set.joints.len(), set.weights.len()) != (count, count))
        {
            "an attribute does not have one value for each vertex"
        } else if self.indices.iter().any(|&index| index as usize >= count) {
            "a vertex index is out of range"
        } else if joints.any(|&joint| joint >= MOST_JOINTS) {
            "a joint index is out of range"
        } else if !self.positions.iter().all(|position| position.is_finite()) {
            "a position is not finite"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem))
    }

    /// The joints that move a vertex, with their weights.
    fn pulls(&self, at: usize) -> impl Iterator<Item = (u32, f32)> {
        let all =
            self.skin.iter().flat_map(move |set| set.joints[at].into_iter().zip(set.weights[at]));
        all.filter(|&(_, weight)| weight > 0.0)
    }

    fn skin_vertex(&self, at: usize) -> SkinVertex {
        let color = self.colors.get(at).map_or(Vec4::ONE, |&color| color.into());
        let color = (color * 65535.0 + 0.5).to_array().map(|part| part as u16);
        SkinVertex { uv: self.uvs.get(at).copied().unwrap_or_default(), color }
    }

    /// Equal for vertices that move alike. Weights count to a thousandth, in any order.
    fn motion(&self, at: usize) -> u64 {
        let digest = |index: u64, numbers: &[f32]| {
            let mut hasher = DefaultHasher::new();
            hasher.write_u64(index);
            hasher.write(bytemuck::cast_slice(numbers));
            hasher.finish()
        };
        let pulls =
            self.pulls(at).map(|(joint, weight)| digest(joint.into(), &[(weight * 1e3).round()]));
        let shifts =
            (0..).zip(&self.morphs).map(|(index, morph)| (index, or_zero(morph.positions, at)));
        let shifts = shifts.filter(|(_, shift)| *shift != Vec3::ZERO);
        let shifts = shifts.map(|(index, shift)| digest(index, &(shift + 0.0).to_array()));
        pulls.chain(shifts).fold(0, u64::wrapping_add)
    }
}
