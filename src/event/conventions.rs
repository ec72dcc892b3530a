//! Events that carry a flag for handlers to set. Neither flag stops delivery.

use std::ops::{Deref, DerefMut};

macro_rules! flagged_event {
    ($(#[$doc:meta])* $Wrapper:ident, $(#[$set_doc:meta])* $set:ident, $(#[$get_doc:meta])* $is_set:ident) => {
        $(#[$doc])*
        ///
        /// It dereferences to the event. Later handlers still run, and can look at the flag.
        ///
        /// The wrapper is part of the event's type. Its handlers do not hear a bare `E`, nor those of `E` it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $Wrapper<E> {
            event: E,
            flag: bool,
        }

        impl<E> $Wrapper<E> {
            /// Wraps an event, with the flag clear.
            pub fn new(event: E) -> Self {
                Self { event, flag: false }
            }

            $(#[$set_doc])*
            pub fn $set(&mut self) {
                self.flag = true;
            }

            $(#[$get_doc])*
            pub fn $is_set(&self) -> bool {
                self.flag
            }

            /// The event, as the handlers left it.
            pub fn into_inner(self) -> E {
                self.event
            }
        }

        impl<E> Deref for $Wrapper<E> {
            type Target = E;

            fn deref(&self) -> &E {
                &self.event
            }
        }

        impl<E> DerefMut for $Wrapper<E> {
            fn deref_mut(&mut self) -> &mut E {
                &mut self.event
            }
        }
    };
}

flagged_event!(
    /// An attempt that any handler can veto. The raiser acts unless it was cancelled.
    Cancellable,
    /// Vetoes the attempt.
    cancel,
    /// Whether a handler has vetoed it.
    is_cancelled
);

flagged_event!(
    /// A request that one handler should act on. That one marks it, and the others leave it alone.
    Handleable,
    /// Says that the request has been acted on.
    mark_handled,
    /// Whether a handler has acted on it.
    is_handled
);
