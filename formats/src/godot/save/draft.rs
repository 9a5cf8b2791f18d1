//! One level's sections while they are changed.

use std::borrow::Cow;

use glam::DAffine3;
use hashbrown::{HashMap, HashSet};
use levelwright_world::{LevelId, Object, ObjectId, World};

use super::{Changes, resources::Resources};
use crate::godot::{
    Scene, Scenes,
    syntax::{Tag, child_path, edit::Editor, line_break, spell},
    tree::Marks,
};

/// A section, with the line breaks before it.
pub struct Block<'a> {
    pub text: Cow<'a, str>,
    pub tag: Tag,
    pub owner: Option<ObjectId>,
    pub is_gone: bool,
    /// The section that it is or follows, and its turn among those that do.
    order: (u32, Turn),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Own,
    External,
    Internal,
    Override,
    Node,
    Editable,
}

pub struct Draft<'a> {
    pub changes: &'a Changes<'a>,
    pub scenes: &'a Scenes,
    pub world: &'a World,
    pub level: LevelId,
    pub scene: &'a Scene,
    pub line: &'static str,
    /// One for each section of the unfolded scene, and then the new ones.
    pub blocks: Vec<Block<'a>>,
    /// The blocks of objects that are not in the sections that they were read from.
    pub new_blocks: HashMap<ObjectId, usize>,
    /// The names of the objects that have come under a parent.
    pub names: HashMap<ObjectId, String>,
    /// The instances whose children are editable.
    pub editable: HashSet<ObjectId>,
    /// What cooking leaves out.
    pub dropped: HashSet<ObjectId>,
    pub resources: Resources,
    /// By [`Turn`], the section that new blocks follow.
    anchors: [u32; 6],
}

impl<'a> Draft<'a> {
    pub fn new(changes: &'a Changes<'a>, level: LevelId) -> Self {
        let (scenes, scene) = (changes.scenes, changes.scenes.scene(level));
        let (file, mut anchors) = (&scene.unfolded, [0; 6]);
        let blocks = (0..).zip(file.sections()).map(|(at, section)| {
            let turns =
                [Tag::Header, Tag::External, Tag::Internal, Tag::Node, Tag::Node, Tag::Other];
            anchors
                .iter_mut()
                .zip(turns)
                .filter(|(_, tag)| section.tag <= *tag)
                .for_each(|(it, _)| *it = at);
            let owner = scene.owners.get(at as usize).copied().flatten().map(|node| scene.id(node));
            Block {
                text: file.entry(at).block().into(),
                tag: section.tag,
                owner,
                is_gone: false,
                order: (at, Turn::Own),
            }
        });
        let blocks = Vec::from_iter(blocks);
        let editable =
            blocks.iter().filter(|it| it.tag == Tag::Editable).filter_map(|it| it.owner).collect();
        let (new_blocks, names, dropped, resources) = Default::default();
        let (world, line) = (changes.world, line_break(&scene.file.text));
        Self {
            changes,
            scenes,
            world,
            level,
            scene,
            line,
            blocks,
            new_blocks,
            names,
            editable,
            dropped,
            resources,
            anchors,
        }
    }

    /// Adds a block after all of its kind, and gives its index. `text` begins with its bracket.
    pub fn push(&mut self, turn: Turn, owner: Option<ObjectId>, text: &str) -> usize {
        let (tag, is_listed) = match turn {
            Turn::External => (Tag::External, self.resources.externals > 0 || self.anchors[1] > 0),
            Turn::Internal => (Tag::Internal, false),
            Turn::Editable => (Tag::Editable, !self.editable.is_empty()),
            _ => (Tag::Node, false),
        };
        let text = [self.line, if is_listed { "" } else { self.line }, text].concat().into();
        self.blocks.push(Block {
            text,
            tag,
            owner,
            is_gone: false,
            order: (self.anchors[turn as usize], turn),
        });
        self.blocks.len() - 1
    }

    pub fn edit<T: Default>(&mut self, block: usize, change: impl FnOnce(&mut Editor) -> T) -> T {
        let Some(mut editor) = Editor::new(&*self.blocks[block].text, self.line) else {
            return T::default();
        };
        let (outcome, text) = (change(&mut editor), editor.finish());
        if self.blocks[block].text != text {
            self.blocks[block].text = text.into();
        }
        outcome
    }

    pub fn marks(&self, id: ObjectId) -> Marks {
        self.scenes.origin(id).map_or(Marks::OWN, |(_, origin, _)| origin.marks)
    }

    /// The node that it hangs under in the file, where nothing is beside the root.
    pub fn parent(&self, id: ObjectId) -> Option<ObjectId> {
        self.world.object(id)?.parent().or(Some(self.scene.id(0)).filter(|&root| root != id))
    }

