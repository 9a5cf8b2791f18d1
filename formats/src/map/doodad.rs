//! Doodads as objects: one for each kind, with an instance for each doodad.

use std::{collections::BTreeMap, f32::consts::TAU, sync::Arc};

use glam::{Quat, Vec3};
use levelwright_geom::Bounds;
use levelwright_world::{
    Classes, Geometry, Instance, Instances, Mesh, Object, ObjectId, Place, Section, World,
};

use super::Map;

#[derive(Clone, Debug, PartialEq)]
pub struct Doodad {
    pub kind: Arc<str>,
    pub position: Vec3,
    /// About the up axis, in radians.
    pub angle: f32,
    pub scale: Vec3,
    /// Whether its height was chosen by hand.
    pub is_fixed: bool,
}

impl Doodad {
    pub fn is_finite(&self) -> bool {
        self.position.is_finite() && self.angle.is_finite() && self.scale.is_finite()
    }

    fn rotation(&self) -> [f32; 4] {
        Quat::from_rotation_z(self.angle).to_array()
    }

    fn placed(&self, instance: Instance) -> Self {
        let [.., z, w] = instance.rotation;
        let angle = match instance.rotation == self.rotation() {
            true => self.angle,
            false => (2.0 * libm::atan2f(z, w)).rem_euclid(TAU),
        };
        Self { position: instance.translation, angle, scale: instance.scale, ..self.clone() }
    }
}

/// A doodad as it is now.
pub struct Kept {
    pub doodad: Doodad,
    /// The index of the one that it was read as; if it was added, of the first of its kind.
    pub source: usize,
    pub is_added: bool,
}

impl Kept {
    pub fn are_as_read(all: &[Self], as_read: &[Doodad]) -> bool {
        all.iter().map(|kept| (!kept.is_added).then_some(&kept.doodad)).eq(as_read.iter().map(Some))
    }
}

/// For each object, the indices of its doodads by slot.
pub struct Herds(Vec<(ObjectId, Vec<usize>)>);

impl Herds {
    /// Appends to `objects`, which are about to be added to `world`, and of which the first is a root.
    pub fn gather(map: &Map, world: &mut World, objects: &mut Vec<Object>) -> Self {
        let mut kinds = BTreeMap::<_, Vec<usize>>::new();
        for (index, doodad) in map.doodads.iter().enumerate() {
            kinds.entry((doodad.is_fixed, &doodad.kind)).or_default().push(index);
        }
        let (first, root) = (world.next_object_id().0, objects[0].place.clone());
        let (mut herds, mut meshes, mut fixed) = (Vec::new(), [None; 2], None);
        for ((is_fixed, kind), members) in kinds {
            let place = match is_fixed {
                false => root.clone(),
                true => Place::Child(*fixed.get_or_insert_with(|| {
                    objects.push(Object::new("Fixed", root.clone()));
                    ObjectId(first + objects.len() as u32 - 1)
                })),
            };
            let (is_tree, size) = (is_tree(kind), map.terrain.layout().tile_size as f32);
            let mesh = *meshes[usize::from(is_tree)]
                .get_or_insert_with(|| world.add_mesh(stand_in(is_tree, size)));
            let all = || members.iter().map(|&index| &map.doodads[index]);
            let instances = Instances::new(
                members.len() as u32,
                Some(&Vec::from_iter(all().map(|doodad| doodad.position)).into()),
                Some(&Vec::from_iter(all().map(Doodad::rotation)).into()),
                Some(&Vec::from_iter(all().map(|doodad| doodad.scale)).into()),
            );
            herds.push((ObjectId(first + objects.len() as u32), members));
            objects.push(Object {
                class: Some(if is_fixed { Classes::FIXED_DOODAD } else { Classes::DOODAD }.into()),
                mesh: Some(mesh),
                instances: Some(instances.into()),
                ..Object::new(kind.clone(), place)
            });
        }
        Self(herds)
    }

    /// The doodads that are in `world`: those that were read in their order, and then the others.
    pub fn now(&self, as_read: &[Doodad], world: &World) -> Vec<Kept> {
        let mut all = Vec::with_capacity(as_read.len());
        for (id, members) in self.0.iter().filter(|(id, _)| world.is_present(*id)) {
            let Some(instances) = world.object(*id).and_then(|object| object.instances.as_ref())
            else {
                continue;
            };
            all.extend(instances.present().map(|slot| {
                let own = members.get(slot as usize);
                let source = *own.unwrap_or(&members[0]);
                Kept {
                    doodad: as_read[source].placed(instances.get(slot)),
                    source,
                    is_added: own.is_none(),
                }
            }));
        }
        all.sort_by_key(|kept| (kept.is_added, kept.source));
        all
    }
}

/// Warcraft's tree walls are named like `LTlt`, `ATtr` and `ZTtw`; the rest of `?T??` are gates,
/// crates and invisible blockers.
fn is_tree(kind: &str) -> bool {
    matches!(
        kind.as_bytes(),
        [_, b'T', b'l' | b'c' | b's' | b'w', b't'] | [_, b'T', b't', _] | b"GTsh"
    ) || kind.to_ascii_lowercase().contains("tree")
}

/// A map names its models but does not hold them: this is a fir or a low cairn.
fn stand_in(is_tree: bool, tile: f32) -> Mesh {
    const SIDES: u32 = 7;
    // The radius, the foot and the tip of each cone, in tiles.
    let (name, cones) = match is_tree {
        true => ("Tree", &[(0.1, 0.0, 1.0), (0.52, 0.3, 1.25), (0.38, 0.85, 1.85)][..]),
        false => ("Marker", &[(0.13, 0.0, 0.16)][..]),
    };
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for &(radius, foot, tip) in cones {
        let first = positions.len() as u32;
        let rim = (0..SIDES).map(|side| glam::Vec2::from_angle(TAU * side as f32 / SIDES as f32));
        positions.extend(
            rim.map(|way| (way * radius).extend(foot)).chain([Vec3::Z * tip]).map(|at| at * tile),
        );
        triangles
            .extend((0..SIDES).map(|side| [side, (side + 1) % SIDES, SIDES].map(|at| first + at)));
    }
    let section = |triangles, material: &str| Section {
        triangles,
        material: material.into(),
        double_sided: true,
    };
    let trunk = if is_tree { SIDES } else { 0 };
    let mut sections =
        vec![section(0..trunk, "Bark"), section(trunk..triangles.len() as u32, name)];
    sections.retain(|section| !section.triangles.is_empty());
    Mesh {
        name: name.into(),
        bounds: Bounds::of_points(&positions),
        geometry: Ok(Geometry {
            positions: positions.into(),
            triangles: triangles.into(),
            sections,
        }),
    }
}
