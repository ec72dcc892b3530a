//! Systems that need other systems, or services.

use crate::support::*;
use weft_ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

fn heal(mut query: Query<&mut Health>) {
    query.iter_mut().for_each(|health| health.0 += 1);
}

/// The public methods of `heal`.
#[derive(SystemParam)]
#[system_param(requires = heal)]
struct Healer<'w> {
    patients: Query<'w, &'static mut Health>,
}

impl Healer<'_> {
    fn double_all(&mut self) {
        self.patients.iter_mut().for_each(|health| health.0 *= 2);
    }
}

fn potion(mut healer: Healer) {
    healer.double_all();
}

struct Tally(u32);

impl Service for Tally {}

fn count(mut tally: ServiceMut<Tally>) {
    tally.0 += 1;
}

#[test]
fn a_system_calls_anothers_methods_and_takes_on_their_access() -> TestResult {
    let (mut sim, _) = journaled();
    let patient = sim.world_mut().spawn(Health(2));
    sim.add_systems((heal, potion))?;
    assert_eq!(sim.plan()?.stage_of("potion"), Some(1));
    sim.update()?;
    assert_eq!(sim.world().get::<Health>(patient).unwrap().0, 6);
    Ok(())
}

#[test]
fn a_missing_system_is_an_error_that_names_both_before_anything_runs() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_systems((journal.system("first"), potion))?;
    assert_error(sim.update(), &["`potion`", "system `heal`"]);
    let events = journal.take();
    assert!(
        matches!(&events[..], [only] if only.starts_with("[error]")),
        "{events:?}"
    );

    sim.add_system(heal)?;
    assert_eq!(journal.after_pass(&mut sim), ["init first", "first"]);
    Ok(())
}

#[test]
fn a_missing_service_is_an_error_that_names_both_before_anything_runs() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_systems((journal.system("first"), count))?;
    assert_error(sim.update(), &["`count`", "service `Tally`"]);
    assert!(
        journal
            .take()
            .iter()
            .all(|event| event.starts_with("[error]"))
    );

    sim.add_service(Tally(0))?;
    assert_eq!(journal.after_pass(&mut sim), ["init first", "first"]);
    Ok(())
}

#[test]
fn a_dependency_that_is_removed_later_fails_the_next_pass() -> TestResult {
    let (mut sim, _) = journaled();
    sim.add_service(Tally(0))?;
    sim.add_systems((heal, potion, count))?;
    sim.update()?;
    sim.remove_service::<Tally>()?;
    assert_error(sim.update(), &["`count`", "`Tally`"]);
    sim.remove_system("count")?;
    sim.remove_system("heal")?;
    assert_error(sim.update(), &["`potion`", "`heal`"]);
    assert_eq!(sim.passes(), 1);
    Ok(())
}

#[test]
fn a_reader_of_a_service_is_planned_after_its_writer() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    sim.add_service(Tally(10))?;
    sim.add_system(count)?;
    let reader = sim.add_system(move |tally: ServiceRef<Tally>| seen.note(tally.0))?;
    assert_eq!(sim.plan()?.stage_of(&reader), Some(1));
    assert_eq!(journal.after_pass(&mut sim), ["11"]);
    Ok(())
}
