use weft_ecs::prelude::*;

fn fall(height: &mut f32) {
    *height -= 1.0;
}

fn main() {
    let mut sim = Container::builder().build().unwrap();
    let _ = sim.add_system(fall);
}
