//! The arithmetic of the herd, which its systems and its twin have in common. It uses nothing of the engine.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub const MIN: [f64; 3] = [-3.0, 0.0, 5.0];
pub const MAX: [f64; 3] = [13.0, 10.0, 11.0];
pub const REACH: f64 = 2.5;
pub const FOUNDERS: u64 = 80;
pub const STRIDES: u32 = 2;
pub const COOLING_CAP: u32 = 20;
pub const MEAL: u64 = 400;

/// The box. Places always have three coordinates, of which those past `dimensions` are ignored.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub dimensions: usize,
    pub is_single_precision: bool,
    pub periodic: [bool; 3],
}

impl Space {
    pub fn round(self, x: f64) -> f64 {
        match self.is_single_precision {
            true => f64::from(x as f32),
            false => x,
        }
    }

    /// Along a bounded axis an animal may leave the box.
    fn wrap(self, place: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| {
            let (min, max) = (MIN[axis], MAX[axis]);
            if !self.periodic[axis] {
                return self.round(place[axis]);
            }
            let wrapped = self.round(min + (place[axis] - min).rem_euclid(max - min));
            if wrapped < max { wrapped } else { min }
        })
    }

    fn anywhere(self, key: u64, random: &mut impl Rng) -> [f64; 3] {
        self.wrap([0, 1, 2].map(|axis| snap(key, random.random_range(MIN[axis]..MAX[axis]))))
    }
}

/// Even keys keep to a lattice, so that some are exactly on a border, or exactly a reach apart.
fn snap(key: u64, x: f64) -> f64 {
    match key % 2 {
        0 => (x * 2.0).round() / 2.0 + 0.0,
        _ => x,
    }
}

/// All of an animal that must not depend on the cut, but for its key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    pub place: [f64; 3],
    pub friend: u64,
    pub energy: u64,
    /// A sum of hashes of all that it has seen and got.
    pub memory: u64,
}

impl Traits {
    pub fn founder(space: Space, key: u64, mut random: impl Rng) -> Self {
        Self {
            place: space.anywhere(key, &mut random),
            // Some have a friend who never lived.
            friend: random.random_range(0..FOUNDERS + 5),
            energy: random.random_range(0..100),
            memory: 0,
        }
    }

    pub fn remember(&mut self, word: u64) {
        self.memory = self.memory.wrapping_add(mix(word));
    }

    pub fn see(&mut self, key: u64, displacement: &[f64]) {
        let fold = |hash: u64, x: &f64| mix(hash ^ (x + 0.0).to_bits());
        self.remember(displacement.iter().fold(key, fold));
    }

    pub fn stride(&mut self, space: Space, key: u64, mut random: impl Rng) {
        self.place = match random.random_ratio(1, 10) {
            true => space.anywhere(key, &mut random),
            false => {
                space.wrap((self.place).map(|x| x + snap(key, random.random_range(-1.0..1.0))))
            }
        };
    }

    /// A child is born anywhere, and the more often the smaller the herd is.
    pub fn child(space: Space, key: u64, herd: u64, mut random: impl Rng) -> Option<(u64, Self)> {
        (random.random_range(0..herd) < FOUNDERS / 4).then(|| {
            let own_key = random.random();
            let mut traits = Self::founder(space, own_key, random);
            traits.friend = key;
            (own_key, traits)
        })
    }

    pub fn is_hot(&self) -> bool {
        self.energy > 150
    }

    pub fn cool(&mut self) {
        // Every animal notes the round, so one too many shows.
        self.remember(1);
        if self.is_hot() {
            self.energy = self.energy * 2 / 3;
        }
    }
}

pub fn hunts_nearest(key: u64) -> bool {
    key.is_multiple_of(3)
}

pub fn hunts_friend(key: u64) -> bool {
    key % 11 == 1
}

pub fn is_post_day(mut random: impl Rng) -> bool {
    random.random_ratio(1, 3)
}

fn mix(word: u64) -> u64 {
    let product = (word ^ 0x5bd1_e995).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// What a run of the herd comes to.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// By key, with whether it has ever eaten.
    pub animals: Vec<(u64, Traits, bool)>,
    pub undelivered: u64,
}
