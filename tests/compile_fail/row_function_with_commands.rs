use weft_ecs::prelude::*;

fn cull(entity: Entity, mut commands: Commands) {
    commands.despawn(entity);
}

fn main() {
    let _ = each(cull);
}
