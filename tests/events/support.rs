//! What the topics share.

#[allow(dead_code, unused_macros, reason = "it serves other test binaries too")]
#[path = "../engine/support.rs"]
mod engine;
#[allow(dead_code, reason = "it serves other test binaries too")]
#[path = "../live/support.rs"]
mod live;

pub use engine::{
    A, B, C, Flag, Notes, Stored, Token, assert_mentions, containers, count, panic_of, serial,
    stages, stages_of, values,
};
pub use live::{Clocked, Journal, NOTHING, SECOND, TestResult, assert_error, journaled, once};

use weft_ecs::prelude::*;
use weft_ecs::{Error, SystemConfig, Tracked};

/// An event that says nothing.
pub struct Ping;

/// A tracked component in either storage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level<const SPARSE: bool>(pub u32);

impl<const SPARSE: bool> Component for Level<SPARSE> {
    const SPARSE: bool = SPARSE;
    const TRACKED: bool = true;
}

impl<const SPARSE: bool> Tracked for Level<SPARSE> {}

/// Makes two tests of each function, whose `bool` parameter says whether its components are sparse.
macro_rules! in_both_storages {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            fn table() -> crate::support::TestResult {
                super::$check::<false>()
            }

            #[test]
            fn sparse() -> crate::support::TestResult {
                super::$check::<true>()
            }
        }
    )*};
}

impl Journal {
    /// A handler that notes `name` for each [`Ping`] on an entity with a `T`.
    pub fn on_ping<T: Component>(&self, name: &str) -> Handler {
        let note = self.noting(name);
        Handler::on::<T, Ping>(move |_, _, _| note())
    }

    /// A handler that notes `name` for each broadcast [`Ping`].
    pub fn on_broadcast(&self, name: &str) -> Handler {
        let note = self.noting(name);
        Handler::broadcast::<Ping>(move |_, _, _| note())
    }

    /// A handler that notes the name of each topic that matches.
    pub fn on_topic(&self, pattern: &str) -> Handler {
        let journal = self.clone();
        Handler::topic(pattern, move |_, topic| journal.note(topic.name()))
    }

    /// Raises a [`Ping`], and returns what was noted since the last `take`.
    #[track_caller]
    pub fn after_ping(&self, world: &mut World, entity: Entity) -> Vec<String> {
        world.raise(entity, &mut Ping).unwrap();
        self.take()
    }

    /// Notes each moment in the life of every `T`, with the value that its handler finds.
    pub fn follow<T: Component>(&self, world: &mut World, show: fn(&T) -> String) -> TestResult {
        let noting = |moment: &'static str| {
            let journal = self.clone();
            move |world: &mut World, entity: Entity| {
                journal.note(format!("{moment} {}", show(world.get(entity).unwrap())));
            }
        };
        world.subscribe(Handler::added::<T>(noting("added")))?;
        world.subscribe(Handler::replacing::<T>(noting("replacing")))?;
        world.subscribe(Handler::removing::<T>(noting("removing")))?;
        Ok(())
    }
}

impl<T> Notes<T> {
    /// Runs one pass, and returns what was noted since the last `take`.
    #[track_caller]
    pub fn after_pass(&self, sim: &mut Container) -> Vec<T> {
        sim.update().unwrap();
        self.take()
    }
}

pub fn debug<T: std::fmt::Debug>(value: &T) -> String {
    format!("{value:?}")
}

pub fn subscribe_all(
    world: &mut World,
    handlers: impl IntoIterator<Item = Handler>,
) -> Result<(), Error> {
    (handlers.into_iter()).try_for_each(|handler| world.subscribe(handler).map(drop))
}

/// A system of the handle `recorder`, which calls `record` in its first update only.
pub fn recording(record: impl FnOnce(&mut Commands) + Send + 'static) -> SystemConfig {
    let mut record = Some(record);
    let system = move |mut commands: Commands| {
        if let Some(record) = record.take() {
            record(&mut commands);
        }
    };
    system.named("recorder")
}

/// Runs one pass in which a system records these commands.
pub fn apply(
    sim: &mut Container,
    record: impl FnOnce(&mut Commands) + Send + 'static,
) -> Result<(), Error> {
    sim.add_system(recording(record))?;
    sim.update()
}
