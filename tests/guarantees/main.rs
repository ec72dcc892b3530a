//! Promises about costs, limits and rarely used entry points, seen through the public API.

#![forbid(unsafe_code)]

#[allow(dead_code, unused_macros, reason = "it serves other test binaries too")]
#[path = "../engine/support.rs"]
mod engine;
#[allow(dead_code, reason = "it serves other test binaries too")]
#[path = "../live/support.rs"]
mod live;

mod containers;
mod costs;
mod other_world;
#[cfg(feature = "tracing")]
mod spans;
mod world;
