//! What a node takes along to another file, and when two such things are equal.

use std::{
    collections::BTreeMap,
    sync::{OnceLock, PoisonError},
};

use sha2::{Digest, Sha256};

use super::{
    Document,
    element::Element,
    extension::{self, DRACO},
    schema::{Accessor, Int},
    store::Reader,
    uri,
};
use crate::{Refusal, json::Json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Camera,
    Mesh,
    Material,
    Texture,
    Sampler,
    Image,
    /// An accessor of vertices. It cannot stand in for one of indices.
    Attribute,
    Indices,
    /// A buffer view that holds an image or a Draco stream.
    View,
}

/// Whether the names of meshes and materials count toward a digest. No other name does.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Counted,
    Ignored,
}

/// A digest of a resource and all that it refers to.
pub type Fingerprint = [u8; 32];
pub type Fingerprints = BTreeMap<(Kind, u32), Fingerprint>;

impl Kind {
    /// The keys by which a node refers to resources.
    pub const OF_NODE: [(&str, Self); 2] = [("mesh", Self::Mesh), ("camera", Self::Camera)];

    /// The top-level array that holds them.
    pub fn array(self) -> &'static str {
        match self {
            Self::Camera => "cameras",
            Self::Mesh => "meshes",
            Self::Material => "materials",
            Self::Texture => "textures",
            Self::Sampler => "samplers",
            Self::Image => "images",
            Self::Attribute | Self::Indices => "accessors",
            Self::View => "bufferViews",
        }
    }

    /// Calls `found` with every index that a resource of this kind holds, apart from an accessor's.
    pub fn for_each_link<'a>(
        self,
        json: &mut Json<'a>,
        mut found: impl FnMut(Self, &mut Json<'a>),
    ) {
        let mut link = |kind, index: Option<&mut Json<'a>>| index.map(|index| found(kind, index));
        match self {
            Self::Mesh => {
                for primitive in json.each("primitives") {
                    for accessor in primitive.each("attributes") {
                        link(Self::Attribute, Some(accessor));
                    }
                    for accessor in primitive.each("targets").flat_map(Json::values) {
                        link(Self::Attribute, Some(accessor));
                    }
                    link(Self::Indices, primitive.get("indices"));
                    link(Self::View, primitive.find(&["extensions", DRACO, "bufferView"]));
                    link(Self::Material, primitive.get("material"));
                }
            }
            Self::Material => json.visit(&mut |key, value| {
                if key.ends_with("Texture") {
                    link(Self::Texture, value.get("index"));
                }
                key != "extras"
            }),
            Self::Texture => {
                link(Self::Sampler, json.get("sampler"));
                link(Self::Image, json.get("source"));
                for extension in json.each("extensions") {
                    link(Self::Image, extension.get("source"));
                }
            }
            Self::Image => {
                link(Self::View, json.get("bufferView"));
            }
            Self::Camera | Self::Sampler | Self::Attribute | Self::Indices | Self::View => {}
        }
    }

    /// Replaces every index that [`Kind::for_each_link`] finds.
    pub fn map_links<'a, E: From<Refusal>>(
        self,
        json: &mut Json<'a>,
        mut map: impl FnMut(Self, u32) -> Result<Json<'a>, E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        self.for_each_link(json, |kind, link| {
            if result.is_ok() {
                let index = index_of(kind, link).map_err(E::from);
                result = index.and_then(|index| map(kind, index)).map(|new| *link = new);
            }
        });
        result
    }
}

pub fn index_of(kind: Kind, link: &Json<'_>) -> Result<u32, Refusal> {
    let problem = || format!("an index into /{} is no whole number", kind.array());
    link.as_index().ok_or_else(|| Refusal::Unreadable(problem()))
}

