//! Restoring a snapshot equals loading a checkpoint. `support::resumed` checks that for every kind of state.

use crate::common::{Notes, assert_mentions, idle, serial, values};
use crate::farm;
use crate::support::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use weft_ecs::Error;
use weft_ecs::checkpoints::Snapshot;
use weft_ecs::prelude::*;

#[test]
fn a_restored_container_saves_the_bytes_that_a_loaded_one_does() -> SystemResult {
    let (mut original, mut loaded, mut restored) =
        (farm::under_way(), farm::empty(), farm::empty());
    loaded.load_from(&*checkpoint(&mut original))?;
    let snapshot = original.snapshot()?;
    drop(original);
    for _ in 0..3 {
        restored.restore(&snapshot)?;
        assert!(checkpoint(&mut restored) == checkpoint(&mut loaded));
        assert_eq!(
            values::<farm::Scratch>(restored.world()),
            [0, 0].map(farm::Scratch)
        );
        restored.run(2)?;
    }
    Ok(())
}

#[test]
fn one_snapshot_serves_worlds_that_grow_shrink_and_differ() -> SystemResult {
    let (mut snapshot, mut target) = (Snapshot::default(), built(nothing));
    let fillings: [fn(&mut World); 4] = [
        |world| _ = world.spawn_batch((0..5_000).map(|n| (Age(n), Heat(n), Mark(n)))),
        |world| _ = world.spawn((Heat(1), "wolf".to_owned())),
        |_| {},
        |world| _ = world.spawn((Mark(1), Age(2))),
    ];
    for fill in fillings.iter().chain(&fillings) {
        let mut source = built(nothing);
        fill(source.world_mut());
        source.snapshot_into(&mut snapshot)?;
        target.restore(&snapshot)?;
        assert_eq!(target.digest()?, source.digest()?);
        fill(target.world_mut());
        fill(source.world_mut());
        assert_eq!(target.digest()?, source.digest()?);
    }
    Ok(())
}

#[derive(Clone, Serialize, Deserialize)]
struct Parts {
    #[serde(skip)]
    skipped: u32,
    shared: Arc<AtomicU32>,
}

#[test]
fn a_clone_keeps_skipped_fields_and_shares_interiors_unless_the_type_opts_out() -> SystemResult {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Cloned(Parts);
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(no_clone)]
    struct OptedOut(Parts);
    #[derive(Component, Serialize, Deserialize)]
    struct NotClone(Parts);
    let shared = Arc::new(AtomicU32::new(1));
    let parts = || Parts {
        skipped: 7,
        shared: shared.clone(),
    };
    let mut sim = serial();
    let entity = (sim.world_mut()).spawn((Cloned(parts()), OptedOut(parts()), NotClone(parts())));
    let snapshot = sim.snapshot()?;
    shared.store(2, Relaxed);
    sim.restore(&snapshot)?;
    let (world, read) = (sim.world(), |parts: &Parts| {
        (parts.skipped, parts.shared.load(Relaxed))
    });
    assert_eq!(
        world.get(entity).map(|Cloned(parts)| read(parts)),
        Some((7, 2))
    );
    assert_eq!(
        world.get(entity).map(|OptedOut(parts)| read(parts)),
        Some((0, 1))
    );
    assert_eq!(
        world.get(entity).map(|NotClone(parts)| read(parts)),
        Some((0, 1))
    );
    Ok(())
}

#[test]
fn a_type_that_cannot_be_copied_is_named_and_the_earlier_snapshot_stays() -> SystemResult {
    #[derive(Component)]
    struct Socket;
    let mut sim = built(nothing);
    sim.world_mut().spawn(Age(1));
    let (mut snapshot, digest) = (sim.snapshot()?, sim.digest()?);
    let spoilers: [fn(&mut World); 2] = [
        |world| _ = world.spawn(Socket),
        |world| _ = world.insert_resource(Socket),
    ];
    for spoil in spoilers {
        spoil(sim.world_mut());
        assert_mentions(sim.snapshot_into(&mut snapshot).unwrap_err(), &["`Socket`"]);
        sim.world_mut().remove_resource::<Socket>();
        sim.restore(&snapshot)?;
        assert_eq!(sim.digest()?, digest);
    }
    Ok(())
}

