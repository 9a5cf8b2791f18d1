//! The scene that Godot's importer makes of a model, given the .import file beside it.

mod names;
mod shapes;

use std::path::Path;

use glam::{Affine3A, Vec3};
use hashbrown::{HashMap, HashSet};
use levelwright_world::{Flags, Object, ObjectId};
use serde_json::Value as Json;

use self::names::{Names, without_suffix};
use super::{Builder, Marks, Node, Tree, setup::Base};
use crate::{
    Refusal,
    gltf::Model,
    godot::{
        file::stem,
        stock::ShapeId,
        syntax::{Dictionary, Settings, Tag, child_path, spell},
    },
};

/// What an .import file says.
struct Import<'a> {
    params: Dictionary<'a>,
    /// The settings of single nodes, meshes and materials.
    parts: HashMap<(&'static str, String), Dictionary<'a>>,
}

impl<'a> Import<'a> {
    fn new(file: Option<&'a crate::godot::file::File>) -> Self {
        let sections = file.into_iter().flat_map(|file| file.entries(Tag::Other));
        let params = sections.flat_map(|(_, entry)| entry.properties());
        let params = Dictionary(params.map(|(key, value)| (key.into(), value)).collect());
        let all = params.setting("_subresources").map(|it| it.dictionary()).unwrap_or_default();
        let parts = ["nodes", "meshes", "materials"].into_iter().flat_map(|kind| {
            let named = all.setting(kind).into_iter().flat_map(|it| it.dictionary().0);
            named.map(move |(name, it)| ((kind, name.into()), it.dictionary()))
        });
        Self { parts: parts.collect(), params }
    }

    fn of(&self, kind: &'static str, name: &str) -> &Dictionary<'a> {
        static NONE: Dictionary<'static> = Dictionary(Vec::new());
        self.parts.get(&(kind, name.into())).unwrap_or(&NONE)
    }

    /// What is baked into meshes and positions, and what is left to the root.
    fn scales(&self) -> (f32, f32) {
        let scale = Some(self.params.number("nodes/root_scale", 1.0)).filter(|it| it.is_normal());
        let scale = scale.unwrap_or(1.0);
        if self.params.flag("nodes/apply_root_scale", true) { (scale, 1.0) } else { (1.0, scale) }
    }

    fn root(&self) -> Base {
        let class = Some(self.params.string("nodes/root_type")).filter(|it| !it.is_empty());
        let is_scripted = self.params.setting("nodes/root_script").is_some_and(|it| !it.is_null());
        Base { is_scripted, ..Base::of(&class.unwrap_or("Node3D".into())) }
    }
}

impl Builder {
    pub(super) fn import_wavefront(&mut self, path: &Path) -> Result<Tree, String> {
        let (mut groups, file) =
            (self.stock.wavefront_groups(path)?, self.stock.project.import_settings(path));
        let import = Import::new(file.as_deref());
        let (baked, left) = import.scales();
        groups.iter_mut().flat_map(|it| &mut it.surface.positions).for_each(|at| *at *= baked);
        let root = Node::new("", None, self.setups.add(import.root()));
        let mut nodes = vec![Node { transform: Affine3A::from_scale(Vec3::splat(left)), ..root }];
        let mut groups = groups.into_iter().peekable();
        while let Some(name) = groups.peek().map(|first| first.object.clone()) {
            let own = std::iter::from_fn(|| groups.next_if(|group| group.object == name)).collect();
            let shape = self.stock.wavefront_shape(path, &name, own);
            let base =
                Base { shape: Some(self.stock.add_shape(shape)), ..Base::of("MeshInstance3D") };
            nodes.push(Node::new(&spell::node_name(&name), Some(0), self.setups.add(base)));
        }
        Ok(Tree { nodes, ..Tree::default() })
    }

