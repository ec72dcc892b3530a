//! The random cases again, with snapshots taken and restored between their steps. The ledger then counts
//! the snapshot's values too, so a copy that is lost or dropped twice shows.

use crate::compare::{Pair, add_counted};
use crate::components::{KINDS, Part, Shape, SparseWatched, Trap, Value, Wide};
use crate::engine::attempt;
use crate::generator::Generator;
use crate::host::{Host, Journal, Outcome};
use crate::ledger::INJECTED;
use crate::recorders::Orders;
use crate::reference::Reference;
use crate::steps::{Bundle, Op, Step, Target};
use crate::{DEFAULT_CASES, STEPS_PER_CASE, check_case, setting};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use std::collections::{BTreeMap, BTreeSet};
use weft_ecs::Entity;
use weft_ecs::checkpoints::Snapshot;

const SITUATIONS: [&str; 6] = [
    "a snapshot into a used one",
    "a copy that fails",
    "a destructor that panics in the old snapshot",
    "a restore",
    "a destructor that panics in a restore",
    "a restore of an empty snapshot",
];

/// For the kinds that have no copier. Writing fails for any trap, since the engine may read a value
/// back and drop it.
macro_rules! through_serde {
    ($($Name:ident),*) => {$(
        impl Serialize for $Name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self.read() {
                    Value { number, trap: Trap::None } => number.serialize(serializer),
                    _ => Err(ser::Error::custom(INJECTED)),
                }
            }
        }

        impl<'de> Deserialize<'de> for $Name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let (number, trap) = (u32::deserialize(deserializer)?, Trap::None);
                Ok(Self::new(Value { number, trap }))
            }
        }
    )*};
}

through_serde!(Wide, SparseWatched);

/// The test's side of the moment of a snapshot.
struct Moment {
    reference: Reference,
    ids: BTreeMap<Entity, Entity>,
    used: BTreeSet<Entity>,
    known: Vec<Entity>,
}

#[derive(Default)]
struct Keeper {
    snapshot: Snapshot,
    /// `None` while the snapshot is empty.
    moment: Option<Moment>,
    reached: BTreeSet<&'static str>,
}

fn failed_if(has_failed: bool) -> Outcome {
    if has_failed {
        Outcome::Failed
    } else {
        Outcome::Done
    }
}

impl Keeper {
    fn note(&mut self, situation: usize, is_reached: bool) {
        self.reached
            .extend(is_reached.then_some(SITUATIONS[situation]));
    }

    fn is_trapped(&self) -> bool {
        (self.moment.as_ref()).is_some_and(|moment| moment.reference.has_trapped_destructor())
    }

    fn keep(&mut self, pair: &mut Pair, moment: Option<Moment>) {
        pair.held_elsewhere.clear();
        if let Some(moment) = &moment {
            add_counted(&mut pair.held_elsewhere, &moment.reference);
        }
        self.moment = moment;
        pair.compare_state();
    }

    fn take(&mut self, pair: &mut Pair) {
        let outcome =
            attempt(|| (pair.sim.snapshot_into(&mut self.snapshot)).map(|()| Outcome::Done));
        let cannot_copy = (pair.reference.rows.values().flatten()).any(|(kind, value)| {
            value.trap == Trap::InClone || value.trap != Trap::None && !kind.is_cloned()
        });
        assert_eq!(
            outcome,
            failed_if(cannot_copy || self.is_trapped()),
            "taking a snapshot"
        );
        self.note(0, self.moment.is_some() && outcome == Outcome::Done);
        self.note(1, cannot_copy && !self.is_trapped());
        self.note(2, self.is_trapped());
        let moment = (outcome == Outcome::Done).then(|| Moment {
            reference: pair.reference.clone(),
            ids: pair.ids.clone(),
            used: pair.used.clone(),
            known: pair.sim.world_mut().journal().known.clone(),
        });
        self.keep(pair, moment);
    }

