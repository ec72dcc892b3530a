//! The values of one component type, side by side.

use super::buffer::Buffer;
use super::checks::Checks;
use super::component::{Component, ComponentId, ComponentInfo};
use super::ticks::{RowTicks, Tick};
use crate::base::unwind::FirstPanic;
use std::ptr::NonNull;

/// A `Vec<T>` without the `T`. Its owner keeps the length and the capacity, once for all its columns,
/// and drops the values.
pub(crate) struct Column {
    buffer: Buffer,
    item_size: usize,
    drop: Option<unsafe fn(*mut u8)>,
    ticks: Option<Box<RowTicks>>,
    component: ComponentId,
    checks: Checks,
}

impl Column {
    /// `position` is its place among the columns of its table.
    pub(super) fn new(info: &ComponentInfo, position: usize) -> Self {
        Self {
            buffer: Buffer::new(info.layout.align(), position),
            item_size: info.layout.size(),
            drop: info.drop,
            ticks: info.tracked.then(Box::default),
            component: info.id,
            checks: Checks::new(info),
        }
    }

    #[inline]
    pub(crate) fn component(&self) -> ComponentId {
        self.component
    }

    /// The first value. It may be written through by whoever has declared that access.
    #[inline]
    pub(crate) fn start<T: Component>(&self) -> NonNull<T> {
        self.checks.holds::<T>();
        self.buffer.start().cast()
    }

    #[inline]
    pub(super) fn first_byte(&self) -> NonNull<u8> {
        self.buffer.start()
    }

    #[inline]
    pub(crate) fn ticks(&self) -> Option<&RowTicks> {
        self.ticks.as_deref()
    }

    pub(super) fn has_destructor(&self) -> bool {
        self.drop.is_some()
    }

    /// The address of `row`, which is valid only below the capacity.
    #[inline]
    pub(super) fn item(&self, row: usize) -> *mut u8 {
        self.buffer
            .start()
            .as_ptr()
            .wrapping_add(row * self.item_size)
    }

    /// # Safety
    /// `len` is the column's length, and at most `capacity`.
    pub(super) unsafe fn set_capacity(&mut self, len: usize, capacity: usize) {
        self.checks.set_capacity(len, capacity);
        let size = capacity.saturating_mul(self.item_size);
        // SAFETY: `len` values fit in both the old and the new capacity.
        unsafe { self.buffer.resize(size, len * self.item_size) };
        if let Some(ticks) = self.ticks.as_mut().filter(|_| len == capacity) {
            ticks.shrink_to_fit();
        }
    }

    /// # Safety
    /// The column holds `T`s, and `len` is its length and below its capacity.
    #[inline]
    pub(super) unsafe fn push<T: Component>(&mut self, len: usize, value: T, tick: Tick) {
        self.checks.resize(len, len + 1);
        // SAFETY: the caller's promise.
        unsafe { self.start::<T>().add(len).write(value) };
        if let Some(ticks) = self.ticks.as_mut().filter(|_| T::TRACKED) {
            ticks.push(tick, tick);
        }
    }

    /// Moves `count` values to the end.
    ///
    /// # Safety
    /// `values` points to that many of the column's type, which are not used again. `len` is the column's
    /// length, and they fit behind it.
    pub(super) unsafe fn append(&mut self, len: usize, values: *const u8, count: usize) {
        self.checks.resize(len, len + count);
        // SAFETY: the caller's promise.
        unsafe { self.write_behind(len, values, count) };
    }

