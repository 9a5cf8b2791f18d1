//! From a world to the renderer's scene.

use std::{cell::LazyCell, collections::BTreeSet, sync::Arc};

use glam::DAffine3;
use hashbrown::HashMap;
use levelwright_formats::{
    Files,
    look::{Collision, Paint},
};
use levelwright_geom::Bounds;
use levelwright_render::{
    Collider, Form, Highlight, Lod, Mesh, Object, Overrides, Pass, Pick, Scene, Section, Sphere,
};
use levelwright_world::{MeshId, ObjectId, Target, World};

use super::{
    DebugPass, RenderParams, RenderReport,
    motion::Motion,
    passes::{PassSet, Passes},
    walk::{Gate, Walk, is_in_scene},
    wardrobe::{Outfit, Wardrobe},
};
use crate::ops::{Error, finding, globs::Globs};

/// A level is framed from about this many times its diagonal.
const FRAMING_DIAGONALS: f64 = 3.0;

pub struct Dressed {
    pub scene: Scene,
    /// For each of the first objects of the scene, the world's.
    pub owners: Vec<ObjectId>,
    /// For each of those, whether the animation that plays can move it.
    pub are_moving: Vec<bool>,
    /// Round each chunk of tile terrain, with its object.
    pub chunks: Vec<(ObjectId, Bounds)>,
}

impl Dressed {
    /// The wardrobe's terrain must be up to date.
    pub fn new(
        world: &World,
        files: &Files,
        wardrobe: &mut Wardrobe,
        motion: &Motion<'_>,
        params: &RenderParams,
        report: &mut RenderReport,
    ) -> Result<Self, Error> {
        let walk = Walk::new(world, &wardrobe.levels, motion, params.scene)?;
        let shows_collision = params.debug.contains(&DebugPass::Collision);
        let colliders = if shows_collision {
            colliders(world, wardrobe, &walk, motion, params)
        } else {
            Vec::new()
        };
        let mut meshes =
            BTreeSet::from_iter(colliders.iter().filter_map(|(_, shape)| match shape {
                Collision::Mesh(mesh) => Some(*mesh),
                _ => None,
            }));
        meshes.extend(walk.drawn.iter().map(|&(mesh, _)| mesh));
        wardrobe.fetch(files, world, &meshes, &mut report.warnings);
        report.warnings.extend(walk.warnings.iter().chain(&wardrobe.warnings).cloned());
        let chunks = wardrobe.terrain.bounds();
        if walk.drawn.is_empty() && chunks.is_empty() {
            report.warnings.insert("the scene has no mesh to draw".into());
        }
        let placements = Vec::from_iter(
            walk.drawn.iter().map(|(_, it)| it.instances.map(|it| wardrobe.placements(it))),
        );

        let reach = LazyCell::new(|| {
            let whole: Bounds = world
                .roots()
                .map(|root| world.bounds_of(root.into()))
                .filter(Bounds::is_finite)
                .collect();
            (whole.size().length() * FRAMING_DIAGONALS) as f32
        });
        let passes = Passes::new(
            params.passes(),
            |name| wardrobe.material_named(name),
            || *reach,
            &mut report.warnings,
        )?;
        let (hidden, highlighted) = (Globs::new(&params.hide)?, Globs::new(&params.highlight)?);
        let skins: HashMap<_, _> = (wardrobe.levels.iter())
            .flat_map(|level| level.skinned.iter().map(|(&id, &skin)| (id, &level.skins[skin])))
            .collect();
        let (mut dressed, mut variants) = (
            Self { scene: Scene::default(), owners: Vec::new(), are_moving: Vec::new(), chunks },
            HashMap::new(),
        );
        for ((mesh, shown), instances) in walk.drawn.iter().zip(placements) {
            let Some(outfit) = wardrobe.outfit(*mesh) else { continue };
            let set =
                passes.for_all() | passes.matching(|globs| is_under(world, shown.owner, globs));
            let (mesh, overrides) =
                variants.entry(variant_key(*mesh, set, shown.gate)).or_insert_with(|| {
                    let (mesh, overrides) =
                        tailor(wardrobe, outfit, passes.of(set), shown.gate, &hidden, &highlighted);
                    let names = mesh
                        .materials_in_use(None)
                        .into_iter()
                        .map(|material| material.name.clone());
                    report.materials.extend(names.filter(|name| !name.is_empty()));
                    (Arc::new(mesh), overrides.map(Arc::new))
                });
            let skin = skins.get(&shown.id).copied().filter(|_| outfit.is_skinned);
            let (pose, transform) = motion.pose(shown.id, shown.transform, skin, &outfit.weights);
            let object = Object::new(mesh.clone(), transform);
            dressed.scene.objects.push(Object {
                instances,
                pose: pose.map(Arc::new),
                overrides: overrides.clone(),
                ..object
            });
            dressed.owners.push(shown.owner);
            let joints = skin.into_iter().flat_map(|skin| &skin.joints).map(|&(joint, _)| joint);
            dressed
                .are_moving
                .push(joints.chain([shown.id, shown.owner]).any(|id| motion.drives(id)));
            let skeleton = skin.filter(|_| params.debug.contains(&DebugPass::Skeleton));
            dressed.scene.bones.extend(skeleton.into_iter().flat_map(|skin| motion.bones(skin)));
        }
        report.warnings.extend(passes.warnings());
        require_matches("hide", &hidden)?;
        require_matches("highlight", &highlighted)?;
        dressed.scene.colliders.extend(colliders.into_iter().filter_map(|(transform, shape)| {
            let form = match shape {
                Collision::Box(size) => Form::Box(size),
                Collision::Round { radii, height, has_round_ends } => {
                    Form::Round { radii, height, has_round_ends }
                }
                Collision::Mesh(mesh) => Form::Shape(wardrobe.outfit(mesh)?.shape.clone()),
            };
            Some(Collider { transform, form })
        }));
        Ok(dressed)
    }

