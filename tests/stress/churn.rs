//! A million passes of births and deaths, in flat memory.

use crate::common::{TestResult, quiet, serial};
use crate::support::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::serde_json::json;
use weft_ecs::{Clock, ContainerBuilder, Dispatch, Error, SystemConfig};

/// Every rhythm below divides it, so the same things are held at each multiple.
const PERIOD: u64 = 600;
const STEP: Duration = Duration::from_millis(1);

/// The passes that an entity has left.
#[derive(Component, Serialize, Deserialize)]
#[component(tracked)]
struct Life(u8);

#[derive(Component, Serialize, Deserialize)]
#[component(sparse)]
struct Old;

#[derive(Serialize, Deserialize)]
struct Died(Entity);

/// Nobody reads it.
struct Unheard;

/// The same number of deaths, as each way of hearing of them has counted it.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Tally {
    events: u64,
    removals: u64,
    transitions: u64,
    handled: u64,
    topics: u64,
    added: u64,
    messages: u64,
}

/// A recorder that spawns `litter` entities in one pass of `every`.
fn breeder(litter: u64, every: u64) -> SystemConfig {
    (move |time: Time, mut commands: Commands| {
        for life in (1..=litter).filter(|_| time.pass().is_multiple_of(every)) {
            commands.spawn(Life(life as u8 % 5));
        }
    })
    .named(format!("breed {litter}"))
}

/// Gives each new entity a handle that was never used before.
fn christen(time: Time, mut commands: Commands) {
    let (child, handle) = (commands.spawn(Life(3)), format!("{:09}", time.pass()));
    commands.queue(move |world: &mut World| world.set_handle(child, &handle));
}

fn age(
    entity: Entity,
    life: &mut Life,
    mut commands: RowCommands,
    mut deaths: RowEventWriter<Died>,
    mut unheard: RowEventWriter<Unheard>,
) {
    match life.0 {
        0 => {
            commands.despawn(entity);
            deaths.send(Died(entity));
            unheard.send(Unheard);
        }
        1 => commands.insert(entity, Old),
        2 => commands.insert(entity, Number(0)),
        _ => {}
    }
    life.0 = life.0.saturating_sub(1);
}

fn greet(born: Query<(), Added<Life>>, mut tally: ResMut<Tally>, mut c: Control) -> TestResult {
    tally.added += born.len() as u64;
    c.send(json!({"destination": {"system": "audit"}}))
}

fn audit(
    deaths: EventReader<Died>,
    removed: Removed<Life>,
    transitions: Transitions,
    inbox: Inbox,
    mut tally: ResMut<Tally>,
) {
    tally.events += deaths.count() as u64;
    tally.removals += removed.count() as u64;
    tally.transitions += transitions.filter(|change| !change.has_entered).count() as u64;
    tally.messages += inbox.count() as u64;
}

fn model(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.clock(Clock::Fixed(STEP)).build()?;
    let world = sim.world_mut();
    world.register_saved::<Tally>("Tally")?;
    world.register_saved::<Died>("Died")?;
    world.insert_resource(Tally::default());
    world.subscribe(Handler::removing::<Life>(|world, _| {
        world.resource_mut().map(|t: &mut Tally| t.handled += 1)
    }))?;
    world.subscribe(Handler::topic("entity/destroyed", |world, _| {
        world.resource_mut().map(|t: &mut Tally| t.topics += 1)
    }))?;
    let breeders = (breeder(0, 1), breeder(2, 3), breeder(40, 50), christen);
    let slow_reader = audit
        .interval(100 * STEP)
        .watch("alive", Aspect::new().all_of::<Life>());
    sim.add_systems((breeders, greet, each(age), slow_reader).chain())?;
    assert_eq!(sim.plan()?.stages()[0].systems().len(), 4);
    Ok(sim)
}

fn assert_all_counted(sim: &Container) {
    let (passes, tally) = (sim.passes(), sim.world().resource::<Tally>().unwrap());
    let born = passes + 2 * passes / 3 + 40 * passes / 50;
    let died = born - sim.world().len() as u64;
    assert!(born - died < 10, "{born} born and {died} dead");
    assert_eq!((tally.added, tally.messages), (born, passes));
    let deaths = [
        tally.events,
        tally.removals,
        tally.transitions,
        tally.handled,
        tally.topics,
    ];
    assert_eq!(deaths, [died; 5]);
}

/// How many more bytes this thread holds after `work` than before.
fn growth(work: impl FnOnce() -> TestResult) -> i64 {
    allocation_counter::measure(|| work().unwrap()).bytes_current
}

#[test]
fn a_million_passes_of_churn_hold_no_more_memory_than_the_first_few() -> TestResult {
    let mut sim = model(quiet().dispatch(Dispatch::Inline))?;
    sim.run(4 * PERIOD)?;
    let passes = size(6_000_u64, 1_000_000).next_multiple_of(PERIOD);
    let grown = growth(|| sim.run(passes));
    println!("{passes} passes left {grown} more bytes");
    // The table of handles may double once more, since its hashes are seeded at random.
    assert!(grown < 1_024, "{grown} more bytes");
    assert_all_counted(&sim);
    let highest = sim.world_mut().spawn_batch([(); 100]).iter();
    assert!(highest.map(|entity| entity.index()).max() < Some(200));
    Ok(())
}

#[test]
fn churn_is_the_same_on_any_threads() {
    same_on(3, |builder| {
        let mut sim = model(builder)?;
        sim.run(size(2, 50) * PERIOD)?;
        assert_all_counted(&sim);
        sim.digest()
    });
}

#[test]
fn a_reader_that_never_runs_holds_its_events_until_it_is_removed() -> TestResult {
    let mut sim = model(quiet().dispatch(Dispatch::Inline))?;
    let sleeper = |_: EventReader<Died>, _: Removed<Life>| {};
    let sleeper = sim.add_system(sleeper.run_if(|| false))?;
    sim.run(PERIOD)?;
    sim.world_mut().shrink_to_fit();
    let held = growth(|| sim.run(5 * PERIOD));
    assert!(held > 5 * PERIOD as i64 * 2 * 16, "{held} more bytes");

    let freed = -growth(|| {
        sim.remove_system(sleeper)?;
        sim.run(PERIOD)?;
        sim.world_mut().shrink_to_fit();
        Ok(())
    });
    assert!(freed >= held, "{freed} of {held} bytes");
    assert_all_counted(&sim);
    Ok(())
}

#[test]
fn systems_handlers_and_timers_that_come_and_go_leave_nothing_behind() -> TestResult {
    let mut sim = serial();
    sim.add_system(|_: Query<&mut Life>| {})?;
    let mut come_and_go = |rounds: std::ops::Range<u32>| {
        rounds.into_iter().try_for_each(|round| {
            let name = format!("{round:09}");
            let system = (|_: Inbox, _: EventReader<Died>, _: Removed<Life>, _: Transitions| {})
                .named(&name)
                .in_set(format!("set {name}").as_str())
                .watch(&name, Aspect::new().all_of::<Old>())
                .timer(Timer::repeating(&name, STEP))
                .on_timer(&name, || {});
            sim.add_system(system)?;
            let handler = Handler::topic(&name, |_, _| {}).owner(&name);
            sim.world_mut().subscribe(handler)?;
            sim.update()?;
            sim.send(json!({"destination": {"system": name}}))?;
            sim.remove_system(&name).map(|was_there| assert!(was_there))
        })
    };
    come_and_go(0..50)?;
    let grown = growth(|| come_and_go(50..size(500, 20_000)));
    assert!(grown < 1_024, "{grown} more bytes");
    Ok(())
}
