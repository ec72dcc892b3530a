//! Services and their helper threads.

use crate::support::*;
use std::sync::Mutex;
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, ContainerHandle, ServiceContext, StopToken};

/// Each `ID` is a type of its own.
struct Noted<const ID: u8>(Journal);

impl<const ID: u8> Service for Noted<ID> {
    fn start(&mut self, _: &mut ServiceContext<'_>) -> SystemResult {
        self.0.note(format!("start {ID}"));
        Ok(())
    }

    fn stop(&mut self, _: &mut World) -> SystemResult {
        self.0.note(format!("stop {ID}"));
        Ok(())
    }
}

struct Broken;

impl Service for Broken {
    fn start(&mut self, context: &mut ServiceContext<'_>) -> SystemResult {
        fail(context)
    }

    fn stop(&mut self, _: &mut World) -> SystemResult {
        panic!("still no luck")
    }
}

/// Runs its function on a helper thread named `worker`.
struct Threaded(Mutex<Option<Box<dyn FnOnce(StopToken, ContainerHandle) + Send>>>);

impl Threaded {
    fn new(work: impl FnOnce(StopToken, ContainerHandle) + Send + 'static) -> Self {
        Self(Mutex::new(Some(Box::new(work))))
    }
}

impl Service for Threaded {
    fn start(&mut self, context: &mut ServiceContext<'_>) -> SystemResult {
        let work = self.0.lock().unwrap().take().ok_or("started twice")?;
        let container = context.container();
        Ok(context.spawn_thread("worker", |token| work(token, container))?)
    }
}

#[test]
fn a_container_has_one_service_per_type() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_service(Noted::<1>(journal.clone()))?;
    assert_error(
        sim.add_service(Noted::<1>(Journal::default())),
        &["`Noted<1>` already"],
    );
    assert_eq!(journal.after_pass(&mut sim), ["start 1"]);
    assert!(sim.world().service::<Noted<1>>().is_some());
    assert!(sim.world().service::<Noted<2>>().is_none());
    Ok(())
}

#[test]
fn services_start_before_systems_and_stop_after_them_in_reverse() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("a"))?;
    sim.add_service(Noted::<1>(journal.clone()))?;
    sim.add_service(Noted::<2>(journal.clone()))?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(
        journal.after_pass(&mut sim),
        ["start 1", "start 2", "init a", "a"]
    );
    drop(sim);
    assert_eq!(journal.take(), ["shutdown a", "stop 2", "stop 1"]);
    Ok(())
}

#[test]
fn a_service_added_to_or_removed_from_a_running_container_starts_or_stops_then() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.update()?;
    sim.add_service(Noted::<1>(journal.clone()))?;
    assert_eq!(journal.take(), ["start 1"]);
    assert!(sim.remove_service::<Noted<1>>()?.is_some());
    assert_eq!(journal.take(), ["stop 1"]);
    assert!(sim.remove_service::<Noted<1>>()?.is_none());
    sim.update()?;
    drop(sim);
    assert_eq!(journal.take(), NOTHING);
    Ok(())
}

#[test]
fn a_service_that_never_started_is_not_stopped() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_service(Noted::<1>(journal.clone()))?;
    sim.stop()?;
    sim.add_service(Noted::<2>(journal.clone()))?;
    drop(sim);
    assert_eq!(journal.take(), NOTHING);
    Ok(())
}

#[test]
fn a_failing_service_is_reported_and_the_others_still_start_and_stop() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_service(Noted::<1>(journal.clone()))?;
    sim.add_service(Broken)?;
    sim.add_service(Noted::<2>(journal.clone()))?;
    sim.add_system(journal.system("a"))?;
    assert_error(sim.update(), &["service `Broken`", "no luck"]);
    assert_eq!(
        journal.take(),
        ["start 1", "[error] service `Broken` failed: no luck"]
    );
    assert_eq!(journal.after_pass(&mut sim), ["start 2", "init a", "a"]);
    assert_error(sim.stop(), &["service `Broken`", "still no luck"]);
    let logged = "[error] service `Broken` panicked: still no luck";
    assert_eq!(journal.take(), ["shutdown a", "stop 2", logged, "stop 1"]);
    Ok(())
}

#[test]
fn a_service_that_fails_to_stop_is_removed_and_comes_back_in_the_error() -> TestResult {
    let (mut sim, _) = journaled();
    sim.add_service(Broken)?;
    assert_error(sim.update(), &["no luck"]);
    let failure = sim.remove_service::<Broken>().err().ok_or("it stopped")?;
    assert!(failure.service.is_some());
    assert_error::<()>(Err(failure.into()), &["`Broken`", "still no luck"]);
    assert_eq!(sim.status().services, NOTHING);
    Ok(())
}

#[test]
fn a_helper_thread_is_told_to_stop_and_joined_with_its_service_or_container() {
    without_hanging(|| {
        let endings: [fn(&mut Container); 2] = [
            |sim| sim.stop().unwrap(),
            |sim| drop(sim.remove_service::<Threaded>().unwrap()),
        ];
        for end in endings {
            let (mut sim, journal) = journaled_with(Container::builder().helper_stop_limit(HOUR));
            let seen = journal.clone();
            sim.add_service(Threaded::new(move |token, _| {
                let was_told = token.sleep(Duration::MAX);
                seen.note(format!("told: {was_told}, {}", token.is_stopped()));
            }))?;
            assert_eq!(journal.after_pass(&mut sim), NOTHING);
            end(&mut sim);
            assert_eq!(journal.take(), ["told: true, true"]);
        }
        Ok(())
    });
}

#[test]
fn a_helper_thread_feeds_its_container() {
    without_hanging(|| {
        let (mut sim, journal) = journaled_with(back_to_back());
        sim.add_service(Threaded::new(|token, container| {
            assert!(!token.sleep(Duration::ZERO));
            container.send(letter("door", 1)).unwrap();
        }))?;
        let door = |inbox: Inbox, mut control: Control| inbox.for_each(|_| control.stop());
        sim.add_system(door.named("door"))?;
        assert!(sim.start()?.join()?.error.is_none());
        assert_eq!(journal.take(), NOTHING);
        Ok(())
    });
}

#[test]
fn a_helper_threads_panic_is_logged() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().helper_stop_limit(HOUR));
    sim.add_service(Threaded::new(|_, _| panic!("no luck")))?;
    sim.update()?;
    sim.stop()?;
    assert_eq!(
        journal.take(),
        ["[error] helper thread `worker` panicked: no luck"]
    );
    Ok(())
}

fn assert_stuck_helper_is_left_after(builder: ContainerBuilder, limit: &'static str) {
    without_hanging(move || {
        let (mut sim, journal) = journaled_with(builder);
        let (_gate, pass_through) = Gate::new();
        sim.add_service(Threaded::new(move |_, _| pass_through()))?;
        sim.update()?;
        sim.stop()?;
        let warning = format!(
            "[warning] helper thread `worker` did not stop within {limit}, and is left behind"
        );
        assert_eq!(journal.take(), [warning]);
        Ok(())
    });
}

#[test]
fn a_helper_thread_that_outlasts_a_set_limit_is_left_with_a_warning() {
    let builder = Container::builder().helper_stop_limit(Duration::from_millis(1));
    assert_stuck_helper_is_left_after(builder, "1ms");
}

#[test]
fn helper_threads_get_five_seconds_by_default() {
    assert_stuck_helper_is_left_after(Container::builder(), "5s");
}
