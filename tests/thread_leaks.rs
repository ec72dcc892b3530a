//! Containers leave no thread behind. The one test has a process to itself, since it counts the
//! process's threads, which it reads from Linux's `/proc`.
#![cfg(target_os = "linux")]

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerHandle, Dispatch, LogSink, Manager, ServiceContext};

/// Only ever turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

struct Sleeper;

impl Service for Sleeper {
    fn start(&mut self, context: &mut ServiceContext<'_>) -> SystemResult {
        Ok(context.spawn_thread("sleeper", |token| assert!(token.sleep(Duration::MAX)))?)
    }
}

fn thread_count() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let count = status
        .lines()
        .find_map(|line| line.strip_prefix("Threads:"));
    count.unwrap().trim().parse().unwrap()
}

/// Starts a container with its own thread, a pool of two and a helper thread, and sees it run a pass.
fn start(manager: &Manager) -> Result<ContainerHandle, Box<dyn std::error::Error + Send + Sync>> {
    let builder = Container::builder().threads(2).dispatch(Dispatch::Pooled);
    let mut sim = builder.manager(manager).log_sink(LogSink::none()).build()?;
    sim.world_mut().spawn_batch(0..64_u32);
    sim.add_service(Sleeper)?;
    let (report, passes) = channel();
    sim.add_systems((each(|value: &mut u32| *value += 1), move || {
        let _ = report.send(());
    }))?;
    let handle = sim.start()?;
    passes.recv_timeout(PATIENCE)?;
    Ok(handle)
}

#[test]
fn a_thousand_start_and_stop_cycles_leave_no_thread_behind() -> SystemResult {
    let before = thread_count();
    // Neither a world that was taken back nor a handle to an ended container may keep a thread.
    let (mut worlds, mut handles) = (Vec::new(), Vec::new());
    for cycle in 0..1_000 {
        let manager = Manager::new();
        let handle = start(&manager)?;
        assert!(thread_count() >= before + 4);
        match cycle % 4 {
            0 => {
                handle.stop();
                worlds.push(handle.join()?.world);
            }
            1 => {
                manager.shutdown();
                handles.push(handle);
            }
            2 => {
                handle.defer(|_| Err("no luck"))?;
                handle.step();
                assert!(handle.join()?.error.is_some());
            }
            _ => drop((handle, manager)),
        }
    }

    // rayon tells a dropped pool's workers to end, but does not wait for them.
    let deadline = Instant::now() + PATIENCE;
    while thread_count() > before && Instant::now() < deadline {
        std::thread::yield_now();
    }
    assert_eq!(thread_count(), before);
    Ok(())
}
