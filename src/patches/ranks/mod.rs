//! The processes of one job, and the one way in which they talk.

mod group;
mod joining;
mod meeting;
mod threads;
mod transport;

pub use group::Ranks;

#[allow(unused_imports, reason = "for the patches")]
pub(crate) use {group::Traffic, meeting::Failure};
