use weft_ecs::prelude::*;

fn clear(mut query: Query<Entity>, mut commands: Commands) {
    query.par_for_each(|entity| commands.despawn(entity));
}

fn main() {}
