//! What a checkpoint holds of time and of systems.

use crate::common::{idle, quiet};
use crate::support::*;
use rand::Rng;
use serde_json::{Value, json};
use weft_ecs::prelude::*;
use weft_ecs::{Clock, ManualClock, SavedState};

fn add<M>(sim: &mut Container, systems: impl IntoSystems<M>) -> SystemResult {
    Ok(sim.add_systems(systems).map(drop)?)
}

fn passes(count: u64) -> impl Fn(&mut Container) -> SystemResult {
    move |sim| Ok(sim.run(count)?)
}

fn passes_of_a_second(count: u64) -> impl Fn(&mut Container) -> SystemResult {
    move |sim| {
        sim.set_clock(Clock::Fixed(SECOND));
        Ok(sim.run(count)?)
    }
}

fn note_time(time: Time, mut seen: ResMut<Seen>) {
    seen.note((time.pass(), time.elapsed(), time.delta()));
}

fn draw(mut random: Random, mut seen: ResMut<Seen>) {
    seen.note(random.next_u64());
}

#[test]
fn the_pass_number_the_time_and_a_fixed_clock_go_on() {
    let found = resumed(
        |sim| add(sim, note_time),
        passes_of_a_second(3),
        |sim| (sim.passes(), sim.world().time().elapsed(), seen_in(sim, 1)),
    );
    assert_eq!(found, (3, 3 * SECOND, vec!["(3, 4s, 1s)".into()]));
}

#[test]
fn rolling_back_undoes_the_choice_of_a_clock() {
    let seen = resumed(
        |sim| add(sim, note_time),
        passes(1),
        |sim| {
            let seen = seen_in(sim, 1);
            sim.set_clock(Clock::Fixed(SECOND));
            seen
        },
    );
    assert_eq!(seen, ["(1, 33.333334ms, 16.666667ms)"]);
}

#[test]
fn a_manual_clock_stays_and_counts_from_the_load() -> SystemResult {
    let clock = ManualClock::new();
    let mut sim = quiet().clock(clock.clone()).build()?;
    prepare(&mut sim)?;
    sim.add_system(note_time)?;
    clock.advance(5 * SECOND);
    sim.update()?;
    let bytes = checkpoint(&mut sim);

    clock.advance(100 * SECOND);
    sim.load_from(&*bytes)?;
    clock.advance(2 * SECOND);
    assert_eq!(seen_in(&mut sim, 1), ["(1, 7s, 2s)"]);
    Ok(())
}

#[test]
fn the_seed_and_each_systems_stream_go_on() {
    let seen = resumed(
        |sim| add(sim, (draw, draw)),
        passes(2),
        |sim| seen_in(sim, 1),
    );
    assert_ne!(seen[0], seen[1]);
}

#[test]
fn a_system_keeps_its_stream_in_a_program_that_never_had_a_removed_one() -> SystemResult {
    let mut original = built(|sim| add(sim, (idle("gone"), draw)));
    original.remove_system("gone")?;
    let mut fresh = built(|sim| add(sim, draw));
    fresh.load_from(&*checkpoint(&mut original))?;
    assert_eq!(seen_in(&mut fresh, 2), seen_in(&mut original, 2));
    Ok(())
}

#[test]
fn a_system_added_after_a_load_gets_the_stream_that_it_would_have_got() {
    let begin = |sim: &mut Container| {
        sim.add_system(idle("gone"))?;
        Ok(sim.remove_system("gone").map(drop)?)
    };
    let seen = resumed(nothing, begin, |sim| {
        let handle = sim.add_system(draw).unwrap();
        let seen = seen_in(sim, 1);
        sim.remove_system(handle).unwrap();
        seen
    });
    assert_eq!(seen.len(), 1);
}

#[test]
fn an_interval_keeps_its_length_its_phase_and_its_last_update() {
    let begin = |sim: &mut Container| {
        sim.set_interval("note_time", 3 * SECOND)?;
        passes_of_a_second(4)(sim)
    };
    let seen = resumed(|sim| add(sim, note_time), begin, |sim| seen_in(sim, 6));
    assert_eq!(seen, ["(5, 6s, 3s)", "(8, 9s, 3s)"]);
}

