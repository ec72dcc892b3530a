//! What the topics share.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Dispatch, LogSink, ReadOnlyData};

pub type TestResult = Result<(), weft_ecs::Error>;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct A(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct B(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct C(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
pub struct Flag(pub u32);

/// A resource.
#[derive(Debug, Default, PartialEq)]
pub struct Count(pub usize);

/// A component in either storage. `KIND` makes different types of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stored<T, const SPARSE: bool, const KIND: u8 = 0>(pub T);

impl<T: Send + Sync + 'static, const SPARSE: bool, const KIND: u8> Component
    for Stored<T, SPARSE, KIND>
{
    const SPARSE: bool = SPARSE;
}

/// Makes tests of functions whose two `bool` parameters say which components are sparse.
macro_rules! in_each_storage {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            in_each_storage!(@ $check: tables false false, sparse true true,
                first_sparse true false, second_sparse false true);
        }
    )*};
    (@ $check:ident: $($name:ident $first:literal $second:literal),*) => {$(
        #[test]
        fn $name() -> crate::support::TestResult {
            super::$check::<$first, $second>()
        }
    )*};
}

pub fn quiet() -> ContainerBuilder {
    Container::builder().log_sink(LogSink::none())
}

/// A container that runs everything on the calling thread.
pub fn serial() -> Container {
    quiet().dispatch(Dispatch::Inline).build().unwrap()
}

/// One container for each way of running a pass.
pub fn containers() -> impl Iterator<Item = Container> {
    [
        (1, Dispatch::Inline),
        (1, Dispatch::Pooled),
        (2, Dispatch::Auto),
        (3, Dispatch::Pooled),
    ]
    .into_iter()
    .map(|(threads, dispatch)| quiet().threads(threads).dispatch(dispatch).build().unwrap())
}

/// The plan in short: `"a b | c"` has `a` and `b` in the first stage and `c` in the second.
pub fn stages(sim: &mut Container) -> String {
    let stages = sim.plan().unwrap().stages().iter().map(|stage| {
        let handles: Vec<&str> = stage.systems().iter().map(|s| &*s.handle).collect();
        handles.join(" ")
    });
    stages.collect::<Vec<String>>().join(" | ")
}

/// The plan of a new container with these systems, as [`stages`] gives it.
pub fn stages_of<M>(systems: impl IntoSystems<M>) -> String {
    let mut sim = serial();
    sim.add_systems(systems).unwrap();
    stages(&mut sim)
}

/// A system that does nothing and conflicts with nothing.
pub fn idle(handle: &str) -> weft_ecs::SystemConfig {
    (|| {}).named(handle)
}

/// Every value of one component type, in query order.
pub fn values<T: Component + Clone>(world: &World) -> Vec<T> {
    world.view::<T>().iter().cloned().collect()
}

pub fn count<D: ReadOnlyData>(world: &World) -> usize {
    world.query::<D>().len()
}

/// The message of the panic that `code` must raise.
#[track_caller]
pub fn panic_of<R>(code: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(code)) else {
        panic!("expected a panic");
    };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast::<&str>().unwrap().to_string(),
    }
}

#[track_caller]
pub fn assert_mentions(message: impl Display, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in {message:?}");
    }
}

/// A list that systems can append to without declaring any access.
#[derive(Clone)]
pub struct Notes<T>(Arc<Mutex<Vec<T>>>);

impl<T> Notes<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, note: T) {
        self.0.lock().unwrap().push(note);
    }

    /// The notes since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn take_sorted(&self) -> Vec<T>
    where
        T: Ord,
    {
        let mut notes = self.take();
        notes.sort();
        notes
    }
}

/// Notes its id when it is dropped.
#[derive(Component)]
pub struct Token {
    /// Boxed, so that a memory checker sees a lost or repeated drop too.
    id: Box<u32>,
    drops: Notes<u32>,
    panics: bool,
}

impl Token {
    pub fn new(id: u32, drops: &Notes<u32>) -> Self {
        Self {
            id: Box::new(id),
            drops: drops.clone(),
            panics: false,
        }
    }

    /// One whose destructor then panics with `token <id>`.
    pub fn panicking(id: u32, drops: &Notes<u32>) -> Self {
        let mut token = Self::new(id, drops);
        token.panics = true;
        token
    }

    pub fn id(&self) -> u32 {
        *self.id
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.drops.push(self.id());
        assert!(!self.panics, "token {}", self.id);
    }
}
