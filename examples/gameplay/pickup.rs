//! Picking things up: attempt, then act unless another system has cancelled.

use crate::stacks::{CarriedBy, Stack};
use weft_ecs::prelude::*;

/// The stack that a creature wants.
#[derive(Component)]
pub struct Reaching(pub Entity);

/// Raised on the stack, as a `Cancellable`.
pub struct PickUp;

pub fn reach(creature: Entity, &Reaching(stack): &Reaching, mut commands: RowCommands) {
    commands.raise_then(stack, Cancellable::new(PickUp), move |world, attempt| {
        if !attempt.is_cancelled() {
            let taken = world
                .get::<Stack>(stack)
                .ok_or("only stacks can be carried")?;
            world.publish("item/taken", taken.to_string());
            world.remove::<Reaching>(creature);
            world.insert(stack, CarriedBy(creature))?;
        }
        SystemResult::Ok(())
    });
}
