//! 32 systems over 16 `f32` components, each writing one from two others.

use crate::container;
use criterion::Criterion;
use std::hint::black_box;
use std::time::Instant;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

#[derive(Component)]
struct Value<const N: usize>(f32);

fn blend(target: &mut f32, first: f32, second: f32) {
    *target = 0.5 * *target + 0.25 * (first + second);
}

fn row<const W: usize, const A: usize, const B: usize>(
    target: &mut Value<W>,
    first: &Value<A>,
    second: &Value<B>,
) {
    blend(&mut target.0, first.0, second.0);
}

fn whole<const W: usize, const A: usize, const B: usize>(
    mut query: Query<(&mut Value<W>, &Value<A>, &Value<B>)>,
) {
    query
        .iter_mut()
        .for_each(|(target, first, second)| row(target, first, second));
}

macro_rules! systems {
    ($($w:literal $a:literal $b:literal),*) => {
        /// The component that each system writes, and the two that it reads.
        const ACCESS: &[[usize; 3]] = &[$([$w, $a, $b]),*];

        fn row_systems() -> Vec<SystemConfig> {
            vec![$(each(row::<$w, $a, $b>).into_config()),*]
        }

        fn query_systems() -> Vec<SystemConfig> {
            vec![$(whole::<$w, $a, $b>.into_config()),*]
        }
    };
}

systems!(
    0 5 9, 1 6 12, 2 7 13, 3 8 14, 4 10 15, 5 11 0, 6 12 1, 7 13 2, 8 14 3, 9 15 4, 10 0 6, 11 1 7, 12 2 8, 13 3 9,
    14 4 5, 15 10 11, 3 1 2, 7 5 6, 11 9 10, 15 13 14, 0 3 7, 4 11 15, 8 1 5, 12 9 13, 2 0 4, 6 8 12, 10 3 11, 14 7 15,
    1 2 6, 5 10 14, 9 0 8, 13 4 12
);

fn populated(threads: usize, entities: usize, systems: Vec<SystemConfig>) -> Container {
    macro_rules! bundle {
        ($($n:literal)*) => { ($(Value::<$n>($n as f32),)*) };
    }
    let mut sim = container(threads);
    sim.world_mut()
        .spawn_batch((0..entities).map(|_| bundle!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)));
    sim.add_systems(systems).expect("valid systems");
    sim
}

pub fn bench(criterion: &mut Criterion) {
    for entities in [1_000, 200_000] {
        let mut group = criterion.benchmark_group(format!("32 systems/{entities}"));
        let mut columns: Vec<Vec<f32>> = (0..16).map(|n| vec![n as f32; entities]).collect();
        group.bench_function("plain loops", |b| {
            b.iter(|| {
                for &access in ACCESS {
                    let [target, first, second] = black_box(&mut columns)
                        .get_disjoint_mut(access)
                        .expect("three columns");
                    (target.iter_mut().zip(&*first).zip(&*second))
                        .for_each(|((target, &a), &b)| blend(target, a, b));
                }
            });
        });
        for threads in [1, 2] {
            for (name, systems) in [
                ("row systems", row_systems()),
                ("query systems", query_systems()),
            ] {
                let mut sim = populated(threads, entities, systems);
                group.bench_function(format!("{name}, {threads} threads"), |b| {
                    b.iter_custom(|passes| {
                        let start = Instant::now();
                        sim.run(passes).expect("good passes");
                        start.elapsed()
                    });
                });
            }
        }
    }
}
