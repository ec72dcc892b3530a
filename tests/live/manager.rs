//! Several containers under one manager.

use crate::support::*;
use std::sync::Barrier;
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, ContainerHandle, Error, LogSink, Manager};

/// Builds a container that runs these systems back to back, and logs nothing.
fn running<M>(
    systems: impl IntoSystems<M>,
) -> impl FnOnce(ContainerBuilder) -> Result<Container, Error> {
    |builder| {
        let mut sim = builder
            .pass_interval(Duration::ZERO)
            .log_sink(LogSink::none())
            .build()?;
        sim.add_systems(systems)?;
        Ok(sim)
    }
}

fn by_hand(manager: &Manager, name: &str) -> (Container, Journal) {
    journaled_with(Container::builder().manager(manager).named(name))
}

fn names(manager: &Manager) -> Vec<String> {
    manager
        .containers()
        .iter()
        .map(|container| container.name().to_owned())
        .collect()
}

#[test]
fn a_manager_gets_or_creates_containers_by_name_and_lists_them() {
    without_hanging(|| {
        let manager = Manager::new();
        assert!(manager.get("town").is_none());
        manager.get_or_create("town", running(idle))?;
        manager.get_or_create("farm", running(idle))?;
        let again = manager.get_or_create("town", |_| panic!("it exists"))?;
        assert_eq!(again.name(), "town");
        assert!(again.status().is_running);
        assert_eq!(names(&manager), ["farm", "town"]);
        Ok(())
    });
}

#[test]
fn a_container_without_a_name_gets_a_uuid() {
    without_hanging(|| {
        let manager = Manager::new();
        let threaded = manager.create(running(idle))?;
        let by_hand = Container::builder().manager(&manager).build()?;
        assert_uuid(threaded.name());
        assert_uuid(by_hand.name());
        assert_eq!(names(&manager).len(), 2);
        Ok(())
    });
}

#[test]
fn threads_that_create_one_name_at_once_get_the_same_container() {
    without_hanging(|| {
        let (manager, journal, all_setting_up) =
            (Manager::new(), Journal::default(), Barrier::new(4));
        let create = || {
            manager.get_or_create("farm", |builder| {
                all_setting_up.wait();
                running(journal.with_hooks("a", stop_in_pass(0)))(builder)
            })
        };
        let handles = std::thread::scope(|scope| {
            [(); 4]
                .map(|()| scope.spawn(create))
                .map(|thread| thread.join().unwrap().unwrap())
        });
        assert_eq!(
            handles
                .iter()
                .filter(|handle| handle.join().is_ok())
                .count(),
            1
        );
        assert_eq!(journal.take(), ["init a", "shutdown a"]);
        Ok(())
    });
}

#[test]
fn a_failed_or_mistaken_set_up_lists_nothing() {
    let manager = Manager::new();
    assert_error(
        manager.get_or_create("farm", running(idle.named(""))),
        &["empty handle"],
    );
    assert_error(
        manager.get_or_create("", running(idle)),
        &["cannot be empty"],
    );
    let foreign = manager.get_or_create("farm", |_| Container::builder().named("farm").build());
    assert_error(foreign, &["given builder"]);
    assert_eq!(names(&manager), NOTHING);
}

#[test]
fn a_container_run_by_hand_holds_its_name_until_it_is_dropped() {
    let manager = Manager::new();
    let farm = by_hand(&manager, "farm");
    assert_error(
        Container::builder().manager(&manager).named("farm").build(),
        &["`farm` already"],
    );
    assert_eq!(names(&manager), ["farm"]);
    drop(farm);
    assert_eq!(names(&manager), NOTHING);
}

#[test]
fn a_removed_container_stops_and_frees_its_name() {
    without_hanging(|| {
        let manager = Manager::new();
        manager.get_or_create("farm", running(idle))?;
        let old = manager.remove("farm").unwrap();
        let new = manager.get_or_create("farm", running(idle))?;
        assert!(old.join()?.error.is_none());
        assert!(new.status().is_running);
        assert_eq!(names(&manager), ["farm"]);
        Ok(())
    });
}

#[test]
fn messages_are_routed_by_container_from_the_manager_a_handle_or_a_system() -> TestResult {
    let manager = Manager::new();
    let ((mut farm, at_farm), (mut town, at_town)) =
        (by_hand(&manager, "farm"), by_hand(&manager, "town"));
    town.add_system(at_town.reader("a"))?;
    farm.add_system(at_farm.reader("a"))?;
    farm.add_system(once(|control| {
        control.send(letter_to("town", "a", 3)).unwrap()
    }))?;
    manager.send(letter_to("town", "a", 1))?;
    farm.send(letter_to("town", "a", 2))?;
    farm.run(2)?;
    assert_eq!(at_farm.take(), NOTHING);
    assert_eq!(
        at_town.after_pass(&mut town),
        ["a got 1", "a got 2", "a got 3"]
    );

    assert_error(
        manager.send(letter("a", 0)),
        &["`destination.container`", "missing"],
    );
    assert_error(
        manager.send(letter_to("moon", "a", 0)),
        &["no container `moon`"],
    );
    assert_error(farm.send(letter_to("town", "b", 0)), &["`town`", "`b`"]);
    Ok(())
}

