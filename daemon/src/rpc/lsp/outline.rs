//! What a document's objects are and where: symbols and hover.

use std::fmt::Write;

use levelwright_formats::NodeSpan;
use levelwright_world::ObjectId;

use super::{
    analysis::Analysis,
    diagnostics::Problem,
    types::{
        DocumentSymbol, DocumentSymbolResponse, Hover, HoverContents, Location, MarkupContent,
        MarkupKind, Position, SymbolInformation, SymbolKind,
    },
};
use crate::{ops::Description, rpc::failure::Failure};

/// Objects further down are listed side by side, since JSON readers limit their depth.
const MOST_DEPTH: usize = 32;
/// In one hover.
const MOST_PROBLEMS: usize = 8;

#[expect(deprecated, reason = "the types have a deprecated field and no default")]
impl Analysis {
    pub fn symbols(&self, nested: bool) -> DocumentSymbolResponse {
        let world = self.session.world();
        if nested {
            return DocumentSymbolResponse::Nested(
                world.roots().flat_map(|root| self.trees(root, 1)).collect(),
            );
        }
        let flat = |DocumentSymbol { name, kind, range, .. }| SymbolInformation {
            name,
            kind,
            tags: None,
            deprecated: None,
            location: Location::new(self.source.uri.clone(), range),
            container_name: None,
        };
        DocumentSymbolResponse::Flat(
            self.objects().filter_map(|id| self.symbol(id)).map(flat).collect(),
        )
    }

    /// The object's symbol or, if it has none, those of its descendants.
    fn trees(&self, id: ObjectId, depth: usize) -> Vec<DocumentSymbol> {
        let world = self.session.world();
        let children: Vec<_> = if depth < MOST_DEPTH {
            world.children(id).flat_map(|child| self.trees(child, depth + 1)).collect()
        } else {
            world.subtree(id).skip(1).filter_map(|below| self.symbol(below)).collect()
        };
        let Some(symbol) = self.symbol(id) else { return children };
        vec![DocumentSymbol { children: (!children.is_empty()).then_some(children), ..symbol }]
    }

    /// `None` for an object that is written in its parent's text, as a node of an instanced scene is.
    fn own_span(&self, id: ObjectId) -> Option<&NodeSpan> {
        let parent = self.session.world().object(id)?.parent().and_then(|parent| self.span(parent));
        self.span(id).filter(|&span| Some(span) != parent && !self.is_syntax_error(id))
    }

    fn symbol(&self, id: ObjectId) -> Option<DocumentSymbol> {
        let (span, object) = (self.own_span(id)?, self.session.world().object(id)?);
        let kind = match (&object.instances, object.mesh) {
            (Some(_), _) => SymbolKind::ARRAY,
            (None, Some(_)) => SymbolKind::OBJECT,
            (None, None) => SymbolKind::NAMESPACE,
        };
        Some(DocumentSymbol {
            // LSP forbids a blank name.
            name: if object.name.trim().is_empty() {
                format!("node {}", id.0)
            } else {
                object.name.to_string()
            },
            detail: object
                .instances
                .as_ref()
                .map(|instances| format!("{} instances", instances.count())),
            kind,
            tags: None,
            deprecated: None,
            range: self.source.text.range(&span.whole),
            selection_range: self.headline(span),
            children: None,
        })
    }
}

impl Analysis {
    pub fn hover(&mut self, position: Position) -> Result<Option<Hover>, Failure> {
        let offset = self.source.text.offset(position);
        let is_under =
            |id: &ObjectId| self.span(*id).is_some_and(|span| span.whole.contains(&offset));
        let Some(id) = self.objects().find(is_under) else { return Ok(None) };
        let mut value = summary(&self.session.describe(id.into())?);
        let is_here = |problem: &&Problem| self.span(problem.worst.subject.id) == self.span(id);
        for problem in self.problems.iter().filter(is_here).take(MOST_PROBLEMS) {
            _ = write!(value, "\n{}: {}", problem.worst.rule.name(), problem.message());
        }
        // Plain, so that a name in a level cannot put a link or an image before the user.
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value });
        Ok(Some(Hover {
            contents,
            range: self.span(id).map(|span| self.source.text.range(&span.whole)),
        }))
    }

    fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let world = self.session.world();
        world.roots().flat_map(|root| world.subtree(root))
    }
}

fn summary(described: &Description) -> String {
    let Description {
        path,
        position: [x, y, z],
        instances,
        species,
        is_ground,
        contact,
        ground,
        gap_m,
    } = described;
    let lines = [
        Some(path.clone()),
        Some(format!("World position: {x:.3}, {y:.3}, {z:.3}")),
        instances.map(|count| format!("Instances: {count}")),
        species.as_ref().map(|species| format!("Foliage: {species}")),
        is_ground.then(|| "Plants can stand on it".into()),
        contact.map(|contact| format!("Contact: {contact}")),
        ground.as_ref().map(|ground| format!("Ground: {ground}")),
        gap_m.map(|gap| format!("Gap: {gap:.3} m")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
