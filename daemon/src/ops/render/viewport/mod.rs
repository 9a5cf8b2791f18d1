//! A live view of a world: a camera, and layers that are drawn again only when they must be.
//!
//! Nothing tells a view what has changed. It dresses each new revision and compares that with the
//! last, so no kind of edit can be missed, and one that does not show costs no drawing.

mod batches;
mod cast;
mod draw;
mod framing;
mod grade;
mod marks;
mod pick;
mod rig;
mod roster;
mod sheet;
mod steer;
mod swatches;
mod wire;

use std::{num::NonZeroU32, path::PathBuf};

use levelwright_geom::Bounds;
use levelwright_render::Backdrop;
use levelwright_world::Target;
pub(super) use pick::surface_at;
pub use pick::{Hit, PickParams};
pub use roster::{FindingPage, ListParams, Order, Roster, RuleCount};
pub use swatches::{Swatch, SwatchParams};
pub use wire::{About, Animation, Drawn, Frame, FrameParams, Layer, Look, Move, Pace, Patch, Pin};

use self::{
    cast::Cast,
    grade::Grade,
    marks::{Mark, Overlay},
    rig::{Flight, Rig},
    sheet::Sheet,
};
use super::{STUDIO, Size, Studio, wardrobe::Wardrobe};
use crate::ops::{
    CheckParams, Error, Progress, RenderParams, Selection, Session, TilesetParams, finding::Id,
};

/// What lasts from one frame of a view to the next.
pub struct Viewport {
    wishes: Wishes,
    /// The art of terrain, unless the look names other.
    tileset: Option<PathBuf>,
    selected: Vec<Target>,
    /// Set by the first frame.
    rig: Option<Rig>,
    flight: Option<Flight>,
    /// That the cast and the marks are of.
    revision: Option<u64>,
    cast: Option<Cast>,
    /// For the findings, and for the selection. So are the overlays.
    marks: [Option<Vec<Mark>>; 2],
    overlays: [Overlay; 2],
    /// Whether the marks or the cast have changed since each overlay was worked out.
    doubts: [bool; 2],
    /// By [`Layer`].
    sheets: [Sheet; 4],
    /// Round what has changed since the scene layer was drawn.
    damage: Bounds,
    /// The scene layer on the device, while there is a motion layer.
    backdrop: Option<Backdrop>,
    draft: Grade,
    frames: u64,
    told: Option<About>,
}

/// The settings that a frame can fail for, and that it then leaves as they were.
#[derive(Clone)]
struct Wishes {
    size: [u32; 2],
    density: f64,
    look: Look,
    time: f32,
    findings: Selection,
}

impl Viewport {
    /// A view that has drawn nothing yet.
    pub fn new(tileset: Option<PathBuf>) -> Self {
        let (look, findings) = Default::default();
        Self {
            wishes: Wishes { size: [1280, 720], density: 1.0, look, time: 0.0, findings },
            tileset,
            selected: Vec::new(),
            rig: None,
            flight: None,
            revision: None,
            cast: None,
            marks: Default::default(),
            overlays: Default::default(),
            doubts: [true; 2],
            sheets: Default::default(),
            damage: Bounds::EMPTY,
            backdrop: None,
            draft: Grade::FIRST_DRAFT,
            frames: 0,
            told: None,
        }
    }

    /// Call this before it is used with another world, whose revisions say nothing of the last one's.
    pub fn change_world(&mut self) {
        self.revision = None;
    }

    /// Takes in what has changed, and draws the layers that it affects.
    pub fn frame(
        &mut self,
        session: &mut Session,
        params: &FrameParams,
        progress: &dyn Progress,
    ) -> Result<Frame, Error> {
        let before = self.wishes.clone();
        let frame = self.heed(params).and_then(|()| {
            self.find_marks(session, progress)?;
            let mut studio = STUDIO.lock();
            let (renderer, wardrobe) = studio.ready_for(&session.files, &session.world)?;
            let drawing = self.dress(session, wardrobe)?;
            if let (Some(cast), Some(marks), true) =
                (&self.cast, &mut self.marks[1], self.doubts[1])
            {
                Mark::pose(marks, &cast.dressed, &session.world);
            }
            self.steer(session, &params.moves)?;
            self.draw(session, renderer, wardrobe, &drawing, params.draft)
        });
        frame.inspect_err(|error| {
            Studio::recover(error);
            (self.wishes, self.revision, self.cast, self.backdrop) = (before, None, None, None);
        })
    }

