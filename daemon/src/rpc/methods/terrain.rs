//! The methods on tile terrain.

use super::{Method, Place};
use crate::ops::{self, BrushParams, BrushShape, Saved};

/// A stroke that may cover a whole map is not short.
fn place(brush: &BrushParams) -> Place {
    let is_wide = matches!(brush.brush, Some(BrushShape::Fill | BrushShape::All))
        || brush.radius > Some(64.0);
    if is_wide { Place::Apart } else { Place::InTurn }
}

pub fn methods() -> Vec<Method> {
    strokes().into_iter().chain(whole_maps()).collect()
}

fn strokes() -> Vec<Method> {
    vec![
        Method::on_session(
            "terrain/paint",
            "Gives corners a texture, as one undo step.",
            |params: &ops::PaintParams| place(&params.brush),
            |session, params, call| session.paint_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/erase",
            "Gives corners the base texture.",
            |params: &ops::EraseParams| place(&params.brush),
            |session, params, call| session.erase_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/reroll",
            "Draws the variations of solid tiles anew.",
            |params: &ops::RerollParams| place(&params.brush),
            |session, params, call| session.reroll_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/raise",
            "Raises the ground.",
            |params: &ops::RaiseParams| place(&params.brush),
            |session, params, call| session.raise_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/lower",
            "Lowers the ground.",
            |params: &ops::RaiseParams| place(&params.brush),
            |session, params, call| session.lower_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/flatten",
            "Levels the ground.",
            |params: &ops::FlattenParams| place(&params.brush),
            |session, params, call| session.flatten_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/smooth",
            "Smooths the ground.",
            |params: &ops::SmoothParams| place(&params.brush),
            |session, params, call| session.smooth_terrain(params, &*call.meter),
        ),
    ]
}

fn whole_maps() -> Vec<Method> {
    vec![
        Method::on_server::<_, Saved>(
            "terrain/new",
            "Writes a new map, for world/open to open.",
            |_, params, call| {
                call.peer.readers.clone().push(move |()| {
                    let outcome = ops::new_map(&params, &call.peer.access());
                    call.answer(outcome.map_err(Into::into));
                });
            },
        ),
        Method::on_session(
            "terrain/info",
            "Gives the same facts as `levelwright terrain info --format json`.",
            |_| Place::Snapshot,
            |session, params, _| session.terrain_info(params),
        ),
        Method::on_session(
            "terrain/read",
            "Gives the index texels and the corners of some tiles, such as those that a stroke dirtied.",
            |params: &ops::ReadParams| match params.tiles {
                Some(tiles) if tiles.width.max(tiles.height) <= 128 => Place::Glance,
                _ => Place::Snapshot,
            },
            |session, params, _| session.read_terrain(params),
        ),
        Method::on_session(
            "terrain/heightmap",
            "Takes every height from a picture.",
            |_| Place::Apart,
            |session, params, call| {
                session.import_heightmap(params, &call.peer.access(), &*call.meter)
            },
        ),
        Method::on_session(
            "terrain/set",
            "Changes a map's palette, layer budget, border lock or seed.",
            |_| Place::Apart,
            |session, params, call| session.set_terrain(params, &*call.meter),
        ),
        Method::on_session(
            "terrain/bake",
            "Writes the index texture, the atlas and a shader for an engine.",
            |_| Place::Snapshot,
            |session, params, call| session.bake_terrain(params, &call.peer.access()),
        ),
        Method::on_session(
            "terrain/export",
            "Writes a textured glTF mesh, or a map of another kind.",
            |_| Place::Snapshot,
            |session, params, call| session.export_terrain(params, &call.peer.access()),
        ),
    ]
}
