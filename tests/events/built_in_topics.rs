//! The topics that the engine publishes.

use crate::support::*;
use weft_ecs::prelude::*;

/// A container after its first pass, and the name and payload of each topic that matches from then on.
fn listening<T: Clone + Send + 'static>(pattern: &str) -> (Container, Notes<(String, T)>) {
    let (mut sim, notes) = (serial(), Notes::new());
    sim.update().unwrap();
    let heard = notes.clone();
    let handler = Handler::topic(pattern, move |_, topic| {
        heard.push((
            topic.name().to_owned(),
            topic.payload::<T>().unwrap().clone(),
        ));
    });
    sim.world_mut().subscribe(handler).unwrap();
    (sim, notes)
}

fn lines(notes: &Notes<(String, String)>) -> Vec<String> {
    let line = |(name, payload): (String, String)| format!("{name} {payload}");
    notes.take().into_iter().map(line).collect()
}

#[test]
fn timing_gives_the_step_and_the_number_of_each_pass() -> TestResult {
    let (mut sim, notes) = listening::<Time>("timing");
    sim.update_by(SECOND)?;
    sim.update_by(3 * SECOND)?;
    let times = notes
        .take()
        .into_iter()
        .map(|(_, time)| (time.pass(), time.delta()));
    assert_eq!(Vec::from_iter(times), [(1, SECOND), (2, 3 * SECOND)]);
    Ok(())
}

#[test]
fn timing_comes_before_the_first_stage_and_after_the_topics_that_waited() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.world_mut().subscribe(journal.on_topic("**"))?;
    sim.add_system(journal.noting("stage"))?;
    sim.world_mut().spawn(());
    assert_eq!(
        journal.after_pass(&mut sim),
        ["system/added", "entity/created", "timing", "stage"]
    );
    Ok(())
}

#[test]
fn every_way_of_spawning_and_despawning_is_published_with_the_entity() -> TestResult {
    let (mut sim, notes) = listening::<Entity>("entity/*");
    let world = sim.world_mut();
    let mut entities = vec![world.spawn(()), world.get_or_spawn("named")?];
    entities.extend(world.spawn_batch([A(0), A(1)]));
    entities.push(world.spawn_prefab(&Prefab::new().with(A(2)).with(Flag(0)), ()));
    world.get_or_spawn("named")?;
    apply(&mut sim, |commands| {
        commands.spawn(B(0));
        commands.spawn_batch([B(1)]);
    })?;
    entities.extend(sim.world().query_filtered::<Entity, With<B>>());
    let each_as = |name: &str| Vec::from_iter(entities.iter().map(|&e| (name.to_owned(), e)));
    assert_eq!(entities.len(), 7);
    assert_eq!(notes.take(), each_as("entity/created"));

    sim.world_mut().despawn(entities[0]);
    sim.world_mut().despawn_by_handle("named");
    let all = entities.clone();
    apply(&mut sim, |commands| {
        all.into_iter().for_each(|entity| commands.despawn(entity))
    })?;
    assert_eq!(notes.take(), each_as("entity/destroyed"));
    Ok(())
}

#[test]
fn an_entity_is_published_as_created_before_its_handlers_run_and_as_destroyed_after() -> TestResult
{
    let (mut world, journal) = (World::new(), Journal::default());
    journal.follow::<A>(&mut world, debug)?;
    world.subscribe(journal.on_topic("entity/*"))?;
    world.subscribe(Handler::added::<A>(|world, entity| {
        _ = world.despawn(entity)
    }))?;
    world.spawn(A(0));
    assert_eq!(
        journal.take(),
        [
            "entity/created",
            "added A(0)",
            "removing A(0)",
            "entity/destroyed"
        ]
    );
    Ok(())
}

#[test]
fn systems_that_come_go_or_are_replaced_are_published_by_handle() -> TestResult {
    let (mut sim, notes) = listening::<String>("system/*");
    sim.add_system((|| {}).named("a"))?;
    sim.add_system((|| {}).named("a"))?;
    sim.remove_system("unknown")?;
    assert_eq!(
        lines(&notes),
        ["system/added a", "system/removed a", "system/added a"]
    );

    sim.add_system(once(|control| {
        control.remove_system("a");
        control.add_system((|| {}).named("b"));
    }))?;
    sim.update()?;
    assert_eq!(
        lines(&notes),
        ["system/added once", "system/removed a", "system/added b"]
    );
    Ok(())
}

#[test]
fn services_that_come_and_go_are_published_by_name() -> TestResult {
    struct Archive;
    impl Service for Archive {}

    let (mut sim, notes) = listening::<String>("service/*");
    sim.add_service(Archive)?;
    assert!(sim.add_service(Archive).is_err());
    sim.remove_service::<Archive>()?;
    sim.remove_service::<Archive>()?;
    assert_eq!(
        lines(&notes),
        ["service/added Archive", "service/removed Archive"]
    );
    Ok(())
}

#[test]
fn a_built_in_topic_that_nobody_listens_to_is_not_even_kept() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.world_mut()
        .subscribe(journal.on_topic("entity/destroyed"))?;
    sim.world_mut().spawn(());
    sim.add_system(|| {})?;
    sim.world_mut().subscribe(journal.on_topic("**"))?;
    assert_eq!(journal.after_pass(&mut sim), ["timing"]);
    Ok(())
}