    /// As [`append`](Self::append), but the values count only once they are [noted](Self::note_written).
    ///
    /// # Safety
    /// As for that method.
    pub(super) unsafe fn write_behind(&self, len: usize, values: *const u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.item(len)
                .copy_from_nonoverlapping(values, count * self.item_size)
        };
    }

    /// Gives appended values their ticks: when each was added, and last changed.
    pub(super) fn append_ticks(&mut self, ticks: &[(Tick, Tick)]) {
        if let Some(ours) = &mut self.ticks {
            ticks
                .iter()
                .for_each(|&(added, changed)| ours.push(added, changed));
        }
    }

    pub(super) fn copy_ticks_from(&mut self, source: &Self) {
        if let (Some(ours), Some(theirs)) = (&mut self.ticks, source.ticks()) {
            ours.copy_from(theirs);
        }
    }

    /// Notes that `count` values were written behind the first `len`, through [`start`](Self::start).
    #[inline]
    pub(super) fn note_written(&mut self, len: usize, count: usize) {
        self.checks.resize(len, len + count);
    }

    /// As [`push`](Self::push), for a value that was written behind the first `len` already.
    pub(super) fn note_pushed(&mut self, len: usize, tick: Tick) {
        self.note_written(len, 1);
        self.append_ticks(&[(tick, tick)]);
    }

    #[inline(always)]
    fn check_removal(&mut self, row: usize, last: usize) {
        self.checks.has_row(row);
        self.checks.resize(last + 1, last);
    }

    /// The value in `row`, marked as changed.
    ///
    /// # Safety
    /// The column holds `T`s, and `row` is below its length.
    #[inline]
    pub(super) unsafe fn get_mut<T: Component>(&mut self, row: usize, tick: Tick) -> &mut T {
        self.checks.has_row(row);
        if let Some(ticks) = self.ticks().filter(|_| T::TRACKED) {
            ticks.mark(row, tick);
        }
        // SAFETY: the caller's promise.
        unsafe { self.start::<T>().add(row).as_mut() }
    }

    /// Copies the value in `row` to the end of `target`, and closes the gap.
    ///
    /// # Safety
    /// As for [`close_gap`](Self::close_gap). `target` holds the same type, and `target_len` is its
    /// length and below its capacity.
    #[inline]
    pub(super) unsafe fn move_row(
        &mut self,
        row: usize,
        last: usize,
        target: &mut Self,
        target_len: usize,
    ) {
        self.checks.has_type_of(&target.checks);
        self.check_removal(row, last);
        target.checks.resize(target_len, target_len + 1);
        if let (Some(ours), Some(theirs)) = (&mut self.ticks, &mut target.ticks) {
            let (added, changed) = ours.swap_remove(row);
            theirs.push(added, changed);
        }
        let (start, target_start) = (self.first_byte(), target.first_byte());
        with_constant_size(
            self.item_size,
            #[inline(always)]
            |size| {
                // SAFETY: the caller's promise. Two columns never overlap, and `copy_from` allows `row` to be `last`.
                unsafe {
                    let gap = start.add(row * size);
                    gap.copy_to_nonoverlapping(target_start.add(target_len * size), size);
                    gap.copy_from(start.add(last * size), size);
                }
            },
        );
    }

    /// As [`close_gap`](Self::close_gap), but returns the value.
    ///
    /// # Safety
    /// As for that method, and the column holds `T`s.
    #[inline]
    pub(super) unsafe fn swap_remove<T: Component>(&mut self, row: usize, last: usize) -> T {
        self.check_removal(row, last);
        if let Some(ticks) = self.ticks.as_mut().filter(|_| T::TRACKED) {
            ticks.swap_remove(row);
        }
        // SAFETY: the caller's promise; `copy_from` allows the two rows to be one.
        unsafe {
            let (gap, last) = (self.start::<T>().add(row), self.start::<T>().add(last));
            let value = gap.read();
            gap.copy_from(last, 1);
            value
        }
    }

    /// Moves the last value into `row`, whose own value is forgotten.
    ///
    /// # Safety
    /// `row <= last`, which is the length less one, and the owner makes it the new length.
    #[inline]
    pub(super) unsafe fn close_gap(&mut self, row: usize, last: usize) {
        self.check_removal(row, last);
        let start = self.first_byte();
        with_constant_size(
            self.item_size,
            #[inline(always)]
            |size| {
                // SAFETY: both rows are below the length; `copy_from` allows them to be one.
                unsafe {
                    start
                        .add(row * size)
                        .copy_from(start.add(last * size), size)
                };
            },
        );
        if let Some(ticks) = &mut self.ticks {
            ticks.swap_remove(row);
        }
    }

    /// Calls [`close_gap`](Self::close_gap) for each of `rows` in turn, on a column of `len` values.
    ///
    /// # Safety
    /// Each row is below the length that those before it leave.
    pub(super) unsafe fn close_gaps(&mut self, rows: &[u32], len: usize) {
        self.checks.resize(len, len - rows.len());
        let start = self.first_byte();
        with_constant_size(
            self.item_size,
            #[inline(always)]
            |size| {
                for (&row, last) in rows.iter().zip((0..len).rev()) {
                    // SAFETY: both rows are below the length; `copy_from` allows them to be one.
                    unsafe {
                        start
                            .add(row as usize * size)
                            .copy_from(start.add(last * size), size)
                    };
                }
            },
        );
        if let Some(ticks) = &mut self.ticks {
            rows.iter()
                .for_each(|&row| _ = ticks.swap_remove(row as usize));
        }
    }

    /// # Safety
    /// `row` holds a value, which is not used again.
    #[inline]
    pub(super) unsafe fn drop_row(&mut self, row: usize, panics: &mut FirstPanic) {
        self.checks.has_row(row);
        // SAFETY: the caller's promise.
        unsafe { self.drop_unlisted(row, panics) };
    }

    /// # Safety
    /// `len` is the column's length, and the owner makes that zero.
    pub(super) unsafe fn clear(&mut self, len: usize, panics: &mut FirstPanic) {
        if self.drop.is_some() {
            // SAFETY: each row below the length is dropped once.
            (0..len).for_each(|row| unsafe { self.drop_row(row, panics) });
        }
        self.checks.resize(len, 0);
        if let Some(ticks) = &mut self.ticks {
            ticks.copy_from(&RowTicks::default());
        }
    }
}

