//! The herd by brute force. It takes only its random numbers from the engine, so a fault that patches share with a plain
//! container shows.

use crate::herd_rules::{self as rules, MAX, MIN, Outcome, REACH, Space, Traits};
use crate::trial::SEED;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};
use weft_ecs::patches::SharedRandom;
use weft_ecs::prelude::*;
use weft_ecs::schedules::repeat;

/// The founders' stream, and then those of the herd's systems in the order in which they run.
fn streams(passes: u64) -> Receiver<SharedRandom> {
    let (sender, streams) = channel();
    let mut sim = Container::builder().seed(SEED).threads(1).build().unwrap();
    sender
        .send(SharedRandom::new(sim.world(), "founders"))
        .unwrap();
    let note = |handle: &str| {
        let sender = sender.clone();
        (move |random: SharedRandom| sender.send(random).unwrap()).named(handle)
    };
    let strides = repeat(rules::STRIDES, note("stride")).named("strides");
    sim.add_systems((note("breed"), strides, note("post")).chain())
        .unwrap();
    sim.run(passes).unwrap();
    streams
}

/// The displacement to the nearest image, and its square.
fn separation(space: Space, from: [f64; 3], to: [f64; 3]) -> (Vec<f64>, f64) {
    let along = |axis: usize| {
        let (direct, side) = (space.round(to[axis] - from[axis]), MAX[axis] - MIN[axis]);
        match space.periodic[axis] && direct.abs() > side / 2.0 {
            true => space.round(direct - side.copysign(direct)),
            false => direct,
        }
    };
    let displacement = Vec::from_iter((0..space.dimensions).map(along));
    let square = (displacement.iter()).fold(0.0, |sum, x| space.round(sum + space.round(x * x)));
    (displacement, square)
}

/// How often the rarer things happened, to show that a run has tried them.
#[derive(Debug, Default)]
pub struct Coverage {
    pub births: usize,
    pub lost_contests: usize,
    pub stale_greetings: usize,
    pub post_days: u64,
    pub exactly_at_reach: usize,
}

#[derive(Default)]
struct Twin {
    animals: BTreeMap<u64, Traits>,
    fed: BTreeSet<u64>,
    undelivered: u64,
    coverage: Coverage,
}

impl Twin {
    /// Returns each animal's nearest, after its squared distance.
    fn look(&mut self, space: Space) -> BTreeMap<u64, (u64, u64)> {
        let (all, mut nearest) = (self.animals.clone(), BTreeMap::new());
        for (&key, animal) in &mut self.animals {
            let mut others = Vec::new();
            for (&other, traits) in &all {
                let (displacement, square) = separation(space, animal.place, traits.place);
                if square <= REACH * REACH {
                    animal.see(other, &displacement);
                    others.extend((other != key).then_some((square.to_bits(), other)));
                    self.coverage.exactly_at_reach += usize::from(square == REACH * REACH);
                }
            }
            nearest.extend(others.into_iter().min().map(|least| (key, least)));
        }
        nearest
    }

    fn hunt(&mut self, nearest: &BTreeMap<u64, (u64, u64)>) {
        let mut bids = BTreeMap::<u64, Vec<(u64, u64)>>::new();
        for (&key, animal) in &self.animals {
            let near = nearest.get(&key).filter(|_| rules::hunts_nearest(key));
            let far = rules::hunts_friend(key).then_some((1_f64.to_bits(), animal.friend));
            for (distance, target) in near.copied().into_iter().chain(far) {
                match self.animals.contains_key(&target) {
                    true => bids.entry(target).or_default().push((distance, key)),
                    false => self.undelivered += 1,
                }
            }
        }
        for rivals in bids.values() {
            let (_, winner) = rivals.iter().min().unwrap();
            self.animals.get_mut(winner).unwrap().energy += rules::MEAL;
            self.fed.insert(*winner);
            self.coverage.lost_contests += rivals.len() - 1;
        }
        self.animals.retain(|key, _| !bids.contains_key(key));
    }

    fn notes_to_friends(&self) -> Vec<(u64, u64)> {
        Vec::from_iter(self.animals.values().map(|it| (it.friend, it.memory)))
    }

    fn deliver(&mut self, notes: Vec<(u64, u64)>) {
        for (key, word) in notes {
            match self.animals.get_mut(&key) {
                Some(animal) => animal.remember(word),
                None => self.undelivered += 1,
            }
        }
    }
}

pub fn run(space: Space, passes: u64) -> (Outcome, Coverage) {
    let streams = streams(passes);
    let next_stream = || streams.try_recv().unwrap();
    let (mut twin, mut letters, random) = (Twin::default(), Vec::new(), next_stream());
    let founder = |key| (key, Traits::founder(space, key, random.for_key(key)));
    twin.animals.extend((0..rules::FOUNDERS).map(founder));

    for _ in 0..passes {
        let herd = twin.animals.len() as u64;
        let nearest = twin.look(space);
        twin.hunt(&nearest);

        let (parents, random) = (Vec::from_iter(twin.animals.keys().copied()), next_stream());
        let child = |&key: &u64| Traits::child(space, key, herd, random.for_key(key));
        twin.animals.extend(parents.iter().filter_map(child));
        twin.coverage.births += twin.animals.len() - parents.len();

        let before = twin.undelivered;
        let greeting = |key: &u64| Some((nearest.get(key)?.1, *key));
        twin.deliver(parents.iter().filter_map(greeting).collect());
        twin.coverage.stale_greetings += (twin.undelivered - before) as usize;

        for _ in 0..rules::STRIDES {
            let random = next_stream();
            for (&key, animal) in &mut twin.animals {
                animal.stride(space, key, random.for_key(key));
            }
            twin.deliver(twin.notes_to_friends());
        }

        letters.extend(twin.notes_to_friends());
        if rules::is_post_day(next_stream().for_key(0)) {
            twin.deliver(std::mem::take(&mut letters));
            twin.coverage.post_days += 1;
        }

        for _ in 0..rules::COOLING_CAP {
            twin.animals.values_mut().for_each(Traits::cool);
            if !twin.animals.values().any(Traits::is_hot) {
                break;
            }
        }
    }
    let animals =
        (twin.animals.iter()).map(|(key, traits)| (*key, *traits, twin.fed.contains(key)));
    let outcome = Outcome {
        animals: animals.collect(),
        undelivered: twin.undelivered,
    };
    (outcome, twin.coverage)
}
