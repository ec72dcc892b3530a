//! Many threads and containers at once.

use crate::support::*;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Barrier};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerHandle, Dispatch, Error, Manager};

const SENDERS: usize = 8;
const MESSAGES_EACH: usize = 100_000;

/// How many messages have come from each sender.
struct Arrived([usize; SENDERS]);

fn count_arrivals(inbox: Inbox, mut arrived: ResMut<Arrived>, mut control: Control) {
    for message in inbox {
        let Some(body) = message["body"].as_u64() else {
            return control.stop();
        };
        let (sender, number) = (body as usize / MESSAGES_EACH, body as usize % MESSAGES_EACH);
        assert_eq!(number, arrived.0[sender], "from sender {sender}");
        arrived.0[sender] += 1;
    }
}

#[test]
fn eight_threads_send_100_000_messages_each_and_all_arrive_once_in_order() {
    without_hanging(|| {
        let (mut sim, _) = journaled_with(back_to_back());
        sim.world_mut().insert_resource(Arrived([0; SENDERS]));
        let reader = sim.add_system(count_arrivals)?;
        let (handle, together) = (sim.start()?, Barrier::new(SENDERS));
        let send_all = |sender: usize| {
            together.wait();
            (0..MESSAGES_EACH).try_for_each(|number| {
                handle.send(letter(&reader, sender * MESSAGES_EACH + number))
            })
        };
        let sent = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..SENDERS)
                .map(|sender| scope.spawn(move || send_all(sender)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
        .and(handle.send(letter(&reader, "end")));

        let finished = handle.join()?;
        finished.error.map_or(sent, Err)?;
        assert_eq!(
            finished.world.resource::<Arrived>()?.0,
            [MESSAGES_EACH; SENDERS]
        );
        Ok(())
    });
}

const RING: usize = 4;
const ROWS: usize = 32;

/// How many messages a container reads before it stops the next in the ring.
const QUOTA: usize = ROWS * 10;

/// Messages the next container from every row of a parallel loop, and stops it from there once this one
/// has read its quota. One that is stopped short of that stops the next as it shuts down.
fn join_ring(sim: &mut Container, next: ContainerHandle, report: Sender<usize>) -> TestResult {
    sim.world_mut().spawn_batch(0..ROWS);
    sim.world_mut().insert_resource(0_usize);
    let last_resort = next.clone();
    let relay = move |inbox: Inbox, mut read: ResMut<usize>, rows: Query<&usize>| {
        *read += inbox.count();
        let has_quota = *read >= QUOTA;
        rows.par().block_size(1).for_each(|&row| {
            let sent = next.send(letter("relay", row));
            assert!(
                matches!(sent, Ok(()) | Err(Error::Stopped { .. })),
                "{sent:?}"
            );
            if has_quota {
                next.stop();
                assert!(matches!(next.wait(), Err(Error::WouldDeadlock { .. })));
            }
        });
    };
    sim.add_system(
        relay
            .named("relay")
            .on_shutdown(move |world| -> SystemResult {
                world
                    .query::<&usize>()
                    .par()
                    .block_size(1)
                    .for_each(|_| last_resort.stop());
                Ok(report.send(*world.resource::<usize>()?)?)
            }),
    )?;
    // So that it has a shutdown even if it is stopped before its first pass.
    Ok(sim.init()?)
}

#[test]
fn four_containers_on_one_pool_message_and_stop_each_other_from_parallel_loops() {
    for threads in [1, 2, 8] {
        without_hanging(move || {
            let pool = Arc::new(
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()?,
            );
            for _ in 0..10 {
                let manager = Manager::new();
                let builder = || back_to_back().pool(pool.clone()).dispatch(Dispatch::Pooled);
                let mut ring = [(); RING].map(|()| builder().manager(&manager).build().unwrap());
                let (report, counts) = channel();
                for place in 0..RING {
                    let next = ring[(place + 1) % RING].handle();
                    join_ring(&mut ring[place], next, report.clone())?;
                }
                for handle in ring.map(Container::start) {
                    handle?.join()?.error.map_or(Ok(()), Err)?;
                }
                let counts: Vec<usize> = counts.try_iter().collect();
                assert_eq!(counts.len(), RING);
                assert!(counts.iter().any(|&read| read >= QUOTA), "{counts:?}");
            }
            Ok(())
        });
    }
}
