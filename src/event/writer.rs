//! Writing to a queue.

use crate::output::{ParOutput, Sealed};
use crate::segments::{Segment, Segments};
use atomic_refcell::AtomicRefMut;

/// A system parameter that sends events of type `E` to every [`EventReader`](crate::EventReader).
///
/// They join the queue when the stage ends, in system order, so writers can share a stage. Pass
/// `&mut writer` to [`for_each_with`](crate::ParLoop::for_each_with) to send from a parallel loop.
///
/// ```
/// # use weft_ecs::prelude::*;
/// struct Starved(Entity);
/// # #[derive(Component)] struct Food(u32);
///
/// fn starve(animals: Query<(Entity, &Food)>, mut deaths: EventWriter<Starved>) {
///     animals.par().for_each_with(&mut deaths, |(animal, food), mut deaths| {
///         if food.0 == 0 {
///             deaths.send(Starved(animal));
///         }
///     });
/// }
///
/// fn bury(deaths: EventReader<Starved>, mut commands: Commands) {
///     deaths.for_each(|death| commands.despawn(death.0));
/// }
/// ```
pub struct EventWriter<'w, E>(pub(crate) &'w mut Segments<Vec<E>>);

/// An [`EventWriter`] for a row system or a parallel loop. Its events keep row order.
pub struct RowEventWriter<'w, E>(pub(crate) &'w mut Vec<E>);

impl<E> EventWriter<'_, E> {
    /// Sends one event.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.last().push(event);
    }
}

impl<E> Extend<E> for EventWriter<'_, E> {
    fn extend<I: IntoIterator<Item = E>>(&mut self, events: I) {
        self.0.last().extend(events);
    }
}

impl<E> RowEventWriter<'_, E> {
    /// Sends one event.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

impl<E> Sealed for &mut EventWriter<'_, E> {}

impl<'o, E: Send + Sync + 'static> ParOutput for &'o mut EventWriter<'_, E> {
    type Row<'a> = RowEventWriter<'a, E>;
    type Split = &'o mut Segments<Vec<E>>;
    type Shared<'a> = &'a [Segment<Vec<E>>];
    type Block<'a> = AtomicRefMut<'a, Vec<E>>;

    fn split(self) -> Self::Split {
        self.0
    }

    fn share(segments: &mut Self::Split, blocks: usize) -> Self::Shared<'_> {
        segments.split(blocks)
    }

    #[inline]
    fn open<'a>(segments: Self::Shared<'a>, block: usize) -> Self::Block<'a> {
        segments[block].claim()
    }

    #[inline]
    fn row<'a>(events: &'a mut Self::Block<'_>) -> RowEventWriter<'a, E> {
        RowEventWriter(events)
    }
}
