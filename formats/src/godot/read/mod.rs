//! Puts the levels' trees together into a world.

mod batches;
mod objects;

use std::sync::Arc;

use glam::DAffine3;
use hashbrown::HashMap;
use levelwright_world::{Batch, Level, LevelId};

use super::{
    Scene, Scenes, malformed,
    profile::{Arrays, Kind, Profile, Profiler},
    project::{Project, marked_root},
    stock::Stock,
    syntax::Flaw,
    tree::{Builder, MOST_NODES, Marks, TooLarge, Tree, setup::SetupId},
};
use crate::ReadError;

struct Reader {
    builder: Builder,
    profiles: Vec<Profile>,
    by_setup: HashMap<SetupId, u32>,
    arrays: Arrays,
}

/// The nodes of one level, made sense of. Each list is by node.
struct Layout {
    tree: Tree,
    profiles: Vec<u32>,
    /// In the level's own space.
    placed: Vec<DAffine3>,
    /// Our batches, whose members are still numbered as nodes.
    batches: Vec<(u32, Batch)>,
}

impl Scenes {
    /// Reads all that the levels use, and makes the world.
    pub fn assemble(&mut self) -> Result<(), ReadError> {
        let Some(first) = self.scenes.first() else { return Ok(()) };
        let project = Project::around(&first.file, self.confinement.clone());
        for scene in &self.scenes {
            if marked_root(&scene.file.path, &self.confinement)
                .is_some_and(|root| root != project.root)
            {
                return Err(
                    scene.error(0, format!("it is not in the project of {}", first.name.display()))
                );
            }
            project.adopt(&scene.file);
            let name = scene.name.display().to_string();
            self.snapshot.add_level(Level { name, scenes: vec![String::new()], default_scene: 0 });
        }
        let paths = self.scenes.iter().map(|scene| scene.file.path.clone()).collect();
        let (profiles, by_setup, arrays) = Default::default();
        let mut reader = Reader {
            builder: Builder::new(Stock::new(project), paths),
            profiles,
            by_setup,
            arrays,
        };
        let (mut layouts, mut count) = (Vec::new(), 0);
        for scene in &mut self.scenes {
            let layout = reader.lay_out_with_batches(scene)?;
            count += layout.tree.nodes.len() as u64;
            if count > MOST_NODES {
                return Err(scene
                    .error(0, format!("with the other levels, it has over {MOST_NODES} nodes")));
            }
            layouts.push(Some(layout));
        }

        // A level that others instance is shown where they put it, if that is one place.
        let uses = |level: usize, by: &dyn Fn(usize) -> bool| {
            let users = layouts.iter().flatten().enumerate().filter(|(user, _)| by(*user));
            users.map(|(_, layout)| layout.tree.uses[level]).sum::<u64>()
        };
        let is_top = Vec::from_iter((0..layouts.len()).map(|level| uses(level, &|_| true) == 0));
        let is_single =
            Vec::from_iter((0..layouts.len()).map(|level| uses(level, &|user| is_top[user]) == 1));
        let mut pending = Vec::from_iter((0..layouts.len()).rev().filter(|&level| is_top[level]));
        while let Some(level) = pending.pop() {
            let Some(mut layout) = layouts[level].take() else { continue };
            for (node, inner) in std::mem::take(&mut layout.tree.mounts) {
                if let Some(mounted) = layouts[inner]
                    .as_mut()
                    .filter(|_| is_single[inner] && layout.is_untouched(node))
                {
                    reader.mount(&mut layout, node, mounted);
                    layout.tree.mounts.push((node, inner));
                    pending.push(inner);
                }
            }
            let scene = &mut self.scenes[level];
            reader.add_objects(layout, scene, LevelId(level as u32), &mut self.snapshot)?;
        }
        self.seen = reader.builder.stock.project.take_seen();
        (self.stock, self.profiles) = (Some(reader.builder.stock), reader.profiles);
        Ok(())
    }
}

impl Scene {
    fn error(&self, offset: usize, problem: String) -> ReadError {
        malformed(&self.name, self.file.text.as_bytes(), Flaw { offset, problem })
    }
}

