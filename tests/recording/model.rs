//! A small model with every kind of table.

use crate::files::{contents, quiet};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use weft_ecs::ContainerBuilder;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Wealth(pub f64);

#[derive(Serialize, Deserialize)]
pub struct Windfall {
    pub winner: Entity,
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Census {
    total: f64,
    windfalls: usize,
}

fn gamble(
    winner: Entity,
    wealth: &mut Wealth,
    mut random: Random,
    mut windfalls: RowEventWriter<Windfall>,
) {
    wealth.0 += random.random::<f64>();
    if random.random_bool(0.2) {
        let note = random
            .random_bool(0.5)
            .then(|| format!("won {:.1},\n\"really\"", wealth.0));
        windfalls.send(Windfall { winner, note });
    }
}

/// It runs before the writer, so every checkpoint holds events that have their rows already.
fn envy(mut windfalls: EventReader<Windfall>) {
    windfalls.clear();
}

fn census(all: Query<&Wealth>, windfalls: EventReader<Windfall>) -> Census {
    Census {
        total: all.iter().map(|it| it.0).sum(),
        windfalls: windfalls.count(),
    }
}

pub fn town_from(builder: ContainerBuilder, people: usize) -> Container {
    let mut sim = builder.build().unwrap();
    sim.world_mut()
        .register_saved::<Windfall>("Windfall")
        .unwrap();
    _ = sim
        .world_mut()
        .spawn_batch((0..people).map(|_| Wealth(0.0)));
    sim.add_systems((envy, each(gamble)).chain()).unwrap();
    sim
}

pub fn town() -> Container {
    town_from(quiet().seed(1), 200)
}

pub fn tables() -> Tables {
    (Tables::new().series("series", census))
        .entities::<&Wealth>("people")
        .every(2)
        .events::<Windfall>("windfalls")
}

/// It records into `out` below `root`.
pub fn recorded(mut sim: Container, root: &Path, format: Format) -> Container {
    sim.record(Folder::new(root.join("out"), format), tables())
        .unwrap();
    sim
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Runs until there have been `passes`, and gives the tables' files.
pub fn finished(mut sim: Container, root: &Path, passes: u64) -> Files {
    sim.run(passes - sim.passes()).unwrap();
    sim.finish_recording().unwrap();
    let mut files = contents(&root.join("out"));
    files.retain(|path, _| !path.starts_with(".recording"));
    files
}

/// The files of a run that was never saved or stopped.
pub fn unbroken(sim: Container, format: Format, passes: u64) -> Files {
    let root = tempfile::tempdir().unwrap();
    finished(recorded(sim, root.path(), format), root.path(), passes)
}
