//! Changes that systems record during a stage, and that are applied when it ends.

mod commands;
mod ops;
mod queue;

pub use commands::{Commands, RowCommands};
pub use ops::Command;
pub use queue::{Flush, Queue};

pub(crate) use commands::CommandBuffer;
pub(crate) use queue::Report;
