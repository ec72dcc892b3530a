//! Which features a case combines.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// About how many agents there are.
    pub size: u64,
    pub has_relations: bool,
    pub has_edges: bool,
    pub has_layers: bool,
    pub has_sorts: bool,
    /// Whether the script changes the world at once, and not by commands.
    pub is_exclusive: bool,
    pub is_recorded: bool,
    pub rounds: Rounds,
    /// They come before the rounds, first in each, last in each, and after them.
    pub observers: [Observer; 4],
}

/// The repeat around most of the systems.
#[derive(Clone, Copy, Debug)]
pub enum Rounds {
    NoRepeat,
    Three,
    TwiceTwo,
    While,
    Until,
}

#[derive(Clone, Copy, Debug)]
pub struct Observer {
    /// It runs in the passes that are multiples of this.
    pub period: u64,
    /// Whether it also writes what it observes, through a `ParamSet`.
    pub meddles: bool,
}

impl Case {
    pub fn new(seed: u64, random: &mut Pcg64Mcg) -> Self {
        use Rounds::*;
        Self {
            // A large town has several blocks of change ticks, rare sparse components and hubs with an index.
            size: if seed % 12 == 11 { 600 } else { 24 },
            has_relations: random.random_bool(0.75),
            has_edges: random.random_bool(0.75),
            has_layers: random.random_bool(0.75),
            has_sorts: random.random_bool(0.75),
            is_exclusive: random.random_bool(0.3),
            is_recorded: random.random_bool(0.4),
            rounds: *[NoRepeat, Three, TwiceTwo, While, Until]
                .choose(random)
                .unwrap(),
            observers: std::array::from_fn(|_| Observer {
                period: random.random_range(1..=3),
                meddles: random.random(),
            }),
        }
    }

    /// The side of each layer, which leaves few cells empty.
    pub fn side(&self) -> u32 {
        self.size.isqrt() as u32 + 1
    }
}

impl Rounds {
    pub fn in_pass(self, pass: u64) -> u32 {
        match self {
            Self::NoRepeat => 1,
            Self::Three => 3,
            Self::TwiceTwo => 4,
            Self::While => (pass as u32 + 1) % 3,
            Self::Until => 1 + pass as u32 % 2,
        }
    }
}
