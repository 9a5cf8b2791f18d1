//! Joins each mesh's primitives into one geometry.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use glam::{DVec3, Vec3};
use levelwright_geom::Bounds;
use levelwright_world::{Geometry, Mesh, Section, Shared, Unread};
use rayon::prelude::*;

use super::{
    decode_once,
    piece::{self, Corners, Draco, Faces, Points, Topology},
};
use crate::gltf::{
    accessor::{all_finite, fault_in},
    buffer::needs,
    element::Element,
    extension::{self, DRACO},
    fault::{Fault, Result, malformed},
    schema::{Accessor, Int, Primitive, Root, is_true, text_of},
    store::Reader,
    vertices::Part,
};

/// A mesh of the file with the morph weights that it is shown with.
pub struct Pose<'a> {
    pub mesh: usize,
    pub weights: &'a [f32],
    /// Whether a node draws it. Faults in a mesh that none draws do not stop the reading.
    pub is_placed: bool,
}

/// What one primitive needs.
struct Plan {
    /// Its index in its mesh.
    primitive: usize,
    source: Source,
    /// Accessors of displacements, with the bits of their weights.
    morphs: Vec<(usize, u32)>,
    material: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// Points and lines have no faces.
    Plain {
        positions: usize,
        faces: Option<(Corners, Topology)>,
    },
    Draco(Draco),
}

struct Pieces {
    points: BTreeMap<usize, Result<Points>>,
    faces: BTreeMap<(Corners, Topology), Result<Faces>>,
    draco: BTreeMap<Draco, Result<(Points, Faces)>>,
    /// Each material's name, and whether it is double-sided.
    materials: Vec<(Arc<str>, bool)>,
}

