//! Reading whole columns without knowing their types.

use super::Store;
use super::component::{ComponentId, ComponentInfo, Components};
use super::slots::TableId;
use super::table::Table;
use super::ticks::RowTicks;
use crate::base::codec::AnySlice;
use crate::base::entity::Entity;
use std::any::Any;

/// A table or a sparse set, with the right to read its values. It borrows the whole store, so no system is
/// writing.
#[derive(Clone, Copy)]
pub(crate) struct TableValues<'a> {
    table: &'a Table,
    components: &'a Components,
}

impl Store {
    /// In creation order.
    pub(crate) fn table_values(&self) -> impl Iterator<Item = TableValues<'_>> {
        self.tables.iter().map(|table| self.values_of(table))
    }

    /// Each has one column.
    pub(crate) fn sparse_values(&self) -> impl Iterator<Item = TableValues<'_>> {
        self.sparse.iter().map(|set| self.values_of(set.values()))
    }

    pub(crate) fn values_in_table(&self, table: TableId) -> TableValues<'_> {
        self.values_of(&self.tables[table])
    }

    /// Panics unless the component has a set.
    pub(crate) fn values_in_set(&self, component: ComponentId) -> TableValues<'_> {
        self.values_of(self.sparse.get(component).expect("it has a set").values())
    }

    /// Each sparse component of a living entity, with the row of its value in the set.
    #[inline]
    pub(crate) fn sparse_rows(&self, entity: Entity) -> impl Iterator<Item = (ComponentId, usize)> {
        (self.sparse.holding(entity))
            .filter_map(move |set| Some((set.component(), set.row(entity)?)))
    }

    fn values_of<'a>(&'a self, table: &'a Table) -> TableValues<'a> {
        TableValues::new(table, &self.components)
    }
}

impl<'a> TableValues<'a> {
    /// `components` are those that the table was made with, and no system is running.
    pub(super) fn new(table: &'a Table, components: &'a Components) -> Self {
        Self { table, components }
    }

    pub(crate) fn entities(self) -> &'a [Entity] {
        self.table.entities()
    }

    pub(crate) fn components(self) -> impl Iterator<Item = &'a ComponentInfo> {
        self.table.components().map(|id| self.components.info(id))
    }

    pub(crate) fn ticks(self, component: ComponentId) -> Option<&'a RowTicks> {
        self.table.column(component)?.ticks()
    }

    /// Panics if it has no such column.
    pub(crate) fn slice(self, component: ComponentId) -> AnySlice<'a> {
        let column = self.table.column(component).expect("a column of the table");
        let (info, len) = (self.components.info(component), self.table.len());
        // SAFETY: the column has that many values of the type that this store knows under its id, nobody
        // writes them, and components are `Sync`.
        unsafe { AnySlice::from_raw(column.item(0), len, info.type_id, info.layout.size()) }
    }

    /// The values of one column, by row.
    pub(crate) fn column(self, component: ComponentId) -> Option<impl Fn(usize) -> &'a dyn Any> {
        let column = self.table.column(component)?;
        let as_any = self.components.info(component).as_any;
        Some(move |row: usize| -> &'a dyn Any {
            assert!(row < self.table.len());
            // SAFETY: the row exists, and the table is of the store that has `as_any` for this column.
            unsafe { &*as_any(column.item(row)) }
        })
    }
}
