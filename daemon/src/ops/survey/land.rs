//! The ground of a stage, as the rules see it.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_foliage::{Firmness, Support, Supports, names::Hints};
use levelwright_formats::scene_classes;
use levelwright_geom::{Bounds, Ground};
use levelwright_terrain::{Corner, Terrain, Tile};
use levelwright_world::{Classes, Flags, Geometry, Instances, MeshId, ObjectId};

use super::{
    Flora, LandSurface,
    assemble::Group,
    roles::{Kind, Role, is_within_prop},
    walk::Visit,
};
use crate::ops::settings::Settings;

/// Warcraft's water lies at least this many steps under its level, whatever the tileset.
const LEAST_WATER_DROP: i32 = 300;

/// An object that is ground.
#[derive(Clone, Debug)]
pub struct Piece {
    pub object: ObjectId,
    /// The index of its first placement. Its instances follow by slot.
    pub first: u32,
    /// If it is a plant too, the number of its stand's first plant.
    pub first_plant: Option<u32>,
    /// `None` for terrain.
    pub(super) mesh: Option<MeshId>,
    pub(super) surface: u32,
    pub(super) transform: DAffine3,
    pub(super) instances: Option<Arc<Instances>>,
    pub(super) support: Support,
    pub(super) name: Option<Arc<str>>,
    /// Whether it is a rock or a tree that is a scene of its own, put down among whatever grew there.
    pub(super) is_prop: bool,
}

/// The faces of a surface up to `end`, back to the end of the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Finish {
    end: u32,
    double_sided: bool,
    is_water: bool,
}

#[derive(Clone, Default)]
pub struct Land {
    pub ground: Ground<LandSurface>,
    pub pieces: Vec<Piece>,
    /// Of what might have been ground but could not be read.
    pub unread: Vec<Bounds>,
    /// The sub-level, if any, whose plants and ground go with those of all others.
    pub(super) common_level: Option<u32>,
    /// By surface.
    pub(super) meshes: Vec<MeshId>,
    /// The surfaces that follow the meshes, as they were surveyed, each with its piece.
    pub(super) terrains: Vec<(usize, Arc<Terrain>)>,
    /// By placement.
    pub(super) piece_of: Vec<u32>,
    /// By surface.
    finishes: Vec<Vec<Finish>>,
}

impl Land {
    /// Its ground is empty until [`Land::index`] or [`Land::inherit`].
    pub(super) fn new(
        visits: &[Visit<'_>],
        roles: &[Role],
        groups: &[Group],
        flora: &Flora,
        settings: &Settings,
    ) -> Self {
        let may_be_ground = |visit: &&Visit<'_>| {
            visit.unread().is_some()
                && (visit.ground.is_some() || settings.ground.is_empty() && !is_lone_plant(visit))
        };
        let mut land = Self {
            unread: visits.iter().filter(may_be_ground).map(unread_bounds).collect(),
            ..Self::default()
        };
        let mut surface_of = HashMap::new();
        for (index, first_plant) in chosen(visits, roles, groups, flora, settings) {
            let visit = &visits[index];
            let (Some(mesh), Some(geometry)) = (visit.object.mesh, visit.geometry()) else {
                continue;
            };
            let surface = *surface_of.entry(mesh).or_insert_with(|| {
                land.meshes.push(mesh);
                land.finishes.push(finishes(geometry));
                land.meshes.len() as u32 - 1
            });
            let first = land.piece_of.len() as u32;
            land.piece_of
                .resize(land.piece_of.len() + visit.placed() as usize, land.pieces.len() as u32);
            land.pieces.push(Piece {
                object: visit.id,
                first,
                first_plant,
                mesh: Some(mesh),
                surface,
                transform: visit.transform,
                instances: visit.object.instances.clone(),
                support: support(visits, visit, &roles[index], flora),
                name: visit.object.record.as_ref().and_then(|record| record.id.clone()),
                is_prop: (roles[index].names.is_rock()
                    || roles[index].names.foliage().is_some_and(|it| it.any(Hints::PLANT)))
                    && visit.parent.is_some_and(|parent| is_within_prop(visits, parent)),
            });
        }
        for visit in
            visits.iter().filter(|visit| settings.ground.is_empty() || visit.ground.is_some())
        {
            visit.terrain.inspect(|terrain| land.add_terrain(visit, terrain));
        }
        land
    }

    fn add_terrain(&mut self, visit: &Visit<'_>, terrain: &Terrain) {
        self.pieces.push(Piece {
            object: visit.id,
            first: self.piece_of.len() as u32,
            first_plant: None,
            mesh: None,
            surface: self.finishes.len() as u32,
            transform: visit.transform,
            instances: None,
            support: Support { level: visit.sub_level, double_sided: true, ..Support::SOLID },
            name: None,
            is_prop: false,
        });
        self.piece_of.push(self.pieces.len() as u32 - 1);
        self.finishes.push(Vec::new());
        self.terrains.push((self.pieces.len() - 1, Arc::new(terrain.clone())));
    }

    /// The pieces that are terrain, each as the index has it.
    pub(super) fn terrain_pieces(&self) -> impl Iterator<Item = (&Piece, &Terrain)> {
        let pieces = self.terrains.iter().map(|&(piece, _)| &self.pieces[piece]);
        pieces.filter_map(|piece| Some((piece, self.terrain_of(piece)?)))
    }

