//! Loading rows into the cache before they are needed, a little at a time.

use super::buffer::CACHE_LINE;
use super::component::ComponentId;
use super::table::Table;
use crate::base::hints::prefetch_for_later;
use std::ops::Range;

/// Some rows of some columns, and how far they have been asked for. It never reads a value.
pub(crate) struct ReadAhead<'a> {
    table: &'a Table,
    rows: Range<usize>,
    columns: &'a [ComponentId],
    /// What is left of the current column.
    bytes: Range<*const u8>,
}

impl<'a> ReadAhead<'a> {
    /// Stable Rust has the hint for no other processor.
    pub(crate) const HAS_EFFECT: bool = cfg!(target_arch = "x86_64");

    /// Rows past the table's end are left out, and so are columns that it lacks.
    #[inline]
    pub(crate) fn new(table: &'a Table, columns: &'a [ComponentId], rows: Range<usize>) -> Self {
        Self {
            table,
            rows: rows.start.min(table.len())..rows.end.min(table.len()),
            columns,
            bytes: std::ptr::null()..std::ptr::null(),
        }
    }

    /// Asks for the next `lines` cache lines.
    #[inline]
    pub(crate) fn advance(&mut self, mut lines: usize) {
        while lines > 0 {
            if self.bytes.is_empty() {
                let Some(&component) = self.columns.split_off_first() else {
                    return;
                };
                if let Some(column) = self.table.column(component) {
                    self.bytes = column.item(self.rows.start)..column.item(self.rows.end);
                }
                continue;
            }
            prefetch_for_later(self.bytes.start);
            self.bytes.start = self.bytes.start.wrapping_add(CACHE_LINE);
            lines -= 1;
        }
    }
}
