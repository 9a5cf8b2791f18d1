//! Tile terrain. The visible chunks of tiles are instances of one grid, drawn in one call.

mod resident;

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use levelwright_geom::{Bounds, camera::Frustum};
use levelwright_terrain::{Rect, Spot, Terrain, art::Atlas};

use self::resident::{Resident, Uniforms};
use crate::{Error, Layer, LayerContext, Window};

/// The side of a chunk in tiles.
const CHUNK: u16 = 32;
/// In pixels. Tiles are joined into quads up to this size.
const WIDEST_QUAD: f64 = 3.0;

/// What terrain is drawn with. The atlases are of one palette, and of one size.
#[derive(Clone, Debug)]
pub struct TerrainArt {
    /// With the masks in its alpha.
    pub color: Atlas,
    /// In tangent space, with green toward the north.
    pub normal: Option<Atlas>,
    /// In its green channel. Without it nothing shines.
    pub roughness: Option<Atlas>,
}

impl From<Atlas> for TerrainArt {
    fn from(color: Atlas) -> Self {
        Self { color, normal: None, roughness: None }
    }
}

/// What the latest frame took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TerrainStats {
    /// The chunks that were not culled.
    pub chunks: u32,
    /// The texels of the index texture that were uploaded.
    pub uploaded_texels: u64,
}

/// A map as a [`Layer`] of the frames of one device. It is unlit if they have no light.
pub struct TerrainLayer {
    /// From the map's space to the world's.
    pub placement: DAffine3,
    /// Chunks that are wholly further away than this, or than the frame's own limit, are not drawn.
    pub cull_distance: f64,
    terrain: Terrain,
    art: Arc<TerrainArt>,
    /// Each chunk's lowest and highest corner, in steps, by rows.
    elevations: Vec<[i32; 2]>,
    /// The corners that have changed since the last frame.
    stale: Vec<Rect>,
    resident: Option<Resident>,
    stats: TerrainStats,
}

impl TerrainLayer {
    /// Nothing is uploaded before the first frame.
    pub fn new(terrain: &Terrain, art: Arc<TerrainArt>) -> Self {
        let mut layer = Self {
            placement: DAffine3::IDENTITY,
            cull_distance: f64::INFINITY,
            terrain: terrain.clone(),
            art,
            elevations: Vec::new(),
            stale: Vec::new(),
            resident: None,
            stats: TerrainStats::default(),
        };
        layer.elevations = layer.chunks().spots().map(|chunk| layer.measure(chunk)).collect();
        layer
    }

    /// Takes the map as it is now. The next frame uploads only what differs.
    pub fn update(&mut self, terrain: &Terrain) {
        let form = |map: &Terrain| (*map.layout(), map.texels_per_tile(), map.settings().seed);
        if form(terrain) != form(&self.terrain) {
            let Self { placement, cull_distance, .. } = *self;
            return *self =
                Self { placement, cull_distance, ..Self::new(terrain, self.art.clone()) };
        }
        let changed = terrain.differences(&self.terrain);
        self.terrain = terrain.clone();
        // They come band by band, so strokes that lie far apart seldom share a rectangle.
        for band in
            changed.chunk_by(|a, b| a.y / CHUNK == b.y / CHUNK && a.x.abs_diff(b.x) < 2 * CHUNK)
        {
            let corners = Rect::around(band.iter().copied());
            let Rect { min, end } = terrain.tiles_at(corners);
            for chunk in Rect::new(
                min.x / CHUNK..end.x.div_ceil(CHUNK),
                min.y / CHUNK..end.y.div_ceil(CHUNK),
            )
            .spots()
            {
                let index =
                    usize::from(chunk.y) * self.chunks().columns().len() + usize::from(chunk.x);
                self.elevations[index] = self.measure(chunk);
            }
            self.stale.extend(self.resident.is_some().then_some(corners));
        }
    }

