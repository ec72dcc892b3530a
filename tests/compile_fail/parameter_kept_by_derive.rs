use weft_ecs::prelude::*;

#[derive(SystemParam)]
struct Keeper {
    value: Res<'static, u32>,
}

fn main() {}
