//! Maps of tile terrain with doodads: Warcraft III's, and our own.

mod doodad;
mod export;
mod look;
mod mesh;
mod native;
mod refusal;
mod warcraft;

use std::path::{Path, PathBuf};

use bytes::Bytes;
use glam::DVec3;
use levelwright_terrain::Terrain;
use levelwright_world::{
    Class, Classes, Edit, Level, LevelId, MeshId, Object, ObjectId, Place, Space, World,
};

use self::doodad::{Doodad, Herds, Kept};
pub use self::{
    export::Export,
    warcraft::{is_map_folder_or_archive, terrain_file},
};
use crate::{
    ReadError, Refusal, WriteError,
    disk::{Confinement, Seen},
    format::{Difference, Format, Kind, Output, Rendered, Source, unless_own},
    look::Looks,
    snapshot::is_same_object,
};

pub const NATIVE: Kind =
    Kind { name: "Levelwright map", recognises: native::recognises, begin: Maps::begin };
pub const WARCRAFT: Kind =
    Kind { name: "Warcraft III", recognises: warcraft::recognises, begin: Maps::begin };

/// What every kind of map file holds.
struct Map {
    terrain: Terrain,
    doodads: Vec<Doodad>,
    metres_per_unit: f64,
    /// What Warcraft draws it with, if it came from there.
    scenery: Option<warcraft::Scenery>,
}

/// What is wrong with a file, and where.
struct Flaw {
    place: String,
    problem: String,
    offset: Option<usize>,
}

impl Flaw {
    fn in_file(self, path: &Path) -> ReadError {
        let Self { place, problem, offset } = self;
        ReadError::Malformed { path: path.into(), place, problem, offset }
    }
}

enum Storage {
    Native(Bytes),
    Warcraft(Box<warcraft::Stored>),
}

/// One level as it was read.
struct Document {
    map: Map,
    storage: Storage,
    /// The object that has its terrain. Those of its doodads follow.
    object: ObjectId,
    herds: Herds,
}

pub struct Maps {
    documents: Vec<Document>,
    as_read: World,
    confinement: Confinement,
}

impl Maps {
    fn begin(confinement: Confinement) -> Box<dyn Format> {
        Box::new(Self { documents: Vec::new(), as_read: new_world(1.0), confinement })
    }

    fn document(&self, level: LevelId) -> &Document {
        &self.documents[level.0 as usize]
    }

    fn document_of(&self, object: ObjectId) -> Option<&Document> {
        Some(self.document(self.as_read.level_of(object)?.0))
    }
}

fn new_world(metres_per_unit: f64) -> World {
    let mut world = World::new(Space { up: DVec3::Z, metres_per_unit });
    let classes = [
        (Classes::TERRAIN, Classes::OBJECT),
        (Classes::DOODAD, Classes::INSTANCED_MESH),
        (Classes::FIXED_DOODAD, Classes::DOODAD),
    ];
    for (name, parent) in classes {
        let class =
            Class { name: name.into(), parent: Some(parent.into()), defaults: Default::default() };
        world.declare_class(class).expect("each is new, and follows its parent");
    }
    world
}

impl Format for Maps {
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError> {
        let (map, storage, parts) = if native::recognises(&source.bytes) {
            let map = native::read(&source.bytes).map_err(|flaw| flaw.in_file(source.file))?;
            (map, Storage::Native(source.bytes), Vec::new())
        } else {
            let (map, stored, parts) = warcraft::read(&source, &self.confinement)?;
            (map, Storage::Warcraft(Box::new(stored)), parts)
        };
        if self.documents.is_empty() {
            self.as_read = new_world(map.metres_per_unit);
        }
        let (world, name) = (&mut self.as_read, source.path.display().to_string());
        let level = world.add_level(Level { name, scenes: vec![String::new()], default_scene: 0 });
        let (object, place) =
            (world.next_object_id(), Place::Root { level, scenes: [0][..].into() });
        let mut objects =
            vec![Object { class: Some(Classes::TERRAIN.into()), ..Object::new("Terrain", place) }];
        let herds = Herds::gather(&map, world, &mut objects);
        (world.add_objects(objects).and_then(|()| world.add_terrain(object, map.terrain.clone())))
            .expect("the level, the meshes and the parents have just been added");
        self.documents.push(Document { map, storage, object, herds });
        Ok(parts)
    }

    fn as_read(&self) -> &World {
        &self.as_read
    }

    fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        let (level, _) = self.as_read.level_of(object)?;
        Some((level, object.0 - self.document(level).object.0))
    }

    fn meshes(&self, _: LevelId) -> Vec<MeshId> {
        Vec::new()
    }

    fn stored(&self, _: LevelId, value: f64) -> f64 {
        f64::from(value as f32)
    }

    fn admits(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        self.check(world, edit)
    }

    fn compare<'a>(&'a self, world: &'a World) -> Box<dyn Difference + 'a> {
        Box::new(Compared { maps: self, world })
    }

    fn dependencies(&self) -> Vec<(&Seen, Option<&[u8]>)> {
        let missing = self.documents.iter().filter_map(|document| match &document.storage {
            Storage::Warcraft(stored) => stored.missing.as_ref(),
            Storage::Native(_) => None,
        });
        missing.map(|seen| (seen, None)).collect()
    }

    fn looks(&self) -> &dyn Looks {
        self
    }

    fn right_extension(&self, level: LevelId, name: &Path) -> Option<&'static str> {
        match self.document(level).storage {
            Storage::Native(_) => unless_own(name, &[native::EXTENSION]),
            Storage::Warcraft(_) => unless_own(name, &["w3e", "w3x", "w3m", "doo"]),
        }
    }
}

struct Compared<'a> {
    maps: &'a Maps,
    world: &'a World,
}

impl Compared<'_> {
    fn terrain<'a>(&'a self, document: &'a Document) -> &'a Terrain {
        self.world.terrain(document.object).unwrap_or(&document.map.terrain)
    }

    fn doodads(&self, document: &Document) -> Vec<Kept> {
        document.herds.now(&document.map.doodads, self.world)
    }

    /// The first object of the level that differs in a way that no map can hold, and why.
    fn misfit(&self, level: LevelId) -> Option<(String, Refusal)> {
        let ids = (0..self.world.next_object_id().0).map(ObjectId);
        ids.filter(|&id| self.world.level_of(id).is_some_and(|(own, _)| own == level)).find_map(
            |id| {
                let object = self.world.object(id)?;
                let refusal = match self.maps.as_read.object(id) {
                    None if !self.world.is_present(id) => return None,
                    Some(old)
                        if is_same_object(
                            &Object { instances: object.instances.clone(), ..old.clone() },
                            object,
                        ) =>
                    {
                        self.maps.check_state(self.world, id).err()?
                    }
                    _ => refusal::ONLY_TERRAIN_AND_DOODADS,
                };
                Some((object.name.to_string(), refusal))
            },
        )
    }
}

impl Difference for Compared<'_> {
    fn is_changed(&self, level: LevelId) -> bool {
        let document = self.maps.document(level);
        *self.terrain(document) != document.map.terrain
            || !Kept::are_as_read(&self.doodads(document), &document.map.doodads)
            || self.misfit(level).is_some()
    }

    fn file_for(&self, level: LevelId, name: &Path) -> Result<PathBuf, WriteError> {
        match &self.maps.document(level).storage {
            Storage::Native(_) => Ok(name.into()),
            Storage::Warcraft(stored) => {
                Ok(stored.destination(name, self.is_changed(level))?.file(name))
            }
        }
    }

    fn rendered(
        &self,
        level: LevelId,
        name: &Path,
        output: &Output,
    ) -> Result<Rendered, WriteError> {
        if let Some((object, refusal)) = self.misfit(level) {
            return Err(WriteError::Refused { path: name.into(), object, refusal });
        }
        let (document, is_changed) = (self.maps.document(level), self.is_changed(level));
        let (terrain, doodads) = (self.terrain(document), self.doodads(document));
        match &document.storage {
            Storage::Native(bytes) if !is_changed => {
                Ok(Rendered { bytes: bytes.clone(), ..Rendered::default() })
            }
            Storage::Native(old) => {
                let doodads = doodads.iter().map(|kept| &kept.doodad);
                let text = native::write(
                    terrain,
                    doodads,
                    document.map.metres_per_unit,
                    document.map.scenery.as_ref(),
                );
                Ok(Rendered { bytes: native::in_style_of(old, text), ..Rendered::default() })
            }
            Storage::Warcraft(stored) => {
                let patched = stored.patched(&document.map, terrain, &doodads);
                stored.rendered(
                    patched,
                    name,
                    stored.destination(name, is_changed)?,
                    output,
                    &self.maps.confinement,
                )
            }
        }
    }
}
