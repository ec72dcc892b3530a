use weft_ecs::prelude::*;

fn main() {
    let mut sim = Container::builder().build().unwrap();
    let mut kept = Vec::new();
    let _ = sim.add_system(move |value: Res<u32>| kept.push(value));
}
