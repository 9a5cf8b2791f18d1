//! The art for a palette: the user's where there is some, and otherwise generated.

use std::path::{Path, PathBuf};

use levelwright_formats::{Confinement, Picture};
use levelwright_terrain::art::{Atlas, Encoding, Image, Sheet};
use levelwright_world::World;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::Error;

/// Each kind of image beside the colours, with the value of a texture that has none.
const MAPS: [(&str, [u8; 4]); 2] = [(".normal", [128, 128, 255, 255]), (".roughness", [255; 4])];

/// Where terrain gets its art.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TilesetParams {
    /// A folder of art for tile terrain: for each texture, ID.png in Warcraft's layout or ID.tiling.png, and perhaps
    /// ID.normal.png and ID.roughness.png laid out likewise. What it lacks is generated
    #[arg(long, value_name = "FOLDER")]
    pub tileset: Option<PathBuf>,
    /// The side of a tile in terrain's atlas: a power of two from 8 to 256 [default: the art's own, or 64]
    #[arg(long, value_name = "PIXELS")]
    pub cell: Option<u32>,
}

/// The atlases of one palette.
pub struct Tileset {
    /// With the masks in its alpha.
    pub colour: Atlas,
    /// If any texture has normals.
    pub normal: Option<Atlas>,
    /// If any has roughness.
    pub roughness: Option<Atlas>,
    /// The textures whose colours were generated.
    pub generated: Vec<String>,
}

struct Source {
    path: PathBuf,
    image: Image,
    is_tiling: bool,
}

impl Source {
    fn cell(&self) -> u32 {
        self.image.size()[1] / if self.is_tiling { 1 } else { 4 }
    }

    fn sheet(&self, cell: u32, encoding: Encoding) -> Result<Sheet, Error> {
        let make = if self.is_tiling { Sheet::from_tiling } else { Sheet::from_layout };
        make(&self.image, cell, encoding)
            .map_err(|error| Error::Invalid(format!("{}: {error}", self.path.display())))
    }
}

fn is_art(path: &Path, textures: &[String]) -> bool {
    let (name, suffixes) =
        (path.file_name().unwrap_or_default(), ["", ".tiling", MAPS[0].0, MAPS[1].0]);
    textures
        .iter()
        .any(|id| suffixes.iter().any(|it| name.eq_ignore_ascii_case(format!("{id}{it}.png"))))
}

impl TilesetParams {
    /// Fails if writing `output` would replace art of the world's terrain.
    pub fn protect(
        &self,
        output: &Path,
        world: &World,
        confinement: &Confinement,
    ) -> Result<(), Error> {
        let is_used =
            |path: &&PathBuf| world.terrains().any(|(_, it)| is_art(path, &it.settings().textures));
        let resolved = |path: &Path| confinement.admit(path).ok().flatten();
        match self
            .listed(confinement)?
            .iter()
            .filter(is_used)
            .any(|it| resolved(it) == resolved(output))
        {
            true => Err(Error::Invalid(format!("{} is art of the tileset", output.display()))),
            false => Ok(()),
        }
    }

    /// Reads or generates the art for `textures`.
    pub fn load(&self, textures: &[String], confinement: &Confinement) -> Result<Tileset, Error> {
        let listed = self.listed(confinement)?;
        let read = |id: &str, suffix: &str, is_tiling: bool| -> Result<_, Error> {
            let name = format!("{id}{suffix}.png");
            let found = listed
                .iter()
                .find(|path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(&name)));
            let Some(path) = found else { return Ok(None) };
            let image = Picture::read(path, confinement)?.to_image();
            let [width, height] = image.size();
            // A square with no holes cannot be masks.
            let is_plain = || width == height && image.pixels().iter().all(|it| it[3] == u8::MAX);
            let is_tiling = is_tiling || (suffix.is_empty() && is_plain());
            Ok(Some(Source { path: path.clone(), image, is_tiling }))
        };
        let colours = textures.iter().map(|id| {
            read(id, "", false)?.map_or_else(|| read(id, ".tiling", true), |sheet| Ok(Some(sheet)))
        });
        let colours = colours.collect::<Result<Vec<_>, _>>()?;
        if let Some(folder) =
            self.tileset.as_ref().filter(|_| !listed.iter().any(|it| is_art(it, textures)))
        {
            let (folder, id) = (folder.display(), textures.first().map_or("", |id| id));
            return Err(Error::Invalid(format!(
                "{folder} has no art for this map, such as {id}.png or {id}.tiling.png"
            )));
        }
        // Every graphics adapter takes an atlas of 8192 pixels a side.
        let largest = if textures.len() > 32 { 128 } else { 256 };
        let own =
            colours.iter().map(|source| source.as_ref().map_or(Sheet::CELL, Source::cell)).max();
        let cell = self.cell.unwrap_or(own.unwrap_or(0).next_power_of_two().clamp(8, largest));
        let sheets = textures.iter().zip(&colours).map(|(id, source)| match source {
            Some(source) => source.sheet(cell, Encoding::Srgb),
            None => Ok(Sheet::generated(id, cell)?),
        });
        let colour = Atlas::new(&sheets.collect::<Result<Vec<_>, _>>()?, Encoding::Srgb)?;
        let [normal, roughness] = MAPS.map(|(suffix, plain)| -> Result<_, Error> {
            let sheets = textures.iter().zip(&colours).map(|(id, colour)| {
                let source =
                    read(id, suffix, colour.as_ref().is_none_or(|colour| colour.is_tiling))?;
                source.map(|source| source.sheet(cell, Encoding::Linear)).transpose()
            });
            let sheets = sheets.collect::<Result<Vec<_>, _>>()?;
            if sheets.iter().all(Option::is_none) {
                return Ok(None);
            }
            let plain = Sheet::plain(plain, cell)?;
            let sheets = Vec::from_iter(
                sheets.into_iter().map(|sheet| sheet.unwrap_or_else(|| plain.clone())),
            );
            Ok(Some(Atlas::new(&sheets, Encoding::Linear)?))
        });
        let generated = textures
            .iter()
            .zip(&colours)
            .filter(|(_, source)| source.is_none())
            .map(|(id, _)| id.clone());
        Ok(Tileset {
            colour,
            normal: normal?,
            roughness: roughness?,
            generated: generated.collect(),
        })
    }

    /// An id is only ever compared with these, so that it cannot lead out of the folder.
    fn listed(&self, confinement: &Confinement) -> Result<Vec<PathBuf>, Error> {
        let Some(folder) = &self.tileset else { return Ok(Vec::new()) };
        confinement.admit(folder).ok().flatten().ok_or_else(|| Error::Forbidden(folder.clone()))?;
        let listed =
            folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut listed: Vec<PathBuf> =
            listed.map_err(|cause| Error::Data(folder.clone(), cause))?;
        listed.sort();
        Ok(listed)
    }
}