    pub(super) fn import_gltf(&mut self, path: &Path) -> Result<Tree, String> {
        let project = &self.stock.project;
        let in_it = |why: String| format!("{}: {why}", project.name(path));
        let folder = crate::disk::folder_of(path).map_err(|error| in_it(error.to_string()))?;
        let model =
            Model::read(project.bytes(path)?, folder, &project.confinement).map_err(in_it)?;
        if model.uses("EXT_mesh_gpu_instancing") {
            return Err(in_it("Godot does not import EXT_mesh_gpu_instancing".into()));
        }
        let file = project.import_settings(path);
        let import = Import::new(file.as_deref());
        // Godot gives an old .import file the oldest rules, and a new model the newest.
        let version =
            import.params.count("gltf/naming_version", if file.is_some() { 0 } else { 2 });
        let joints = model.elements("skins").flat_map(|skin| joints_of(&skin)).collect();
        let mut names = Names::new(&model, &stem(path), version, &joints);
        let shapes = shapes::add(&mut self.stock, &model, path, &import, &mut names);
        let number = self.stock.models.len();
        let (nodes, paths, skeletons) = Default::default();
        let mut importer = Importer {
            builder: self,
            model: &model,
            number,
            import: &import,
            names,
            shapes,
            joints,
            nodes,
            paths,
            skeletons,
        };
        importer.add_all();
        let tree = Tree { nodes: importer.nodes, ..Tree::default() };
        self.stock.models.push(model);
        Ok(tree)
    }
}

fn joints_of(skin: &Json) -> Vec<u32> {
    skin["joints"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| Some(it.as_u64()? as u32))
        .collect()
}

struct Importer<'a> {
    builder: &'a mut Builder,
    model: &'a Model,
    /// The model's, in the stock.
    number: usize,
    import: &'a Import<'a>,
    names: Names,
    /// By the model's mesh, each with the name that Godot gives it.
    shapes: Vec<(ShapeId, String)>,
    joints: HashSet<u32>,
    nodes: Vec<Node>,
    /// By node.
    paths: Vec<String>,
    /// By the node that it hangs under.
    skeletons: HashMap<u32, u32>,
}