    pub fn lineage(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    /// The nearest node, itself included, that the level declares.
    pub fn unit(&self, id: ObjectId) -> ObjectId {
        self.lineage(id).find(|&id| self.marks(id).contains(Marks::OWN)).unwrap_or(id)
    }

    pub fn name(&self, id: ObjectId) -> &str {
        let own = self.names.get(&id).map(|name| &**name);
        own.or_else(|| Some(&self.world.object(id)?.name)).unwrap_or_default()
    }

    /// From `top`, which is itself `.`.
    pub fn path_from(&self, top: ObjectId, id: ObjectId) -> String {
        let steps = self.lineage(id).take_while(|&at| at != top).map(|at| self.name(at));
        let mut steps = smallvec::SmallVec::<[&str; 8]>::from_iter(steps);
        steps.reverse();
        if steps.is_empty() { ".".into() } else { steps.join("/") }
    }

    pub fn path(&self, id: ObjectId) -> String {
        self.path_from(self.scene.id(0), id)
    }

    /// Relative to its [parent](Self::parent).
    pub fn local(&self, id: ObjectId, object: &Object) -> DAffine3 {
        match self.parent(id).filter(|_| object.parent().is_none()) {
            Some(root) => {
                self.world.transform_of(root.into()).inverse() * object.transform.to_affine()
            }
            None => object.transform.to_affine(),
        }
    }

    pub fn block_of(&self, id: ObjectId) -> Option<usize> {
        self.new_blocks.get(&id).copied().or_else(|| {
            let (scene, origin, _) = self.scenes.origin(id)?;
            let section = origin.section.filter(|_| std::ptr::eq(scene, self.scene))? as usize;
            (!self.blocks[section].is_gone).then_some(section)
        })
    }

    /// Gives a node within an instance a section, right after that of the instance.
    pub fn add_override(&mut self, id: ObjectId) -> usize {
        let parent = self.parent(id).map_or(".".into(), |parent| self.path(parent));
        let [name, parent] = [self.name(id), &parent].map(spell::string);
        let index = self.world.object(id).map_or(0, |object| object.rank);
        let block = self.push(
            Turn::Override,
            Some(id),
            &format!("[node name={name} parent={parent} index=\"{index}\"]"),
        );
        if let Some((section, turn)) =
            self.block_of(self.unit(id)).map(|unit| self.blocks[unit].order)
        {
            self.blocks[block].order = (section, turn.max(Turn::Override));
        }
        self.new_blocks.insert(id, block);
        block
    }

    /// Makes the instances round a node editable, without which Godot's editor would drop what the
    /// level says of it. Gives the blocks that this adds.
    pub fn open_up_to(&mut self, id: ObjectId) -> Vec<usize> {
        let inner = self.lineage(id).take_while(|&at| !self.marks(at).contains(Marks::OWN));
        let above = inner.filter_map(|at| self.parent(at));
        let closed = above.filter(|at| {
            self.marks(*at).contains(Marks::INSTANCE)
                && *at != self.scene.id(0)
                && !self.editable.contains(at)
        });
        let blocks = Vec::from_iter(closed).into_iter().rev().map(|instance| {
            let text = format!("[editable path={}]", spell::string(&self.path(instance)));
            let block = self.push(Turn::Editable, Some(instance), &text);
            self.editable.insert(instance);
            block
        });
        blocks.collect()
    }

    /// The heading of a node that the level declares.
    pub fn heading(&self, id: ObjectId, class: &str) -> String {
        let parent = self.parent(id).map_or(".".into(), |parent| self.path(parent));
        let [name, parent] = [self.name(id), &parent].map(spell::string);
        format!("[node name={name} type=\"{class}\" parent={parent}]")
    }

    /// Gives the objects that have come under a parent names that Godot takes, and no sibling has.
    pub fn name_arrivals(&mut self, arrived: &[ObjectId]) {
        let is_new = HashSet::<_>::from_iter(arrived);
        let (mut parents, mut taken) = (HashSet::new(), HashMap::<String, u32>::new());
        for &id in arrived {
            let Some(parent) = self.parent(id) else { continue };
            let key = |name: &str| child_path(&parent.0.to_string(), name);
            if parents.insert(parent) {
                let siblings =
                    self.world.children(parent).filter(|sibling| !is_new.contains(sibling));
                taken.extend(siblings.map(|sibling| (key(self.name(sibling)), 1)));
            }
            // Godot's own made-up names have an `@`, which nobody else's may.
            let given = self.name(id);
            let wanted = if self.scenes.origin(id).is_some() {
                given.into()
            } else {
                spell::node_name(given)
            };
            let wanted = if wanted.trim().is_empty() { "Node3D".into() } else { wanted };
            let (mut name, mut number) =
                (wanted.clone(), taken.get(&key(&wanted)).copied().unwrap_or(1));
            while taken.contains_key(&key(&name)) {
                number += 1;
                name = format!("{wanted}{number}");
            }
            taken.extend([(key(&name), 1), (key(&wanted), number)]);
            self.names.insert(id, name);
        }
    }

    /// The blocks that are left, as they will be in the file.
    pub fn in_order(&self) -> Vec<usize> {
        let mut order =
            Vec::from_iter((0..self.blocks.len()).filter(|&at| !self.blocks[at].is_gone));
        order.sort_by_key(|&at| self.blocks[at].order);
        order
    }
}
