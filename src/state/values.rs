//! Listing a world's resources, shared resources, waiting topics and events, and bringing them back.

use super::frames::corrupt;
use super::records::{ValueIndex, ValueSink, ValueSource, mismatch};
use crate::base::codec::{AnyValue, Batch};
use crate::base::error::{Error, LAYER_PREFIX};
use crate::base::sort::sort_by;
use crate::network;
use crate::store::Population;
use crate::world::{AnyQueue, Arrival, Held, SavedType, SharedValue, World};
use atomic_refcell::AtomicRef;
use std::any::{Any, TypeId};
use std::collections::VecDeque;

/// `None` if the type is transient. `role` says where the value is.
pub(super) fn saved_type<'w>(
    world: &'w World,
    type_id: TypeId,
    role: std::fmt::Arguments<'_>,
    type_name: &dyn Fn() -> String,
) -> Result<Option<&'w SavedType>, Error> {
    world.catalogue.saved.get(type_id).ok_or_else(|| {
        let name = type_name();
        Error::Unsaveable {
            item: format!("`{name}` ({role})"),
            advice: network::advice_for_saving(&name).unwrap_or_else(|| format!("call `register_saved::<{name}>(\"{name}\")` or `register_transient::<{name}>()` on the world")),
        }
    })
}

pub(super) fn known_type<'w>(world: &'w World, name: &str) -> Result<&'w SavedType, Error> {
    let advice = "call `register_saved` with that name on the world first, or `init` if a system's `init` does";
    world.catalogue.saved.named(name).ok_or_else(|| {
        let advice = if name.starts_with(LAYER_PREFIX) {
            "call `add_occupancy` for that layer first, or add a system that uses it".to_owned()
        } else {
            network::advice_for_loading(name).unwrap_or_else(|| advice.to_owned())
        };
        mismatch(format!("type `{name}` is unknown here; {advice}"))
    })
}

/// The name that a value has in the world, its type, and the value.
type Named<'w> = (&'w str, &'w SavedType, &'w dyn Any);

/// The values of saved types, in the order that checkpoints and digests use.
#[derive(Default)]
pub(super) struct ListedValues<'w> {
    resources: Vec<(&'w SavedType, AtomicRef<'w, dyn Any>)>,
    shared: Vec<Named<'w>>,
    topics: Vec<Named<'w>>,
    are_topics_deferred: bool,
    queues: Vec<(&'w SavedType, &'w dyn AnyQueue)>,
    scheduled: Vec<(&'w SavedType, Vec<Arrival<'w>>)>,
}

impl<'w> ListedValues<'w> {
    pub(super) fn of(world: &'w World) -> Result<Self, Error> {
        let mut list = Self::of_resources(world)?;
        list.are_topics_deferred = world.listeners.topics.is_deferred;
        for held in &world.listeners.topics.held {
            let (payload, role): (&dyn Any, _) = (
                &*held.payload,
                format_args!("the payload of a waiting topic"),
            );
            let saved = saved_type(world, payload.type_id(), role, &held.payload_type)?;
            list.topics
                .extend(saved.map(|saved| (&*held.name, saved, payload)));
        }
        for kind in &world.catalogue.queues {
            let queue = (kind.get)(world);
            if queue.len() > 0 {
                let saved = saved_type(
                    world,
                    kind.event,
                    format_args!("an unread event"),
                    &kind.event_name,
                )?;
                list.queues.extend(saved.map(|saved| (saved, queue)));
            }
        }
        sort_by(&mut list.queues, |a, b| a.0.name.cmp(&b.0.name));
        for kind in &world.catalogue.queues_with_calendars {
            let arrivals = (kind.get)(world).arrivals();
            if !arrivals.is_empty() {
                let role = format_args!("a scheduled event");
                let saved = saved_type(world, kind.event, role, &kind.event_name)?;
                list.scheduled.extend(saved.map(|saved| (saved, arrivals)));
            }
        }
        sort_by(&mut list.scheduled, |a, b| a.0.name.cmp(&b.0.name));
        Ok(list)
    }

