use weft_ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

fn changed(_: Query<Entity, Changed<Health>>) {}

fn added(_: Query<Entity, Added<Health>>) {}

fn written(_: Query<Mut<Health>>) {}

fn removed(_: Removed<Health>) {}

fn main() {}