impl Reader {
    fn profile(&mut self, setup: SetupId) -> u32 {
        *self.by_setup.entry(setup).or_insert_with(|| {
            let (stock, sheet) = (&mut self.builder.stock, &self.builder.setups.sheet(setup));
            self.profiles.push(Profiler { stock, arrays: &mut self.arrays, sheet }.profile());
            self.profiles.len() as u32 - 1
        })
    }

    fn lay_out(&mut self, scene: &Scene) -> Result<Layout, ReadError> {
        let tree = self.builder.build(&scene.unfolded);
        let tree = tree.map_err(|TooLarge(flaw)| scene.error(flaw.offset, flaw.problem))?;
        let profiles = Vec::from_iter(tree.nodes.iter().map(|node| self.profile(node.setup)));
        let mut layout = Layout { tree, profiles, placed: Vec::new(), batches: Vec::new() };
        for (node, &profile) in layout.tree.nodes.iter().zip(&layout.profiles) {
            if let (Some(section), Some(problem)) =
                (node.section, &self.profiles[profile as usize].flaw)
            {
                let stored = *scene.stored_in.get(section as usize).unwrap_or(&section);
                return Err(
                    scene.error(scene.file.entry(stored).section.start as usize, problem.clone())
                );
            }
        }
        self.place(&mut layout, None);
        Ok(layout)
    }

    /// Works out where each node is, with the root at `root` if that is given.
    fn place(&self, layout: &mut Layout, root: Option<DAffine3>) {
        let placed = &mut layout.placed;
        placed.clear();
        placed.reserve(layout.profiles.len());
        for (node, &profile) in layout.tree.nodes.iter().zip(&layout.profiles) {
            let (profile, local) = (&self.profiles[profile as usize], node.transform.as_daffine3());
            placed.push(match node.parent {
                _ if profile.kind == Kind::Placeless => DAffine3::IDENTITY,
                Some(parent) if !profile.is_top_level => placed[parent as usize] * local,
                Some(_) => local,
                None => root.unwrap_or(local),
            });
        }
    }

    /// Leaves the instance at `node` of `user` to the level whose scene it is.
    fn mount(&mut self, user: &mut Layout, node: u32, mounted: &mut Layout) {
        let flags =
            user.lineage(node).map(|at| self.profiles[user.profiles[at as usize] as usize].flags);
        let reaching = objects::REACHING & flags.collect();
        let own = user.tree.nodes[node as usize].clone();
        let mut root = Profiler {
            stock: &mut self.builder.stock,
            arrays: &mut self.arrays,
            sheet: &self.builder.setups.sheet(own.setup),
        }
        .profile();
        root.flags |= reaching;
        self.profiles.push(root);
        mounted.profiles[0] = self.profiles.len() as u32 - 1;
        mounted.tree.node_mut(0).marks |=
            Marks::MOUNT | (own.marks & (Marks::DRIVEN | Marks::EDITOR_ONLY));
        self.place(mounted, Some(user.placed[node as usize]));

        let is_top_level = self.profiles[user.profiles[node as usize] as usize].is_top_level;
        let kind = self.profiles[user.profiles[node as usize] as usize].kind;
        let kind = if kind == Kind::Placeless { kind } else { Kind::Other };
        self.profiles.push(Profile {
            class: Arc::from("Node3D"),
            kind,
            is_top_level,
            ..Profile::default()
        });
        user.profiles[node as usize] = self.profiles.len() as u32 - 1;
        user.tree.node_mut(node).marks |= Marks::MOUNT | Marks::ANCHORS;
    }
}

impl Layout {
    /// Whether the level says nothing of what is within the instance at `node`, and draws it itself.
    fn is_untouched(&self, node: u32) -> bool {
        let all = node..node + self.tree.nodes[node as usize].size;
        let inner = &self.tree.nodes[all.start as usize + 1..all.end as usize];
        let mut members = self.batches.iter().flat_map(|(_, batch)| &batch.members);
        let mut later = self.tree.nodes[all.end as usize..].iter().filter_map(|it| it.parent);
        !inner.iter().any(|it| it.marks.contains(Marks::TOUCHED))
            && !members.any(|member| all.contains(&member.0))
            && !later.any(|parent| parent != node && all.contains(&parent))
    }
}
