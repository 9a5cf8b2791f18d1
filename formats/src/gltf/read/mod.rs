//! From a file's bytes to a level of a world.

mod batches;
mod instances;
mod lods;
mod meshes;
mod nodes;
pub mod piece;
pub mod record;
mod references;
mod tree;

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::Arc,
};

use bytes::Bytes;
use levelwright_world::{
    EditError, Flags, Level, LevelId, Mesh, MeshId, Object, ObjectId, Unread, World,
};
use rayon::prelude::*;

use self::{
    batches::Batches,
    meshes::Pose,
    references::References,
    tree::{ListedChild, Tree},
};
use super::{
    Document, Facts, Part,
    batch::MeshNames,
    buffer::Site,
    class,
    container::Container,
    extension::json_of,
    fault::{Fault, Result, malformed},
    schema::{Int, Root, text_of},
    store::{Reader, Store},
    vertices::MeshSource,
};
use crate::{
    Refusal,
    json::{Span, unquote},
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
        let (text, mut root) = (container.text(), Root::parse(&container)?);
        check_version(&root)?;
        let store = Store::new(&mut root, &container, &site);
        let reader = store.reader();
        let level = world.add_level(level(&root, name)?);
        let (first, first_mesh) = (world.next_object_id().0, world.mesh_count());
        let (tree, references) = rayon::join(|| Tree::new(&root), || References::find(&root));
        let References { mut facts, pointed_at, lods, collision_meshes, may_hide_indices } =
            references;
        let (mut tree, instancing) = (tree?, instances::find(&root, &reader)?);
        let instances =
            instancing.keys().copied().zip(instances::read(&instancing, &reader)).collect();
        let found = batches::Context {
            text,
            root: &root,
            tree: &tree,
            facts: &facts,
            instancing: &instancing,
            instances: &instances,
            by_name: Default::default(),
        }
        .find()?;
        let batches = Batches::new(found, &mut root.nodes, &mut tree, first);
        facts.resize(root.nodes.len(), Facts::empty());
        let texts =
            (&mut facts, &root.nodes).into_par_iter().with_min_len(4096).map(|(facts, node)| {
                *facts |= nodes::facts(node);
                node.text
            });
        let (texts, poses) = rayon::join(|| texts.collect(), || Poses::new(&root));
        let poses = poses?;
        let sources = add_meshes(&root, &reader, &poses.all, &batches.copies, world)?;

        let object = |index: usize| {
            let (node, at) = (&root.nodes[index], index as u32);
            // The text has long left the cache.
            let ahead = root.nodes.get(index + 16).map(|it| it.text.name.range().start);
            ahead
                .and_then(|at| text.as_bytes().get(at))
                .into_iter()
                .for_each(levelwright_geom::prefetch);
            let mut object = Object::new(nodes::name(node, text), tree.place(at, level, first));
            object.rank = tree.ranks[index];
            if let Some(mesh) = node.mesh.map(|mesh| mesh as usize) {
                let copy = batches.copy_of.get(&at).map(|&copy| poses.all.len() + copy as usize);
                let own = copy.or(poses.overrides.get(&index).copied()).unwrap_or(mesh);
                object.mesh = Some(MeshId((first_mesh + own) as u32));
                object.flags.set(Flags::MORPHED, poses.morphs[mesh]);
                object.flags.set(Flags::COLLIDER_ONLY, collision_meshes.contains(&(mesh as u32)));
            }
            match (batches.batches.get(&at), instances.get(&at)) {
                (Some(batch), _) => object.batch = Some(batch.clone()),
                (_, Some(Ok(instances))) => object.instances = Some(instances.clone()),
                (_, Some(Err(Fault::Unread(reason)))) => {
                    object.unread = Some(Arc::new(Unread { reason: reason.clone() }));
                }
                (_, Some(Err(fault))) => return Err(fault.clone()),
                (None, None) => {}
            }
            nodes::fill(&mut object, facts[index], node, text, index).map(|()| object)
        };
        world.add_many(root.nodes.len(), object).map_err(|error| at_node(error, first))??;
        check_listed_children(world, level, first, &tree.listed_children)?;
        lods::note_limits(&lods, |node| world.object(ObjectId(first + node)), &mut facts);

        let classes = class::read(root.extras, world)?;
        Ok(Self {
            level,
            first,
            facts,
            nodes: texts,
            members: batches.members,
            batches: batches.batches.into_keys().collect(),
            kept_members: batches.kept,
            may_renumber: !may_hide_indices,
            is_listed_once: tree.is_listed_once(),
            first_mesh: first_mesh as u32,
            meshes: sources,
            instancing,
            pointed_at,
            lods,
            classes,
            ..Self::bare(&container, &root, store, site.folder)
        })
    }

    /// Only its elements and its data, for a job that needs no world.
    pub(super) fn skim(bytes: Bytes, site: Site<'_>) -> Result<Self> {
        let container = Container::new(bytes)?;
        let mut root = Root::parse(&container)?;
        let store = Store::new(&mut root, &container, &site);
        let (facts, nodes) = root.nodes.iter().map(|node| (node.facts, node.text)).unzip();
        Ok(Self { facts, nodes, ..Self::bare(&container, &root, store, site.folder) })
    }

    fn bare(container: &Container, root: &Root<'_>, store: Store, folder: PathBuf) -> Self {
        let text = container.text();
        let elements = |key: &str| -> Option<Vec<Span>> {
            match &*unquote(key)? {
                "meshes" => Some(root.meshes.iter().map(|it| it.text).collect()),
                "accessors" => Some(store.accessors.iter().map(|it| it.text).collect()),
                "bufferViews" => Some(store.views.iter().map(|it| it.plain.text).collect()),
                _ => None,
            }
        };
        let outline = root.members.iter().map(|&(key, value)| Part {
            key: Span::of(key, text),
            value: Span::of(value, text),
            elements: elements(key).map(Into::into).unwrap_or_default(),
        });
        Self {
            folder,
            is_blank: false,
            level: LevelId(0),
            first: 0,
            facts: Vec::new(),
            nodes: Vec::new(),
            members: Vec::new(),
            batches: Vec::new(),
            kept_members: BTreeMap::new(),
            may_renumber: false,
            is_listed_once: false,
            first_mesh: 0,
            meshes: Vec::new(),
            instancing: BTreeMap::new(),
            pointed_at: Default::default(),
            lods: BTreeMap::new(),
            classes: Default::default(),
            has_foreign_extras: root.extras.is_some() && !json_of(root.extras).is_object(),
            has_scenes: !root.scenes.is_empty(),
            used: root.extensions_used.clone(),
            outline: outline.collect(),
            first_equal: Default::default(),
            fingerprints: Default::default(),
            looks: Default::default(),
            store,
            container: container.clone(),
        }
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

struct Poses<'a> {
    /// The file's meshes in order, and then one more for each node that overrides its mesh's weights.
    all: Vec<Pose<'a>>,
    /// By node, the index of such a one.
    overrides: HashMap<usize, usize>,
    /// By mesh, whether it has morph targets.
    morphs: Vec<bool>,
}

