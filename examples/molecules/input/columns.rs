//! Reading a table with one atom on each line, once its format has said which column is which.

use super::frame::{Entry, require, require_unit_mass};
use super::line::{Line, finite_number, quote, whole_number};

/// Each column is counted from 0. Those that are not named here are passed over.
#[derive(Default)]
pub struct Columns {
    /// How many there are.
    pub width: usize,
    /// Without it, the atoms are numbered from 1.
    pub id: Option<usize>,
    /// A file may have both a type and an element.
    pub species: Vec<usize>,
    pub position: [usize; 3],
    /// Without it, the atoms are at rest.
    pub velocity: Option<[usize; 3]>,
    pub mass: Option<usize>,
    pub charge: Option<usize>,
}

impl Columns {
    /// `heading` is the line that gives the columns.
    pub fn read(&self, heading: Line<'_>, rows: &[Line<'_>]) -> Result<Vec<Entry>, String> {
        let first = rows.first().map(Line::words).unwrap_or_default();
        let read_row = |(&line, ordinal): (&Line<'_>, u64)| {
            let fields = line.words();
            if fields.len() != self.width {
                let (width, heading) = (self.width, heading.number);
                return Err(line.expected(&format!("{width} columns (see line {heading})")));
            }
            if let Some(&column) = self.species.iter().find(|&&at| fields[at] != first[at]) {
                return Err(line.blame(&format!(
                    "there are several species, {} here and {} on line {}, but the model has one",
                    quote(fields[column]),
                    quote(first[column]),
                    rows[0].number
                )));
            }
            self.entry(line, &fields, ordinal)
        };
        rows.iter().zip(1..).map(read_row).collect()
    }

    fn entry(&self, line: Line<'_>, fields: &[&str], ordinal: u64) -> Result<Entry, String> {
        if let Some(column) = self.mass {
            require_unit_mass(line, fields[column])?;
        }
        if let Some(column) = self.charge {
            let cause = || "the atom has a charge, but the model has none".to_owned();
            require(line, fields[column], 0.0, cause)?;
        }
        let vector = |columns: [usize; 3]| line.vector(columns.map(|at| fields[at]), finite_number);
        Ok(Entry {
            id: (self.id).map_or(Ok(ordinal), |at| line.value(fields[at], whole_number))?,
            position: vector(self.position)?,
            velocity: self.velocity.map_or(Ok([0.0; 3]), vector)?,
            line: line.number,
        })
    }
}
