//! Takes the channels that drive removed things out of an animation.

use std::collections::BTreeSet;

use super::items::Items;
use crate::{gltf::links, json::Json};

/// Also drops the samplers that only those channels used. Returns whether no channel is left.
pub fn prune(animation: &mut Json<'_>, dead: &Items) -> bool {
    let sampler_of = |channel: &mut Json<'_>| channel.get("sampler")?.as_index();
    let Some(channels) = animation.get("channels") else { return false };
    let (before, mut dropped) = (channels.entries().len(), BTreeSet::new());
    channels.retain(|entry| {
        let channel = &mut entry.value;
        let mut targets = links::guessed("animations", channel);
        targets.extend(
            channel.find(&["target", "node"]).and_then(|node| Some(("nodes", node.as_index()?))),
        );
        let is_dead = targets.iter().any(|target| dead.contains(target));
        dropped.extend(sampler_of(channel).filter(|_| is_dead));
        !is_dead
    });
    for kept in channels.values().filter_map(sampler_of) {
        dropped.remove(&kept);
    }
    let dropped = Vec::from_iter(dropped);
    channels
        .values()
        .filter_map(|channel| channel.get("sampler"))
        .for_each(|link| _ = close_up(link, &dropped));
    let is_emptied = before > 0 && channels.entries().is_empty();
    if let Some(samplers) = animation.get("samplers") {
        remove_elements(samplers, &dropped);
    }
    is_emptied
}

/// Removes the elements at the ascending `indices`.
pub fn remove_elements(array: &mut Json<'_>, indices: &[u32]) {
    let (mut all, mut removed) = (0.., indices.iter().copied().peekable());
    array.retain(|_| all.next().and_then(|index| removed.next_if_eq(&index)).is_none());
}

/// Corrects an index into an array that loses the elements at the ascending `removed`, and returns
/// whether it changed.
pub fn close_up(link: &mut Json<'_>, removed: &[u32]) -> bool {
    let Some(index) = link.as_index() else { return false };
    let before = removed.partition_point(|&other| other < index) as u32;
    if before > 0 {
        *link = (index - before).into();
    }
    before > 0
}
