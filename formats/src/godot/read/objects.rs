//! Nodes as objects.

use std::{convert::Infallible, sync::Arc};

use glam::DAffine3;
use hashbrown::{HashMap, HashSet};
use levelwright_geom::Bounds;
use levelwright_world::{
    Class, Classes, Edit, EditError, Flags, LevelId, MeshId, Object, Place, Properties, Transform,
    World,
};

use super::{Layout, Reader};
use crate::{
    ReadError,
    godot::{
        Origin, Scene,
        batching::Contents,
        classes,
        profile::{Kind, Profile},
        stock::Source,
        tree::{Marks, Node},
    },
};

/// The flags that reach descendants.
pub const REACHING: Flags = Flags::HIDDEN.union(Flags::EDITOR_ONLY).union(Flags::ANIMATED);

/// What a node has through the nodes round it.
#[derive(Clone, Copy)]
struct Standing {
    mesh: Option<MeshId>,
    /// Its own, and those of its ancestors' that reach it.
    flags: Flags,
    rank: u32,
    children: u32,
    /// Whether it or a descendant draws, or may.
    draws: bool,
}

impl Reader {
    pub(super) fn add_objects(
        &mut self,
        mut layout: Layout,
        scene: &mut Scene,
        level: LevelId,
        world: &mut World,
    ) -> Result<(), ReadError> {
        scene.first = world.next_object_id().0;
        let mut standings = self.hand_down(&mut layout);
        self.stand_in_for_unread(&mut layout, &mut standings);
        scene.origins = self.origins(&mut layout, &standings);
        let stock = &self.builder.stock;
        for dressed in &stock.meshes[world.mesh_count()..] {
            world.add_mesh(stock.to_world(dressed));
        }
        let Layout { tree, profiles, placed, batches } = layout;
        let batches: HashMap<_, _> = (batches.into_iter())
            .map(|(node, mut batch)| {
                batch.members.iter_mut().for_each(|member| member.0 += scene.first);
                scene.batches.push(node);
                (node, Arc::new(batch))
            })
            .collect();
        let ours = [classes::INSTANCE, classes::ACTOR, classes::HEIGHT_MAP, classes::SYNTAX_ERROR];
        let theirs = self.profiles.iter().map(|it| (&it.class, it.record.as_deref()));
        let theirs = theirs
            .flat_map(|(own, it)| it.and_then(|it| it.class.as_ref()).into_iter().chain([own]));
        let mut names = HashSet::<Arc<str>>::from_iter(theirs.cloned());
        names.extend(ours.into_iter().chain([Classes::INSTANCED_MESH]).map(Arc::from));
        let object = |at: usize| {
            let (node, standing) = (&tree.nodes[at], standings[at]);
            let profile = &self.profiles[profiles[at] as usize];
            let root = || Place::Root { level, scenes: [0].into_iter().collect() };
            let place = node.parent.map_or_else(root, |parent| Place::Child(scene.id(parent)));
            let mut object = Object::new(node.name.clone(), place);
            object.transform = Transform::Matrix(local(node, profile, &placed, at));
            (object.rank, object.record) = (standing.rank, profile.record.clone());
            object.flags = own_flags(node, profile);
            object.batch = batches.get(&(at as u32)).cloned();
            if object.batch.is_none() {
                object.mesh = standing.mesh;
                object.instances = profile.array.as_ref().map(|array| array.instances.clone());
                let class = self.class(node, profile, standing.mesh);
                object.class = class.and_then(|name| names.get(name)).cloned();
            }
            Ok::<_, Infallible>(object)
        };
        for name in names.iter().collect::<std::collections::BTreeSet<_>>() {
            if world.classes().get(name).is_none() {
                let (parent, defaults) = (Some(Classes::OBJECT.into()), Properties::new());
                _ = world.declare_class(Class { name: name.clone(), parent, defaults });
            }
        }
        let Ok(()) = world.add_many(tree.nodes.len(), object).map_err(|error| {
            let node = if let EditError::TooDeep(id) = error { id.0 - scene.first } else { 0 };
            let section = tree.nodes[scene.origins[node as usize].unit as usize].section;
            let offset = section.map_or(0, |it| scene.unfolded.entry(it).section.start);
            scene.error(
                offset as usize,
                format!("nodes are nested more than {} deep", World::MAX_DEPTH),
            )
        })?;
        // What is within the instance of another level is that level's.
        for (node, _) in &tree.mounts {
            let inner = scene.id(*node)..scene.id(node + tree.nodes[*node as usize].size);
            for id in Vec::from_iter(world.children(inner.start).filter(|id| inner.contains(id))) {
                _ = world.apply(Edit::SetPresent(id.into(), false));
            }
        }
        let arrays = profiles.iter().filter_map(|&it| self.profiles[it as usize].array.as_ref());
        let (own, mut used) =
            (arrays.filter(|it| it.resource.file.path == scene.file.path), HashSet::new());
        scene.shared_arrays =
            own.map(|it| it.resource.section).filter(|&it| !used.insert(it)).collect();
        scene.errors = tree.flaws.iter().map(|(_, flaw)| scene.file.describe(flaw)).collect();
        (scene.owners, scene.flaws) = (tree.owners, tree.flaws);
        Ok(())
    }

