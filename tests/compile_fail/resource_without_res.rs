use weft_ecs::prelude::*;

struct Gravity(f32);

fn fall(_heights: Query<&mut f32>, _gravity: &Gravity) {}

fn main() {
    let mut sim = Container::builder().build().unwrap();
    let _ = sim.add_system(fall);
}
