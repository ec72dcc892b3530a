//! Recording commands.

use super::ops::{
    Command, Custom, Despawn, Insert, Raise, Remove, RemoveBundle, Skippable, Spawn, spawn_clone,
    spawn_prefab,
};
use super::queue::Queue;
use super::run::{Effect, Op};
use crate::base::entity::Entity;
use crate::base::error::{Error, Outcome};
use crate::base::type_name::debug_as_name;
use crate::parallel::output::{ParOutput, Permit, Sealed};
use crate::parallel::segments::{Segment, Segments};
use crate::store::Component;
use crate::store::{Bundle, Share, Slots};
use crate::world::{Audience, Prefab, World};
use atomic_refcell::AtomicRefMut;
use std::cell::{RefCell, RefMut};
use std::marker::PhantomData;

/// What one system has recorded in this stage.
#[derive(Default)]
pub struct CommandBuffer {
    pub(crate) queues: Segments<Queue>,
    pub(crate) ids: Share,
    /// The commands with a dead entity among those that were applied ahead of the system's turn.
    pub(crate) skipped: u64,
}

/// A system parameter that records changes to the world's structure.
///
/// They are applied when the system's stage ends: in system order, then in recording order. A command
/// aimed at a dead entity is skipped, and counted in
/// [`Container::skipped_commands`](crate::Container::skipped_commands).
pub struct Commands<'w> {
    /// Shared by all the `Commands` of one system, so that they keep one order.
    buffer: &'w RefCell<CommandBuffer>,
    slots: &'w Slots,
}

debug_as_name!(Commands<'_>);

/// Commands for a row system or a parallel loop. They are applied in row order.
///
/// [`spawn`](Self::spawn) returns no id here: the entity gets one when the command is applied.
pub struct RowCommands<'w>(&'w mut Queue);

debug_as_name!(RowCommands<'_>);

/// The commands that are the same in both types.
macro_rules! common_commands {
    () => {
        /// Adds or replaces components, as [`World::insert`] does.
        #[inline]
        pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
            self.push(Insert(entity, bundle));
        }

        /// Removes and drops a component, if the entity has it by then.
        #[inline]
        pub fn remove<T: Component>(&mut self, entity: Entity) {
            self.push(Remove::<T>(entity, PhantomData));
        }

        /// Removes and drops those components of `B` that the entity has by then, as
        /// [`World::remove_bundle`] does.
        #[inline]
        pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
            self.push(RemoveBundle::<B>(entity, PhantomData));
        }

        /// Destroys an entity.
        #[inline]
        pub fn despawn(&mut self, entity: Entity) {
            self.push(Despawn(entity));
        }

        /// Creates one entity per bundle. The iterator runs when the command is applied.
        pub fn spawn_batch<B: Bundle>(
            &mut self,
            bundles: impl IntoIterator<Item = B> + Send + 'static,
        ) {
            self.queue(move |world: &mut World| {
                world.try_spawn_batch(bundles.into_iter()).map(drop)
            });
        }

        /// Creates `count` entities, as [`World::par_spawn_batch`] does. `make` runs when the command is
        /// applied.
        pub fn par_spawn_batch<B: Bundle>(
            &mut self,
            count: usize,
            make: impl Fn(usize) -> B + Send + Sync + 'static,
        ) {
            self.queue(move |world: &mut World| world.try_par_spawn_batch(count, make).map(drop));
        }

        /// Sorts the rows of each table that has a `T`, as [`World::sort_rows_by_key`] does.
        pub fn sort_rows_by_key<T: Component, K: Ord + Copy + Send + Sync>(
            &mut self,
            key: impl Fn(&T) -> K + Send + Sync + 'static,
        ) {
            self.queue(move |world: &mut World| world.sort_rows_by_key(key));
        }

        /// Stores a resource, and drops the one that it replaces.
        ///
        /// The plan does not know of it, so put a system that needs it in this pass
        /// [`after`](crate::IntoSystems::after) this one. Register its type as saved or
        /// [transient](World::register_transient) when you set the world up, since a resumed run must know the
        /// type before it loads.
        pub fn insert_resource<T: Send + Sync + 'static>(&mut self, value: T) {
            self.queue(move |world: &mut World| drop(world.insert_resource(value)));
        }

        /// Removes and drops a resource, if it is there by then.
        pub fn remove_resource<T: Send + Sync + 'static>(&mut self) {
            self.queue(|world: &mut World| drop(world.remove_resource::<T>()));
        }

        /// Raises an event, as [`World::raise`] does.
        #[inline]
        pub fn raise<E: Send + 'static>(&mut self, audience: impl Into<Audience>, event: E) {
            self.raise_then(audience, event, |_, _| {});
        }

        /// Raises an event, and then gives it to `follow_up` as the handlers left it: attempt, then act
        /// unless cancelled. If the entity is dead or a handler fails, `follow_up` does not run.
        #[inline]
        pub fn raise_then<E: Send + 'static, R: Outcome>(
            &mut self,
            audience: impl Into<Audience>,
            event: E,
            follow_up: impl FnOnce(&mut World, E) -> R + Send + 'static,
        ) {
            self.push(Raise {
                audience: audience.into(),
                event,
                follow_up,
            });
        }

        /// Adds an event to its type's queue, as [`World::send_event`] does.
        ///
        /// The plan does not know of it, so put a reader that needs it in this pass
        /// [`after`](crate::IntoSystems::after) this system. An [`EventWriter`](crate::EventWriter) needs
        /// no such care, and is faster.
        pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
            self.queue(move |world: &mut World| world.send_event(event));
        }

        /// Sends an event `passes` passes later, as [`World::send_event_after`] does.
        pub fn send_event_after<E: Send + Sync + 'static>(&mut self, passes: u64, event: E) {
            self.queue(move |world: &mut World| world.send_event_after(passes, event));
        }

        /// Publishes a topic, as [`World::publish`] does.
        pub fn publish<T: Send + Sync + 'static>(
            &mut self,
            name: impl AsRef<str> + Send + 'static,
            payload: T,
        ) {
            self.queue(move |world: &mut World| world.publish(name.as_ref(), payload));
        }

        /// Records a change of your own, such as `move |world: &mut World| { .. }`.
        #[inline]
        pub fn queue(&mut self, command: impl Command) {
            self.push(Custom(command));
        }

        /// As [`queue`](Self::queue), for a change that counts as skipped if its entity is dead.
        #[inline]
        pub(crate) fn queue_skippable(
            &mut self,
            change: impl FnOnce(&mut World) -> Result<Effect, Error> + Send + 'static,
        ) {
            self.push(Skippable(change));
        }
    };
}

