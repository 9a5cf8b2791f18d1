//! The colours of the doodads' stand-ins.

use glam::Vec4;
use levelwright_world::{LevelId, MeshId, World};

use super::Maps;
use crate::look::{LookId, Looks, MaterialLook, MeshLook, Paint, Warnings};

/// Linear, by the name of the material.
const COLOURS: [(&str, [f32; 3]); 3] =
    [("Bark", [0.11, 0.06, 0.03]), ("Tree", [0.03, 0.15, 0.04]), ("Marker", [0.42, 0.36, 0.25])];

impl Looks for Maps {
    fn mesh(&self, world: &World, id: MeshId, _: &mut Warnings) -> MeshLook {
        MeshLook::plain(world, id, |section| {
            let index = COLOURS.iter().position(|(name, _)| **name == *section.material);
            Paint::of(section, index.map(|index| LookId { level: LevelId(0), index: index as u32 }))
        })
    }

    fn material(&self, id: LookId, _: &mut Warnings) -> MaterialLook {
        COLOURS.get(id.index as usize).map_or_else(
            MaterialLook::default,
            |&(name, [red, green, blue])| {
                let color = Vec4::new(red, green, blue, 1.0);
                MaterialLook {
                    name: name.into(),
                    color,
                    double_sided: true,
                    ..MaterialLook::default()
                }
            },
        )
    }
}
