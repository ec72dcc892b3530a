//! Changes to hubs, whose time for each edge must not grow with the hub, and work on all the edges at once.

use crate::graphs::{NODES, Weight, between, scattered};
use crate::timing::seconds;
use weft_ecs::prelude::*;

fn report(work: &str, edges: usize, time: f64) {
    let nanos = time * 1e9 / edges as f64;
    println!("  {work:<38} {edges:>8} edges: {nanos:6.1} ns each");
}

fn star(leaves: usize) {
    let mut world = World::new();
    let hub = world.spawn(());
    let all = world.spawn_batch((0..leaves).map(|_| ())).to_vec();
    let join = |&leaf: &Entity| _ = world.insert_edge(hub, leaf, Weight(1.0));
    let time = seconds(|| all.iter().for_each(join));
    report("a hub gains its leaves", leaves, time);
    assert_eq!(world.edges::<Weight>().len(), leaves);
    let time = seconds(|| all.iter().for_each(|&leaf| _ = world.despawn(leaf)));
    report("its leaves are despawned", leaves, time);
    assert!(world.edges::<Weight>().is_empty());
}

fn hub_to_hub(hubs: u32) -> SystemResult {
    let mut world = World::new();
    let nodes = world.spawn_batch((0..hubs).map(|_| ())).to_vec();
    let edges = scattered(hubs, (hubs - 1) / 2);
    world.insert_edges(between(&nodes, &edges, Weight))?;
    let remove = |(from, to, _): (Entity, Entity, ())| _ = world.remove_edge::<Weight>(from, to);
    let time = seconds(|| between(&nodes, &edges, drop).for_each(remove));
    report("edges between hubs are removed", edges.len(), time);
    assert!(world.edges::<Weight>().is_empty());
    Ok(())
}

fn all_at_once() -> SystemResult {
    let mut sim = Container::builder().build()?;
    let (world, edges) = (sim.world_mut(), scattered(NODES, 10));
    let nodes = world.spawn_batch((0..NODES).map(|_| ())).to_vec();
    world.insert_edges(between(&nodes, &edges, Weight))?;
    let mut weights = world.edges_mut::<Weight>();
    let time = seconds(|| weights.par_for_each(|_, _, weight| weight.0 *= 0.5));
    report("values are updated in parallel", edges.len(), time);
    #[cfg(feature = "checkpoint")]
    {
        let mut bytes = Vec::new();
        let time = seconds(|| sim.save_to(&mut bytes).expect("saved"));
        report("a checkpoint is written to memory", edges.len(), time);
        let time = seconds(|| sim.load_from(&*bytes).expect("loaded"));
        report("it is loaded", edges.len(), time);
    }
    Ok(())
}

pub fn run() {
    let measure = || {
        [10_000, 100_000, 1_000_000].into_iter().for_each(star);
        [501, 2_001].into_iter().try_for_each(hub_to_hub)?;
        all_at_once()
    };
    measure().expect("a model");
}
