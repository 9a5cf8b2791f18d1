//! Where a stroke goes.

use glam::DVec2;
use levelwright_terrain::{self as terrain, Action, Brush, Patch, Terrain};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::Error;

/// Which corners a stroke covers.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum BrushShape {
    /// The nearest corner
    Point,
    /// Those within the radius
    Circle,
    /// Those within the radius along both axes
    Square,
    /// Those within the radius of the segment to its other end
    Line,
    /// All that are joined to the nearest by its texture
    Fill,
    /// The whole map
    All,
}

/// The place and shape of a stroke.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BrushParams {
    /// Where, in world units: x runs east and y north
    #[arg(long, value_name = "X,Y", value_parser = point, allow_hyphen_values = true)]
    pub at: Option<[f64; 2]>,
    /// The other end of a line
    #[arg(long, value_name = "X,Y", value_parser = point, allow_hyphen_values = true)]
    pub to: Option<[f64; 2]>,
    /// In tiles [default: 0, which is one corner]
    #[arg(long, value_name = "TILES", allow_negative_numbers = true)]
    pub radius: Option<f64>,
    /// The shape [default: a line if it has another end, otherwise a circle]
    #[arg(long)]
    pub brush: Option<BrushShape>,
    /// Places count tiles from the south-west corner, not world units
    #[arg(long)]
    pub grid: bool,
    /// The object that has the terrain; by default the first that has any.
    #[arg(skip)]
    pub id: Option<String>,
    /// If given, the stroke is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

fn point(text: &str) -> Result<[f64; 2], &'static str> {
    let (x, y) = text.split_once(',').unwrap_or_default();
    let (Ok(x), Ok(y)) = (x.trim().parse(), y.trim().parse()) else {
        return Err("expected two numbers, such as 256,-128");
    };
    Ok([x, y])
}

impl BrushParams {
    pub(super) fn aim(&self) -> (&Option<String>, Option<u64>) {
        (&self.id, self.revision)
    }

    pub(super) fn plan(&self, terrain: &Terrain, action: Action) -> Result<Patch, Error> {
        terrain.plan(&self.on(terrain)?, &action).map_err(|error| {
            let size = terrain.tiles().end.position();
            let place = |at| if self.grid { at } else { terrain.layout().to_world(at) };
            let [DVec2 { x: west, y: south }, DVec2 { x: east, y: north }] =
                [DVec2::ZERO, size].map(place);
            match error {
                terrain::Error::Outside => Error::Invalid(format!(
                    "{error}, which runs from {west},{south} to {east},{north}"
                )),
                _ => error.into(),
            }
        })
    }

    fn on(&self, terrain: &Terrain) -> Result<Brush, Error> {
        use BrushShape::*;

        let place =
            |at: [f64; 2]| if self.grid { at.into() } else { terrain.layout().to_grid(at.into()) };
        let shape = self.brush.unwrap_or(if self.to.is_some() { Line } else { Circle });
        let radius = self.radius.unwrap_or(0.0);
        let problem = match (shape, self.at.map(place), self.to.map(place), self.radius) {
            (Point, Some(at), None, None) => return Ok(Brush::point(at)),
            (Circle, Some(centre), None, _) => return Ok(Brush::Circle { centre, radius }),
            (Square, Some(centre), None, _) => return Ok(Brush::Square { centre, radius }),
            (Line, Some(from), Some(to), _) => return Ok(Brush::Line { from, to, radius }),
            (Fill, Some(at), None, None) => return Ok(Brush::Fill(at)),
            (All, None, None, None) => return Ok(Brush::All),
            (All, ..) => "the brush `all` takes no place and no radius",
            (_, None, ..) => "say where with `at`, or take the whole map with the brush `all`",
            (Line, ..) => "a line needs its other end, `to`",
            (_, _, Some(_), _) => "only a line has another end",
            (Point | Fill, ..) => "that brush has no radius",
        };
        Err(Error::Invalid(problem.into()))
    }
}
