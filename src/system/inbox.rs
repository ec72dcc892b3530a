//! Reading messages.

use super::declare::Declare;
use super::param::{Run, SystemParam};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::VecDeque;

/// A system parameter that gives the system a mailbox, and iterates over its messages, oldest first.
///
/// A message that is not taken stays for a later run. See
/// [`ContainerHandle::send`](crate::ContainerHandle::send).
#[derive(Debug)]
pub struct Inbox<'w>(&'w RefCell<VecDeque<Value>>);

impl Inbox<'_> {
    /// Whether no message is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Iterator for Inbox<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.0.borrow_mut().pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let waiting = self.0.borrow().len();
        (waiting, Some(waiting))
    }
}

impl ExactSizeIterator for Inbox<'_> {}

// SAFETY: it touches nothing in the world.
unsafe impl SystemParam for Inbox<'_> {
    type State = ();
    type Item<'w> = Inbox<'w>;

    fn declare(declare: &mut Declare<'_>) {
        declare.needs.has_inbox = true;
    }

    #[inline]
    unsafe fn fetch<'w>((): &'w mut (), run: &Run<'w>) -> Inbox<'w> {
        Inbox(&run.own.inbox)
    }
}
