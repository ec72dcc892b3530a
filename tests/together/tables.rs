//! The town's recording.

use crate::town::{Friend, Letter, Name, Trust, Wealth};
use std::path::Path;
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::networks::Edges;
use weft_ecs::prelude::*;

/// The rows of each table, which begin with their pass.
#[derive(Clone, Default)]
pub struct Rows {
    pub census: Vec<Vec<u64>>,
    /// Without the column `entity`, and sorted.
    pub payments: Vec<Vec<u64>>,
    pub letters: Vec<Vec<u64>>,
}

pub fn record(sim: &mut Container, folder: &Path) -> Result<(), Error> {
    let census = |names: Query<&Name>, trusts: Edges<Trust>, friends: Query<&Friend>| {
        (names.len(), trusts.len(), friends.len())
    };
    let tables = Tables::new()
        .series("census", census)
        .entities::<(&Name, &Wealth), Changed<Wealth>>("payments")
        .every(2)
        .events::<Letter>("letters");
    sim.record(Folder::new(folder, Format::Csv), tables)
}

pub fn finish_and_check(sim: &mut Container, folder: &Path, expected: &Rows) -> SystemResult {
    sim.finish_recording()?;
    let read = |table: &str| -> csv::Result<Vec<Vec<u64>>> {
        csv::Reader::from_path(folder.join(format!("{table}.csv")))?
            .deserialize()
            .collect()
    };
    let mut payments = read("payments")?;
    payments.iter_mut().for_each(|row| _ = row.remove(1));
    payments.sort_unstable();
    assert_eq!(read("census")?, expected.census, "the census");
    assert_eq!(payments, expected.payments, "the payments");
    assert_eq!(read("letters")?, expected.letters, "the letters");
    Ok(())
}
