use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use levelwright_formats::{Files, OpenOptions};
use levelwright_world::{Atlas, Edit, History, LevelId, World};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Access, Config, Error, FindingChanges, Options, Progress, Silent, WorldPlan,
    fix::Habits,
    live::{Live, LiveStage, Pending},
    mirror::Keys,
    settings::Settings,
    survey::{Judged, Library, Stage},
    transaction::Journal,
};

/// An open world, with its files, its settings, its history and what has been worked out about it.
#[derive(Clone)]
pub struct Session {
    pub(super) world: World,
    pub(super) files: Arc<Files>,
    pub(super) settings: Arc<Settings>,
    /// The levels below this id were named by the user. The others only lend their ground.
    pub(super) named_levels: u32,
    pub(super) library: Library,
    /// Learned before the first edit, so that repairs do not teach themselves.
    pub(super) habits: Option<Arc<Habits>>,
    /// Without `live`: the verdicts on the world as it is now, once asked for.
    judged: Option<Arc<Vec<Judged>>>,
    pub(super) live: Option<Live>,
    pending: Pending,
    pub(super) atlas: Arc<OnceLock<Atlas>>,
    pub(super) revision: u64,
    pub(super) history: History,
    pub(super) follows: bool,
    /// For a preview: the revision that it was forked at, and the edits since.
    pub(super) trial: Option<(u64, Journal)>,
    /// For a mirror of an editor's scene.
    pub(super) keys: Option<Arc<Keys>>,
}

/// The state of an open world.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorldInfo {
    /// Rises with every change, undo and redo included.
    pub revision: u64,
    /// The names of its levels. A level's id is its place in this list.
    pub levels: Vec<String>,
    /// A unit vector against gravity.
    pub up: [f64; 3],
    /// The length of one unit.
    pub metres_per_unit: f64,
    /// How many steps can be undone.
    pub undo: usize,
    /// How many steps can be redone.
    pub redo: usize,
    /// Whether seated plants follow a sculpt.
    pub follow: bool,
    /// Whether it is a preview of another world.
    pub preview: bool,
}

impl Session {
    /// The most meshes, instances included, that one scene may place.
    pub const MOST_PLACED: u64 = 200_000_000;

    /// Reads the files of one world. `texts` are unsaved contents that stand in for some of them.
    pub fn open(
        plan: &WorldPlan,
        options: &Options,
        access: &Access,
        texts: Vec<(PathBuf, Arc<str>)>,
    ) -> Result<Self, Error> {
        let config = plan.config.as_ref().map(|(_, config)| config.clone()).unwrap_or_default();
        let mut settings = Settings::new(config, options.clone())?;
        let paths = [plan.named.as_slice(), &plan.neighbours].concat();
        let (world, files) = settings.open(&paths, texts, access)?;
        if !settings.only_names_meshes && !files.are_scenes() {
            refuse_if_nothing_read(&world, &files)?;
        }
        Ok(Self::new(world, files.into(), settings.into(), plan.named.len()))
    }

    /// A world of empty levels that have no files yet.
    pub fn empty(levels: &[String], options: &Options, access: &Access) -> Result<Self, Error> {
        if levels.is_empty() {
            return Err(Error::Invalid("a world needs at least one level".into()));
        }
        let (world, files) = Files::empty(
            levels,
            &OpenOptions { confined_to: access.roots.clone(), ..OpenOptions::default() },
        );
        Ok(Self::new(
            world,
            files.into(),
            Settings::new(Config::default(), options.clone())?.into(),
            levels.len(),
        ))
    }

    pub(super) fn new(
        world: World,
        files: Arc<Files>,
        settings: Arc<Settings>,
        named_levels: usize,
    ) -> Self {
        Self {
            world,
            files,
            settings,
            named_levels: named_levels as u32,
            library: Library::default(),
            habits: None,
            judged: None,
            live: None,
            pending: Pending::default(),
            atlas: Arc::default(),
            revision: 0,
            history: History::default(),
            follows: false,
            trial: None,
            keys: None,
        }
    }

    /// The world as it is now.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The files that it was read from.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Rises with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The world's state.
    pub fn info(&self) -> WorldInfo {
        let ((undo, redo), space) = (self.history.depths(), self.world.space());
        WorldInfo {
            revision: self.revision,
            levels: self.world.levels().iter().map(|level| level.name.clone()).collect(),
            up: space.up.to_array(),
            metres_per_unit: self.settings.metres_per_unit(space),
            undo,
            redo,
            follow: self.follows,
            preview: self.trial.is_some(),
        }
    }

    /// Checks the whole world, and from then on only what each edit may have changed.
    pub fn go_live(&mut self, progress: &dyn Progress) -> Result<(), Error> {
        if self.live.is_none() {
            self.learn_habits(progress)?;
            let (judged, mut live) = (self.judged(progress)?, Live::default());
            live.reset(&self.world, &judged);
            live.repeats.update(self, &mut live.board)?;
            live.board.forget_changes();
            (self.live, self.judged) = (Some(live), None);
        }
        Ok(())
    }

    /// Takes the place of `earlier`, the same world before its files changed on disk: its revision
    /// is higher, and [`Session::take_changes`] tells how the findings differ.
    pub fn succeed(&mut self, earlier: &Self, progress: &dyn Progress) -> Result<(), Error> {
        self.go_live(progress)?;
        (self.revision, self.follows) = (earlier.revision + 1, earlier.follows);
        self.inherit_listeners(earlier);
        Ok(())
    }

