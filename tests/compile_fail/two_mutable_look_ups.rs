use weft_ecs::prelude::*;

fn through_a_query(mut query: Query<&mut u32>, entity: Entity) {
    let first = query.get_mut(entity).unwrap();
    let second = query.get_mut(entity).unwrap();
    std::mem::swap(first, second);
}

fn through_the_world(world: &mut World, entity: Entity) {
    let first = world.get_mut::<u32>(entity).unwrap();
    let second = world.get_mut::<u32>(entity).unwrap();
    std::mem::swap(first, second);
}

fn main() {}
