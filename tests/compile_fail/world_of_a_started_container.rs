use weft_ecs::prelude::*;

fn use_after_start(mut sim: Container) {
    let _handle = sim.start().unwrap();
    sim.world_mut().spawn(());
}

fn borrow_across_start(sim: Container) {
    let world = sim.world();
    let _handle = sim.start().unwrap();
    world.len();
}

fn reach_through_the_handle(sim: Container) {
    sim.start().unwrap().world();
}

fn leak_from_a_deferred_function(sim: Container) {
    let (leak, _leaked) = std::sync::mpsc::channel();
    let handle = sim.start().unwrap();
    handle
        .defer(move |sim| leak.send(sim.world()).unwrap())
        .unwrap();
}

fn main() {}