    fn restore(&mut self, pair: &mut Pair) {
        // Handlers stay, but those that are like the snapshot's would take on their order.
        if pair.reference.handlers.len() > 1 {
            pair.take(&Step::UnsubscribeAll);
        }
        let outcome = attempt(|| pair.sim.restore(&self.snapshot).map(|()| Outcome::Done));
        let is_trapped = pair.reference.has_trapped_destructor();
        match &self.moment {
            Some(moment) => {
                assert_eq!(outcome, failed_if(is_trapped), "restoring");
                let handlers = std::mem::take(&mut pair.reference.handlers);
                pair.reference = moment.reference.clone();
                pair.reference.handlers = handlers;
                (pair.ids, pair.used) = (moment.ids.clone(), moment.used.clone());
                let journal = pair.sim.world_mut().journal();
                journal.known = moment.known.clone();
                journal.skipped = moment.reference.journal.skipped;
                self.note(3 + usize::from(is_trapped), true);
            }
            None => {
                let is_refused =
                    matches!(&outcome, Outcome::Unexpected(why) if why.contains("is empty"));
                assert!(is_refused, "restoring an empty snapshot: {outcome:?}");
                self.note(5, true);
            }
        }
        pair.compare_state();
    }

    fn discard(&mut self, pair: &mut Pair) {
        let snapshot = std::mem::take(&mut self.snapshot);
        let outcome = attempt(|| {
            drop(snapshot);
            Ok(Outcome::Done)
        });
        assert_eq!(outcome, failed_if(self.is_trapped()), "dropping a snapshot");
        self.keep(pair, None);
    }

    /// Takes a snapshot while one entity has a value that cannot be copied.
    fn take_with_obstacle(&mut self, pair: &mut Pair, random: &mut Pcg64, has_sparse: bool) {
        let kinds = KINDS
            .iter()
            .filter(|kind| kind.is_counted() && (has_sparse || !kind.is_sparse()));
        let kind = **Vec::from_iter(kinds).choose(random).expect("a kind");
        let target = Target::Recent(random.random_range(0..8));
        let value = Value {
            number: 0,
            trap: Trap::InClone,
        };
        eprintln!("     with {value:?} as the {kind:?} of {target:?}");
        pair.take(&Step::Do(Op::Insert(
            target,
            Bundle(Shape::One(kind), value),
        )));
        self.take(pair);
        pair.take(&Step::Do(Op::Remove(target, kind)));
    }
}

fn register_types(pair: &mut Pair) {
    let world = pair.sim.world_mut();
    world.register_transient::<Journal>();
    world.register_transient::<Orders>();
    world.register_saved::<Wide>("Wide").unwrap();
    world
        .register_saved::<SparseWatched>("SparseWatched")
        .unwrap();
}

#[test]
fn snapshots_restore_the_plain_map_and_drop_each_copy_once() {
    let first = setting("WEFT_SEED").unwrap_or(0);
    let cases = setting("WEFT_CASES").unwrap_or(DEFAULT_CASES / 2);
    let mut keeper = Keeper::default();
    for seed in first..first.saturating_add(cases) {
        let name = format!("WEFT_SEED={seed} WEFT_CASES=1 cargo test --test model snapshots");
        let (mut generator, mut steps) = (Generator::new(seed), 0..STEPS_PER_CASE);
        let (mut random, setup) = (Pcg64::seed_from_u64(seed), generator.setup);
        check_case(&name, setup, |pair| {
            let Some(number) = steps.next() else {
                keeper.discard(pair);
                return None;
            };
            let say = |what: &str| eprintln!("seed {seed}, before step {number}: {what}");
            match random.random_range(0..20) {
                _ if number == 0 => register_types(pair),
                0..3 => {
                    say("snapshot");
                    keeper.take(pair);
                }
                3..6 => {
                    say("restore");
                    keeper.restore(pair);
                }
                6 => {
                    say("snapshot");
                    keeper.take_with_obstacle(pair, &mut random, setup.has_sparse);
                }
                _ => {}
            }
            Some(generator.step(&pair.reference))
        });
    }
    if first == 0 && cases >= DEFAULT_CASES / 2 && !cfg!(miri) {
        assert_eq!(
            keeper.reached,
            BTreeSet::from(SITUATIONS),
            "what the cases reached"
        );
    }
}