    /// Only the resources, shared ones included.
    pub(super) fn of_resources(world: &'w World) -> Result<Self, Error> {
        let mut list = Self::default();
        for (name, value) in world.resource_values() {
            let saved = saved_type(
                world,
                (*value).type_id(),
                format_args!("a resource"),
                &|| name.to_owned(),
            )?;
            list.resources.extend(saved.map(|saved| (saved, value)));
        }
        sort_by(&mut list.resources, |a, b| a.0.name.cmp(&b.0.name));
        for (name, shared) in &world.names.shared {
            let value: &dyn Any = &*shared.value;
            let saved = saved_type(
                world,
                value.type_id(),
                format_args!("a shared resource"),
                &shared.type_name,
            )?;
            list.shared
                .extend(saved.map(|saved| (&**name, saved, value)));
        }
        Ok(list)
    }

    /// They are many, and but for their order follow from the components.
    #[cfg(feature = "csv")]
    pub(super) fn without_links(mut self) -> Self {
        (self.resources).retain(|(_, value)| !value.is::<crate::world::AllLinks>());
        self
    }

    pub(super) fn index(&self) -> ValueIndex {
        let names = |entries: &[Named<'_>]| {
            (entries
                .iter()
                .map(|(name, saved, _)| ((*name).to_owned(), saved.name.clone())))
            .collect()
        };
        let counts = |arrivals: &[Arrival<'_>]| {
            (arrivals.iter().map(|due| (due.passes, due.events.len()))).collect()
        };
        ValueIndex {
            resources: self
                .resources
                .iter()
                .map(|(saved, _)| saved.name.clone())
                .collect(),
            shared: names(&self.shared),
            topics: names(&self.topics),
            are_topics_deferred: self.are_topics_deferred,
            queues: (self
                .queues
                .iter()
                .map(|(saved, queue)| (saved.name.clone(), queue.len())))
            .collect(),
            scheduled: (self.scheduled.iter())
                .map(|(saved, arrivals)| (saved.name.clone(), counts(arrivals)))
                .collect(),
        }
    }

    /// In the order of the index.
    pub(super) fn give_to(&self, sink: &mut dyn ValueSink) -> Result<(), Error> {
        let resources = self
            .resources
            .iter()
            .map(|(saved, value)| (*saved, &**value));
        let named = self
            .shared
            .iter()
            .chain(&self.topics)
            .map(|&(_, saved, value)| (saved, value));
        for (saved, value) in resources.chain(named) {
            sink.one(&format!("`{}`", saved.name), saved.codec, value)?;
        }
        (self.queues.iter()).try_for_each(|(saved, queue)| {
            sink.many(
                &format!("event `{}`", saved.name),
                saved.codec,
                queue.events(),
            )
        })?;
        self.scheduled.iter().try_for_each(|(saved, arrivals)| {
            let item = format!("scheduled event `{}`", saved.name);
            (arrivals.iter()).try_for_each(|due| sink.many(&item, saved.codec, due.events))
        })
    }
}

/// Values that loading has replaced, to be dropped afterwards.
pub(super) type Garbage = Vec<Box<dyn Any + Send>>;

/// One by one, since a second panic while a collection drops would abort the process.
fn discard<T: Any + Send>(garbage: &mut Garbage, values: impl IntoIterator<Item = T>) {
    garbage.extend(values.into_iter().map(|value| Box::new(value) as _));
}

/// Values that wait to be swapped in.
#[derive(Default)]
pub(super) struct LoadedValues {
    resources: Vec<(SavedType, AnyValue)>,
    shared: Vec<(String, SharedValue)>,
    topics: VecDeque<Held>,
    are_topics_deferred: bool,
    queues: Vec<(SavedType, Vec<Box<dyn Batch>>)>,
    /// Each batch has the number of passes until it arrives.
    scheduled: Vec<(SavedType, Vec<(u64, Box<dyn Batch>)>)>,
}

impl LoadedValues {
    pub(super) fn read(
        world: &World,
        index: &ValueIndex,
        source: &mut dyn ValueSource,
    ) -> Result<Self, Error> {
        let mut values = Self {
            are_topics_deferred: index.are_topics_deferred,
            ..Self::default()
        };
        let mut read_one = |name: &str| -> Result<(&SavedType, AnyValue), Error> {
            let saved = known_type(world, name)?;
            Ok((saved, source.one(&format!("`{name}`"), saved.codec)?))
        };
        for name in &index.resources {
            let (saved, value) = read_one(name)?;
            values.resources.push((saved.clone(), value));
        }
        for (name, type_name) in &index.shared {
            let (&SavedType { type_name, .. }, value) = read_one(type_name)?;
            values
                .shared
                .push((name.clone(), SharedValue { value, type_name }));
        }
        for (name, type_name) in &index.topics {
            let (saved, payload) = read_one(type_name)?;
            values.topics.push_back(Held {
                name: name.clone(),
                payload,
                payload_type: saved.type_name,
            });
        }
        for (name, len) in &index.queues {
            let saved = known_type(world, name)?;
            if values
                .queues
                .iter()
                .any(|(event, _)| event.type_id == saved.type_id)
            {
                return Err(corrupt("a queue occurs twice"));
            }
            let events = source.many(&format!("event `{name}`"), saved.codec, *len)?;
            values.queues.push((saved.clone(), events));
        }
        for (name, arrivals) in &index.scheduled {
            values.read_scheduled(known_type(world, name)?, arrivals, source)?;
        }
        Ok(values)
    }

