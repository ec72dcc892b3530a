//! A slice whose item type is erased.

use crate::base::hints::prefetch;
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;

/// A `&'a [T]` for some `T` that is `Sync`.
#[derive(Clone, Copy)]
pub(crate) struct AnySlice<'a> {
    start: *const u8,
    len: usize,
    item_type: TypeId,
    item_size: usize,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it stands for a shared slice, and both constructors demand items that are `Sync`.
unsafe impl Send for AnySlice<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for AnySlice<'_> {}

impl<'a> AnySlice<'a> {
    pub(crate) fn new<T: Sync + 'static>(items: &'a [T]) -> Self {
        // SAFETY: the parts come from a real slice.
        unsafe {
            Self::from_raw(
                items.as_ptr().cast(),
                items.len(),
                TypeId::of::<T>(),
                size_of::<T>(),
            )
        }
    }

    /// # Safety
    /// `start` and `len` must make a valid `&'a [T]`, aligned even if it is empty, where `T` is `Sync`
    /// and has this id and size.
    pub(crate) unsafe fn from_raw(
        start: *const u8,
        len: usize,
        item_type: TypeId,
        item_size: usize,
    ) -> Self {
        Self {
            start,
            len,
            item_type,
            item_size,
            borrow: PhantomData,
        }
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// Panics if the range is out of bounds.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "{range:?} is not within {} items",
            self.len
        );
        Self {
            start: self.start.wrapping_add(range.start * self.item_size),
            len: range.len(),
            ..self
        }
    }

    #[inline]
    pub(crate) fn prefetch(self, index: usize) {
        prefetch(self.start.wrapping_add(index * self.item_size));
    }

    pub(crate) fn downcast<T: 'static>(self) -> Option<&'a [T]> {
        // SAFETY: the items are `T`s, and the constructors vouch for the rest.
        (self.item_type == TypeId::of::<T>())
            .then(|| unsafe { std::slice::from_raw_parts(self.start.cast(), self.len) })
    }
}
