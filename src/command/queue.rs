//! Commands of any type, packed into one buffer.

use crate::error::{BoxError, Error, Fault};
use crate::segments::Segments;
use crate::unwind::FirstPanic;
use crate::world::{World, WorldId};
use std::mem::{ManuallyDrop, MaybeUninit};

/// A shorter run does not repay setting up a bulk loop.
const FEWEST_IN_BULK: usize = 8;

/// About as many ops as one cache miss lasts.
const OPS_AHEAD: usize = 8;

/// What became of a command.
pub(crate) enum Effect {
    Applied,
    /// Its entity was dead.
    Skipped,
}

/// A recorded change.
pub(crate) trait Op: Send + Sized + 'static {
    fn apply(self, world: &mut World) -> Result<Effect, BoxError>;

    /// May warm the cache for two ops of its run that are coming up.
    const LOOK_AHEAD: Option<fn(&Self, &Self, &World)> = None;

    /// May apply some or all of a run faster than one by one, but with the same result. The rest is then
    /// applied one by one.
    #[inline]
    fn apply_in_bulk(
        _run: impl ExactSizeIterator<Item = Self>,
        _world: &mut World,
    ) -> Result<(), BoxError> {
        Ok(())
    }
}

/// What went wrong for one system.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) faults: Vec<Fault>,
    pub(crate) skipped_commands: u64,
}

/// Applies what one system recorded.
pub struct Flush<'a> {
    pub(crate) world: &'a mut World,
    /// The world that the commands were recorded for. One of them may put another in its place.
    pub(crate) recorded_for: WorldId,
    pub(crate) report: &'a mut Report,
}

impl Flush<'_> {
    pub(crate) fn apply(&mut self, queues: &mut Segments<Queue>) {
        queues.drain().for_each(|queue| queue.apply(self));
    }
}

/// Commands in recording order. Neighbours of one type share a header and are applied in one loop.
///
/// `bytes` holds the values of `runs`, packed without padding; they are moved out before use, so any
/// alignment works.
#[derive(Default)]
pub struct Queue {
    runs: Vec<Run>,
    bytes: Vec<MaybeUninit<u8>>,
}

// SAFETY: the values are `Send`, and a shared reference gives no access to them.
unsafe impl Sync for Queue {}

struct Run {
    kind: &'static Kind,
    count: usize,
}

/// How to consume the values of one type.
struct Kind {
    apply: unsafe fn(&mut Reader, &mut Flush<'_>) -> Result<(), BoxError>,
    discard_one: unsafe fn(&mut Reader),
}

/// The values of a run that have not been moved out yet.
struct Reader {
    next: *const MaybeUninit<u8>,
    left: usize,
}

impl Reader {
    /// A copy of a value that is still to come, which must only be looked at.
    ///
    /// # Safety
    /// The run holds `T`s, and more than `ahead` are left.
    #[inline]
    unsafe fn peek<T>(&self, ahead: usize) -> ManuallyDrop<T> {
        // SAFETY: the caller's promise.
        unsafe {
            self.next
                .cast::<ManuallyDrop<T>>()
                .add(ahead)
                .read_unaligned()
        }
    }

