//! Frees what is gone for good. Its id stays taken.

use std::sync::Arc;

use levelwright_geom::Bounds;

use crate::{Mesh, MeshId, Object, ObjectId, Place, Target, Unread, World, world::Node};

const NOWHERE: Place = Place::Child(ObjectId(u32::MAX));
const NO_MESH: &str = "it has been freed";

impl World {
    /// Whether it was removed and then freed, so that it cannot be brought back.
    pub fn is_forgotten(&self, Target { object, slot }: Target) -> bool {
        self.object(object).is_some_and(|object| {
            let instance = object.instances.as_ref().zip(slot);
            object.place == NOWHERE || instance.is_some_and(|(all, slot)| all.is_forgotten(slot))
        })
    }

    /// Frees an object, if it is removed, with all under it; unless `is_needed` passes any of them.
    pub fn forget_object(&mut self, id: ObjectId, is_needed: impl Fn(ObjectId) -> bool) {
        if self.nodes.get(id.0).is_none_or(|node| !node.removed) || self.is_forgotten(id.into()) {
            return;
        }
        let (mut all, mut done) = (vec![id], 0);
        while let Some(&next) = all.get(done) {
            if is_needed(next) {
                return;
            }
            all.extend(self.nodes.get(next.0).into_iter().flat_map(|node| &node.children));
            done += 1;
        }
        if let Some(siblings) = self.siblings_mut(id)
            && let Ok(at) = siblings.binary_search(&id)
        {
            siblings.remove(at);
        }
        let blank = Node { removed: true, ..Node::new(Object::new("", NOWHERE)) };
        for id in all {
            self.nodes.blank(id.0, blank.clone(), |node| node.object.place == NOWHERE);
        }
    }

    pub(super) fn forget_instance(&mut self, object: ObjectId, slot: u32) {
        let instances = self.object(object).and_then(|object| object.instances.as_ref());
        if instances.is_some_and(|all| all.can_forget(slot))
            && let Some(node) = self.nodes.get_mut(object.0)
            && let Some(instances) = &mut node.object.instances
        {
            Arc::make_mut(instances).forget(slot);
        }
    }

    /// Frees a mesh that nothing draws, or can come to draw.
    pub fn forget_mesh(&mut self, id: MeshId) {
        let geometry = Err(Unread { reason: NO_MESH.into() });
        let blank = Mesh { name: "".into(), geometry, bounds: Bounds::EMPTY };
        let is_blank = |mesh: &Mesh| mesh.geometry.as_ref().is_err_and(|it| it.reason == NO_MESH);
        self.meshes.blank(id.0, blank, is_blank);
    }
}
