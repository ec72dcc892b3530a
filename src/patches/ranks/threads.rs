//! Ranks as threads of one process, so that tests need no MPI.

use super::group::Ranks;
use super::transport::{Header, Leaving, Purpose, Transport};
use crate::base::error::Error;
use crate::base::unwind::{FirstPanic, Panic, catch};
use crate::parallel::StackSize;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};

/// Every pair of ranks has channels of its own, so their number grows with the square of this.
const MOST_RANKS: usize = 256;

/// One rank's ends of the channels to and from each rank.
struct Mesh<T> {
    to: Vec<Sender<T>>,
    from: Vec<Receiver<T>>,
}

impl<T> Mesh<T> {
    fn for_each_of(count: usize) -> Vec<Self> {
        let unconnected = |_| Self {
            to: Vec::new(),
            from: Vec::new(),
        };
        let mut meshes: Vec<Self> = (0..count).map(unconnected).collect();
        for source in 0..count {
            for target in 0..count {
                let (sender, receiver) = channel();
                meshes[source].to.push(sender);
                meshes[target].from.push(receiver);
            }
        }
        meshes
    }

    /// A rank that has left takes nothing, and its own last header says so.
    fn send(&self, rank: usize, value: T) {
        _ = self.to[rank].send(value);
    }
}

struct Channels {
    rank: usize,
    headers: Mesh<Header>,
    bodies: Mesh<Vec<u8>>,
    /// The rank that first left by a panic. Later panics may only be its consequences.
    first_to_panic: Arc<OnceLock<usize>>,
}

impl Transport for Channels {
    fn swap_headers(&self, outgoing: &[Header]) -> Vec<Header> {
        for (rank, &header) in outgoing.iter().enumerate() {
            self.headers.send(rank, header);
        }
        // A channel closes without a goodbye if its rank's thread could not be started.
        (self.headers.from.iter())
            .map(|channel| channel.recv().unwrap_or(Header::leaving(false)))
            .collect()
    }

    fn swap_bodies(&self, outgoing: &[&[u8]], lengths: &[usize]) -> Vec<Vec<u8>> {
        for (rank, body) in outgoing.iter().enumerate() {
            if !body.is_empty() {
                self.bodies.send(rank, body.to_vec());
            }
        }
        (self.bodies.from.iter().zip(lengths))
            .map(|(channel, length)| match length {
                0 => Vec::new(),
                _ => channel.recv().expect("no rank leaves during a meeting"),
            })
            .collect()
    }

    fn leave(self: Box<Self>, leaving: Leaving) {
        let Leaving::Farewell(farewell) = leaving else {
            return;
        };
        if farewell.purpose == Purpose::Panic {
            self.first_to_panic.get_or_init(|| self.rank);
        }
        (0..self.headers.to.len()).for_each(|rank| self.headers.send(rank, farewell));
    }
}

impl Ranks {
    /// Runs `main` as `count` ranks, each on a thread of this process, and returns their results by rank.
    /// It is for tests: the ranks follow the same rules as under MPI, which need not be installed.
    ///
    /// ```
    /// # use weft_ecs::patches::Ranks;
    /// assert_eq!(Ranks::on_threads(3, |ranks| ranks.rank())?, [0, 1, 2]);
    /// # Ok::<(), weft_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `count` is not from 1 to 256, or a thread cannot be started.
    ///
    /// # Panics
    /// If a rank does. The first panic is passed on when all ranks have ended.
    pub fn on_threads<T: Send>(
        count: usize,
        main: impl Fn(Ranks) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        if !(1..=MOST_RANKS).contains(&count) {
            return Err(Error::InvalidArgument {
                argument: "the number of ranks on threads",
                reason: format!("must be from 1 to {MOST_RANKS}, not {count}"),
            });
        }
        let first_to_panic = Arc::new(OnceLock::new());
        let meshes = (Mesh::for_each_of(count).into_iter()).zip(Mesh::for_each_of(count));
        let outcomes = std::thread::scope(|scope| {
            let start = |(rank, (headers, bodies))| {
                let channels = Channels {
                    rank,
                    headers,
                    bodies,
                    first_to_panic: first_to_panic.clone(),
                };
                (std::thread::Builder::new().name(format!("weft-rank-{rank}")))
                    .stack_size(StackSize::default().bytes())
                    .spawn_scoped(scope, || run_rank(channels, count, &main))
            };
            let threads: std::io::Result<Vec<_>> = meshes.enumerate().map(start).collect();
            let ends = threads?.into_iter().map(|thread| thread.join());
            Ok(Vec::from_iter(
                ends.map(|end| end.expect("a rank's panic is caught")),
            ))
        });
        let outcomes = outcomes.map_err(|error: std::io::Error| Error::ThreadStart {
            reason: error.to_string(),
        })?;
        Ok(results_or_panic(outcomes, first_to_panic.get().copied()))
    }
}

fn run_rank<T>(channels: Channels, count: usize, main: &impl Fn(Ranks) -> T) -> Result<T, Panic> {
    let ranks = Ranks::new(channels.rank, count, Some(Box::new(channels)));
    let member = Rc::downgrade(&ranks.0);
    let outcome = catch(|| main(ranks));
    // A clone that was leaked says no goodbye.
    if let Some(member) = member.upgrade() {
        member.leave(outcome.is_err());
    }
    outcome
}

fn results_or_panic<T>(mut outcomes: Vec<Result<T, Panic>>, first: Option<usize>) -> Vec<T> {
    if let Some(first) = first.filter(|&first| outcomes[first].is_err()) {
        outcomes.swap(0, first);
    }
    let (mut results, mut first_panic) = (Vec::new(), FirstPanic::default());
    for outcome in outcomes {
        first_panic.catch(|| results.push(outcome.unwrap_or_else(|panic| panic.resume())));
    }
    first_panic.resume();
    results
}
