//! Turns an editor's descriptions into meshes and objects.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use levelwright_formats::{mirror::property, scene_classes};
use levelwright_geom::Bounds;
use levelwright_world::{
    Flags, Geometry, Instance, Instances, Mesh, MeshId, Object, Place, Record, Seat, Section,
    Transform, Unread,
};

use super::{Matrices, SceneFlag, SceneMesh, SceneObject};
use crate::ops::{Access, Data, Error};

const MATRIX_FLOATS: usize = 12;

fn invalid<T>(problem: &str) -> Result<T, Error> {
    Err(Error::Invalid(problem.into()))
}

impl SceneMesh {
    pub(super) fn to_mesh(&self, access: &Access) -> Result<Mesh, Error> {
        let positions: Vec<Vec3> =
            Data::read_given(self.positions.as_ref(), "positions", access)?.unwrap_or_default();
        let is_finite = positions.iter().all(|position| position.is_finite());
        if let Some(reason) =
            self.unread.as_deref().or((!is_finite).then_some("a vertex is no number"))
        {
            return Ok(Mesh {
                name: self.name.as_str().into(),
                geometry: Err(Unread { reason: reason.into() }),
                bounds: self.bounds.map_or(Bounds::EVERYWHERE, |region| region.bounds()),
            });
        }
        let in_order = || (0..positions.len() as u32 / 3).map(|at| [0, 1, 2].map(|to| 3 * at + to));
        let mut triangles: Vec<[u32; 3]> =
            Data::read_given(self.indices.as_ref(), "indices", access)?
                .unwrap_or_else(|| in_order().collect());
        if triangles.as_flattened().iter().any(|&index| index as usize >= positions.len()) {
            return invalid("an index is out of range");
        }
        if self.clockwise {
            triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        let materials =
            Data::read_given(self.material_indices.as_ref(), "materialIndices", access)?;
        let sections = self.sort_into_sections(&mut triangles, materials)?;
        Ok(Mesh {
            name: self.name.as_str().into(),
            bounds: Bounds::of_points(&positions),
            geometry: Ok(Geometry {
                positions: positions.into(),
                triangles: triangles.into(),
                sections,
            }),
        })
    }

    fn sort_into_sections(
        &self,
        triangles: &mut Vec<[u32; 3]>,
        materials: Option<Vec<u32>>,
    ) -> Result<Vec<Section>, Error> {
        let mut materials = materials.unwrap_or_else(|| vec![0; triangles.len()]);
        if materials.len() != triangles.len() {
            return invalid("materialIndices must have one number per triangle");
        }
        if !materials.is_sorted() {
            let mut both = Vec::from_iter(materials.into_iter().zip(triangles.iter().copied()));
            both.sort_by_key(|(material, _)| *material);
            (materials, *triangles) = both.into_iter().unzip();
        }
        let mut end = 0;
        let sections = materials.chunk_by(|a, b| a == b).map(|run| {
            end += run.len() as u32;
            Section {
                triangles: end - run.len() as u32..end,
                material: self.materials.get(run[0] as usize).map_or("", String::as_str).into(),
                double_sided: self.double_sided,
            }
        });
        Ok(sections.collect())
    }
}

impl SceneObject {
    pub(super) fn to_object(
        &self,
        place: Place,
        mesh: Option<MeshId>,
        access: &Access,
    ) -> Result<Object, Error> {
        let mut record = Record {
            id: self.base_name.as_deref().map(Arc::from),
            properties: self.properties.clone(),
            seat: self.seat.to_seat()?,
            ..Record::default()
        };
        let instances = self.instances.as_ref().filter(|_| mesh.is_some());
        let instances = instances.map(|matrices| matrices.to_instances(access)).transpose()?;
        if let Some((all, is_exact)) = &instances {
            for (&slot, seat) in self.instance_seats.range(..all.slots()) {
                let seat = Some(seat.to_seat()?).filter(|seat| *seat != Seat::default());
                record.instances.extend(seat.map(|seat| (slot, seat)));
            }
            if !is_exact {
                let locked = record.properties.entry(property::LOCKED.into());
                locked.or_insert("some of its instances are sheared".into());
            }
        }
        let classes =
            [(SceneFlag::Actor, scene_classes::ACTOR), (SceneFlag::Whole, scene_classes::INSTANCE)];
        let class = classes.into_iter().find(|(flag, _)| self.flags.contains(flag));
        Ok(Object {
            class: class.map(|(_, name)| name.into()),
            transform: self.transform.over(&Transform::IDENTITY)?,
            mesh,
            instances: instances.map(|(all, _)| Arc::new(all)),
            flags: self.flags.iter().map(|flag| flag.bit()).collect(),
            record: (record != Record::default()).then(|| Arc::new(record)),
            ..Object::new(self.name.as_str(), place)
        })
    }
}

impl Matrices {
    /// With whether all could be held as they are.
    fn to_instances(&self, access: &Access) -> Result<(Instances, bool), Error> {
        let (floats, stride) = (self.rows.read::<f32>("rows", access)?, self.stride as usize);
        if stride < MATRIX_FLOATS || !floats.len().is_multiple_of(stride) {
            return invalid("the stride must be 12 or more, and divide the number of floats");
        }
        let mut is_exact = true;
        let all = floats.chunks_exact(stride).map(|rows| {
            let column = |at: usize| Vec3A::new(rows[at], rows[at + 4], rows[at + 8]);
            let matrix3 = Mat3A::from_cols(column(0), column(1), column(2));
            let matrix = Affine3A { matrix3, translation: column(3) };
            // Editors hide an instance by scaling it to nothing.
            if !matrix.is_finite() || !matrix3.determinant().is_normal() {
                return (Vec3::ZERO, Instance::IDENTITY.rotation, Vec3::ZERO);
            }
            let (Instance { translation, rotation, scale }, is_sheared) =
                Instance::without_shear(&matrix.as_daffine3());
            is_exact &= !is_sheared;
            (translation, rotation, scale)
        });
        let (translations, rotations, scales): (Vec<_>, Vec<_>, Vec<_>) = all.collect();
        let count = translations.len() as u32;
        let (translations, rotations) = (translations.into(), rotations.into());
        let all =
            Instances::new(count, Some(&translations), Some(&rotations), Some(&scales.into()));
        Ok((all, is_exact))
    }
}

impl SceneFlag {
    fn bit(self) -> Flags {
        match self {
            Self::Hidden => Flags::HIDDEN,
            Self::EditorOnly => Flags::EDITOR_ONLY,
            Self::ColliderOnly => Flags::COLLIDER_ONLY,
            Self::Animated => Flags::ANIMATED,
            Self::Skinned => Flags::SKINNED,
            Self::Morphed => Flags::MORPHED,
            Self::Whole | Self::Actor => Flags::empty(),
            Self::SubLevel => Flags::SUB_LEVEL,
        }
    }
}
