//! Tells plants from everything else, by the user's patterns or else by names and shapes.

use glam::{DVec3, Vec3};
use hashbrown::HashMap;
use levelwright_foliage::{
    names::{Hints, Names},
    parts::{Part, flat_cover},
};
use levelwright_geom::Bounds;
use levelwright_world::{Flags, Geometry, MeshId};

use super::walk::Visit;
use crate::ops::settings::Settings;

/// Grass whose flat faces cover this much of its box, seen from above, is a lawn.
const LAWN_COVER: f32 = 0.6;
/// A mesh that is placed this often is scattered, not built with once.
const SCATTERED: u64 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// It places no triangles, or is sky.
    #[default]
    Nothing,
    /// A visible mesh that is no plant.
    Scenery,
    /// A hidden, editor-only or collider-only mesh.
    Unseen,
    Plant,
}

#[derive(Clone, Copy, Default)]
pub struct Role {
    pub kind: Kind,
    pub names: Names,
    /// The visit whose name or match makes it a plant.
    pub named_by: u32,
    pub is_guessed: bool,
}

#[derive(Clone, Copy, Default)]
struct MeshFacts {
    name: Hints,
    materials: Hints,
    placed: u64,
    flat_cover: Option<[Vec3; 2]>,
}

pub fn part(visit: &Visit<'_>, role: &Role) -> Part {
    let triangles = visit.geometry().map_or(0, |geometry| geometry.triangles.len());
    Part {
        bounds: visit.local_bounds(),
        transform: visit.sample_transform(),
        triangles,
        is_crown: role.names.is_crown(),
    }
}

