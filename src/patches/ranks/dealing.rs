//! Dealing numbered runs to the ranks that have room for them.
//!
//! There is no master. The ranks meet every few milliseconds and tell each other what has ended and how much
//! room they have. All work out the same deal from the same reports.

use super::group::Ranks;
use super::meeting::Failure;
use super::report::{Ending, Report, Room};
use super::run_queue::RunQueue;
use crate::base::error::{BoxError, Error};
use crate::base::log::Level;
use crate::base::unwind::{Panic, catch};
use crate::container::ContainerBuilder;
use crate::parallel::{Pool, on_free_threads};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

/// The longest that a rank stays away from the meetings.
const PERIOD: Duration = Duration::from_millis(4);

/// The runs that no rank has. Every rank keeps an equal copy.
struct Deck {
    returned: BTreeSet<usize>,
    fresh: Range<usize>,
}

impl Deck {
    fn is_empty(&self) -> bool {
        self.returned.is_empty() && self.fresh.is_empty()
    }

    /// Deals to all ranks, and returns the runs of `own_rank`. Idle threads come before reserves, and the
    /// ranks take turns, so that a few runs spread over the machines.
    fn deal(&mut self, rooms: &[Room], own_rank: usize) -> Vec<usize> {
        let mut own = Vec::new();
        for wanted in [|room: &Room| room.now, |room: &Room| room.soon] {
            let mut askers: Vec<usize> = (0..rooms.len()).collect();
            for turn in 0.. {
                askers.retain(|&rank| wanted(&rooms[rank]) > turn);
                if askers.is_empty() || self.is_empty() {
                    break;
                }
                for &rank in &askers {
                    let run = self.returned.pop_first().or_else(|| self.fresh.next());
                    own.extend(run.filter(|_| rank == own_rank));
                }
            }
        }
        own
    }
}

/// Closes the queue however the meetings end, since its workers would otherwise wait for ever.
struct Closer<'a>(&'a RunQueue);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Ranks {
    /// Calls `run` once for each number below `count`, on some rank's pool and with a builder for that pool.
    /// Every rank calls `on_result` for every run, on the calling thread and in the order in which they end.
    /// No rank is dealt anything while it runs, so it should be quick.
    ///
    /// If it fails or panics on a rank, no further run starts, and all ranks get that error when their runs in
    /// progress have ended. `call` is as for [`meet`](Self::meet).
    pub(crate) fn deal<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        call: &str,
        builder: ContainerBuilder,
        count: usize,
        run: impl Fn(usize, ContainerBuilder) -> Result<T, BoxError> + Sync,
        mut on_result: impl FnMut(usize, Result<T, Error>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.deal_encoded(
            call,
            builder,
            count,
            &|number, builder| Ending::of(|| run(number, builder)),
            &mut |number, ending| on_result(number, ending.into_result(number)),
        )
    }

    fn deal_encoded(
        &self,
        call: &str,
        builder: ContainerBuilder,
        count: usize,
        run: &(dyn Fn(usize, ContainerBuilder) -> Ending + Sync),
        on_ending: &mut dyn FnMut(usize, Ending) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(warning) = self.binding_warning() {
            builder.logger().write(Level::Warning, None, &warning);
        }
        let (template, pool) =
            pool_beside_caller(builder).map_err(|it| self.fail(call, it.into()))?;
        self.agree(call, &count.to_string(), |own, rank, other| {
            format!(
                "rank 0 has {own} inputs for {call}, but rank {rank} has {other}; give every rank \
                 all of the inputs"
            )
        })?;
        let queue = RunQueue::default();
        let work = || queue.work(&|number| run(number, template.clone()));
        std::thread::scope(|scope| {
            let _closer = Closer(&queue);
            // This thread must go on meeting, so another waits for the workers.
            (std::thread::Builder::new().name("weft-runs".into()))
                .spawn_scoped(scope, || on_free_threads(&pool, &work))
                .map_err(|error| {
                    let reason = error.to_string();
                    self.fail(call, Error::ThreadStart { reason }.into())
                })?;
            self.meet_until_all_end(call, count, &queue, on_ending)
        })
    }

    fn meet_until_all_end(
        &self,
        call: &str,
        count: usize,
        queue: &RunQueue,
        on_ending: &mut dyn FnMut(usize, Ending) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut deck = Deck {
            returned: BTreeSet::new(),
            fresh: 0..count,
        };
        let mut unended = count;
        while unended > 0 {
            let report = queue.report_by(Instant::now() + PERIOD).to_bytes();
            let reports = self.tell_all(call, Ok(report))?.into_iter();
            let reports: Vec<Report> = reports.map(|it| Report::from_bytes(&it)).collect();
            (deck.returned).extend(reports.iter().flat_map(|report| &report.returned));
            if deck.is_empty() && !reports.iter().any(|report| report.has_reserve) {
                queue.close();
            }
            let rooms: Vec<Room> = reports.iter().map(|report| report.room).collect();
            queue.add(deck.deal(&rooms, self.rank()));
            for (number, ending) in reports.into_iter().flat_map(|report| report.ended) {
                unended -= 1;
                catch(|| on_ending(number, ending))
                    .unwrap_or_else(|panic| Err(taking_panicked(number, panic)))
                    .map_err(|error| self.fail(call, Failure::from(error)))?;
            }
        }
        // A rank may have failed over the last results.
        self.tell_all(call, Ok(Vec::new())).map(drop)
    }
}

fn taking_panicked(run: usize, panic: Panic) -> Error {
    Error::Panicked {
        part: format!("taking the result of replicate {run}"),
        message: panic.into_message(),
    }
}

/// Starts the builder's pool. The caller cannot both meet and do runs, so if it is one of that pool's workers,
/// a pool of the same size stands in.
fn pool_beside_caller(builder: ContainerBuilder) -> Result<(ContainerBuilder, Pool), Error> {
    let (template, pool) = builder.sharing_its_pool()?;
    match pool.current_worker() {
        None => Ok((template, pool)),
        Some(_) => template.threads(pool.thread_count()).sharing_its_pool(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_threads_are_dealt_to_in_turn_before_any_reserve() {
        let rooms = [(2, 9), (0, 1), (1, 0)].map(|(now, soon)| Room { now, soon });
        let hands = [0, 1, 2].map(|rank| {
            let (returned, fresh) = ([3].into(), 10..15);
            Deck { returned, fresh }.deal(&rooms, rank)
        });
        assert_eq!(hands, [vec![3, 11, 12, 14], vec![13], vec![10]]);
    }

    #[test]
    fn a_rank_that_cannot_take_the_first_or_the_last_result_fails_all() {
        for (count, refused) in [(1, 0), (1_000, 0), (20, 19)] {
            let errors = Ranks::on_threads(3, |ranks| {
                let (builder, mut taken) = (ContainerBuilder::default().threads(1), 0);
                let take = |_, _: Result<usize, Error>| {
                    assert!(ranks.rank() != 1 || taken != refused, "no room");
                    taken += 1;
                    Ok(())
                };
                let dealt = ranks.deal("a test", builder, count, |run, _| Ok(run), take);
                ranks.tell_all("another", Ok(Vec::new())).unwrap();
                dealt.unwrap_err().to_string()
            });
            let errors = errors.unwrap();
            assert!(errors[0].ends_with("panicked: no room"), "{errors:?}");
            assert!(errors.iter().all(|error| *error == errors[0]));
        }
    }
}
