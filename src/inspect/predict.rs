//! Replaying recorded passes on any number of simulated workers.

use super::profile::Profile;
use super::profile::events::{Event, Kind, stage_runs};
use crate::parallel::{JOB_NANOS, WAKE_NANOS};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// No pool has more threads.
const MOST_WORKERS: usize = 4096;

/// Finer pieces would change little, and take longer to replay.
const MOST_PIECES_PER_WORKER: u64 = 16;

impl Profile {
    /// How many times faster a pass would be on `workers` threads than on one. Zero counts as one, and more
    /// than 4,096 as that many.
    ///
    /// This is a prediction. It replays the recorded job costs, and takes a job to cost the same on any
    /// number of threads. So it ignores memory bandwidth, caches and cores that share hardware, which all
    /// make real scaling worse. Record on one thread for the cleanest costs.
    pub fn predicted_speedup(&self, workers: usize) -> f64 {
        self.speedups([workers])[0]
    }

    pub(super) fn speedups(&self, workers: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let (mut serial, mut stages) = (0, Vec::new());
        for pass in &self.sample.passes {
            let is_serial = |event: &&Event| {
                matches!(
                    event.kind,
                    Kind::Pass | Kind::Stages { .. } | Kind::Commands
                )
            };
            serial += pass
                .events
                .iter()
                .filter(is_serial)
                .map(|event| event.work)
                .sum::<u64>();
            stages.extend(stage_runs(&pass.events).map(|(_, _, inside)| tasks(inside)));
        }
        let nanos_on = |workers: usize| {
            let workers = workers.clamp(1, MOST_WORKERS) as u64;
            let in_stages: u64 = stages.iter().map(|tasks| stage_nanos(tasks, workers)).sum();
            (serial + in_stages).max(1) as f64
        };
        let alone = nanos_on(1);
        workers
            .into_iter()
            .map(|workers| alone / nanos_on(workers))
            .collect()
    }
}

/// Work that can be cut into `blocks` equal parts.
#[derive(Clone, Copy, Default)]
struct Step {
    work: u64,
    blocks: u64,
}

impl Step {
    fn pieces(self, workers: u64) -> u64 {
        let most = self.blocks.min(workers * MOST_PIECES_PER_WORKER);
        (self.work / JOB_NANOS).min(most).max(1)
    }

    /// With all the workers to itself. The pool is woken only if that pays.
    fn nanos_alone(self, workers: u64) -> u64 {
        let pieces = self.pieces(workers);
        (pieces.div_ceil(workers) * self.work.div_ceil(pieces) + WAKE_NANOS).min(self.work)
    }
}

/// One system, or a run of tiled ones: its own work, and then each of its loops.
type Task = Vec<Step>;

fn tasks(events: &[Event]) -> Vec<Task> {
    let mut tasks: BTreeMap<Option<usize>, Task> = BTreeMap::new();
    for event in events.iter().filter(|event| event.work > 0) {
        let (work, blocks) = (event.work, event.blocks as u64);
        let task = tasks
            .entry(event.system)
            .or_insert_with(|| vec![Step::default()]);
        if event.is_job() {
            task[0].work += work;
            task[0].blocks += blocks;
        } else if matches!(event.kind, Kind::Loop { .. }) {
            task.push(Step { work, blocks });
        }
    }
    tasks.into_values().collect()
}

/// The engine runs a stage's systems in turn unless spreading them saves more than waking the pool costs.
fn stage_nanos(tasks: &[Task], workers: u64) -> u64 {
    let in_turn = tasks
        .iter()
        .flatten()
        .map(|step| step.nanos_alone(workers))
        .sum();
    if tasks.len() < 2 || workers == 1 || in_turn <= WAKE_NANOS {
        return in_turn;
    }
    (side_by_side(tasks, workers) + WAKE_NANOS).min(in_turn)
}

/// Gives each piece to the worker that is free first: steps as they become ready, the longest pieces first.
fn side_by_side(tasks: &[Task], workers: u64) -> u64 {
    let piece_nanos = |step: Step| step.work.div_ceil(step.pieces(workers));
    let entry = |ready: u64, task: usize, index: usize| {
        let step = *tasks[task].get(index)?;
        Some((Reverse(ready), piece_nanos(step), task, index))
    };
    let mut waiting: BinaryHeap<_> = (0..tasks.len())
        .filter_map(|task| entry(0, task, 0))
        .collect();
    let mut free_at: BinaryHeap<Reverse<u64>> = (0..workers).map(|_| Reverse(0)).collect();
    let mut end = 0;
    while let Some((Reverse(ready), nanos, task, index)) = waiting.pop() {
        let mut done = ready;
        for _ in 0..tasks[task][index].pieces(workers) {
            let mut worker = free_at.peek_mut().expect("at least one worker");
            worker.0 = worker.0.max(ready) + nanos;
            done = done.max(worker.0);
        }
        end = end.max(done);
        waiting.extend(entry(done, task, index + 1));
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLI: u64 = 1_000_000;

    fn task(steps: &[(u64, u64)]) -> Task {
        let step = |&(millis, blocks): &(u64, u64)| Step {
            work: millis * MILLI,
            blocks,
        };
        steps.iter().map(step).collect()
    }

    #[test]
    fn a_stage_lasts_as_long_as_its_longest_whole_system() {
        let tasks = [task(&[(1, 1)]), task(&[(6, 1)]), task(&[(2, 1)])];
        assert_eq!(stage_nanos(&tasks, 1), 9 * MILLI);
        assert_eq!(stage_nanos(&tasks, 2), 6 * MILLI + WAKE_NANOS);
        assert_eq!(stage_nanos(&tasks, 64), 6 * MILLI + WAKE_NANOS);
    }

    #[test]
    fn work_is_cut_into_no_more_pieces_than_it_has_blocks() {
        let tasks = [task(&[(12, 3)])];
        assert_eq!(stage_nanos(&tasks, 2), 8 * MILLI + WAKE_NANOS);
        assert_eq!(stage_nanos(&tasks, 64), 4 * MILLI + WAKE_NANOS);
    }

    #[test]
    fn a_loop_waits_for_its_system_and_shares_the_workers_with_the_rest() {
        let tasks = [task(&[(2, 1), (8, 8)]), task(&[(4, 1)])];
        assert_eq!(stage_nanos(&tasks, 2), 7 * MILLI + WAKE_NANOS);
    }

    #[test]
    fn light_work_gains_nothing() {
        let tasks = vec![
            vec![Step {
                work: 12_000,
                blocks: 64
            }];
            2
        ];
        assert_eq!(stage_nanos(&tasks, 8), 24_000);
    }
}
