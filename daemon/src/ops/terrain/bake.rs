//! Files for an engine: the index texture with its atlas, or a textured mesh.

use std::{
    io,
    path::{Path, PathBuf},
};

use levelwright_formats::{Export, Picture};
use levelwright_terrain::{
    IndexTexture, Rect, Terrain,
    art::{self, Atlas, Image},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{TilesetParams, create::unsupported};
use crate::ops::{Access, Error, Session};

const SHADER: &str = include_str!("terrain.glsl");
/// The side, in pixels, that a picture of a whole map keeps within unless asked.
const USUAL_SIDE: u32 = 4096;

/// Where to bake a map.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BakeParams {
    /// The folder for index.png, atlas.png, height.png, colour.png, terrain.json and terrain.glsl
    #[arg(short = 'o', long = "output", value_name = "FOLDER")]
    pub path: PathBuf,
    /// To a tile's side in colour.png [default: as many as fit 4096 a side, up to the atlas's]
    #[arg(long)]
    pub pixels: Option<u32>,
    /// The art.
    #[command(flatten)]
    #[serde(flatten)]
    pub art: TilesetParams,
    /// The object that has the terrain; by default the first that has any.
    #[arg(skip)]
    pub id: Option<String>,
}

/// What to export a map as.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportParams {
    /// A .glb file for a textured mesh, a .lwmap file, or a .w3e file, which holds no doodads
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub path: PathBuf,
    /// To a tile's side in a mesh's texture [default: as many as fit 4096 a side, up to the atlas's]
    #[arg(long)]
    pub pixels: Option<u32>,
    /// The art.
    #[command(flatten)]
    #[serde(flatten)]
    pub art: TilesetParams,
    /// The object that has the terrain; by default the first that has any.
    #[arg(skip)]
    pub id: Option<String>,
}

/// What was made from a map.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Baked {
    /// The revision that it was made from.
    pub revision: u64,
    /// The files.
    pub written: Vec<PathBuf>,
    /// The textures whose art was generated.
    pub generated: Vec<String>,
    /// How many doodads an export had no place for.
    pub omitted: u32,
}

fn png(image: &Image) -> io::Result<Vec<u8>> {
    Picture::encode(image.size(), image.pixels())
}

fn picture(terrain: &Terrain, atlas: &Atlas, pixels: Option<u32>) -> Result<Image, Error> {
    let [columns, rows] = terrain.layout().tiles;
    let fitting = 1 << (USUAL_SIDE / columns.max(rows)).ilog2();
    Ok(art::bake(terrain, atlas, terrain.tiles(), pixels.unwrap_or(atlas.cell().min(fitting)))?)
}

/// With north at the top, as pictures have it.
fn index_png(terrain: &Terrain) -> io::Result<Vec<u8>> {
    let index = IndexTexture::new(terrain);
    let rows: Vec<_> = index.texels().chunks(index.size()[0] as usize).rev().collect();
    Picture::encode(index.size(), &rows.concat())
}

/// One pixel for each corner. Black and white are the heights that are returned.
fn height_png(terrain: &Terrain) -> (io::Result<Vec<u8>>, [f64; 2]) {
    let Rect { end, .. } = terrain.corners();
    let elevations =
        || (0..end.y).rev().flat_map(|y| terrain.row(y).flatten()).map(|corner| corner.elevation());
    let low = elevations().min().unwrap_or(0);
    // A whole number of greys to a step, so that importing it gives every height back.
    let greys = (i32::from(u16::MAX) / (elevations().max().unwrap_or(0) - low).max(1)).max(1);
    let pixels = elevations().map(|steps| ((steps - low) * greys).min(u16::MAX.into()) as u16);
    let heights = [0.0, f64::from(u16::MAX) / f64::from(greys)]
        .map(|above| (f64::from(low) + above) * terrain.layout().step());
    (Picture::encode_grey([end.x.into(), end.y.into()], pixels), heights)
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Data(path.into(), cause)
}

impl Session {
    /// Writes what an engine needs to draw a map.
    pub fn bake_terrain(&self, params: &BakeParams, access: &Access) -> Result<Baked, Error> {
        let (_, terrain) = self.map(params.id.as_deref())?;
        access.permit(&params.path)?;
        let (layout, art) = (
            terrain.layout(),
            params.art.load(&terrain.settings().textures, self.files.confinement())?,
        );
        let (colour, (height, heights)) =
            (picture(terrain, &art.colour, params.pixels)?, height_png(terrain));
        let facts = json!({
            "version": 1,
            "tiles": layout.tiles,
            "tile_size": layout.tile_size,
            "origin": layout.origin.to_array(),
            "metres_per_unit": self.world.space().metres_per_unit,
            "textures": terrain.settings().textures,
            "texels_per_tile": terrain.texels_per_tile(),
            "cell": art.colour.cell(),
            "heights": heights,
        });
        let atlases = [
            ("atlas.png", Some(&art.colour)),
            ("normal.png", art.normal.as_ref()),
            ("roughness.png", art.roughness.as_ref()),
        ];
        let files = atlases
            .into_iter()
            .filter_map(|(name, atlas)| Some((name, png(&atlas?.levels()[0]))))
            .chain([
                ("index.png", index_png(terrain)),
                ("height.png", height),
                ("colour.png", png(&colour)),
                ("terrain.json", Ok(format!("{facts:#}\n").into())),
                ("terrain.glsl", Ok(SHADER.into())),
            ]);
        let files = files
            .map(|(name, bytes)| Ok((params.path.join(name), bytes.map_err(at(&params.path))?)));
        let written = self.files.write_derived(files.collect::<Result<_, Error>>()?)?;
        Ok(Baked { revision: self.revision, written, generated: art.generated, omitted: 0 })
    }

    /// Writes a map as a textured mesh, or as a map of another kind.
    pub fn export_terrain(&self, params: &ExportParams, access: &Access) -> Result<Baked, Error> {
        let ((id, terrain), path) = (self.map(params.id.as_deref())?, &params.path);
        access.permit(path)?;
        let kind = Export::named_by(path).map_err(unsupported(path))?;
        let doodads =
            self.world.children(id).filter_map(|it| self.world.object(it)?.instances.as_ref());
        let omitted = doodads.filter(|_| kind != Export::Native).map(|all| all.count()).sum();
        let (bytes, generated) = match kind {
            Export::Mesh => {
                let art =
                    params.art.load(&terrain.settings().textures, self.files.confinement())?;
                let texture =
                    png(&picture(terrain, &art.colour, params.pixels)?).map_err(at(path))?;
                let metres_per_unit = self.settings.metres_per_unit(self.world.space());
                (Export::mesh(terrain, metres_per_unit, &texture), art.generated)
            }
            kind => (
                self.files.converted(&self.world, id, kind).map_err(unsupported(path))?,
                Vec::new(),
            ),
        };
        Ok(Baked {
            revision: self.revision,
            written: self.files.write_derived(vec![(path.clone(), bytes)])?,
            generated,
            omitted,
        })
    }
}
