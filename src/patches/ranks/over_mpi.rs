//! Ranks as processes, over MPI.

use super::transport::{Header, Leaving, Purpose, Transport};
use crate::base::error::Error;
use mpi::Threading;
use mpi::environment::Universe;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use std::time::{Duration, Instant};

/// The most bytes in one message. MPI cannot count past 2 GiB. This is far less, so that a test can exceed
/// it, and still so much that a message's fixed cost is nothing.
const PIECE: usize = 16 << 20;

/// The bytes in which ranks first tell each other their version. No release may change this, or the call
/// that sends them.
const GREETING: usize = 64;

/// How long the other ranks get to end in good order, once the job is known to have failed.
const GRACE: Duration = Duration::from_secs(3);

/// A waiting rank polls without a pause for this long, since the others are usually about to arrive.
const SPIN: Duration = Duration::from_micros(100);

/// After that it naps for this fraction of the time that it has waited, which bounds what it can lose.
const NAPS_PER_WAIT: u32 = 16;
const LONGEST_NAP: Duration = Duration::from_millis(1);

/// The exit code of a Rust program that panics.
const PANIC_CODE: i32 = 101;

/// A running MPI library. Dropping this finalizes it, which waits for all ranks to do the same.
pub(super) struct Mpi {
    /// A copy of the world's communicator, so that the program's own messages cannot be taken for ours. It
    /// must be dropped first.
    all: SimpleCommunicator,
    threading: Threading,
    _universe: Universe,
}

impl Mpi {
    pub(super) fn start() -> Result<Self, Error> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Error::CannotJoin {
                reason: "other code in this process has started MPI; call `Ranks::join` first"
                    .into(),
            })?;
        compare_versions(&universe.world())?;
        Ok(Self {
            all: universe.world().duplicate(),
            threading,
            _universe: universe,
        })
    }

    pub(super) fn rank(&self) -> usize {
        self.all.rank() as usize
    }

    pub(super) fn count(&self) -> usize {
        self.all.size() as usize
    }

    /// All ranks must call it.
    pub(super) fn ranks_on_this_machine(&self) -> usize {
        self.all.split_shared(0).size() as usize
    }

    pub(super) fn check_threading(&self) -> Result<(), Error> {
        if self.threading >= Threading::Funneled {
            return Ok(());
        }
        Err(Error::CannotJoin {
            reason: "this MPI library allows no threads; use one with `MPI_THREAD_FUNNELED`".into(),
        })
    }

    /// Ends the whole job if the others have not arrived within `limit`.
    fn swap_headers_within(&self, outgoing: &[Header], limit: Duration) -> Vec<Header> {
        let outgoing: Vec<Words> = outgoing.iter().map(to_words).collect();
        let mut incoming = vec![Words::default(); outgoing.len()];
        scope(|scope| {
            let (from, into) = (outgoing.as_flattened(), incoming.as_flattened_mut());
            let request = self.all.immediate_all_to_all_into(scope, from, into);
            if let Err(_pending) = wait(request, limit) {
                self.all.abort(PANIC_CODE);
            }
        });
        incoming.into_iter().map(from_words).collect()
    }
}

impl Transport for Mpi {
    fn swap_headers(&self, outgoing: &[Header]) -> Vec<Header> {
        self.swap_headers_within(outgoing, Duration::MAX)
    }

    fn swap_bodies(&self, outgoing: &[&[u8]], lengths: &[usize]) -> Vec<Vec<u8>> {
        let mut incoming: Vec<Vec<u8>> = lengths.iter().map(|&length| vec![0; length]).collect();
        // Messages between two ranks match in the order of these calls, so pieces need no numbers.
        scope(|scope| {
            let mut requests = Vec::new();
            for (rank, body) in (0..).zip(&mut incoming) {
                let source = self.all.process_at_rank(rank);
                let pieces = body.chunks_mut(PIECE);
                requests.extend(pieces.map(|piece| source.immediate_receive_into(scope, piece)));
            }
            for (rank, body) in (0..).zip(outgoing) {
                let target = self.all.process_at_rank(rank);
                let pieces = body.chunks(PIECE);
                requests.extend(pieces.map(|piece| target.immediate_send(scope, piece)));
            }
            requests.into_iter().for_each(Request::wait_without_status);
        });
        incoming
    }

    fn leave(self: Box<Self>, leaving: Leaving) {
        if let Leaving::Farewell(farewell) = leaving {
            // Only a panic is surely a failure. Otherwise the others may just have more to do before they end.
            let limit = match farewell.purpose {
                Purpose::Panic => GRACE,
                _ => Duration::MAX,
            };
            let headers = self.swap_headers_within(&vec![farewell; self.count()], limit);
            if headers.iter().all(|header| header.purpose.is_leaving()) {
                return;
            }
        }
        // Some rank has been given an error, and may ignore it. Finalizing would then wait for ever, whereas
        // a process that exits without finalizing makes the launcher end the job.
        if let Err(pending) = wait(self.all.immediate_barrier(), GRACE) {
            std::mem::forget((pending, self));
            return;
        }
        drop(self);
        // The launcher kills all ranks as soon as one fails, and `main` prints its error only after this. So
        // those with the least to tell hold back: a panic has been printed already, and the error of a rank
        // that returned early says more than the others' news that it left.
        let has_least_to_tell = match leaving {
            Leaving::Farewell(farewell) => farewell.purpose == Purpose::Panic,
            Leaving::AfterGoodbye => true,
            Leaving::AfterPanic => false,
        };
        if has_least_to_tell {
            std::thread::sleep(GRACE);
        }
    }
}

/// MPI's own wait would keep a core busy. This returns the request if it is still pending after `limit`.
fn wait<'a, D: ?Sized, S: Scope<'a>>(
    mut request: Request<'a, D, S>,
    limit: Duration,
) -> Result<(), Request<'a, D, S>> {
    let start = Instant::now();
    while let Err(pending) = request.test() {
        match start.elapsed() {
            waited if waited > limit => return Err(pending),
            waited if waited > SPIN => std::thread::sleep(LONGEST_NAP.min(waited / NAPS_PER_WAIT)),
            _ => std::hint::spin_loop(),
        }
        request = pending;
    }
    Ok(())
}

fn compare_versions(world: &SimpleCommunicator) -> Result<(), Error> {
    let own = concat!("weft-ecs ", env!("CARGO_PKG_VERSION"));
    let mut all = vec![0; GREETING * world.size() as usize];
    world.all_gather_into(
        format!("{own:GREETING$.GREETING$}").as_bytes(),
        &mut all[..],
    );
    let versions: Vec<_> = all.chunks(GREETING).map(String::from_utf8_lossy).collect();
    match versions.iter().position(|version| *version != versions[0]) {
        None => Ok(()),
        Some(other) => Err(Error::CannotJoin {
            reason: format!(
                "rank 0 was built with {}, but rank {other} with {}; run one build of the program \
                 on every machine",
                versions[0].trim_end(),
                versions[other].trim_end()
            ),
        }),
    }
}

type Words = [u64; 5];

fn to_words(header: &Header) -> Words {
    let [first, second] = header.note;
    [
        header.purpose as u64,
        header.call,
        header.number,
        first,
        second,
    ]
}

fn from_words([purpose, call, number, note @ ..]: Words) -> Header {
    const PURPOSES: [Purpose; 4] = [
        Purpose::Bodies,
        Purpose::Failure,
        Purpose::Goodbye,
        Purpose::Panic,
    ];
    Header {
        purpose: PURPOSES[purpose as usize],
        call,
        number,
        note,
    }
}
