//! loom models of the lock rules in `docs/threading.md`.
//!
//! The protocol files are compiled from the library's own source. Only `sync::primitives` differs.

#![cfg(test)]

#[path = "../../src/executor/lanes.rs"]
mod lanes;
#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "../../src/log/mod.rs"]
mod log;
#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "../../src/container/protocol/mod.rs"]
mod protocol;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "../../src/unwind.rs"]
mod unwind;

mod callers;
mod explore;
mod models;
mod sync;
