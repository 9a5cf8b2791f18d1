//! The ground of a stage, as the rules see it.

use std::{num::NonZeroU32, sync::Arc};

use glam::{DAffine3, Vec3};
use hashbrown::HashMap;
use levelwright_foliage::{Copy, Firmness, Support, Supports, names::Hints};
use levelwright_geom::{Bounds, Ground, Placement, TriangleMesh};
use levelwright_world::{Flags, Geometry, Instances, ObjectId, Shared, World};

use super::{
    Flora, Library,
    assemble::Group,
    roles::{Kind, Role},
    walk::Visit,
};
use crate::ops::settings::Settings;

/// One mesh, indexed for probes.
pub type LandSurface = Arc<TriangleMesh<Shared<Vec3>, Shared<[u32; 3]>>>;

/// An object that is ground.
#[derive(Clone, Debug)]
pub struct Piece {
    pub object: ObjectId,
    /// The index of its first placement. Its instances follow by slot.
    pub first: u32,
    /// If it is a plant too, the number of its stand's first plant.
    pub first_plant: Option<u32>,
    surface: u32,
    support: Support,
}

/// The faces of a surface up to `end`, back to the end of the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Finish {
    end: u32,
    double_sided: bool,
    is_water: bool,
}

#[derive(Clone)]
pub struct Land {
    pub ground: Ground<LandSurface>,
    pub pieces: Vec<Piece>,
    /// Of what might have been ground but could not be read.
    pub unread: Vec<Bounds>,
    /// By placement.
    piece_of: Vec<u32>,
    /// By surface.
    finishes: Vec<Vec<Finish>>,
}

impl Land {
    pub(super) fn new(
        visits: &[Visit<'_>],
        roles: &[Role],
        groups: &[Group],
        flora: &Flora,
        settings: &Settings,
        library: &mut Library,
    ) -> Self {
        let (mut meshes, mut surface_of) = (Vec::new(), HashMap::new());
        let (mut pieces, mut piece_of, mut piece_visits) = (Vec::new(), Vec::new(), Vec::new());
        for (index, first_plant) in chosen(visits, roles, groups, flora, settings) {
            let visit = &visits[index];
            let (Some(mesh), Some(geometry)) = (visit.object.mesh, visit.geometry()) else {
                continue;
            };
            let surface = *surface_of.entry(mesh).or_insert_with(|| {
                meshes.push((mesh, geometry));
                meshes.len() as u32 - 1
            });
            let (first, support) =
                (piece_of.len() as u32, support(visits, visit, &roles[index], flora));
            piece_of.resize(piece_of.len() + visit.placed() as usize, pieces.len() as u32);
            pieces.push(Piece { object: visit.id, first, first_plant, surface, support });
            piece_visits.push(visit);
        }
        let ground =
            Ground::from_fn(library.surfaces(&meshes), piece_of.len() as u32, |placement| {
                let piece = piece_of[placement as usize] as usize;
                let (visit, piece) = (piece_visits[piece], &pieces[piece]);
                piece.placement(
                    placement - piece.first,
                    &visit.transform,
                    visit.object.instances.as_deref(),
                )
            });
        let may_be_ground = |visit: &&Visit<'_>| {
            visit.unread().is_some() && (settings.ground.is_empty() || visit.ground.is_some())
        };
        let unread = visits.iter().filter(may_be_ground).map(unread_bounds).collect();
        Self {
            ground,
            pieces,
            unread,
            piece_of,
            finishes: meshes.iter().map(|(_, geometry)| finishes(geometry)).collect(),
        }
    }

    /// Gives each copy of a rock the owner of its original, so that neither stands on the other.
    pub(super) fn share_owners(&mut self, world: &World, flora: &Flora, copies: &[Copy]) {
        let mut of_stand = HashMap::<u32, Vec<&Piece>>::new();
        for piece in self.pieces.iter().filter(|_| !copies.is_empty()) {
            piece.first_plant.inspect(|&first| of_stand.entry(first).or_default().push(piece));
        }
        let mut changes = Vec::new();
        for copy in copies {
            let first = flora.stand_of(copy.plant).first;
            for piece in of_stand.get(&first).into_iter().flatten() {
                let instances =
                    world.object(piece.object).and_then(|object| object.instances.as_deref());
                let placement = piece.placement(
                    copy.plant - first,
                    &world.transform_of(piece.object.into()),
                    instances,
                );
                changes.push((
                    piece.first + copy.plant - first,
                    Some(Placement { owner: Some(Flora::owner(copy.original)), ..placement }),
                ));
            }
        }
        self.ground.update(changes);
    }

    pub fn piece_of(&self, placement: u32) -> &Piece {
        &self.pieces[self.piece_of[placement as usize] as usize]
    }

    /// The plant that a placement is part of, if it is one's.
    pub fn plant_of(&self, placement: u32) -> Option<u32> {
        let piece = self.piece_of(placement);
        piece.first_plant.map(|first| first + placement - piece.first)
    }

    pub fn sub_level_of(&self, placement: u32) -> u32 {
        self.piece_of(placement).support.level
    }
}

