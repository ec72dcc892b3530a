use crate::support::*;
use rand::RngExt;
use std::collections::BTreeSet;
use std::time::Duration;
use weft_ecs::changes::*;
use weft_ecs::prelude::*;
use weft_ecs::schedules::*;
use weft_ecs::{Clock, Dispatch};

#[test]
fn nested_repeats_run_between_the_systems_around_them() -> TestResult {
    let mut sim = serial();
    let inner = repeat(2, noting("c")).named("inner");
    let outer = repeat(2, (noting("b"), inner, noting("d"))).named("outer");
    let handles = sim.add_systems((noting("a"), outer, noting("e")))?;
    assert_eq!(handles, ["a", "outer", "b", "inner", "c", "d", "e"]);
    sim.update()?;
    assert_eq!(notes(&mut sim), "a b c c d b c c d e");
    Ok(())
}

#[test]
fn members_share_stages_with_each_other_and_with_nothing_else() -> TestResult {
    let mut sim = serial();
    let members = (idle("b"), idle("c"), idle("d").after("b"));
    sim.add_systems((idle("a"), repeat(3, members), idle("e"), idle("f")))?;
    assert_eq!(stages(&mut sim), "a | repeat | b c | d | e f");
    Ok(())
}

#[test]
fn an_ordering_of_a_member_moves_its_whole_repeat() -> TestResult {
    let mut sim = serial();
    sim.add_system(noting("last").after("a"))?;
    sim.add_system(repeat(2, (noting("a"), noting("b").after("first"))))?;
    sim.add_system(noting("first"))?;
    sim.update()?;
    assert_eq!(notes(&mut sim), "first a b a b last");
    let between = sim.add_system(noting("between").after("a").before("b"));
    assert_refused(between, "cycle: `between` -> `repeat` -> `between`");
    Ok(())
}

#[test]
fn a_condition_on_a_repeat_is_decided_once_for_all_its_rounds() -> TestResult {
    let mut sim = serial();
    sim.add_system(repeat(5, count_up).run_if(|count: Res<u32>| *count == 0))?;
    sim.run(3)?;
    assert_eq!(count(&sim), 5);
    Ok(())
}

#[test]
fn while_may_have_no_round_and_until_has_at_least_one() -> TestResult {
    let mut sim = serial();
    sim.add_system(repeat_while(
        |count: Res<u32>| *count < 3,
        9,
        (count_up, noting("w")),
    ))?;
    sim.add_system(repeat_until(|count: Res<u32>| *count >= 3, 9, noting("u")))?;
    sim.run(2)?;
    assert_eq!(notes(&mut sim), "w w w u u");
    Ok(())
}

#[test]
fn a_breach_of_the_cap_is_counted_saved_and_logged_ever_more_seldom() -> TestResult {
    let build = || {
        let (mut sim, lines) = logging(quiet());
        // It converges in the very last round that its cap allows.
        let just = repeat_until(|step: Step| step.round() == 3, 3, || {}).named("just");
        let never = repeat_while(|| true, 3, count_up).named("never");
        sim.add_systems((just, never)).unwrap();
        (sim, lines)
    };
    let ((mut sim, lines), (mut resumed, _)) = (build(), build());
    sim.run(12)?;
    assert_eq!(count(&sim), 36);
    assert_eq!(lines.lock().unwrap().len(), 2);
    assert!(lines.lock().unwrap()[1].contains("cap of 3 rounds in pass 9"));
    resumed.load_from(&saved(&mut sim)[..])?;
    let breaches = ["just", "never", "count_up", "unknown"].map(|it| resumed.cap_breaches(it));
    assert_eq!(breaches, [Some(0), Some(12), None, None]);
    Ok(())
}

#[test]
fn rounds_divide_the_time_exactly() -> TestResult {
    fn note(time: Time, step: Step, mut notes: ResMut<Notes>) {
        let (elapsed, delta) = (time.elapsed().as_nanos(), time.delta().as_nanos());
        let (round, rounds) = (step.round(), step.rounds());
        notes.push(format!(
            "{round}/{rounds}:{elapsed}+{delta}@{:.2}",
            step.seconds() * 1e9
        ));
    }
    let mut sim = equipped(quiet().clock(Clock::Fixed(Duration::from_nanos(10))));
    sim.add_systems((repeat(3, note), note))?;
    sim.update()?;
    assert_eq!(
        notes(&mut sim),
        "0/3:3+3@3.33 1/3:6+3@3.33 2/3:10+4@3.33 0/1:10+10@10.00"
    );

    let mut sim = equipped(quiet().clock(Clock::Fixed(Duration::from_nanos(10))));
    sim.add_system(repeat(
        2,
        repeat_while(|step: Step| step.round() < 2, 7, note),
    ))?;
    sim.update()?;
    assert_eq!(
        notes(&mut sim),
        "0/7:5+5@5.00 1/7:5+0@5.00 0/7:10+5@5.00 1/7:10+0@5.00"
    );

    let mut sim = equipped(quiet().clock(Clock::Fixed(Duration::from_nanos(10))));
    sim.add_system(repeat(2, note).run_if(every_n_passes(3)))?;
    sim.run(3)?;
    assert_eq!(notes(&mut sim), "0/2:15+15@5.00 1/2:30+15@5.00");
    Ok(())
}

