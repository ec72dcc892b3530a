//! Moving whole entities between patches.

mod failures;
mod listeners;
mod odd_types;
mod places;
mod random_worlds;
mod refusals;
mod types;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use weft_ecs::Error;
use weft_ecs::patches::{Cut, Key, Patches, Ranks, migrate};
use weft_ecs::prelude::*;

/// The patch that an entity belongs on, in a model from [`by_home`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Home(u64);

/// Three patches that `migrate` joins, after whatever `more` adds.
fn by_home(more: impl Fn(&mut Container) -> Result<(), Error> + Send + Sync + 'static) -> Patches {
    let cut = Cut::by_key(3, |key| key.0 as usize).unwrap();
    let model = move |sim: &mut Container| {
        more(sim)?;
        sim.add_system(migrate(|home: &Home| Key(home.0)))
    };
    let builder = Container::builder().threads(1);
    builder.patches(&Ranks::alone(), cut, model).unwrap()
}

fn on_patch(sim: &mut Patches, index: usize, change: impl Fn(&mut World) + Send + Sync) {
    let change_one = |world: &mut World, patch: &weft_ecs::patches::Patch| {
        if patch.index() == index {
            change(world);
        }
    };
    sim.each_patch(change_one).unwrap();
}

/// Each patch's values of `T`, in the order of a query.
fn values<T: Component + Clone + Serialize + DeserializeOwned>(sim: &mut Patches) -> Vec<Vec<T>> {
    (sim.gather(|world, _| Vec::from_iter(world.query::<&T>().iter().cloned()))).unwrap()
}

fn populations(sim: &mut Patches) -> Vec<usize> {
    sim.gather(|world, _| world.len()).unwrap()
}

/// Runs a pass that must fail, with each of `parts` in its message.
#[track_caller]
fn assert_fails(sim: &mut Patches, parts: &[&str]) {
    let message = sim.run(1).unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}
