use weft_ecs::prelude::*;

#[derive(Component)]
#[component(cascade)]
struct OnlyCascade(Entity);

#[derive(Component)]
#[component(relation)]
struct TwoFields(Entity, u32);

#[derive(Component)]
#[component(relation)]
struct Generic<const N: usize>(Entity);

#[derive(Component)]
struct Plain(Entity);

fn main() {
    World::new().links::<Plain>();
}

#[derive(Component)]
struct MarkedField(#[component(relation)] Entity);