#[test]
fn every_round_has_its_own_random_numbers_however_it_is_run() -> TestResult {
    #[derive(Component, Default, Clone, PartialEq, Debug)]
    struct Draws(Vec<u64>);
    let row = |draws: &mut Draws, mut random: Random| draws.0.push(random.random());
    let whole = |mut draws: Query<&mut Draws>, mut random: Random| {
        (draws.iter_mut()).for_each(|draws| draws.0.push(random.random()))
    };
    let exclusive = |world: &mut World| {
        let mut random = world.random("draws");
        (world.query_mut::<&mut Draws>().into_iter())
            .for_each(|draws| draws.0.push(random.random()))
    };
    let run = |tiling: bool| -> Result<Vec<Draws>, weft_ecs::Error> {
        let mut sim = quiet().tiling(tiling).threads(2).build()?;
        sim.world_mut()
            .spawn_batch([Draws::default(), Draws::default()]);
        sim.add_system(repeat(
            3,
            (repeat(70, each(row)), repeat(2, (whole, exclusive))),
        ))?;
        sim.run(2)?;
        Ok(sim.world().query::<&Draws>().iter().cloned().collect())
    };
    let draws = run(true)?;
    let distinct = BTreeSet::from_iter(draws.iter().flat_map(|draws| &draws.0));
    assert_eq!(distinct.len(), 2 * 2 * 3 * (70 + 2 * 2));
    assert_eq!(draws, run(false)?);
    Ok(())
}

#[test]
fn each_event_command_and_change_reaches_a_member_once() -> TestResult {
    #[derive(Component)]
    #[component(tracked)]
    struct Born(u32);
    fn watch(events: EventReader<u32>, born: Query<&Born, Added<Born>>, mut notes: ResMut<Notes>) {
        notes.extend(events.map(|event| format!("e{event}")));
        notes.extend(born.iter().map(|born| format!("b{}", born.0)));
        notes.push("|".into());
    }
    fn act(mut count: ResMut<u32>, mut events: EventWriter<u32>, mut commands: Commands) {
        *count += 1;
        events.send(*count);
        commands.spawn(Born(*count));
    }
    let mut sim = serial();
    sim.add_systems((repeat(2, (watch, act)), watch))?;
    sim.run(2)?;
    assert_eq!(
        notes(&mut sim),
        "| e1 b1 | e1 e2 b1 b2 | e2 b2 | e3 b3 | e3 e4 b3 b4 |"
    );
    Ok(())
}

#[test]
fn a_loop_can_run_until_a_resource_stops_changing() -> TestResult {
    fn halve(mut count: ResMut<u32>) {
        if *count > 0 {
            *count /= 2;
        }
    }
    let mut sim = serial();
    sim.world_mut().insert_resource(4_u32);
    sim.add_system(repeat_while(
        resource_changed::<u32>,
        9,
        (halve, noting("r")),
    ))?;
    sim.run(3)?;
    assert_eq!(notes(&mut sim), "r r r r");
    Ok(())
}

#[test]
fn a_fresh_reader_in_a_repeat_gets_each_event_of_its_passes_once() -> TestResult {
    let send = |time: Time, mut events: EventWriter<u64>| events.send(time.pass());
    let read = |events: FreshEventReader<u64>, mut notes: ResMut<Notes>| {
        notes.extend(events.map(|pass| pass.to_string()));
    };
    let mut sim = serial();
    sim.add_systems((send, repeat(3, read).run_if(every_n_passes(3))))?;
    sim.run(7)?;
    assert_eq!(notes(&mut sim), "2 5");
    Ok(())
}

