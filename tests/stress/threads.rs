//! Far more threads than cores.

use crate::common::TestResult;
use crate::support::*;
use rand::Rng;
use std::sync::Arc;
use weft_ecs::prelude::*;
use weft_ecs::rayon::ThreadPoolBuilder;
use weft_ecs::serde_json::json;
use weft_ecs::{ContainerBuilder, Digest, Dispatch, Error};

const THREADS: usize = 64;
const ROWS: u32 = 3_000;

fn stir(number: &mut Number, mut random: Random) {
    number.0 ^= random.next_u32();
}

fn renew(
    entity: Entity,
    number: &Number,
    mut commands: RowCommands,
    mut events: RowEventWriter<u32>,
) {
    if number.0.is_multiple_of(8) {
        commands.despawn(entity);
        commands.spawn(Number(number.0 / 8));
        events.send(number.0);
    }
}

fn listen(events: EventReader<u32>, mut heard: ResMut<u64>) {
    *heard = events.map(|&event| event.into()).fold(*heard, fold);
}

fn add_up(numbers: Query<&Number>, mut total: ResMut<f32>) {
    *total += (numbers.par().reduce(|n| n.0 as f32, |a, b| a + b)).unwrap();
}

fn simulate(builder: ContainerBuilder, passes: u64) -> Result<Digest, Error> {
    let mut sim = builder.build()?;
    let world = sim.world_mut();
    world.insert_resource(0_u64);
    world.insert_resource(0_f32);
    world.spawn_batch((0..ROWS).map(Number));
    sim.add_systems((each(stir), each(renew), add_up, listen))?;
    sim.run(passes)?;
    assert_eq!(sim.world().len(), ROWS as usize);
    assert_ne!(*sim.world().resource::<u64>()?, 0);
    sim.digest()
}

#[test]
fn sixty_four_threads_give_the_result_of_one() -> TestResult {
    let passes = size(30, 1_000);
    let digest = same_on(THREADS, |builder| simulate(builder, passes));
    let measuring = pooled(THREADS).dispatch(Dispatch::Auto);
    assert_eq!(simulate(measuring, passes)?, digest);
    Ok(())
}

#[test]
fn sixty_four_containers_on_their_own_threads_share_one_pool() -> TestResult {
    let passes = size(2, 50);
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(4).build().unwrap());
    let digest = simulate(pooled(1), passes)?;
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            let builder = pooled(1).pool(pool.clone());
            scope.spawn(move || assert_eq!(simulate(builder, passes).unwrap(), digest));
        }
    });
    Ok(())
}

#[test]
fn messages_from_sixty_four_threads_arrive_once_each_and_in_their_order() -> TestResult {
    fn take(inbox: Inbox, mut next: ResMut<[u64; THREADS]>) {
        for message in inbox {
            let next = &mut next[message["from"].as_u64().unwrap() as usize];
            assert_eq!(message["number"], *next);
            *next += 1;
        }
    }

    let (mut sim, each_sends) = (pooled(THREADS).build()?, size(200, 10_000));
    sim.world_mut().insert_resource([0_u64; THREADS]);
    sim.add_system(take)?;
    let handle = &sim.handle();
    std::thread::scope(|scope| {
        let senders = Vec::from_iter((0..THREADS).map(|from| {
            scope.spawn(move || {
                for number in 0..each_sends {
                    let to = json!({"system": "take"});
                    let message = json!({"destination": to, "from": from, "number": number});
                    handle.send(message).unwrap();
                }
            })
        }));
        while !senders.iter().all(|sender| sender.is_finished()) {
            sim.update()?;
        }
        sim.update()
    })?;
    assert_eq!(
        sim.world().resource::<[u64; THREADS]>()?,
        &[each_sends; THREADS]
    );
    Ok(())
}
