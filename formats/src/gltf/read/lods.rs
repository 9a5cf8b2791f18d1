//! MSFT_lod: the nodes that stand in for another at a distance.

use std::collections::{BTreeMap, HashMap};

use levelwright_world::{Object, Place};

use crate::gltf::Facts;

/// Notes which of the nodes in `lods` have stand-ins that could not follow them.
pub fn note_limits<'w>(
    lods: &BTreeMap<u32, Vec<u32>>,
    object: impl Fn(u32) -> Option<&'w Object>,
    facts: &mut [Facts],
) {
    let mut owners = HashMap::<u32, usize>::new();
    lods.values().flatten().for_each(|&lod| *owners.entry(lod).or_default() += 1);
    for (&owner, own) in lods {
        let transform = object(owner).map(|owner| owner.transform.to_affine());
        let mut limits = Facts::empty();
        for &lod in own {
            let Some(object) = object(lod) else { continue };
            if Some(object.transform.to_affine()) != transform
                || owners[&lod] > 1
                || lods.contains_key(&lod)
                || facts[lod as usize].intersects(Facts::DRIVEN | Facts::SKINNED)
            {
                limits |= Facts::LODS_DIFFER;
            }
            if !matches!(&object.place, Place::Root { scenes, .. } if scenes.is_empty()) {
                limits |= Facts::LODS_PLACED;
            }
        }
        facts[owner as usize] |= limits;
    }
}
