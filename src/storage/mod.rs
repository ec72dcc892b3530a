//! The raw memory: entity slots, tables and sparse sets.

mod buffer;
mod column;
mod prefetch;
mod slots;
mod sparse;
mod table;
mod tables;
mod ticks;

pub(crate) use column::Column;
pub(crate) use slots::{Location, Slots, TableId};
pub(crate) use sparse::{SparseSet, SparseSets};
pub(crate) use table::{ColumnPart, Table};
pub(crate) use tables::Tables;
pub(crate) use ticks::{RowTicks, Tick, Ticks};
