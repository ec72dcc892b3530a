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
        .entities_filtered::<(&Name, &Wealth), Changed<Wealth>>("payments")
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

/// Records two passes of a town of two that the set-up has spawned.
fn check_payments(
    prepare: fn(&mut World, Entity) -> SystemResult,
    expected: &[[u64; 3]],
) -> SystemResult {
    let (mut sim, folder) = (crate::one_thread().build()?, tempfile::tempdir()?);
    let [_, second] = [0, 1].map(|id| sim.world_mut().spawn((Name(id), Wealth(0))));
    prepare(sim.world_mut(), second)?;
    record(&mut sim, folder.path())?;
    sim.run(2)?;
    let rows = Rows {
        census: (0..=2).map(|pass| vec![pass, 2, 0, 0]).collect(),
        payments: expected.iter().map(|row| row.to_vec()).collect(),
        letters: Vec::new(),
    };
    finish_and_check(&mut sim, folder.path(), &rows)
}

#[test]
fn the_starting_state_is_no_change_in_the_next_rows() -> SystemResult {
    check_payments(|_, _| Ok(()), &[[0, 0, 0], [0, 1, 0]])
}

/// Such a change has the tick of the set-up, so that gets its rows again.
#[cfg(feature = "topics")]
#[test]
fn a_change_between_the_starting_state_and_the_first_stage_is_not_lost() -> SystemResult {
    let prepare = |world: &mut World, agent: Entity| -> SystemResult {
        world.subscribe(Handler::topic("timing", move |world, topic| {
            if topic.payload::<Time>().unwrap().pass() == 0 {
                world.insert(agent, Wealth(7)).unwrap();
            }
        }))?;
        Ok(())
    };
    check_payments(prepare, &[[0, 0, 0], [0, 1, 0], [2, 0, 0], [2, 1, 7]])
}
