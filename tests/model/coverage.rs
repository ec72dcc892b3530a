//! Which long runs and odd batches the cases reached, so that a generator that misses one is noticed.

use crate::components::Kind;
use crate::reference::Reference;
use crate::steps::{Hint, Op, Step};
use std::collections::BTreeSet;
use weft_ecs::Entity;

const LONG: usize = 32;

const SHAPES: [&str; 10] = [
    "spawns",
    "rising despawns",
    "falling despawns",
    "shuffled despawns",
    "despawns with a repeat",
    "despawns with a dead id",
    "a batch that claims too few",
    "a batch that claims too many",
    "a batch of unknown length",
    "a batch that panics",
];

const SETTINGS: [&str; 4] = ["handlers", "sparse values", "destructors", "plain values"];

#[derive(Default)]
pub struct Coverage(BTreeSet<(&'static str, &'static str)>);

impl Coverage {
    /// `before` has not taken the step yet.
    pub fn note(&mut self, step: &Step, before: &Reference) {
        let is_like = |a: &Op, b: &Op| match (a, b) {
            (Op::Spawn(a), Op::Spawn(b)) => a.0 == b.0,
            _ => matches!((a, b), (Op::Despawn(_), Op::Despawn(_))),
        };
        match step {
            Step::Do(op) => self.note_run(std::slice::from_ref(op), before),
            // Later runs meet another state.
            Step::Pass(pass) => (pass.scripts.iter())
                .flat_map(|script| script.ops.chunk_by(is_like))
                .take(1)
                .for_each(|run| self.note_run(run, before)),
            _ => {}
        }
    }

    fn note_run(&mut self, run: &[Op], before: &Reference) {
        let (mut reached, mut kinds) = ([false; SHAPES.len()], Vec::new());
        match run[0] {
            Op::Spawn(bundle) if run.len() >= LONG => {
                (reached[0], kinds) = (true, bundle.0.kinds());
            }
            Op::Despawn(_) if run.len() >= LONG => {
                let aim = |op: &Op| before.journal.aim(op, Entity::PLACEHOLDER);
                let targets = Vec::from_iter(run.iter().map(aim));
                let rows =
                    Vec::from_iter(targets.iter().filter_map(|&id| before.tables.row_of(id)));
                let turns = |is_turn: fn(usize, usize) -> bool| {
                    let pairs = rows.windows(2);
                    pairs.filter(|pair| is_turn(pair[0], pair[1])).count() >= LONG / 2
                };
                reached[1..6].copy_from_slice(&[
                    turns(|a, b| a + 1 == b),
                    turns(|a, b| a == b + 1),
                    turns(|a, b| a + 1 < b) && turns(|a, b| a > b + 1),
                    BTreeSet::from_iter(&targets).len() < targets.len(),
                    rows.len() < targets.len(),
                ]);
                let held = targets.iter().filter_map(|id| before.rows.get(id));
                kinds.extend(held.flat_map(|row| row.keys()));
            }
            Op::SpawnBatch(batch) if batch.count >= LONG => {
                reached[6..].copy_from_slice(&[
                    matches!(batch.hint, Hint::Claims(count) if count < batch.count),
                    matches!(batch.hint, Hint::Claims(count) if count > batch.count),
                    matches!(batch.hint, Hint::Unknown),
                    batch.ends_in_panic,
                ]);
                kinds = batch.first.0.kinds();
            }
            _ => {}
        }
        let has = |test: fn(Kind) -> bool| kinds.iter().copied().any(test);
        let has_handlers = !before.handlers.is_empty();
        let applies = [
            has_handlers,
            has(Kind::is_sparse),
            has(Kind::is_counted),
            true,
        ];
        let setting = SETTINGS[applies.iter().position(|&applies| applies).unwrap()];
        let shapes = SHAPES.into_iter().zip(reached);
        (self.0).extend(
            shapes.filter_map(|(shape, is_reached)| is_reached.then_some((shape, setting))),
        );
    }

    pub fn missed(&self) -> Vec<(&'static str, &'static str)> {
        let all = SHAPES.map(|shape| SETTINGS.map(|setting| (shape, setting)));
        (all.into_iter().flatten())
            .filter(|situation| !self.0.contains(situation))
            .collect()
    }
}
