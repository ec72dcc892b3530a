//! A table that a recording has written, as a population.

use crate::town::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};
use weft_ecs::data::{Folder, Format, InputFile, Population, Tables};
use weft_ecs::prelude::*;

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Bird {
    name: String,
    position: Vec2,
    nest: Option<(f64, i128)>,
    state: State,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum State {
    Flying,
    Brooding { eggs: u8 },
    Ringed(u64),
}

#[derive(Deserialize)]
struct Row {
    bird: Bird,
}

fn check(format: Format, table: &str) {
    let bird = |name: &str, nest: Option<(f64, i128)>, state: State| Bird {
        name: name.into(),
        position: Vec2::new(0.1, -1e-30),
        nest,
        state,
    };
    let birds = [
        bird("007", None, State::Flying),
        bird(
            "a,\"b\"\nc",
            Some((0.1 + 0.2, i128::MIN)),
            State::Brooding { eggs: 3 },
        ),
        bird("", None, State::Ringed(u64::MAX)),
    ];
    let mut sim = Container::builder().threads(1).build().unwrap();
    let old = sim.world_mut().spawn_batch(birds.clone()).to_vec();
    sim.world_mut().insert(old[2], Mother(old[0])).unwrap();
    let files = Files::new();
    let tables = Tables::new().entities::<(&Bird, Option<&Mother>)>("birds");
    sim.record(Folder::new(files.0.path(), format), tables)
        .unwrap();
    sim.run(2).unwrap();
    sim.finish_recording().unwrap();

    let file = InputFile::new(files.0.path().join(table)).only_where("pass", 2);
    let mut population = Population::new();
    (population.table("birds", file, |row: Row| Ok(row.bird)))
        .key("entity")
        .optional_link("mother", "birds", Mother);
    let (world, spawned) = spawn(population);
    let new = Vec::from_iter(
        old.iter()
            .map(|it| spawned.get("birds", it.to_bits()).unwrap()),
    );
    assert_eq!(world.len(), birds.len());
    for (&entity, bird) in new.iter().zip(&birds) {
        assert_eq!(world.get(entity), Some(bird));
    }
    assert_eq!(world.links::<Mother>().sources(new[0]), [new[2]]);
}

#[test]
fn csv_reads_back_exactly() {
    check(Format::Csv, "birds.csv");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_reads_back_exactly() {
    check(Format::Parquet, "birds");
}
