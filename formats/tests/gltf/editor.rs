//! Opens, edits and saves levels as the command does.

use std::{
    fs,
    hash::{DefaultHasher, Hasher},
    path::PathBuf,
    sync::Arc,
};

use glam::DVec3;
use levelwright_formats::{Files, Refusal};
use levelwright_world::{
    Edit, Geometry, LevelId, Mesh, MeshId, Object, ObjectId, Place, Seat, Target, Transform, World,
};
use tempfile::TempDir;

use crate::fixture::{Form, Gltf, TRIANGLE};

pub struct Editor {
    pub folder: TempDir,
    pub paths: Vec<PathBuf>,
    pub world: World,
    pub files: Files,
}

impl Editor {
    pub fn open(folder: TempDir, paths: Vec<PathBuf>) -> Self {
        let (world, files) = Files::open(&paths).unwrap_or_else(|error| panic!("{error}"));
        Self { folder, paths, world, files }
    }

    /// The levels are called `level0`, `level1` and so on.
    pub fn of(levels: &[(&Gltf, Form)]) -> Self {
        let folder = TempDir::new().unwrap();
        let paths = levels.iter().enumerate();
        let paths =
            paths.map(|(at, (gltf, form))| gltf.write(folder.path(), &format!("level{at}"), *form));
        let paths = paths.collect();
        Self::open(folder, paths)
    }

    pub fn glb(gltf: &Gltf) -> Self {
        Self::of(&[(gltf, Form::Glb)])
    }

    /// Opens `level.gltf` after `prepare` has put other files beside it.
    pub fn beside(level: impl AsRef<[u8]>, prepare: impl FnOnce(&std::path::Path)) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("in/level.gltf");
        fs::create_dir(folder.path().join("in")).unwrap();
        fs::write(&path, level).unwrap();
        prepare(path.parent().unwrap());
        Self::open(folder, vec![path])
    }

    /// What the levels' own files hold.
    pub fn contents(&self) -> Vec<Vec<u8>> {
        self.paths.iter().map(|path| fs::read(path).unwrap()).collect()
    }

    pub fn object(&self, id: u32) -> &Object {
        self.world.object(ObjectId(id)).unwrap()
    }

    pub fn mesh_of(&self, id: u32) -> &Mesh {
        self.world.mesh(self.object(id).mesh.unwrap()).unwrap()
    }

    pub fn geometry_of(&self, id: u32) -> &Geometry {
        self.mesh_of(id).geometry.as_ref().unwrap()
    }

    /// A double-sided triangle with this material.
    pub fn add_mesh(&mut self, material: &str) -> MeshId {
        let (positions, triangles) = (TRIANGLE.map(Into::into).to_vec(), vec![[0, 1, 2]]);
        self.world
            .add_mesh(Mesh::new("New", positions.into(), triangles.into(), material, true).unwrap())
    }

    pub fn refusal(&self, edit: Edit) -> Option<Refusal> {
        self.files.refusal(&self.world, &edit)
    }

    /// Gives the inverse, or nothing if the files or the world refuse the edit.
    pub fn attempt(&mut self, edit: Edit) -> Option<Edit> {
        let is_refused = self.files.refusal(&self.world, &edit).is_some();
        (!is_refused).then(|| self.world.apply(edit).ok()).flatten().map(|done| done.inverse)
    }

    pub fn apply(&mut self, edit: Edit) -> Edit {
        assert_eq!(self.refusal(edit.clone()), None);
        self.world.apply(edit).unwrap().inverse
    }

    /// An edit that sets the height of an object.
    pub fn raise(&self, id: u32, height: f32) -> Edit {
        let mut transform = self.object(id).transform;
        match &mut transform {
            Transform::Trs { translation, .. } => translation.y = height.into(),
            Transform::Matrix(matrix) => matrix.translation.y = height.into(),
        }
        Edit::SetTransform(ObjectId(id), transform)
    }

    /// An edit that sets the height of an instance.
    pub fn raise_instance(&self, id: u32, slot: u32, height: f32) -> Edit {
        let mut instance = self.object(id).instances.as_ref().unwrap().get(slot);
        instance.translation.y = height;
        Edit::SetInstance(ObjectId(id), slot, instance)
    }

    pub fn send(&self, id: u32, place: Place) -> Edit {
        Edit::Reparent(ObjectId(id), place, self.object(id).transform)
    }

    /// An edit that adds a copy of an instanced object with only some of its instances.
    pub fn split(&self, id: u32, slots: &[u32], place: Place) -> Edit {
        let source = self.object(id);
        let instances = source.instances.as_ref().unwrap().only(slots.iter().copied());
        let copy_of = source.copy_of.or(Some(ObjectId(id)));
        let instances = Some(Arc::new(instances));
        add(Object { place, instances, copy_of, ..source.clone() })
    }

    /// Saves, and checks that the outputs hold the world.
    pub fn save_to(&self, outputs: &[PathBuf]) -> Vec<PathBuf> {
        let written =
            self.files.save(&self.world, outputs).unwrap_or_else(|error| panic!("{error}"));
        let (reopened, _) = Files::open(outputs).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(summary(&reopened), summary(&self.world));
        written
    }

    /// Saves into a folder of this name, and gives the levels' paths there.
    pub fn save_into(&self, name: &str) -> Vec<PathBuf> {
        let outputs = self.paths.iter().enumerate().map(|(at, path)| {
            self.folder.path().join(format!("{name}/{at}")).join(path.file_name().unwrap())
        });
        let outputs: Vec<_> = outputs.collect();
        self.save_to(&outputs);
        outputs
    }

    /// Saves in place, and opens the files again.
    pub fn commit(&mut self) -> Vec<Gltf> {
        self.save_to(&self.paths);
        (self.world, self.files) = Files::open(&self.paths).unwrap();
        self.paths.iter().map(|path| Gltf::load(path)).collect()
    }
}

