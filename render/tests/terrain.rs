//! Terrain on the device, against the picture that is baked without one.

use std::sync::Arc;

use levelwright_render::{glam::*, *};
use levelwright_terrain::{
    Action, Brush, Corner, Layout, Rect, Settings as MapSettings, Terrain,
    art::{self, Atlas, Encoding, Sheet},
};

const TILE: f64 = Layout::TILE_SIZE;

fn map(tiles: [u32; 2], textures: usize, budget: u8) -> Terrain {
    let ids = ["Ldrt", "Lgrs", "Lrok", "Ybtl", "Wsnw"].into_iter().cycle().take(textures);
    Terrain::new(
        Layout::centred(tiles[0], tiles[1]),
        MapSettings { budget, ..MapSettings::new(ids) },
    )
    .unwrap()
}

fn circle(x: impl Into<f64>, y: impl Into<f64>, radius: f64) -> Brush {
    Brush::Circle { centre: DVec2::new(x.into(), y.into()), radius }
}

fn atlas(pixels: impl IntoIterator<Item = [u8; 4]>, encoding: Encoding) -> Atlas {
    Atlas::new(
        &Vec::from_iter(pixels.into_iter().map(|pixel| Sheet::plain(pixel, 16).unwrap())),
        encoding,
    )
    .unwrap()
}

fn layer(terrain: &Terrain, art: impl Into<TerrainArt>) -> TerrainLayer {
    TerrainLayer::new(terrain, Arc::new(art.into()))
}

/// These tiles from straight above, with north at the top.
fn from_above(terrain: &Terrain, tiles: Rect, pixels: u32) -> View {
    let centre = terrain.layout().to_world((tiles.min.position() + tiles.end.position()) / 2.0);
    let [columns, rows] = [tiles.columns().len() as u32, tiles.rows().len() as u32];
    let lens = Lens::Orthographic { width: f64::from(columns) * TILE, near: 0.0, far: 8000.0 };
    View::looking(
        centre.extend(4000.0),
        DVec3::NEG_Z,
        DVec3::Y,
        lens,
        [columns * pixels, rows * pixels],
    )
}

fn unlit(antialias: bool) -> Settings {
    Settings { light: None, antialias, background: [255, 0, 255, 255], ..Settings::default() }
}

struct Studio(Renderer);

impl Studio {
    fn new() -> Self {
        Self(Renderer::new(Gpu::new().unwrap()))
    }

    fn draw(&mut self, layer: &mut TerrainLayer, view: &View, settings: &Settings) -> Vec<[u8; 4]> {
        self.0.picture(&Scene::default(), view, settings, &mut [layer]).unwrap().rgba
    }

    fn assert_as_baked(
        &mut self,
        layer: &mut TerrainLayer,
        terrain: &Terrain,
        atlas: &Atlas,
        tiles: Rect,
        pixels: u32,
    ) {
        let drawn = self.draw(layer, &from_above(terrain, tiles, pixels), &unlit(false));
        let baked = art::bake(terrain, atlas, tiles, pixels).unwrap();
        let worst = drawn.iter().zip(baked.pixels()).map(|(a, b)| distance(a, b)).max().unwrap();
        assert!(worst <= 4, "off by {worst} at {pixels} pixels a tile");
    }
}

