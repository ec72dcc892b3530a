//! Asking the conditions of each configured set once for all its members.

use super::jobs::report_faults;
use super::pass::{Pass, SystemCell};
use crate::base::error::Error;
use crate::world::World;
use rustc_hash::FxHashMap;

/// The sets that have conditions and members.
#[derive(Default)]
pub(super) struct SetGates {
    gates: Vec<Gate>,
    /// Each member of a stage, by position among the systems, with its gate. They are in the order of the gates.
    by_stage: FxHashMap<usize, Vec<(usize, usize)>>,
    /// The gates that are asked anew in each round of the repeat of this stage, or else in each pass.
    by_repeat: FxHashMap<Option<usize>, Vec<usize>>,
}

struct Gate {
    /// The position among the systems of the runner that has the conditions.
    runner: usize,
    answer: Option<bool>,
}

impl SetGates {
    /// `members` gives the stage and the position of each, and `repeat` is the stage of the innermost repeat that
    /// holds them all.
    pub(super) fn add(
        &mut self,
        runner: usize,
        members: impl Iterator<Item = (usize, usize)>,
        repeat: Option<usize>,
    ) {
        let gate = self.gates.len();
        let answer = None;
        self.gates.push(Gate { runner, answer });
        self.by_repeat.entry(repeat).or_default().push(gate);
        for (stage, member) in members {
            self.by_stage.entry(stage).or_default().push((member, gate));
        }
    }

    /// Forgets the answers that last for one round of the repeat at this stage, or with `None` for one pass.
    #[inline]
    pub(super) fn begin_round(&mut self, repeat: Option<usize>) {
        if !self.gates.is_empty() {
            for &gate in self.by_repeat.get(&repeat).into_iter().flatten() {
                self.gates[gate].answer = None;
            }
        }
    }

    /// Tells each member in the stage whether its sets let it run.
    ///
    /// # Safety
    /// The systems were built for `world`.
    #[inline]
    pub(super) unsafe fn decide(
        &mut self,
        stage: usize,
        all: &mut [SystemCell],
        world: &mut World,
        pass: &Pass<'_>,
    ) -> Result<(), Error> {
        if self.gates.is_empty() {
            return Ok(());
        }
        let members = self.by_stage.get(&stage).map_or(&[][..], Vec::as_slice);
        for &(member, _) in members {
            all[member].get_mut().do_sets_hold = Some(true);
        }
        for &(member, gate) in members {
            // SAFETY: the caller's promise.
            if !unsafe { self.gates[gate].holds(all, world, pass)? } {
                all[member].get_mut().do_sets_hold = Some(false);
            }
        }
        Ok(())
    }
}

impl Gate {
    /// # Safety
    /// The systems were built for `world`.
    unsafe fn holds(
        &mut self,
        all: &mut [SystemCell],
        world: &mut World,
        pass: &Pass<'_>,
    ) -> Result<bool, Error> {
        if let Some(answer) = self.answer {
            return Ok(answer);
        }
        let runner = all[self.runner].get_mut();
        // SAFETY: the caller's promise.
        let answer = unsafe { runner.conditions_hold(world) };
        let answer = answer.map_err(|missing| missing.logged(pass.logger))?;
        if answer {
            // The tick before the stage's, so that next time it sees what the stage goes on to write.
            runner.note_run(world.ambient.time, world.store.ticks.now - 1);
            runner.flush(world, world.id);
        }
        report_faults(&mut all[self.runner..=self.runner], pass.logger)?;
        Ok(*self.answer.insert(answer))
    }
}
