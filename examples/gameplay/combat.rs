//! Damage, with ordered handlers; and deaths, which go through a queue.

use crate::stacks::Stack;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[derive(Component, Clone)]
pub struct Health(pub u32);

/// What it takes off each blow.
#[derive(Component, Clone)]
pub struct Armour(pub u32);

#[derive(Component, Clone)]
pub struct Loot(pub Stack);

/// Raised on the victim.
pub enum Damage {
    Blow(u32),
    Sickness(u32),
}

pub struct Died(Entity);

pub fn subscribe(world: &mut World) -> Result<(), Error> {
    world.subscribe(Handler::on::<Health, Damage>(hurt).owner("health"))?;
    // It subscribes later, so without `before` it would soften blows that had already landed.
    world.subscribe(Handler::on::<Armour, Damage>(soften).before("health"))?;
    Ok(())
}

fn soften(world: &mut World, victim: Entity, damage: &mut Damage) {
    if let (Some(armour), Damage::Blow(amount)) = (world.get::<Armour>(victim), damage) {
        *amount = amount.saturating_sub(armour.0);
    }
}

fn hurt(world: &mut World, victim: Entity, damage: &mut Damage) {
    let (Damage::Blow(amount) | Damage::Sickness(amount)) = *damage;
    let Some(health) = world
        .get_mut::<Health>(victim)
        .filter(|health| health.0 > 0)
    else {
        return;
    };
    health.0 = health.0.saturating_sub(amount);
    let left = health.0;
    world.publish("combat/hurt", format!("{amount} damage, {left} left"));
    if left == 0 {
        world.send_event(Died(victim));
    }
}

pub fn bury(deaths: EventReader<Died>, loot: Query<&Loot>, mut commands: Commands) {
    for &Died(victim) in deaths {
        if let Some(&Loot(stack)) = loot.get(victim) {
            commands.spawn(stack);
            commands.publish("combat/died", format!("it drops {stack}"));
        }
        commands.despawn(victim);
    }
}