impl Importer<'_> {
    fn add(&mut self, name: &str, parent: Option<u32>, base: Base) -> u32 {
        let above =
            parent.map(|parent| (&self.paths[parent as usize], self.nodes[parent as usize].marks));
        let marks = above.map_or(Marks::empty(), |(_, marks)| marks & Marks::UNNAMED);
        self.paths.push(above.map_or(".".into(), |(path, _)| child_path(path, name)));
        self.nodes.push(Node { marks, ..Node::new(name, parent, self.builder.setups.add(base)) });
        self.nodes.len() as u32 - 1
    }

    fn add_all(&mut self) {
        let world = self.model.world();
        let in_order = |ids: &mut dyn Iterator<Item = ObjectId>, parent: u32| {
            let mut all =
                Vec::from_iter(ids.filter_map(|id| Some((id, world.object(id)?, parent))));
            all.sort_by_key(|(_, object, _)| std::cmp::Reverse(object.rank));
            all
        };
        let scene = world.levels()[0].default_scene;
        let is_shown =
            |&root: &ObjectId| world.level_of(root).is_some_and(|(_, it)| it.contains(&scene));
        let single = world.object(ObjectId(0)).filter(|_| self.model.uses("GODOT_single_root"));
        let mut pending = match single {
            Some(root) => {
                let base = Base {
                    is_scripted: self.import.root().is_scripted,
                    ..self.base(ObjectId(0), root, "")
                };
                self.add("", None, base);
                self.nodes[0].transform = self.transform(root);
                in_order(&mut world.children(ObjectId(0)), 0)
            }
            None => {
                self.add("", None, self.import.root());
                in_order(&mut world.roots().filter(is_shown), 0)
            }
        };
        self.nodes[0].transform =
            Affine3A::from_scale(Vec3::splat(self.import.scales().1)) * self.nodes[0].transform;
        let mut skinned = Vec::new();
        while let Some((id, object, parent)) = pending.pop() {
            if object.flags.contains(Flags::SKINNED) && world.children(id).next().is_none() {
                skinned.push((id, object, parent));
            } else if let Some(node) = self.add_object(id, object, parent) {
                pending.extend(in_order(&mut world.children(id), node));
            }
        }
        for (id, object, parent) in skinned {
            let skeleton = self.skeletons.get(&parent).or(self.skeletons.values().min()).copied();
            let node = self.add_object(id, object, skeleton.unwrap_or(parent));
            node.into_iter()
                .for_each(|node| self.nodes[node as usize].transform = Affine3A::IDENTITY);
        }
        if self.model.elements("animations").next().is_some()
            && self.import.params.flag("animation/import", true)
        {
            self.add("AnimationPlayer", Some(0), Base::of("AnimationPlayer"));
        }
    }

    fn transform(&self, object: &Object) -> Affine3A {
        let mut transform = object.transform.to_affine().as_affine3a();
        transform.translation *= self.import.scales().0;
        if transform.is_finite() { transform } else { Affine3A::ZERO }
    }

    /// `path` is the node's in the imported scene.
    fn base(&self, id: ObjectId, object: &Object, path: &str) -> Base {
        let (params, own) = (&self.import.params, self.import.of("nodes", &format!("PATH:{path}")));
        let class = match (object.mesh, object.class.as_deref()) {
            (Some(_), _) => "MeshInstance3D",
            (None, Some("Camera")) => "Camera3D",
            (None, Some("Light")) => "Light3D",
            (None, _) => "Node3D",
        };
        let mut base = Base {
            shape: object.mesh.map(|mesh| self.shapes[mesh.0 as usize].0),
            model_node: Some((self.number, id.0)),
            is_skinned: object.flags.contains(Flags::SKINNED),
            is_scripted: own.setting("node/script").is_some_and(|it| !it.is_null()),
            ..Base::of(class)
        };
        base.settings
            .extend(object.flags.contains(Flags::HIDDEN).then(|| ("visible", "false".into())));
        if object.mesh.is_some() {
            let gi_mode = [0, 1, 1, 2][params.count("meshes/light_baking", 1).min(3) as usize];
            for (key, value, default) in [
                ("layers", own.count("mesh_instance/layers", 1), 1),
                ("cast_shadow", own.count("mesh_instance/cast_shadow", 1), 1),
                ("gi_mode", gi_mode, 1),
                (
                    "visibility_range_begin",
                    own.number("mesh_instance/visibility_range_begin", 0.0).ceil() as u32,
                    0,
                ),
                (
                    "visibility_range_end",
                    own.number("mesh_instance/visibility_range_end", 0.0).ceil() as u32,
                    0,
                ),
            ] {
                base.settings.extend((value != default).then(|| (key, value.to_string())));
            }
        }
        if !params.string("import_script/path").is_empty() || self.model.uses("OMI_physics_body") {
            base.obstacle =
                Some(Refusal::Unsupported("a script or an extension changes its model on import"));
        }
        base
    }

    /// Gives the node that its children hang under; `None` if they are left out with it.
    fn add_object(&mut self, id: ObjectId, object: &Object, mut parent: u32) -> Option<u32> {
        let is_joint = self.joints.contains(&id.0);
        if is_joint && !self.nodes[parent as usize].marks.contains(Marks::UNNAMED) {
            let known = self.skeletons.get(&parent).copied();
            let skeleton = known
                .unwrap_or_else(|| self.add("Skeleton3D", Some(parent), Base::of("Skeleton3D")));
            parent = *self.skeletons.entry(parent).or_insert(skeleton);
        }
        let (name, role) = self.role(self.names.of_node(id.0), object)?;
        let path = child_path(&self.paths[parent as usize], &name);
        let own = self.import.of("nodes", &format!("PATH:{path}"));
        let role = match own.count("physics/body_type", 0) {
            _ if own.flag("import/skip_import", false) => return None,
            _ if role != Role::Plain || object.mesh.is_none() => role,
            _ if own.count("generate/navmesh", 0) == 2 => Role::Instead("NavigationRegion3D"),
            _ if !own.flag("generate/physics", false) => role,
            0 => Role::Solid,
            1 => Role::Within("RigidBody3D"),
            _ => Role::Instead("Area3D"),
        };
        let base = self.base(id, object, &path);
        let node = match role {
            Role::Plain | Role::Solid => self.add(&name, Some(parent), base.clone()),
            Role::Instead(class) | Role::Within(class) => {
                self.add(&name, Some(parent), Base::of(class))
            }
        };
        let transform = self.transform(object);
        let added = &mut self.nodes[node as usize];
        added.transform = transform;
        added.marks.set(Marks::DRIVEN, is_joint || object.flags.contains(Flags::ANIMATED));
        added.marks |= if is_joint { Marks::UNNAMED } else { Marks::empty() };
        let collider = |shape| Base { shape, ..Base::of("CollisionShape3D") };
        match role {
            Role::Solid => {
                let body = self.add("StaticBody3D", Some(node), Base::of("StaticBody3D"));
                self.add("CollisionShape3D", Some(body), collider(None));
            }
            Role::Instead("StaticBody3D" | "Area3D") => {
                _ = self.add("CollisionShape3D", Some(node), collider(base.shape))
            }
            Role::Within(_) => _ = self.add(&name, Some(node), base),
            _ => {}
        }
        Some(node)
    }

    /// What a suffix such as `-col` makes of a node, and its name without that.
    fn role(&self, name: &str, object: &Object) -> Option<(String, Role)> {
        let params = &self.import.params;
        let has_suffixes = params.flag("nodes/use_name_suffixes", true);
        if has_suffixes && without_suffix(name, &["noimp"]).is_some() {
            return None;
        }
        if !has_suffixes || !params.flag("nodes/use_node_type_suffixes", true) {
            return Some((name.into(), Role::Plain));
        }
        let of_mesh = |suffixes| without_suffix(name, suffixes).filter(|_| object.mesh.is_some());
        let is_free =
            |short: &String| !short.is_empty() && !self.names.is_child(short, object.parent());
        let if_free = |short| Some(short).filter(is_free).unwrap_or(name.into());
        let mesh_name = object.mesh.map_or("", |mesh| &self.shapes[mesh.0 as usize].1);
        Some(if let Some(short) = of_mesh(&["colonly", "convcolonly"]) {
            (short, Role::Instead("StaticBody3D"))
        } else if of_mesh(&["rigid"]).is_some() {
            (names::without_number(name).into(), Role::Within("RigidBody3D"))
        } else if let Some(short) = of_mesh(&["col", "convcol"]) {
            (if_free(short), Role::Solid)
        } else if let Some(short) = of_mesh(&["navmesh"]) {
            (short, Role::Instead("NavigationRegion3D"))
        } else if let Some(short) = of_mesh(&["occ"]) {
            (if_free(short), Role::Plain)
        } else if of_mesh(&["occonly"]).is_some() {
            return None;
        } else if let Some(short) = without_suffix(name, &["vehicle"]) {
            (short, Role::Within("VehicleBody3D"))
        } else if let Some(short) = without_suffix(name, &["wheel"]) {
            (short, Role::Within("VehicleWheel3D"))
        } else if without_suffix(mesh_name, &["col", "convcol"]).is_some() {
            (name.into(), Role::Solid)
        } else {
            (name.into(), Role::Plain)
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    /// It gets a static body.
    Solid,
    /// A node of this class takes its place, and draws nothing.
    Instead(&'static str),
    /// One takes its place, and has it as a child.
    Within(&'static str),
}
