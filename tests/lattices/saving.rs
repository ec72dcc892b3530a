//! Layers and fields in checkpoints, digests and the divergence finder.

use crate::support::{Town, assert_fails, container, town};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use weft_ecs::lattices::{Field, Lattice, Occupancy, OccupancyMut};
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, Error};

/// These have the saved forms of a lattice, a layer and a field, and any contents.
#[derive(Serialize, Deserialize)]
struct Axis {
    side: u32,
    is_periodic: bool,
}

#[derive(Serialize, Deserialize)]
struct LayerForm {
    lattice: Vec<Axis>,
    empty_cells: Vec<u32>,
    occupants: Vec<(Entity, u32)>,
}

#[derive(Serialize, Deserialize)]
struct FieldForm {
    lattice: Vec<Axis>,
    values: Vec<u8>,
}

fn axes(sides: &[u32]) -> Vec<Axis> {
    Vec::from_iter(sides.iter().map(|&side| Axis {
        side,
        is_periodic: false,
    }))
}

/// A checkpoint with two entities, and `value` under the name of another type.
fn file_with<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
    name: &str,
    value: T,
) -> Result<Vec<u8>, Error> {
    let (mut sim, mut file) = (container(1, Dispatch::Inline), Vec::new());
    sim.world_mut().spawn_batch([(), ()]);
    sim.world_mut().register_saved::<T>(name)?;
    sim.world_mut().insert_resource(value);
    sim.save_to(&mut file).map(|()| file)
}

#[test]
fn an_inconsistent_layer_is_refused_with_its_cause() -> Result<(), Error> {
    let [a, b, far] =
        [0, 1, u64::from(u32::MAX - 1)].map(|index| Entity::from_bits(1 << 32 | index).unwrap());
    let file = |sides: &[u32], empty_cells: &[u32], occupants: &[(Entity, u32)]| {
        let form = LayerForm {
            lattice: axes(sides),
            empty_cells: empty_cells.into(),
            occupants: occupants.into(),
        };
        file_with("occupancy of town", form)
    };
    let mut sim = town([5, 5])?;
    let before = sim.digest()?;
    for (file, cause) in [
        (file(&[3, 1, 1], &[0, 1, 2], &[]), "3 axes, not 2"),
        (file(&[3, 0], &[], &[]), "its sides are [3, 0]"),
        (
            file(&[40_000, 40_000], &[0], &[]),
            "lists 1 of its 1600000000 cells",
        ),
        (file(&[3, 1], &[0, 1], &[(far, 2)]), "which is not alive"),
        (file(&[3, 1], &[0], &[(a, 1), (a, 2)]), "twice"),
        (file(&[3, 1], &[0, 1], &[(a, 3)]), "cell 3 out of range"),
        (file(&[3, 1], &[0], &[(a, 2), (b, 1)]), "out of order"),
        (
            file(&[3, 1], &[0, 1], &[(a, 2), (b, 2)]),
            "the layer is not shared",
        ),
        (file(&[3, 1], &[0, 2], &[(a, 2)]), "wrongly lists cell 2"),
        (file(&[3, 1], &[0, 0], &[(a, 2)]), "wrongly lists cell 0"),
        (file(&[3, 1], &[0, 9], &[(a, 2)]), "wrongly lists cell 9"),
    ] {
        assert_fails(sim.load_from(&*file?), cause);
        assert_eq!(sim.digest()?, before);
    }
    sim.load_from(&*file(&[3, 1], &[1], &[(b, 0), (a, 2)])?)?;
    assert_eq!(sim.world().occupancy::<Town>()?.cell_of(a), Some([2, 0]));
    Ok(())
}

#[test]
fn a_container_that_does_not_know_a_layer_is_told_how_to_load_it() -> Result<(), Error> {
    let (mut saved, mut file) = (town([3, 2])?, Vec::new());
    let resident = saved.world_mut().spawn_in::<Town>([2, 1], ())?.unwrap();
    saved.save_to(&mut file)?;

    let mut sim = container(1, Dispatch::Inline);
    assert_fails(
        sim.load_from(&*file),
        "`occupancy of town` is unknown here; call `add_occupancy` for that layer first, or add a system that uses it",
    );
    assert!(sim.world().is_empty());
    // The shape comes from the checkpoint.
    (sim.world_mut()).add_occupancy::<Town>(Lattice::bounded([1, 1])?)?;
    sim.load_from(&*file)?;
    assert_eq!(
        sim.world().occupancy::<Town>()?.cell_of(resident),
        Some([2, 1])
    );
    Ok(())
}

#[test]
fn a_field_with_too_few_values_is_refused() -> Result<(), Error> {
    let mut sim = container(1, Dispatch::Inline);
    sim.world_mut().register_saved::<Field<u8, 2>>("soil")?;
    let form = FieldForm {
        lattice: axes(&[2, 2]),
        values: vec![1, 2, 3],
    };
    assert_fails(
        sim.load_from(&*file_with("soil", form)?),
        "3 values for 4 cells",
    );
    Ok(())
}

#[test]
fn a_load_takes_away_a_layer_that_the_file_lacks_and_a_new_one_hears_of_despawns()
-> Result<(), Error> {
    let mut sim = town([2, 2])?;
    sim.load_from(&*file_with("u8", 0_u8)?)?;
    let world = sim.world_mut();
    assert_fails(world.occupancy::<Town>(), "no layer `town`");
    world.add_occupancy::<Town>(Lattice::bounded([1, 1])?)?;
    let entity = world.spawn_in::<Town>([0, 0], ())?.unwrap();
    world.despawn(entity);
    assert_eq!(world.occupancy::<Town>()?.empty_count(), 1);
    Ok(())
}

#[test]
fn a_digest_has_the_order_of_the_empty_cells_and_no_trace_of_a_transient_reader()
-> Result<(), Error> {
    let digest_after = |visited: [u32; 2], is_watched: bool| {
        let mut sim = town([3, 1])?;
        let visitor = sim.world_mut().spawn_in::<Town>(visited, ())?.unwrap();
        sim.world_mut().despawn(visitor);
        if is_watched {
            sim.add_system(
                (|town: Occupancy<Town>| assert_eq!(town.empty_count(), 3)).transient(),
            )?;
        }
        sim.update()?;
        sim.digest()
    };
    assert_ne!(digest_after([0, 0], false)?, digest_after([1, 0], false)?);
    assert_eq!(digest_after([0, 0], false)?, digest_after([0, 0], true)?);
    Ok(())
}

#[test]
fn the_divergence_finder_names_the_layer_and_the_system() -> Result<(), Error> {
    let comparison = Container::builder().find_divergence([1, 2], 1, |builder| {
        let mut sim = builder.build()?;
        sim.world_mut()
            .add_occupancy::<Town>(Lattice::bounded([3, 1])?)?;
        let (entity, x) = (sim.world_mut().spawn(()), sim.threads() as u32);
        sim.add_system(
            (move |mut town: OccupancyMut<Town>| town.place(entity, [x, 0])).named("settle"),
        )?;
        Ok(sim)
    })?;
    let text = comparison.to_string();
    assert!(comparison.divergence.is_some(), "{text}");
    assert!(
        text.contains("occupancy of town") && text.contains("settle"),
        "{text}"
    );
    Ok(())
}
