//! What the fuzz targets are made from.

#![forbid(unsafe_code)]

pub mod framing;
#[path = "../../tests/support/glob.rs"]
pub mod glob;
pub mod killed_runs;
pub mod model;
pub mod seeds;
