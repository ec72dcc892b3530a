//! Poison, with the pattern that adds a missing component.

use crate::combat::Damage;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// The damage in each pass.
#[derive(Component)]
pub struct Poisoned(u32);

/// Raised on the victim and then broadcast, as a `Handleable`.
pub struct Dose(pub u32);

pub fn suffer(victim: Entity, poison: &Poisoned, mut commands: RowCommands) {
    commands.raise(victim, Damage::Sickness(poison.0));
}

pub fn subscribe(world: &mut World) -> Result<(), Error> {
    world.subscribe(Handler::on::<Poisoned, Handleable<Dose>>(strengthen))?;
    world.subscribe(Handler::broadcast::<Handleable<Dose>>(poison_the_healthy))?;
    Ok(())
}

fn strengthen(world: &mut World, victim: Entity, dose: &mut Handleable<Dose>) {
    if let Some(poison) = world.get_mut::<Poisoned>(victim) {
        poison.0 += dose.0;
        dose.mark_handled();
    }
}

/// A dose that arrives here unhandled found no `Poisoned`.
fn poison_the_healthy(
    world: &mut World,
    victim: Option<Entity>,
    dose: &mut Handleable<Dose>,
) -> Result<(), Error> {
    if let Some(victim) = victim.filter(|_| !dose.is_handled()) {
        world.insert(victim, Poisoned(dose.0))?;
        world.publish("combat/poisoned", "a first dose".to_owned());
        dose.mark_handled();
    }
    Ok(())
}