    fn read_scheduled(
        &mut self,
        saved: &SavedType,
        arrivals: &[(u64, usize)],
        source: &mut dyn ValueSource,
    ) -> Result<(), Error> {
        if (self.scheduled.iter()).any(|(event, _)| event.type_id == saved.type_id) {
            return Err(corrupt("a type of scheduled event occurs twice"));
        }
        let item = format!("scheduled event `{}`", saved.name);
        let (mut batches, mut previous) = (Vec::new(), 0);
        for &(passes, len) in arrivals {
            if passes <= previous || len == 0 {
                return Err(corrupt(format!(
                    "{item} has a pass that is past, out of order or without events"
                )));
            }
            previous = passes;
            let events = source.many(&item, saved.codec, len)?;
            batches.extend(events.into_iter().map(|batch| (passes, batch)));
        }
        self.scheduled.push((saved.clone(), batches));
        Ok(())
    }

    /// Lets each resource that holds something for entities check that against those that were loaded with it.
    pub(super) fn admit(&mut self, world: &World, population: &Population) -> Result<(), Error> {
        for (saved, value) in &mut self.resources {
            let id = world.resources.id_of(saved.type_id);
            if let Some(keeper) = id.and_then(|id| world.catalogue.keepers.view(id, &mut **value)) {
                (keeper.admit(&|entity| population.contains(entity)))
                    .map_err(|reason| corrupt(format!("`{}` {reason}", saved.name)))?;
            }
        }
        Ok(())
    }

    pub(super) fn events_held(&self, event: TypeId) -> usize {
        let batches = self
            .queues
            .iter()
            .filter(|(kind, _)| kind.type_id == event)
            .flat_map(|(_, batches)| batches);
        batches.map(|batch| batch.len()).sum()
    }

    /// Values of saved types that the checkpoint lacks go; those of other types stay.
    pub(super) fn swap_in(mut self, world: &mut World, garbage: &mut Garbage) {
        network::remove_networks(world);
        let is_saved =
            |value: &dyn Any| matches!(world.catalogue.saved.get(value.type_id()), Some(Some(_)));
        discard(garbage, world.resources.take_where(is_saved));
        let is_shared_saved = |_: &String, shared: &mut SharedValue| is_saved(&*shared.value);
        discard(garbage, world.names.shared.extract_if(.., is_shared_saved));
        for (saved, value) in self.resources {
            let id = (saved.register_resource)(world);
            discard(garbage, world.resources.replace(id, value));
        }
        for (name, shared) in self.shared {
            discard(garbage, world.names.shared.insert(name, shared));
        }
        let topics = std::mem::replace(&mut world.listeners.topics.held, self.topics);
        discard(garbage, topics);
        world.listeners.topics.is_deferred = self.are_topics_deferred;
        // Events can outlive the last system that used their type.
        for (saved, _) in &self.queues {
            (saved.register_queue)(world);
        }
        for position in 0..world.catalogue.queues.len() {
            let kind = world.catalogue.queues[position];
            let saved = self
                .queues
                .iter_mut()
                .find(|(event, _)| event.type_id == kind.event);
            let batches = saved.map(|(_, batches)| &mut batches[..]);
            garbage.extend((kind.get_mut)(world).replace(batches.unwrap_or_default()));
        }
        for (saved, _) in &self.scheduled {
            (saved.register_queue)(world);
            world.list_calendar(saved.type_id);
        }
        for position in 0..world.catalogue.queues_with_calendars.len() {
            let kind = world.catalogue.queues_with_calendars[position];
            let saved = (self.scheduled.iter_mut()).find(|(event, _)| event.type_id == kind.event);
            let batches = saved.map(|(_, batches)| &mut batches[..]);
            garbage.extend((kind.get_mut)(world).replace_scheduled(batches.unwrap_or_default()));
        }
    }
}