impl Piece {
    fn placement(
        &self,
        slot: u32,
        transform: &DAffine3,
        instances: Option<&Instances>,
    ) -> Placement {
        let owner: Option<NonZeroU32> = self.first_plant.map(|first| Flora::owner(first + slot));
        match instances {
            None => Placement { surface: self.surface, transform: *transform, owner },
            Some(instances) => {
                let surface = if instances.is_present(slot) { self.surface } else { u32::MAX };
                Placement {
                    surface,
                    transform: *transform * instances.get(slot).to_affine(),
                    owner,
                }
            }
        }
    }
}

impl Supports for Land {
    #[inline]
    fn support(&self, placement: u32, face: u32) -> Support {
        let piece = self.piece_of(placement);
        let finishes = &self.finishes[piece.surface as usize];
        let finish = match finishes.as_slice() {
            [only] => Some(only),
            _ => finishes.get(finishes.partition_point(|finish| finish.end <= face)),
        };
        finish.map_or(piece.support, |finish| Support {
            firmness: if finish.is_water { Firmness::Water } else { piece.support.firmness },
            double_sided: finish.double_sided,
            ..piece.support
        })
    }
}

/// The visits that are ground, each with its stand's first plant if it is a rock.
fn chosen(
    visits: &[Visit<'_>],
    roles: &[Role],
    groups: &[Group],
    flora: &Flora,
    settings: &Settings,
) -> Vec<(usize, Option<u32>)> {
    let mut stand_of = vec![None; visits.len()];
    for (group, stand) in groups.iter().zip(&flora.stands) {
        for &mover in &group.movers {
            let carried = mover as usize..visits[mover as usize].end as usize;
            carried
                .filter(|&at| roles[at].kind == Kind::Unseen)
                .for_each(|at| stand_of[at] = Some(stand));
        }
        group.members.iter().for_each(|&member| stand_of[member as usize] = Some(stand));
    }
    let is_own_scenery = |at: usize| {
        roles[at].kind == Kind::Scenery && stand_of[at].is_none() && !is_water(&roles[at])
    };
    let has_scenery = (0..visits.len()).any(is_own_scenery)
        || visits.iter().any(|visit| visit.unread().is_some());
    let choose = |at: usize| {
        let is_rock = stand_of[at]
            .map(|stand| flora.varieties[stand.variety as usize].treatment.species.is_rock);
        let is_ground = match (roles[at].kind, is_rock) {
            (Kind::Nothing, _) | (_, Some(false)) => false,
            _ if !settings.ground.is_empty() => visits[at].ground.is_some(),
            (Kind::Unseen, _) => !has_scenery && is_rock.is_none(),
            _ => true,
        };
        is_ground.then(|| (at, stand_of[at].map(|stand| stand.first)))
    };
    (0..visits.len()).filter_map(choose).collect()
}

/// `River` is water; `RiverBed` and `River_Rock` are not.
fn says_water(hints: Hints) -> bool {
    hints.any(Hints::WATER) && !hints.any(Hints::VETO.and(Hints::FOLIAGE))
}

fn is_water(role: &Role) -> bool {
    says_water(role.names.own.and(role.names.mesh))
}

fn support(visits: &[Visit<'_>], visit: &Visit<'_>, role: &Role, flora: &Flora) -> Support {
    let parent = visit.parent.map(|parent| (parent, &visits[parent as usize]));
    let is_wrapped_water = parent.is_some_and(|(_, parent)| {
        parent.children == 1 && says_water(parent.hints.and(role.names.own))
    });
    let firmness = if role.kind != Kind::Plant && (is_water(role) || is_wrapped_water) {
        Firmness::Water
    } else if visit.flags.intersects(Flags::ANIMATED | Flags::MORPHED) {
        Firmness::Moving
    } else {
        Firmness::Solid
    };
    // Exporters split one solid into a child per material, each exactly at its parent.
    let body = parent.filter(|(_, parent)| {
        parent.transform == visit.transform
            && parent.parent.is_some()
            && visit.object.instances.is_none()
    });
    let base = visit.object.record.as_ref().and_then(|record| flora.base(record.id.as_deref()?));
    Support {
        firmness,
        double_sided: false,
        level: visit.sub_level,
        base,
        body: body.map(|(index, _)| index),
    }
}

fn finishes(geometry: &Geometry) -> Vec<Finish> {
    let mut finishes: Vec<Finish> = geometry
        .sections
        .iter()
        .rev()
        .map(|section| Finish {
            end: section.triangles.end,
            double_sided: section.double_sided,
            is_water: says_water(Hints::of(&section.material)),
        })
        .collect();
    finishes.dedup_by_key(|finish| (finish.double_sided, finish.is_water));
    finishes.reverse();
    finishes
}

fn unread_bounds(visit: &Visit<'_>) -> Bounds {
    let at = |transform: DAffine3| visit.local_bounds().transformed(&transform);
    match (&visit.object.unread, &visit.object.instances) {
        (Some(_), _) => Bounds::EVERYWHERE,
        (None, None) => at(visit.transform),
        (None, Some(instances)) => instances
            .present()
            .map(|slot| at(visit.transform * instances.get(slot).to_affine()))
            .collect(),
    }
}
