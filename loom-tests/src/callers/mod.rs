//! The protocol's callers in miniature.
//!
//! The real ones need a whole world, so loom cannot run them. Each function here makes the same calls on
//! the protocol types, in the same order, as its namesake in `src/container/`. Change them together.

mod container;
mod handle;
mod manager;

pub(crate) use container::Container;
pub(crate) use handle::{Failure, Handle};
pub(crate) use manager::Manager;
