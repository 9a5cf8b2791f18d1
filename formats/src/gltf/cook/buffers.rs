//! Rebuilds the buffers that held dead data from the bytes that are still used.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use super::{Recipe, dead::Obstacle};
use crate::{
    Refusal,
    gltf::{
        accessor::Lane,
        buffer::Home,
        extension::{self, MESHOPT},
        fault::malformed,
        schema::{Int, View},
        store::Reader,
    },
    json::Json,
};

/// The new content of buffers, by index.
pub type Rebuilt = BTreeMap<usize, Vec<u8>>;

impl Recipe {
    /// The lanes of the dead accessors, or of the others.
    fn lanes(&self, of_dead: bool) -> impl Iterator<Item = Lane> {
        let accessors = (0..).zip(&self.document.store.accessors);
        let own =
            accessors.filter(move |(at, _)| self.dead.contains(&("accessors", *at)) == of_dead);
        own.flat_map(|(_, accessor)| accessor.lanes())
    }

    /// By view, whether it holds the data of a dead accessor.
    fn spoilt_views(&self) -> Vec<bool> {
        let mut are_spoilt = vec![false; self.document.store.views.len()];
        for lane in self.lanes(true) {
            are_spoilt.get_mut(lane.view.0).into_iter().for_each(|it| *it = true);
        }
        are_spoilt
    }

    /// The buffers that dead data is in, or that it would be unpacked to.
    pub fn touched_buffers(&self) -> BTreeSet<usize> {
        let (store, mut touched) = (&self.document.store, BTreeSet::new());
        let views = (0..).zip(&store.views).zip(self.spoilt_views());
        let views = views
            .filter(|((at, _), is_spoilt)| *is_spoilt || self.dead.contains(&("bufferViews", *at)));
        let buffers =
            views.flat_map(|((_, view), _)| [view.plain.buffer.0, view.source().buffer.0]);
        touched.extend(buffers.filter(|&buffer| buffer < store.buffers.len()));
        touched
    }

