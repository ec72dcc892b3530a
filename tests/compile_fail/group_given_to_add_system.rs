use weft_ecs::prelude::*;

fn sense() {}
fn act() {}

fn set_up(sim: &mut Container) {
    let _ = sim.add_system((sense, act));
}

fn main() {}
