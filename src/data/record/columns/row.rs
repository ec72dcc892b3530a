//! Adding one row to a batch.

use super::batch::{Cell, Values};
use super::shape::{Shape, kind_of};
use super::walk::{Misfit, Walk, Walker};
use serde::Serialize;

/// A row that is being filled.
pub struct Row<'a> {
    shape: &'a Shape,
    columns: &'a mut [Values],
    roots_filled: usize,
    columns_filled: usize,
}

impl<'a> Row<'a> {
    /// Adds what `fill` puts to the shape's `columns`, which have `len` rows. After a failure their lengths differ.
    #[inline]
    pub(crate) fn add(
        shape: &'a Shape,
        columns: &'a mut [Values],
        len: usize,
        fill: impl FnOnce(&mut Self) -> Result<(), Misfit>,
    ) -> Result<(), Misfit> {
        let mut row = Self {
            shape,
            columns,
            roots_filled: 0,
            columns_filled: 0,
        };
        fill(&mut row)?;
        if row.columns_filled < row.columns.len() {
            (row.columns
                .iter_mut()
                .filter(|values| values.words.len() == len))
            .for_each(|values| values.push(Cell::Empty));
        }
        Ok(())
    }

    /// Gives the next root its value.
    #[inline]
    pub(crate) fn put(&mut self, value: &impl Serialize) -> Result<(), Misfit> {
        let root = self.shape.roots[self.roots_filled];
        self.roots_filled += 1;
        value.serialize(Walk::new(self, root))
    }

    #[cold]
    fn misfit(&self, node: usize) -> Misfit {
        Misfit::new(format_args!(
            "`{}` has a type, a field or a variant that it did not have when the table was declared",
            self.name(node)
        ))
    }
}

impl Walker for Row<'_> {
    #[inline(always)]
    fn cell(&mut self, node: usize, cell: Cell<'_>) -> Result<(), Misfit> {
        let place = &self.shape.nodes[node];
        if place.kind != Some(kind_of(cell)) {
            return Err(self.misfit(node));
        }
        self.columns[place.column].push(cell);
        self.columns_filled += 1;
        Ok(())
    }

    #[inline(always)]
    fn field(
        &mut self,
        node: usize,
        position: usize,
        key: Option<&'static str>,
    ) -> Result<usize, Misfit> {
        match self.shape.nodes[node].fields.get(position) {
            Some(&field) if self.shape.nodes[field].key == key => Ok(field),
            _ => Err(self.misfit(node)),
        }
    }

    fn variant(&mut self, node: usize, key: &'static str) -> Result<usize, Misfit> {
        (self.shape.find_variant(node, key)).ok_or_else(|| self.misfit(node))
    }

    fn name(&self, node: usize) -> &str {
        &self.shape.nodes[node].name
    }
}