#[test]
fn a_message_whose_target_stops_before_the_stage_ends_is_dropped_with_a_warning() -> TestResult {
    let manager = Manager::new();
    let ((mut farm, journal), (mut town, _)) =
        (by_hand(&manager, "farm"), by_hand(&manager, "town"));
    town.add_system(journal.reader("a"))?;
    farm.add_system(once(move |control| {
        control.send(letter_to("town", "a", 1)).unwrap();
        drop(town);
    }))?;
    assert_eq!(
        journal.after_pass(&mut farm),
        ["[warning] a message was dropped: container `town` is stopped"]
    );
    Ok(())
}

#[test]
fn shutdown_stops_the_threaded_containers_and_is_idempotent_and_final() {
    without_hanging(|| {
        let manager = Manager::new();
        let created = manager.create(running(idle))?;
        let started = by_hand(&manager, "started").0.start()?;
        let (mut unthreaded, _) = by_hand(&manager, "unthreaded");
        for _ in 0..2 {
            manager.shutdown();
            assert!(manager.is_shut_down());
            assert!(created.status().is_stopped && started.status().is_stopped);
        }
        assert_error(manager.create(|_| panic!("too late")), &["shut down"]);
        assert_error(
            Container::builder().manager(&manager).build(),
            &["shut down"],
        );

        unthreaded.update()?;
        let too_late = unthreaded.start()?;
        too_late.wait()?;
        assert_eq!(too_late.status().passes, 1);
        Ok(())
    });
}

#[test]
fn a_container_set_up_while_the_manager_shuts_down_never_runs() {
    without_hanging(|| {
        let (manager, journal) = (Manager::new(), Journal::default());
        let created = manager.create(|builder| {
            manager.shutdown();
            running(journal.system("a"))(builder)
        });
        assert_error(created, &["shut down"]);
        assert_eq!(journal.take(), NOTHING);
        Ok(())
    });
}

#[test]
fn dropping_the_last_clone_of_a_manager_shuts_it_down() {
    without_hanging(|| {
        let manager = Manager::new();
        let farm = manager.clone().create(running(idle))?;
        farm.defer(|_| {})?;
        drop(manager);
        assert!(farm.status().is_stopped);
        Ok(())
    });
}

#[test]
fn a_system_can_shut_its_own_manager_down() {
    without_hanging(|| {
        let manager = Manager::new();
        manager.create(running(idle))?;
        let inside = manager.clone();
        let closer = manager.create(running(move || inside.shutdown()))?;
        manager.wait()?;
        assert_eq!(closer.status().passes, 1);
        assert!(closer.join()?.error.is_none());
        Ok(())
    });
}

/// Checks that `failing` ends with an error, and takes the manager and another container with it.
fn assert_stops_manager(failing: fn(&Manager) -> Result<ContainerHandle, Error>) {
    without_hanging(move || {
        let manager = Manager::new();
        let bystander = manager.create(running(idle))?;
        assert!(failing(&manager)?.join()?.error.is_some());
        assert!(manager.is_shut_down());
        assert!(bystander.join()?.error.is_none());
        Ok(())
    });
}

#[test]
fn an_error_in_a_pass_stops_the_manager() {
    assert_stops_manager(|manager| manager.create(running(fail::<World>)));
}

#[test]
fn an_error_in_a_shutdown_stops_the_manager_whether_or_not_a_pass_was_running() {
    assert_stops_manager(|manager| manager.create(running(stop_in_pass(0).on_shutdown(fail))));
    assert_stops_manager(|manager| {
        let (mut sim, _) = by_hand(manager, "idle");
        sim.add_system(idle.on_shutdown(fail))?;
        sim.init()?;
        sim.handle().stop();
        sim.start()
    });
}

#[test]
fn containers_that_message_each_other_and_themselves_do_not_deadlock() {
    const RALLY: u64 = 200;
    /// Each count goes to the player itself, which passes the next to its opponent.
    fn player(opponent: &'static str) -> impl FnMut(Inbox, Control) -> Result<(), Error> {
        move |mut inbox, mut control| {
            inbox.try_for_each(|message| match message["body"].as_u64().unwrap() {
                RALLY => {
                    control.stop();
                    Ok(())
                }
                count if count % 2 == 0 => control.send(letter("player", count + 1)),
                count => control.send(letter_to(opponent, "player", count + 1)),
            })
        }
    }
    without_hanging(|| {
        let manager = Manager::new();
        let ping = manager.get_or_create("ping", running(player("pong").named("player")))?;
        manager.get_or_create("pong", running(player("ping").named("player")))?;
        ping.send(letter("player", 0))?;
        assert!(ping.join()?.error.is_none());
        assert!(
            !manager.is_shut_down(),
            "a stop without an error leaves the others running"
        );
        Ok(())
    });
}
