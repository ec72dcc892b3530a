use weft_ecs::prelude::*;

struct Height(f32);

fn main() {
    World::new().spawn(Height(0.0));
}