    fn terrain_of(&self, piece: &Piece) -> Option<&Terrain> {
        match self.ground.surfaces().get(piece.surface as usize)? {
            LandSurface::Terrain(terrain) => Some(terrain),
            LandSurface::Mesh(_) => None,
        }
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

    fn is_loose(&self, placement: u32) -> bool {
        let piece = self.piece_of(placement);
        piece.is_prop || piece.first_plant.is_some()
    }

    fn may_hide(&self, placement: u32) -> bool {
        self.piece_of(placement).is_prop
    }

    fn shares_ground(&self, plant: u32, ground: u32) -> bool {
        plant == ground || self.common_level.is_some_and(|common| [plant, ground].contains(&common))
    }

    /// In water a doodad may be anywhere from the bed to the surface.
    fn excuses(&self, placement: u32, face: u32, pivot: DVec3) -> bool {
        let is_afloat = |(terrain, tile, pivot): (&Terrain, Tile, DVec3)| {
            let is_under_water = |corner: &Corner| {
                let level = i32::from(corner.water) - LEAST_WATER_DROP;
                pivot.z <= f64::from(level) * terrain.layout().step()
            };
            tile.has(Corner::WATER)
                && pivot.z > terrain.height_at(pivot.truncate())
                && tile.corners.iter().any(is_under_water)
        };
        self.carries(placement, face, pivot)
            || self.tile_under(placement, face, pivot).is_some_and(is_afloat)
    }

    /// On cliffs and ramps the game stands things on models that the map does not hold. In real maps
    /// those are never as much as one layer beyond the tile's corners.
    fn carries(&self, placement: u32, face: u32, pivot: DVec3) -> bool {
        self.tile_under(placement, face, pivot).is_some_and(|(terrain, tile, pivot)| {
            let steps = pivot.z / terrain.layout().step();
            let above = tile
                .corners
                .map(|it| (steps - f64::from(it.elevation())) / f64::from(Corner::STEPS));
            (tile.is_cliff() || tile.has(Corner::RAMP))
                && above.iter().any(|&layers| layers <= 1.0)
                && above.iter().any(|&layers| layers >= -1.0)
        })
    }
}

impl Land {
    /// If the face is a tile: its terrain, itself, and `point` in the terrain's space.
    fn tile_under(
        &self,
        placement: u32,
        face: u32,
        point: DVec3,
    ) -> Option<(&Terrain, Tile, DVec3)> {
        let piece = self.piece_of(placement);
        let terrain = self.terrain_of(piece)?;
        let tile = terrain.tile(terrain.tile_with_index(face)?);
        Some((terrain, tile, piece.transform.inverse().transform_point3(point)))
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
    // A terrain that a script or a shader draws may have only its collider in the level.
    let is_bare_terrain = |visit: &Visit<'_>| {
        let scenery = (0..visits.len()).filter(|&at| is_own_scenery(at)).map(|at| &visits[at]);
        visit.is_a(scene_classes::HEIGHT_MAP) && !covers_half(scenery, visit)
    };
    let choose = |at: usize| {
        let is_rock =
            stand_of[at].map(|stand| flora.varieties[stand.variety as usize].treatment.is_ground);
        let is_ground = match (roles[at].kind, is_rock) {
            (Kind::Nothing, _) | (_, Some(false)) => false,
            _ if !settings.ground.is_empty() => visits[at].ground.is_some(),
            (Kind::Unseen, _) => {
                is_rock.is_none() && (!has_scenery || is_bare_terrain(&visits[at]))
            }
            _ => true,
        };
        is_ground.then(|| (at, stand_of[at].map(|stand| stand.first)))
    };
    (0..visits.len()).filter_map(choose).collect()
}

/// Seen from above, in a world whose up is Y.
fn covers_half<'v>(covers: impl Iterator<Item = &'v Visit<'v>>, ground: &Visit<'_>) -> bool {
    let bounds = |visit: &Visit<'_>| visit.local_bounds().transformed(&visit.sample_transform());
    let (whole, area) = (bounds(ground), |it: Bounds| it.size().x * it.size().z);
    let shared = |own: Bounds| Bounds { min: own.min.max(whole.min), max: own.max.min(whole.max) };
    covers.map(|cover| area(shared(bounds(cover)))).sum::<f64>() >= area(whole) / 2.0
}

/// Whether something of unknown size is, by its name, no more than a plant or an array of them.
/// It would otherwise put the whole level in doubt.
fn is_lone_plant(visit: &Visit<'_>) -> bool {
    let kinds = match visit.object.instances.is_some() || visit.is_a(Classes::INSTANCED_MESH) {
        true => Hints::PLANT.and(Hints::GRASS),
        false if visit.hints.any(Hints::MANY) => return false,
        false => Hints::PLANT,
    };
    !visit.local_bounds().is_finite() && visit.hints.any(kinds) && !visit.hints.any(Hints::VETO)
}

/// `River` is water; `RiverBed` and `River_Rock` are not.
fn says_water(hints: Hints) -> bool {
    hints.any(Hints::WATER) && !hints.any(Hints::VETO.and(Hints::FOLIAGE))
}

fn is_water(role: &Role) -> bool {
    says_water(role.names.own.and(role.names.mesh))
}

fn support(visits: &[Visit<'_>], visit: &Visit<'_>, role: &Role, flora: &Flora) -> Support {
    let parent = visit.parent.map(|parent| &visits[parent as usize]);
    let is_wrapped_water = parent
        .is_some_and(|parent| parent.children == 1 && says_water(parent.hints.and(role.names.own)));
    let firmness = if role.kind != Kind::Plant && (is_water(role) || is_wrapped_water) {
        Firmness::Water
    } else if visit.flags.intersects(Flags::ANIMATED | Flags::MORPHED) {
        Firmness::Moving
    } else {
        Firmness::Solid
    };
    // Exporters split one solid into a child per material, each exactly at its parent.
    let body = parent.filter(|parent| {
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
        body: body.map(|parent| parent.id.0),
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
