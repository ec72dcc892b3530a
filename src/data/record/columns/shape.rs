//! Which columns a table's values have, and where each part of a value goes.

use super::batch::{Cell, Column, Kind};
use super::sample::for_each_sample;
use super::walk::{Misfit, Walk, Walker};
use serde::{Deserialize, Serialize};

/// One part of a value.
#[derive(Default)]
pub(super) struct Node {
    pub(super) name: String,
    /// Its name as a field or a variant.
    pub(super) key: Option<&'static str>,
    /// Present if it has a column of its own, as an enum does beside those of its variants.
    pub(super) kind: Option<Kind>,
    pub(super) column: usize,
    pub(super) fields: Vec<usize>,
    pub(super) variants: Vec<usize>,
    is_optional: bool,
    is_seen: bool,
}

/// A row is one value for each root, in order.
#[derive(Default)]
pub struct Shape {
    pub(super) nodes: Vec<Node>,
    pub(super) roots: Vec<usize>,
    pub(crate) columns: Vec<Column>,
}

/// What a root is called until its type gives it a name.
const NAMELESS: &str = "value";

impl Shape {
    /// Adds a root for values of `T`. With no `name`, a struct's columns have the names of its fields alone.
    pub(crate) fn add_type<T: Serialize + Deserialize<'static>>(
        &mut self,
        name: Option<String>,
        is_optional: bool,
    ) -> Result<(), Misfit> {
        let mut learner = Learner::new(self, name, is_optional);
        for_each_sample(|sample: T| learner.learn(&sample))?;
        learner.finish(None)
    }

    /// Adds a root that fits all these values. A part that is `None` in each gets the kind `unseen`, or is refused.
    pub(crate) fn add_values<'a, T: Serialize + 'a>(
        &mut self,
        name: Option<String>,
        values: impl IntoIterator<Item = &'a T>,
        unseen: Option<Kind>,
    ) -> Result<(), Misfit> {
        let mut learner = Learner::new(self, name, false);
        (values.into_iter()).try_for_each(|value| learner.learn(value))?;
        learner.finish(unseen)
    }

    fn add_node(&mut self, name: String, key: Option<&'static str>) -> usize {
        self.nodes.push(Node {
            name,
            key,
            ..Node::default()
        });
        self.nodes.len() - 1
    }

    fn add_columns(
        &mut self,
        node: usize,
        is_optional: bool,
        unseen: Option<Kind>,
    ) -> Result<(), Misfit> {
        let node = &mut self.nodes[node];
        let is_optional = is_optional || node.is_optional;
        if !node.is_seen {
            node.kind = Some(unseen.ok_or_else(|| {
                Misfit::new(format_args!(
                    "`{}` is `None` or skipped, so its type is unknown; give `Tables::series_like` an example that has it",
                    node.name
                ))
            })?);
        }
        if let Some(kind) = node.kind {
            node.column = self.columns.len();
            let name = node.name.clone();
            self.columns.push(Column {
                name,
                kind,
                is_optional,
            });
        }
        let children = [&node.fields[..], &node.variants[..]].concat();
        (children.into_iter()).try_for_each(|child| self.add_columns(child, is_optional, unseen))
    }
}

/// Grows one root until it fits every value that it is shown.
struct Learner<'a> {
    shape: &'a mut Shape,
    root: usize,
    /// Whether the root's name was given, and so comes before those of its fields.
    has_prefix: bool,
}

impl<'a> Learner<'a> {
    fn new(shape: &'a mut Shape, name: Option<String>, is_optional: bool) -> Self {
        let has_prefix = name.is_some();
        let root = shape.add_node(name.unwrap_or_else(|| NAMELESS.into()), None);
        shape.nodes[root].is_optional = is_optional;
        shape.roots.push(root);
        Self {
            shape,
            root,
            has_prefix,
        }
    }

    fn learn(&mut self, value: &impl Serialize) -> Result<(), Misfit> {
        let root = self.root;
        value.serialize(Walk::new(self, root))
    }

    fn finish(self, unseen: Option<Kind>) -> Result<(), Misfit> {
        self.shape.add_columns(self.root, false, unseen)
    }

    fn varies(&self, node: usize) -> Misfit {
        Misfit::new(format_args!(
            "`{}` has another type or other fields from one value to the next; use a plain struct or enum",
            self.name(node)
        ))
    }
}

impl Walker for Learner<'_> {
    fn cell(&mut self, node: usize, cell: Cell<'_>) -> Result<(), Misfit> {
        self.compound(node);
        if *self.shape.nodes[node].kind.get_or_insert(kind_of(cell)) != kind_of(cell) {
            return Err(self.varies(node));
        }
        Ok(())
    }

    fn field(
        &mut self,
        node: usize,
        position: usize,
        key: Option<&'static str>,
    ) -> Result<usize, Misfit> {
        if let Some(&field) = self.shape.nodes[node].fields.get(position) {
            let fits = self.shape.nodes[field].key == key;
            return fits.then_some(field).ok_or_else(|| self.varies(node));
        }
        let name = match key {
            Some(key) if node == self.root && !self.has_prefix => key.to_owned(),
            Some(key) => format!("{}.{key}", self.name(node)),
            None => format!("{}.{position}", self.name(node)),
        };
        let field = self.shape.add_node(name, key);
        self.shape.nodes[node].fields.push(field);
        Ok(field)
    }

    fn variant(&mut self, node: usize, key: &'static str) -> Result<usize, Misfit> {
        Ok(self.shape.find_variant(node, key).unwrap_or_else(|| {
            let name = format!("{}.{key}", self.name(node));
            let variant = self.shape.add_node(name, Some(key));
            self.option(variant);
            self.shape.nodes[node].variants.push(variant);
            variant
        }))
    }

    fn name(&self, node: usize) -> &str {
        &self.shape.nodes[node].name
    }

    fn option(&mut self, node: usize) {
        self.shape.nodes[node].is_optional = true;
    }

    fn compound(&mut self, node: usize) {
        self.shape.nodes[node].is_seen = true;
    }

    fn named_type(&mut self, node: usize, name: &'static str) {
        if node == self.root && !self.has_prefix && self.name(node) == NAMELESS {
            self.shape.nodes[node].name = snake_case(name);
        }
    }
}

impl Shape {
    pub(super) fn find_variant(&self, node: usize, key: &str) -> Option<usize> {
        (self.nodes[node].variants.iter().copied()).find(|&it| self.nodes[it].key == Some(key))
    }
}

#[inline]
pub(super) fn kind_of(cell: Cell<'_>) -> Kind {
    match cell {
        Cell::Word(kind, _) => kind,
        Cell::Text(_) | Cell::Empty => Kind::Text,
    }
}

/// `ViralLoad` gives `viral_load`, `HIVStatus` gives `hiv_status`, and `Stock<Fish>` gives `stock_fish`.
pub(crate) fn snake_case(type_name: &str) -> String {
    let mut words = Vec::new();
    for piece in type_name.split(|c: char| !c.is_alphanumeric()) {
        let letters = Vec::from_iter(piece.chars());
        let begins_word = |at: usize| {
            let is_before_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            letters[at].is_uppercase() && (!letters[at - 1].is_uppercase() || is_before_lower)
        };
        let mut start = 0;
        for end in (1..=letters.len()).filter(|&at| at == letters.len() || begins_word(at)) {
            words.push(String::from_iter(&letters[start..end]).to_lowercase());
            start = end;
        }
    }
    words.join("_")
}
