//! A sum over each node's neighbours, at 10 million undirected edges.

use crate::graphs::{NODES, PlainEdge, Weight, between, ring, scattered};
use crate::timing::{median, seconds};
use weft_ecs::networks::Edges;
use weft_ecs::prelude::*;
use weft_ecs::rayon::{self, prelude::*};

const ROUNDS: usize = 9;

#[derive(Component)]
struct Level(f32);

#[derive(Component)]
struct Sum(f32);

fn plain(me: Entity, sum: &mut Sum, edges: Edges<Weight>, levels: Query<&Level>) {
    let neighbours = edges.neighbours(me).iter();
    sum.0 = neighbours
        .filter_map(|&other| Some(levels.get(other)?.0))
        .sum();
}

fn weighted(me: Entity, sum: &mut Sum, edges: Edges<Weight>, levels: Query<&Level>) {
    let term = |(other, weight): (Entity, &Weight)| Some(weight.0 * levels.get(other)?.0);
    sum.0 = edges.of(me).filter_map(term).sum();
}

/// Each entity's level, by its index.
struct Levels(Vec<f32>);

fn copy_levels(levels: Query<(Entity, &Level)>, mut copy: ResMut<Levels>) {
    levels.iter().for_each(|(entity, level)| {
        let index = entity.index() as usize;
        if index >= copy.0.len() {
            copy.0.resize(index + 1, 0.0);
        }
        copy.0[index] = level.0;
    });
}

fn plain_by_index(me: Entity, sum: &mut Sum, edges: Edges<Weight>, levels: Res<Levels>) {
    let neighbours = edges.neighbours(me).iter();
    sum.0 = neighbours
        .map(|other| levels.0[other.index() as usize])
        .sum();
}

fn weighted_by_index(me: Entity, sum: &mut Sum, edges: Edges<Weight>, levels: Res<Levels>) {
    let term = |(other, weight): (Entity, &Weight)| weight.0 * levels.0[other.index() as usize];
    sum.0 = edges.of(me).map(term).sum();
}

/// How a sum reads the neighbours' levels.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Query,
    /// Rows no longer follow from ids then.
    QueryAfterDespawn,
    Copy,
}

struct CompressedRows {
    starts: Vec<u32>,
    neighbours: Vec<u32>,
    weights: Vec<f32>,
}

impl CompressedRows {
    fn of(edges: &[PlainEdge]) -> Self {
        let halves = || (edges.iter()).flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]);
        let mut starts = vec![0; NODES as usize + 1];
        halves().for_each(|(from, ..)| starts[from as usize + 1] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let (mut neighbours, mut weights) = (vec![0; 2 * edges.len()], vec![0.0; 2 * edges.len()]);
        let mut ends = starts.clone();
        for (from, to, weight) in halves() {
            let end = &mut ends[from as usize];
            (neighbours[*end as usize], weights[*end as usize]) = (to, weight);
            *end += 1;
        }
        Self {
            starts,
            neighbours,
            weights,
        }
    }

    fn sum(&self, is_weighted: bool, levels: &[f32], sums: &mut [f32]) {
        let rows = sums.par_iter_mut().zip(self.starts.par_windows(2));
        rows.for_each(|(sum, ends)| {
            let row = ends[0] as usize..ends[1] as usize;
            let terms = (self.neighbours[row.clone()].iter()).map(|&other| levels[other as usize]);
            *sum = if is_weighted {
                terms.zip(&self.weights[row]).map(|(a, b)| a * b).sum()
            } else {
                terms.sum()
            };
        });
    }
}

fn compare(graph: &str, edges: &[PlainEdge]) -> SystemResult {
    let levels = Vec::from_iter((0..NODES).map(|node| (node % 1_000) as f32 / 7.0));
    let (rows, mut sums) = (CompressedRows::of(edges), vec![0.0; levels.len()]);
    let mut sim = Container::builder().build()?;
    let world = sim.world_mut();
    let bundles = levels.iter().map(|&level| (Level(level), Sum(0.0)));
    let nodes = world.spawn_batch(bundles).to_vec();
    world.insert_edges(between(&nodes, edges, Weight))?;
    world.insert_resource(Levels(Vec::new()));

    let readings = [Reading::Query, Reading::QueryAfterDespawn, Reading::Copy];
    for (reading, is_weighted) in readings
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        if reading == Reading::QueryAfterDespawn {
            let passer_by = sim.world_mut().spawn((Level(0.0), Sum(0.0)));
            sim.world_mut().despawn(passer_by);
        }
        let is_by_index = reading == Reading::Copy;
        if is_by_index {
            sim.add_system(copy_levels.named("copy"))?;
        }
        match (is_by_index, is_weighted) {
            (false, false) => sim.add_system(each(plain).named("sum"))?,
            (false, true) => sim.add_system(each(weighted).named("sum"))?,
            (true, false) => sim.add_system(each(plain_by_index).named("sum"))?,
            (true, true) => sim.add_system(each(weighted_by_index).named("sum"))?,
        };
        sim.update()?;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            ours.push(seconds(|| sim.update().expect("a pass")));
            theirs.push(seconds(|| rows.sum(is_weighted, &levels, &mut sums)));
        }
        let found = sim.world().query::<&Sum>();
        assert!(found.iter().map(|sum| sum.0).eq(sums.iter().copied()));
        let (ours, theirs) = (median(ours), median(theirs));
        println!(
            "  {graph:<10} {:<9} {:<16} {:6.1} ms, by hand {:6.1} ms: {:.2}x",
            if is_weighted { "weighted" } else { "plain" },
            match reading {
                Reading::Query => "through a query",
                Reading::QueryAfterDespawn => "after a despawn",
                Reading::Copy => "from a copy",
            },
            ours * 1e3,
            theirs * 1e3,
            theirs / ours
        );
        sim.remove_system("sum")?;
        if is_by_index {
            sim.remove_system("copy")?;
        }
        sim.update()?;
    }
    Ok(())
}

pub fn run() {
    println!("  threads: {}", rayon::current_num_threads());
    compare("scattered", &scattered(NODES, 10)).expect("a model");
    compare("local", &ring(NODES, 10, 1_000)).expect("a model");
}
