//! The values of one component type, side by side.

use super::buffer::Buffer;
use super::ticks::{RowTicks, Tick};
use crate::component::{Component, ComponentId, ComponentInfo};
use crate::unwind::FirstPanic;
use std::ptr::NonNull;

/// A `Vec<T>` without the `T`. Its owner keeps the length and the capacity, once for all its columns,
/// and drops the values.
pub(crate) struct Column {
    buffer: Buffer,
    item_size: usize,
    drop: Option<unsafe fn(*mut u8)>,
    ticks: Option<Box<RowTicks>>,
    component: ComponentId,
}

impl Column {
    pub(super) fn new(info: &ComponentInfo, lane: usize) -> Self {
        Self {
            buffer: Buffer::new(info.layout.align(), lane),
            item_size: info.layout.size(),
            drop: info.drop,
            ticks: info.tracked.then(Box::default),
            component: info.id,
        }
    }

    #[inline]
    pub(crate) fn component(&self) -> ComponentId {
        self.component
    }

    /// The first value. It may be written through by whoever has declared that access.
    #[inline]
    pub(crate) fn start<T>(&self) -> NonNull<T> {
        self.buffer.start().cast()
    }

    #[inline]
    pub(crate) fn ticks(&self) -> Option<&RowTicks> {
        self.ticks.as_deref()
    }

    /// The address of `row`, which is valid only below the capacity.
    #[inline]
    pub(crate) fn item(&self, row: usize) -> *mut u8 {
        self.buffer
            .start()
            .as_ptr()
            .wrapping_add(row * self.item_size)
    }

    /// # Safety
    /// `len` is the column's length, and at most `capacity`.
    pub(super) unsafe fn set_capacity(&mut self, len: usize, capacity: usize) {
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
    pub(crate) unsafe fn push<T: Component>(&mut self, len: usize, value: T, tick: Tick) {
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
    pub(super) unsafe fn append(
        &mut self,
        len: usize,
        values: *const u8,
        count: usize,
        ticks: &[(Tick, Tick)],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            self.item(len)
                .copy_from_nonoverlapping(values, count * self.item_size)
        };
        if let Some(ours) = &mut self.ticks {
            ticks
                .iter()
                .for_each(|&(added, changed)| ours.push(added, changed));
        }
    }

    /// The value in `row`, marked as changed.
    ///
    /// # Safety
    /// The column holds `T`s, and `row` is below its length.
    #[inline]
    pub(crate) unsafe fn get_mut<T: Component>(&mut self, row: usize, tick: Tick) -> &mut T {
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
        if let (Some(ours), Some(theirs)) = (&self.ticks, &mut target.ticks) {
            theirs.push(ours.added(row), ours.changed(row));
        }
        // SAFETY: the caller's promise; two columns never overlap.
        unsafe {
            copy_item(self.item(row), target.item(target_len), self.item_size);
            self.close_gap(row, last);
        }
    }

    /// As [`close_gap`](Self::close_gap), but returns the value.
    ///
    /// # Safety
    /// As for that method, and the column holds `T`s.
    #[inline]
    pub(super) unsafe fn swap_remove<T: Component>(&mut self, row: usize, last: usize) -> T {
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
        if row != last {
            // SAFETY: two different rows below the length.
            unsafe { copy_item(self.item(last), self.item(row), self.item_size) };
        }
        if let Some(ticks) = &mut self.ticks {
            ticks.swap_remove(row);
        }
    }

    /// # Safety
    /// `row` holds a value, which is not used again.
    #[inline]
    pub(crate) unsafe fn drop_row(&mut self, row: usize, panics: &mut FirstPanic) {
        if let Some(drop) = self.drop {
            // SAFETY: the caller's promise, and `drop` is for this column's type.
            panics.catch(|| unsafe { drop(self.item(row)) });
        }
    }

    /// # Safety
    /// `len` is the column's length, and no value is used again.
    pub(super) unsafe fn drop_all(&mut self, len: usize, panics: &mut FirstPanic) {
        if self.drop.is_some() {
            // SAFETY: each row below the length is dropped once.
            (0..len).for_each(|row| unsafe { self.drop_row(row, panics) });
        }
    }
}

/// Copies one value. Common sizes get inline moves instead of a call to `memcpy`.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline]
unsafe fn copy_item(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: every arm copies `size` bytes.
    unsafe {
        match size {
            0 => {}
            4 => to.copy_from_nonoverlapping(from, 4),
            8 => to.copy_from_nonoverlapping(from, 8),
            12 => to.copy_from_nonoverlapping(from, 12),
            16 => to.copy_from_nonoverlapping(from, 16),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}
