//! Shooting, which calls the API of stacks and leaves the effects to whoever handles them.

use crate::combat::{Damage, Health};
use crate::poison::Dose;
use crate::stacks::{Item, Stacks};
use weft_ecs::prelude::*;

#[derive(Component)]
pub struct Archer {
    pub target: Entity,
}

pub fn shoot(
    archers: Query<(Entity, &Archer)>,
    living: Query<(), With<Health>>,
    mut stacks: Stacks,
    mut commands: Commands,
) {
    for (archer, &Archer { target }) in &archers {
        if living.contains(target) && stacks.spend(archer, 1, Item::Arrow) {
            commands.raise(target, Damage::Blow(3));
            commands.raise(
                Audience::EntityThenBroadcast(target),
                Handleable::new(Dose(1)),
            );
        }
    }
}
