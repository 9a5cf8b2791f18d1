//! A picture that the command drew, and ways to measure it.

use std::path::{Path, PathBuf};

use levelwright_formats::look::Pixels;
use serde_json::Value;

use crate::fixture::{Folder, Run, outside};

pub type Rgba = [u8; 4];

pub const BLACK: Rgba = [0, 0, 0, 255];
pub const WHITE: Rgba = [255; 4];
pub const RED: Rgba = [255, 0, 0, 255];
pub const GREEN: Rgba = [0, 255, 0, 255];
pub const BLUE: Rgba = [0, 0, 255, 255];

/// Exact colours on blue.
pub const CRISP: &str = "--unlit --antialias=false --background 0000ff";
/// Straight at the origin from +Z, with ten pixels to a unit.
pub const FRONT: &str = "--size 200x200 --eye 0,0,50 --target 0,0,0 --ortho-width 20";

pub fn conformance(file: &str) -> PathBuf {
    outside("LEVELWRIGHT_CORPUS", "../shared/corpus").join("gltf/conformance").join(file)
}

pub struct Shot {
    pub pixels: Pixels,
    pub report: Value,
}

impl Shot {
    /// Of `level.glb`, crisp and from the front.
    pub fn front(folder: &Folder, arguments: &str) -> Self {
        Self::of(folder, Path::new("level.glb"), &format!("{CRISP} {FRONT} {arguments}"))
    }

    pub fn of(folder: &Folder, level: &Path, arguments: &str) -> Self {
        let run = Run::of(
            folder.command(&format!("render -o shot.png --format json {arguments}")).arg(level),
        );
        assert_eq!(run.status, 0, "{}", run.errors);
        let report = serde_json::from_str(&run.output).unwrap();
        Self { pixels: Pixels::decode(&folder.read("shot.png")).unwrap(), report }
    }

    pub fn pixel(&self, [x, y]: [i32; 2]) -> Rgba {
        self.pixels.rgba[(y * self.pixels.size[0] as i32 + x) as usize]
    }

    /// At a point of the world, seen from [`FRONT`].
    pub fn at(&self, x: f32, y: f32) -> Rgba {
        self.pixel([(100.0 + x * 10.0) as i32, (100.0 - y * 10.0) as i32])
    }

    pub fn count(&self, color: Rgba) -> usize {
        self.pixels.rgba.iter().filter(|&&pixel| pixel == color).count()
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.report["warnings"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
    }

    /// Requires that an outline leaves no gap round the level's bare silhouette, and that `share` of
    /// it is within a pixel of `width`.
    #[track_caller]
    pub fn assert_ringed(folder: &Folder, level: &Path, view: &str, width: i32, share: f32) {
        let [bare, ringed] = [0, width].map(|width| {
            Self::of(
                folder,
                level,
                &format!("{CRISP} {view} --outline {width} --outline-color ff0000"),
            )
        });
        let ([columns, rows], reach) = (ringed.pixels.size.map(|side| side as i32), 3 * width + 2);
        let around = |[x, y]: [i32; 2], reach: i32| {
            let steps = (-reach..=reach)
                .flat_map(move |dx| (-reach..=reach).map(move |dy| [x + dx, y + dy]));
            steps.filter(move |&[x, y]| (0..columns).contains(&x) && (0..rows).contains(&y))
        };
        let is_subject = |at: &[i32; 2]| bare.pixel(*at) != BLUE;
        let mut widths = Vec::new();
        for at in (0..columns).flat_map(|x| (0..rows).map(move |y| [x, y])) {
            if ringed.pixel(at) == BLUE && around(at, 1).any(|near| ringed.pixel(near) != BLUE) {
                assert!(!around(at, 1).any(|near| is_subject(&near)), "a gap at {at:?}");
                let distance = |[x, y]: [i32; 2]| ((x - at[0]) as f32).hypot((y - at[1]) as f32);
                // Between the centres of two pixels that are both outside the line.
                widths.push(
                    around(at, reach).filter(is_subject).map(distance).fold(99.0, f32::min) - 1.0,
                );
            }
        }
        let right = widths.iter().filter(|&&found| (found - width as f32).abs() <= 1.0).count();
        widths.sort_by(f32::total_cmp);
        let quantiles = [0, 5, 50, 95, 100].map(|at| widths[(widths.len() - 1) * at / 100]);
        println!("{right} of {} within a pixel of {width}; quantiles {quantiles:?}", widths.len());
        assert!(widths.len() > 100 && right as f32 >= share * widths.len() as f32);
        assert!(quantiles[4] <= 3.0 * width as f32 + 1.0, "a piece has come off");
    }
}
