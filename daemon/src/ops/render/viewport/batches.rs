//! Shows which meshes are drawn together.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use hashbrown::HashMap;
use levelwright_render::{Alpha, Material, Mesh, Pass};
use levelwright_world::World;

use super::super::{dress::Dressed, spelling::Color};

const UNBATCHED: Color = Color([0x9a, 0x9d, 0xa3, 0xff]);

/// Gives the members of each batch its colour, and all else grey. Returns the colours by id.
pub fn tint(dressed: &mut Dressed, world: &World) -> BTreeMap<String, Color> {
    let batches = world.placed().filter_map(|id| Some((id, world.object(id)?.batch.as_ref()?)));
    let (mut colors, mut of_members) = (BTreeMap::new(), HashMap::new());
    for (number, (id, batch)) in batches.filter(|(_, it)| !it.members.is_empty()).enumerate() {
        let color = nth_color(number);
        colors.insert(id.0.to_string(), color);
        of_members.extend(batch.members.iter().map(|&member| (member, color)));
    }
    let mut meshes = HashMap::new();
    for (object, id) in dressed.scene.objects.iter_mut().zip(&dressed.owners) {
        let color = of_members.get(id).copied().unwrap_or(UNBATCHED);
        // The old mesh is kept, so that its address stays its own.
        let (_, mesh) = meshes
            .entry((Arc::as_ptr(&object.mesh), color.0))
            .or_insert_with(|| (object.mesh.clone(), Arc::new(dyed(&object.mesh, color))));
        object.mesh = mesh.clone();
    }
    colors
}

/// Hues a golden angle apart, so that neighbours in the list differ most.
fn nth_color(number: usize) -> Color {
    let hue = (0.07 + number as f32 * 0.381_966).fract();
    let distances = ((Vec3::new(0.0, 2.0, 1.0) / 3.0 + hue).fract() * 6.0 - 3.0).abs();
    let pure = (distances - 1.0).clamp(Vec3::ZERO, Vec3::ONE);
    let bytes = Vec3::ONE.lerp(pure, [0.72, 0.55, 0.85][number % 3]) * 245.0;
    Color(bytes.extend(255.0).to_array().map(|byte| byte as u8))
}

fn dyed(mesh: &Mesh, color: Color) -> Mesh {
    let plain = Material { color: color.linear(), double_sided: true, ..Material::default() };
    if mesh.materials.iter().all(|own| own.alpha == Alpha::Opaque || own.texture.is_none()) {
        return Mesh { passes: vec![Pass::with(plain.into())], ..mesh.clone() };
    }
    // Leaves need their texture for their shape.
    let cut_out = |own: &Arc<Material>| match own.alpha {
        Alpha::Opaque => plain.clone(),
        alpha => Material { alpha, texture: own.texture.clone(), ..plain.clone() },
    };
    let materials = mesh.materials.iter().map(cut_out).map(Arc::new).collect();
    Mesh { materials, passes: vec![Pass::default()], ..mesh.clone() }
}