pub fn root_of(level: u32) -> Place {
    Place::Root { level: LevelId(level), scenes: [0].into_iter().collect() }
}

pub fn target(object: u32, slot: Option<u32>) -> Target {
    Target { object: ObjectId(object), slot }
}

pub fn add(object: Object) -> Edit {
    Edit::Add(Box::new(object))
}

pub fn remove(object: u32, slot: Option<u32>) -> Edit {
    Edit::SetPresent(target(object, slot), false)
}

pub fn seat(object: u32, slot: Option<u32>, offset: f64) -> Edit {
    let seat = Seat { offset: Some(offset), up: Some(DVec3::Y), ..Seat::default() };
    Edit::SetSeat(target(object, slot), seat)
}

/// All that a world says, without the ids and slots that saving may change.
pub fn summary(world: &World) -> Vec<String> {
    let mut lines = Vec::new();
    for id in world.roots().flat_map(|root| world.subtree(root)) {
        let object = world.object(id).unwrap();
        if *object == (Object { rank: object.rank, ..Object::new("", object.place.clone()) })
            && world.subtree(id).count() == 1
        {
            continue;
        }
        let record = object.record.as_deref().cloned().unwrap_or_default();
        let instances = object.instances.as_ref().map(|all| {
            Vec::from_iter(all.present().map(|slot| (all.get(slot), record.instances.get(&slot))))
        });
        let drawn = object.mesh.filter(|_| instances.as_ref().is_none_or(|all| !all.is_empty()));
        let mesh = drawn.and_then(|mesh| world.mesh(mesh)).map(|mesh| {
            let shape = mesh.geometry.as_ref().map(|geometry| {
                let mut hasher = DefaultHasher::new();
                hasher.write(bytemuck::cast_slice(&geometry.positions));
                hasher.write(bytemuck::cast_slice(&geometry.triangles));
                (hasher.finish(), &geometry.sections)
            });
            (&mesh.name, shape.ok())
        });
        let path = Vec::from_iter(world.lineage(id).map(|(_, object)| &object.name));
        let own = (
            object.transform,
            object.flags,
            &record.id,
            &record.seat,
            &record.class,
            &record.properties,
        );
        let instances = instances.unwrap_or_default();
        lines.push(format!("{:?} {path:?} {own:?} {mesh:?} {instances:?}", world.level_of(id)));
    }
    lines.sort();
    lines
}