    fn class<'p>(
        &self,
        node: &Node,
        profile: &'p Profile,
        mesh: Option<MeshId>,
    ) -> Option<&'p str> {
        let is_height_map = || {
            let shape =
                mesh.and_then(|mesh| self.builder.stock.dressed(mesh)).map(|it| &it.1.source);
            matches!(shape, Some(Source::Text(resource)) if resource.class() == "HeightMapShape3D")
        };
        let is_lift = &*profile.class == "AnimatableBody3D";
        Some(match (profile.kind, node.parent) {
            (_, Some(0)) if node.marks.contains(Marks::FLAW) => classes::SYNTAX_ERROR,
            (Kind::Area | Kind::Moving, Some(_)) if profile.is_scripted && !is_lift => {
                classes::ACTOR
            }
            (_, Some(_)) if node.marks.contains(Marks::INSTANCE) && mesh.is_none() => {
                classes::INSTANCE
            }
            (Kind::Collider, _) if is_height_map() => classes::HEIGHT_MAP,
            (Kind::Array, _) if profile.array.is_none() && mesh.is_some() => {
                Classes::INSTANCED_MESH
            }
            (Kind::Group | Kind::Mesh | Kind::Array, _) => return None,
            _ => &profile.class,
        })
    }

    fn hand_down(&self, layout: &mut Layout) -> Vec<Standing> {
        let (nodes, mut all) =
            (&mut layout.tree.nodes, Vec::<Standing>::with_capacity(layout.profiles.len()));
        for (at, &profile) in layout.profiles.iter().enumerate() {
            let profile = &self.profiles[profile as usize];
            let flags = own_flags(&nodes[at], profile);
            let mut own =
                Standing { mesh: profile.mesh, flags, rank: 0, children: 0, draws: false };
            if let Some(parent) = nodes[at].parent.map(|parent| parent as usize) {
                let (above, marks) = (&mut all[parent], nodes[parent].marks);
                (own.flags, own.rank) = (flags | (above.flags & REACHING), above.children);
                above.children += 1;
                let mut handed = marks & (Marks::UNNAMED | Marks::LIGHTMAPPED | Marks::SHADOWED);
                handed.set(Marks::REFERRED_TO, marks.contains(Marks::WALKED));
                handed |=
                    if marks.contains(Marks::AMBIGUOUS) { Marks::UNNAMED } else { Marks::empty() };
                nodes[at].marks |= handed;
                // Only what a static body has is solid ground.
                let is_solid = self.profiles[layout.profiles[parent] as usize].kind == Kind::Body;
                own.mesh = own.mesh.filter(|_| profile.kind != Kind::Collider || is_solid);
            }
            all.push(own);
        }
        all
    }

    /// Gives what only Godot can make a mesh that says so, and takes it from what cannot be ground.
    fn stand_in_for_unread(&mut self, layout: &mut Layout, standings: &mut [Standing]) {
        let (stock, mut reaches) = (&mut self.builder.stock, HashMap::<usize, Bounds>::new());
        let profile = |at: usize| &self.profiles[layout.profiles[at] as usize];
        for (at, node) in layout.tree.nodes.iter().enumerate().rev() {
            let (own, parent) = (profile(at), node.parent.map(|parent| parent as usize));
            let (standing, is_unseen) = (&mut standings[at], |it: &Standing| {
                it.flags.intersects(Flags::HIDDEN | Flags::EDITOR_ONLY)
            });
            if own.kind == Kind::Csg {
                let below = reaches.remove(&at).unwrap_or(Bounds::EMPTY);
                let reach = own.reach.map_or(Bounds::EMPTY, |reach| reach.union(below));
                match parent.filter(|&parent| profile(parent).kind == Kind::Csg) {
                    Some(parent) => {
                        let all = reaches.entry(parent).or_insert(Bounds::EMPTY);
                        *all = all.union(reach.transformed(&node.transform.as_daffine3()));
                    }
                    None if reach.is_empty() => {}
                    None => {
                        standing.mesh = Some(
                            stock
                                .unread("it is CSG, whose faces only Godot can make".into(), reach),
                        )
                    }
                }
            }
            let is_place = own.kind != Kind::Placeless || &*own.class == "Node";
            if let Some(script) = own
                .terrain_script
                .as_ref()
                .filter(|_| is_place && !standing.draws && standing.mesh.is_none())
            {
                standing.mesh = Some(stock.unread(
                    format!("its script {script} may make its ground"),
                    Bounds::EVERYWHERE,
                ));
            }
            let shape = standing.mesh.and_then(|mesh| Some(stock.dressed(mesh)?.1));
            let why = shape
                .filter(|_| !node.marks.contains(Marks::FLAW))
                .and_then(|it| Some((it.solid.as_ref().err()?, it.bounds)));
            if let Some((why, bounds)) = why {
                if is_unseen(standing)
                    && own.kind != Kind::Mesh
                    && !node.marks.contains(Marks::INSTANCE)
                {
                    standing.mesh = None;
                } else if !bounds.is_finite()
                    && (is_unseen(standing)
                        || standing.flags.intersects(Flags::ANIMATED | Flags::SKINNED))
                {
                    // A character that cannot be read must not put every plant in doubt.
                    standing.mesh =
                        Some(stock.unread(why.clone(), Bounds::at(glam::DVec3::ZERO).grown(1.0)));
                }
            }
            standing.draws |= standing.mesh.is_some() && own.kind != Kind::Collider;
            let draws = standing.draws;
            parent.into_iter().for_each(|parent| standings[parent].draws |= draws);
        }
    }

    fn origins(&self, layout: &mut Layout, standings: &[Standing]) -> Vec<Origin> {
        let mut all = Vec::<Origin>::with_capacity(standings.len());
        for ((at, node), &profile) in (0..).zip(&layout.tree.nodes).zip(&layout.profiles) {
            let inner = node.parent.filter(|_| !node.marks.contains(Marks::OWN));
            let unit = inner.map_or(at, |parent| all[parent as usize].unit);
            let contents = Contents::of(node.marks, &self.profiles[profile as usize]);
            all.push(Origin { profile, marks: node.marks, section: node.section, unit, contents });
        }
        for (at, node) in layout.tree.nodes.iter().enumerate().rev() {
            let (own, profile) = (all[at], &self.profiles[all[at].profile as usize]);
            let Some(parent) = node.parent.map(|parent| &mut all[parent as usize]) else {
                continue;
            };
            parent.contents.add(own.contents);
            let is_cut = profile.is_top_level || profile.kind == Kind::Placeless;
            if own.marks.contains(Marks::ANCHORS) || (is_cut && standings[at].draws) {
                parent.marks |= Marks::ANCHORS;
            }
        }
        all
    }
}

fn own_flags(node: &Node, profile: &Profile) -> Flags {
    let mut flags = profile.flags;
    flags |= if node.marks.contains(Marks::DRIVEN) { Flags::ANIMATED } else { Flags::empty() };
    flags
        | if node.marks.contains(Marks::EDITOR_ONLY) { Flags::EDITOR_ONLY } else { Flags::empty() }
}

/// A world has no way to cut the chain of transforms, so a node that does undoes its parent's.
fn local(node: &Node, profile: &Profile, placed: &[DAffine3], at: usize) -> DAffine3 {
    match node.parent.map(|parent| placed[parent as usize]) {
        None => placed[at],
        Some(parent) if profile.is_top_level || profile.kind == Kind::Placeless => {
            Some(parent.inverse() * placed[at]).filter(DAffine3::is_finite).unwrap_or(placed[at])
        }
        Some(_) => node.transform.as_daffine3(),
    }
}
