//! Brings what a node refers to from another file, unless an equal one is here already.

use std::collections::HashMap;

use levelwright_world::MeshId;

use super::{Draft, Failure};
use crate::{
    Refusal,
    gltf::{
        Document,
        element::Component,
        extension::{self, QUANTIZATION},
        resource::{Fingerprint, Kind, index_of},
        schema::Int,
        uri,
    },
    json::Json,
};

impl<'a> Draft<'a> {
    /// Points `node`, which comes from `source`, at resources in this file.
    pub(super) fn import_for(
        &mut self,
        node: &mut Json<'a>,
        source: &'a Document,
        mesh: Option<MeshId>,
    ) -> Result<(), Failure> {
        if let Some((link, mesh)) = node.get("mesh").zip(mesh) {
            *link = self.mesh_index(mesh)?.into();
        }
        if let Some(link) = node.get("camera") {
            *link = self.import(source, Kind::Camera, index_of(Kind::Camera, link)?)?.into();
        }
        extension::for_each(node, |name, _| self.declare(name, source));
        Ok(())
    }

    pub(super) fn import(
        &mut self,
        source: &'a Document,
        kind: Kind,
        index: u32,
    ) -> Result<u32, Failure> {
        let reader = self.reader(source);
        let print = source.fingerprint(reader, kind, index)?;
        if let Some(&known) = self.resources().get(&print) {
            return Ok(known);
        }
        let at = index as usize;
        let new = if kind == Kind::View {
            let (bytes, _) = reader.view(Int(at), "/bufferViews").map_err(Refusal::from)?;
            self.push_view(&bytes, Json::object())
        } else {
            let mut json = source.resource(kind, index)?.without_layout();
            self.import_links(&mut json, source, kind)?;
            match (kind, json.get("uri")) {
                (Kind::Image, Some(uri)) => uri::rebase(uri, &source.folder, &self.output.folder)?,
                (Kind::Attribute | Kind::Indices, _) => {
                    self.import_data(&mut json, source, kind, at)?
                }
                _ => {}
            }
            self.json.member(kind.array()).push(json)
        };
        self.resources().insert(print, new);
        Ok(new)
    }

    /// Points a resource of `source` at resources in this file.
    pub(super) fn import_links(
        &mut self,
        json: &mut Json<'a>,
        source: &'a Document,
        kind: Kind,
    ) -> Result<(), Failure> {
        kind.map_links(json, |kind, index| self.import(source, kind, index).map(Json::from))?;
        extension::for_each(json, |name, _| self.declare(name, source));
        Ok(())
    }

    /// Only the accessor's own elements are copied, since its view may hold much else.
    fn import_data(
        &mut self,
        accessor: &mut Json<'a>,
        source: &'a Document,
        kind: Kind,
        index: usize,
    ) -> Result<(), Refusal> {
        let reader = self.reader(source);
        if kind == Kind::Attribute
            && reader.layout(index)?.0.component != Component::F32
            && source.used.iter().any(|name| name == QUANTIZATION)
        {
            self.declare(QUANTIZATION, source);
        }
        if !source.store.accessors[index].has_no_data() {
            let (element, bytes) = reader.packed(index)?;
            self.attach(accessor, element, &bytes, Some(kind));
        }
        Ok(())
    }

    /// Lists an extension as used, and as required if `source` requires it.
    pub(super) fn declare(&mut self, name: &str, source: &Document) {
        let is_required = source.store.required.iter().any(|required| required == name);
        self.list_extension("extensionsUsed", name);
        if is_required {
            self.list_extension("extensionsRequired", name);
        }
    }

    pub(super) fn list_extension(&mut self, list: &str, name: &str) {
        let list = self.json.member(list);
        if !list.values().any(|listed| listed.as_str().is_some_and(|listed| listed == name)) {
            list.push(Json::string(name));
        }
    }

    /// The index in this file of every resource that can stand in for an imported one.
    fn resources(&mut self) -> &mut HashMap<Fingerprint, u32> {
        let document = self.document;
        self.resources.get_or_insert_with(|| {
            let reader = document.store.reader();
            // Accessors and views are reached through these, so that each is reused only in its role.
            for kind in [
                Kind::Mesh,
                Kind::Camera,
                Kind::Material,
                Kind::Texture,
                Kind::Sampler,
                Kind::Image,
            ] {
                for index in (0..).take_while(|&index| document.item(kind.array(), index).is_some())
                {
                    // What has no fingerprint is simply not reused.
                    let _ = document.fingerprint(&reader, kind, index);
                }
            }
            let known = document.known_fingerprints();
            // Backwards, so that the first of equals wins.
            let unchanged =
                known.iter().rev().filter(|(resource, _)| !self.changed.contains(resource));
            unchanged.map(|(&(_, index), &print)| (print, index)).collect()
        })
    }
}
