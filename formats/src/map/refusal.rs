//! Which edits a map can hold. Saving asks the same of the state that it is given.

use levelwright_terrain::{Change, Settings};
use levelwright_world::{Edit, Instance, ObjectId, Target, World};

use super::{Document, Maps, Storage, native};
use crate::Refusal;

pub const ONLY_TERRAIN_AND_DOODADS: Refusal = Refusal::Unsupported(
    "a map holds only its terrain, and the places of the kinds of doodad that it has",
);
const NO_RECORDS: Refusal = Refusal::Unsupported("a map has no place for a record");
const TILTED: Refusal = Refusal::Unsupported("a doodad can only be turned about the up axis");

fn check_upright(instance: &Instance) -> Result<(), Refusal> {
    let [x, y, z, w] = instance.rotation;
    (x * x + y * y <= 1e-10 * (z * z + w * w)).then_some(()).ok_or(TILTED)
}

impl Document {
    fn check_terrain(
        &self,
        settings: &Settings,
        changes: impl Iterator<Item = Change>,
    ) -> Result<(), Refusal> {
        match &self.storage {
            Storage::Native(_) => native::check(settings, changes),
            Storage::Warcraft(stored) => stored.check(&self.map.terrain, settings, changes),
        }
    }
}

impl Maps {
    pub(super) fn check(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        match edit {
            Edit::Terrain(id, patch) => {
                let Some((document, terrain)) = self.document_of(*id).zip(world.terrain(*id))
                else {
                    return Ok(());
                };
                let settings = patch.settings.as_deref().unwrap_or(terrain.settings());
                let changes =
                    patch.corners.iter().filter(|change| terrain.corners().contains(change.spot));
                document.check_terrain(settings, changes.copied())
            }
            Edit::SetInstance(_, _, instance) | Edit::AddInstance(_, instance) => {
                check_upright(instance)
            }
            Edit::SetPresent(Target { object, .. }, _) if world.terrain(*object).is_none() => {
                Ok(())
            }
            Edit::SetSeat(..) | Edit::SetRecordId(..) | Edit::SetProperties(..) => Err(NO_RECORDS),
            _ => Err(ONLY_TERRAIN_AND_DOODADS),
        }
    }

    /// For an object that was read, and differs at most in its terrain or its instances.
    pub(super) fn check_state(&self, world: &World, id: ObjectId) -> Result<(), Refusal> {
        if let Some((document, terrain)) = self.document_of(id).zip(world.terrain(id)) {
            world.is_present(id).then_some(()).ok_or(ONLY_TERRAIN_AND_DOODADS)?;
            let spots = terrain.differences(&document.map.terrain).into_iter();
            let changes = spots.map(|spot| Change { spot, corner: terrain.corner(spot) });
            document.check_terrain(terrain.settings(), changes)?;
        }
        let instances = world.object(id).and_then(|object| object.instances.as_deref());
        instances
            .map_or(Ok(()), |all| all.present().try_for_each(|slot| check_upright(&all.get(slot))))
    }
}