impl<'w> Commands<'w> {
    #[inline]
    pub(crate) fn new(buffer: &'w RefCell<CommandBuffer>, slots: &'w Slots) -> Self {
        Self { buffer, slots }
    }

    #[inline(always)]
    fn push(&mut self, op: impl Op) {
        self.buffer.borrow_mut().queues.last().push(op);
    }

    /// Creates an entity. Its id can be stored and used in later commands at once, but it is not alive
    /// until this command is applied.
    ///
    /// The recorders of a stage share out the free ids in turn, so `n` calls beside `k` other
    /// recorders can add about `n * k` unused slots of 20 bytes to the world, for later spawns.
    /// [`spawn_batch`](Self::spawn_batch) adds none.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        self.push_spawn(|entity| Spawn(entity, bundle))
    }

    /// Creates an instance of a prefab, as [`World::spawn_prefab`] does. Its id is as for
    /// [`spawn`](Self::spawn).
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, overrides: B) -> Entity {
        self.push_spawn(|entity| spawn_prefab(entity, prefab.clone(), overrides))
    }

    /// Clones an entity as it is when the command is applied, as [`World::clone_and_spawn`] does. The id is as for
    /// [`spawn`](Self::spawn), and never comes alive if the original is dead by then or cannot be cloned.
    pub fn clone_and_spawn<B: Bundle>(&mut self, original: Entity, overrides: B) -> Entity {
        self.push_spawn(|entity| spawn_clone(entity, original, overrides))
    }

    #[inline]
    fn push_spawn<T: Op>(&mut self, op: impl FnOnce(Entity) -> T) -> Entity {
        let buffer = &mut *self.buffer.borrow_mut();
        let entity = self.slots.upcoming(buffer.ids.take());

        buffer.queues.last().push(op(entity));
        entity
    }

    common_commands!();
}

impl<'w> RowCommands<'w> {
    #[inline]
    pub(crate) fn new(queue: &'w mut Queue) -> Self {
        Self(queue)
    }

    #[inline]
    fn push(&mut self, op: impl Op) {
        self.0.push(op);
    }

    /// Creates an entity.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        self.push(Spawn((), bundle));
    }

    /// Creates an instance of a prefab, as [`World::spawn_prefab`] does.
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, overrides: B) {
        self.push(spawn_prefab((), prefab.clone(), overrides));
    }

    /// Clones an entity as it is when the command is applied, as [`World::clone_and_spawn`] does.
    pub fn clone_and_spawn<B: Bundle>(&mut self, original: Entity, overrides: B) {
        self.push(spawn_clone((), original, overrides));
    }

    common_commands!();
}

impl Sealed for &mut Commands<'_> {}

impl<'c> ParOutput for &'c mut Commands<'_> {
    type Row<'a> = RowCommands<'a>;
    type Split = RefMut<'c, CommandBuffer>;
    type Shared<'a> = &'a [Segment<Queue>];
    type Block<'a> = AtomicRefMut<'a, Queue>;

    fn split(self, _: Permit) -> Self::Split {
        (self.buffer.try_borrow_mut())
            .expect("a parallel loop takes only one of a system's `Commands`")
    }

    fn share(buffer: &mut Self::Split, blocks: usize) -> Self::Shared<'_> {
        buffer.queues.split(blocks)
    }

    #[inline]
    fn open<'a>(queues: Self::Shared<'a>, block: usize) -> Self::Block<'a> {
        queues[block].claim()
    }

    #[inline]
    fn row<'a>(queue: &'a mut Self::Block<'_>) -> RowCommands<'a> {
        RowCommands(queue)
    }
}
