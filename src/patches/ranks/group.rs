//! One rank's place among the others.

use super::transport::{Header, Leaving, Transport};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

/// The processes that run one job together, as one of them sees it. Each is a *rank*.
///
/// Every rank runs the same program, and must make the same calls with its `Ranks` in the same order. A
/// clone is the same rank. Dropping the last clone says goodbye, so that a rank that returns early or
/// panics gives the others an error, and does not leave them waiting.
///
/// ```
/// use weft_ecs::patches::Ranks;
///
/// let ranks = Ranks::join()?;
/// if ranks.is_first() {
///     println!("running on {} ranks", ranks.count());
/// }
/// # Ok::<(), weft_ecs::Error>(())
/// ```
///
/// It stays on the thread that joined, since only that thread may call MPI:
///
/// ```compile_fail,E0277
/// let ranks = weft_ecs::patches::Ranks::alone();
/// std::thread::spawn(move || ranks.rank());
/// ```
#[derive(Clone)]
pub struct Ranks(pub(super) Rc<Member>);

/// What the clones of a [`Ranks`] have in common.
pub(super) struct Member {
    rank: usize,
    count: usize,
    /// A lone rank has none, and nor has one that has left.
    pub(super) transport: RefCell<Option<Box<dyn Transport>>>,
    pub(super) departure: Cell<Option<Departure>>,
    pub(super) traffic: Cell<Traffic>,
    pub(super) binding_warning: Cell<Option<String>>,
}

/// The rank whose leaving ended all meetings.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub(super) rank: usize,
    pub(super) is_panic: bool,
}

/// What a rank has spent on meetings since it joined.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) meetings: u64,
    /// The bodies that it sent to other ranks.
    pub(crate) bytes: u64,
    /// The time until all the others had arrived.
    pub(crate) waiting: Duration,
    /// The time in which bodies were sent and received.
    pub(crate) moving: Duration,
}

impl Ranks {
    pub(super) fn new(rank: usize, count: usize, transport: Option<Box<dyn Transport>>) -> Self {
        Self(Rc::new(Member {
            rank,
            count,
            transport: RefCell::new(transport),
            departure: Cell::default(),
            traffic: Cell::default(),
            binding_warning: Cell::default(),
        }))
    }

    /// A job of this rank alone, however the process was started.
    pub fn alone() -> Self {
        Self::new(0, 1, None)
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// How many ranks the job has.
    pub fn count(&self) -> usize {
        self.0.count
    }

    /// Whether this is rank 0. Use it for what should happen once, such as printing.
    pub fn is_first(&self) -> bool {
        self.0.rank == 0
    }

    pub(crate) fn traffic(&self) -> Traffic {
        self.0.traffic.get()
    }

    /// The words of a warning if this rank is bound to fewer cores than it could use. A job gets them
    /// once: on the lowest such rank, at the first call.
    pub(crate) fn binding_warning(&self) -> Option<String> {
        self.0.binding_warning.take()
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Ranks"))
            .field("rank", &self.rank())
            .field("count", &self.count())
            .finish()
    }
}

impl Member {
    pub(super) fn leave(&self, is_panic: bool) {
        if let Some(transport) = self.transport.take() {
            transport.leave(match self.departure.get() {
                None => Leaving::Farewell(Header::leaving(is_panic)),
                Some(departure) if departure.is_panic => Leaving::AfterPanic,
                Some(_) => Leaving::AfterGoodbye,
            });
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.leave(std::thread::panicking());
    }
}
