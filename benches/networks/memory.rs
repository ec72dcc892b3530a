//! The bytes of an undirected edge beyond its value, with all that is kept for its entities and all spare capacity.

use crate::graphs::{NODES, PlainEdge, Weight, between, scattered};
use crate::timing::seconds;
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;

#[derive(Edge, Clone, Copy)]
struct Bare;

#[derive(Edge, Clone, Copy)]
struct Wide(#[expect(dead_code, reason = "only its size counts")] f64);

fn measure<E: Edge>(graph: &str, edges: &[PlainEdge], is_bulk: bool, value: fn(f32) -> E) {
    let mut world = World::new();
    let nodes = world.spawn_batch((0..NODES).map(|_| ())).to_vec();
    let mut time = 0.0;
    let counted = allocation_counter::measure(|| {
        let mut edges = between(&nodes, edges, value);
        time = seconds(|| {
            let inserted = if is_bulk {
                world.insert_edges(edges)
            } else {
                edges.try_for_each(|(from, to, value)| world.insert_edge(from, to, value).map(drop))
            };
            inserted.expect("living ends");
        });
    });
    assert_eq!(world.edges::<E>().len(), edges.len());
    println!(
        "  {graph:<24} {}-byte value, {:<10} {:4.1} bytes, built in {time:.2} s",
        size_of::<E>(),
        if is_bulk { "in bulk" } else { "one by one" },
        counted.bytes_current as f64 / edges.len() as f64 - size_of::<E>() as f64
    );
}

pub fn run() {
    let (graph, edges) = ("10M edges, degree 20", scattered(NODES, 10));
    measure(graph, &edges, true, |_| Bare);
    measure(graph, &edges, true, Weight);
    measure(graph, &edges, true, |weight| Wide(weight.into()));
    measure(graph, &edges, false, Weight);
    for (graph, edges) in [
        ("2M edges, degree 4", scattered(NODES, 2)),
        ("2M edges, degree 1,000", scattered(4_000, 500)),
    ] {
        measure(graph, &edges, true, Weight);
        measure(graph, &edges, false, Weight);
    }
}
