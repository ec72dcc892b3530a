//! Curses, which veto picking up. That system knows nothing of them.

use crate::pickup::PickUp;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[derive(Component)]
#[component(sparse)]
pub struct Cursed {
    pub passes: u32,
}

pub fn fade(entity: Entity, curse: &mut Cursed, mut commands: RowCommands) {
    curse.passes = curse.passes.saturating_sub(1);
    if curse.passes == 0 {
        commands.remove::<Cursed>(entity);
    }
}

/// The `init` of [`fade`], so the veto lasts as long as that system does.
pub fn subscribe(world: &mut World) -> Result<(), Error> {
    world.subscribe(Handler::on::<Cursed, Cancellable<PickUp>>(
        |world, _, attempt| {
            attempt.cancel();
            world.publish("item/refused", "it is cursed".to_owned());
        },
    ))?;
    Ok(())
}
