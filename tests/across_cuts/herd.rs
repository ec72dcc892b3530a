//! A herd that uses every exchange. It has keys of its own and sums integers, so its values do not depend on the cut.
//!
//! `Scent` is the exception. It depends on every order and id, so that a digest shows a change in those.

use crate::herd_rules::{self as rules, MAX, MIN, Outcome, REACH, Space, Traits};
use crate::trial::Model;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use weft_ecs::patches::*;
use weft_ecs::prelude::*;
use weft_ecs::schedules::{repeat, repeat_until};
use weft_ecs::{Coordinate, Error};

pub trait Real: Coordinate + Serialize + for<'de> Deserialize<'de> {
    fn of(x: f64) -> Self;
}

impl Real for f32 {
    fn of(x: f64) -> Self {
        x as f32
    }
}

impl Real for f64 {
    fn of(x: f64) -> Self {
        x
    }
}

fn point<S: Real, const D: usize>(place: [f64; 3]) -> [S; D] {
    from_fn(|axis| S::of(place[axis]))
}

#[derive(Component, Serialize, Deserialize)]
struct Animal(Traits);
#[derive(Component, Serialize, Deserialize)]
struct Nearest(Option<Address>);
#[derive(Component, Serialize, Deserialize)]
struct Scent(f64);
#[derive(Component, Serialize, Deserialize)]
struct Fed;

impl Scent {
    fn add(&mut self, word: u64) {
        self.0 = self.0 * 0.9 + (word % 1000) as f64;
    }
}

/// The three kinds of mail have an exchange each.
#[derive(Clone, Serialize, Deserialize)]
struct Note<const KIND: u8>(u64);
const GREETING: u8 = 0;
const CALL: u8 = 1;
const LETTER: u8 = 2;

#[derive(Serialize, Deserialize)]
struct Heads(u64);
#[derive(Serialize, Deserialize)]
struct Hot(u64);

/// The bits of a squared distance, and then the hunter's key.
type Rank = (u64, u64);
type Grid<S, const D: usize> = NeighbourGrid<S, D, (Address, Key)>;

fn count(animals: Query<&Animal>, mut heads: ResMut<Heads>) {
    heads.0 = animals.iter().count() as u64;
}

fn look<S: Real, const D: usize>(
    (entity, key): (Entity, &Key),
    (animal, nearest, scent): (&mut Animal, &mut Nearest, &mut Scent),
    grid: Res<Grid<S, D>>,
    mut bids: RowEventWriter<Bid<Rank>>,
) {
    let mut best: Option<(Rank, Address)> = None;
    grid.for_each_within(point(animal.0.place), S::of(REACH), |it| {
        let (address, other) = it.payload;
        animal.0.see(other.0, &it.displacement.map(Into::into));
        scent.add(other.0);
        let rank = (f64::to_bits(it.distance_squared.into()), other.0);
        if other != *key && best.is_none_or(|(least, _)| rank < least) {
            best = Some((rank, address));
        }
    });
    nearest.0 = best.map(|(_, address)| address);
    if let Some(((distance, _), address)) = best.filter(|_| rules::hunts_nearest(key.0)) {
        bids.send(Bid::new(address, entity, (distance, key.0)));
    }
    if rules::hunts_friend(key.0) {
        bids.send(Bid::new(
            Key(animal.0.friend),
            entity,
            (1_f64.to_bits(), key.0),
        ));
    }
}

fn eat(
    kills: EventReader<Claimed<Rank>>,
    meals: EventReader<Won<Rank>>,
    mut animals: Query<(&mut Animal, &mut Scent)>,
    mut commands: Commands,
) {
    for meal in meals {
        let (animal, scent) = animals.get_mut(meal.claimant).expect("a winner lives");
        animal.0.energy += rules::MEAL;
        scent.add(meal.target.entity().to_bits());
        commands.insert(meal.claimant, Fed);
    }
    kills.for_each(|kill| commands.despawn(kill.target));
}

fn body(key: u64, traits: Traits) -> (Key, Animal, Nearest, Scent) {
    (Key(key), Animal(traits), Nearest(None), Scent(0.0))
}

fn breed(
    key: &Key,
    space: Res<Space>,
    heads: Res<Combined<Heads>>,
    random: SharedRandom,
    mut commands: RowCommands,
) {
    let Heads(herd) = **heads;
    if let Some((key, traits)) = Traits::child(*space, key.0, herd, random.for_key(key.0)) {
        commands.spawn(body(key, traits));
    }
}

/// The nearest may have been eaten since, and a child may have its slot.
fn greet(key: &Key, nearest: &Nearest, mut mail: RowEventWriter<Mail<Note<GREETING>>>) {
    mail.extend(nearest.0.map(|address| Mail::new(address, Note(key.0))));
}

