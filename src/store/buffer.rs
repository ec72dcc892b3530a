//! Untyped memory whose start sits at a chosen offset in a page.

use crate::base::hints::prefer_huge_pages;
use std::alloc::{Layout, alloc, dealloc, handle_alloc_error, realloc};
use std::io::Write;
use std::ptr::NonNull;

pub(crate) const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;

/// Large buffers start this far apart within a page. Columns at equal offsets would map to the same
/// cache sets and evict each other. An odd number of lines visits every offset before repeating.
const STAGGER: usize = 5 * CACHE_LINE;

/// Bytes aligned to at least a cache line.
///
/// The memory is allocated unaligned and padded, because `realloc` can then grow it in place; with a
/// large alignment the standard allocator always copies, which doubles the peak memory.
pub(super) struct Buffer {
    start: NonNull<u8>,
    allocation: Option<(NonNull<u8>, Layout)>,
    align: usize,
    stagger: usize,
}

// SAFETY: the buffer owns its bytes; what they hold is its user's concern.
unsafe impl Send for Buffer {}
// SAFETY: `&self` gives only a raw pointer.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Buffers that are read together should have different `position`s.
    pub(super) fn new(align: usize, position: usize) -> Self {
        let align = align.max(CACHE_LINE);
        let dangling = NonNull::new(std::ptr::without_provenance_mut(align));
        Self {
            start: dangling.expect("an alignment is not zero"),
            allocation: None,
            align,
            stagger: (position * STAGGER).next_multiple_of(align),
        }
    }

    #[inline]
    pub(super) fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// Makes the buffer `size` bytes long.
    ///
    /// # Safety
    /// `keep`, the number of leading bytes to preserve, exceeds neither the old size nor the new.
    pub(super) unsafe fn resize(&mut self, size: usize, keep: usize) {
        let period = if size >= 4 * PAGE {
            self.align.max(PAGE)
        } else {
            self.align
        };
        let old_offset =
            (self.allocation).map_or(0, |(old, _)| self.start.addr().get() - old.addr().get());
        if size == 0 && self.allocation.is_none() {
            return;
        }
        // The kept bytes must survive `realloc` at their old offset before they can move.
        let layout = (size.checked_add(period.max(old_offset)))
            .and_then(|padded| Layout::from_size_align(padded, 1).ok())
            .unwrap_or_else(|| too_large());
        // SAFETY: the size is not zero, and `old` was allocated with `old_layout`.
        let allocation = unsafe {
            match self.allocation {
                None => alloc(layout),
                Some((old, old_layout)) => realloc(old.as_ptr(), old_layout, layout.size()),
            }
        };
        let allocation = NonNull::new(allocation).unwrap_or_else(|| handle_alloc_error(layout));
        prefer_huge_pages(allocation.as_ptr(), layout.size());
        let offset = self.stagger.wrapping_sub(allocation.addr().get()) % period;
        // SAFETY: both offsets are within the padding, and `keep <= size` bytes follow each.
        unsafe {
            self.start = allocation.add(offset);
            if offset != old_offset {
                self.start.copy_from(allocation.add(old_offset), keep);
            }
        }
        self.allocation = Some((allocation, layout));
    }
}

/// Aborts, as a failed allocation does: a column can grow while a row is half written.
#[cold]
fn too_large() -> ! {
    _ = writeln!(
        std::io::stderr(),
        "a column is larger than the address space"
    );
    std::process::abort()
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((allocation, layout)) = self.allocation {
            // SAFETY: `resize` allocated it with this layout.
            unsafe { dealloc(allocation.as_ptr(), layout) }
        }
    }
}
