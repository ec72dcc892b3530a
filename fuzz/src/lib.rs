//! What the fuzz targets are made from.

#![forbid(unsafe_code)]

pub mod framing;
pub mod glob;
pub mod model;
pub mod seeds;
