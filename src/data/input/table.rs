//! One table or edge list, as the user has declared it.

use super::file::InputFile;
use super::flaw::Flaw;
use super::header::Header;
use super::keys::KeyColumn;
use super::row::{Row, Sink, Wanted};
use super::sinks::{Bundles, Joins, LinkValues, Register};
use crate::base::entity::Entity;
use crate::base::type_name::debug_as_name;
use crate::store::{Bundle, Component, Store};
use serde::de::DeserializeOwned;
use std::any::TypeId;

/// A table of a [`Population`](super::Population), to which you add its key and its foreign keys.
pub struct InputTable<'a> {
    pub(super) name: String,
    /// `None` for a table of distinct keys.
    pub(super) file: Option<InputFile>,
    pub(super) bundles: Box<dyn Bundles + 'a>,
    pub(super) register: Register,
    /// More than one is a mistake, which `spawn` reports.
    pub(super) keys: Vec<KeyColumn>,
    pub(super) links: Vec<LinkColumn<'a>>,
    pub(super) columns_with_cycles: Vec<String>,
}

debug_as_name!(['a] InputTable<'a>);

impl<'a> InputTable<'a> {
    pub(super) fn new<B: Bundle>(
        name: &str,
        file: Option<InputFile>,
        bundles: impl Bundles + 'a,
    ) -> Self {
        Self {
            name: name.to_owned(),
            file,
            bundles: Box::new(bundles),
            register: Store::register_bundle::<B>,
            keys: Vec::new(),
            links: Vec::new(),
            columns_with_cycles: Vec::new(),
        }
    }

    /// Names the column that identifies a row. No value in it may be empty, or occur twice.
    pub fn key(&mut self, column: &str) -> &mut Self {
        self.keys.push(KeyColumn::new(column));
        self
    }

    /// Gives each row's entity the component that `make` makes from another entity: the one of `table` whose key
    /// is in `column`. The component is usually a [relation](crate::relations::Relation).
    pub fn link<C: Component>(
        &mut self,
        column: &str,
        table: &str,
        mut make: impl FnMut(Entity) -> C + 'a,
    ) -> &mut Self {
        self.link_with(column, table, move |target, ()| make(target))
    }

    /// As [`link`](Self::link), but a row in which `column` is empty gets no component.
    pub fn optional_link<C: Component>(
        &mut self,
        column: &str,
        table: &str,
        mut make: impl FnMut(Entity) -> C + 'a,
    ) -> &mut Self {
        self.optional_link_with(column, table, move |target, ()| make(target))
    }

    /// As [`link`](Self::link), for a component with further fields. `make` also gets the row, read as an `R`.
    pub fn link_with<R: DeserializeOwned + 'a, C: Component>(
        &mut self,
        column: &str,
        table: &str,
        make: impl FnMut(Entity, R) -> C + 'a,
    ) -> &mut Self {
        self.add_link(Reference::new(column, table, false), make)
    }

    /// As [`link_with`](Self::link_with), but a row in which `column` is empty gets no component, and is not read
    /// as an `R`.
    pub fn optional_link_with<R: DeserializeOwned + 'a, C: Component>(
        &mut self,
        column: &str,
        table: &str,
        make: impl FnMut(Entity, R) -> C + 'a,
    ) -> &mut Self {
        self.add_link(Reference::new(column, table, true), make)
    }

    /// Lets the relation of the link in `column` lead back to a row, as that between spouses does.
    pub fn allow_cycles(&mut self, column: &str) -> &mut Self {
        self.columns_with_cycles.push(column.to_owned());
        self
    }

    fn add_link<R: DeserializeOwned + 'a, C: Component>(
        &mut self,
        reference: Reference,
        make: impl FnMut(Entity, R) -> C + 'a,
    ) -> &mut Self {
        self.links.push(LinkColumn {
            reference,
            values: Box::new(LinkValues::new(make)),
            register: Store::register_bundle::<C>,
            relation: C::LINK.map(|_| TypeId::of::<C>()),
        });
        self
    }
}

/// In place of a row's number, where a row has no key.
pub(super) const NO_ROW: u32 = u32::MAX;

/// A column of foreign keys.
pub(super) struct Reference {
    pub(super) column: KeyColumn,
    pub(super) table_name: String,
    /// That table's position, once the declarations are checked.
    pub(super) table: usize,
    /// For each row, the row of that table or [`NO_ROW`], once all is read.
    pub(super) targets: Vec<u32>,
}

impl Reference {
    pub(super) fn new(column: &str, table: &str, is_optional: bool) -> Self {
        let mut column = KeyColumn::new(column);
        (column.is_foreign, column.is_optional) = (true, is_optional);
        Self {
            column,
            table_name: table.to_owned(),
            table: 0,
            targets: Vec::new(),
        }
    }
}

pub(super) struct LinkColumn<'a> {
    pub(super) reference: Reference,
    /// It has a value for each row whose key is not empty.
    pub(super) values: Box<dyn Joins + 'a>,
    pub(super) register: Register,
    /// `None` if the component is no relation.
    pub(super) relation: Option<TypeId>,
}

impl Sink for LinkColumn<'_> {
    fn want(&self, wanted: &mut Wanted) {
        self.reference.column.want(wanted);
        self.values.want(wanted);
    }

    fn begin(&mut self, header: &Header) -> Result<(), Flaw> {
        self.reference.column.begin(header)?;
        self.values.begin(header)
    }

    fn take(&mut self, row: &Row<'_>) -> Result<(), Flaw> {
        let column = &mut self.reference.column;
        column.take(row)?;
        match column.keys.get(column.keys.len() - 1) {
            "" => Ok(()),
            _ => self.values.take(row),
        }
    }
}

pub(super) struct EdgeList<'a> {
    pub(super) file: InputFile,
    pub(super) ends: [Reference; 2],
    pub(super) values: Box<dyn Joins + 'a>,
}
