//! A manager lists one container per name, and its shutdown misses none (rules 1 and 5).

use crate::callers::{Container, Failure, Manager};
use crate::explore::{Journal, explore, explore_within, race};

/// Sets up a container that notes `name` in each pass.
fn noting(journal: &Journal, name: &'static str) -> impl FnOnce(Container) -> Container + use<> {
    let journal = journal.clone();
    move |new| new.on_pass(move |_| journal.note(name))
}

#[test]
fn a_container_created_during_shutdown_is_stopped_or_refused() {
    let outcomes = explore_within(3, || {
        let (manager, journal) = (Manager::new(), Journal::default());
        let (creator, set_up) = (manager.clone(), noting(&journal, "ran"));
        let (created, ()) = race(
            move || creator.get_or_create("a", set_up),
            || manager.shutdown(),
        );
        let has_ended = created.map(|handle| handle.hub.signal.has_ended());
        (has_ended, journal.read())
    });
    let expected = [
        (Ok(true), "".into()),
        (Ok(true), "ran".into()),
        (Err(Failure::ManagerShutDown), "".into()),
    ];
    assert_eq!(outcomes, expected);
}

#[test]
fn two_creators_of_one_name_get_one_container_and_the_other_never_runs() {
    let ran = explore_within(2, || {
        let (manager, journal) = (Manager::new(), Journal::default());
        let (other, set_up) = (manager.clone(), noting(&journal, "first"));
        let (first, second) = race(
            move || other.get_or_create("a", set_up).unwrap(),
            || manager.get_or_create("a", noting(&journal, "second")),
        );
        assert!(first.is_same(&second.unwrap()));
        manager.shutdown();
        let ran = journal.read();
        assert_eq!(first.join().unwrap().passes, usize::from(!ran.is_empty()));
        ran
    });
    assert_eq!(ran, ["", "first", "second"]);
}

#[test]
fn a_container_may_shut_down_its_own_manager() {
    let passes = explore(|| {
        let manager = Manager::new();
        let inner = manager.clone();
        let created = manager.get_or_create("a", |new| new.on_pass(move |_| inner.shutdown()));
        created.unwrap().join().unwrap().passes
    });
    assert_eq!(passes, [1]);
}
