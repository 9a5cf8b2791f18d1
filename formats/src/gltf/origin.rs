//! What the node behind an object allows.

use levelwright_world::{Flags, LevelId, Object, Transform};

use super::{
    Document, Facts,
    extension::{self, INSTANCING},
    refusal::{Verdict, require},
    resource::{Kind, index_of},
    save::patch_transform,
};
use crate::{Refusal, json::Json};

/// The node that an object was read from, or that it is a copy of.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub document: &'a Document,
    pub node: u32,
    /// That node's object, as it was read.
    pub as_read: &'a Object,
    pub is_copy: bool,
}

impl<'a> Origin<'a> {
    fn refuse_if(self, facts: Facts, refusal: Refusal) -> Verdict {
        require(!self.document.facts[self.node as usize].intersects(facts), refusal)
    }

    pub fn check_free_to_take(self, new: &Transform) -> Verdict {
        self.refuse_if(Facts::SKINNED, Refusal::Skinned)?;
        self.refuse_if(Facts::LODS_DIFFER, Refusal::HasLods)?;
        let changed = match (self.as_read.transform, *new) {
            (
                Transform::Trs { translation: t0, rotation: r0, scale: s0 },
                Transform::Trs { translation, rotation, scale },
            ) => {
                let mut changed = Facts::empty();
                changed.set(Facts::TRANSLATION_DRIVEN, translation != t0);
                changed.set(Facts::ROTATION_DRIVEN, rotation != r0);
                changed.set(Facts::SCALE_DRIVEN, scale != s0);
                changed
            }
            _ => Facts::DRIVEN,
        };
        self.refuse_if(changed, Refusal::Animated)
    }

    pub fn check_extras(self) -> Verdict {
        self.refuse_if(Facts::FOREIGN_EXTRAS, Refusal::ExtrasNotObject)
    }

    pub fn check_removable(self) -> Verdict {
        self.refuse_if(Facts::ANIMATION_TARGET, Refusal::Animated)?;
        self.refuse_if(Facts::REFERRED_TO, Refusal::ReferredTo)
    }

    pub fn check_instances_movable(self) -> Verdict {
        self.refuse_if(Facts::SKINNED, Refusal::Skinned)?;
        self.document.instancing.get(&self.node).map_or(Ok(()), |found| found.copyable.clone())
    }

    pub fn check_instances_divisible(self) -> Verdict {
        let Some(instancing) = self.document.instancing.get(&self.node) else { return Ok(()) };
        let check = || {
            self.check_instances_movable()?;
            // The last instance takes the node's mesh along, which an animation of weights needs.
            if self.as_read.flags.contains(Flags::MORPHED) {
                self.refuse_if(Facts::ANIMATION_TARGET, Refusal::Animated)?;
            }
            // Such as EXT_instance_features, which can identify instances by their position.
            let mut node = self.json()?;
            for entry in node.get("extensions").into_iter().flat_map(|found| found.entries()) {
                let name = entry.key();
                let counts_instances =
                    name != INSTANCING && name.to_lowercase().contains("instanc");
                require(!counts_instances, Refusal::UnknownExtension(name.into()))?;
            }
            let slots = self.as_read.instances.as_ref().map(|instances| instances.slots() as usize);
            let reader = self.document.store.reader();
            for (name, &accessor) in &instancing.attributes {
                let mut json = self.document.resource(Kind::Attribute, accessor as u32)?;
                extension::check_understood(&mut json)?;
                reader.packed(accessor)?;
                let problem = format!("the attribute {name} does not have one value per instance");
                require(Some(reader.layout(accessor)?.1) == slots, Refusal::Unreadable(problem))?;
            }
            Ok(())
        };
        instancing.divisible.get_or_init(check).clone()
    }

    pub fn check_movable_to(self, level: LevelId) -> Verdict {
        self.check_removable()?;
        self.refuse_if(Facts::SKINNED, Refusal::Skinned)?;
        self.refuse_if(Facts::LODS_PLACED, Refusal::HasLods)?;
        if level == self.document.level || self.as_read.batch.is_some() {
            return Ok(());
        }
        let mut node = self.json()?;
        extension::check_understood(&mut node)?;
        self.check_instances_divisible()?;
        let reader = self.document.store.reader();
        for (key, kind) in Kind::OF_NODE {
            if let Some(link) = node.get(key) {
                self.document.fingerprint(&reader, kind, index_of(kind, link)?)?;
            }
        }
        Ok(())
    }

    pub fn check_copy(self, copy: &Object, level: LevelId) -> Verdict {
        let has_slots = match (&self.as_read.instances, &copy.instances) {
            (Some(old), Some(new)) => new.slots() >= old.slots(),
            (old, _) => old.is_none() && self.as_read.unread.is_none(),
        };
        require(has_slots && copy.mesh == self.as_read.mesh, Refusal::NotACopy)?;
        self.check_movable_to(level)?;
        extension::check_understood(&mut self.json()?)?;
        if copy.record.is_some() || copy.flags.contains(Flags::EDITOR_ONLY) {
            self.check_extras()?;
        }
        self.check_instances_divisible()
    }

    /// The node's text; for the member of a batch, with its mesh and transform put back.
    pub fn json(self) -> Result<Json<'a>, Refusal> {
        let missing = || Refusal::Unreadable(format!("/nodes/{} does not exist", self.node));
        let mut node = self.document.item("nodes", self.node).ok_or_else(missing)?;
        if let Some(member) = self.document.member(self.node) {
            node.set("mesh", member.mesh);
            if self.node as usize >= self.document.listed() {
                patch_transform(&mut node, &Transform::IDENTITY, &self.as_read.transform);
            }
        }
        Ok(node)
    }
}
