//! legion, whose executor runs systems that do not conflict side by side.

use legion::systems::{Executor, ParallelRunnable};
use legion::{Entity, IntoQuery, Resources, SystemBuilder, World};
use workloads::entities::{self, WEIGHED};
use workloads::schedules::{
    EMPTY_SYSTEMS, MIXED_SYSTEMS, PLANNED_ENTITIES, PLANNED_SYSTEMS, PassCounter, REPLACED,
    Recording,
};
use workloads::{Contestant, Data, Scalar, batched, checksum_of, from_scratch, kernels, rows};

workloads::components!();

type System = Box<dyn ParallelRunnable>;

fn checksum(world: &mut World) -> u64 {
    fn column<T: Data>(world: &World) -> u64 {
        checksum_of(<&T>::query().iter(world))
    }
    workloads::world_checksum!(column(world))
}

/// Enters the pool once for all the passes, as `Container::run` does.
fn passes(
    world: World,
    systems: Vec<System>,
    checksum: impl Fn(&mut World) -> u64 + 'static,
) -> Box<dyn Contestant> {
    let (pool, mut executor) = (crate::pool(), Executor::new(systems));
    let run = move |world: &mut World, passes: u64| {
        pool.install(|| {
            let mut resources = Resources::default();
            (0..passes).for_each(|_| executor.execute(world, &mut resources));
        });
    };
    batched(world, run, checksum)
}

fn mixed_world(entities: usize) -> World {
    let mut world = World::default();
    world.extend(
        rows!(0..entities; C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12, C13, C14, C15),
    );
    world
}

fn mix<W: Scalar, A: Scalar, B: Scalar>() -> System {
    let builder = SystemBuilder::new("mix").with_query(<(&mut W, &A, &B)>::query());
    Box::new(builder.build(|_, world, _, query| {
        for chunk in query.iter_chunks_mut(world) {
            let (written, first, second) = chunk.into_components();
            kernels::mix_slices(written, first, second);
        }
    }))
}

pub fn mixed(entities: usize) -> Box<dyn Contestant> {
    let systems = workloads::mixed_systems!(MIXED_SYSTEMS, mix());
    passes(mixed_world(entities), systems, checksum)
}

pub fn plan() -> Box<dyn Contestant> {
    from_scratch(
        || (mixed_world(PLANNED_ENTITIES), Executor::new(Vec::new())),
        |(_, executor)| {
            *executor = Executor::new(workloads::mixed_systems!(PLANNED_SYSTEMS, mix()))
        },
        |(world, executor)| {
            executor.execute(world, &mut Resources::default());
            checksum(world)
        },
    )
}

pub fn commands(recording: Recording) -> Box<dyn Contestant> {
    fn recorder<T: Scalar>((world, recording): (&mut World, Recording)) -> System {
        world.extend(rows!(0..REPLACED; T, Position));
        let builder = SystemBuilder::new("replace").with_query(<(Entity, &T, &Position)>::query());
        Box::new(builder.build(move |commands, world, _, query| {
            if recording == Recording::Grouped {
                query.for_each(world, |(&entity, ..)| commands.remove(entity));
            }
            query.for_each(world, |(&entity, value, &position)| {
                if recording == Recording::Alternating {
                    commands.remove(entity);
                }
                commands.push((value.successor(), position));
            });
        }))
    }
    let mut world = World::default();
    let systems = workloads::for_recorders!(recorder((&mut world, recording)));
    passes(world, systems.into(), checksum)
}

pub fn empty() -> Box<dyn Contestant> {
    fn system(body: impl Fn() + Send + Sync + 'static) -> System {
        Box::new(SystemBuilder::new("empty").build(move |_, _, _, _| body()))
    }
    let counter = PassCounter::default();
    let mut systems: Vec<System> = (0..EMPTY_SYSTEMS).map(|_| system(|| {})).collect();
    let ticker = counter.clone();
    systems.push(system(move || ticker.tick()));
    passes(World::default(), systems, move |_| counter.passes())
}

pub fn suite_schedule() -> Box<dyn Contestant> {
    fn swap<A: Scalar, B: Scalar>() -> System {
        let builder = SystemBuilder::new("swap").with_query(<(&mut A, &mut B)>::query());
        Box::new(builder.build(|_, world, _, query| {
            for chunk in query.iter_chunks_mut(world) {
                let (first, second) = chunk.into_components();
                kernels::swap_slices(first, second);
            }
        }))
    }
    let mut world = World::default();
    workloads::spawn_suite!(world.extend);
    let systems = vec![swap::<C0, C1>(), swap::<C2, C3>(), swap::<C2, C4>()];
    passes(world, systems, checksum)
}

pub fn memory() -> Box<dyn Contestant> {
    let mut world = World::default();
    world.extend(rows!(0..WEIGHED; Position, Velocity));
    entities::filled(world, checksum)
}
