//! Sheets, atlases and baked pictures.

use levelwright_terrain::{
    Action, Brush, Layout, Settings, Terrain,
    art::{Atlas, Encoding, Image, Sheet, bake},
    glam::DVec2,
};

const CELL: u32 = 16;

fn image(size: [u32; 2], pixel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    Image::new(size, (0..size[0] * size[1]).map(|at| pixel(at % size[0], at / size[0])).collect())
        .unwrap()
}

/// Any two cells that can lie side by side must be equal along the edge that they share.
fn assert_seamless(sheet: &Sheet, name: &str) {
    let mask = |number: u32| if number == 0 || number > 15 { 15 } else { number };
    let texel = |number: u32, x: u32, y: u32| {
        let (column, row) = (number % 4 + number / 16 * 4, number % 16 / 4);
        sheet.image().get(column * CELL + x, row * CELL + y)
    };
    let is_close = |a: [u8; 4], b: [u8; 4]| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1);
    for (a, b, at) in (0..32 * 32 * CELL).map(|all| (all % 32, all / 32 % 32, all / 1024)) {
        if mask(a) & 5 == mask(b) >> 1 & 5 {
            assert!(is_close(texel(a, CELL - 1, at), texel(b, 0, at)), "{name}: {b} east of {a}");
        }
        if mask(a) & 3 == mask(b) >> 2 {
            assert!(is_close(texel(a, at, CELL - 1), texel(b, at, 0)), "{name}: {b} south of {a}");
        }
    }
    for number in 1..16 {
        let corners = [(1, 1), (0, 1), (1, 0), (0, 0)]
            .map(|(x, y)| texel(number, x * (CELL - 1), y * (CELL - 1))[3]);
        assert_eq!(
            corners,
            [1, 2, 4, 8].map(|bit| if number & bit == 0 { 0 } else { 255 }),
            "{name}"
        );
    }
}

#[test]
fn generated_and_cut_sheets_have_no_seams() {
    for id in
        ["Ldrt", "Ldro", "Ldrg", "Lrok", "Lgrs", "Ybtl", "Ysqd", "Vcrp", "snow", "Nice", "what?"]
    {
        assert_seamless(&Sheet::generated(id, CELL).unwrap(), id);
    }
    for size in [[3, 5], [16, 16], [100, 70]] {
        let plain = image(size, |x, y| [(x * 37) as u8, (y * 91) as u8, 7, 255]);
        assert_seamless(&Sheet::from_tiling(&plain, CELL, Encoding::Srgb).unwrap(), "tiling");
    }
}

#[test]
fn ids_get_plausible_colours() {
    let mean =
        |id: &str| Atlas::generated(&[id.into()], CELL).unwrap().levels().last().unwrap().get(0, 0);
    for id in ["Lgrs", "Agrd", "Ygsb", "Tall_Grass"] {
        let [red, green, blue, _] = mean(id);
        assert!(green > red && green > blue + 20, "{id} is green");
    }
    assert!(mean("Wsnw").iter().all(|&part| part > 200));
    assert!(mean("Ldrt").is_sorted_by(|a, b| a > b || *b == 255), "dirt is brown");
    assert!(mean("Ggrs")[0].abs_diff(mean("Ggrs")[1]) < 8, "underground, grs is grey stones");
}

#[test]
fn warcraft_sheets_keep_their_cells_at_every_level() {
    let numbered = |size: [u32; 2]| {
        let cell = size[1] / 4;
        image(size, |x, y| [(x / cell * 30) as u8, (y / cell * 60) as u8, 9, 255])
    };
    let sheets = [[128, 64], [400, 200], [32, 32]]
        .map(|size| Sheet::from_layout(&numbered(size), CELL, Encoding::Srgb).unwrap());
    let atlas = Atlas::new(&sheets, Encoding::Srgb).unwrap();
    assert_eq!((atlas.levels().len(), atlas.blocks_across()), (5, 2));
    for (level, found) in atlas.levels().iter().enumerate() {
        let expected = image(found.size(), |x, y| {
            let (column, row) = match (x / (CELL >> level), y / (CELL >> level)) {
                (4, 8) => (0, 0),
                (4.., 8..) => (3, 3),
                (column, row) => (column, row % 4),
            };
            [column as u8 * 30, row as u8 * 60, 9, 255]
        });
        assert!(*found == expected, "level {level}");
    }
    assert!(Sheet::from_layout(&numbered([96, 64]), CELL, Encoding::Srgb).is_err());
    assert!(Sheet::generated("grass", 48).is_err());
}

#[test]
fn a_baked_map_has_north_at_the_top() {
    let mut terrain = Terrain::new(Layout::centred(4, 4), Settings::new(["red", "blue"])).unwrap();
    terrain.stroke(&Brush::point(DVec2::new(1.0, 3.0)), &Action::paint(1)).unwrap();
    let colours = [[200, 0, 0, 255], [0, 0, 200, 255]];
    let sheets = colours.map(|colour| {
        Sheet::from_tiling(&image([1, 1], |_, _| colour), CELL, Encoding::Srgb).unwrap()
    });
    let atlas = Atlas::new(&sheets, Encoding::Srgb).unwrap();
    for pixels in [12, 16, 40] {
        let baked = bake(&terrain, &atlas, terrain.tiles(), pixels).unwrap();
        let at_corner = |x: u32, y: u32| baked.get(x * pixels, (4 - y) * pixels);
        assert_eq!(
            [at_corner(1, 3), at_corner(1, 1), at_corner(3, 3)],
            [colours[1], colours[0], colours[0]]
        );
    }
    assert!(bake(&terrain, &atlas, terrain.tiles(), u32::MAX).is_err());
}
