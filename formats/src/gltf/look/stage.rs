//! Skins, cameras, levels of detail and colliders, from the nodes that have any.

use glam::{DAffine3, Mat4};
use levelwright_geom::camera::Lens;
use levelwright_world::{ObjectId, World};
use serde_json::Value;

use super::{Floats, collider, details, each, index, label, name};
use crate::{
    gltf::{
        Document,
        fault::{Fault, Result},
        store::Reader,
    },
    look::{CameraLook, LevelLook, SkinLook, Warnings},
};

pub fn read(document: &Document, as_read: &World, warnings: &mut Warnings) -> LevelLook {
    let (mut look, reader) = (LevelLook::default(), document.store.reader());
    look.animations.extend(document.values("animations").map(|animation| name(&animation).into()));
    for (at, json) in (0..).zip(document.values("skins")) {
        look.skins.push(skin(document, &reader, &json).unwrap_or_else(|fault| {
            warnings.push(format!("{} is left out: {}", label("skin", &json, at), fault.reason()));
            SkinLook::default()
        }));
    }
    let shapes = std::cell::LazyCell::new(|| {
        let extensions =
            document.json().get("extensions").map(|all| serde_json::from_str(all.text()));
        extensions.and_then(std::result::Result::ok).unwrap_or(Value::Null)
    });
    for (at, object) in (0..).zip(document.objects().map(ObjectId)) {
        // Most nodes of a large level have none of these, and are spared the parsing.
        let has =
            |key: &&str| document.item("nodes", at).is_some_and(|node| node.text().contains(key));
        if !["skin", "camera", "extensions"].iter().any(has) {
            continue;
        }
        let node = document.value("nodes", Some(at));
        let skin = index(&node["skin"]).map(|skin| skin as usize);
        let is_sound = |&skin: &usize| look.skins.get(skin).is_some_and(|it| !it.joints.is_empty());
        look.skinned.extend(skin.filter(is_sound).map(|skin| (object, skin)));
        let camera = document.value("cameras", index(&node["camera"]));
        look.cameras.extend(lens(&camera).map(|lens| CameraLook {
            object,
            name: name(&camera).into(),
            lens,
        }));
        let stand_in = |other: u32| {
            let other = document.object(other).filter(|&other| other != object)?;
            let [own, its] =
                [object, other].map(|id| Some(as_read.object(id)?.transform.to_affine()));
            Some((other, if own == its { DAffine3::IDENTITY } else { own?.inverse() * its? }))
        };
        look.details.extend(details(&node, stand_in).map(|details| (object, details)));
        look.colliders.extend(collider::of(document, &node, || &shapes).map(|form| (object, form)));
    }
    look
}

impl Document {
    pub(super) fn object(&self, node: u32) -> Option<ObjectId> {
        self.objects().nth(node as usize).map(ObjectId)
    }
}

fn skin(document: &Document, reader: &Reader<'_>, json: &Value) -> Result<SkinLook> {
    let fault = |problem: &str| Fault::Unread(problem.into());
    let joints = each(&json["joints"]).map(|joint| document.object(index(joint)?));
    let joints = joints.collect::<Option<Vec<_>>>().ok_or_else(|| fault("a joint is no node"))?;
    let binds =
        match json.get("inverseBindMatrices").map(|link| Floats::read(reader, link)).transpose()? {
            Some(floats) if floats.width == 16 => floats.cast::<[f32; 16]>().to_vec(),
            Some(_) => Vec::new(),
            None => vec![Mat4::IDENTITY.to_cols_array(); joints.len()],
        };
    if binds.len() < joints.len() {
        return Err(fault("there is not one inverse bind matrix for each joint"));
    }
    let binds =
        binds.iter().map(|bind| DAffine3::from_mat4(Mat4::from_cols_array(bind).as_dmat4()));
    Ok(SkinLook { joints: joints.into_iter().zip(binds).collect() })
}

fn lens(camera: &Value) -> Option<Lens> {
    if let Some(lens) = camera.get("orthographic") {
        let [half, near, far] = ["ymag", "znear", "zfar"].map(|key| lens[key].as_f64());
        return Some(Lens::Orthographic { width: 2.0 * half?.abs(), near: near?, far: far? });
    }
    let [fov, near, far] = ["yfov", "znear", "zfar"].map(|key| camera["perspective"][key].as_f64());
    Some(Lens::Perspective {
        fov_degrees: fov?.to_degrees(),
        near: near?,
        far: far.unwrap_or(f64::INFINITY),
    })
}