fn distance(a: &[u8; 4], b: &[u8; 4]) -> u8 {
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_picture_matches_the_baked_one_with_all_64_textures() {
    let mut studio = Studio::new();
    let art = Atlas::generated(&map([1, 1], 64, 4).settings().textures, 16).unwrap();
    for budget in [2, 4] {
        let mut terrain = map([40, 35], 64, budget);
        for texture in 1..64u8 {
            let brush = circle(
                u32::from(texture) * 17 % 39,
                u32::from(texture) * 11 % 34,
                f64::from(texture % 4),
            );
            let paint =
                levelwright_terrain::Paint { texture, replaces: true, ..Default::default() };
            _ = terrain.stroke(&brush, &Action::Paint(paint));
        }
        terrain
            .stroke(&circle(20, 20, 6.0), &Action::Raise { amount: -300.0, softness: 1.0 })
            .unwrap();
        for (texture, x, y) in [(61, 31, 31), (62, 32, 31), (63, 32, 32)] {
            _ = terrain.stroke(&circle(x, y, 0.0), &Action::paint(texture));
        }
        (16..25).for_each(|y| terrain.load(y, 12..24, |corner| corner.flags |= Corner::WATER));
        (3..6).for_each(|y| {
            terrain.load(y, 3..9, |corner| (corner.cliff, corner.flags) = (0xF3, 1 << (y % 4)))
        });
        assert!(terrain.tiles_by_layers()[usize::from(budget) - 1] > 0);
        let mut layer = layer(&terrain, art.clone());
        for pixels in [4, 11, 16] {
            studio.assert_as_baked(&mut layer, &terrain, &art, terrain.tiles(), pixels);
        }
        studio.assert_as_baked(&mut layer, &terrain, &art, Rect::new(30..34, 30..34), 100);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_close_up_shows_no_seam_even_between_chunks_far_from_the_origin() {
    let mut terrain = map([4096, 64], 5, 4);
    for (texture, x, y) in [(1, 4063, 32), (2, 4064, 33), (4, 4065, 31)] {
        terrain.stroke(&circle(x, y, 0.0), &Action::paint(texture)).unwrap();
    }
    let art = Atlas::generated(&terrain.settings().textures, 16).unwrap();
    let view = from_above(&terrain, Rect::new(4063..4065, 31..33), 300);
    let picture = Studio::new().draw(&mut layer(&terrain, art), &view, &unlit(true));
    let step = |at: usize, stride: usize| distance(&picture[at - stride], &picture[at]);
    let across = (0..600)
        .map(|along| step(along * 600 + 300, 1).max(step(300 * 600 + along, 600)))
        .max()
        .unwrap();
    let within = (0..600).map(|along| step(along * 600 + 150, 1)).max().unwrap();
    assert!(across <= within.min(4), "{across} across the edges, and {within} within a tile");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn no_other_cell_and_no_crack_shows_at_any_distance() {
    let (mut terrain, mut studio) = (map([300, 300], 3, 4), Studio::new());
    let paint = levelwright_terrain::Paint { texture: 1, ignores_lock: true, ..Default::default() };
    terrain.stroke(&Brush::All, &Action::Paint(paint)).unwrap();
    terrain
        .apply(
            terrain.plan_heights(|at| 20.0 * (at.x * 400.0).sin() * (at.y * 300.0).cos()).unwrap(),
        )
        .unwrap();
    let green = [0, 160, 0, 255];
    let mut layer =
        layer(&terrain, atlas([[255, 0, 0, 255], green, [0, 0, 255, 255]], Encoding::Srgb));
    for height in [40.0, 600.0, 8000.0] {
        let lens = Lens::Perspective { fov_degrees: 50.0, near: 1.0, far: f64::INFINITY };
        let view = View::looking(
            DVec3::new(3.0, -7.0, height),
            DVec3::new(0.3, 0.4, -1.0),
            DVec3::Z,
            lens,
            [96, 64],
        );
        for antialias in [false, true] {
            assert!(
                studio
                    .draw(&mut layer, &view, &unlit(antialias))
                    .iter()
                    .all(|pixel| distance(pixel, &green) <= 1)
            );
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn one_corner_uploads_four_texels_and_unseen_chunks_are_culled() {
    let (mut terrain, mut studio) = (map([256, 256], 2, 2), Studio::new());
    let art = Atlas::generated(&terrain.settings().textures, 16).unwrap();
    let (mut layer, tiles) = (layer(&terrain, art.clone()), Rect::new(60..68, 70..78));
    studio.assert_as_baked(&mut layer, &terrain, &art, tiles, 16);
    assert_eq!(layer.stats(), TerrainStats { chunks: 2, uploaded_texels: 256 * 256 });
    terrain.stroke(&circle(64, 72, 0.0), &Action::paint(1)).unwrap();
    layer.update(&terrain);
    studio.assert_as_baked(&mut layer, &terrain, &art, tiles, 16);
    assert_eq!(layer.stats().uploaded_texels, 4);

    let whole = from_above(&terrain, terrain.tiles(), 1);
    for (cull_distance, chunks) in [(f64::INFINITY, 64), (4001.0, 4), (3999.0, 0)] {
        layer.cull_distance = cull_distance;
        let drawn =
            studio.draw(&mut layer, &whole, &unlit(false)).into_iter().filter(|pixel| pixel[1] > 0);
        assert_eq!((layer.stats().chunks, drawn.count() as u32), (chunks, chunks * 32 * 32));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn slopes_normals_and_roughness_take_the_light() {
    let (flat, mut studio) = (map([2, 2], 1, 4), Studio::new());
    let mut brightness = |terrain: &Terrain,
                          sun_direction: Vec3,
                          normal: Option<[u8; 4]>,
                          roughness: Option<[u8; 4]>| {
        let [normal, roughness] =
            [normal, roughness].map(|pixel| pixel.map(|pixel| atlas([pixel], Encoding::Linear)));
        let art = TerrainArt { color: atlas([[128; 4]], Encoding::Srgb), normal, roughness };
        let settings = Settings {
            light: Some(Light { up: Vec3::Z, sun_direction, ..Light::default() }),
            ..unlit(false)
        };
        studio.draw(&mut layer(terrain, art), &from_above(terrain, terrain.tiles(), 2), &settings)
            [5][0]
    };
    let (north, mut facing_north) = (Vec3::new(0.0, 0.9, 0.44), flat.clone());
    facing_north.apply(flat.plan_heights(|at| -200.0 * at.y).unwrap()).unwrap();
    let plain = brightness(&flat, north, None, None);
    assert!(brightness(&facing_north, north, None, None) > plain + 10);
    assert!(brightness(&flat, north, Some([128, 210, 225, 255]), None) > plain + 10);
    assert!(brightness(&flat, north, Some([128, 46, 225, 255]), None) + 10 < plain);
    let [matte, glossy] =
        [255, 90].map(|roughness| brightness(&flat, Vec3::Z, None, Some([roughness; 4])));
    assert!(matte == brightness(&flat, Vec3::Z, None, None) && glossy > matte + 30);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_draft_keeps_every_tile_of_paint_but_not_every_height() {
    let mut terrain = map([70, 45], 2, 4);
    terrain.stroke(&circle(33, 21, 0.4), &Action::paint(1)).unwrap();
    terrain.stroke(&circle(33, 21, 0.4), &Action::Raise { amount: 900.0, softness: 0.0 }).unwrap();
    let mut layer = layer(&terrain, atlas([[0, 0, 0, 255], [255; 4]], Encoding::Srgb));
    let (mut studio, above) = (Studio::new(), from_above(&terrain, terrain.tiles(), 4));
    let lens = Lens::Orthographic { width: 70.0 * TILE, near: 0.0, far: 20_000.0 };
    let side = View::looking(DVec3::NEG_Y * 9000.0, DVec3::Y, DVec3::Z, lens, [280, 100]);
    let mut draw = |view, most_triangles| {
        studio.draw(&mut layer, view, &Settings { most_triangles, ..unlit(false) })
    };
    let (fine, spike) = (draw(&above, None), draw(&side, None));
    for most in [0, 1000, 20_000] {
        assert!(draw(&above, Some(most)).iter().zip(&fine).all(|(a, b)| distance(a, b) <= 2));
        assert!(draw(&side, Some(most)) != spike);
    }
}
