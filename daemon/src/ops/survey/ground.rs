//! Indexes the ground of a stage, afresh or by bringing an earlier index up to date.

use std::{ops::Range, sync::Arc};

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_foliage::Support;
use levelwright_geom::{Aabb, Bounds, Ground, Placement, Surface};
use levelwright_terrain::{Corner, Rect, Spot, Terrain};
use levelwright_world::{Edit, MeshId, World};

use super::{Flora, Land, LandSurface, Library, land::Piece, surface::MeshSurface};

/// Round a sculpt of a mesh that is placed more often than this, each placement gets just one box.
const FEW_PLACEMENTS: usize = 16;

impl Piece {
    fn placements(&self) -> Range<u32> {
        self.first..self.first + self.instances.as_ref().map_or(1, |instances| instances.slots())
    }

    fn placement(&self, index: u32, flora: &Flora) -> Placement {
        let slot = index - self.first;
        let (surface, transform) = match &self.instances {
            None => (self.surface, self.transform),
            Some(instances) if instances.is_present(slot) => {
                (self.surface, self.transform * instances.get(slot).to_affine())
            }
            Some(_) => (u32::MAX, self.transform),
        };
        Placement {
            surface,
            transform,
            owner: self.first_plant.map(|first| flora.owner(first + slot)),
        }
    }

    /// Round the tiles at these corners of its terrain, a box for each run along a row.
    fn around_corners(&self, terrain: &Terrain, corners: &[Spot]) -> Vec<Bounds> {
        let runs = corners.chunk_by(|a, b| a.y == b.y && a.x.abs_diff(b.x) <= 2);
        let tiles = runs.map(|run| terrain.tiles_at(Rect::around(run.iter().copied())));
        tiles.map(|tiles| terrain.bounds_of(tiles).transformed(&self.transform)).collect()
    }

    /// The slots in which it differs from `old`, the same object's piece; `None` if all may.
    fn changes(&self, old: &Self) -> Option<Vec<u32>> {
        // Bases are numbered anew in each survey, so their names are compared.
        let facts = |piece: &Self| {
            (
                piece.mesh,
                piece.transform,
                piece.first_plant.is_some(),
                Support { base: None, ..piece.support },
            )
        };
        super::changed_slots(&self.instances, &old.instances)
            .filter(|_| facts(self) == facts(old) && self.name == old.name)
    }
}

/// What of a corner matters to the things that stand near it.
fn relief(corner: Corner) -> Corner {
    Corner { texture: 0, variation: 0, ..corner }
}

impl Land {
    pub(super) fn index(&mut self, world: &World, flora: &Flora, library: &mut Library) {
        let meshes = library.surfaces(world, &self.meshes).into_iter().map(LandSurface::Mesh);
        let surfaces = meshes
            .chain(self.terrains.iter().map(|(_, terrain)| LandSurface::Terrain(terrain.clone())));
        let placement = |index| self.piece_of(index).placement(index, flora);
        self.ground = Ground::from_fn(surfaces.collect(), self.piece_of.len() as u32, placement);
    }

    /// Takes over the index of `old`, the same stage before some edits, and returns where the
    /// ground has changed. `rocks` are the plants whose owner has.
    pub fn inherit(
        &mut self,
        mut old: Self,
        world: &World,
        flora: &Flora,
        rocks: &[u32],
        library: &mut Library,
    ) -> Vec<Bounds> {
        let mut regions = old.follow_terrain(world);
        let mut olds: HashMap<_, _> =
            old.pieces.iter().map(|piece| (piece.object, piece)).collect();
        let (mut left, mut arrived) = (Vec::new(), Vec::new());
        for piece in &self.pieces {
            let earlier = olds.remove(&piece.object);
            let slots = earlier.and_then(|earlier| piece.changes(earlier));
            for (piece, changed) in earlier
                .map(|earlier| (earlier, &mut left))
                .into_iter()
                .chain([(piece, &mut arrived)])
            {
                match &slots {
                    Some(slots) => changed.extend(
                        slots
                            .iter()
                            .map(|slot| piece.first + slot)
                            .filter(|index| piece.placements().contains(index)),
                    ),
                    None => changed.extend(piece.placements()),
                }
            }
        }
        left.extend(olds.into_values().flat_map(Piece::placements));
        arrived.sort_unstable();
        arrived.dedup();
        regions.extend(left.into_iter().map(|index| old.ground.bounds_of(index)));

        let layout =
            |piece: &Piece| (piece.object, piece.placements(), piece.first_plant, piece.mesh);
        if self.pieces.iter().map(layout).eq(old.pieces.iter().map(layout)) {
            self.ground = old.ground;
            self.renew(flora, arrived.iter().copied());
            self.renew_rocks(flora, rocks.iter().copied());
        } else {
            self.index(world, flora, library);
        }
        regions.extend(arrived.into_iter().map(|index| self.ground.bounds_of(index)));
        regions
    }

