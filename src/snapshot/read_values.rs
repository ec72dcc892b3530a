//! Reading resources, shared resources, waiting topics and event queues.

use super::frames::{FrameReader, corrupt};
use super::records::{ValueIndex, chunks, mismatch};
use crate::codec::{AnyValue, Batch};
use crate::error::Error;
use crate::world::{Held, SavedType, SharedValue, World};
use std::any::{Any, TypeId};
use std::collections::VecDeque;

/// Values that loading has replaced, to be dropped afterwards.
pub(super) type Garbage = Vec<Box<dyn Any + Send>>;

pub(super) fn known_type<'w>(world: &'w World, name: &str) -> Result<&'w SavedType, Error> {
    let advice = "call `register_saved` with that name on the world first";
    world
        .saved_types
        .named(name)
        .ok_or_else(|| mismatch(format!("type `{name}` is unknown here; {advice}")))
}

pub(super) struct Values {
    resources: Vec<(SavedType, AnyValue)>,
    shared: Vec<(String, SharedValue)>,
    topics: VecDeque<Held>,
    are_topics_deferred: bool,
    queues: Vec<(TypeId, Vec<Box<dyn Batch>>)>,
}

impl Values {
    pub(super) fn read(world: &World, frames: &mut FrameReader<'_>) -> Result<Self, Error> {
        let index: ValueIndex = frames.record()?;
        let mut read_one = |name: &str| -> Result<(&SavedType, AnyValue), Error> {
            let saved = known_type(world, name)?;
            Ok((saved, frames.one(&format!("`{name}`"), saved.codec)?))
        };
        let (mut resources, mut shared, mut topics) = (Vec::new(), Vec::new(), VecDeque::new());
        for name in &index.resources {
            resources.push(read_one(name).map(|(saved, value)| (saved.clone(), value))?);
        }
        for (name, type_name) in index.shared {
            shared.push(read_one(&type_name).map(|(saved, value)| {
                (
                    name,
                    SharedValue {
                        value,
                        type_name: saved.type_name,
                    },
                )
            })?);
        }
        for (name, type_name) in index.topics {
            topics.push_back(read_one(&type_name).map(|(saved, payload)| Held {
                name,
                payload,
                payload_type: saved.type_name,
            })?);
        }
        let mut queues: Vec<(TypeId, Vec<Box<dyn Batch>>)> = Vec::new();
        for (name, len) in index.queues {
            let saved = known_type(world, &name)?;
            if world
                .queues
                .iter()
                .all(|queue| queue.event != saved.type_id)
            {
                return Err(mismatch(format!(
                    "it has events of type `{name}`, which no system here reads or writes"
                )));
            }
            if queues.iter().any(|(event, _)| *event == saved.type_id) {
                return Err(corrupt("a queue occurs twice"));
            }
            let batches = chunks(len)
                .map(|range| frames.many(&format!("event `{name}`"), saved.codec, range.len()));
            queues.push((saved.type_id, batches.collect::<Result<_, _>>()?));
        }
        Ok(Self {
            resources,
            shared,
            topics,
            are_topics_deferred: index.are_topics_deferred,
            queues,
        })
    }

    pub(super) fn events_held(&self, event: TypeId) -> usize {
        let batches = self
            .queues
            .iter()
            .filter(|(kind, _)| *kind == event)
            .flat_map(|(_, batches)| batches);
        batches.map(|batch| batch.len()).sum()
    }

    /// Values of saved types that the checkpoint lacks go; those of other types stay.
    pub(super) fn swap_in(mut self, world: &mut World, garbage: &mut Garbage) {
        let is_saved =
            |value: &dyn Any| matches!(world.saved_types.get(value.type_id()), Some(Some(_)));
        garbage.push(Box::new(world.resources.take_where(is_saved)));
        garbage.push(Box::new(Vec::from_iter(
            world
                .shared
                .extract_if(.., |_, shared| is_saved(&*shared.value)),
        )));
        for (saved, value) in self.resources {
            let id = (saved.register_resource)(&mut world.resources);
            garbage.push(Box::new(world.resources.replace(id, value)));
        }
        for (name, shared) in self.shared {
            garbage.push(Box::new(world.shared.insert(name, shared)));
        }
        garbage.push(Box::new(std::mem::replace(
            &mut world.listeners.topics.held,
            self.topics,
        )));
        world.listeners.topics.is_deferred = self.are_topics_deferred;
        for kind in world.queues.clone() {
            let saved = self
                .queues
                .iter_mut()
                .find(|(event, _)| *event == kind.event);
            garbage.push(
                (kind.get_mut)(world).replace(
                    saved
                        .map(|(_, batches)| std::mem::take(batches))
                        .unwrap_or_default(),
                ),
            );
        }
    }
}
