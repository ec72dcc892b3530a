//! Each test names an obstacle, then does what its advice says and sees the two share a stage.

use weft_ecs::prelude::*;
use weft_ecs::{Error, Explanation, Reason};

#[derive(Component)]
struct Energy;
#[derive(Component)]
struct Wolf;
struct Score;
struct Died;
struct Born;

fn idle() {}
fn write_score(_: ResMut<Score>) {}
fn read_score(_: Res<Score>) {}
fn write_energy(_: Query<&mut Energy>) {}
fn read_energy(_: Query<&Energy>) {}
fn record(_: Commands) {}

fn explain_with<M>(strict_commands: bool, systems: impl IntoSystems<M>) -> Explanation {
    let mut sim = Container::builder()
        .strict_commands(strict_commands)
        .build()
        .unwrap();
    sim.add_systems(systems).unwrap();
    let (why, reversed) = (
        sim.explain("a", "b").unwrap(),
        sim.explain("b", "a").unwrap(),
    );
    let plan = sim.plan().unwrap();
    assert_eq!(
        why.stages,
        ["a", "b"].map(|system| plan.stage_of(system).unwrap())
    );
    assert_eq!(why.obstacles.is_empty(), why.share_a_stage(), "{why}");
    assert_eq!(why.obstacles, reversed.obstacles);
    why
}

fn explain<M>(systems: impl IntoSystems<M>) -> Explanation {
    explain_with(false, systems)
}

/// Each obstacle's text, and a part of its advice.
#[track_caller]
fn assert_obstacles(why: &Explanation, expected: &[(&str, &str)]) {
    let found: Vec<String> = why.obstacles.iter().map(ToString::to_string).collect();
    assert_eq!(
        found,
        Vec::from_iter(expected.iter().map(|&(text, _)| text))
    );
    for (obstacle, (_, advice)) in why.obstacles.iter().zip(expected) {
        assert!(obstacle.advice.contains(advice), "{why}");
    }
}

#[track_caller]
fn assert_free<M>(systems: impl IntoSystems<M>) {
    let why = explain(systems);
    assert!(why.share_a_stage(), "{why}");
}

#[test]
fn stage_mates_have_no_obstacle_even_if_one_records_commands() {
    assert_eq!(
        explain((record.named("a"), idle.named("b"))).to_string(),
        "a and b share stage 0"
    );
}

#[test]
fn a_component_is_freed_by_reading_or_by_filters() {
    let why = explain((write_energy.named("a"), read_energy.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b conflicts with a over component Energy",
            "take `&Energy` in a if",
        )],
    );
    assert_free((read_energy.named("a"), read_energy.named("b")));
    assert!(why.obstacles[0].advice.contains("`Without<M>`"));
    assert_free((
        (|_: Query<&mut Energy, With<Wolf>>| {}).named("a"),
        (|_: Query<&Energy, Without<Wolf>>| {}).named("b"),
    ));
}

#[test]
fn a_resource_is_freed_by_reading() {
    let why = explain((read_score.named("a"), write_score.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b conflicts with a over resource Score",
            "take `Res<Score>` in b if",
        )],
    );
    assert_free((read_score.named("a"), read_score.named("b")));
}

#[test]
fn a_queue_is_freed_by_moving_the_reader_or_by_a_second_event_type() {
    let (send, receive) = (|_: EventWriter<Died>| {}, |_: EventReader<Died>| {});
    let why = explain((send.named("a"), receive.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b conflicts with a over resource Events<Died>",
            "move the `EventReader` of b",
        )],
    );
    assert_free((send.named("a"), idle.named("b"), receive));
    assert_free((send.named("a"), (|_: EventReader<Born>| {}).named("b")));
}

#[test]
fn an_exclusive_system_is_freed_by_declaring_what_it_uses() {
    let why = explain(((|_: &mut World| {}).named("a"), read_score.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b conflicts with a: one of them takes the whole world",
            "replace `&mut World` in a by",
        )],
    );
    assert_free((
        (|_: Query<&mut Energy>, _: Commands| {}).named("a"),
        read_score.named("b"),
    ));
}

