//! A small simulation whose checkpoint has every kind of record.
//!
//! `tests/fixtures/farm-v1.weft` was saved from it, so its names, types and systems must not change.

use crate::common::quiet;
use crate::support::{Age, Heat, Mark, SECOND, Seen, prepare};
use rand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::Arc;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Error, SavedState};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    Rest,
    Follow { leader: Entity, gap: f32 },
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(transient)]
pub struct Scratch(pub u32);

#[derive(Default)]
struct Buffer;

struct Ledger {
    entries: Vec<u64>,
}

impl System for Ledger {
    type Params<'w> = (Time, ResMut<'w, Seen>);

    fn update(&mut self, (time, mut seen): Self::Params<'_>) -> SystemResult {
        self.entries.push(time.pass());
        seen.note(format_args!(
            "ledger {:?} after {:?}",
            self.entries,
            time.delta()
        ));
        Ok(())
    }

    fn saved(&mut self) -> Option<SavedState<'_>> {
        Some(SavedState::new(&mut self.entries))
    }
}

fn grow(age: &mut Age) {
    age.0 = age.0.wrapping_add(1);
}

fn count(
    mut runs: Local<u32>,
    _: Local<Buffer>,
    mut random: Random,
    mut commands: Commands,
    mut seen: ResMut<Seen>,
) {
    *runs = runs.wrapping_add(1);
    commands.despawn(Entity::PLACEHOLDER);
    seen.note(format_args!("run {} drew {}", *runs, random.next_u32()));
}

fn read(mut events: EventReader<i16>, mut inbox: Inbox, mut seen: ResMut<Seen>) {
    events
        .next()
        .into_iter()
        .for_each(|event| seen.note(format_args!("event {event}")));
    inbox
        .next()
        .into_iter()
        .for_each(|message| seen.note(format_args!("message {}", message["text"])));
}

fn watch(
    heats: Query<&Heat, Changed<Heat>>,
    marks: Query<&Mark, Added<Mark>>,
    removed: Removed<Heat>,
    transitions: Transitions,
    mut seen: ResMut<Seen>,
) {
    heats
        .iter()
        .for_each(|heat| seen.note(format_args!("changed {heat:?}")));
    marks
        .iter()
        .for_each(|mark| seen.note(format_args!("added {mark:?}")));
    removed.for_each(|entity| seen.note(format_args!("cooled {entity}")));
    for change in transitions {
        seen.note(format_args!(
            "{} {} {}",
            change.aspect, change.entity, change.has_entered
        ));
    }
}

/// The code, with no state: what a program has before it loads.
pub fn empty() -> Container {
    let mut sim = quiet().threads(1).build().unwrap();
    add_code(&mut sim).unwrap();
    sim
}

fn add_code(sim: &mut Container) -> Result<(), Error> {
    prepare(sim)?;
    let world = sim.world_mut();
    world.register::<Plan>();
    world.register::<Scratch>();
    world.register_transient::<Buffer>();
    world.subscribe(Handler::topic("gate", |world, topic| {
        let payload = topic.payload::<bool>();
        world
            .resource_mut::<Seen>()
            .map(|seen| seen.note(format_args!("gate {payload:?}")))
    }))?;
    let ring = |name: &'static str| move |mut seen: ResMut<Seen>| seen.note(format_args!("{name}"));
    sim.add_systems((
        each(grow).named("grow"),
        Ledger {
            entries: Vec::new(),
        }
        .named("ledger"),
        count
            .named("count")
            .on_timer("bell", ring("bell"))
            .on_timer("alarm", ring("alarm")),
        read.named("read"),
        watch
            .named("watch")
            .watch("marked", Aspect::new().all_of::<Mark>()),
    ))?;
    Ok(())
}

/// The simulation after three passes and some edits.
pub fn under_way() -> Container {
    let mut sim = quiet()
        .threads(1)
        .seed(2_024)
        .clock(Clock::Fixed(SECOND))
        .build()
        .unwrap();
    add_code(&mut sim).unwrap();
    add_state(&mut sim).unwrap();
    sim
}

fn add_state(sim: &mut Container) -> Result<(), Error> {
    sim.set_interval("ledger", 2 * SECOND)?;
    sim.timers("count")?
        .add(Timer::repeating("bell", 2 * SECOND))?;
    sim.timers("count")?.add(Timer::once("alarm", 5 * SECOND))?;
    let world = sim.world_mut();
    let herd = world
        .spawn_batch((0..6).map(|n| (Age(10 * n), Heat(n))))
        .to_vec();
    world.insert(herd[4], Mark(4))?;
    (1..=5).for_each(|event: i16| world.send_event(-event));
    sim.run(3)?;

    sim.send(json!({"destination": {"system": "read"}, "text": "hay"}))?;
    let world = sim.world_mut();
    world.despawn(herd[0]);
    let leader = world.spawn((Plan::Rest, Scratch(9)));
    world.set_handle(leader, "leader")?;
    world.spawn((Plan::Follow { leader, gap: 0.1 }, Scratch(9)));
    let passer_by = world.spawn(Plan::Rest);
    world.spawn(());
    world.despawn(passer_by);
    world.despawn(herd[2]);
    world.insert(herd[1], Mark(1))?;
    world.get_mut::<Heat>(herd[3]).unwrap().0 = 33;
    world.insert_resource(u128::MAX);
    world.insert_resource(Seen::default());
    world.insert_shared("map", Arc::<[u8]>::from([1, 2, 255]));
    world.defer_topics(true);
    world.publish("gate", true);
    Ok(())
}