    fn heed(&mut self, params: &FrameParams) -> Result<(), Error> {
        let wishes = &mut self.wishes;
        wishes.size = params.size.map_or(wishes.size, |size| size.map(NonZeroU32::get));
        wishes.density = params.density.unwrap_or(wishes.density);
        let pixels = wishes.size.map(|side| (f64::from(side) * wishes.density).round() as u32);
        if !(0.1..=8.0).contains(&wishes.density) {
            return Err(Error::Invalid("the density must be from 0.1 to 8".into()));
        } else if !Size::is_allowed(pixels) {
            return Err(Error::Invalid("a view may have as many pixels as 8192x4320".into()));
        }
        if let Some(ids) = &params.selected {
            (self.selected, self.marks[1]) = (targets(ids)?, None);
        }
        if replace(&mut wishes.look, &params.look) {
            (self.cast, self.revision) = (None, None);
        }
        if replace(&mut wishes.findings, &params.findings) {
            self.marks[0] = None;
        }
        let mut is_recast = replace(&mut wishes.time, &params.time);
        for (&layer, &pace) in &params.layers {
            let sheet = &mut self.sheets[layer as usize];
            is_recast |= layer == Layer::Motion && sheet.pace.volatile != pace.volatile;
            sheet.is_stale |= sheet.pace.hidden != pace.hidden;
            sheet.pace = pace;
        }
        self.cast.iter_mut().for_each(|cast| cast.is_old |= is_recast);
        Ok(())
    }

    fn find_marks(&mut self, session: &mut Session, progress: &dyn Progress) -> Result<(), Error> {
        if self.revision.replace(session.revision) != Some(session.revision) {
            self.marks = Default::default();
            self.cast.iter_mut().for_each(|cast| cast.is_old = true);
        }
        if self.marks[0].is_none() {
            let selection = self.wishes.findings.clone();
            let findings = session.check(&CheckParams { selection }, progress)?.findings;
            self.marks[0] =
                Some(Mark::of_findings(&session.world, findings, self.wishes.look.scene));
            self.doubts[0] = true;
        }
        if self.marks[1].is_none() {
            self.marks[1] = Some(Mark::of_selected(&session.world, &self.selected));
            self.doubts[1] = true;
        }
        Ok(())
    }

    /// Brings the cast up to date, and gives the look in the terms of a single picture.
    fn dress(&mut self, session: &Session, wardrobe: &mut Wardrobe) -> Result<RenderParams, Error> {
        let drawing = self.drawing(session)?;
        // The wardrobe is shared, and may last have drawn another revision.
        wardrobe.terrain.follow(&session.world, &session.files, &drawing.art)?;
        if self.cast.as_ref().is_some_and(|cast| !cast.is_old) {
            return Ok(drawing);
        }
        let is_parted = self.sheets[Layer::Motion as usize].pace.volatile;
        let cast = Cast::new(session, wardrobe, &drawing, self.wishes.look.batches, is_parted)?;
        let damage = self.cast.as_ref().map_or(Bounds::EVERYWHERE, |old| cast.damage_since(old));
        // Passes can reach any distance beyond their meshes.
        let spreads =
            !(damage.is_empty() || drawing.passes().is_empty() && drawing.debug.is_empty());
        self.damage = self.damage.union(if spreads { Bounds::EVERYWHERE } else { damage });
        (self.cast, self.doubts) = (Some(cast), [true; 2]);
        Ok(drawing)
    }

    fn drawing(&self, session: &Session) -> Result<RenderParams, Error> {
        let Look { background, unlit, passes, hide, debug, animation, scene, tileset, .. } =
            self.wishes.look.clone();
        let config = &session.settings.config.render;
        let art = TilesetParams { tileset: tileset.or_else(|| self.tileset.clone()), cell: None };
        let time = animation.is_some().then_some(self.wishes.time);
        RenderParams {
            background,
            unlit,
            passes,
            hide,
            debug,
            animation,
            time,
            scene,
            art,
            ..RenderParams::default()
        }
        .over(config)
    }
}

/// Returns whether that made a difference.
fn replace<T: Clone + PartialEq>(old: &mut T, new: &Option<T>) -> bool {
    new.as_ref().filter(|new| *new != old).map(|new| old.clone_from(new)).is_some()
}

fn targets(ids: &[String]) -> Result<Vec<Target>, Error> {
    ids.iter().map(|id| id.parse().map(|Id(target)| target)).collect()
}