    /// Brings the owners of these plants' placements up to date.
    pub fn renew_rocks(&mut self, flora: &Flora, plants: impl Iterator<Item = u32>) {
        let mut slots = HashMap::<u32, Vec<u32>>::new();
        for plant in plants.filter(|&plant| flora.variety_of(plant).treatment.is_ground) {
            let first = flora.stand_of(plant).first;
            slots.entry(first).or_default().push(plant - first);
        }
        if slots.is_empty() {
            return;
        }
        let of_piece = |piece: &Piece| {
            Some(
                slots
                    .get(&piece.first_plant?)?
                    .iter()
                    .map(|slot| piece.first + slot)
                    .collect::<Vec<_>>(),
            )
        };
        let placements: Vec<u32> = self.pieces.iter().filter_map(of_piece).flatten().collect();
        self.renew(flora, placements.into_iter());
    }

    pub(super) fn renew(&mut self, flora: &Flora, placements: impl Iterator<Item = u32>) {
        let changes: Vec<_> = placements
            .map(|index| (index, Some(self.piece_of(index).placement(index, flora))))
            .collect();
        self.ground.update(changes);
    }

    /// Round the ground that an edit, which has not been applied yet, will reshape.
    pub fn around(&self, edit: &Edit, flora: &Flora) -> Vec<Bounds> {
        match edit {
            Edit::Sculpt(sculpt) => {
                self.mesh_surface(sculpt.mesh).map_or(Vec::new(), |(_, surface)| {
                    let vertices: Vec<u32> =
                        sculpt.vertices.iter().map(|(vertex, _)| *vertex).collect();
                    self.in_world(
                        sculpt.mesh,
                        surface.origin(),
                        &surface.surroundings(&vertices),
                        flora,
                    )
                })
            }
            Edit::Terrain(object, patch) => {
                let found = self.terrain_pieces().find(|(piece, _)| piece.object == *object);
                found.map_or(Vec::new(), |(piece, terrain)| {
                    let moved = patch.corners.iter().filter(|change| {
                        terrain.corners().contains(change.spot)
                            && terrain.corner(change.spot).elevation() != change.corner.elevation()
                    });
                    piece.around_corners(terrain, &Vec::from_iter(moved.map(|change| change.spot)))
                })
            }
            _ => Vec::new(),
        }
    }

    /// Takes each terrain as it is in `world`, and returns where the ground has changed.
    pub fn follow_terrain(&mut self, world: &World) -> Vec<Bounds> {
        let (mut regions, mut changed) = (Vec::new(), Vec::new());
        for (piece, old) in self.terrain_pieces() {
            let Some(new) = world.terrain(piece.object) else { continue };
            let mut corners = new.differences(old);
            changed.extend((!corners.is_empty()).then(|| (piece.surface, Arc::new(new.clone()))));
            corners.retain(|&spot| relief(new.corner(spot)) != relief(old.corner(spot)));
            regions.extend(piece.around_corners(new, &corners));
        }
        for (surface, terrain) in changed {
            self.ground.change_surface(surface, |own| *own = LandSurface::Terrain(terrain));
        }
        regions
    }

    /// Boxes about `origin` in a mesh's space, as each of its placements has them.
    fn in_world(&self, mesh: MeshId, origin: DVec3, local: &[Aabb], flora: &Flora) -> Vec<Bounds> {
        let placements =
            self.pieces.iter().filter(|piece| piece.mesh == Some(mesh)).flat_map(Piece::placements);
        if placements.clone().count() > FEW_PLACEMENTS {
            let whole = local.iter().copied().collect::<Aabb>().to_bounds(origin);
            return placements
                .map(|index| {
                    whole.transformed(&self.piece_of(index).placement(index, flora).transform)
                })
                .collect();
        }
        let transforms =
            placements.map(|index| self.piece_of(index).placement(index, flora).transform);
        transforms
            .flat_map(|transform| {
                local.iter().map(move |around| around.to_bounds(origin).transformed(&transform))
            })
            .collect()
    }

    /// Copies some vertices of a mesh from `world`, and returns where the ground has changed.
    pub fn sculpt(
        &mut self,
        world: &World,
        mesh: MeshId,
        vertices: &[u32],
        flora: &Flora,
        library: &mut Library,
    ) -> Vec<Bounds> {
        let geometry = world.mesh(mesh).and_then(|mesh| mesh.geometry.as_ref().ok());
        let index = self.mesh_surface(mesh).map(|(index, _)| index);
        let Some((index, geometry)) = index.zip(geometry) else { return Vec::new() };
        let mut changed = Vec::new();
        self.ground.change_surface(index, |surface| {
            let LandSurface::Mesh(surface) = surface else { return };
            changed = Arc::make_mut(surface).move_vertices(vertices, |positions| {
                let positions = positions.make_mut();
                vertices.iter().for_each(|&vertex| {
                    positions[vertex as usize] = geometry.positions[vertex as usize]
                });
            });
            library.keep_surface(mesh, surface.clone());
        });
        self.in_world(mesh, self.ground.surfaces()[index as usize].origin(), &changed, flora)
    }

    fn mesh_surface(&self, mesh: MeshId) -> Option<(u32, &MeshSurface)> {
        let index = self.meshes.iter().position(|&other| other == mesh)?;
        match &self.ground.surfaces()[index] {
            LandSurface::Mesh(surface) => Some((index as u32, surface)),
            LandSurface::Terrain(_) => None,
        }
    }
}