    pub fn file_of(&self, buffer: usize) -> Option<&PathBuf> {
        match &self.document.store.buffers[buffer].home {
            Home::File { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Moves every live view of the `tainted` buffers to a new place in them.
    pub fn rebuild(
        &self,
        root: &mut Json<'_>,
        tainted: &BTreeSet<usize>,
    ) -> Result<Rebuilt, Obstacle> {
        let (store, mut rebuilt) = (&self.document.store, Rebuilt::new());
        let reader = store.reader();
        for (index, json) in root.each("buffers").enumerate().filter(|(at, _)| tainted.contains(at))
        {
            // Meshopt unpacks into a buffer that has a length but no data.
            if json.get("uri").is_some() || !matches!(store.buffers[index].home, Home::Nowhere) {
                let readable =
                    store.buffers[index].check_copyable().and_then(|()| Ok(reader.buffer(index)?));
                readable.map_err(|refusal| Obstacle(("buffers", index as u32), refusal))?;
                rebuilt.insert(index, Vec::new());
            }
        }
        let (mut gaps, are_spoilt) = (BTreeMap::new(), self.spoilt_views());
        let mut live_lanes = BTreeMap::<_, Vec<_>>::new();
        self.lanes(false).for_each(|lane| live_lanes.entry(lane.view.0).or_default().push(lane));
        for (at, (view, json)) in store.views.iter().zip(root.each("bufferViews")).enumerate() {
            let is_affected = [&view.plain, view.source()]
                .iter()
                .any(|part| rebuilt.contains_key(&part.buffer.0));
            if is_affected && !self.dead.contains(&("bufferViews", at as u32)) {
                // A compressed view is unpacked only if there is no other way.
                let can_mask = view.compressed.is_none() || are_spoilt[at];
                let lanes =
                    live_lanes.get(&at).filter(|_| can_mask && !self.whole_views.contains(&at));
                let closed = move_view(&reader, at, json, lanes, &mut rebuilt)
                    .map_err(|refusal| Obstacle(("bufferViews", at as u32), refusal))?;
                gaps.extend(Some((at as u32, closed)).filter(|(_, closed)| !closed.is_empty()));
            }
        }
        let accessors = (0..).zip(root.each("accessors").take_while(|_| !gaps.is_empty()));
        for (_, accessor) in accessors.filter(|(at, _)| !self.dead.contains(&("accessors", *at))) {
            for path in [&[][..], &["sparse", "indices"], &["sparse", "values"]] {
                accessor.find(path).into_iter().for_each(|part| close_gaps(part, &gaps));
            }
        }
        Ok(rebuilt)
    }
}

/// For each run of a view that was moved up: where it started, and by how much it moved. Ascending.
type Gaps = Vec<(usize, usize)>;

fn close_gaps(user: &mut Json<'_>, gaps: &BTreeMap<u32, Gaps>) {
    let Some(gaps) = user.get("bufferView").and_then(|view| gaps.get(&view.as_index()?)) else {
        return;
    };
    let offset = user.get("byteOffset").and_then(|offset| offset.as_index()).unwrap_or(0) as usize;
    if let Some(&(_, shift)) = gaps[..gaps.partition_point(|&(start, _)| start <= offset)].last() {
        user.set("byteOffset", offset - shift);
    }
}

/// Takes the stretches that no lane crosses out of a view, in whole strides so that all stays aligned.
fn compact(bytes: &mut Vec<u8>, lanes: &[Lane], stride: usize) -> Gaps {
    let unit = if stride.is_multiple_of(4) { stride.max(4) } else { stride * 4 };
    let runs = lanes.iter().map(|lane| {
        let length = lane.count.saturating_mul(stride.max(lane.size)).min(bytes.len());
        let start = lane.start.min(bytes.len());
        (start / unit * unit, (start + length).next_multiple_of(unit).min(bytes.len()))
    });
    let (mut runs, mut gaps) = (Vec::from_iter(runs), Gaps::new());
    runs.sort_unstable();
    let (mut read, mut written) = (0, 0);
    for (start, end) in runs {
        if start > read {
            gaps.push((start, start - written));
        }
        let run = start.max(read)..end.max(read);
        (read, written) = (run.end, written + run.len());
        bytes.copy_within(run.clone(), written - run.len());
    }
    bytes.truncate(written.max(1));
    gaps
}

/// With `lanes`, all bytes outside them become zero, or go.
fn move_view(
    reader: &Reader<'_>,
    index: usize,
    json: &mut Json<'_>,
    lanes: Option<&Vec<Lane>>,
    rebuilt: &mut Rebuilt,
) -> Result<Gaps, Refusal> {
    extension::check_understood(json)?;
    let view = &reader.store.views[index];
    let meshopt = MESHOPT.into_iter().find(|name| json.find(&["extensions", name]).is_some());
    let Some(lanes) = lanes else {
        move_range(reader, &view.plain, json, rebuilt)?;
        let stream = meshopt.and_then(|name| json.find(&["extensions", name]));
        stream.map_or(Ok(()), |stream| move_range(reader, view.source(), stream, rebuilt))?;
        return Ok(Gaps::new());
    };
    let (bytes, stride) = reader.view(Int(index), "/bufferViews")?;
    reader.charge(bytes.len(), 1)?;
    let mut masked = vec![0; bytes.len()];
    for lane in lanes {
        let starts = (lane.start..bytes.len()).step_by(stride.max(lane.size)).take(lane.count);
        reader.charge(starts.len(), lane.size)?;
        for range in starts.map(|start| start..bytes.len().min(start + lane.size)) {
            masked[range.clone()].copy_from_slice(&bytes[range]);
        }
    }
    if meshopt.is_some() {
        MESHOPT.iter().for_each(|name| json.member("extensions").remove(name));
        json.prune("extensions");
        json.set("buffer", view.source().buffer.0);
    }
    let gaps = compact(&mut masked, lanes, stride);
    json.set("byteLength", masked.len());
    append(rebuilt.entry(view.source().buffer.0).or_default(), &masked, json);
    Ok(gaps)
}

fn move_range(
    reader: &Reader<'_>,
    range: &View,
    json: &mut Json<'_>,
    rebuilt: &mut Rebuilt,
) -> Result<(), Refusal> {
    let Some(buffer) = rebuilt.get_mut(&range.buffer.0) else { return Ok(()) };
    let all = reader.buffer(range.buffer.0)?;
    let bytes = all.get(range.byte_offset.0..).and_then(|rest| rest.get(..range.byte_length.0));
    let bytes =
        bytes.ok_or_else(|| malformed("byteLength", "the view runs past the end of its buffer"))?;
    reader.charge(bytes.len(), 1)?;
    append(buffer, bytes, json);
    Ok(())
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8], view: &mut Json<'_>) {
    buffer.resize(buffer.len().next_multiple_of(4), 0);
    view.set("byteOffset", buffer.len());
    buffer.extend_from_slice(bytes);
}
