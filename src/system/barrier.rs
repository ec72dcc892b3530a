//! Systems of the engine's own that are alone in their stage, and end with the whole world.

use super::body::{Body, Callable};
use super::config::SystemConfig;
use super::param::{Run, SystemParam};
use super::state::KeptList;
use crate::base::error::{Fault, SystemResult};
use crate::base::sync::Unshared;
use crate::command::Flush;
use crate::world::World;

/// Unlike a system that takes `&mut World`, it can have parameters with state, such as an event reader.
pub(crate) trait Barrier: Send + 'static {
    type Input: SystemParam;

    /// Runs when the system is added. An error is the reason to refuse it.
    fn prepare(&mut self, world: &mut World, handle: &str) -> Result<(), String>;

    fn read(&mut self, input: <Self::Input as SystemParam>::Item<'_>);

    /// Follows a `read` that has returned, when a stage's commands would be applied.
    fn finish(&mut self, world: &mut World) -> SystemResult;
}

struct Bound<B: Barrier> {
    barrier: B,
    state: <B::Input as SystemParam>::State,
    has_read: bool,
}

impl<B: Barrier> Callable<SystemResult> for Bound<B> {
    unsafe fn call(&mut self, run: &Run<'_>) -> SystemResult {
        // SAFETY: the caller's promise.
        let input = unsafe { B::Input::fetch(&mut self.state, run) };
        self.barrier.read(input);
        self.has_read = true;
        Ok(())
    }

    fn flush(&mut self, flush: &mut Flush<'_>) {
        B::Input::flush(&mut self.state, flush);
        if std::mem::take(&mut self.has_read) {
            let finished = Fault::catch(|| self.barrier.finish(flush.world));
            flush.report.faults.extend(finished.err());
        }
    }

    fn list_kept<'a>(&'a mut self, list: &mut KeptList<'a>) {
        B::Input::list_kept(&mut self.state, list);
    }
}

impl SystemConfig {
    /// Its default handle is `name`. Checkpoints know it by that alone, so the engine's types may move.
    pub(crate) fn of_barrier<B: Barrier>(name: String, mut barrier: B) -> Self {
        let mut config = Self::new::<B>(|declare| {
            if let Err(reason) = barrier.prepare(declare.world, declare.handle) {
                declare.refuse(reason);
            }
            declare.exclusive();
            declare.needs.has_output = true;
            Body::Whole(Unshared::new(Box::new(Bound {
                barrier,
                state: B::Input::declare(declare),
                has_read: false,
            })))
        });
        (config.spec().type_name, config.spec().path) = (name, "weft_ecs::barrier");
        config
    }
}