#[test]
fn strict_commands_are_freed_by_turning_them_off_or_by_going_first() {
    let why = explain_with(true, (record.named("a"), idle.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b waits for the commands of a (strict_commands)",
            "off; or put b ahead of a",
        )],
    );
    assert_free((record.named("a"), idle.named("b")));
    assert!(explain_with(true, (record.named("a"), idle.named("b").priority(1))).share_a_stage());

    // Going first would only swap the roles of two recorders.
    let why = explain_with(true, (record.named("a"), record.named("b")));
    assert_eq!(why.obstacles[0].advice, "turn `strict_commands` off");
}

#[test]
fn every_obstacle_is_listed_once() {
    let both = |_: Query<&mut Energy, With<Wolf>>,
                _: Query<&mut Energy, Without<Wolf>>,
                _: ResMut<Score>,
                _: Commands| {};
    assert_obstacles(
        &explain_with(true, (both.named("a"), both.named("b").after("a"))),
        &[
            ("b conflicts with a over component Energy", "in a and b"),
            ("b conflicts with a over resource Score", "in a and b"),
            ("b is ordered after a", "puts b after a"),
            ("b waits for the commands of a (strict_commands)", "off"),
        ],
    );
}

#[test]
fn cutting_the_named_links_cuts_every_chain() {
    let others = || {
        (
            idle.named("a"),
            idle.named("m").after("a"),
            idle.named("n").after("m"),
            idle.named("o").after("a"),
        )
    };
    let why = explain((others(), idle.named("b").after("n").after("o")));
    assert_obstacles(
        &why,
        &[
            ("b is ordered after a, through m, then n", "puts b after n"),
            ("b is ordered after a, through o", "puts b after o"),
        ],
    );
    assert!(!explain((others(), idle.named("b").after("n"))).share_a_stage());
    assert_free((others(), idle.named("b")));
}

#[test]
fn every_third_system_is_named_even_if_the_later_stage_comes_first_in_the_order() {
    let both = |_: Res<Score>, _: Query<&Energy>| {};
    let why = explain((write_score, write_energy, both.named("a"), idle.named("b")));
    assert_obstacles(
        &why,
        &[
            (
                "a conflicts with write_energy over component Energy",
                "in write_energy if",
            ),
            (
                "a conflicts with write_score over resource Score",
                "in write_score if",
            ),
        ],
    );
    assert!(
        why.to_string()
            .starts_with("a is in stage 1 and b in stage 0; nothing stands between them")
    );
    assert_free((read_score, read_energy, both.named("a"), idle.named("b")));
}

#[test]
fn a_third_system_that_allows_the_earlier_stage_is_not_named() {
    let why = explain((
        write_score,
        read_score.named("a"),
        write_energy,
        write_energy.named("c"),
        (|_: Res<Score>, _: Query<&Energy>| {}).named("b"),
    ));
    assert_obstacles(
        &why,
        &[("b conflicts with c over component Energy", "in c if")],
    );
}

#[test]
fn a_recorder_in_between_is_freed_by_going_ahead_of_it() {
    let others = || {
        (
            write_score.named("a"),
            (|_: Res<Score>, _: Commands| {}).named("c"),
        )
    };
    let why = explain((others(), idle.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b may not overtake c: one of them records commands",
            "put b ahead of c",
        )],
    );
    assert!(matches!(
        why.obstacles[0].reason,
        Reason::CommandOrder { .. }
    ));
    assert_free((others(), idle.named("b").priority(1)));
    assert_free((
        write_score.named("a"),
        read_score.named("c"),
        idle.named("b"),
        record,
    ));
}

#[test]
fn a_fellow_event_writer_is_freed_by_going_ahead_of_it() {
    let others = || {
        (
            write_score.named("a"),
            (|_: Res<Score>, _: EventWriter<Died>| {}).named("c"),
        )
    };
    let send = |_: EventWriter<Died>| {};
    let why = explain((others(), send.named("b")));
    assert_obstacles(
        &why,
        &[(
            "b may not overtake c: both write to Events<Died>",
            "put b ahead of c",
        )],
    );
    assert_free((others(), send.named("b").priority(1)));
}

#[test]
fn a_system_shares_its_own_stage_and_an_unknown_one_is_an_error() {
    let mut sim = Container::builder().build().unwrap();
    sim.add_systems((write_score.named("a"), write_score.named("b")))
        .unwrap();
    assert!(sim.explain("b", "b").unwrap().obstacles.is_empty());
    sim.remove_system("a").unwrap();
    assert!(
        matches!(sim.explain("b", "a"), Err(Error::UnknownSystem { system, .. }) if system == "a")
    );
}
