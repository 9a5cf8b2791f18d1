//! From a file's bytes to a level of a world.

mod instances;
mod lods;
mod meshes;
mod nodes;
pub mod piece;
pub mod record;
mod references;

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use levelwright_world::{
    EditError, Flags, Level, LevelId, MeshId, Object, ObjectId, Unread, World,
};
use rayon::prelude::*;

use self::{meshes::Pose, nodes::ListedChild, references::References};
use super::{
    Document,
    buffer::Site,
    class,
    container::Container,
    extension::json_of,
    fault::{Fault, Result, malformed},
    schema::{Root, text_of},
    store::Store,
    vertices::MeshSource,
};

impl Document {
    /// Adds the file to `world` as a level.
    pub(super) fn read(
        bytes: Bytes,
        name: String,
        site: Site<'_>,
        world: &mut World,
    ) -> Result<Self> {
        let container = Container::new(bytes)?;
        let mut root = Root::parse(&container)?;
        check_version(&root)?;
        let store = Store::new(&mut root, &container, &site);
        let reader = store.reader();
        let level = world.add_level(level(&root, name)?);
        let first = world.next_object_id().0;
        let (mut objects, listed_children) = nodes::hierarchy(&root, level, first)?;
        let References { mut facts, pointed_at, lods, collision_meshes } = References::find(&root);

        let first_mesh = world.mesh_count();
        let poses = assign_meshes(&root, &mut objects, first_mesh)?;
        let instancing = instances::find(&root, &reader)?;
        let (meshes, instances) = rayon::join(
            || meshes::read(&root, &reader, &poses),
            || instances::read(&instancing, &reader),
        );
        let mut sources = Vec::new();
        for (pose, (mesh, parts)) in poses.iter().zip(meshes?) {
            world.add_mesh(mesh);
            let weights = (sources.len() != pose.mesh).then(|| pose.weights.into());
            let (index, is_placed) = (pose.mesh as u32, pose.is_placed);
            sources.push(MeshSource {
                index,
                weights,
                is_placed,
                parts,
                sculptable: Default::default(),
            });
        }
        for (&node, instances) in instancing.keys().zip(instances) {
            let object = &mut objects[node as usize];
            match instances {
                Ok(instances) => object.instances = Some(instances),
                Err(Fault::Unread(reason)) => object.unread = Some(Arc::new(Unread { reason })),
                Err(fault) => return Err(fault),
            }
        }
        let nodes = (&mut objects, &mut facts, &root.nodes).into_par_iter().enumerate();
        let fault = nodes.find_map_first(|(index, (object, facts, node))| {
            if node.mesh.is_some_and(|mesh| collision_meshes.contains(&(mesh.0 as u32))) {
                object.flags |= Flags::COLLIDER_ONLY;
            }
            nodes::fill(object, facts, node, index).err()
        });
        fault.map_or(Ok(()), Err)?;
        lods::note_limits(&lods, &objects, &mut facts);

        let classes = class::read(root.extras, world)?;
        let has_foreign_extras = root.extras.is_some() && !json_of(root.extras).is_object();
        let has_scenes = !root.scenes.is_empty();
        let used = root.extensions_used.clone();
        // The nodes are the bulk of a large level's memory, and the world is about to need as much.
        drop(poses);
        drop(root);
        add_objects(world, objects, level, &listed_children)?;
        Ok(Self {
            container,
            folder: site.folder,
            is_blank: false,
            store,
            level,
            first,
            facts,
            first_mesh: first_mesh as u32,
            meshes: sources,
            instancing,
            pointed_at,
            lods,
            classes,
            has_foreign_extras,
            has_scenes,
            used,
            outline: Default::default(),
            fingerprints: Default::default(),
        })
    }
}

fn check_version(root: &Root<'_>) -> Result<()> {
    let mut asset = json_of(root.asset);
    match asset.get("version").map(|version| version.text().trim_matches('"')) {
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        Some(_) => Err(malformed("/asset/version", "only glTF 2 is supported")),
        None => Err(malformed("/asset/version", "it is missing, so this is not a glTF file")),
    }
}

fn level(root: &Root<'_>, name: String) -> Result<Level> {
    let mut scenes: Vec<String> = root.scenes.iter().map(|s| text_of(s.name).into()).collect();
    if scenes.is_empty() {
        scenes.push(String::new());
    }
    let default_scene = root.scene.unwrap_or_default().below(scenes.len(), "/scene")? as u32;
    Ok(Level { name, scenes, default_scene })
}

/// The file's meshes in order, and then one more for each node that overrides its mesh's weights.
fn assign_meshes<'a>(
    root: &'a Root<'_>,
    objects: &mut [Object],
    first_mesh: usize,
) -> Result<Vec<Pose<'a>>> {
    let meshes = root.meshes.iter().enumerate();
    let mut poses: Vec<_> = meshes
        .map(|(mesh, source)| Pose { mesh, weights: &source.weights, is_placed: false })
        .collect();
    let morphs =
        root.meshes.iter().map(|mesh| mesh.primitives.iter().any(|p| !p.targets.is_empty()));
    let morphs: Vec<bool> = morphs.collect();
    let mut overrides = BTreeMap::new();
    for (index, (node, object)) in root.nodes.iter().zip(objects).enumerate() {
        let Some(mesh) = node.mesh else { continue };
        let mesh = mesh.below(root.meshes.len(), format_args!("/nodes/{index}/mesh"))?;
        let pose = match node.weights.as_deref() {
            Some(weights) if morphs[mesh] && weights != poses[mesh].weights => {
                let bits: &[u32] = bytemuck::cast_slice(weights);
                *overrides.entry((mesh, bits)).or_insert_with(|| {
                    poses.push(Pose { mesh, weights, is_placed: true });
                    poses.len() - 1
                })
            }
            _ => mesh,
        };
        poses[pose].is_placed = true;
        object.mesh = Some(MeshId((first_mesh + pose) as u32));
        object.flags.set(Flags::MORPHED, morphs[mesh]);
    }
    Ok(poses)
}

fn add_objects(
    world: &mut World,
    objects: Vec<Object>,
    level: LevelId,
    listed_children: &[ListedChild],
) -> Result<()> {
    let first = world.next_object_id().0;
    let at = |id: ObjectId, problem| malformed(format_args!("/nodes/{}", id.0 - first), problem);
    world.add_objects(objects).map_err(|error| match error {
        EditError::Cycle(id) => at(id, "the node is its own ancestor, in a cycle".into()),
        EditError::TooDeep(id) => at(id, format!("it is nested over {} deep", World::MAX_DEPTH)),
        other => malformed("/nodes", other),
    })?;
    // Listing a child as well is harmless, unless that is the only way in which the scene shows it.
    for &ListedChild { node, scene } in listed_children {
        let home = world.level_of(ObjectId(first + node as u32));
        if !home.is_some_and(|(own, scenes)| own == level && scenes.binary_search(&scene).is_ok()) {
            let problem = format!("node {node} is not a root, and its root is not in this scene");
            return Err(malformed(format_args!("/scenes/{scene}/nodes"), problem));
        }
    }
    Ok(())
}

/// Decodes each distinct key, in parallel.
fn decode_once<K: Copy + Ord + Send, V: Send>(
    mut keys: Vec<K>,
    decode: impl Fn(K) -> V + Sync,
) -> BTreeMap<K, V> {
    keys.sort_unstable();
    keys.dedup();
    keys.into_par_iter().map(|key| (key, decode(key))).collect::<Vec<_>>().into_iter().collect()
}
