//! Estimating work from its recent runs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How long some recurring work takes on one thread.
///
/// It rises at once and falls slowly, so work that is heavy only now and then is still spread.
#[derive(Default)]
pub(crate) struct Cost(AtomicU64);

impl Cost {
    /// Assumed until there is a measurement, so that new work gets to run in parallel.
    const UNMEASURED: u64 = 1_000_000_000;

    #[inline]
    pub(crate) fn nanos(&self) -> u64 {
        match self.0.load(Relaxed) {
            0 => Self::UNMEASURED,
            nanos => nanos,
        }
    }

    /// Whether `nanos` is well above everything recorded lately.
    pub(crate) fn is_surprised_by(&self, nanos: u64) -> bool {
        nanos > 2 * self.0.load(Relaxed)
    }

    pub(crate) fn record(&self, nanos: u64) {
        let old = self.0.load(Relaxed);
        self.0.store(nanos.max(old - old / 8).max(1), Relaxed);
    }
}
