//! Becoming one of the ranks that a launcher started.

use super::binding;
use super::group::Ranks;
use super::launcher::Launch;
use crate::base::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};

impl Ranks {
    /// Joins the other processes that `mpirun`, `mpiexec` or `srun` started, over MPI. A process that was
    /// started alone is one rank, and does not start MPI.
    ///
    /// Call it once, early, on the thread that will make all calls with the result. If the others have not
    /// all called it within 300 s, or the number in the variable `WEFT_JOIN_SECONDS`, the process says so and
    /// exits with a failure.
    ///
    /// # Errors
    /// Under a launcher: if this process has joined before, if there are several ranks and the crate was
    /// built without its feature `mpi` or for another MPI, or if the ranks have different versions of it.
    pub fn join() -> Result<Self, Error> {
        static HAS_JOINED: AtomicBool = AtomicBool::new(false);
        let Some(launch) = Launch::of_this_process() else {
            return Ok(Self::alone());
        };
        if HAS_JOINED.swap(true, Ordering::Relaxed) {
            return Err(Error::CannotJoin {
                reason: "this process has called `Ranks::join` before, and MPI starts only once; \
                         keep the first `Ranks`, and clone it"
                    .into(),
            });
        }
        if launch.count != Some(1) {
            return Self::join_several(&launch);
        }
        let ranks = Self::alone();
        ranks.0.binding_warning.set(binding::warning(0, 1));
        Ok(ranks)
    }

    #[cfg(feature = "mpi")]
    fn join_several(launch: &Launch) -> Result<Self, Error> {
        let mpi = super::join_limit::within_limit(super::over_mpi::Mpi::start)?;
        let (rank, count) = (mpi.rank(), mpi.count());
        let warning = binding::warning(rank, mpi.ranks_on_this_machine());
        let checked = mpi.check_threading().and(check_count(launch, count));
        let ranks = Self::new(rank, count, Some(Box::new(mpi)));
        let is_bound = vec![u8::from(warning.is_some())];
        let are_bound =
            ranks.tell_all("joining", checked.map(|()| is_bound).map_err(Into::into))?;
        if are_bound.iter().position(|is_bound| is_bound == &[1]) == Some(rank) {
            ranks.0.binding_warning.set(warning);
        }
        Ok(ranks)
    }

    #[cfg(not(feature = "mpi"))]
    fn join_several(launch: &Launch) -> Result<Self, Error> {
        let count = (launch.count).map_or("its".to_owned(), |count| count.to_string());
        Err(Error::CannotJoin {
            reason: format!(
                "a launcher started this process as one of {count} ranks ({} is set), but the \
                 program was built without MPI, so each would run the whole job; build it with \
                 the feature `mpi` of weft-ecs, or start one process",
                launch.variable
            ),
        })
    }
}

/// An MPI library that does not know the launcher makes each process a job of its own, without a word.
#[cfg(feature = "mpi")]
fn check_count(launch: &Launch, found: usize) -> Result<(), Error> {
    match launch.count {
        Some(count) if count != found => Err(Error::CannotJoin {
            reason: format!(
                "the launcher started {count} ranks (says {}), but MPI sees {found}; use the \
                 `mpirun` of the MPI that the program was built with, or give `srun` the option \
                 `--mpi=pmix`",
                launch.variable
            ),
        }),
        _ => Ok(()),
    }
}
