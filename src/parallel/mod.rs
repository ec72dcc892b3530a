//! The thread pool, and fork-join on it.

mod blocks;
mod cost;
mod pool;
mod trial;

pub use pool::Dispatch;

pub(crate) use crate::spans::nanos_since;
pub(crate) use blocks::{Seek, halve, reduce_blocks};
pub(crate) use cost::Cost;
pub(crate) use pool::{JOB_NANOS, Pool, WAKE_NANOS};
pub(crate) use trial::{Leaning, Trial};