/// For loops in which several threads each work on some rows, between [`Table::open`](super::Table::open) and
/// its `close`.
impl Column {
    pub(super) fn resize_ticks(&mut self, rows: usize) {
        if let Some(ticks) = &mut self.ticks {
            ticks.resize(rows);
        }
    }

    pub(super) fn set_len(&mut self, old: usize, new: usize) {
        self.checks.resize(old, new);
        self.resize_ticks(new);
    }

    /// Copies the first row of each pair to the second, in order.
    ///
    /// # Safety
    /// The two differ and are below the capacity. No other thread writes the first or uses the second.
    #[inline]
    pub(super) unsafe fn copy_rows(&self, pairs: &[[u32; 2]]) {
        let start = self.first_byte();
        with_constant_size(
            self.item_size,
            #[inline(always)]
            |size| {
                for pair in pairs {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let [from, to] = pair.map(|row| start.add(row as usize * size));
                        to.copy_from_nonoverlapping(from, size);
                    }
                }
            },
        );
        if let Some(ticks) = self.ticks() {
            for &[from, to] in pairs {
                ticks.set(to as usize, ticks.get(from as usize));
            }
        }
    }

    /// The bytes of a row's value and ticks, when they are packed.
    #[inline]
    pub(super) fn packed_size(&self) -> usize {
        self.item_size + self.ticks().map_or(0, |_| size_of::<[Tick; 2]>())
    }

    /// # Safety
    /// No other thread writes `row`, which is below the length. `packed` has room of its own for it.
    #[inline(always)]
    pub(super) unsafe fn pack(&self, row: usize, packed: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            copy_value(self.item(row), packed, self.item_size);
            if let Some(ticks) = self.ticks() {
                (packed.add(self.item_size).cast::<[Tick; 2]>()).write_unaligned(ticks.get(row));
            }
        }
    }

    /// The value that `row` had is forgotten.
    ///
    /// # Safety
    /// A column of this type [packed](Self::pack) it. No other thread uses `row`, which is below the capacity.
    #[inline(always)]
    pub(super) unsafe fn unpack(&self, packed: *const u8, row: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            copy_value(packed, self.item(row), self.item_size);
            if let Some(ticks) = self.ticks() {
                let packed = packed.add(self.item_size).cast::<[Tick; 2]>();
                ticks.set(row, packed.read_unaligned());
            }
        }
    }

    /// Drops a value that the column was never told of.
    ///
    /// # Safety
    /// `row` holds a value, which is not used again.
    #[inline]
    pub(super) unsafe fn drop_unlisted(&self, row: usize, panics: &mut FirstPanic) {
        if let Some(drop) = self.drop {
            // SAFETY: the caller's promise, and `drop` is for this column's type.
            panics.catch(|| unsafe { drop(self.item(row)) });
        }
    }
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    with_constant_size(
        size,
        #[inline(always)]
        // SAFETY: the caller's promise.
        |size| unsafe { to.copy_from_nonoverlapping(from, size) },
    );
}

/// Gives common sizes a copy of `code` each, in which a move is inline instead of a call to `memcpy`.
#[inline(always)]
fn with_constant_size(size: usize, code: impl FnOnce(usize)) {
    match size {
        4 => code(4),
        8 => code(8),
        12 => code(12),
        16 => code(16),
        0 => code(0),
        _ => code(size),
    }
}
