//! Settings as users write them.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, with_suggestion};

/// The contents of `levelwright.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The level's unit of length.
    pub(super) units: Option<Units>,
    /// Patterns for the objects that are foliage; by default they are guessed.
    pub(super) foliage: Vec<String>,
    /// Patterns for the objects that are ground; by default every other visible mesh.
    pub(super) ground: Vec<String>,
    /// What is judged, for plants that have no record.
    pub(super) anchor: Option<Anchor>,
    /// Whether to give the hint foliage/overhang.
    pub(super) overhang: bool,
    /// The folder of meshes for T3D, relative to the configuration.
    pub(super) meshes: Option<PathBuf>,
    /// Files that make one world, relative to the configuration.
    pub(super) world: Vec<PathBuf>,
    /// Patterns for the nodes that are sub-levels.
    pub(super) levels: Vec<String>,
    pub(super) fix: FixConfig,
    pub(super) render: super::render::RenderConfig,
    pub(super) merge: super::merge::MergeConfig,
    /// The first that matches a plant applies, and makes it foliage.
    pub(super) species: Vec<SpeciesConfig>,
}

/// How plants are repaired.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct FixConfig {
    pub strategy: Option<Strategy>,
    /// The farthest that a plant is lifted.
    pub max_up: Option<Metres>,
    /// The farthest that a plant is lowered.
    pub max_down: Option<Metres>,
    /// The most that a plant is turned toward the ground's normal.
    pub align: Option<Degrees>,
}

/// The settings of one kind of plant. They win over those of `[fix]`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SpeciesConfig {
    /// A pattern for its objects.
    pub name: String,
    pub anchor: Option<Anchor>,
    pub up: Option<Axis>,
    /// The gap that still counts as contact.
    pub tolerance: Option<Metres>,
    /// How many metres above the ground it stands on purpose.
    pub offset: Option<Finite>,
    /// How far the pivot looks.
    pub reach: Option<Metres>,
    pub max_up: Option<Metres>,
    pub max_down: Option<Metres>,
    /// The steepest ground that it may stand on.
    pub max_slope: Option<Degrees>,
    pub align: Option<Degrees>,
    /// Whether it is never checked or moved.
    #[serde(default)]
    pub exempt: bool,
    /// True requires a recorded base, and false ignores one.
    pub record_base: Option<bool>,
    /// Whether it is ground too; by default this is guessed.
    pub rock: Option<bool>,
}

impl Config {
    /// The file's name.
    pub const NAME: &str = "levelwright.toml";
    const MOST_MEBIBYTES: u64 = 16;

    /// The file's JSON Schema, in the draft that editors of TOML know.
    pub fn schema() -> schemars::Schema {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        let mut schema = generator.into_root_schema_for::<Self>();
        schema.insert("title".into(), Self::NAME.into());
        schema
    }

    /// The nearest configuration in the level's folder or above it.
    pub fn find(level: &Path) -> Option<PathBuf> {
        let folder = std::path::absolute(level).ok()?.parent().map(dunce::canonicalize)?.ok()?;
        folder.ancestors().map(|folder| folder.join(Self::NAME)).find(|path| path.is_file())
    }

    /// Reads and checks a configuration file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let error = |message: String| Error::Config { path: path.into(), message };
        if path.metadata().is_ok_and(|found| found.len() > Self::MOST_MEBIBYTES << 20) {
            return Err(error(format!("it may be {} MiB at most", Self::MOST_MEBIBYTES)));
        }
        let text = std::fs::read_to_string(path).map_err(|cause| error(cause.to_string()))?;
        let mut config: Self =
            toml::from_str(&text).map_err(|cause| error(with_suggestion(&cause.to_string())))?;
        for level in config.world.iter_mut().chain(&mut config.meshes) {
            *level = path.with_file_name(level.to_string_lossy().replace('\\', "/"));
        }
        Ok(config)
    }
}