#[test]
fn a_failure_ends_the_rounds_and_leaves_the_time_of_the_pass() -> TestResult {
    let mut digests = BTreeSet::new();
    for (tiling, dispatch) in [
        (true, Dispatch::Inline),
        (true, Dispatch::Pooled),
        (false, Dispatch::Auto),
    ] {
        let builder = quiet().clock(Clock::per_second(1)).threads(2);
        let mut sim = builder.tiling(tiling).dispatch(dispatch).build()?;
        sim.world_mut().spawn_batch(0..50_000_u32);
        // The first rows fail in a later round than the last.
        let fail = |row: &u32, step: Step, time: Time| {
            let is_due = step.round() == 3 - u32::from(*row > 49_000);
            assert!(time.pass() > 0 || !is_due, "round {}", step.round());
        };
        sim.add_system(repeat(5, (each(|_: &u32| {}), each(fail)).chain()))?;
        assert_refused(sim.update(), "round 2");
        assert_eq!(sim.world().time().elapsed(), Duration::from_secs(1));
        assert_eq!(sim.world().step().rounds(), 1);
        digests.insert(sim.digest()?.to_string());
        sim.update()?;
    }
    assert_eq!(digests.len(), 1);
    Ok(())
}

#[test]
fn a_condition_that_panics_or_lacks_a_resource_fails_the_pass() -> TestResult {
    let mut sim = serial();
    sim.add_systems((
        repeat_until(|| -> bool { panic!("diverged") }, 9, count_up),
        noting("later"),
    ))?;
    assert_refused(sim.update(), "`repeat_until` panicked: diverged");
    assert_eq!((count(&sim), notes(&mut sim)), (1, String::new()));

    let mut sim = serial();
    sim.add_system(repeat_while(|flag: Res<bool>| *flag, 9, count_up))?;
    assert_refused(sim.update(), "bool");
    Ok(())
}

#[test]
fn a_member_can_stop_the_container_or_remove_its_repeat() -> TestResult {
    let in_round_2 = |step: Step| step.round() == 2;
    let mut sim = serial();
    let stop = (|mut control: Control| control.stop()).run_if(in_round_2);
    sim.add_system(repeat(9, (count_up, stop)))?;
    sim.run(5)?;
    assert_eq!((count(&sim), sim.is_stopped()), (3, true));

    let mut sim = serial();
    let remove = (|mut control: Control| control.remove_system("loop")).run_if(in_round_2);
    let endless = repeat_while(|| true, u32::MAX, (count_up, remove)).named("loop");
    sim.add_systems((endless, noting("later")))?;
    sim.run(2)?;
    assert_eq!(
        (count(&sim), notes(&mut sim), stages(&mut sim)),
        (3, "later later".into(), "later".into())
    );
    Ok(())
}

#[test]
fn a_replaced_member_stays_in_its_repeat_and_an_emptied_repeat_runs() -> TestResult {
    let mut sim = serial();
    sim.add_system(repeat(3, noting("member")))?;
    sim.add_system(count_up.named("member"))?;
    sim.update()?;
    assert_eq!(count(&sim), 3);
    assert!(sim.remove_system("member")?);
    sim.update()?;
    assert_eq!(stages(&mut sim), "repeat");
    Ok(())
}

#[test]
fn removing_members_or_their_repeat_keeps_the_order_around_it() -> TestResult {
    let mut sim = serial();
    let inner = repeat(1, (idle("m1"), idle("m2")));
    sim.add_systems((
        noting("b").after("m2"),
        repeat(1, inner).named("outer"),
        noting("a").before("m1"),
    ))?;
    for removed in ["m1", "outer"] {
        sim.remove_system(removed)?;
        sim.update()?;
        assert_eq!(notes(&mut sim), "a b");
    }
    Ok(())
}

#[test]
fn misuse_is_refused_and_changes_nothing() -> TestResult {
    let mut sim = serial();
    sim.add_system(repeat(2, idle("member")).named("loop"))?;
    let bell = Timer::repeating("bell", Duration::from_secs(1));
    let refused = [
        (repeat(0, idle("a")), "no rounds"),
        (repeat_while(|| true, 0, idle("a")), "no rounds"),
        (
            repeat_while(|_: ResMut<u32>| true, 1, idle("a")),
            "condition that writes",
        ),
        (
            repeat(2, idle("a")).transient(),
            "cannot be a repeat or be in one",
        ),
        (
            repeat(2, idle("a").transient()),
            "cannot be a repeat or be in one",
        ),
        (repeat(2, idle("a")).timer(bell), "has no timers"),
        (idle("loop"), "remove the old one first"),
        (
            repeat(3, idle("a")).named("loop"),
            "remove the old one first",
        ),
        (repeat(3, idle("member")), "remove the old one first"),
    ];
    for (system, words) in refused {
        assert_refused(sim.add_system(system), words);
    }
    assert_refused(sim.timers("loop"), "has no timers");
    sim.timers("member")?;
    assert_eq!(stages(&mut sim), "loop | member");
    Ok(())
}