/// One role per visit, and how much the level's width could change without changing any.
pub fn assign(visits: &[Visit<'_>], settings: &Settings, up: DVec3) -> (Vec<Role>, f64) {
    let mut margin = f64::INFINITY;
    let mut meshes = mesh_facts(visits);
    let level_width = level_width(visits, up);
    let mut roles: Vec<Role> = Vec::with_capacity(visits.len());
    for (index, visit) in (0..).zip(visits) {
        let (Some(geometry), Some(facts)) =
            (visit.geometry(), visit.object.mesh.and_then(|mesh| meshes.get_mut(&mesh)))
        else {
            roles.push(Role::default());
            continue;
        };
        let parent = telling_parent(visits, visit);
        let parent_hints = parent.map_or(Hints::default(), |parent| visits[parent as usize].hints);
        let names = Names {
            own: visit.hints,
            parent: parent_hints,
            mesh: facts.name,
            materials: facts.materials,
        };
        let mut role = Role { kind: Kind::Scenery, names, named_by: index, is_guessed: false };

        let is_collider =
            names.own.and(names.parent).any(Hints::COLLIDER) || names.mesh.any(Hints::COLLIDER);
        let named = visit.foliage.or(visit.species).map(|mark| mark.visit);
        let as_ground = visit.ground.map(|mark| mark.visit);
        if visit.object.is_doodad() {
            let is_wanted = settings.foliage.is_empty() || visit.foliage.is_some();
            role.kind = if is_wanted { Kind::Plant } else { Kind::Nothing };
        } else if is_collider
            || visit.flags.intersects(Flags::HIDDEN | Flags::EDITOR_ONLY | Flags::COLLIDER_ONLY)
        {
            role.kind = Kind::Unseen;
        } else if let Some(named_by) =
            named.filter(|_| named > as_ground || names.is_rock() && named == as_ground)
        {
            (role.kind, role.named_by) = (Kind::Plant, named_by);
        } else if names.is_sky() && as_ground.is_none() {
            role.kind = Kind::Nothing;
        } else if settings.foliage.is_empty() && as_ground != Some(index) && !visit.is_in_actor {
            let part = part(visit, &role);
            let narrowest = looks_like_plant(&names, &part, geometry, facts, up)
                .then(|| part.narrowest_level(up));
            margin = narrowest
                .filter(|&width| width > 0.0)
                .map_or(margin, |width| margin.min((width - level_width).abs()));
            if narrowest.is_some_and(|narrowest| level_width >= narrowest) {
                let named_by = naming_parent(visits, visit, parent, &names).unwrap_or(index);
                role = Role { kind: Kind::Plant, named_by, is_guessed: true, ..role };
            }
        }
        roles.push(role);
    }
    (roles, margin)
}

fn looks_like_plant(
    names: &Names,
    part: &Part,
    geometry: &Geometry,
    facts: &mut MeshFacts,
    up: DVec3,
) -> bool {
    // Tufts are often children of the terrain that they grow on.
    let is_tuft = names.own.any(Hints::GRASS)
        && (facts.placed >= SCATTERED || part.height(up) > part.width(up) / 4.0);
    let names = if is_tuft { Names { parent: Hints::default(), ..*names } } else { *names };
    names.foliage().is_some_and(|hints| {
        let mut is_lawn = || {
            let cover = *facts
                .flat_cover
                .get_or_insert_with(|| flat_cover(&geometry.positions, &geometry.triangles));
            let leans = DVec3::from(
                [0, 1, 2].map(|axis| part.transform.matrix3.col(axis).normalize_or_zero().dot(up)),
            );
            let axis = leans.abs().max_position();
            let [top, bottom] =
                if leans[axis] > 0.0 { cover } else { [cover[1], cover[0]] }.map(|side| side[axis]);
            // A tuft may have a closed base, but only a sheet that is upside down is nothing else.
            let flatness = part.height(up) / part.width(up);
            (top > LAWN_COVER && flatness <= 1.01) || (bottom > LAWN_COVER && flatness < 0.1)
        };
        hints.any(Hints::PLANT) || !hints.any(Hints::GRASS) || !is_lawn()
    })
}

/// The ancestor, if any, whose name the user knows a plant by. Exporters often hang a mesh with a
/// made-up name under the object that the artist named.
fn naming_parent(
    visits: &[Visit<'_>],
    visit: &Visit<'_>,
    telling: Option<u32>,
    names: &Names,
) -> Option<u32> {
    let parent = &visits[visit.parent? as usize];
    let wraps_it = parent.mesh.is_none()
        && parent.children == 1
        && parent.transform == visit.transform
        && !parent.object.name.is_empty();
    match (names.own.any(Hints::FOLIAGE), names.parent.any(Hints::FOLIAGE)) {
        (true, _) => {
            visit.parent.filter(|_| wraps_it && visit.object.name.starts_with(&*parent.object.name))
        }
        (false, true) => telling,
        (false, false) => visit.parent.filter(|_| wraps_it && parent.parent.is_some()),
    }
}

/// The nearest ancestor whose name may say what the object is.
fn telling_parent(visits: &[Visit<'_>], visit: &Visit<'_>) -> Option<u32> {
    let mut at = visit.parent?;
    loop {
        let parent = &visits[at as usize];
        match parent.parent {
            _ if parent.mesh.is_some() => {
                // The name of a lawn or a tree says nothing of the birdhouse on it.
                return (!parent.hints.any(Hints::FOLIAGE)).then_some(at);
            }
            Some(above)
                if parent.hints == Hints::default()
                    && (parent.children == 1
                        || visits[above as usize].hints.any(Hints::MANY)
                        || is_within_prop(visits, above)) =>
            {
                at = above
            }
            _ => return Some(at),
        }
    }
}

/// Whether a visit is, or is in, an instanced scene that is small enough to be one thing.
pub fn is_within_prop(visits: &[Visit<'_>], at: u32) -> bool {
    const MOST_NODES: u32 = 16;
    let lineage = std::iter::successors(Some(at), |&at| visits[at as usize].parent);
    let mut small = lineage.take_while(|&at| visits[at as usize].end - at <= MOST_NODES);
    small.any(|at| visits[at as usize].is_instanced_scene())
}

fn mesh_facts(visits: &[Visit<'_>]) -> HashMap<MeshId, MeshFacts> {
    let mut meshes = HashMap::new();
    for visit in visits {
        if let (Some(id), Some(mesh), Some(geometry)) =
            (visit.object.mesh, visit.mesh, visit.geometry())
        {
            let facts = meshes.entry(id).or_insert_with(|| {
                let materials =
                    || geometry.sections.iter().map(|section| Hints::of(&section.material));
                let mut all = materials().fold(Hints::default(), Hints::and);
                if !materials().all(|hints| hints.any(Hints::CROWN)) {
                    all = all.without(Hints::CROWN);
                }
                MeshFacts { name: Hints::of(&mesh.name), materials: all, ..MeshFacts::default() }
            });
            facts.placed += visit.placed();
        }
    }
    meshes
}

/// The level's longest side seen from above. A few instances stand for the rest.
fn level_width(visits: &[Visit<'_>], up: DVec3) -> f64 {
    const SAMPLES: u32 = 32;
    let mut all = Bounds::EMPTY;
    for visit in visits.iter().filter(|visit| visit.geometry().is_some()) {
        let mut add = |transform| all = all.union(visit.local_bounds().transformed(&transform));
        match &visit.object.instances {
            None => add(visit.transform),
            Some(instances) => {
                let slots =
                    (0..instances.slots()).step_by((instances.slots() / SAMPLES).max(1) as usize);
                slots
                    .filter(|&slot| instances.is_present(slot))
                    .for_each(|slot| add(visit.transform * instances.get(slot).to_affine()));
            }
        }
    }
    all.size().reject_from_normalized(up).max_element()
}
