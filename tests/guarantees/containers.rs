//! Containers reached from other threads.

use crate::live::*;
use std::sync::mpsc::channel;
use weft_ecs::prelude::*;
use weft_ecs::{Service, ServiceContext};

#[test]
fn by_default_a_mailbox_holds_a_hundred_thousand_unread_messages() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    sim.add_system((move |inbox: Inbox| seen.note(inbox.len())).named("reader"))?;
    (0..100_000).try_for_each(|body| sim.send(letter("reader", body)))?;
    assert_eq!(journal.after_pass(&mut sim), ["100000"]);
    Ok(())
}

#[test]
fn other_threads_stop_and_wait_for_a_container_that_is_run_by_hand() {
    without_hanging(|| {
        let (mut sim, journal) = journaled();
        let (gate, pass_through) = Gate::new();
        sim.add_systems((pass_through, journal.system("later")).chain())?;
        let handle = sim.handle();
        let waiters = [(); 3].map(|()| {
            let handle = handle.clone();
            std::thread::spawn(move || handle.wait().map(|()| handle.status().is_stopped))
        });
        let stopper = std::thread::spawn(move || {
            gate.wait_for_arrival();
            handle.stop();
        });
        sim.run(u64::MAX)?;
        stopper.join().unwrap();
        for waiter in waiters {
            assert!(waiter.join().unwrap()?);
        }
        assert_eq!(journal.take(), ["init later", "later", "shutdown later"]);
        Ok(())
    });
}

#[test]
fn a_service_starts_and_stops_when_added_and_removed_on_a_containers_own_thread() {
    struct Radio(Journal);
    impl Service for Radio {
        fn start(&mut self, _: &mut ServiceContext<'_>) -> SystemResult {
            self.0.note("start");
            Ok(())
        }

        fn stop(&mut self, _: &mut World) -> SystemResult {
            self.0.note("stop");
            Ok(())
        }
    }

    without_hanging(|| {
        let (mut sim, journal) = journaled_with(back_to_back());
        let passes = watch_passes(&mut sim);
        let handle = sim.start()?;
        receive(&passes);
        let (report, seen) = channel();
        handle.defer(move |sim| -> SystemResult {
            sim.add_service(Radio(journal.clone()))?;
            report.send(journal.take())?;
            sim.remove_service::<Radio>()?;
            Ok(report.send(journal.take())?)
        })?;
        assert_eq!([receive(&seen), receive(&seen)], [["start"], ["stop"]]);
        Ok(())
    });
}

#[test]
fn functions_that_many_threads_defer_at_once_each_run_once_in_their_threads_order() {
    const THREADS: usize = 4;
    const TURNS: usize = 200;
    without_hanging(|| {
        let (mut sim, _) = journaled_with(back_to_back());
        sim.world_mut().insert_resource([0_usize; THREADS]);
        let handle = sim.start()?;
        let defer_turns = |thread: usize| {
            for turn in 0..TURNS {
                let take_turn = move |sim: &mut Container| {
                    let taken: &mut [usize; THREADS] = sim.world_mut().resource_mut().unwrap();
                    assert_eq!(taken[thread], turn);
                    taken[thread] += 1;
                };
                handle.defer(take_turn).unwrap();
            }
        };
        std::thread::scope(|scope| {
            (0..THREADS).for_each(|thread| drop(scope.spawn(move || defer_turns(thread))));
        });
        handle.defer(Container::stop)?;
        let finished = handle.join()?;
        assert!(finished.error.is_none(), "{:?}", finished.error);
        assert_eq!(
            finished.world.resource::<[usize; THREADS]>()?,
            &[TURNS; THREADS]
        );
        Ok(())
    });
}