#[test]
fn timers_keep_their_time_and_those_that_have_fired_stay_gone() {
    let set_up = |sim: &mut Container| {
        let mut system = idle("owner")
            .timer(Timer::once("early", SECOND))
            .timer(Timer::repeating("often", 3 * SECOND));
        for name in ["early", "often", "late"] {
            system = system.on_timer(name, move |time: Time, mut seen: ResMut<Seen>| {
                seen.note(format_args!("{name} {:?}", time.elapsed()));
            });
        }
        add(sim, system)
    };
    let begin = |sim: &mut Container| {
        passes_of_a_second(4)(sim)?;
        Ok(sim.timers("owner")?.add(Timer::once("late", 4 * SECOND))?)
    };
    let seen = resumed(set_up, begin, |sim| seen_in(sim, 6));
    assert_eq!(seen, ["often 6s", "late 8s", "often 9s"]);
}

#[test]
fn change_filters_see_exactly_what_they_had_not_seen() {
    fn watch(
        added: Query<&Heat, Added<Heat>>,
        changed: Query<&Heat, Changed<Heat>>,
        marks: Query<&Mark, Changed<Mark>>,
        mut seen: ResMut<Seen>,
    ) {
        added.iter().for_each(|heat| seen.note(("added", heat.0)));
        changed.iter().for_each(|heat| seen.note(heat));
        marks.iter().for_each(|mark| seen.note(mark));
    }
    let begin = |sim: &mut Container| {
        let all = (0..600).map(|number| (Heat(number), Mark(number)));
        let ids = sim.world_mut().spawn_batch(all).to_vec();
        sim.run(2)?;
        let world = sim.world_mut();
        world.get_mut::<Heat>(ids[300]).unwrap().0 = 1_000;
        world.get_mut::<Mark>(ids[599]).unwrap().0 = 2_000;
        world.spawn(Heat(7));
        Ok(())
    };
    let seen = resumed(|sim| add(sim, watch), begin, |sim| seen_in(sim, 2));
    assert_eq!(
        seen,
        [r#"("added", 7)"#, "Heat(1000)", "Heat(7)", "Mark(2000)"]
    );
}

#[test]
fn unread_removals_and_transitions_wait_and_members_are_known() {
    fn watch(removed: Removed<Heat>, transitions: Transitions, mut seen: ResMut<Seen>) {
        removed.for_each(|entity| seen.note(entity));
        transitions.for_each(|change| seen.note((change.entity, change.has_entered)));
    }
    let set_up = |sim: &mut Container| add(sim, watch.watch("old", Aspect::new().all_of::<Age>()));
    let begin = |sim: &mut Container| {
        sim.world_mut().spawn((Age(0), Heat(0)));
        sim.update()?;
        let second = sim.world_mut().spawn((Age(1), Heat(1)));
        sim.world_mut().remove::<Heat>(second);
        Ok(())
    };
    let seen = resumed(set_up, begin, |sim| {
        let first = entities(sim.world())[0];
        sim.world_mut().despawn(first);
        seen_in(sim, 1)
    });
    assert_eq!(seen, ["1v1", "0v1", "(1v1, true)", "(0v1, false)"]);
}

#[test]
fn each_reader_goes_on_from_its_own_place() {
    let reader = |step: usize| {
        move |events: EventReader<u32>, mut seen: ResMut<Seen>| {
            seen.note((events.len(), events.take(step).last()));
        }
    };
    let begin = |sim: &mut Container| {
        (0..5_000_u32).for_each(|event| sim.world_mut().send_event(event));
        passes(2)(sim)
    };
    let set_up = |sim: &mut Container| add(sim, (reader(1), reader(2_000)));
    let seen = resumed(set_up, begin, |sim| {
        sim.world_mut().send_event(77_u32);
        seen_in(sim, 1)
    });
    assert_eq!(seen, ["(4999, Some(2))", "(1001, Some(77))"]);
}

#[test]
fn events_that_wait_for_their_first_reader_are_kept() -> SystemResult {
    let mut original = built(nothing);
    original.world_mut().send_event(5_u32);
    let mut fresh = built(nothing);
    fresh.load_from(&*checkpoint(&mut original))?;
    fresh.add_system(|mut events: EventReader<u32>, mut seen: ResMut<Seen>| {
        seen.note(events.next())
    })?;
    assert_eq!(seen_in(&mut fresh, 1), ["Some(5)"]);
    Ok(())
}

fn letter(number: u32) -> Value {
    json!({"destination": {"system": "read_one"}, "number": number})
}

fn read_one(mut inbox: Inbox, mut seen: ResMut<Seen>) {
    seen.note(inbox.next().and_then(|message| message["number"].as_u64()));
}

#[test]
fn unread_messages_are_kept_and_those_waiting_at_a_load_are_replaced() {
    let set_up = |sim: &mut Container| {
        sim.add_system(read_one)?;
        Ok((1..=2).try_for_each(|number| sim.send(letter(number)))?)
    };
    let begin = |sim: &mut Container| {
        sim.update()?;
        Ok(sim.send(letter(3))?)
    };
    let seen = resumed(set_up, begin, |sim| seen_in(sim, 3));
    assert_eq!(seen, ["Some(2)", "Some(3)", "None"]);
}

#[test]
fn loaded_messages_count_towards_the_mailbox_limit() -> SystemResult {
    let mut original = built(|sim| add(sim, read_one));
    original.send(letter(1))?;
    let mut fresh = quiet().mailbox_limit(1).build()?;
    prepare(&mut fresh)?;
    fresh.add_system(read_one)?;
    fresh.load_from(&*checkpoint(&mut original))?;
    assert!(fresh.send(letter(2)).is_err());
    fresh.update()?;
    Ok(fresh.send(letter(2))?)
}

#[test]
fn locals_are_kept_in_bodies_derived_parameters_conditions_and_callbacks() {
    #[derive(SystemParam)]
    struct Counter<'w> {
        runs: Local<'w, u8>,
    }
    fn count(mut own: Local<u32>, mut counter: Counter, mut seen: ResMut<Seen>) {
        *own += 10;
        *counter.runs += 1;
        seen.note((*own, *counter.runs));
    }
    fn every_third(mut calls: Local<u64>) -> bool {
        *calls += 1;
        calls.is_multiple_of(3)
    }
    fn ring(mut rings: Local<String>, mut seen: ResMut<Seen>) {
        rings.push('!');
        seen.note(rings.len());
    }
    let set_up = |sim: &mut Container| {
        let system = count
            .run_if(every_third)
            .timer(Timer::repeating("bell", SECOND));
        add(sim, system.on_timer("bell", ring))
    };
    let seen = resumed(set_up, passes_of_a_second(4), |sim| seen_in(sim, 2));
    assert_eq!(seen, ["2", "(20, 2)"]);
}