impl<'a> Poses<'a> {
    fn new(root: &'a Root<'_>) -> Result<Self> {
        let meshes = root.meshes.iter().enumerate();
        let mut all: Vec<_> = meshes
            .map(|(mesh, source)| Pose { mesh, weights: &source.weights, is_placed: false })
            .collect();
        let morphs =
            root.meshes.iter().map(|mesh| mesh.primitives.iter().any(|p| !p.targets.is_empty()));
        let morphs: Vec<bool> = morphs.collect();
        let (mut known, mut overrides) = (BTreeMap::new(), HashMap::new());
        for (index, node) in root.nodes.iter().enumerate() {
            let Some(mesh) = node.mesh else { continue };
            let mesh = if mesh == u32::MAX { Int::INVALID } else { Int(mesh as usize) };
            let mesh = mesh.below(root.meshes.len(), format_args!("/nodes/{index}/mesh"))?;
            match node.rare().weights.as_deref() {
                Some(weights) if morphs[mesh] && weights != all[mesh].weights => {
                    let bits: &[u32] = bytemuck::cast_slice(weights);
                    let pose = *known.entry((mesh, bits)).or_insert_with(|| {
                        all.push(Pose { mesh, weights, is_placed: true });
                        all.len() - 1
                    });
                    overrides.insert(index, pose);
                }
                _ => all[mesh].is_placed = true,
            }
        }
        Ok(Self { all, overrides, morphs })
    }
}

/// One mesh for each pose, and then one for each of the `copies` that a merge dropped.
fn add_meshes(
    root: &Root<'_>,
    reader: &Reader<'_>,
    poses: &[Pose<'_>],
    copies: &[(u32, MeshNames)],
    world: &mut World,
) -> Result<Vec<MeshSource>> {
    let (first, mut sources) = (world.mesh_count() as u32, Vec::<MeshSource>::new());
    for (pose, (mesh, parts)) in poses.iter().zip(meshes::read(root, reader, poses)?) {
        world.add_mesh(mesh);
        sources.push(MeshSource {
            index: pose.mesh as u32,
            weights: (sources.len() != pose.mesh).then(|| pose.weights.into()),
            is_placed: pose.is_placed,
            is_copy: false,
            parts,
            sculptable: Default::default(),
        });
    }
    for (index, names) in copies {
        let Some(original) = world.mesh(MeshId(first + index)) else { continue };
        let mut mesh = Mesh { name: names.name.clone(), ..original.clone() };
        let sections = mesh.geometry.iter_mut().flat_map(|geometry| &mut geometry.sections);
        sections.zip(&names.materials).for_each(|(section, name)| section.material = name.clone());
        world.add_mesh(mesh);
        let original = &mut sources[*index as usize];
        original.sculptable =
            Err(Refusal::Unsculptable("it stands for its copies in a batch")).into();
        let copy = MeshSource { is_copy: true, ..original.clone() };
        sources.push(copy);
    }
    Ok(sources)
}

fn at_node(error: EditError, first: u32) -> Fault {
    let at = |id: ObjectId, problem| malformed(format_args!("/nodes/{}", id.0 - first), problem);
    match error {
        EditError::Cycle(id) => at(id, "the node is its own ancestor, in a cycle".into()),
        EditError::TooDeep(id) => at(id, format!("it is nested over {} deep", World::MAX_DEPTH)),
        other => malformed("/nodes", other),
    }
}

fn check_listed_children(
    world: &World,
    level: LevelId,
    first: u32,
    listed_children: &[ListedChild],
) -> Result<()> {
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