fn write<const KIND: u8>(animal: &Animal, mut mail: RowEventWriter<Mail<Note<KIND>>>) {
    mail.send(Mail::new(Key(animal.0.friend), Note(animal.0.memory)));
}

fn read<const KIND: u8>(
    notes: EventReader<Delivered<Note<KIND>>>,
    mut animals: Query<(&mut Animal, &mut Scent)>,
) {
    for note in notes {
        let (animal, scent) = animals.get_mut(note.entity).expect("a recipient lives");
        animal.0.remember(note.message.0);
        scent.add(note.message.0);
    }
}

fn stride(key: &Key, animal: &mut Animal, space: Res<Space>, random: SharedRandom) {
    animal.0.stride(*space, key.0, random.for_key(key.0));
}

fn drift(scent: &mut Scent, mut random: Random) {
    scent.add(random.random());
}

fn cool(mut animals: Query<&mut Animal>, mut hot: ResMut<Hot>) {
    hot.0 = 0;
    for animal in animals.iter_mut() {
        animal.0.cool();
        hot.0 += u64::from(animal.0.is_hot());
    }
}

fn is_cool(hot: Res<Combined<Hot>>) -> bool {
    matches!(**hot, Hot(0))
}

fn is_post_day(random: SharedRandom) -> bool {
    rules::is_post_day(random.for_key(0))
}

fn install<S: Real, const D: usize>(sim: &mut Container, space: Space) -> Result<(), Error> {
    let periodic = from_fn(|axis| space.periodic[axis]);
    let grid = Grid::<S, D>::periodic_along(point(MIN), point(MAX), S::of(REACH), periodic)?;
    let world = sim.world_mut();
    world.insert_transient(grid);
    world.insert_transient(space);
    world.insert_saved(Heads(0))?;
    world.insert_saved(Hot(0))?;

    let locate = |(address, key, animal): (Address, &Key, &Animal)| {
        (point::<S, D>(animal.0.place), (address, *key))
    };
    let hunting = (
        count,
        combine::<Heads>(|a, b| Heads(a.0 + b.0)),
        halo(S::of(REACH), locate),
        each(look::<S, D>),
        settle::<Rank>(),
        eat,
        each(breed).named("breed"),
    );
    let greeting = (each(greet), deliver::<Note<GREETING>>(), read::<GREETING>);
    let striding = (
        each(stride).named("stride"),
        migrate(|animal: &Animal| point::<S, D>(animal.0.place)),
        each(drift),
        each(write::<CALL>),
        deliver::<Note<CALL>>(),
        read::<CALL>,
    );
    // Letters wait for a post day, also through checkpoints and moves.
    let posting = (
        each(write::<LETTER>),
        deliver::<Note<LETTER>>().named("post").run_if(is_post_day),
        read::<LETTER>,
    );
    let cooling = (cool, combine::<Hot>(|a, b| Hot(a.0 + b.0)));
    let systems = (
        hunting.chain(),
        greeting.chain(),
        repeat(rules::STRIDES, striding.chain()).named("strides"),
        posting.chain(),
        repeat_until(is_cool, rules::COOLING_CAP, cooling.chain()),
    );
    sim.add_systems(systems.chain())?;
    Ok(())
}

pub fn space<S: Real, const D: usize>(periodic: [bool; D]) -> Space {
    Space {
        dimensions: D,
        is_single_precision: size_of::<S>() == 4,
        periodic: from_fn(|axis| axis < D && periodic[axis]),
    }
}

pub fn model<S: Real, const D: usize>(periodic: [bool; D], parts: [usize; D]) -> Model {
    let space = space::<S, D>(periodic);
    let populate = move |world: &mut World, patch: &Patch| {
        let random = SharedRandom::new(world, "founders");
        for key in 0..rules::FOUNDERS {
            let traits = Traits::founder(space, key, random.for_key(key));
            if patch.owns(point::<S, D>(traits.place)) {
                world.spawn(body(key, traits));
            }
        }
    };
    let cut = Cut::periodic_along(point::<S, D>(MIN), point(MAX), parts, periodic).unwrap();
    Model::new(cut, move |sim| install::<S, D>(sim, space), populate)
}

/// The part of the outcome that one world holds.
pub fn outcome(world: &World) -> Outcome {
    let animals = world.query::<(&Key, &Animal, Option<&Fed>)>();
    let animals = animals
        .iter()
        .map(|(key, animal, fed)| (key.0, animal.0, fed.is_some()));
    Outcome {
        animals: animals.collect(),
        undelivered: world.resource::<Undelivered>().unwrap().count(),
    }
}
