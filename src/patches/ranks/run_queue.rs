//! The runs that one rank has been dealt, between the thread that meets and the pool's workers.

use super::report::{Ending, Report, Room};
use crate::base::sync::{Condvar, Mutex};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A rank that has ended no run for this long has long ones, and gives back those that wait behind them.
const STALL: Duration = Duration::from_millis(50);

#[derive(Default)]
struct State {
    waiting: VecDeque<usize>,
    ended: Vec<(usize, Ending)>,
    idle_workers: usize,
    /// Whether a worker has run out of work since the last report.
    has_run_dry: bool,
    is_closed: bool,
    /// When a report last had endings, and how many.
    pace: Option<(Instant, usize)>,
}

#[derive(Default)]
pub(super) struct RunQueue {
    state: Mutex<State>,
    dealt: Condvar,
    ran_dry: Condvar,
}

/// For the workers.
impl RunQueue {
    /// Does runs until the queue is closed. Between them the worker sleeps and takes no other job: in the
    /// middle of helping another run, it would bury that one under its next.
    ///
    /// It waits only for the next meeting. Runs are dealt to workers that have come here, and the queue is
    /// closed when all have started, so it never waits for work that may be queued behind it.
    pub(super) fn work(&self, run: &dyn Fn(usize) -> Ending) {
        let mut ended = None;
        while let Some(number) = self.next(ended.take()) {
            ended = Some((number, run(number)));
        }
    }

    fn next(&self, ended: Option<(usize, Ending)>) -> Option<usize> {
        let mut state = self.state.lock();
        state.ended.extend(ended);
        if state.waiting.is_empty() {
            state.has_run_dry = true;
            self.ran_dry.notify_all();
        }
        state.idle_workers += 1;
        while state.waiting.is_empty() && !state.is_closed {
            state = self.dealt.wait(state, None);
        }
        state.idle_workers -= 1;
        state.waiting.pop_front()
    }
}

/// For the thread that meets.
impl RunQueue {
    /// Takes the news at `deadline`, or as soon as a worker runs out of work.
    pub(super) fn report_by(&self, deadline: Instant) -> Report {
        let mut state = self.state.lock();
        while !state.has_run_dry && Instant::now() < deadline {
            state = self.ran_dry.wait(state, Some(deadline));
        }
        state.has_run_dry = false;
        let ended = std::mem::take(&mut state.ended);
        if !ended.is_empty() {
            state.pace = Some((Instant::now(), ended.len()));
        }
        // Short runs need a reserve, or each worker could do only one between two meetings.
        let reserve = match state.pace {
            Some((when, count)) if when.elapsed() < STALL && !state.is_closed => 2 * count,
            _ => 0,
        };
        let (idle, waiting) = (state.idle_workers, state.waiting.len());
        let returned = match reserve {
            0 => state.waiting.split_off(idle.min(waiting)).into(),
            _ => Vec::new(),
        };
        Report {
            ended,
            returned,
            room: Room {
                now: idle.saturating_sub(waiting),
                soon: reserve.saturating_sub(waiting.saturating_sub(idle)),
            },
            has_reserve: !state.waiting.is_empty(),
        }
    }

    pub(super) fn add(&self, runs: Vec<usize>) {
        if !runs.is_empty() {
            self.state.lock().waiting.extend(runs);
            self.dealt.notify_all();
        }
    }

    /// Lets no further run start. Workers go back to their pool, where they help those that still run.
    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        state.waiting.clear();
        state.is_closed = true;
        self.dealt.notify_all();
    }
}
