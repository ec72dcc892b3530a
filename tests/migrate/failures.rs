//! Destructors, and panics in the user's code. None may lose or double an entity or a value.

use crate::{Home, assert_fails, by_home, on_patch, populations};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeSet;
use std::sync::Mutex;
use weft_ecs::patches::{Cut, Key, Patches, Ranks, migrate};
use weft_ecs::prelude::*;

/// The serial numbers of the living tokens, each with its test, and the next number.
static LIVING: Mutex<(BTreeSet<(u8, u64)>, u64)> = Mutex::new((BTreeSet::new(), 0));

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Panics {
    Never,
    InSerialize,
    InDeserialize,
    /// Only the original does, and not its copies.
    InDrop,
}

/// A value whose every copy is counted. Tests run side by side, so each has a number of its own.
struct Token {
    test: u8,
    serial: u64,
    panics: Panics,
    is_copy: bool,
}

impl Token {
    fn new(test: u8, panics: Panics) -> Self {
        let (living, next) = &mut *LIVING.lock().unwrap();
        *next += 1;
        living.insert((test, *next));
        Self {
            test,
            serial: *next,
            panics,
            is_copy: false,
        }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let was_living = LIVING.lock().unwrap().0.remove(&(self.test, self.serial));
        if !was_living {
            // A panic could be caught and taken for the expected one.
            std::process::abort();
        }
        assert!(
            self.panics != Panics::InDrop || self.is_copy,
            "a bad destructor"
        );
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        assert!(self.panics != Panics::InSerialize, "a bad serializer");
        (self.test, self.panics).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (test, panics) = Deserialize::deserialize(deserializer)?;
        assert!(panics != Panics::InDeserialize, "a bad deserializer");
        let mut token = Self::new(test, panics);
        token.is_copy = true;
        Ok(token)
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Dense(Token);

#[derive(Component, Serialize, Deserialize)]
#[component(sparse)]
struct Sparse(Token);

fn living(test: u8) -> usize {
    LIVING
        .lock()
        .unwrap()
        .0
        .iter()
        .filter(|it| it.0 == test)
        .count()
}

/// Six entities leave patch 0 and six leave patch 2, with 18 tokens in all. One of patch 0's has `panics`.
fn populate(sim: &mut Patches, test: u8, panics: Panics) {
    sim.each_patch(|world, patch| {
        for number in (0..6).filter(|_| patch.index() != 1) {
            let panics = if (patch.index(), number) == (0, 2) {
                panics
            } else {
                Panics::Never
            };
            let entity = world.spawn((Home(1), Dense(Token::new(test, panics))));
            if number % 2 == 1 {
                world
                    .insert(entity, Sparse(Token::new(test, Panics::Never)))
                    .unwrap();
            }
        }
    })
    .unwrap();
}

#[track_caller]
fn assert_ends_with(mut sim: Patches, test: u8, expected: [usize; 3]) {
    assert_eq!(populations(&mut sim), expected);
    assert_eq!(living(test), 18);
    drop(sim);
    assert_eq!(living(test), 0);
}

#[test]
fn every_destructor_runs_exactly_once() {
    let mut sim = by_home(|_| Ok(()));
    populate(&mut sim, 0, Panics::Never);
    sim.run(2).unwrap();
    assert_ends_with(sim, 0, [0, 12, 0]);
}

#[test]
fn a_panic_in_serde_code_moves_nothing() {
    for (panics, text) in [
        (Panics::InSerialize, "a bad serializer"),
        (Panics::InDeserialize, "a bad deserializer"),
    ] {
        let mut sim = by_home(|_| Ok(()));
        populate(&mut sim, 1, panics);
        assert_fails(&mut sim, &["`migrate`", text]);
        assert_ends_with(sim, 1, [6, 0, 6]);
    }
}

#[test]
fn a_panic_in_a_default_moves_nothing() {
    #[derive(Component)]
    #[component(transient)]
    struct Fussy;
    impl Default for Fussy {
        fn default() -> Self {
            panic!("a bad default")
        }
    }
    let mut sim = by_home(|_| Ok(()));
    populate(&mut sim, 2, Panics::Never);
    on_patch(&mut sim, 2, |world| {
        let last = world.query::<Entity>().iter().last().unwrap();
        world.insert(last, Fussy).unwrap();
    });
    assert_fails(&mut sim, &["`migrate`", "a bad default"]);
    assert_ends_with(sim, 2, [6, 0, 6]);
}

#[test]
fn a_panic_in_the_place_moves_nothing() {
    let model = |sim: &mut Container| {
        sim.add_system(migrate(|(home, dense): (&Home, &Dense)| {
            assert!(dense.0.panics == Panics::Never, "a bad place");
            Key(home.0)
        }))
    };
    let cut = Cut::by_key(3, |key| key.0 as usize).unwrap();
    let mut sim = Container::builder()
        .patches(&Ranks::alone(), cut, model)
        .unwrap();
    populate(&mut sim, 3, Panics::InSerialize);
    assert_fails(&mut sim, &["`migrate`", "a bad place"]);
    assert_ends_with(sim, 3, [6, 0, 6]);
}

#[test]
fn a_key_that_the_cut_misplaces_moves_nothing() {
    let mut sim = by_home(|_| Ok(()));
    on_patch(&mut sim, 0, |world| {
        _ = world.spawn_batch([Home(1), Home(3)])
    });
    assert_fails(&mut sim, &["`migrate`", "puts Key(3) on patch 3"]);
    assert_eq!(populations(&mut sim), [2, 0, 0]);
}

#[test]
fn a_panic_in_a_destructor_comes_after_all_have_moved() {
    let mut sim = by_home(|_| Ok(()));
    populate(&mut sim, 4, Panics::InDrop);
    on_patch(&mut sim, 1, |world| _ = world.spawn(Home(0)));
    assert_fails(&mut sim, &["`migrate`", "a bad destructor"]);
    assert_ends_with(sim, 4, [1, 12, 0]);
}

#[test]
fn a_panic_in_a_handler_comes_after_all_have_moved() {
    fn bad(_: &mut World, _: Entity) {
        panic!("a bad handler");
    }
    for handler in [
        || Handler::added::<Sparse>(bad),
        || Handler::removing::<Dense>(bad),
    ] {
        let mut sim = by_home(|_| Ok(()));
        populate(&mut sim, 5, Panics::Never);
        sim.each_patch(|world, _| world.subscribe(handler()).map(drop))
            .unwrap();
        assert_fails(&mut sim, &["`migrate`", "a bad handler"]);
        assert_ends_with(sim, 5, [0, 12, 0]);
    }
}
