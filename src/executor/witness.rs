//! Showing the world to an outsider at the points of a pass where no system is running.

use super::{Executor, SystemCell};
use crate::world::World;

/// A point at which a [`Witness`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// No pass is under way. It is shown every system.
    Idle,
    /// A stage is about to start. It is shown every system.
    Starting,
    /// The stage's systems, which it is shown, have run. Their output is not applied yet.
    Ran,
    /// The one system that it is shown has had its output applied.
    Applied,
}

type Look = dyn FnMut(Step, &mut [SystemCell], &World) + Send + Sync;

/// By default, nobody.
#[derive(Default)]
pub(crate) struct Witness(Option<Box<Look>>);

impl Witness {
    pub(crate) fn new(
        look: impl FnMut(Step, &mut [SystemCell], &World) + Send + Sync + 'static,
    ) -> Self {
        Self(Some(Box::new(look)))
    }

    #[inline]
    pub(crate) fn is_watching(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub(crate) fn tell(&mut self, step: Step, systems: &mut [SystemCell], world: &World) {
        if let Some(look) = &mut self.0 {
            look(step, systems, world);
        }
    }
}

impl Executor {
    pub(crate) fn witness(&mut self) -> &mut Witness {
        &mut self.buffers.witness
    }
}
