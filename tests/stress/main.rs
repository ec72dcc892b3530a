//! The engine at large sizes and at its limits, through the public API. See `docs/limits.md`.
//!
//! The names give the full sizes, which `WEFT_STRESS=full` selects. The default ones suit a debug build.

#![forbid(unsafe_code)]

#[allow(dead_code, unused_macros, reason = "the engine's tests use the rest")]
#[path = "../engine/support.rs"]
mod common;
mod support;

mod churn;
mod component_types;
mod entities;
mod limits;
mod systems;
mod tables;
mod threads;
