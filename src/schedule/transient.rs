//! Keeping transient systems from changing the handles and random numbers of the others.

use super::systems::Schedule;
use crate::base::error::Error;
use crate::system::SystemGroup;
use crate::world::World;
use rustc_hash::FxHashSet;
use std::time::Duration;

/// Ends the name from which a transient system's default handle is made.
pub(super) const TRANSIENT_SUFFIX: &str = "#transient";

impl Schedule {
    /// False too if no system has this handle.
    pub(crate) fn is_transient(&self, handle: &str) -> bool {
        self.kind_of(handle) == Some(true)
    }

    /// Whether the system of this handle is transient, if there is one.
    fn kind_of(&self, handle: &str) -> Option<bool> {
        let position = self.positions[&self.graph.find(handle)?];
        Some(self.runners[position].borrow().is_transient())
    }

    /// Gives transient systems default handles of their own. It refuses a given one that would replace a
    /// normal system, or that a normal system would have had.
    pub(super) fn keep_handles_apart(&self, group: &mut SystemGroup) -> Result<(), Error> {
        let mut transients = FxHashSet::default();
        for spec in group.specs.iter_mut().filter(|spec| spec.code.is_transient) {
            spec.type_name += TRANSIENT_SUFFIX;
            transients.extend(spec.given_name.clone());
        }
        let clash = group.specs.iter().find_map(|spec| {
            let name = spec.given_name.as_ref().unwrap_or(&spec.type_name);
            let is_clash = if spec.code.is_transient {
                self.kind_of(name) == Some(false)
            } else {
                self.is_transient(name) || transients.contains(name)
            };
            is_clash.then_some(name)
        });
        clash.map_or(Ok(()), |name| {
            Err(Error::InvalidSystem {
                system: name.clone(),
                reason: "would be the handle of a transient system and of a normal one; \
                         give one another, or remove the first"
                    .into(),
            })
        })
    }

    /// Runs a transient system while no stage does. It does nothing if there is none of this handle.
    pub(crate) fn run_transient(&mut self, handle: &str, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        match self.find(handle).filter(|runner| runner.is_transient()) {
            // SAFETY: it is transient, and this is the runners' world.
            Some(runner) => unsafe { runner.run_between_stages(world) },
            None => Ok(()),
        }
    }

    /// After a load, whose elapsed time is `now`.
    pub(crate) fn restart_transients(&mut self, now: Duration) {
        (self.runners().filter(|runner| runner.is_transient()))
            .for_each(|runner| runner.start_afresh(now));
    }
}
