//! New files from a terrain.

use std::path::Path;

use levelwright_terrain::Terrain;
use levelwright_world::{ObjectId, World};

use super::{Compared, Maps, Storage, mesh, native, warcraft::TerrainFile};
use crate::{Files, Refusal, disk};

const NO_SUCH_KIND: Refusal =
    Refusal::Unsupported("a terrain can be written as a .lwmap, .w3e or .glb file");

/// A kind of file that a terrain can be written to afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// Our own map file.
    Native,
    /// war3map.w3e, which holds no doodads.
    Warcraft,
    /// A textured mesh; see [`Export::mesh`].
    Mesh,
}

impl Export {
    /// By the name's extension: .w3e and .glb say so, and our own file may have any name that does not
    /// promise something else.
    pub fn for_name(name: &Path) -> Result<Self, Refusal> {
        let is = |extension: &str| disk::has_extension(name, extension);
        match () {
            () if is("w3e") => Ok(Self::Warcraft),
            () if is("glb") => Ok(Self::Mesh),
            () if ["gltf", "w3x", "w3m", "doo", "png"].into_iter().any(is) => Err(NO_SUCH_KIND),
            () => Ok(Self::Native),
        }
    }

    /// The same for a conversion, where any other extension names a format that is not written.
    pub fn named_by(name: &Path) -> Result<Self, Refusal> {
        let kind = Self::for_name(name)?;
        let is_said = kind != Self::Native || disk::has_extension(name, native::EXTENSION);
        is_said.then_some(kind).ok_or(NO_SUCH_KIND)
    }

    /// The bytes of a new map with no doodads.
    pub fn map(self, terrain: &Terrain, metres_per_unit: f64) -> Result<Vec<u8>, Refusal> {
        match self {
            Self::Native => {
                native::check(terrain.settings(), std::iter::empty())?;
                Ok(native::write(terrain, std::iter::empty(), metres_per_unit, None).into())
            }
            Self::Warcraft => TerrainFile::create(terrain, None),
            Self::Mesh => Err(Refusal::Unsupported("a map is a .lwmap or .w3e file")),
        }
    }

    /// The bytes of a .glb file in metres with Y up. `png` covers the whole map, north at its top.
    pub fn mesh(terrain: &Terrain, metres_per_unit: f64, png: &[u8]) -> Vec<u8> {
        mesh::write(terrain, metres_per_unit, png)
    }
}

impl Files {
    /// The bytes of a map that holds the terrain of `object`: with its level's doodads if it is our
    /// own kind, and with all that its file holds if it was read from Warcraft's and stays so.
    pub fn converted(
        &self,
        world: &World,
        object: ObjectId,
        to: Export,
    ) -> Result<Vec<u8>, Refusal> {
        let maps = self.read_as::<Maps>();
        let found =
            maps.and_then(|maps| Some((Compared { maps, world }, maps.document_of(object)?)));
        let (compared, document) = found.ok_or(Refusal::Unsupported("it is no map"))?;
        compared.maps.check_state(world, object)?;
        let (terrain, doodads, unit) =
            (compared.terrain(document), compared.doodads(document), document.map.metres_per_unit);
        let scenery = document.map.scenery.as_ref();
        match (to, &document.storage) {
            (Export::Native, _) => {
                Ok(native::write(terrain, doodads.iter().map(|kept| &kept.doodad), unit, scenery)
                    .into())
            }
            (Export::Warcraft, Storage::Warcraft(stored)) => {
                Ok(stored.patched(&document.map, terrain, &doodads).0.into())
            }
            (Export::Warcraft, _) => TerrainFile::create(terrain, scenery),
            _ => to.map(terrain, unit),
        }
    }
}
