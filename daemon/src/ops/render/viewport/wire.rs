//! What a client tells a view, and the frames that it gets back.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroU32,
    path::PathBuf,
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{CameraInfo, Color, DebugPass, Numbers, PassParams, Selection};

/// What has changed since a view's last frame. Settings that are left out stay as they were.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct FrameParams {
    /// Any name. A client's first use of it makes the view.
    pub view: String,
    /// Its width and height in points, which every place on it is given in; 1280 by 720 at first.
    pub size: Option<[NonZeroU32; 2]>,
    /// The screen's pixels to a point; 1 at first.
    pub density: Option<f64>,
    /// How the world is drawn.
    pub look: Option<Look>,
    /// The moment of the animation in seconds; it loops.
    pub time: Option<f32>,
    /// The findings to mark; all at first.
    pub findings: Option<Selection>,
    /// The ids of the objects, instances and batches to mark as selected.
    pub selected: Option<Vec<String>>,
    /// When these layers are drawn.
    pub layers: BTreeMap<Layer, Pace>,
    /// For the camera, in order.
    pub moves: Vec<Move>,
    /// Whether this frame may be coarse in order to be quick, as during a drag.
    pub draft: bool,
}

/// How a view draws the world. All but `batches` are as in `world/render`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Look {
    /// The colour behind everything.
    pub background: Option<Color>,
    /// Show colours as they are, with no light.
    pub unlit: Option<bool>,
    /// In place of those in `levelwright.toml`.
    pub passes: Option<Vec<PassParams>>,
    /// Leave out the materials with these names.
    pub hide: Vec<String>,
    /// Draw these over the picture.
    pub debug: Vec<DebugPass>,
    /// The name or number of the animation to play, or `all`.
    pub animation: Option<String>,
    /// The number of the scene to draw, if not the default one.
    pub scene: Option<u32>,
    /// A folder of art for tile terrain.
    pub tileset: Option<PathBuf>,
    /// Give each batch a colour, and all other meshes grey.
    pub batches: bool,
}

/// The pictures that make up a frame, from the bottom. Each is kept until what it shows changes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    /// The world.
    Scene,
    /// While it is volatile, what the animation moves, which the scene then leaves out.
    Motion,
    /// The marks on faulty plants.
    Findings,
    /// The marks on what is selected.
    Selection,
}

/// When a layer is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pace {
    /// A change waits for a frame whose number, divided by this, leaves `phase`.
    pub every: NonZeroU32,
    /// Layers with different phases take turns.
    pub phase: u32,
    /// It is drawn whether it has changed or not.
    pub volatile: bool,
    /// It is left empty.
    pub hidden: bool,
}

impl Default for Pace {
    fn default() -> Self {
        Self { every: NonZeroU32::MIN, phase: 0, volatile: false, hidden: false }
    }
}

/// One change of a view's camera, which looks at a target.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum Move {
    /// Goes round the target, and up, by so many degrees.
    Orbit(Numbers<2>),
    /// Drags what is as far away as the target by so many points.
    Pan(Numbers<2>),
    /// Comes closer to what is at a point of the view and as far away as the target.
    Zoom {
        /// How many times as large that becomes.
        by: f64,
        /// The point.
        at: Numbers<2>,
    },
    /// Makes the target as far away as the surface at this point. The picture stays as it is.
    Grab(Numbers<2>),
    /// Flies round to look from so many degrees from the front, and above it.
    Turn(Numbers<2>),
    /// Flies to what has these ids; with none, to the whole world.
    Fly(Vec<String>),
}

/// How a view differs from its last frame.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// It counts the view's frames from zero.
    pub number: u64,
    /// The revision that was drawn.
    pub revision: u64,
    /// Those that were drawn, or emptied. The others are as they were.
    pub layers: Vec<Drawn>,
    /// Whether a flight is under way or a layer waits for its turn, so that another frame is due.
    pub again: bool,
    /// Whether a layer is coarse, until a frame that is no draft.
    pub coarse: bool,
    /// Where it is seen from, as parameters of `world/render`.
    pub camera: CameraInfo,
    /// The world's X, Y and Z, each as so much to the right, up and away.
    pub axes: [[f64; 3]; 3],
    /// For the first 64 that are selected.
    pub pins: Vec<Pin>,
    /// With the first frame, and whenever it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<About>,
}

/// A layer that was drawn. It is stretched over the view.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Drawn {
    /// Which.
    pub layer: Layer,
    /// In pixels. With another size than before, it starts out transparent.
    pub size: [u32; 2],
    /// The pixels that differ, if any do.
    pub patch: Option<Patch>,
}

/// A rectangle of pixels that takes the place of those in a layer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "LayerPatch")]
pub struct Patch {
    /// Its top left pixel.
    pub at: [u32; 2],
    /// A PNG file in base64.
    pub image: String,
}

/// Where something that is selected shows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Pin {
    /// Its id.
    pub id: String,
    /// The point just above it or, if it is off the screen, the point of an arrow near the edge.
    pub at: [f64; 2],
    /// The way that such an arrow points, with Y down.
    pub arrow: Option<[f64; 2]>,
}

/// What a client needs in order to offer choices of [`Look`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct About {
    /// The graphics adapter's name.
    pub adapter: String,
    /// Those that can be played, in the order of their numbers.
    pub animations: Vec<Animation>,
    /// The passes that `levelwright.toml` gives.
    pub passes: Vec<PassParams>,
    /// The names of the materials in use.
    pub materials: BTreeSet<Arc<str>>,
    /// With `batches`, the colour of each by its id.
    pub batches: BTreeMap<String, Color>,
    /// What could not be drawn as the level has it.
    pub warnings: BTreeSet<String>,
}

/// One that can be played.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Animation {
    /// It may be empty.
    pub name: String,
    /// How long it lasts.
    pub seconds: f32,
}
