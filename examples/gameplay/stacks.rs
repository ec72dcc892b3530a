//! Stacks of items, with a public API for other systems.

use std::collections::BTreeMap;
use std::fmt;
use weft_ecs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Arrow,
    Coin,
}

/// Its count is private, so other systems change it through [`Stacks`] alone.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Stack {
    pub item: Item,
    count: u32,
}

impl Stack {
    pub fn of(count: u32, item: Item) -> Self {
        Self { item, count }
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.count, self.item)
    }
}

#[derive(Component)]
pub struct CarriedBy(pub Entity);

/// The public API. Its access joins that of the system that takes it, and that system cannot start
/// without [`merge`].
#[derive(SystemParam)]
#[system_param(requires = merge)]
pub struct Stacks<'w> {
    carried: Query<'w, (Entity, &'static mut Stack, &'static CarriedBy)>,
    commands: Commands<'w>,
}

impl Stacks<'_> {
    /// Uses up `count` of the carrier's items. Returns `false`, and uses none, if it has too few.
    pub fn spend(&mut self, carrier: Entity, count: u32, item: Item) -> bool {
        let enough = (self.carried.iter_mut())
            .find(|(_, stack, by)| by.0 == carrier && stack.item == item && stack.count >= count);
        let Some((entity, stack, _)) = enough else {
            return false;
        };
        stack.count -= count;
        if stack.count == 0 {
            self.commands.despawn(entity);
        }
        true
    }
}

/// Leaves each carrier one stack of each item.
pub fn merge(mut carried: Query<(Entity, &mut Stack, &CarriedBy)>, mut commands: Commands) {
    let mut first_stacks: BTreeMap<(Entity, Item), &mut Stack> = BTreeMap::new();
    for (entity, stack, carrier) in &mut carried {
        let key = (carrier.0, stack.item);
        if let Some(first) = first_stacks.get_mut(&key) {
            first.count += std::mem::take(&mut stack.count);
            commands.despawn(entity);
            commands.publish("item/merged", first.to_string());
        } else {
            first_stacks.insert(key, stack);
        }
    }
}
