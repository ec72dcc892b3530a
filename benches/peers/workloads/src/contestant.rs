//! One engine's side of a workload, and the loops that time it.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// A workload that is set up on one engine.
pub trait Contestant {
    /// Takes `steps` steps, and returns the time that counts.
    fn run(&mut self, steps: u64) -> Duration;

    /// A hash of the state. Engines that have taken equally many steps must agree on it.
    fn checksum(&mut self) -> u64;
}

struct Parts<S, Run> {
    state: S,
    run: Run,
    checksum: Box<dyn Fn(&mut S) -> u64>,
}

impl<S, Run: FnMut(&mut S, u64) -> Duration> Contestant for Parts<S, Run> {
    fn run(&mut self, steps: u64) -> Duration {
        (self.run)(&mut self.state, steps)
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.state)
    }
}

/// For an engine that takes many steps in one call.
pub fn batched<S: 'static>(
    state: S,
    mut run: impl FnMut(&mut S, u64) + 'static,
    checksum: impl Fn(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    Box::new(Parts {
        state,
        run: move |state: &mut S, steps: u64| time(|| run(state, steps)),
        checksum: Box::new(checksum),
    })
}

/// For an engine that takes one step in each call.
pub fn stepped<S: 'static>(
    state: S,
    mut step: impl FnMut(&mut S) + 'static,
    checksum: impl Fn(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    let run = move |state: &mut S, steps: u64| (0..steps).for_each(|_| step(black_box(state)));
    batched(state, run, checksum)
}

/// For a step that needs a new state each time. Making and dropping the state are not timed.
pub fn from_scratch<S: 'static>(
    new: impl Fn() -> S + 'static,
    step: impl Fn(&mut S) + 'static,
    checksum: impl Fn(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    Box::new(Parts {
        state: new(),
        run: move |state: &mut S, steps: u64| {
            let renew_and_step = |_| {
                *state = new();
                time(|| step(black_box(state)))
            };
            (0..steps).map(renew_and_step).sum()
        },
        checksum: Box::new(checksum),
    })
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
