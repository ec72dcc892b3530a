use crate::support::*;
use rand::RngExt;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use weft_ecs::changes::*;
use weft_ecs::prelude::*;
use weft_ecs::queries::ParamSet;
use weft_ecs::schedules::*;

fn is_zero(count: Res<u32>) -> bool {
    *count == 0
}

#[test]
fn a_groups_condition_can_half_run_a_chain_and_a_sets_cannot() -> TestResult {
    let mut sim = serial();
    sim.add_systems((count_up, noting("second")).chain().run_if(is_zero))?;
    sim.run(2)?;
    assert_eq!((count(&sim), notes(&mut sim)), (1, String::new()));

    let mut sim = serial();
    sim.add_systems((count_up, noting("second")).chain().in_set("both"))?;
    sim.configure_set(SetConfig::new("both").run_if(is_zero))?;
    sim.run(2)?;
    assert_eq!((count(&sim), notes(&mut sim)), (1, "second".into()));
    Ok(())
}

#[test]
fn an_outer_condition_keeps_an_inner_one_from_using_up_its_events() -> TestResult {
    let has_orders = |orders: EventReader<u8>| orders.count() > 0;
    let is_open = |time: Time| time.pass() >= 5;
    let run = |add: &dyn Fn(&mut Container) -> TestResult| {
        let mut sim = serial();
        add(&mut sim).unwrap();
        sim.world_mut().send_event(1_u8);
        sim.run(9).unwrap();
        count(&sim)
    };
    let serve = || count_up.run_if(has_orders);
    assert_eq!(
        run(&|sim| sim.add_systems((serve(), || {}).run_if(is_open)).map(drop)),
        1
    );
    assert_eq!(
        run(&|sim| sim
            .add_systems(((serve(),).run_if(|| true),).run_if(is_open))
            .map(drop)),
        1
    );
    let in_set = |sim: &mut Container| {
        sim.add_system(serve().in_set("shop"))?;
        sim.configure_set(SetConfig::new("shop").run_if(is_open))
    };
    assert_eq!(run(&in_set), 1);
    // On one system they are asked in the order given.
    assert_eq!(
        run(&|sim| sim.add_system(serve().run_if(is_open)).map(drop)),
        0
    );
    Ok(())
}

#[test]
fn asking_the_outer_condition_first_keeps_random_streams_and_saved_order() -> TestResult {
    let inner = |mut calls: Local<u32>, mut random: Random| {
        *calls = 1;
        random.random_bool(0.7)
    };
    let outer = |_: Local<Notes>, mut random: Random, _: Random| random.random_bool(0.7);
    let body = |mut count: ResMut<u32>, mut random: Random| *count ^= random.random::<u32>();
    let (mut flat, mut nested) = (serial(), serial());
    flat.add_system(body.named("body").run_if(inner).run_if(outer))?;
    nested.add_systems((body.named("body").run_if(inner),).run_if(outer))?;
    flat.run(40)?;
    nested.run(40)?;
    assert_ne!(count(&flat), 0);
    assert_eq!(saved(&mut flat), saved(&mut nested));
    Ok(())
}

#[test]
fn a_sets_order_binds_members_that_come_before_or_after_it() -> TestResult {
    let mut sim = serial();
    sim.add_systems((idle("end"), idle("early").in_set("middle")))?;
    sim.configure_set(SetConfig::new("middle").after("start").before("end"))?;
    sim.add_systems((idle("late").in_set("middle"), idle("start")))?;
    assert_eq!(stages(&mut sim), "start | early late | end");
    Ok(())
}

#[test]
fn empty_sets_take_no_stage_and_pass_orderings_on() -> TestResult {
    let mut sim = serial();
    sim.configure_set(SetConfig::new("one").run_if(|| -> bool { unreachable!() }))?;
    sim.configure_set(SetConfig::new("two").after("one"))?;
    sim.add_systems((idle("b").after("two"), idle("a").before("one")))?;
    assert_eq!(stages(&mut sim), "a | b");
    sim.update()?;
    sim.add_system(idle("plug-in").in_set("two"))?;
    assert_eq!(stages(&mut sim), "a | plug-in | b");
    sim.remove_system("plug-in")?;
    assert_eq!(stages(&mut sim), "a | b");
    Ok(())
}

#[test]
fn a_condition_sees_what_an_earlier_system_wrote() -> TestResult {
    let mut sim = serial();
    sim.configure_set(SetConfig::new("set").run_if(|count: Res<u32>| *count == 1))?;
    sim.add_systems((count_up, noting("member").in_set("set")))?;
    sim.update()?;
    assert_eq!(notes(&mut sim), "member");
    Ok(())
}

#[test]
fn a_set_is_decided_in_each_round_of_the_repeat_that_holds_all_of_it() -> TestResult {
    let every_other = |mut calls: Local<u32>| {
        *calls += 1;
        *calls % 2 == 1
    };
    let mut sim = serial();
    sim.configure_set(SetConfig::new("set").run_if(every_other))?;
    sim.add_system(repeat(
        3,
        (noting("a"), repeat(2, noting("b").in_set("set"))).in_set("none"),
    ))?;
    sim.update()?;
    assert_eq!(notes(&mut sim), "a b a b a b");
    sim.add_system(noting("c").in_set("set"))?;
    sim.run(2)?;
    assert_eq!(notes(&mut sim), "a b b a b b a b b c a a a");
    Ok(())
}

