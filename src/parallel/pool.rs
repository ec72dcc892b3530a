//! A container's threads.

use super::cores::machine_cores;
use super::policy::{Dispatch, Leaning, Policy};
use super::threads::{StackSize, start_default_pool};
use crate::base::error::Error;
use crate::parallel::spans::{Laps, Span, SpanLog, What};
use rayon::ThreadPool;
use std::sync::Arc;
use std::time::Instant;

/// The threads of one container.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    /// `None` is whichever pool the caller is in, and otherwise rayon's global one.
    pub(crate) threads: Option<Arc<ThreadPool>>,
    /// For the global pool, if nobody has started it when it is first needed.
    pub(crate) stack_size: StackSize,
    pub(crate) dispatch: Dispatch,
    /// For the current pass.
    pub(crate) leaning: Leaning,
    /// Present during a pass that is being profiled.
    pub(crate) span_log: Option<Arc<SpanLog>>,
}

impl Pool {
    /// Makes sure that the pool is running. Call it only when the pool is needed, since the program may
    /// still want to start the global one itself.
    #[inline]
    pub(crate) fn start(&self) -> Result<(), Error> {
        if self.threads.is_some() {
            return Ok(());
        }
        start_default_pool(self.stack_size).map_err(|reason| Error::ThreadStart {
            reason: reason.to_owned(),
        })
    }

    /// As [`start`](Self::start), if a loop over this many blocks may be spread.
    #[cfg(feature = "checkpoint")]
    pub(crate) fn start_for(&self, blocks: usize) -> Result<(), Error> {
        if blocks > 1 && self.dispatch != Dispatch::Inline {
            self.start()?;
        }
        Ok(())
    }

    /// If the pool cannot be started, there is only the calling thread.
    pub(crate) fn thread_count(&self) -> usize {
        match &self.threads {
            Some(pool) => pool.current_num_threads(),
            None => {
                start_default_pool(self.stack_size).map_or(1, |()| rayon::current_num_threads())
            }
        }
    }

    /// Runs `work` on one of the pool's threads: this one, if it is one. It panics if there are none, so a
    /// caller that can return an error calls [`start`](Self::start) first.
    pub(crate) fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let (mut work, mut result) = (Some(work), None);
        self.enter_erased(&mut || result = work.take().map(|work| work()));
        result.expect("the work has run")
    }

    /// rayon's code is large, and is compiled anew for each type of closure.
    fn enter_erased(&self, work: &mut (dyn FnMut() + Send)) {
        match &self.threads {
            Some(pool) => pool.install(work),
            None if rayon::current_thread_index().is_some() => work(),
            None => {
                self.start().unwrap_or_else(|error| panic!("{error}"));
                rayon::join(work, || ()).0
            }
        }
    }

    /// Has each thread call `job` when it comes free, and waits for none. The pool must have been started.
    pub(super) fn send_to_each_thread(&self, job: impl Fn() + Send + Sync + 'static) {
        let job = move |_: rayon::BroadcastContext<'_>| job();
        match &self.threads {
            Some(threads) => threads.spawn_broadcast(job),
            None => rayon::spawn_broadcast(job),
        }
    }

    /// The rules on spreading, for this pool as it is now.
    #[inline]
    pub(crate) fn policy(&self) -> Policy<impl Fn() -> usize + '_> {
        Policy {
            dispatch: self.dispatch,
            leaning: self.leaning,
            workers: || self.thread_count(),
            cores: machine_cores,
        }
    }
}

/// Recording.
impl Pool {
    /// The start of a span, if this pass is being recorded.
    #[inline]
    pub(crate) fn begin(&self) -> Option<Instant> {
        self.span_log.is_some().then(Instant::now)
    }

    /// Ends the span that [`begin`](Self::begin) started on this thread.
    #[inline]
    pub(crate) fn end(&self, start: Option<Instant>, what: impl FnOnce() -> What) {
        if let Some(start) = start {
            let end = Instant::now();
            self.push(what(), start, end);
        }
    }

    #[cold]
    fn push(&self, what: What, start: Instant, end: Instant) {
        // A system may have put another world, with another pool, in this one's place.
        if let Some(span_log) = &self.span_log {
            let worker = self.current_worker();
            span_log.push(Span {
                what,
                worker,
                start,
                end,
            });
        }
    }

    /// A stopwatch for `systems` tiled systems, if this pass weighs them.
    #[inline]
    pub(crate) fn laps(&self, systems: usize) -> Option<Laps<'_>> {
        let span_log = self.span_log.as_deref().filter(|it| it.is_weighing)?;
        Some(span_log.laps(self.current_worker(), systems))
    }

    pub(crate) fn current_worker(&self) -> Option<usize> {
        (self.threads.as_ref()).map_or_else(rayon::current_thread_index, |pool| {
            pool.current_thread_index()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel::on_free_threads;

    #[test]
    #[should_panic(expected = "no luck")]
    fn a_panic_on_a_free_thread_reaches_the_caller() {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build();
        let pool = Pool {
            threads: Some(Arc::new(threads.unwrap())),
            ..Pool::default()
        };
        on_free_threads(&pool, &|| panic!("no luck"));
    }
}