    /// Round each chunk, in the world.
    pub fn bounds(&self) -> impl Iterator<Item = Bounds> + '_ {
        let layout = self.terrain.layout();
        self.chunks().spots().zip(&self.elevations).map(move |(chunk, &[low, high])| {
            let corner = |spot: Spot, steps| {
                layout.to_world(spot.position()).extend(f64::from(steps) * layout.step())
            };
            let tiles = self.tiles_of(chunk);
            Bounds { min: corner(tiles.min, low), max: corner(tiles.end, high) }
                .transformed(&self.placement)
        })
    }

    /// What the latest frame took.
    pub fn stats(&self) -> TerrainStats {
        self.stats
    }

    fn chunks(&self) -> Rect {
        let end = self.terrain.tiles().end;
        Rect::new(0..end.x.div_ceil(CHUNK), 0..end.y.div_ceil(CHUNK))
    }

    fn tiles_of(&self, Spot { x, y }: Spot) -> Rect {
        Rect::new(x * CHUNK..(x + 1) * CHUNK, y * CHUNK..(y + 1) * CHUNK)
            .intersection(self.terrain.tiles())
    }

    fn measure(&self, chunk: Spot) -> [i32; 2] {
        let elevations = self
            .tiles_of(chunk)
            .grown(0, 1)
            .spots()
            .map(|spot| self.terrain.corner(spot).elevation());
        elevations.fold([i32::MAX, i32::MIN], |[low, high], own| [low.min(own), high.max(own)])
    }

    /// The south-west corners of the chunks that can be seen, nearest first.
    fn visible(&self, context: &LayerContext<'_>) -> Vec<[u32; 2]> {
        let LayerContext { view, settings, .. } = context;
        let window = settings.window.unwrap_or(Window::whole(view.size));
        let frustum = Frustum::new(&(window.magnification(view.size) * view.view_projection()));
        let eye = view.eye();
        let reach = self.cull_distance.min(settings.max_distance.into());
        let seen = self
            .chunks()
            .spots()
            .zip(self.bounds())
            .filter(|(_, bounds)| frustum.may_see_bounds(bounds));
        let seen =
            seen.map(|(chunk, bounds)| (eye.distance(eye.max(bounds.min).min(bounds.max)), chunk));
        let mut seen = Vec::from_iter(seen.filter(|(distance, _)| *distance <= reach));
        seen.sort_by(|a, b| a.0.total_cmp(&b.0));
        seen.into_iter().map(|(_, Spot { x, y })| [x, y].map(|at| u32::from(at * CHUNK))).collect()
    }

    /// How many tiles one quad may span. It is the same for all chunks, so that they meet.
    fn stride(&self, context: &LayerContext<'_>) -> u16 {
        let (view, eye) = (context.view, context.view.eye());
        let distances = self.bounds().map(|it| eye.distance(eye.max(it.min).min(it.max)));
        let nearest =
            if view.is_perspective() { distances.fold(f64::INFINITY, f64::min) } else { 1.0 };
        let tile = self.placement.matrix3.x_axis.length() * self.terrain.layout().tile_size;
        let pixels = tile * f64::from(view.focal_length()) / nearest;
        1 << ((WIDEST_QUAD / pixels) as u16).clamp(1, CHUNK).ilog2()
    }

    /// Positions are measured from a corner near the camera, so that single precision is enough.
    fn uniforms(&self, context: &LayerContext<'_>) -> Uniforms {
        let (layout, TerrainArt { color, normal, roughness }) = (self.terrain.layout(), &*self.art);
        let eye = self.placement.inverse().transform_point3(context.view.eye());
        let (anchor, _) = self.terrain.locate(layout.to_grid(eye.truncate()));
        let view_from_grid = context.view.view_from_world
            * self.placement
            * DAffine3::from_translation(layout.to_world(anchor.position()).extend(0.0))
            * DAffine3::from_scale(DVec3::splat(layout.tile_size));
        let is_lit = context.settings.light.is_some();
        Uniforms {
            view_from_grid: glam::DMat4::from(view_from_grid).as_mat4(),
            anchor: [anchor.x.into(), anchor.y.into()],
            tiles: layout.tiles,
            cell: color.cell() as f32,
            textures: color.textures(),
            blocks_across: color.blocks_across(),
            texels_per_tile: self.terrain.texels_per_tile() as u32,
            has_normals: (is_lit && normal.is_some()).into(),
            has_roughness: (is_lit && roughness.is_some()).into(),
            padding: [0; 2],
        }
    }
}

impl Layer for TerrainLayer {
    fn prepare(&mut self, context: &LayerContext<'_>) -> Result<(), Error> {
        let (uniforms, visible, count) =
            (self.uniforms(context), self.visible(context), self.elevations.len());
        let stride = self.stride(context);
        let resident = match &mut self.resident {
            Some(resident) => resident,
            none => {
                self.stale = vec![self.terrain.corners()];
                none.insert(Resident::new(context.gpu, &self.terrain, &self.art, count)?)
            }
        };
        let uploads = self
            .stale
            .drain(..)
            .map(|corners| resident.upload(context.gpu, &self.terrain, corners));
        self.stats = TerrainStats { chunks: visible.len() as u32, uploaded_texels: uploads.sum() };
        // Its shader is heavy, so each of its triangles counts for several.
        let allowed = context.settings.most_triangles.map(|most| most / 4);
        let needed = visible.len() as u64 * 2 * u64::from(CHUNK / stride).pow(2);
        resident.most_triangles = Some(allowed.map_or(needed, |it| it.min(needed)));
        resident.begin_frame(context, &uniforms, &visible);
        Ok(())
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) -> u32 {
        let resident = self.resident.as_ref().filter(|_| self.stats.chunks > 0);
        resident.map_or(0, |resident| resident.draw(pass, self.stats.chunks))
    }
}