    /// # Safety
    /// The run holds `T`s, and `left` is not zero.
    #[inline]
    unsafe fn take<T>(&mut self) -> T {
        // SAFETY: the caller's promise. Moving on first means that no panic can repeat a value.
        unsafe {
            let value = self.next.cast::<T>();
            self.next = self.next.add(size_of::<T>());
            self.left -= 1;
            value.read_unaligned()
        }
    }
}

/// # Safety
/// The run holds `T`s.
unsafe fn apply_run<T: Op>(reader: &mut Reader, flush: &mut Flush<'_>) -> Result<(), BoxError> {
    if reader.left >= FEWEST_IN_BULK && flush.world.id == flush.recorded_for {
        // SAFETY: the caller's promise, and each item is one of those left.
        let run = (0..reader.left).map(|_| unsafe { reader.take::<T>() });
        T::apply_in_bulk(run, flush.world)?;
    }
    while reader.left > 0 {
        if let Some(look_ahead) = T::LOOK_AHEAD.filter(|_| reader.left > 2 * OPS_AHEAD) {
            // SAFETY: the caller's promise, and that many are left.
            let (soon, later) =
                unsafe { (reader.peek::<T>(OPS_AHEAD), reader.peek::<T>(2 * OPS_AHEAD)) };
            look_ahead(&soon, &later, flush.world);
        }
        // SAFETY: the caller's promise, and the loop's condition.
        let op = unsafe { reader.take::<T>() };
        if flush.world.id != flush.recorded_for {
            if flush.report.faults.is_empty() {
                return Err(Error::WrongWorld {}.into());
            }
        } else if let Effect::Skipped = op.apply(flush.world)? {
            flush.report.skipped_commands += 1;
        }
    }
    Ok(())
}

/// # Safety
/// As for [`Reader::take`].
unsafe fn discard_one<T>(reader: &mut Reader) {
    // SAFETY: the caller's promise.
    drop(unsafe { reader.take::<T>() });
}

impl Queue {
    #[inline]
    pub(crate) fn push<T: Op>(&mut self, op: T) {
        let kind: &'static Kind = const {
            &Kind {
                apply: apply_run::<T>,
                discard_one: discard_one::<T>,
            }
        };
        self.bytes.reserve(size_of::<T>());
        match self.runs.last_mut() {
            // Two types share an address only if the code that consumes them is identical.
            Some(run) if std::ptr::eq(run.kind, kind) => run.count += 1,
            _ => self.runs.push(Run { kind, count: 1 }),
        }
        let len = self.bytes.len();
        // SAFETY: the space was reserved above, and bytes need no initialisation.
        unsafe {
            self.bytes
                .as_mut_ptr()
                .add(len)
                .cast::<T>()
                .write_unaligned(op);
            self.bytes.set_len(len + size_of::<T>());
        }
    }

    /// Applies every command, whichever of them fail.
    fn apply(&mut self, flush: &mut Flush<'_>) {
        self.consume(|kind, reader| {
            // SAFETY: `consume` pairs each run with its own kind.
            if let Err(fault) = Fault::catch(|| unsafe { (kind.apply)(reader, flush) }) {
                flush.report.faults.push(fault);
            }
        });
    }

    /// Empties the queue, calling `step` while the run that it is given has values left.
    #[inline]
    fn consume(&mut self, mut step: impl FnMut(&Kind, &mut Reader)) {
        let mut reader = Reader {
            next: self.bytes.as_ptr(),
            left: 0,
        };
        // SAFETY: bytes need no drop. Unlike `clear`, this leaves the reader's pointer valid.
        unsafe { self.bytes.set_len(0) };
        for run in self.runs.drain(..) {
            reader.left = run.count;
            while reader.left > 0 {
                step(run.kind, &mut reader);
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut panics = FirstPanic::default();
        // SAFETY: `consume` pairs each run with its own kind, and stops when none is left.
        self.consume(|kind, reader| panics.catch(|| unsafe { (kind.discard_one)(reader) }));
        panics.resume_unless_unwinding();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    struct Hold(#[allow(dead_code)] Arc<()>);

    impl Op for Hold {
        fn apply(self, _: &mut World) -> Result<Effect, BoxError> {
            Ok(Effect::Applied)
        }
    }

    #[test]
    fn an_abandoned_queue_drops_each_payload_once() {
        let payload = Arc::new(());
        let mut queue = Queue::default();
        (0..3).for_each(|_| queue.push(Hold(payload.clone())));
        assert_eq!(Arc::strong_count(&payload), 4);
        drop(queue);
        assert_eq!(Arc::strong_count(&payload), 1);
    }
}
