//! Random worlds that keep changing. A plain container, in which nothing moves, says what each entity must have.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use weft_ecs::Error;
use weft_ecs::patches::{Cut, Key, Patch, Patches, Ranks, migrate};
use weft_ecs::prelude::*;

const SIDE: f32 = 12.0;
const ENTITIES: u64 = 300;
const PASSES: u64 = 8;

#[derive(Component, Debug, Serialize, Deserialize)]
struct Position([f32; 2]);

#[derive(Component, Debug, Serialize, Deserialize)]
struct Marker;

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(tracked)]
struct Diary(Vec<String>);

#[derive(Component, Debug, Serialize, Deserialize)]
enum Mood {
    Calm,
    Hungry(u8),
    Chasing { prey: Key, speed: Option<f64> },
}

/// Its bytes differ from copy to copy.
#[derive(Component, Serialize, Deserialize)]
struct Stock(HashMap<u8, u16>);

/// The reader must check that such a type has lost nothing.
#[derive(Component, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Number(u32),
    Text(String),
    Pair { left: bool, right: i8 },
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[repr(align(128))]
struct Aligned(u64);

#[derive(Component, Debug, Serialize, Deserialize)]
struct Wrapped<T: Send + Sync + 'static>(T);

#[derive(Component, Debug, Default)]
#[component(transient)]
struct Scratch(Vec<u8>);

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(sparse)]
struct Flag;

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(sparse, tracked)]
struct Note(String);

/// With many sparse sets the store finds an entity's in another way.
#[derive(Component, Debug, Serialize, Deserialize)]
#[component(sparse)]
struct Rare<const N: usize>(u16);

macro_rules! for_rare {
    ($each:ident) => {
        $each!(0, 1, 2, 3, 4, 5, 6, 7, 8)
    };
}

fn set<T: Component>(world: &mut World, entity: Entity, random: &mut Pcg64, value: T) {
    match random.random_range(0..8) {
        0 => world.insert(entity, value).unwrap(),
        1 => drop(world.remove::<T>(entity)),
        _ => {}
    }
}

/// What happens to an entity depends on its key and the pass, and so not on its patch.
fn stir(world: &mut World) {
    let pass = world.time().pass();
    let all = Vec::from_iter(
        world
            .query::<(Entity, &Key)>()
            .iter()
            .map(|(e, key)| (e, *key)),
    );
    for (entity, key) in all {
        let random = &mut Pcg64::seed_from_u64(key.0 << 8 | pass);
        let n: u8 = random.random();
        let point = &mut world.get_mut::<Position>(entity).unwrap().0;
        match random.random_range(0..20) {
            0 => *point = [(); 2].map(|()| random.random_range(-30.0..30.0)),
            1 => point[0] = f32::from(n % 13),
            2..10 => *point = point.map(|x| x + random.random_range(-2.0..2.0)),
            _ => {}
        }
        let speed = (n > 99).then_some(f64::from(n) / 7.0);
        let (mood, loose) = match n % 3 {
            0 => (Mood::Calm, Loose::Number(n.into())),
            1 => (Mood::Hungry(n), Loose::Text(n.to_string())),
            _ => (
                Mood::Chasing { prey: key, speed },
                Loose::Pair {
                    left: n > 9,
                    right: -3,
                },
            ),
        };
        set(world, entity, random, mood);
        set(world, entity, random, loose);
        set(world, entity, random, Marker);
        set(
            world,
            entity,
            random,
            Diary(vec![format!("{key:?}"); n as usize % 4]),
        );
        set(
            world,
            entity,
            random,
            Stock((0..n % 6).map(|k| (k, n.into())).collect()),
        );
        set(world, entity, random, Aligned(key.0));
        set(world, entity, random, Wrapped(-i32::from(n)));
        set(world, entity, random, [n, 1, 2]);
        set(world, entity, random, u64::from(n));
        set(world, entity, random, Scratch::default());
        set(world, entity, random, Flag);
        set(world, entity, random, Note(format!("{n} in {pass}")));
        macro_rules! set_rare {
            ($($N:literal),*) => {{ $(set(world, entity, random, Rare::<$N>(u16::from(n) + $N));)* }};
        }
        for_rare!(set_rare);
        if random.random_range(0..40) == 0 {
            world.despawn(entity);
            world.spawn((Key(key.0 + ENTITIES), Position([f32::from(n) / 20.0; 2])));
        }
    }
}