    pub fn target_of(&self, world: &World, pick: Pick) -> Option<Target> {
        let object = *self.owners.get(pick.object as usize)?;
        let instances = world.object(object)?.instances.as_ref();
        Some(Target {
            object,
            slot: instances.and_then(|all| all.present().nth(pick.instance as usize)),
        })
    }
}

/// Whether the object or an ancestor has a name or path that matches.
pub fn is_under(world: &World, id: ObjectId, globs: &Globs) -> bool {
    let is_match =
        |id| globs.find(&[&finding::label(world, id)], || finding::path(world, id)).is_some();
    // All are tried, so that each pattern knows whether it has matched.
    !globs.is_empty() && world.lineage(id).filter(|&(id, _)| is_match(id)).count() > 0
}

pub fn require_matches(setting: &'static str, globs: &Globs) -> Result<(), Error> {
    let unmatched = globs.usage().find(|(_, matched)| !matched);
    unmatched.map_or(Ok(()), |(glob, _)| Err(Error::NoMatch { setting, glob: glob.into() }))
}

fn colliders(
    world: &World,
    wardrobe: &Wardrobe,
    walk: &Walk<'_>,
    motion: &Motion<'_>,
    params: &RenderParams,
) -> Vec<(DAffine3, Collision)> {
    let declared = wardrobe.levels.iter().flat_map(|level| &level.colliders);
    let declared =
        declared.filter(|(id, _)| world.is_present(*id) && is_in_scene(world, *id, params.scene));
    let meshes = walk.colliders.iter().map(|&(mesh, transform)| (transform, Collision::Mesh(mesh)));
    declared.map(|(id, shape)| (motion.placed(*id), shape.clone())).chain(meshes).collect()
}

/// Equal for objects that can share one of the renderer's meshes, and so their draw calls.
fn variant_key(
    mesh: MeshId,
    passes: PassSet,
    gate: Option<Gate>,
) -> (MeshId, PassSet, Option<[u32; 6]>) {
    let bits = |Gate { coverage: [low, high], centre, radius }| {
        let [x, y, z, radius] = centre.extend(radius).as_vec4().to_array();
        [low, high, x, y, z, radius].map(f32::to_bits)
    };
    (mesh, passes, gate.map(bits))
}

/// The mesh gets a level of detail for each size at which one of its materials changes.
fn tailor(
    wardrobe: &Wardrobe,
    outfit: &Outfit,
    passes: Vec<Pass>,
    gate: Option<Gate>,
    hidden: &Globs,
    highlighted: &Globs,
) -> (Mesh, Option<Overrides>) {
    let mut materials = Vec::new();
    // For each part: the slot of its finest material, and the least coverage of that and the next.
    let ladders = Vec::from_iter(outfit.paints.iter().map(|paint| {
        let (fabric, first) = (wardrobe.fabric(paint), materials.len());
        let stand_ins = fabric.details.iter().flat_map(|details| &details.stand_ins);
        let fabrics =
            [fabric].into_iter().chain(stand_ins.map(|&id| wardrobe.fabric(&Paint::Stored(id))));
        materials.extend(fabrics.map(|fabric| fabric.material.clone()));
        (first, fabric.details.as_ref().map_or(&[0.0][..], |details| &details.coverages))
    }));
    let slots_named = |globs: &Globs| {
        let is_named = |&slot: &usize| {
            globs.find(&[&materials[slot].name], || materials[slot].name.to_string()).is_some()
        };
        Vec::from_iter((0..materials.len()).filter(is_named))
    };
    let mut steps =
        Vec::from_iter(ladders.iter().flat_map(|(_, coverages)| coverages.iter().copied()));
    steps.sort_by(|a, b| b.total_cmp(a));
    steps.dedup();
    let [low, high] = gate.map_or([0.0, f32::INFINITY], |gate| gate.coverage);
    let bare = Lod {
        sections: Vec::new(),
        min_coverage: high,
        hidden_materials: slots_named(hidden),
        ..Lod::new(outfit.shape.clone())
    };
    let lods = steps.into_iter().map(|step| {
        let sections = ladders.iter().map(|&(first, coverages)| {
            let rung = coverages.iter().position(|&least| least <= step);
            Section { material: first + rung.unwrap_or(0), enabled: rung.is_some() }
        });
        Lod { sections: sections.collect(), min_coverage: step.max(low), ..bare.clone() }
    });
    let lods = high.is_finite().then(|| bare.clone()).into_iter().chain(lods).collect();
    let highlights = Vec::from_iter(slots_named(highlighted).into_iter().map(Highlight::Material));
    let gauge =
        gate.map(|gate| Sphere { centre: gate.centre.as_vec3(), radius: gate.radius as f32 });
    (
        Mesh { lods, materials, passes, gauge },
        (!highlights.is_empty()).then(|| Overrides { highlights, ..Overrides::default() }),
    )
}
