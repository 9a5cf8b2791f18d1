//! The resources that a level gains and loses.

use std::{borrow::Cow, path::Path, sync::Arc};

use hashbrown::{HashMap, HashSet};

use super::draft::{Draft, Turn};
use crate::{
    Refusal,
    godot::{
        file::{File, Link, Outer, Place, Resource},
        project::DEEPEST_RESOURCE,
        syntax::{
            Entry, Reference, Tag,
            edit::{Editor, with_references},
            line_break, references, spell,
        },
    },
};

#[derive(Default)]
pub struct Resources {
    /// How many were added.
    pub externals: u32,
    /// The last number in an id of ours.
    serial: u32,
    /// The references to those that were added or found again, by their path or content.
    known: HashMap<String, String>,
    /// The same by the place that they were copied from.
    copied: HashMap<Place, String>,
    /// The same by the mesh of the world that they draw.
    pub meshes: HashMap<levelwright_world::MeshId, String>,
    /// The ids of the new blocks.
    ids: HashMap<usize, String>,
    depth: u32,
}

fn relative_paths(file: &File) -> impl Iterator<Item = (u32, Cow<'_, str>)> {
    let paths =
        file.entries(Tag::External).filter_map(|(at, entry)| Some((at, entry.label("path")?)));
    paths.filter(|(_, path)| !path.contains("://"))
}

pub fn has_relative_paths(file: &File) -> bool {
    relative_paths(file).next().is_some()
}

impl<'a> Draft<'a> {
    /// Makes relative paths lead from `folder` to where they led.
    pub fn rebase_paths(&mut self, folder: &Path) {
        let (file, project) = (&self.scene.file, &self.scenes.stock().project);
        for (section, path) in relative_paths(file) {
            let target = project.path_of(&file.path, &path);
            let path = pathdiff::diff_paths(&target, folder)
                .map(|it| it.to_string_lossy().replace('\\', "/"));
            let path = spell::string(&path.unwrap_or_else(|| project.name(&target)));
            self.edit(section as usize, |entry| entry.set_attribute("path", Some(&path)));
        }
    }

    /// `text` from `file`, with the references and line breaks that it needs in this level.
    pub fn import(&mut self, file: &Arc<File>, text: &str) -> Result<String, Refusal> {
        if file.path == self.scene.file.path {
            return Ok(text.into());
        }
        let text = with_references(text, |reference| {
            let link =
                self.scenes.stock().project.follow(file, reference).map_err(Refusal::Unreadable)?;
            self.refer(&link).map(Some)
        })?;
        let is_alike = line_break(&file.text) == self.line;
        Ok(if is_alike { text } else { text.replace("\r\n", "\n").replace('\n', self.line) })
    }

    /// How this level refers to a resource, which is copied here if it is another file's own.
    pub fn refer(&mut self, link: &Link) -> Result<String, Refusal> {
        let resource = match link {
            Link::Outer(outer) => return Ok(self.external(outer)),
            Link::Inner(resource) => resource,
        };
        if resource.file.path == self.scene.file.path {
            let id = resource.entry().label("id").unwrap_or_default();
            return Ok(spell::reference(Reference { is_external: false, id: &id }));
        }
        let place = resource.place();
        if !self.resources.copied.contains_key(&place) {
            let body = self.imported_body(resource)?;
            let copy = self.shared(&resource.class(), &body);
            self.resources.copied.insert(place, copy);
        }
        Ok(self.resources.copied[&place].clone())
    }

    pub fn imported_body(&mut self, resource: &Resource) -> Result<String, Refusal> {
        if self.resources.depth == DEEPEST_RESOURCE {
            return Err(Refusal::Unsupported(
                "its resources hold each other, or are nested too deeply",
            ));
        }
        self.resources.depth += 1;
        let body = self.import(&resource.file, resource.entry().body());
        self.resources.depth -= 1;
        body
    }

    /// Adds a copy of a resource that nothing else uses, and gives the reference to it.
    pub fn copy(
        &mut self,
        resource: &Resource,
        change: impl FnOnce(&mut Editor),
    ) -> Result<String, Refusal> {
        let body = self.imported_body(resource)?;
        let reference = self.internal(&resource.class(), &body);
        self.edit(self.blocks.len() - 1, change);
        Ok(reference)
    }

    /// One of the level's that nothing uses is never taken, since it would go when we are done with it.
    fn existing(&self, tag: Tag, is_it: impl Fn(Entry<'_>) -> bool) -> Option<String> {
        let file = &self.scene.file;
        file.entries(tag).filter(|(_, entry)| is_it(*entry)).find_map(|(_, entry)| {
            let id = entry.label("id")?;
            let reference =
                spell::reference(Reference { is_external: tag == Tag::External, id: &id });
            file.text.contains(&reference).then_some(reference)
        })
    }

    fn external(&mut self, outer: &Outer) -> String {
        let (file, project) = (&self.scene.file, &self.scenes.stock().project);
        let path = spell::string(&project.name(&outer.path));
        if let Some(known) = self.resources.known.get(&path) {
            return known.clone();
        }
        let is_it = |entry: Entry<'_>| {
            entry.label("path").is_some_and(|it| project.path_of(&file.path, &it) == outer.path)
        };
        let reference = self.existing(Tag::External, is_it).unwrap_or_else(|| {
            let number = file.entries(Tag::External).count() as u32 + self.resources.externals + 1;
            let (id, class) = (self.new_id(&number.to_string(), true), spell::string(&outer.class));
            let uid = outer
                .uid
                .as_ref()
                .map(|uid| format!(" uid={}", spell::string(uid)))
                .unwrap_or_default();
            let block = self.push(
                Turn::External,
                None,
                &format!("[ext_resource type={class}{uid} path={path} id=\"{id}\"]"),
            );
            self.resources.externals += 1;
            spell::reference(Reference {
                is_external: true,
                id: self.resources.ids.entry(block).or_insert(id),
            })
        });
        self.resources.known.entry(path).or_insert(reference).clone()
    }

