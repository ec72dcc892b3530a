//! Delivering one event, and raising directed and broadcast ones.

use super::subscriber::{Channel, Delivery, Subscriber};
use crate::base::entity::Entity;
use crate::base::error::{Error, Fault};
use crate::base::unwind::catch;
use crate::world::World;
use std::any::TypeId;
use std::sync::Arc;

/// Far more than a chain of causes needs, and far less than a stack holds.
const DEEPEST_NESTING: usize = 64;

/// How deep in handlers the world is.
#[derive(Default)]
pub(super) struct Nesting {
    depth: usize,
    /// The event that went too deep. Nothing more is delivered until the outermost delivery has reported
    /// it: handlers that each raise two events would otherwise run 2^64 times.
    runaway: Option<String>,
}

impl Nesting {
    pub(super) fn is_delivering(&self) -> bool {
        self.depth > 0
    }

    #[cold]
    fn runaway_error(&mut self) -> Error {
        let event = if self.is_delivering() {
            self.runaway.clone()
        } else {
            self.runaway.take()
        };
        Error::RunawayEvent {
            event: event.unwrap_or_default(),
            limit: DEEPEST_NESTING,
        }
    }
}

/// Who gets an event. An [`Entity`] converts into the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Audience {
    /// The handlers for the components that the entity has.
    Entity(Entity),
    /// Those, and then the broadcast handlers.
    EntityThenBroadcast(Entity),
    /// The broadcast handlers alone.
    Broadcast,
}

impl From<Entity> for Audience {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl Audience {
    #[inline]
    pub(crate) fn entity(self) -> Option<Entity> {
        match self {
            Self::Entity(entity) | Self::EntityThenBroadcast(entity) => Some(entity),
            Self::Broadcast => None,
        }
    }
}

/// Events.
impl World {
    /// Runs the [`Handler`](crate::Handler)s of `event` now. They may change it, so the caller can read a
    /// result from it afterwards. Events that they raise are delivered first, up to 64 deep.
    ///
    /// # Errors
    /// [`Error::DeadEntity`], and then no handler has run; [`Error::RunawayEvent`]; or the first
    /// handler's failure, after all have run.
    #[inline]
    pub fn raise<E: 'static>(
        &mut self,
        audience: impl Into<Audience>,
        event: &mut E,
    ) -> Result<(), Error> {
        let (audience, event_type) = (audience.into(), TypeId::of::<E>());
        let mut delivery = Delivery {
            entity: audience.entity(),
            topic: "",
            payload: event,
        };
        let mut result = Ok(());
        if let Some(entity) = delivery.entity {
            if !self.contains(entity) {
                return Err(Error::DeadEntity { entity });
            }
            result = self.deliver(Channel::Directed(event_type), &mut delivery);
        }
        if matches!(audience, Audience::Entity(_))
            || matches!(result, Err(Error::RunawayEvent { .. }))
        {
            return result;
        }
        let broadcast = self.deliver(Channel::Broadcast(event_type), &mut delivery);
        self.first_failure(result, broadcast)
    }

    /// Makes a change of which no handler is told. Watches still note it.
    #[cold]
    pub(in crate::world) fn without_handlers(&mut self, change: &dyn Fn(&mut Self)) {
        let subscribers = std::mem::take(&mut self.listeners.subscribers);
        let changed = catch(|| change(self));
        self.listeners.subscribers = subscribers;
        changed.unwrap_or_else(|panic| panic.resume());
    }

    /// As `earlier.and(later)`, but a failure that gives way is logged.
    #[inline]
    pub(crate) fn first_failure(
        &self,
        earlier: Result<(), Error>,
        later: Result<(), Error>,
    ) -> Result<(), Error> {
        if earlier.is_ok() {
            return later;
        }
        if let Err(unseen) = later {
            unseen.logged(&self.ambient.logger);
        }
        earlier
    }

    #[inline]
    pub(super) fn deliver(
        &mut self,
        channel: Channel,
        delivery: &mut Delivery<'_>,
    ) -> Result<(), Error> {
        match self.listeners.subscribers.of(channel) {
            Some(subscribers) => self.deliver_to(&subscribers, channel, delivery),
            None => Ok(()),
        }
    }

    #[inline]
    pub(super) fn deliver_to(
        &mut self,
        subscribers: &[Arc<Subscriber>],
        channel: Channel,
        delivery: &mut Delivery<'_>,
    ) -> Result<(), Error> {
        let depth = self.listeners.nesting.depth;
        let mut first_failure = None;
        for subscriber in subscribers {
            if self.listeners.nesting.runaway.is_some() || !subscriber.wants(self, delivery) {
                continue;
            }
            if depth == DEEPEST_NESTING {
                let event = if channel == Channel::Topics {
                    delivery.topic
                } else {
                    &subscriber.terms.event
                };
                self.listeners.nesting.runaway = Some(event.to_owned());
                break;
            }
            self.listeners.nesting.depth = depth + 1;
            let result = Fault::catch(|| (subscriber.call)(self, delivery));
            self.listeners.nesting.depth = depth;
            if let Err(fault) = result {
                self.handler_failed(channel, subscriber, fault, &mut first_failure);
            }
        }
        if self.listeners.nesting.runaway.is_some() {
            return Err(self.listeners.nesting.runaway_error());
        }
        first_failure.map_or(Ok(()), Err)
    }

    /// Keeps the first failure for the raiser, and logs those that it will not see.
    #[cold]
    fn handler_failed(
        &mut self,
        channel: Channel,
        subscriber: &Subscriber,
        fault: Fault,
        first: &mut Option<Error>,
    ) {
        if self.listeners.nesting.runaway.is_some() {
            // It only passed that error on.
            return;
        }
        if channel == Channel::Topics {
            fault
                .in_part(&format!(
                    "{} was unsubscribed, since it",
                    subscriber.describe()
                ))
                .logged(&self.ambient.logger);
            // The handler may have put another world, with numbers of its own, in this one's place.
            if self.listeners.subscribers.has(subscriber) {
                self.unsubscribe_all(&[subscriber.number], |_| true);
            }
        } else if first.is_some() {
            fault
                .in_part(&subscriber.describe())
                .logged(&self.ambient.logger);
        } else {
            *first = Some(fault.in_part(&subscriber.describe()));
        }
    }
}
