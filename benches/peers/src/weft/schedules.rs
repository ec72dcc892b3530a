//! The workloads that run systems.

use super::*;
use weft_ecs::SystemConfig;
use workloads::schedules::{
    EMPTY_SYSTEMS, LARGE_ROW_ENTITIES, MIXED_SYSTEMS, PLANNED_ENTITIES, PLANNED_SYSTEMS,
    PassCounter, REPLACED, Recording, heavy_rows,
};
use workloads::{Contestant, Scalar, THREADS, batched, from_scratch, kernels, rows};

trait Column: Scalar + Component {}
impl<T: Scalar + Component> Column for T {}

const VALID: &str = "the systems are valid";

/// Whether a row system asks for wider vectors.
#[derive(Clone, Copy)]
pub enum Width {
    Narrow,
    Wide,
}

/// Each width gets a closure of its own. Sharing one would give it a second caller, which keeps a large
/// function from being inlined.
macro_rules! row_system {
    ($width:expr, $closure:expr) => {
        match $width {
            Width::Narrow => each($closure).into_config(),
            Width::Wide => each($closure).wide().into_config(),
        }
    };
}

fn container(threads: usize) -> Container {
    let builder = Container::builder().threads(threads);
    builder.build().expect("the system can start threads")
}

fn run(sim: &mut Container, passes: u64) {
    sim.run(passes).expect("no system fails");
}

fn passes(mut sim: Container, systems: Vec<SystemConfig>) -> Box<dyn Contestant> {
    sim.add_systems(systems).expect(VALID);
    batched(sim, run, |sim| checksum(sim.world_mut()))
}

fn mixed_container(entities: usize, threads: usize) -> Container {
    let mut sim = container(threads);
    sim.world_mut()
        .spawn_batch(workloads::mixed_rows!(entities));
    sim
}

fn mix_rows<W: Column, A: Column, B: Column>(width: Width) -> SystemConfig {
    row_system!(
        width,
        |written: &mut W, first: &A, second: &B| kernels::mix(written, first, second)
    )
}

fn mix_query<W: Column, A: Column, B: Column>() -> SystemConfig {
    let system = |mut query: Query<(&mut W, &A, &B)>| {
        query
            .iter_mut()
            .for_each(|(written, first, second)| kernels::mix(written, first, second));
    };
    system.into_config()
}

pub fn mixed(entities: usize, width: Width, threads: usize) -> Box<dyn Contestant> {
    let systems = workloads::mixed_systems!(MIXED_SYSTEMS, mix_rows(width));
    passes(mixed_container(entities, threads), systems)
}

pub fn opaque(entities: usize, threads: usize) -> Box<dyn Contestant> {
    let systems = workloads::mixed_systems!(MIXED_SYSTEMS, mix_query());
    passes(mixed_container(entities, threads), systems)
}

fn plan(add: fn(&mut Container, Vec<SystemConfig>)) -> Box<dyn Contestant> {
    from_scratch(
        || mixed_container(PLANNED_ENTITIES, 1),
        move |sim| {
            add(sim, workloads::mixed_systems!(PLANNED_SYSTEMS, mix_query()));
            sim.plan().expect(VALID);
        },
        |sim| {
            run(sim, 1);
            checksum(sim.world_mut())
        },
    )
}

pub fn plan_together() -> Box<dyn Contestant> {
    plan(|sim, systems| _ = sim.add_systems(systems).expect(VALID))
}

pub fn plan_one_by_one() -> Box<dyn Contestant> {
    plan(|sim, systems| {
        for system in systems {
            sim.add_system(system).expect(VALID);
        }
    })
}

pub fn commands(recording: Recording) -> Box<dyn Contestant> {
    fn recorder<T: Column>((world, recording): (&mut World, Recording)) -> SystemConfig {
        world.spawn_batch(rows!(0..REPLACED; T, Position));
        let system = move |query: Query<(Entity, &T, &Position)>, mut commands: Commands| {
            if recording == Recording::Grouped {
                query
                    .iter()
                    .for_each(|(entity, ..)| commands.despawn(entity));
            }
            query.iter().for_each(|(entity, value, &position)| {
                if recording == Recording::Alternating {
                    commands.despawn(entity);
                }
                commands.spawn((value.successor(), position));
            });
        };
        system.into_config()
    }
    let mut sim = container(THREADS);
    let systems = workloads::for_recorders!(recorder((sim.world_mut(), recording)));
    passes(sim, systems.into())
}

pub fn empty() -> Box<dyn Contestant> {
    let (counter, mut sim) = (PassCounter::default(), container(THREADS));
    for _ in 0..EMPTY_SYSTEMS {
        sim.add_system(|| {}).expect(VALID);
    }
    let ticker = counter.clone();
    sim.add_system(move || ticker.tick()).expect(VALID);
    batched(sim, run, move |_| counter.passes())
}

pub fn suite_schedule(width: Width) -> Box<dyn Contestant> {
    fn swap<A: Column, B: Column>(width: Width) -> SystemConfig {
        row_system!(width, |first: &mut A, second: &mut B| kernels::swap(
            first, second
        ))
    }
    let mut sim = container(THREADS);
    let world = sim.world_mut();
    workloads::spawn_suite!(world.spawn_batch);
    let systems = vec![
        swap::<C0, C1>(width),
        swap::<C2, C3>(width),
        swap::<C2, C4>(width),
    ];
    passes(sim, systems)
}

pub fn heavy_compute(width: Width) -> Box<dyn Contestant> {
    let mut sim = container(THREADS);
    let rows = heavy_rows().map(|(matrix, position)| (Transform(matrix), Position(position)));
    sim.world_mut().spawn_batch(rows);
    let system = row_system!(width, |matrix: &mut Transform, position: &mut Position| {
        kernels::invert_often(&mut matrix.0, &mut position.0);
    });
    passes(sim, vec![system])
}

pub fn large_row(width: Width) -> Box<dyn Contestant> {
    let mut sim = container(THREADS);
    sim.world_mut()
        .spawn_batch(rows!(0..LARGE_ROW_ENTITIES; C0, C1, C2));
    let system = row_system!(width, |position: &mut C0,
                                     speed: &mut C1,
                                     stiffness: &C2| {
        kernels::oscillate(&mut position.0, &mut speed.0, stiffness.0);
    });
    passes(sim, vec![system])
}
