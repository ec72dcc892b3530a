//! The thread pool, and fork-join on it.

mod blocks;
mod cores;
mod cost;
mod crew;
mod cursors;
pub(crate) mod distinct;
mod free_threads;
pub(crate) mod item_loop;
mod key_cut;
mod lanes;
pub(crate) mod loops;
pub(crate) mod output;
pub(crate) mod partition;
#[cfg(feature = "checkpoint")]
mod pipeline;
mod policy;
mod pool;
pub(crate) mod segments;
pub(crate) mod slices;
pub(crate) mod spans;
mod threads;
mod trial;

pub use policy::Dispatch;

pub(crate) use blocks::{Seek, halve, reduce_blocks};
pub(crate) use cost::Cost;
pub(crate) use free_threads::on_free_threads;
pub(crate) use lanes::{Lanes, Turn};
#[cfg(feature = "checkpoint")]
pub(crate) use pipeline::{Ends, pipeline};
pub(crate) use policy::{Leaning, Load, SweepPlace, Timing, WAKE_NANOS, policy_for, stays_spread};
pub(crate) use pool::Pool;
pub(crate) use spans::nanos_since;
pub(crate) use threads::{StackSize, start_private_pool};
pub(crate) use trial::Trial;
