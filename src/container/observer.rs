//! The container's side of profiling.

use super::Container;
use crate::schedule::Plan;
use crate::spans::{Recorder, What};
use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

/// Something that looks at every pass.
pub(crate) trait Observer: Any + Send + Sync {
    /// The recorder for the coming pass on a pool of `workers`, if it is to have one.
    fn begin_pass(&mut self, workers: usize) -> Option<Arc<Recorder>>;

    /// Follows each pass that had a recorder.
    fn end_pass(&mut self, plan: &Plan);
}

impl Container {
    #[inline]
    pub(super) fn begin_observing(&mut self) -> Option<Instant> {
        let pool = &mut self.world.pool;
        pool.recorder = self.observer.as_mut()?.begin_pass(pool.thread_count());
        pool.begin()
    }

    #[inline]
    pub(super) fn end_observing(&mut self, began: Option<Instant>) {
        if began.is_some() {
            self.world.pool.end(began, || What::Pass);
            self.world.pool.recorder = None;
            if let Some(observer) = &mut self.observer {
                observer.end_pass(self.registry.plan());
            }
        }
    }
}
