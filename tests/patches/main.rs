//! The driver of patches, on ranks as threads: exchanges, checkpoints, moves and failures.

mod checkpoints;
mod exchanges;
mod failures;
mod market;
mod passes;
mod recorded_folders;
mod saved_cut;
mod tables;
