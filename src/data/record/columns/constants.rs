//! Columns that have one value for a whole recording, such as a run's parameters.

use super::batch::{Batch, Cell, Column, Kind};
use super::row::Row;
use super::shape::Shape;
use super::walk::Misfit;
use crate::base::error::Error;
use serde::Serialize;

/// The constant columns of some recordings, with a row for each.
#[derive(Clone)]
pub(crate) struct Constants {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Batch,
}

impl Constants {
    pub(crate) fn none() -> Self {
        Self {
            columns: Vec::new(),
            rows: Batch::new(&[]),
        }
    }

    /// Adds the columns of `values`, which has one for each row. `name` is as a component's.
    pub(crate) fn with<'a, T: Serialize + 'a>(
        mut self,
        name: Option<&str>,
        values: impl Iterator<Item = &'a T> + Clone,
    ) -> Result<Self, Error> {
        let refuse = |misfit: Misfit| Error::InvalidArgument {
            argument: "the parameters",
            reason: format!("cannot be recorded: {misfit}"),
        };
        let mut shape = Shape::default();
        (shape.add_values(name.map(String::from), values.clone(), Some(Kind::Text)))
            .map_err(refuse)?;
        let mut batch = Batch::new(&shape.columns);
        for (len, value) in values.enumerate() {
            Row::add(&shape, &mut batch.columns, len, |row| row.put(value)).map_err(refuse)?;
        }
        self.columns.extend(shape.columns);
        self.rows.columns.extend(batch.columns);
        Ok(self)
    }

    /// The same columns with only one of the rows.
    pub(crate) fn row(&self, row: usize) -> Self {
        let mut rows = Batch::new(&self.columns);
        rows.append(&self.rows, row..row + 1);
        Self {
            columns: self.columns.clone(),
            rows,
        }
    }

    /// A row for people to read, such as `rate = 0.1, seed = 3`. A folder knows its sweep by a hash of this text, so the
    /// text never changes.
    pub(crate) fn describe(&self, row: usize) -> String {
        let pairs = (self.columns.iter().zip(&self.rows.columns)).filter_map(|(column, values)| {
            let value = match values.get(row) {
                Cell::Empty => return None,
                Cell::Word(Kind::F32, word) => f32::from_bits(word as u32).to_string(),
                Cell::Word(Kind::F64, word) => f64::from_bits(word).to_string(),
                cell => serde_json::json!(cell).to_string(),
            };
            Some(format!("{} = {value}", column.name))
        });
        Vec::from_iter(pairs).join(", ")
    }
}