fn describe(world: &World) -> Vec<(Key, String)> {
    let one = |(entity, key): (Entity, &Key)| {
        let mut text = String::new();
        macro_rules! show {
            ($($T:ty),*) => { $(text += &format!("{:?} ", world.get::<$T>(entity));)* };
        }
        macro_rules! show_rare {
            ($($N:literal),*) => {{ show!($(Rare<$N>),*); }};
        }
        show!(
            Position,
            Mood,
            Loose,
            Marker,
            Diary,
            Aligned,
            Wrapped<i32>,
            [u8; 3],
            u64,
            Flag,
            Note
        );
        for_rare!(show_rare);
        let stock = world
            .get::<Stock>(entity)
            .map(|it| BTreeMap::from_iter(&it.0));
        let scratch = world.get::<Scratch>(entity).map(|it| it.0.len());
        (*key, format!("{text}{stock:?} {scratch:?}"))
    };
    world.query::<(Entity, &Key)>().iter().map(one).collect()
}

fn model(sim: &mut Container) -> Result<(), Error> {
    let world = sim.world_mut();
    world.register_saved::<Wrapped<i32>>("wrapped")?;
    world.register_saved::<[u8; 3]>("three bytes")?;
    macro_rules! register {
        ($($N:literal),*) => {{ $(world.register_saved::<Rare<$N>>(concat!("rare ", $N))?;)* }};
    }
    for_rare!(register);
    sim.add_systems((stir, migrate(|position: &Position| position.0)).chain())?;
    Ok(())
}

/// All start on one patch, so that the others meet every type through migrants.
fn populate(world: &mut World, seed: u64) {
    let random = &mut Pcg64::seed_from_u64(seed);
    for key in 0..ENTITIES {
        let position = Position([(); 2].map(|()| random.random_range(0.0..SIDE)));
        world.spawn((Key(seed * 100 * ENTITIES + key), position));
    }
}

fn cut_for(seed: u64) -> Cut {
    let parts = [[3, 2], [1, 5], [4, 4]][seed as usize % 3];
    Cut::periodic_along([0.0; 2], [SIDE; 2], parts, [seed.is_multiple_of(2), true]).unwrap()
}

fn empty(ranks: &Ranks, threads: usize, seed: u64) -> Patches {
    (Container::builder()
        .threads(threads)
        .patches(ranks, cut_for(seed), model))
    .unwrap()
}

fn populated(ranks: &Ranks, threads: usize, seed: u64) -> Patches {
    let mut sim = empty(ranks, threads, seed);
    crate::on_patch(&mut sim, 1, |world| populate(world, seed));
    sim
}

#[test]
fn no_entity_or_value_is_lost_doubled_or_changed() {
    for seed in 0..4 {
        let mut sim = populated(&Ranks::alone(), 2, seed);
        let mut plain = Container::builder().threads(1).build().unwrap();
        model(&mut plain).unwrap();
        populate(plain.world_mut(), seed);
        for _ in 0..PASSES {
            sim.run(1).unwrap();
            plain.run(1).unwrap();
            let mut found = sim.gather(|world, _| describe(world)).unwrap().concat();
            let mut expected = describe(plain.world());
            found.sort();
            expected.sort();
            assert_eq!(found, expected);
            assert_eq!(
                crate::populations(&mut sim).iter().sum::<usize>(),
                expected.len()
            );
            let strays = sim.gather(|world, patch: &Patch| {
                let positions = world.query::<&Position>();
                positions.iter().filter(|it| !patch.owns(it.0)).count()
            });
            assert_eq!(strays.unwrap().iter().sum::<usize>(), 0);
        }
    }
}

#[test]
fn the_digest_is_the_same_on_any_number_of_ranks_and_threads() {
    let digests_on = |count: usize| {
        let run = |ranks: Ranks| {
            let mut sim = populated(&ranks, 1 + count % 2, 6);
            sim.run(PASSES).unwrap();
            sim.digest().unwrap()
        };
        Ranks::on_threads(count, run).unwrap()
    };
    let digests = Vec::from_iter((1..=4).flat_map(digests_on));
    assert_eq!(digests, [digests[0]; 10]);
}

/// A load meets the types in another order, and so gives them other ids.
#[test]
fn a_run_goes_on_the_same_after_a_load_into_fresh_containers() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = populated(&Ranks::alone(), 1, 5);
    sim.run(2).unwrap();
    sim.save(folder.path()).unwrap();
    sim.run(PASSES).unwrap();
    let resume = |ranks: Ranks| {
        let mut sim = empty(&ranks, 1, 5);
        sim.load(folder.path()).unwrap();
        sim.run(PASSES).unwrap();
        sim.digest().unwrap()
    };
    assert_eq!(
        Ranks::on_threads(3, resume).unwrap(),
        [sim.digest().unwrap(); 3]
    );
}
