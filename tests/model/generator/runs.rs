//! Runs of like commands, which the engine may apply in bulk.

use super::Generator;
use crate::components::Trap;
use crate::steps::{Bundle, Op, Pass, RECORDERS, Target};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// Lengths up to this fall on both sides of the engine's thresholds.
pub const SHORT_RUN: usize = if cfg!(miri) { 20 } else { 40 };

const LONG_RUN: usize = if cfg!(miri) { 40 } else { 400 };

impl Generator {
    /// With no other command before it, the run finds the rows where it expects them.
    pub(super) fn pass_of_one_run(&mut self) -> Pass {
        let mut pass = Pass {
            ops_per_row: self.pick(&[1, LONG_RUN]),
            ..Pass::default()
        };
        pass.scripts[self.below(RECORDERS.len())].ops = self.run(LONG_RUN);
        pass
    }

    pub(super) fn run(&mut self, longest: usize) -> Vec<Op> {
        let (Bundle(shape, _), kind) = (self.bundle(), self.kind());
        let (length, sort) = (1 + self.below(longest), self.below(10));
        let targets = match sort {
            0..6 => self.neighbours(length),
            _ => vec![Target::This; length],
        };
        let like = |target: Target| {
            let bundle = Bundle(shape, self.value(&[Trap::InDrop]));
            match sort {
                0 => Op::Insert(target, bundle),
                1 => Op::Remove(target, kind),
                2..6 => Op::Despawn(target),
                _ => Op::Spawn(bundle),
            }
        };
        targets.into_iter().map(like).collect()
    }

    /// Up to `length` rows, rising, falling or shuffled, and in some runs strays among them.
    fn neighbours(&mut self, length: usize) -> Vec<Target> {
        let rows = match self.tables.choose_weighted(&mut self.random, Vec::len) {
            Ok(table) if self.random.random_bool(0.75) => table.clone(),
            _ => self.tables.concat(),
        };
        let stride = self.pick(&[1, 1, 1, 2, 7]);
        // The last rows are special: they fill the gaps that the others leave.
        let last_start = rows.len().saturating_sub(length * stride);
        let between = self.below(last_start + 1);
        let start = self.pick(&[0, between, last_start]);
        let window = rows[start..].iter().step_by(stride).take(length);
        let mut chosen = Vec::from_iter(window.map(|&position| Target::Known(position)));
        match self.below(3) {
            0 => {}
            1 => chosen.reverse(),
            _ => chosen.shuffle(&mut self.random),
        }
        let stray_rate = self.pick(&[0.0, 0.0, 0.02, 0.3]);
        let mut targets = Vec::new();
        for target in chosen {
            targets.push(target);
            if self.random.random_bool(stray_rate) {
                let strays = [
                    target,
                    self.pick(&targets),
                    self.dead_target(),
                    self.target(),
                ];
                targets.push(self.pick(&strays));
            }
        }
        targets
    }
}