#[test]
fn a_struct_keeps_what_it_opts_to_save() {
    struct Totals(Vec<u64>);
    impl System for Totals {
        type Params<'w> = (Time, ResMut<'w, Seen>);

        fn update(&mut self, (time, mut seen): Self::Params<'_>) -> SystemResult {
            self.0.push(time.pass());
            seen.note(&self.0);
            Ok(())
        }

        fn saved(&mut self) -> Option<SavedState<'_>> {
            Some(SavedState::new(&mut self.0))
        }
    }
    let seen = resumed(
        |sim| add(sim, Totals(Vec::new())),
        passes(2),
        |sim| seen_in(sim, 1),
    );
    assert_eq!(seen, ["[0, 1, 2]"]);
}

#[test]
fn the_count_of_skipped_commands_goes_on() {
    fn miss(mut commands: Commands) {
        commands.despawn(Entity::PLACEHOLDER);
    }
    let skipped = resumed(
        |sim| add(sim, miss),
        passes(2),
        |sim| {
            sim.update().unwrap();
            sim.skipped_commands("miss")
        },
    );
    assert_eq!(skipped, Some(3));
}

#[test]
fn a_checkpoint_from_just_after_a_failed_pass_goes_on_as_usual() {
    fn fail_first(time: Time, mut commands: Commands, mut seen: ResMut<Seen>) {
        seen.note(commands.spawn(Age(0)));
        assert!(time.pass() > 0, "the first pass fails");
    }
    let begin = |sim: &mut Container| {
        assert!(sim.update().is_err());
        Ok(())
    };
    let seen = resumed(|sim| add(sim, fail_first), begin, |sim| seen_in(sim, 1));
    assert_eq!(seen, ["1v1"]);
}
