//! The processes of one job, and the one way in which they talk.

mod binding;
mod dealing;
mod group;
#[cfg(feature = "mpi")]
mod join_limit;
mod joining;
mod launcher;
mod meeting;
#[cfg(feature = "mpi")]
mod over_mpi;
mod replicates;
mod report;
mod run_queue;
mod threads;
mod transport;

pub use group::Ranks;

pub(crate) use {group::Traffic, meeting::Failure, transport::Note};
