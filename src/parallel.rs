//! The thread pool, and fork-join over numbered blocks with a result that timing cannot change.

use crate::recorder::{Recorder, What};
use crate::unwind::{Panic, catch};
use rayon::ThreadPool;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Roughly what waking the pool costs. Work is spread only if that saves more.
pub(crate) const WAKE_NANOS: u64 = 20_000;

/// The least work worth a job of its own.
pub(crate) const JOB_NANOS: u64 = 10_000;

/// Where work runs. It never changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dispatch {
    /// Measure the work, keep what is light on the calling thread, and spread the rest.
    #[default]
    Auto,
    /// Always use the pool, however light the work: to shake races out of a small test.
    Pooled,
    /// Run systems and the engine's parallel loops one after another on the calling thread: for a
    /// debugger, or for many small containers side by side.
    Inline,
}

/// The threads of one container.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    /// `None` is whichever pool the caller is in, and otherwise rayon's global one.
    pub(crate) threads: Option<Arc<ThreadPool>>,
    pub(crate) dispatch: Dispatch,
    /// Present during a pass that is being profiled.
    pub(crate) recorder: Option<Arc<Recorder>>,
}

impl Pool {
    pub(crate) fn thread_count(&self) -> usize {
        (self.threads.as_ref()).map_or_else(rayon::current_num_threads, |p| p.current_num_threads())
    }

    /// Runs `work` on one of the pool's threads: this one, if it is one.
    pub(crate) fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.threads {
            Some(pool) => pool.install(work),
            None if rayon::current_thread_index().is_some() => work(),
            None => rayon::join(work, || ()).0,
        }
    }

    /// Whether to spread `total` nanoseconds of work whose longest unsplittable part is `longest`.
    #[inline]
    pub(crate) fn should_spread(&self, total: u64, longest: u64) -> bool {
        match self.dispatch {
            Dispatch::Auto if total <= WAKE_NANOS => false,
            Dispatch::Auto => {
                let spread = longest.max(total / self.thread_count() as u64);
                total.saturating_sub(spread) > WAKE_NANOS
            }
            Dispatch::Pooled => true,
            Dispatch::Inline => false,
        }
    }
}

pub(crate) fn nanos_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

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

/// A position in a list of blocks. It lets a block be found without a table of all of them.
pub(crate) trait Seek: Copy + Send {
    /// Moves forwards to `block`.
    fn seek(self, block: usize) -> Self;
}

/// For blocks that their number alone finds.
impl Seek for () {
    fn seek(self, _: usize) {}
}

/// Maps each of `count` blocks, and combines the results over a tree that depends on `count` alone.
///
/// Every block runs even if some panic; the lowest one's panic is then resumed.
pub(crate) fn reduce_blocks<S: Seek, R: Send>(
    pool: &Pool,
    cost: &Cost,
    (start, count): (S, usize),
    map: impl Fn(S, usize) -> R + Sync,
    combine: impl Fn(R, R) -> R + Sync,
) -> Option<R> {
    if count == 0 {
        return None;
    }
    let expected = cost.nanos();
    let jobs = match pool.dispatch {
        Dispatch::Pooled => count,
        _ if pool.should_spread(expected, expected / count as u64) => {
            (expected / JOB_NANOS) as usize
        }
        _ => 1,
    };
    let began = pool.begin();
    let tree = Tree {
        pool,
        began: began.filter(|_| jobs > 1),
        map,
        combine,
        blocks_per_job: count.div_ceil(jobs),
        spent: AtomicU64::new(0),
    };
    let result = if jobs > 1 {
        let tree = &tree;
        pool.enter(move || tree.fork(start, 0..count))
    } else {
        tree.fork(start, 0..count)
    };
    let work = tree.spent.into_inner();
    cost.record(work);
    pool.end(began, || What::Loop {
        blocks: count,
        work,
        is_spread: jobs > 1,
    });
    Some(result.unwrap_or_else(|panic| panic.resume()))
}

struct Tree<'a, M, C> {
    pool: &'a Pool,
    /// When the loop began, if its pieces are recorded.
    began: Option<Instant>,
    map: M,
    combine: C,
    blocks_per_job: usize,
    spent: AtomicU64,
}

impl<M: Sync, C: Sync> Tree<'_, M, C> {
    fn fork<S: Seek, R: Send>(&self, at: S, blocks: Range<usize>) -> Result<R, Panic>
    where
        M: Fn(S, usize) -> R,
        C: Fn(R, R) -> R,
    {
        if blocks.len() <= self.blocks_per_job {
            let start = Instant::now();
            let result = self.walk(at, blocks);
            self.spent.fetch_add(nanos_since(start), Relaxed);
            if let Some(of) = self.began {
                self.pool.end(Some(start), || What::Piece { of });
            }
            return result;
        }
        let (low, high) = halve(blocks);
        let (low, high) = rayon::join(
            move || self.fork(at, low),
            move || self.fork(at.seek(high.start), high),
        );
        self.merge(low, high)
    }

    fn walk<S: Seek, R>(&self, at: S, blocks: Range<usize>) -> Result<R, Panic>
    where
        M: Fn(S, usize) -> R,
        C: Fn(R, R) -> R,
    {
        if blocks.len() == 1 {
            return catch(|| (self.map)(at.seek(blocks.start), blocks.start));
        }
        let (low, high) = halve(blocks);
        self.merge(self.walk(at, low), self.walk(at.seek(high.start), high))
    }

    fn merge<R>(&self, low: Result<R, Panic>, high: Result<R, Panic>) -> Result<R, Panic>
    where
        C: Fn(R, R) -> R,
    {
        match (low, high) {
            (Ok(low), Ok(high)) => catch(|| (self.combine)(low, high)),
            (Err(panic), other) | (other, Err(panic)) => {
                catch(|| drop(other)).unwrap_or_else(Panic::discard);
                Err(panic)
            }
        }
    }
}

pub(crate) fn halve(blocks: Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = blocks.start + blocks.len() / 2;
    (blocks.start..middle, middle..blocks.end)
}