#[test]
fn an_empty_or_ill_fitting_snapshot_is_refused_and_changes_nothing() -> SystemResult {
    let mut sim = built(nothing);
    sim.world_mut().spawn(Age(1));
    let digest = sim.digest()?;
    assert_mentions(
        sim.restore(&Snapshot::default()).unwrap_err(),
        &["empty", "snapshot_into"],
    );
    let mut other = built(|sim| Ok(sim.add_system(idle("extra")).map(drop)?));
    let error = sim.restore(&other.snapshot()?).unwrap_err();
    assert!(matches!(error, Error::CheckpointMismatch { .. }), "{error}");
    assert_eq!(sim.digest()?, digest);
    Ok(())
}

/// Its `Clone` panics when `fuse` runs out.
#[derive(Component)]
struct Fragile {
    fuse: Arc<AtomicU32>,
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        assert!(self.fuse.fetch_sub(1, Relaxed) > 0, "no more clones");
        Self {
            fuse: self.fuse.clone(),
        }
    }
}

#[test]
fn a_clone_that_panics_is_an_error_and_no_value_leaks_or_is_dropped_twice() -> SystemResult {
    #[derive(Component, Clone)]
    struct Sturdy(#[allow(dead_code)] Arc<AtomicU32>);
    let fuse = Arc::new(AtomicU32::new(u32::MAX));
    let mut sim = serial();
    let row = |_| (Sturdy(fuse.clone()), Fragile { fuse: fuse.clone() });
    sim.world_mut().spawn_batch((0..4).map(row));
    let mut snapshot = sim.snapshot()?;
    sim.restore(&snapshot)?;
    assert_eq!(Arc::strong_count(&fuse), 1 + 8 + 8);

    sim.world_mut().spawn(());
    fuse.store(2, Relaxed);
    assert_mentions(
        sim.restore(&snapshot).unwrap_err(),
        &["`Fragile`", "no more clones"],
    );
    assert_eq!(
        (sim.world().len(), Arc::strong_count(&fuse)),
        (5, 1 + 8 + 8)
    );

    fuse.store(2, Relaxed);
    assert_mentions(
        sim.snapshot_into(&mut snapshot).unwrap_err(),
        &["no more clones"],
    );
    assert_eq!(Arc::strong_count(&fuse), 1 + 8);
    assert_mentions(sim.restore(&snapshot).unwrap_err(), &["empty"]);
    Ok(())
}

#[test]
fn taking_and_restoring_plain_data_allocates_nothing_in_the_steady_state() -> SystemResult {
    let mut sim = serial();
    let world = sim.world_mut();
    world.spawn_batch((0..3_000).map(|n| (Age(n), Heat(n), Mark(n), farm::Scratch(n))));
    world.get_or_spawn("leader")?;
    world.subscribe(Handler::added::<u8>(|_, _| {}))?;
    sim.add_systems((each(|age: &mut Age| age.0 += 1), idle("rest")))?;
    let mut snapshot = Snapshot::default();
    let mut cycle = || {
        sim.snapshot_into(&mut snapshot).unwrap();
        sim.run(2).unwrap();
        sim.restore(&snapshot).unwrap();
        sim.update().unwrap();
    };
    (0..3).for_each(|_| cycle());
    assert_eq!(allocation_counter::measure(cycle).count_total, 0);
    Ok(())
}

#[test]
fn load_hooks_run_in_order_on_the_new_state_after_each_load_and_restore() -> SystemResult {
    let (mut sim, counts) = (built(nothing), Notes::new());
    sim.world_mut().spawn(Age(1));
    let (bytes, snapshot) = (checkpoint(&mut sim), sim.snapshot()?);
    sim.world_mut().clear();
    for name in ["first", "second"] {
        let counts = counts.clone();
        sim.on_load(move |world| counts.push((name, world.len())));
    }
    assert!(sim.load_from(&bytes[..30]).is_err() && counts.take().is_empty());
    sim.load_from(&*bytes)?;
    sim.restore(&snapshot)?;
    assert_eq!(counts.take(), [("first", 1), ("second", 1)].repeat(2));

    sim.world_mut().clear();
    sim.on_load(|_| Err::<(), _>("no index"));
    assert_mentions(
        sim.load_from(&*bytes).unwrap_err(),
        &["load hook", "no index"],
    );
    assert_eq!(values::<Age>(sim.world()), [Age(1)]);
    Ok(())
}

#[test]
fn a_failing_load_hook_leaves_the_types_that_the_load_brought() -> SystemResult {
    let (mut sim, mut fresh) = (serial(), serial());
    sim.world_mut().spawn(Age(1));
    fresh.on_load(|_| Err::<(), _>("no index"));
    assert!(fresh.load_from(&*checkpoint(&mut sim)).is_err());
    assert_eq!(values::<Age>(fresh.world()), [Age(1)]);
    Ok(())
}
