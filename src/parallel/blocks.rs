//! Fork-join over numbered blocks, with a result that timing cannot change.

use super::cost::Cost;
use super::cursors::{Stint, share_out};
use super::policy::MOST_LOOP_JOBS;
use super::pool::Pool;
use crate::base::sync::{AtomicRefCell, Unshared};
use crate::base::unwind::{Panic, catch};
use crate::parallel::spans::{What, nanos_since};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// The largest result of which the caller's stack holds one for each job.
const MOST_PLAIN_BYTES: usize = 48;

/// A position in a list of blocks. It lets a block be found without a table of all of them.
pub(crate) trait Seek: Copy + Send + Sync {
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
    let jobs = pool.policy().loop_jobs(cost.nanos(), count);
    let began = pool.begin();
    let tree = Tree { map, combine };
    let (result, work) = if jobs > 1 {
        let crew = pool.policy().crew(cost.nanos(), count);
        pool.enter(|| {
            let spread = Spread {
                pool,
                began,
                leader: pool.current_worker(),
                crew,
                jobs,
            };
            tree.spread(&spread, start, count)
        })
    } else {
        let clock = Instant::now();
        (tree.walk(start, 0..count), nanos_since(clock))
    };
    cost.record(work);
    pool.end(began, || What::Loop {
        blocks: count,
        work,
        is_spread: jobs > 1,
    });
    Some(result.unwrap_or_else(|panic| panic.resume()))
}

/// How one loop is spread.
struct Spread<'a> {
    pool: &'a Pool,
    /// When the loop began, if its pieces are recorded.
    began: Option<Instant>,
    leader: Option<usize>,
    crew: usize,
    /// A power of two. The jobs are the subtrees at that depth, of which some may be empty.
    jobs: usize,
}

impl Spread<'_> {
    /// Has `run` do all the jobs, and returns their nanoseconds.
    fn for_each_stint(&self, run: &(dyn Fn(&mut Stint<'_>) + Sync)) -> u64 {
        let spent = AtomicU64::new(0);
        share_out(self.crew, self.jobs, &|stint| {
            let start = Instant::now();
            run(stint);
            spent.fetch_add(self.end_piece(start, || stint.is_stolen), Relaxed);
        });
        spent.into_inner()
    }

    /// Returns the piece's nanoseconds.
    fn end_piece(&self, start: Instant, is_stolen: impl FnOnce() -> bool) -> u64 {
        let nanos = nanos_since(start);
        if let Some(of) = self.began {
            let is_stolen = is_stolen();
            self.pool.end(Some(start), || What::Piece { of, is_stolen });
        }
        nanos
    }

    fn blocks_of(&self, job: usize, count: usize) -> Range<usize> {
        (0..self.jobs.ilog2())
            .rev()
            .fold(0..count, |blocks, level| {
                let (low, high) = halve(blocks);
                if job >> level & 1 == 0 { low } else { high }
            })
    }

    /// Every `join` may wake a worker, so a crew that is only a part of the pool gets about one job each.
    fn forked_jobs(&self) -> usize {
        if self.crew < self.pool.thread_count() {
            self.crew
        } else {
            self.jobs
        }
    }
}

/// Where a job leaves its result.
type Slot<R> = AtomicRefCell<Unshared<Option<Result<R, Panic>>>>;

struct Tree<M, C> {
    map: M,
    combine: C,
}

impl<M: Sync, C: Sync> Tree<M, C> {
    /// Returns the result, and the nanoseconds of all the blocks.
    fn spread<S: Seek, R: Send>(
        &self,
        spread: &Spread<'_>,
        start: S,
        count: usize,
    ) -> (Result<R, Panic>, u64)
    where
        M: Fn(S, usize) -> R,
        C: Fn(R, R) -> R,
    {
        // Results that are large, or own memory, may be dear to combine, so workers do that as they join.
        if const { size_of::<R>() > MOST_PLAIN_BYTES || std::mem::needs_drop::<R>() } {
            self.fork(spread, start, 0..count, spread.forked_jobs())
        } else {
            self.fill_slots(spread, start, count)
        }
    }

    /// Any worker can run any job, so each gets the rows that it had before.
    #[inline(never)]
    fn fill_slots<S: Seek, R: Send>(
        &self,
        spread: &Spread<'_>,
        start: S,
        count: usize,
    ) -> (Result<R, Panic>, u64)
    where
        M: Fn(S, usize) -> R,
        C: Fn(R, R) -> R,
    {
        let mut slots = [const { Slot::new(Unshared::new(None)) }; MOST_LOOP_JOBS];
        let slots = &mut slots[..spread.jobs];
        let work = spread.for_each_stint(&|jobs| {
            let mut at = start;
            for job in jobs {
                let blocks = spread.blocks_of(job, count);
                if !blocks.is_empty() {
                    at = at.seek(blocks.start);
                    *slots[job].borrow_mut().get_mut() = Some(self.walk(at, blocks));
                }
            }
        });
        (self.merge_slots(slots).expect("a loop has a block"), work)
    }

    fn merge_slots<R>(&self, slots: &mut [Slot<R>]) -> Option<Result<R, Panic>>
    where
        C: Fn(R, R) -> R,
    {
        if let [slot] = slots {
            return slot.get_mut().get_mut().take();
        }
        let (low, high) = slots.split_at_mut(slots.len() / 2);
        match (self.merge_slots(low), self.merge_slots(high)) {
            (Some(low), Some(high)) => Some(self.merge(low, high)),
            (low, high) => low.or(high),
        }
    }

    fn fork<S: Seek, R: Send>(
        &self,
        spread: &Spread<'_>,
        at: S,
        blocks: Range<usize>,
        jobs: usize,
    ) -> (Result<R, Panic>, u64)
    where
        M: Fn(S, usize) -> R,
        C: Fn(R, R) -> R,
    {
        if jobs == 1 || blocks.len() == 1 {
            let start = Instant::now();
            let is_stolen = || spread.pool.current_worker() != spread.leader;
            return (self.walk(at, blocks), spread.end_piece(start, is_stolen));
        }
        let ((low, high), jobs) = (halve(blocks), jobs.div_ceil(2));
        let (mut lower, mut higher) = (None, None);
        let (to_lower, to_higher) = (&mut lower, &mut higher);
        join_erased(
            &mut move || *to_lower = Some(self.fork(spread, at, low.clone(), jobs)),
            &mut move || {
                *to_higher = Some(self.fork(spread, at.seek(high.start), high.clone(), jobs))
            },
        );
        let (low, high) = lower.zip(higher).expect("both halves have run");
        (self.merge(low.0, high.0), low.1 + high.1)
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

/// rayon's code is large, and would be compiled anew for each loop in a user's program.
#[inline(never)]
fn join_erased(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

pub(crate) fn halve(blocks: Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = blocks.start + blocks.len() / 2;
    (blocks.start..middle, middle..blocks.end)
}
