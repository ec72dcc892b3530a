use weft_ecs::prelude::*;

fn main() {
    let mut world = World::new();
    for entity in world.query::<Entity>() {
        world.despawn(entity);
    }
}
