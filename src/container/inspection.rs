//! The container's side of explaining a plan and of comparing runs.

use super::Container;
use crate::error::Error;
use crate::executor::Witness;
use crate::schedule::Schedule;

impl Container {
    /// What the plan is made from. It fails as [`plan`](Self::plan) does.
    pub(crate) fn schedule(&mut self) -> Result<Schedule, Error> {
        self.plan()?;
        Ok(self.registry.schedule())
    }

    pub(crate) fn set_witness(&mut self, witness: Witness) {
        self.registry.set_witness(witness);
    }

    /// Shows the witness the state between two passes.
    pub(crate) fn show_witness(&mut self) {
        self.registry.show_witness(&self.world);
    }
}
