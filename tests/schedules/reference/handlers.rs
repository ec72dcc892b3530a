//! The reference's rules for which handlers run, and in what order.

use super::attempt;
use super::world::World;
use crate::coverage::Situation::*;
use crate::host::{Audience, Raised, WholeWorld};
use crate::model::{Handler, Id, Moment, Trigger};
use crate::reactions::Reactions;
use std::rc::Rc;

pub struct Handlers {
    pub reactions: Rc<Reactions>,
    /// The removals whose handlers are running or have run.
    leaving: Vec<(Id, usize)>,
    /// The failures that no raiser was given, since the last snapshot.
    pub logged_failures: usize,
}

impl Handlers {
    pub fn new(handlers: &[Handler]) -> Self {
        Self {
            reactions: Rc::new(Reactions::new(handlers)),
            leaving: Vec::new(),
            logged_failures: 0,
        }
    }

    /// Those with a lifecycle handler, in the order first subscribed to.
    pub fn components(&self) -> Vec<usize> {
        let mut components = Vec::new();
        for handler in &self.reactions.handlers {
            if let Trigger::Lifecycle { component, .. } = handler.trigger
                && !components.contains(&component)
            {
                components.push(component);
            }
        }
        components
    }

    /// Of the chosen handlers, repeatedly takes the earliest subscribed that none left must precede.
    fn order(&self, is_chosen: impl Fn(Trigger) -> bool) -> Vec<usize> {
        let all = &self.reactions.handlers;
        let precedes = |a: usize, b: usize| all[a].before.contains(&b) || all[b].after.contains(&a);
        let mut waiting: Vec<usize> = (0..all.len())
            .filter(|&h| is_chosen(all[h].trigger))
            .collect();
        let mut order = Vec::new();
        while let Some(next) =
            (waiting.iter()).position(|&b| !waiting.iter().any(|&a| precedes(a, b)))
        {
            order.push(waiting.remove(next));
        }
        order
    }
}

impl World {
    /// Returns the finished event, or the first failure. The entity, if any, is alive.
    pub fn dispatch(&mut self, raised: Raised) -> Result<u64, String> {
        let Raised {
            audience,
            signal,
            value: mut event,
        } = raised;
        let (subject, mut failures) = (audience.entity(), Vec::new());
        if subject.is_some() {
            let is_directed =
                |t: Trigger| matches!(t, Trigger::Directed { signal: s, .. } if s == signal);
            failures.push(self.deliver(is_directed, subject, &mut event));
        }
        if !matches!(audience, Audience::Entity(_)) {
            let directed = event;
            failures.push(self.deliver(
                |t| t == Trigger::Broadcast { signal },
                subject,
                &mut event,
            ));
            (self.coverage).note(
                BroadcastFollowsDirectedHandlers,
                raised.value != directed && directed != event,
            );
        }
        let failures = failures.concat();
        self.coverage
            .note(SeveralHandlersOfAnEventFail, failures.len() > 1);
        self.handlers.logged_failures += failures.len().saturating_sub(1);
        failures.into_iter().next().map_or(Ok(event), Err)
    }

    pub fn tell(&mut self, moment: Moment, component: usize, id: Id) {
        self.deliver(
            |t| t == Trigger::Lifecycle { moment, component },
            Some(id),
            &mut 0,
        );
    }

    /// Announces each of `components` that the entity has, or gains meanwhile, once.
    pub fn tell_replacing(&mut self, id: Id, components: &[usize]) {
        let mut untold = components.to_vec();
        while let Some(component) = self.first_held(id, |c| untold.contains(&c)) {
            untold.retain(|&other| other != component);
            self.tell(Moment::Replacing, component, id);
        }
    }

    /// Likewise, but leaves out those that an enclosing removal has announced.
    pub fn tell_removing(&mut self, id: Id, components: &[usize]) {
        let enclosing = self.handlers.leaving.len();
        while let Some(component) = self.first_held(id, |c| {
            components.contains(&c) && !self.handlers.leaving.contains(&(id, c))
        }) {
            self.handlers.leaving.push((id, component));
            self.tell(Moment::Removing, component, id);
        }
        self.handlers.leaving.truncate(enclosing);
    }

    fn first_held(&self, id: Id, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        (self.handlers.components().into_iter())
            .find(|&c| is_wanted(c) && self.get(id, c).is_some())
    }

    /// Runs the chosen handlers, and returns their failures.
    fn deliver(
        &mut self,
        is_chosen: impl Fn(Trigger) -> bool,
        subject: Option<Id>,
        event: &mut u64,
    ) -> Vec<String> {
        let (reactions, coverage) = (self.handlers.reactions.clone(), self.coverage.clone());
        let at_first = subject.and_then(|id| self.values.get(&id.bits()).copied());
        let (mut failures, mut latest) = (Vec::new(), 0);
        for number in self.handlers.order(is_chosen) {
            let trigger = reactions.handlers[number].trigger;
            if let Trigger::Directed { component, .. } | Trigger::Lifecycle { component, .. } =
                trigger
                && subject.and_then(|id| self.get(id, component)).is_none()
            {
                let had_it = at_first.is_some_and(|values| values[component].is_some());
                coverage.note(HandlerIsSkippedSinceItsComponentWent, had_it);
                continue;
            }
            coverage.note(HandlerOvertakesAnEarlierOne, number < latest);
            coverage.note(HandlersNestThreeDeep, reactions.depth() >= 2);
            latest = number;
            let spawned = self.spawned;
            let event = match trigger {
                Trigger::Lifecycle { .. } => &mut 0,
                _ => &mut *event,
            };
            let outcome = attempt(|| reactions.run(number, self, subject, event));
            failures.extend(outcome.err().map(|(_, message)| message));
            self.note_effects(trigger, subject, self.spawned > spawned);
        }
        failures
    }

    fn note_effects(&self, trigger: Trigger, subject: Option<Id>, has_spawned: bool) {
        let (spawns, despawns) = match trigger {
            Trigger::Broadcast { .. } => return,
            Trigger::Directed { .. } => (DirectedHandlerSpawns, DirectedHandlerDespawnsItsEntity),
            Trigger::Lifecycle { moment, .. } => {
                self.coverage
                    .note(ReplacingHandlerRuns, moment == Moment::Replacing);
                (LifecycleHandlerSpawns, LifecycleHandlerDespawnsItsEntity)
            }
        };
        self.coverage.note(spawns, has_spawned);
        self.coverage
            .note(despawns, subject.is_some_and(|id| !self.is_alive(id)));
    }
}