/// What a level is judged by. Each one that is given wins over `levelwright.toml`.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// Objects that are foliage, by name, mesh name or path; by default they are guessed
    #[arg(long, value_name = "GLOB")]
    pub foliage: Vec<String>,
    /// Objects that are ground; by default every other visible mesh
    #[arg(long, value_name = "GLOB")]
    pub ground: Vec<String>,
    /// What is judged, for plants that have no record [default: foot]
    #[arg(long)]
    pub anchor: Option<Anchor>,
    /// The level's unit of length: m, cm, mm, km, in, ft, or a number of metres
    #[arg(long)]
    pub units: Option<Units>,
    /// Also give the hint foliage/overhang
    #[arg(long)]
    pub overhang: bool,
    /// For T3D, a folder of glTF files that are named after the assets
    #[arg(long, value_name = "DIR")]
    pub meshes: Option<PathBuf>,
    /// What the level "-", standard input, holds
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    #[serde(skip)]
    pub input_format: Option<InputFormat>,
    /// What was read there.
    #[arg(skip)]
    #[serde(skip)]
    pub standard_input: Option<Arc<Vec<u8>>>,
}

/// What standard input can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum InputFormat {
    /// Actors copied from Unreal's editor, or a level that it exported
    T3d,
}

/// The part of a plant by which contact is judged.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Anchor {
    /// The mesh touches the ground and shows above it
    Foot,
    /// The origin is within 5 cm of the ground along the plant's own up axis, as in Unreal
    Pivot,
}

/// How a plant that is off the ground is repaired.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Move it onto the ground
    Snap,
    /// Leave it, and record the offset that makes it valid
    Accept,
}

/// A unit of length: `m`, `cm`, `mm`, `km`, `in`, `ft`, or a number of metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "UnitsSpelling")]
pub struct Units(pub(super) f64);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a unit such as \"cm\", or a number of metres")]
enum UnitsSpelling {
    Name(String),
    Metres(f64),
}

impl TryFrom<UnitsSpelling> for Units {
    type Error = String;

    fn try_from(spelling: UnitsSpelling) -> Result<Self, String> {
        match spelling {
            UnitsSpelling::Name(name) => name.parse(),
            UnitsSpelling::Metres(metres) => metres.to_string().parse(),
        }
    }
}

impl FromStr for Units {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = [
            ("m", 1.0),
            ("cm", 0.01),
            ("mm", 0.001),
            ("km", 1000.0),
            ("in", 0.0254),
            ("ft", 0.3048),
        ];
        let named = named.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let metres = named.map(|(_, metres)| metres).or_else(|| text.trim().parse().ok());
        let metres = metres.filter(|metres| (1e-6..=1e6).contains(metres));
        metres.map(Self).ok_or_else(|| {
            format!(
                "{text:?} is not a unit: use m, cm, mm, km, in, ft, or a positive number of metres"
            )
        })
    }
}

macro_rules! bounded_number {
    ($(#[$doc:meta])* $name:ident, $range:expr, $wanted:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "f32")]
        pub struct $name(pub(super) f32);

        impl TryFrom<f32> for $name {
            type Error = String;

            fn try_from(value: f32) -> Result<Self, String> {
                $range.contains(&value).then_some(Self(value)).ok_or_else(|| format!("{value} is not {}", $wanted))
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                text.parse::<f32>().map_err(|_| format!("{text:?} is not {}", $wanted))?.try_into()
            }
        }
    };
}

bounded_number!(
    /// A length in metres.
    Metres, 0.0..=f32::MAX, "a length of zero or more metres"
);
bounded_number!(
    /// An angle in degrees.
    Degrees, 0.0..=180.0, "an angle from 0 to 180 degrees"
);
bounded_number!(
    /// Any finite number.
    Finite, f32::MIN..=f32::MAX, "a finite number"
);

/// One of a mesh's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(extend("enum" = ["x", "y", "z", "-x", "-y", "-z", "+x", "+y", "+z", "X", "Y", "Z", "-X", "-Y", "-Z", "+X", "+Y", "+Z"]))]
pub(super) enum Axis {
    #[serde(rename = "x", alias = "+x", alias = "X", alias = "+X")]
    X,
    #[serde(rename = "y", alias = "+y", alias = "Y", alias = "+Y")]
    Y,
    #[serde(rename = "z", alias = "+z", alias = "Z", alias = "+Z")]
    Z,
    #[serde(rename = "-x", alias = "-X")]
    NegativeX,
    #[serde(rename = "-y", alias = "-Y")]
    NegativeY,
    #[serde(rename = "-z", alias = "-Z")]
    NegativeZ,
}

impl Axis {
    pub fn vector(self) -> glam::Vec3 {
        use glam::Vec3;
        [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z][self as usize]
    }
}