    /// Measures changes of findings from what `earlier` last told.
    pub(super) fn inherit_listeners(&mut self, earlier: &Self) {
        if let (Some(live), Some(earlier)) = (&mut self.live, &earlier.live) {
            let now = std::mem::replace(&mut live.board, earlier.board.clone());
            live.board.replace_all(now.iter().cloned());
        }
    }

    /// A copy for reading, which edits of this one need not wait for.
    pub fn snapshot(&self) -> Self {
        let mut snapshot = Self { history: History::default(), ..self.clone() };
        snapshot
            .live
            .iter_mut()
            .flat_map(|live| &mut live.stages)
            .for_each(LiveStage::release_index);
        snapshot
    }

    /// The same world with nothing worked out about it yet, as if it had just been opened.
    pub fn afresh(&self) -> Self {
        let (world, files, settings) =
            (self.world.clone(), self.files.clone(), self.settings.clone());
        Self::new(world, files, settings, self.named_levels as usize)
    }

    /// How the findings differ from the last call's. Nothing, unless the session is live.
    pub fn take_changes(&mut self) -> Result<FindingChanges, Error> {
        self.catch_up(&Silent)?;
        let (named, none) = (
            self.named_levels,
            FindingChanges { revision: self.revision, ..FindingChanges::default() },
        );
        Ok(self.live.as_mut().map_or(none, |live| {
            live.board
                .take_changes(&self.world, self.revision, |finding| finding.subject.level.0 < named)
        }))
    }

    /// Applies an edit and returns its inverse. It asks no file and makes no undo step.
    pub fn apply(&mut self, edit: Edit) -> Result<Edit, Error> {
        let inverse = self.world.apply(edit)?.inverse;
        self.pending.note(&inverse);
        self.live.iter_mut().for_each(|live| live.repeats.note(&inverse));
        self.judged = None;
        if self.atlas.get().is_some() || Arc::strong_count(&self.atlas) > 1 {
            self.atlas = Arc::default();
        }
        Ok(inverse)
    }

    /// Readies a snapshot for edits of its own. At worst, the next catching up is a full check.
    pub(super) fn reclaim_index(&mut self) {
        if let Some(live) = &mut self.live
            && !live.stages.iter_mut().all(LiveStage::reclaim_index)
        {
            live.stages.clear();
            self.pending.is_edited = true;
        }
    }

    /// Lets all that is derived from the world catch up with its edits.
    pub(super) fn catch_up(&mut self, progress: &dyn Progress) -> Result<(), Error> {
        if !self.pending.is_edited {
            return Ok(());
        }
        self.pending.sculpted().for_each(|mesh| self.library.forget(mesh));
        if let Some(live) = &mut self.live {
            live.update(&self.world, &self.pending, &self.settings, &mut self.library, progress)?;
        }
        if let Some(mut live) = self.live.take() {
            let outcome = live.repeats.update(self, &mut live.board);
            self.live = Some(live);
            outcome?;
        }
        let is_edited = self.pending.defers;
        self.pending = Pending::default();
        self.pending.is_edited = is_edited;
        Ok(())
    }

    /// As [`Session::catch_up`], but the plants over changed ground wait for the next one.
    pub(super) fn catch_up_ground(&mut self, progress: &dyn Progress) -> Result<(), Error> {
        self.pending.defers = true;
        let outcome = self.catch_up(progress);
        self.pending.defers = false;
        outcome
    }

    /// The verdicts of a full check.
    pub(super) fn judged(&mut self, progress: &dyn Progress) -> Result<Arc<Vec<Judged>>, Error> {
        self.catch_up(progress)?;
        if let Some(judged) = &self.judged {
            return Ok(judged.clone());
        }
        let stages = Stage::survey(&self.world, &self.settings, &mut self.library)?;
        let judged =
            stages.into_iter().map(|stage| stage.judge(&self.world, &mut self.library, progress));
        let judged = Arc::new(judged.collect::<Result<Vec<_>, _>>()?);
        self.judged = self.live.is_none().then(|| judged.clone());
        Ok(judged)
    }

    pub(super) fn stages(&mut self, progress: &dyn Progress) -> Result<Vec<Arc<Stage>>, Error> {
        self.catch_up(progress)?;
        match &self.live {
            Some(live) => Ok(live.stages()),
            None => Ok(self.judged(progress)?.iter().map(|judged| judged.stage.clone()).collect()),
        }
    }

    pub(super) fn is_named(&self, level: LevelId) -> bool {
        level.0 < self.named_levels
    }
}

/// With its only buffer missing, a level is as good as unreadable.
fn refuse_if_nothing_read(world: &World, files: &Files) -> Result<(), Error> {
    let placed = world.placed().filter_map(|id| Some((id, world.mesh(world.object(id)?.mesh?)?)));
    let mut first = None;
    for (id, mesh) in placed {
        match &mesh.geometry {
            Ok(_) => return Ok(()),
            Err(unread) => first = first.or(Some((id, unread))),
        }
    }
    first.map_or(Ok(()), |(id, unread)| {
        let level =
            world.level_of(id).map(|(level, _)| world.levels()[level.0 as usize].name.clone());
        Err(Error::NothingRead {
            level: level.unwrap_or_default(),
            reason: unread.reason.clone(),
            files: files.dependencies(),
        })
    })
}
