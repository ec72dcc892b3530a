use weft_ecs::prelude::*;

fn main() {
    World::new().query::<&mut u32>();
}
