//! However a load ends, each value is dropped exactly once.

use crate::common::{assert_mentions, panic_of};
use crate::support::*;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use weft_ecs::prelude::*;

// The containers here are serial, so each test has these to itself.
thread_local! {
    static LIVING: RefCell<BTreeSet<u64>> = RefCell::default();
    static MADE: Cell<u64> = Cell::default();
    /// The serial number that cannot be made, and whether trying panics.
    static TRAP: Cell<Option<(u64, bool)>> = Cell::default();
}

fn living() -> BTreeSet<u64> {
    LIVING.with_borrow(Clone::clone)
}

#[derive(Component, Serialize, Deserialize)]
#[serde(try_from = "(bool,)")]
struct Counted(#[serde(skip)] Box<u64>, bool);

impl Counted {
    fn new(panics_when_dropped: bool) -> Result<Self, &'static str> {
        let serial = MADE.replace(MADE.get() + 1);
        if let Some((_, panics)) = TRAP.get().filter(|trap| trap.0 == serial) {
            assert!(!panics, "trapped");
            return Err("trapped");
        }
        LIVING.with_borrow_mut(|living| living.insert(serial));
        Ok(Self(Box::new(serial), panics_when_dropped))
    }
}

impl TryFrom<(bool,)> for Counted {
    type Error = &'static str;

    fn try_from((panics,): (bool,)) -> Result<Self, &'static str> {
        Self::new(panics)
    }
}

impl Default for Counted {
    fn default() -> Self {
        Self::new(false).unwrap()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        assert!(
            LIVING.with_borrow_mut(|living| living.remove(&self.0)),
            "dropped twice"
        );
        assert!(!self.1, "a destructor");
    }
}

#[derive(Component, Default, Serialize, Deserialize)]
#[component(sparse)]
struct Sparse(Counted);

#[derive(Component, Default)]
#[component(transient)]
struct Transient(#[expect(dead_code, reason = "it is only dropped")] Counted);

/// Has values in every place that a checkpoint holds.
fn crowded(rows: usize) -> Container {
    built(|sim| {
        sim.add_system(|_: Local<Counted>, _: EventReader<Counted>| {})?;
        let world = sim.world_mut();
        world.register_saved::<Counted>("Counted")?;
        world.register_saved::<Arc<Counted>>("shared")?;
        world.spawn_batch(
            (0..rows).map(|_| (Counted::default(), Sparse::default(), Transient::default())),
        );
        world.spawn((Counted::default(), Age(0)));
        world.insert_resource(Counted::default());
        world.insert_shared("one", Arc::new(Counted::default()));
        world.publish("one", Counted::default());
        world.send_event(Counted::default());
        Ok(())
    })
}

#[test]
fn a_load_drops_all_the_old_values_and_the_container_drops_the_new() -> SystemResult {
    let mut sim = crowded(4_100);
    let (bytes, old) = (checkpoint(&mut sim), living());
    sim.load_from(&*bytes)?;
    assert!(living().is_disjoint(&old));
    assert_eq!(living().len(), old.len());
    drop(sim);
    assert!(living().is_empty());
    Ok(())
}

#[test]
fn a_value_that_fails_or_panics_at_any_point_leaves_only_the_old_values() {
    let mut sim = crowded(3);
    let (bytes, old) = (checkpoint(&mut sim), living());
    assert_eq!(old.len(), 15);
    for position in 0..15 {
        for panics in [false, true] {
            TRAP.set(Some((MADE.get() + position, panics)));
            assert_refused(&mut sim, &bytes, &["trapped"]);
            assert_eq!(living(), old, "value {position}");
        }
    }
}

#[test]
fn a_checkpoint_that_ends_at_any_point_leaves_only_the_old_values() {
    let mut sim = crowded(3);
    let (bytes, old) = (checkpoint(&mut sim), living());
    for len in (0..bytes.len()).step_by(5) {
        assert_mentions(sim.load_from(&bytes[..len]).unwrap_err(), &["truncated"]);
        assert_eq!(living(), old, "{len} bytes");
    }
}

#[test]
fn old_values_whose_destructors_panic_do_so_after_the_load_is_complete() -> SystemResult {
    let mut sim = crowded(3);
    sim.world_mut().register_saved::<Sparse>("Sparse")?;
    let (bytes, digest, count) = (checkpoint(&mut sim), sim.digest()?, living().len());
    let (world, bomb) = (sim.world_mut(), || Counted::new(true).unwrap());
    world.insert_resource(bomb());
    world.insert_resource(Sparse(bomb()));
    for name in ["two", "three"] {
        world.spawn((bomb(), Sparse(bomb())));
        world.insert_shared(name, Arc::new(bomb()));
        world.publish(name, bomb());
    }
    assert_eq!(panic_of(|| sim.load_from(&*bytes)), "a destructor");
    assert_eq!((sim.digest()?, living().len()), (digest, count));
    Ok(sim.update()?)
}
