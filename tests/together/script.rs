//! What happens to the agents in each turn, as plain data.

use crate::case::Case;
use crate::mix;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

/// Agents are numbered in the order of their births.
pub type Id = u64;

/// Any agent that it names may be dead. A `None` takes the thing away.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Birth { boss: Option<Id> },
    Despawn(Id),
    DespawnAll,
    Wealth(Id, u64),
    Mood(Id, Option<u64>),
    Badge(Id, bool),
    Boss(Id, Option<Id>),
    Friend(Id, Option<Id>),
    Trust(Id, Id, Option<u64>),
    Owes(Id, Id, Option<u64>),
    Tax(Option<u64>),
    Letter { delay: u64, text: u64 },
    Sort { salt: u64 },
}

/// All that the script and the rules draw their numbers from. Branches differ in its seed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Fate {
    pub seed: u64,
    pub turn: u64,
    /// Whether the next round fails half-way.
    pub stumbles: bool,
}

impl Fate {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            turn: 0,
            stumbles: false,
        }
    }

    /// This turn's number for one agent.
    pub fn draw(&self, id: Id) -> u64 {
        mix(mix(self.seed, self.turn), id)
    }

    /// The cell that an agent claims in this turn, if any.
    pub fn wanted_cell(&self, id: Id, side: u32) -> Option<[u32; 2]> {
        let number = self.draw(id) as u32;
        (number % 5 < 2).then_some([(number >> 8) % side, (number >> 16) % side])
    }

    /// Whether the observers run in this turn but look at nothing.
    pub fn is_idle(&self) -> bool {
        self.turn % 4 == 3
    }

    /// Begins the next turn, when so many agents have been `born`.
    pub fn next_ops(&mut self, case: &Case, born: u64) -> Vec<Op> {
        self.turn += 1;
        let random = &mut Pcg64Mcg::seed_from_u64(self.draw(0));
        if born == 0 {
            return vec![Op::Birth { boss: None }; case.size as usize];
        }
        let recent = born.saturating_sub(case.size)..born;
        let mut ops = Vec::new();
        for _ in 0..random.random_range(0..24) {
            let [a, b] = [(); 2].map(|()| random.random_range(recent.clone()));
            let number = random.random_range(0..1000);
            let value = random.random_bool(0.75).then_some(number);
            let every_third = (recent.clone()).filter(|id| id % 3 == a % 3);
            let newcomers = |count: u64| (0..count).map(|_| Op::Birth { boss: None });
            match random.random_range(0..200) {
                0..10 => ops.extend(newcomers(1)),
                10..20 => ops.push(Op::Birth {
                    boss: case.has_relations.then_some(a),
                }),
                20..32 => ops.push(Op::Despawn(a)),
                32..34 => ops.extend(every_third.map(Op::Despawn).chain(newcomers(case.size / 3))),
                34 if number < 200 => {
                    ops.extend([Op::DespawnAll].into_iter().chain(newcomers(case.size)))
                }
                35..45 => ops.push(Op::Wealth(a, number)),
                45..65 => ops.push(Op::Mood(a, value)),
                65..80 => ops.push(Op::Badge(a, number % 3 > 0)),
                80..88 => ops.push(Op::Tax(value)),
                88..110 => ops.push(Op::Letter {
                    delay: number % 4,
                    text: number,
                }),
                // A boss is the older of the two, so that there is no cycle.
                110..130 if case.has_relations && a != b => {
                    ops.push(Op::Boss(a.max(b), value.and(Some(a.min(b)))))
                }
                130..150 if case.has_relations => ops.push(Op::Friend(a, value.and(Some(b)))),
                150..168 if case.has_edges => ops.push(Op::Trust(a, b, value)),
                168..186 if case.has_edges => ops.push(Op::Owes(a, b, value)),
                186..190 if case.has_edges => {
                    ops.extend(every_third.map(|other| Op::Trust(b, other, value)))
                }
                190..200 if case.has_sorts => ops.push(Op::Sort { salt: number }),
                _ => {}
            }
        }
        ops
    }
}
