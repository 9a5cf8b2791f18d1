//! Says when files may have changed on disk.
//!
//! It watches folders, because editors save by replacing a file, and a file may not exist yet.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Weak, mpsc},
    time::{Duration, Instant},
};

use hashbrown::HashMap;
use notify::{Event, EventKind, RecursiveMode};
use parking_lot::Mutex;

use super::peer::unique_number;
use crate::ops::{Access, Config, WorldPlan, identity};

/// A save is several events. They are passed on after this much quiet, or this long at the latest.
const QUIET: Duration = Duration::from_millis(50);
const LATEST: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// One for the process, since systems allow a user few of them.
#[derive(Default)]
pub struct Watcher(Mutex<Interests>);

#[derive(Default)]
struct Interests {
    backend: Option<Box<dyn notify::Watcher + Send>>,
    folders: BTreeSet<PathBuf>,
    by_watch: HashMap<i64, Interest>,
}

struct Interest {
    files: BTreeSet<PathBuf>,
    on_change: Box<dyn Fn() + Send>,
}

/// An interest in some files, until it is dropped.
pub struct Watch {
    watcher: Arc<Watcher>,
    number: i64,
}

impl Watcher {
    /// `on_change` must not block.
    pub fn watch(self: &Arc<Self>, on_change: impl Fn() + Send + 'static) -> Watch {
        let interest = Interest { files: BTreeSet::new(), on_change: Box::new(on_change) };
        let number = unique_number();
        self.0.lock().by_watch.insert(number, interest);
        Watch { watcher: self.clone(), number }
    }

    /// Makes the watched folders those that the interests need.
    fn follow_interests(self: &Arc<Self>, interests: &mut Interests) {
        let files = interests.by_watch.values().flat_map(|interest| &interest.files);
        let wanted: BTreeSet<PathBuf> = files
            .filter_map(|file| file.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Path::to_path_buf)
            .collect();
        if interests.backend.is_none() && !wanted.is_empty() {
            interests.backend = start(Arc::downgrade(self));
        }
        let Interests { backend: Some(backend), folders, .. } = interests else { return };
        folders.retain(|folder| wanted.contains(folder) || (backend.unwatch(folder), false).1);
        for folder in wanted {
            if !folders.contains(&folder)
                && backend.watch(&folder, RecursiveMode::NonRecursive).is_ok()
            {
                folders.insert(folder);
            }
        }
    }

    fn announce(self: &Arc<Self>, events: &[Event]) {
        let mut interests = self.0.lock();
        let paths: BTreeSet<&PathBuf> = events.iter().flat_map(|event| &event.paths).collect();
        let is_hit = |interest: &Interest| {
            events.iter().any(Event::need_rescan)
                || interest.files.iter().any(|file| paths.iter().any(|path| file.starts_with(path)))
        };
        if interests.by_watch.values().any(is_hit) {
            // A folder may have appeared, or been replaced by another of its name.
            interests.folders.retain(|folder| !paths.iter().any(|path| folder.starts_with(path)));
            self.follow_interests(&mut interests);
            let hit = interests.by_watch.values().filter(|interest| is_hit(interest));
            hit.for_each(|interest| (interest.on_change)());
        }
    }
}

fn start(watcher: Weak<Watcher>) -> Option<Box<dyn notify::Watcher + Send>> {
    let (sender, receiver) = mpsc::channel();
    let forward = move |event: notify::Result<Event>| match event {
        Ok(event) if !matches!(event.kind, EventKind::Access(_)) => _ = sender.send(event),
        _ => {}
    };
    let gather = move || {
        while let Ok(first) = receiver.recv() {
            let (mut events, began) = (vec![first], Instant::now());
            while began.elapsed() < LATEST
                && let Ok(event) = receiver.recv_timeout(QUIET)
            {
                events.push(event);
            }
            watcher.upgrade().inspect(|watcher| watcher.announce(&events));
        }
    };
    std::thread::Builder::new().name("watcher".into()).spawn(gather).ok()?;
    match notify::recommended_watcher(forward.clone()) {
        Ok(native) => Some(Box::new(native)),
        Err(_) => {
            let config = notify::Config::default().with_poll_interval(POLL_INTERVAL);
            Some(Box::new(notify::PollWatcher::new(forward, config).ok()?))
        }
    }
}

impl Watch {
    /// Watches these files, and no others, from now on. Returns whether any of them is new.
    pub fn set(&self, files: impl IntoIterator<Item = PathBuf>) -> bool {
        // Both a link and the file that it leads to can change.
        let spellings = |file: PathBuf| [in_real_folder(&file), identity(&file)];
        let files: BTreeSet<_> = files
            .into_iter()
            .filter_map(|file| std::path::absolute(file).ok())
            .flat_map(spellings)
            .collect();
        let mut interests = self.watcher.0.lock();
        let Some(interest) = interests.by_watch.get_mut(&self.number) else { return false };
        let has_grown = !files.is_subset(&interest.files);
        if interest.files != files {
            interest.files = files;
            self.watcher.follow_interests(&mut interests);
        }
        has_grown
    }

    /// Reports a change that came before the watch did.
    pub fn trigger(&self) {
        self.watcher.0.lock().by_watch.get(&self.number).inspect(|interest| (interest.on_change)());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut interests = self.watcher.0.lock();
        interests.by_watch.remove(&self.number);
        self.watcher.follow_interests(&mut interests);
    }
}

/// The path as events spell it.
fn in_real_folder(file: &Path) -> PathBuf {
    let real = |folder: &Path| {
        Some(dunce::canonicalize(folder).ok()?.join(file.strip_prefix(folder).ok()?))
    };
    file.ancestors().skip(1).find_map(real).unwrap_or_else(|| file.into())
}

/// The levels, the sub-levels joined to them, and each place where their configuration could be.
pub fn planned_files(
    levels: &[PathBuf],
    plan: Option<&WorldPlan>,
    access: &Access,
) -> Vec<PathBuf> {
    let mut files = levels.to_vec();
    files.extend(plan.into_iter().flat_map(|plan| plan.neighbours.iter().cloned()));
    for level in levels.iter().filter_map(|level| std::path::absolute(level).ok()) {
        let level = in_real_folder(&level);
        files.extend(level.ancestors().skip(1).map(|folder| folder.join(Config::NAME)));
    }
    files.retain(|file| access.permit(file).is_ok());
    files
}