    /// A sub-resource with this text after its heading, which is added unless the level has it.
    pub fn shared(&mut self, class: &str, body: &str) -> String {
        let content = [class, body].concat();
        if let Some(known) = self.resources.known.get(&content) {
            return known.clone();
        }
        let is_it = |entry: Entry<'_>| {
            entry.body() == body && entry.label("type").is_some_and(|own| own == class)
        };
        let reference =
            self.existing(Tag::Internal, is_it).unwrap_or_else(|| self.internal(class, body));
        self.resources.known.entry(content).or_insert(reference).clone()
    }

    pub fn internal(&mut self, class: &str, body: &str) -> String {
        let id =
            self.new_id(&class.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"), false);
        let text =
            ["[sub_resource type=", &spell::string(class), " id=\"", &id, "\"]", body].concat();
        let block = self.push(Turn::Internal, None, &text);
        spell::reference(Reference {
            is_external: false,
            id: self.resources.ids.entry(block).or_insert(id),
        })
    }

    fn new_id(&mut self, prefix: &str, is_external: bool) -> String {
        loop {
            self.resources.serial += 1;
            let id = format!("{prefix}_lw{:03}", self.resources.serial);
            if self.scene.file.find(Reference { is_external, id: &id }).is_none() {
                return id;
            }
        }
    }

    /// The whole text, without the resources that have lost their last user.
    pub fn finish(mut self) -> Vec<Cow<'a, str>> {
        let (scene, file, order) = (self.scene, &self.scene.file, self.in_order());
        let id_of = |at: usize| match self.resources.ids.get(&at) {
            Some(id) => Some(Cow::Borrowed(id.as_str())),
            None => scene.unfolded.entry(at as u32).label("id"),
        };
        let unused_now = unused(
            order.iter().map(|&at| (at, self.blocks[at].tag, &*self.blocks[at].text)),
            id_of,
        );
        let sections = file
            .sections()
            .iter()
            .enumerate()
            .map(|(at, it)| (at, it.tag, file.entry(at as u32).block()));
        let unused_then =
            if unused_now.is_empty() { HashSet::new() } else { unused(sections, id_of) };
        let goes = |at: &usize| unused_now.contains(at) && !unused_then.contains(at);
        for pair in order.windows(2).filter(|pair| goes(&pair[0])) {
            // The first of a list has the blank line before it.
            let [own, next] = [pair[0], pair[1]].map(|at| &self.blocks[at]);
            let blank = [self.line; 2].concat();
            if next.tag == Tag::External
                && own.text.starts_with(&blank)
                && !next.text.starts_with(&blank)
            {
                self.blocks[pair[1]].text = [self.line, &next.text].concat().into();
            }
        }
        let order = Vec::from_iter(order.into_iter().filter(|at| !goes(at)));
        let is_resource = |tag| matches!(tag, Tag::External | Tag::Internal);
        let then = file.sections().iter().filter(|it| is_resource(it.tag)).count() as f64;
        let now = order.iter().filter(|&&at| is_resource(self.blocks[at].tag)).count() as f64;
        if let Some(steps) = file
            .header()
            .and_then(|it| it.attribute("load_steps")?.number())
            .filter(|_| now != then)
        {
            let steps = (steps + now - then).max(1.0).to_string();
            self.edit(0, |header| header.set_attribute("load_steps", Some(&steps)));
        }
        let end = file.sections().last().map_or(0, |last| last.end as usize);
        let texts = order.into_iter().map(|at| std::mem::take(&mut self.blocks[at].text));
        texts.chain([scene.unfolded.text[end..file.text.len()].into()]).collect()
    }
}

/// The resources among these blocks that no node needs. Each only refers to those before it.
fn unused<'t>(
    blocks: impl DoubleEndedIterator<Item = (usize, Tag, &'t str)>,
    id_of: impl Fn(usize) -> Option<Cow<'t, str>>,
) -> HashSet<usize> {
    let (mut used, mut unused) = (HashSet::new(), HashSet::new());
    for (at, tag, text) in blocks.rev() {
        let is_external = tag == Tag::External;
        let id = (is_external || tag == Tag::Internal).then(|| id_of(at)).flatten();
        if id.is_some_and(|id| !used.contains(&(is_external, id))) {
            unused.insert(at);
        } else {
            used.extend(references(text).map(|(_, it)| (it.is_external, Cow::Borrowed(it.id))));
        }
    }
    unused
}
