//! Running a model, and the tools that models share.

use loom::sync::mpsc;
use loom::thread;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// Runs `model` in every interleaving, and returns its distinct results, sorted. A model that lists the
/// results it expects also shows that each side of its race was reached.
pub(crate) fn explore<T: Ord + Send + 'static>(model: fn() -> T) -> Vec<T> {
    outcomes(None, model)
}

/// As [`explore`], for a model too large for that: a thread that could go on is switched away from at
/// most `preemptions` times in a run. `LOOM_MAX_PREEMPTIONS` overrides it.
pub(crate) fn explore_within<T: Ord + Send + 'static>(
    preemptions: usize,
    model: fn() -> T,
) -> Vec<T> {
    outcomes(Some(preemptions), model)
}

fn outcomes<T: Ord + Send + 'static>(preemptions: Option<usize>, model: fn() -> T) -> Vec<T> {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = builder.preemption_bound.or(preemptions);
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let results = seen.clone();
    builder.check(move || {
        let outcome = model();
        results.lock().unwrap().insert(outcome);
    });
    let seen = std::mem::take(&mut *seen.lock().unwrap());
    seen.into_iter().collect()
}

/// Runs `there` on a new thread and `here` on this one.
pub(crate) fn race<A: 'static, B>(
    there: impl FnOnce() -> A + Send + 'static,
    here: impl FnOnce() -> B,
) -> (A, B) {
    let thread = thread::spawn(there);
    let result = here();
    (thread.join().unwrap(), result)
}

/// What user code did, in order. Its lock is the user's own, and so is not counted.
#[derive(Clone, Default)]
pub(crate) struct Journal(Arc<loom::sync::Mutex<Vec<String>>>);

impl Journal {
    pub(crate) fn note(&self, entry: impl ToString) {
        self.0.lock().unwrap().push(entry.to_string());
    }

    /// The entries, with commas between them.
    pub(crate) fn read(&self) -> String {
        self.0.lock().unwrap().join(", ")
    }
}

/// Calls a function when it is dropped, as a user's destructor might.
pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        // loom cannot switch threads while a failed model unwinds.
        if !thread::panicking() {
            self.0();
        }
    }
}

/// Holds user code up until it is opened. Whoever waits for that code meanwhile deadlocks.
pub(crate) struct Gate {
    arrival: mpsc::Receiver<()>,
    opening: mpsc::Sender<()>,
}

impl Gate {
    /// The gate, and the user code, whose first call blocks.
    pub(crate) fn new() -> (Self, impl Fn() + Send + Sync + 'static) {
        let ((arrive, arrival), (opening, opened)) = (mpsc::channel(), mpsc::channel());
        let ends = Mutex::new(Some((arrive, opened)));
        let block = move || {
            let ends = ends.lock().unwrap().take();
            if let Some((arrive, opened)) = ends {
                arrive.send(()).unwrap();
                opened.recv().unwrap();
            }
        };
        (Self { arrival, opening }, block)
    }

    /// Waits until the user code is blocked, runs `work`, and then opens.
    pub(crate) fn while_shut<R>(self, work: impl FnOnce() -> R) -> R {
        self.arrival.recv().unwrap();
        let result = work();
        self.opening.send(()).unwrap();
        result
    }
}
