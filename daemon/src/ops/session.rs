use std::{path::PathBuf, sync::Arc};

use levelwright_formats::Files;
use levelwright_world::{Edit, LevelId, World};

use super::{
    Error, Options, Progress, WorldPlan,
    fix::Habits,
    settings::Settings,
    survey::{Library, Stage},
};

/// An open world, with its files, its settings and what has been worked out about it.
#[derive(Clone)]
pub struct Session {
    pub(super) world: World,
    pub(super) files: Arc<Files>,
    pub(super) settings: Arc<Settings>,
    /// The levels below this id were named by the user. The others only lend their ground.
    pub(super) named_levels: u32,
    library: Library,
    /// Of the world as it is now, once asked for.
    stages: Option<Arc<Vec<Stage>>>,
    /// Learned before the first edit, so that repairs do not teach themselves.
    pub(super) habits: Option<Arc<Habits>>,
}

impl Session {
    /// The most meshes, instances included, that one scene may place.
    pub const MOST_PLACED: u64 = 200_000_000;

    /// Reads the files of one world.
    pub fn open(plan: &WorldPlan, options: &Options) -> Result<Self, Error> {
        let config = plan.config.as_ref().map(|(_, config)| config.clone()).unwrap_or_default();
        let settings = Arc::new(Settings::new(config, options.clone())?);
        let (world, files) = Files::open(&[plan.named.as_slice(), &plan.neighbours].concat())?;
        refuse_if_nothing_read(&world)?;
        let named_levels = plan.named.len() as u32;
        Ok(Self {
            world,
            files: Arc::new(files),
            settings,
            named_levels,
            library: Library::default(),
            stages: None,
            habits: None,
        })
    }

    /// The world as it is now.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Writes each named level to the path in its place in `outputs`, and returns the files written.
    pub fn save(&self, outputs: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let unchanged = (self.named_levels..self.world.levels().len() as u32)
            .map(|level| self.files.path(LevelId(level)).into());
        let outputs: Vec<PathBuf> = outputs.iter().cloned().chain(unchanged).collect();
        Ok(self.files.save(&self.world, &outputs)?)
    }

    pub(super) fn stages(&mut self, progress: &dyn Progress) -> Result<Arc<Vec<Stage>>, Error> {
        let stages = match self.stages.take() {
            Some(stages) => stages,
            None => Arc::new(Stage::all(&self.world, &self.settings, &mut self.library, progress)?),
        };
        Ok(self.stages.insert(stages).clone())
    }

    pub(super) fn is_named(&self, level: LevelId) -> bool {
        level.0 < self.named_levels
    }

    /// Applies an edit and returns its inverse.
    pub fn apply(&mut self, edit: Edit) -> Result<Edit, Error> {
        self.stages = None;
        Ok(self.world.apply(edit)?.inverse)
    }
}

/// With its only buffer missing, a level is as good as unreadable.
fn refuse_if_nothing_read(world: &World) -> Result<(), Error> {
    let placed = world
        .roots()
        .flat_map(|root| world.subtree(root))
        .filter_map(|id| Some((id, world.mesh(world.object(id)?.mesh?)?)));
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
        Err(Error::NothingRead { level: level.unwrap_or_default(), reason: unread.reason.clone() })
    })
}
