//! From values of any serde type to flat, typed columns.
//!
//! `sample.rs` makes values of a type that reach all its parts. `shape.rs` learns the columns from values, and
//! `row.rs` fills them. Both see a value through `walk.rs`, so they cannot disagree about it.

mod batch;
mod constants;
mod row;
mod sample;
mod shape;
mod walk;

pub(crate) use constants::Constants;

#[cfg(feature = "parquet")]
pub(super) use batch::Values;
pub(super) use batch::{Batch, Cell, Column, Kind};
pub(super) use row::Row;
pub(super) use shape::{Shape, snake_case};
pub(super) use walk::Misfit;
