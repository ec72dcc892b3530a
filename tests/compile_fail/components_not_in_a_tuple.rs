use weft_ecs::prelude::*;

fn advance(_query: Query<&mut f32, &u32>) {}

fn main() {}
