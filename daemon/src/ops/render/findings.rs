//! Marks the plants that have findings.

use std::{collections::BTreeMap, sync::Arc};

use hashbrown::{HashMap, HashSet};
use levelwright_render::{DepthTest, Material, Mesh, Object, Outline, Pass, Pointer, Width};
use levelwright_world::{ObjectId, Target, World};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Color, RenderParams, dress::Dressed, walk::is_in_scene, wardrobe::placement};
use crate::ops::{Finding, Rule};

const LINE_PIXELS: f32 = 2.5;
/// Of the tint that shows through whatever hides a plant.
const GHOST_ALPHA: f32 = 0.25;

/// What one colour of the picture means.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Legend {
    /// The rule.
    pub rule: Rule,
    /// The colour of its outlines and arrows.
    pub color: Color,
    /// How many findings it has, on the screen or off it.
    pub count: usize,
}

/// None is a colour of leaves. A rule that is not about a plant has none.
pub fn color_of(rule: Rule) -> Option<Color> {
    let rgba: u32 = match rule {
        Rule::NoGround => 0xff00ffff,
        Rule::Floating => 0xff1e1eff,
        Rule::Buried => 0x1e50ffff,
        Rule::WrongLevel => 0x8c28dcff,
        Rule::StaleBase => 0xffffffff,
        Rule::Duplicate => 0xffe600ff,
        Rule::TooSteep => 0xff8c00ff,
        Rule::Overhang => 0x00e6ffff,
        _ => return None,
    };
    Some(Color(rgba.to_be_bytes()))
}

/// Each faulty plant is drawn once more, with passes that show only its gravest rule's colour.
pub fn mark(
    dressed: &mut Dressed,
    world: &World,
    findings: &[Finding],
    params: &RenderParams,
) -> Vec<Legend> {
    let mut by_rule = BTreeMap::<Rule, Vec<&Finding>>::new();
    for finding in findings.iter().filter(|it| is_in_scene(world, it.subject.id, params.scene)) {
        by_rule.entry(finding.rule).or_default().push(finding);
    }
    let (mut legend, mut marked) = (Vec::new(), HashSet::new());
    for (rule, mut findings) in by_rule {
        let Some(color) = color_of(rule) else { continue };
        legend.push(Legend { rule, color, count: findings.len() });
        findings.retain(|finding| marked.insert(finding.target()));
        let pointers =
            findings.iter().map(|it| Pointer { target: it.position, color: color.linear() });
        dressed.scene.pointers.extend(pointers);
        let targets = findings.iter().flat_map(|finding| finding.parts());
        let mut marks = redrawn(dressed, world, targets, &passes(rule, color));
        dressed.scene.objects.append(&mut marks);
    }
    legend
}

/// The ground would hide the outline of a buried plant, so that one is drawn over everything.
fn passes(rule: Rule, color: Color) -> Vec<Pass> {
    let over_all = |pass| Pass { depth_test: DepthTest::Always, ..pass };
    let line = Pass::outline(Outline::hull(Width::Pixels(LINE_PIXELS)), color.linear());
    let ghost = Pass::with(Material::flat(color.linear().with_w(GHOST_ALPHA)).into());
    match rule {
        Rule::Buried => [line, Pass::default(), ghost].map(over_all).into(),
        _ => vec![line, over_all(ghost)],
    }
}

/// What the targets draw, with other passes.
pub fn redrawn(
    dressed: &Dressed,
    world: &World,
    targets: impl Iterator<Item = Target>,
    passes: &[Pass],
) -> Vec<Object> {
    let (mut whole, mut slots) = (HashSet::new(), HashMap::<ObjectId, Vec<u32>>::new());
    for target in targets {
        match target.slot {
            Some(slot) => slots.entry(target.object).or_default().push(slot),
            None => whole.extend(world.subtree(target.object)),
        }
    }

    let (mut meshes, mut marks) = (HashMap::new(), Vec::new());
    for (object, id) in dressed.scene.objects.iter().zip(&dressed.owners) {
        let instances =
            match (slots.get(id), world.object(*id).and_then(|it| it.instances.as_ref())) {
                (Some(slots), Some(all)) => {
                    Some(slots.iter().map(|&slot| placement(all, slot)).collect())
                }
                _ if whole.contains(id) => object.instances.clone(),
                _ => continue,
            };
        let mesh = meshes.entry(Arc::as_ptr(&object.mesh)).or_insert_with(|| {
            Arc::new(Mesh { passes: passes.into(), ..Mesh::clone(&object.mesh) })
        });
        marks.push(Object { mesh: mesh.clone(), instances, overrides: None, ..object.clone() });
    }
    marks
}