/// One mesh for each pose.
pub fn read(
    root: &Root<'_>,
    reader: &Reader<'_>,
    poses: &[Pose<'_>],
) -> Result<Vec<(Mesh, Vec<Part>)>> {
    let plans: Vec<_> = poses.par_iter().map(|pose| plan_mesh(root, reader, pose)).collect();
    let pieces = Pieces::decode(root, reader, plans.iter().flatten().flatten());
    let meshes = poses.par_iter().zip(plans).map(|(pose, plans)| {
        let source = &root.meshes[pose.mesh];
        let (geometry, bounds, parts) = match plans
            .and_then(|plans| pieces.join(reader, pose, &plans))
        {
            Ok((geometry, bounds, parts)) => (Ok(geometry), bounds, parts),
            Err(fault @ Fault::OverBudget(_)) => return Err(fault),
            Err(fault @ Fault::Malformed { .. }) if pose.is_placed => return Err(fault),
            Err(fault) => {
                let parts = source.primitives.iter().map(|primitive| {
                    let accessor = reader.store.accessors.get(primitive.attributes.position?.0)?;
                    declared_bounds(accessor).filter(|_| pose.weights.iter().all(|&w| w == 0.0))
                });
                let bounds = parts.map(|part| part.unwrap_or(Bounds::EVERYWHERE)).collect();
                (Err(Unread { reason: fault.reason() }), bounds, Vec::new())
            }
        };
        Ok((Mesh { name: text_of(source.name).into(), geometry, bounds }, parts))
    });
    // Collected in order first, so that the fault reported does not depend on the threads.
    meshes.collect::<Vec<_>>().into_iter().collect()
}

fn declared_bounds(accessor: &Accessor) -> Option<Bounds> {
    let element = Element::of(accessor)?;
    let [min, max] = [&accessor.min, &accessor.max].map(|corner| {
        let corner: [f32; 3] = serde_json::from_str(corner.as_ref()?.get()).ok()?;
        Some(DVec3::from(corner.map(|stored| element.dequantize(stored).into())))
    });
    Some(Bounds { min: min?, max: max? }).filter(|bounds| !bounds.is_empty())
}

fn plan_mesh(root: &Root<'_>, reader: &Reader<'_>, pose: &Pose<'_>) -> Result<Vec<Plan>> {
    let primitives = &root.meshes[pose.mesh].primitives;
    // Many nodes, each with its own weights, could make a long list of primitives many times over.
    let targets: usize = primitives.iter().map(|primitive| primitive.targets.len()).sum();
    reader.charge(primitives.len() + targets, size_of::<Plan>())?;
    let plans = primitives.iter().enumerate();
    plans
        .filter_map(|(at, primitive)| plan(root, reader, pose, at, primitive).transpose())
        .collect()
}

fn plan(
    root: &Root<'_>,
    reader: &Reader<'_>,
    pose: &Pose<'_>,
    at: usize,
    primitive: &Primitive<'_>,
) -> Result<Option<Plan>> {
    let store = reader.store;
    let place = format_args!("/meshes/{}/primitives/{at}", pose.mesh);
    let accessor = |index: Option<Int>, key: &str| {
        let place = format_args!("{place}/{key}");
        index.map(|index| index.below(store.accessors.len(), place)).transpose()
    };
    let positions = accessor(primitive.attributes.position, "attributes/POSITION")?;
    let indices = accessor(primitive.indices, "indices")?;
    let mut extensions = extension::json_of(primitive.extensions);
    let has_no_data = |index: usize| store.accessors[index].has_no_data();
    if extensions.get(DRACO).is_none()
        && (positions.is_none_or(has_no_data) || indices.is_some_and(has_no_data))
        && let Some(name) = extension::unknown_in(primitive.extensions).first()
    {
        return Err(needs(name));
    }
    let Some(positions) = positions else { return Ok(None) };
    let topology = match primitive.mode.map_or(4, |mode| mode.0) {
        0..4 => None,
        4 => Some(Topology::List),
        5 => Some(Topology::Strip),
        6 => Some(Topology::Fan),
        _ => return Err(malformed(format_args!("{place}/mode"), "there is no such mode")),
    };
    let draco = extensions.get(DRACO).and_then(|draco| {
        let attribute = draco.find(&["attributes", "POSITION"])?.as_index()?;
        Some((attribute, draco.get("bufferView").and_then(|view| view.as_index())))
    });
    let source = match (draco, topology) {
        (Some(_), None) => return Ok(None),
        (Some((attribute, view)), Some(_)) => {
            let view = view.map_or(Int::INVALID, |view| Int(view as usize));
            let place = format_args!("{place}/extensions/{DRACO}/bufferView");
            let view = view.below(store.views.len(), place)?;
            Source::Draco(Draco { view, attribute, positions, indices })
        }
        (None, _) if extensions.get(DRACO).is_some() && has_no_data(positions) => {
            return Err(malformed(place, "the Draco data has no positions"));
        }
        (None, _) => {
            let consecutive = Corners::Consecutive(reader.layout(positions)?.1);
            let corners = indices.map_or(consecutive, Corners::Indexed);
            Source::Plain { positions, faces: topology.map(|topology| (corners, topology)) }
        }
    };
    let mut morphs = Vec::new();
    for (target, &weight) in primitive.targets.iter().zip(pose.weights) {
        if weight != 0.0 {
            morphs.extend(accessor(target.position, "targets")?.map(|at| (at, weight.to_bits())));
        }
    }
    let place = format_args!("{place}/material");
    let material = primitive.material.map(|index| index.below(root.materials.len(), place));
    Ok(Some(Plan { primitive: at, source, morphs, material: material.transpose()? }))
}

impl Pieces {
    fn decode<'a>(
        root: &Root<'_>,
        reader: &Reader<'_>,
        plans: impl Iterator<Item = &'a Plan>,
    ) -> Self {
        let (mut points, mut faces, mut draco) = (Vec::new(), Vec::new(), Vec::new());
        for plan in plans {
            points.extend(plan.morphs.iter().map(|&(accessor, _)| accessor));
            match plan.source {
                Source::Plain { positions, faces: wanted } => {
                    points.push(positions);
                    faces.extend(wanted.map(|wanted| (wanted, positions)));
                }
                Source::Draco(stream) => draco.push(stream),
            }
        }
        let points = decode_once(points, |accessor| reader.floats(accessor).map(Points::new));
        // A count is trusted only once its positions have been seen.
        let faces = faces.into_iter().filter(|(_, positions)| points[positions].is_ok());
        let faces = faces.map(|(wanted, _)| wanted).collect();
        let materials = root.materials.iter();
        Self {
            points,
            faces: decode_once(faces, |(corners, topology)| {
                piece::faces(reader, corners, topology)
            }),
            draco: decode_once(draco, |stream| stream.decode(reader)),
            materials: materials
                .map(|m| (text_of(m.name).into(), is_true(m.double_sided)))
                .collect(),
        }
    }

    fn get(&self, source: Source) -> Result<(Points, Faces)> {
        match source {
            Source::Plain { positions, faces } => Ok((
                self.points[&positions].clone()?,
                faces.map_or(Ok(Faces::default()), |faces| self.faces[&faces].clone())?,
            )),
            Source::Draco(stream) => self.draco[&stream].clone(),
        }
    }

    fn morph(
        &self,
        reader: &Reader<'_>,
        points: Points,
        morphs: &[(usize, u32)],
    ) -> Result<Points> {
        if morphs.is_empty() {
            return Ok(points);
        }
        reader.charge(points.positions.len(), size_of::<Vec3>() * morphs.len())?;
        let mut positions = points.positions.to_vec();
        for &(accessor, weight) in morphs {
            let shifts = self.points[&accessor].clone()?.positions;
            if shifts.len() != positions.len() {
                return Err(fault_in(accessor, "the count is not that of the positions it morphs"));
            }
            let pairs = positions.iter_mut().zip(shifts.iter());
            pairs.for_each(|(position, &shift)| *position += shift * f32::from_bits(weight));
            if !all_finite(bytemuck::cast_slice(&positions)) {
                return Err(fault_in(accessor, "a morphed position is infinite"));
            }
        }
        Ok(Points::new(positions.into()))
    }

    fn join(
        &self,
        reader: &Reader<'_>,
        pose: &Pose<'_>,
        plans: &[Plan],
    ) -> Result<(Geometry, Bounds, Vec<Part>)> {
        let mut bounds = Bounds::EMPTY;
        let (mut sections, mut parts) = (Vec::new(), Vec::new());
        // Primitives often share one array of positions, which then goes in once.
        let mut first_vertices = BTreeMap::new();
        let (mut position_runs, mut triangle_runs) = (Vec::new(), Vec::new());
        let (mut vertex_count, mut triangle_count) = (0, 0);
        for plan in plans {
            let fault = |problem: &dyn std::fmt::Display| {
                let place = format_args!("/meshes/{}/primitives/{}", pose.mesh, plan.primitive);
                malformed(place, problem)
            };
            let grow = |total: u32, more: usize| {
                reader.charge(more, size_of::<Vec3>())?;
                u32::try_from(total as usize + more).map_err(|_| fault(&"the mesh is too large"))
            };
            let (points, Faces { triangles, highest }) = self.get(plan.source)?;
            let count = points.positions.len();
            if let Some(index) = highest.filter(|&index| index as usize >= count) {
                return Err(fault(&format_args!(
                    "vertex index {index} is out of range 0..{count}"
                )));
            }
            let shared = match plan.source {
                Source::Plain { positions, .. } => Source::Plain { positions, faces: None },
                draco => draco,
            };
            let key = (shared, &plan.morphs);
            if let Entry::Vacant(entry) = first_vertices.entry(key) {
                entry.insert(vertex_count);
                vertex_count = grow(vertex_count, count)?;
                let points = self.morph(reader, points, &plan.morphs)?;
                bounds = bounds.union(points.bounds);
                position_runs.push(points.positions);
            }
            let (first, start) = (first_vertices[&key], triangle_count);
            parts.push(Part {
                primitive: plan.primitive,
                vertices: first as usize..first as usize + count,
                triangles: start as usize..start as usize + triangles.len(),
            });
            if !triangles.is_empty() {
                triangle_count = grow(start, triangles.len())?;
                let (material, double_sided) =
                    plan.material.map(|at| self.materials[at].clone()).unwrap_or_default();
                sections.push(Section { triangles: start..triangle_count, material, double_sided });
                triangle_runs.push((triangles, first));
            }
        }
        let positions = match &position_runs[..] {
            [only] => only.clone(),
            runs => Vec::from_iter(runs.iter().map(|run| &run[..])).concat().into(),
        };
        let triangles = concatenate(&triangle_runs, triangle_count);
        Ok((Geometry { positions, triangles, sections }, bounds, parts))
    }
}

/// Each run comes with the index that its first vertex has in the whole.
fn concatenate(runs: &[(Shared<[u32; 3]>, u32)], count: u32) -> Shared<[u32; 3]> {
    if let [(only, 0)] = runs {
        return only.clone();
    }
    let mut all = Vec::with_capacity(count as usize);
    for (run, first) in runs {
        all.extend(run.iter().map(|triangle| triangle.map(|index| index + first)));
    }
    all.into()
}
