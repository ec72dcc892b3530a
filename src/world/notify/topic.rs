//! Publishing topics: events with a path-like name, for listeners that do not know the publisher's types.

use super::built_in::{BUILT_IN_NAMES, BuiltIn};
use super::interests::Interests;
use super::subscriber::{Channel, Delivery};
use crate::base::unwind::FirstPanic;
use crate::world::World;
use std::any::Any;
use std::collections::VecDeque;

/// A topic that waits for delivery.
pub(crate) struct Held {
    pub(crate) name: String,
    pub(crate) payload: Box<dyn Any + Send + Sync>,
    pub(crate) payload_type: fn() -> String,
}

#[derive(Default)]
pub(crate) struct Topics {
    pub(crate) held: VecDeque<Held>,
    pub(crate) is_deferred: bool,
    is_heard: [bool; BUILT_IN_NAMES.len()],
    /// Without the handlers of transient systems. A waiting topic is state, so none waits for those alone.
    is_awaited: [bool; BUILT_IN_NAMES.len()],
}

impl Topics {
    #[inline]
    pub(super) fn is_heard(&self, topic: BuiltIn) -> bool {
        self.is_heard[topic as usize]
    }

    pub(super) fn review(&mut self, interests: &Interests) {
        self.is_heard = std::array::from_fn(|topic| interests.is_heard(topic));
        self.is_awaited = std::array::from_fn(|topic| interests.is_awaited(topic));
    }
}

/// Topics.
impl World {
    /// Delivers a [`Topic`](crate::Topic) to the handlers whose pattern matches `name`, now. Before a container's first
    /// pass, and while [deferred](Self::defer_topics), topics wait instead and keep their order.
    pub fn publish<T: Send + Sync + 'static>(&mut self, name: &str, mut payload: T) {
        if self.is_holding_topics() {
            let held = Held {
                name: name.to_owned(),
                payload: Box::new(payload),
                payload_type: crate::base::type_name::short_name::<T>,
            };
            self.listeners.topics.held.push_back(held);
        } else {
            self.deliver_topic(name, &mut payload);
        }
    }

    /// Switches deferral on, or switches it off and delivers the topics that have waited.
    pub fn defer_topics(&mut self, is_deferred: bool) {
        self.listeners.topics.is_deferred = is_deferred;
        self.release_topics();
    }

    /// Whether a handler that may change the state listens to the topic.
    pub(crate) fn is_awaited(&self, topic: BuiltIn) -> bool {
        self.listeners.topics.is_awaited[topic as usize]
    }

    #[inline]
    pub(crate) fn publish_built_in<T: Send + Sync + 'static>(
        &mut self,
        topic: BuiltIn,
        payload: impl FnOnce() -> T,
    ) {
        let topics = &self.listeners.topics;
        if topics.is_heard(topic)
            && (topics.is_awaited[topic as usize] || !self.is_holding_topics())
        {
            self.publish(BUILT_IN_NAMES[topic as usize], payload());
        }
    }

    /// A panic in a payload's destructor waits until the topics behind it are delivered.
    pub(crate) fn release_topics(&mut self) {
        let mut panics = FirstPanic::default();
        while !self.is_holding_topics()
            && let Some(mut held) = self.listeners.topics.held.pop_front()
        {
            self.deliver_topic(&held.name, &mut *held.payload);
            panics.catch(|| drop(held));
        }
        panics.resume();
    }

    fn is_holding_topics(&self) -> bool {
        self.ambient.is_before_first_pass || self.listeners.topics.is_deferred
    }

    fn deliver_topic(&mut self, topic: &str, payload: &mut dyn Any) {
        let mut delivery = Delivery {
            entity: None,
            topic,
            payload,
        };
        let result = match self.listeners.subscribers.shortlist(topic) {
            Some(shortlist) => {
                let result = self.deliver_to(&shortlist, Channel::Topics, &mut delivery);
                self.listeners.subscribers.give_back(shortlist);
                result
            }
            None => self.deliver(Channel::Topics, &mut delivery),
        };
        // Only a runaway comes back, and the outermost delivery reports that.
        if let (Err(runaway), false) = (result, self.listeners.nesting.is_delivering()) {
            runaway.logged(&self.ambient.logger);
        }
    }
}