impl Document {
    pub(super) fn resource(&self, kind: Kind, index: u32) -> Result<Json<'_>, Refusal> {
        let missing = || Refusal::Unreadable(format!("/{}/{index} does not exist", kind.array()));
        self.item(kind.array(), index).filter(Json::is_object).ok_or_else(missing)
    }

    /// The resource's fingerprint, or why it cannot go to another file.
    pub(super) fn fingerprint(
        &self,
        reader: &Reader<'_>,
        kind: Kind,
        index: u32,
    ) -> Result<Fingerprint, Refusal> {
        if let Some(&known) = self.known_fingerprints().get(&(kind, index)) {
            return Ok(known);
        }
        let print = self.digest(reader, kind, index, Names::Counted)?;
        self.known_fingerprints().insert((kind, index), print);
        Ok(print)
    }

    pub(super) fn digest(
        &self,
        reader: &Reader<'_>,
        kind: Kind,
        index: u32,
        names: Names,
    ) -> Result<Fingerprint, Refusal> {
        if !self.pointed_at.is_empty() && self.pointed_at.contains(&(kind.array().into(), index)) {
            return Err(Refusal::ReferredTo);
        }
        let (mut digest, at) = (Sha256::new_with_prefix([kind as u8]), index as usize);
        let is_plain =
            |it: &Accessor| it.extras.is_none() && it.extensions.is_none() && !it.has_no_data();
        if matches!((kind, names), (Kind::Attribute | Kind::Indices, Names::Ignored))
            && self.store.accessors.get(at).is_some_and(is_plain)
        {
            // Its text says nothing more, and a level of copies has a great many.
            self.store.check_copyable(at)?;
            let (Element { component, rows, columns, normalized }, bytes) = reader.packed(at)?;
            digest.update([component as u16 as u8, rows as u8, columns as u8, normalized.into()]);
            return Ok(digest.chain_update(bytes).finalize().into());
        }
        let mut json = self.resource(kind, index)?;
        if extension::may_be_in(&json) {
            extension::check_understood(&mut json)?;
        }
        let name =
            json.get("name").and_then(|name| Some(name.as_str()?.into_owned())).unwrap_or_default();
        json.remove("name");
        match (kind, names) {
            // Engines bind meshes and materials by name.
            (Kind::Mesh | Kind::Material, Names::Counted) => json.set("name", Json::string(&name)),
            // One that gives no value at all is only a name for the engine's own.
            (Kind::Material, _)
                if !json.clone().canonical().contains(|letter: char| letter.is_ascii_digit()) =>
            {
                let numbered =
                    name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
                json.set("name", Json::string(numbered.map_or(&name, |(stem, _)| stem)));
            }
            _ => {}
        }
        match kind {
            Kind::View => {
                self.store.check_view_copyable(Int(at))?;
                digest.update(reader.view(Int(at), "/bufferViews")?.0);
                json = Json::NULL;
            }
            Kind::Attribute | Kind::Indices if !self.store.accessors[at].has_no_data() => {
                self.store.check_copyable(at)?;
                digest.update(reader.packed(at)?.1);
                ["bufferView", "byteOffset", "sparse"].iter().for_each(|key| json.remove(key));
                for key in ["min", "max"] {
                    json.get(key).map(Json::take);
                }
            }
            Kind::Image => {
                if let Some(file) = json.get("uri").and_then(|uri| uri::file_of(uri, &self.folder))
                {
                    digest.update(file.as_os_str().as_encoded_bytes());
                    json.remove("uri");
                }
            }
            _ => {}
        }
        kind.map_links(&mut json, |kind, index| {
            let print = match (kind, names) {
                (Kind::Attribute | Kind::Indices, Names::Ignored) => {
                    self.digest(reader, kind, index, names)
                }
                (Kind::Material, Names::Ignored) => self.look_of(reader, index),
                _ => self.fingerprint(reader, kind, index),
            };
            print.map(|print| Json::string(&hex(&print)))
        })?;
        Ok(digest.chain_update(json.canonical()).finalize().into())
    }

    /// The digest of a material without its name.
    fn look_of(&self, reader: &Reader<'_>, index: u32) -> Result<Fingerprint, Refusal> {
        let all =
            self.looks.get_or_init(|| vec![OnceLock::new(); self.elements("materials").len()]);
        let digest = || self.digest(reader, Kind::Material, index, Names::Ignored);
        all.get(index as usize).map_or_else(digest, |known| known.get_or_init(digest).clone())
    }

    pub(super) fn known_fingerprints(&self) -> impl std::ops::DerefMut<Target = Fingerprints> {
        self.fingerprints.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
