//! The classes that glTF has of its own, and those that a document's record declares.

use std::{collections::BTreeSet, sync::Arc};

use levelwright_world::{Class, Classes, Properties, World};

use super::{
    RECORD_KEY,
    extension::json_of,
    fault::{Result, malformed},
    read::record::{check_version, field, name, properties},
    schema::Raw,
};
use crate::json::Json;

pub const CAMERA: &str = "Camera";
pub const LIGHT: &str = "Light";
pub const SKINNED_MESH: &str = "SkinnedMesh";
/// Each with its parent.
const OWN: [(&str, &str); 3] =
    [(CAMERA, Classes::OBJECT), (LIGHT, Classes::OBJECT), (SKINNED_MESH, Classes::MESH)];

/// `world` must have no declared classes yet.
pub fn declare_own(world: &mut World) {
    for (name, parent) in OWN {
        let class =
            Class { name: name.into(), parent: Some(parent.into()), defaults: Properties::new() };
        let declared = world.declare_class(class);
        debug_assert!(declared.is_ok());
    }
}

/// Whether any class has been declared that glTF does not have of its own.
pub fn has_foreign(classes: &Classes) -> bool {
    classes.declared().len() > OWN.len()
}

/// The class and those of its ancestors that a file must declare, each after its parent.
pub fn to_store<'a>(classes: &'a Classes, name: &str) -> Vec<&'a Class> {
    let is_given = |name: &str| {
        OWN.iter().any(|&(own, parent)| name == own || name == parent)
            || name == Classes::INSTANCED_MESH
    };
    let mut lineage = Vec::from_iter(classes.lineage(name).filter(|class| !is_given(&class.name)));
    lineage.reverse();
    lineage
}

/// Declares the classes in a document's `extras`, and gives their names.
pub fn read(extras: Raw<'_>, world: &mut World) -> Result<BTreeSet<Arc<str>>> {
    let (mut extras, mut names) = (json_of(extras), BTreeSet::new());
    let Some(record) = extras.get(RECORD_KEY) else { return Ok(names) };
    let place = format_args!("/extras/{RECORD_KEY}");
    if !record.is_object() {
        return Err(malformed(place, "it must be an object"));
    }
    check_version(record, place)?;
    field(record, place, "classes", "an array", |json| json.text().starts_with('[').then_some(()))?;
    for (index, json) in record.each("classes").enumerate() {
        let place = format_args!("{place}/classes/{index}");
        let own_name = field(json, place, "name", "a string", name)?;
        let class = Class {
            name: own_name.ok_or_else(|| malformed(place, "the class has no name"))?,
            parent: field(json, place, "parent", "a string", name)?,
            defaults: properties(json, place, "defaults")?,
        };
        names.insert(class.name.clone());
        world.declare_class(class).map_err(|error| malformed(place, error))?;
    }
    Ok(names)
}

pub fn to_json<'a>(class: &Class) -> Json<'a> {
    let mut json = Json::object();
    json.set("name", Json::string(&class.name));
    json.set("parent", Json::string(class.parent.as_deref().unwrap_or(Classes::OBJECT)));
    json.set("defaults", Json::from_members(&class.defaults));
    json
}