#[test]
fn a_conditions_state_is_resumed_whatever_the_order_of_configuring() -> TestResult {
    let build = |names: [&'static str; 2]| {
        let mut sim = serial();
        for name in names {
            let period = name.len() as u32;
            let now_and_then = move |mut calls: Local<u32>| {
                *calls += 1;
                calls.is_multiple_of(period)
            };
            sim.configure_set(SetConfig::new(name).run_if(now_and_then))
                .unwrap();
        }
        sim.add_systems((noting("a").in_set("xx"), noting("b").in_set("yyy")))
            .unwrap();
        sim
    };
    let (mut sim, mut resumed) = (build(["xx", "yyy"]), build(["yyy", "xx"]));
    sim.run(5)?;
    let bytes = saved(&mut sim);
    resumed.load_from(&bytes[..])?;
    resumed.update()?;
    assert_eq!(notes(&mut resumed), "a b a a b");

    let mut without = serial();
    without.add_systems((noting("a"), noting("b")))?;
    assert_refused(without.load_from(&bytes[..]), "set xx");
    Ok(())
}

#[test]
fn misuse_is_refused_and_changes_nothing() -> TestResult {
    let mut sim = serial();
    sim.configure_set(SetConfig::new("a").before("b").run_if(|| true))?;
    sim.add_systems((
        idle("x").in_set("c"),
        idle("y").after("x"),
        idle("t").transient().in_set("d"),
    ))?;
    let refused = [
        (SetConfig::new("a"), "configuration of set `a` already"),
        (SetConfig::new("b").before("a"), "cycle"),
        (SetConfig::new("b").after("b"), "cycle"),
        (SetConfig::new("c").after("y"), "cycle"),
        (SetConfig::new("e").after("y").before("x"), "cycle"),
        (
            SetConfig::new("b").run_if(|_: Commands| true),
            "condition that writes",
        ),
        (SetConfig::new("d").run_if(|| true), "cannot be in set `d`"),
        (SetConfig::new("d").before("x"), "is transient"),
    ];
    for (set, words) in refused {
        assert_refused(sim.configure_set(set), words);
    }
    assert_refused(
        sim.add_system(idle("u").transient().in_set("a")),
        "cannot be in set `a`",
    );
    assert_refused(sim.update(), "`set a` is ordered against `b`");
    sim.configure_set(SetConfig::new("b"))?;
    assert_eq!(stages(&mut sim), "x | y | t");
    Ok(())
}

#[test]
fn a_condition_that_panics_fails_the_pass_before_its_stage() -> TestResult {
    let mut sim = serial();
    sim.configure_set(
        SetConfig::new("set").run_if(|time: Time| time.pass() > 0 || panic!("early")),
    )?;
    sim.add_systems((count_up, noting("member").in_set("set")))?;
    assert_refused(sim.update(), "`set set` panicked: early");
    sim.update()?;
    assert_eq!((count(&sim), notes(&mut sim)), (1, "member".into()));
    Ok(())
}

#[test]
fn a_resources_change_waits_for_a_sets_other_condition_and_is_used_once() -> TestResult {
    let mut sim = serial();
    let set = SetConfig::new("set").run_if(resource_changed::<u32>);
    sim.configure_set(set.run_if(|time: Time| time.pass() >= 2))?;
    sim.add_systems((noting("a"), noting("b")).in_set("set"))?;
    sim.run(5)?;
    assert_eq!(notes(&mut sim), "a b");
    Ok(())
}

#[test]
fn a_stream_that_is_lent_twice_is_not_the_next_conditions() -> TestResult {
    let drawn = Arc::new(Mutex::new(BTreeSet::new()));
    let (first, second) = (drawn.clone(), drawn.clone());
    let twice = move |mut set: ParamSet<(Random,)>| {
        (0..2).all(|_| first.lock().unwrap().insert(set.p0().random::<u64>()))
    };
    let once = move |mut random: Random| second.lock().unwrap().insert(random.random());
    let mut sim = serial();
    sim.add_systems((count_up.run_if(twice),).run_if(once))?;
    sim.run(2)?;
    assert_eq!((count(&sim), drawn.lock().unwrap().len()), (2, 6));
    Ok(())
}

#[test]
fn a_sets_condition_cannot_wait_for_timers_or_messages() -> TestResult {
    let (mut sim, set) = (serial(), || SetConfig::new("set"));
    for refused in [
        set().run_if(|_: Timers| true),
        set().run_if(|_: Inbox| true),
    ] {
        assert_refused(
            sim.configure_set(refused),
            "cannot take `Timers` or an `Inbox`",
        );
    }
    sim.configure_set(set())
}

#[test]
fn a_set_is_not_exported_as_a_system() -> TestResult {
    let mut sim = serial();
    sim.configure_set(SetConfig::new("set").run_if(is_zero))?;
    sim.add_system(idle("member").in_set("set"))?;
    assert_eq!(sim.export()?["Systems"].to_string(), r#"{"member":null}"#);
    Ok(())
}

#[test]
fn a_condition_on_a_set_without_systems_is_warned_of_once() -> TestResult {
    let (mut sim, log) = logging(Container::builder());
    sim.configure_set(SetConfig::new("floods").run_if(is_zero))?;
    sim.configure_set(SetConfig::new("droughts").run_if(is_zero))?;
    sim.add_systems((idle("a").in_set("flood"), idle("b").in_set("droughts")))?;
    sim.update()?;
    sim.add_system(idle("c"))?;
    sim.update()?;
    let log = log.lock().unwrap();
    assert!(
        log.len() == 1 && log[0].contains("`floods` has a condition but no system"),
        "{log:?}"
    );
    Ok(())
}
