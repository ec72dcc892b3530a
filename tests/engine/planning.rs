//! Conflicts, stages, when commands become visible, and the printed plan.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::{Plan, QueryData, QueryFilter, Reason, SystemConfig};

fn query<D: QueryData + 'static, F: QueryFilter + 'static>(handle: &str) -> SystemConfig {
    (|_: Query<D, F>| {}).named(handle)
}

fn writer(handle: &str) -> SystemConfig {
    query::<&mut A, ()>(handle)
}

fn writer_if<F: QueryFilter + 'static>() -> SystemConfig {
    query::<&mut A, F>("filtered")
}

fn recorder(handle: &str) -> SystemConfig {
    (|_: Commands| {}).named(handle)
}

/// Whether two systems take a stage each, which must not depend on who comes first.
#[track_caller]
fn conflict(first: impl Fn() -> SystemConfig, second: impl Fn() -> SystemConfig) -> bool {
    let [forwards, backwards] = [(first(), second()), (second(), first())]
        .map(|(x, y)| stages_of((x.named("x"), y.named("y"))));
    assert_eq!(forwards, backwards);
    forwards == "x | y"
}

#[test]
fn a_writer_conflicts_with_readers_and_writers_of_its_component_only() {
    let writer = writer_if::<()>;
    assert!(conflict(writer, writer));
    assert!(conflict(writer, || query::<&A, ()>("q")));
    assert!(conflict(writer, || query::<Option<&A>, ()>("q")));
    assert!(conflict(writer, || each(|_: &A| {}).into_config()));
    assert!(!conflict(writer, || query::<&mut B, ()>("q")));
    assert!(!conflict(writer, || query::<Entity, With<A>>("q")));
    assert!(!conflict(writer, || (|_: ResMut<A>| {}).into_config()));
    let reader = || query::<&A, ()>("q");
    assert!(!conflict(reader, reader));
}

#[test]
fn a_writer_conflicts_with_readers_and_writers_of_its_resource_only() {
    let writer = || (|_: ResMut<Count>| {}).into_config();
    let reader = || (|_: Option<Res<Count>>| {}).into_config();
    assert!(conflict(writer, writer));
    assert!(conflict(writer, reader));
    assert!(conflict(writer, || each(|_: Res<Count>| {}).into_config()));
    assert!(!conflict(reader, reader));
    assert!(!conflict(writer, || (|_: ResMut<u8>| {}).into_config()));
}

#[test]
fn run_conditions_count_as_reads() {
    let gated = || idle("gated").run_if(|_: Res<Count>, _: Query<&A>| true);
    assert!(conflict(gated, writer_if::<()>));
    assert!(conflict(gated, || (|_: ResMut<Count>| {}).into_config()));
    assert!(!conflict(gated, gated));
}

#[test]
fn an_exclusive_system_conflicts_with_all() {
    let exclusive = || (|_: &mut World| {}).into_config();
    assert!(conflict(exclusive, || idle("idle")));
    assert!(conflict(exclusive, exclusive));
}

#[test]
fn queries_are_exempt_when_one_requires_what_the_other_excludes() {
    let without_b = writer_if::<Without<B>>;
    assert!(!conflict(without_b, writer_if::<With<B>>));
    assert!(!conflict(without_b, || query::<(&mut A, &B), ()>("q")));
    assert!(!conflict(
        writer_if::<Without<Flag>>,
        writer_if::<With<Flag>>
    ));
    assert!(conflict(without_b, writer_if::<With<C>>));
    assert!(conflict(writer_if::<With<B>>, writer_if::<With<C>>));
}

#[test]
fn optional_terms_and_single_or_branches_prove_nothing() {
    let without_b = writer_if::<Without<B>>;
    assert!(conflict(without_b, writer_if::<Or<(With<B>, With<C>)>>));
    assert!(conflict(without_b, || query::<(&mut A, Option<&B>), ()>(
        "q"
    )));
}

#[test]
fn or_filters_are_exempt_only_when_every_pair_of_branches_is() {
    let either = writer_if::<Or<(With<B>, With<C>)>>;
    assert!(!conflict(either, writer_if::<(Without<B>, Without<C>)>));
    assert!(conflict(either, writer_if::<Or<(Without<B>, Without<C>)>>));
    let exactly_one = writer_if::<Or<((With<B>, Without<C>), (Without<B>, With<C>))>>;
    let both_or_none = writer_if::<Or<((With<B>, With<C>), (Without<B>, Without<C>))>>;
    assert!(!conflict(exactly_one, both_or_none));
}

#[test]
fn one_exempt_query_does_not_excuse_a_systems_other_queries() {
    let two = || (|_: Query<&mut A, With<B>>, _: Query<&A, Without<B>>| {}).into_config();
    assert!(conflict(two, writer_if::<Without<B>>));
}

#[test]
fn two_writers_stay_apart_when_a_third_between_them_is_disjoint_from_both() {
    let systems = (
        query::<&mut A, With<B>>("first"),
        query::<&mut A, Without<B>>("middle"),
        query::<&mut A, With<B>>("third"),
    );
    assert_eq!(stages_of(systems), "first middle | third");
}

#[test]
fn a_system_takes_the_earliest_stage_after_those_it_conflicts_with_or_follows() {
    let systems = (
        (writer("a"), writer("b"), writer("c")),
        idle("free"),
        idle("follower").after("a"),
        query::<&A, ()>("reader"),
    );
    assert_eq!(stages_of(systems), "a free | b follower | c | reader");
}

#[test]
fn a_recorder_neither_overtakes_nor_is_overtaken() {
    let with = |recorder: SystemConfig| {
        let writers = (writer("a"), writer("b"));
        stages_of((writers, idle("early"), recorder.named("r"), idle("late")))
    };
    assert_eq!(with(idle("r")), "a early r late | b");
    assert_eq!(with(recorder("r")), "a early | b r late");
    let rows = each(|_: RowCommands| {}).into_config();
    assert_eq!(with(rows), "a early | b r late");
}

#[test]
fn commands_apply_in_system_order_then_recording_order() -> TestResult {
    let spawner = |first: u32| {
        move |mut commands: Commands| {
            commands.spawn(A(first));
            commands.spawn(A(first + 1));
        }
    };
    for mut sim in containers() {
        sim.add_systems((spawner(2), spawner(4), spawner(0).priority(1)))?;
        assert_eq!(sim.plan()?.stages().len(), 1);
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [0, 1, 2, 3, 4, 5].map(A));
    }
    Ok(())
}

/// Those of `earlier`, `mate`, `follower` and `rival` that see a spawn in the pass that records it.
fn who_sees_a_spawn(mut sim: Container) -> Result<Vec<&'static str>, weft_ecs::Error> {
    let seen = Notes::new();
    let watcher = |handle: &'static str| {
        let seen = seen.clone();
        let watch = move |all: Query<Entity>| all.iter().for_each(|_| seen.push(handle));
        watch.named(handle)
    };
    let spawner = |_: Query<&mut A>, mut commands: Commands| _ = commands.spawn(());
    sim.add_systems((
        (idle("delay"), watcher("earlier")).chain(),
        spawner.named("spawner"),
        watcher("mate"),
        watcher("follower").after("spawner"),
        watcher("rival").run_if(|_: Query<&A>| true),
    ))?;
    sim.update()?;
    Ok(seen.take_sorted())
}

#[test]
fn commands_are_seen_by_followers_and_rivals_but_not_by_stage_mates() -> TestResult {
    for sim in containers() {
        assert_eq!(who_sees_a_spawn(sim)?, ["follower", "rival"]);
    }
    Ok(())
}

#[test]
fn with_strict_commands_every_later_system_sees_them() -> TestResult {
    let sim = quiet().strict_commands(true).build()?;
    assert_eq!(who_sees_a_spawn(sim)?, ["follower", "mate", "rival"]);
    Ok(())
}

#[test]
fn a_strict_pass_equals_running_the_systems_one_by_one() -> TestResult {
    fn grow(all: Query<Entity>, mut commands: Commands) {
        commands.spawn(A(all.len() as u32));
        commands.spawn((A(0), B(0)));
    }
    fn thin(query: Query<Entity, With<B>>, mut commands: Commands) {
        query.iter().skip(1).for_each(|old| commands.despawn(old));
    }
    let systems = || (grow, grow, each(|b: &mut B| b.0 += 1), thin, grow);
    let mut strict = quiet().threads(2).strict_commands(true).build()?;
    strict.add_systems(systems())?;
    strict.run(4)?;
    let mut one_by_one = serial();
    one_by_one.add_systems(systems().chain())?;
    one_by_one.run(4)?;
    type Row<'a> = (Entity, &'a A, Option<&'a B>);
    let rows = strict.world().query::<Row>();
    assert!(rows.iter().eq(one_by_one.world().query::<Row>()));
    assert_eq!(rows.len(), 14);
    Ok(())
}

#[test]
fn the_plan_ignores_threads_entities_and_who_is_due() -> TestResult {
    let mut plans: Vec<Plan> = Vec::new();
    for (number, mut sim) in containers().enumerate() {
        sim.add_systems((
            query::<&mut A, With<B>>("a").run_if(move || number % 2 == 0),
            query::<&mut A, With<C>>("b"),
            recorder("c"),
        ))?;
        plans.push(sim.plan()?.clone());
        let bundles = (0..100 * number as u32).map(|i| (A(i), B(i), C(i)));
        sim.world_mut().spawn_batch(bundles);
        sim.run(3)?;
        assert_eq!(sim.plan()?, &plans[0]);
        assert_eq!(stages(&mut sim), "a | b c");
    }
    Ok(())
}

#[test]
fn the_plans_reasons_ignore_the_entities_spawned_before_it() -> TestResult {
    let (mut empty, mut populated) = (serial(), serial());
    populated.world_mut().spawn(B(0));
    let both = query::<(&mut A, &mut B), ()>;
    for sim in [&mut empty, &mut populated] {
        sim.add_systems((both("a"), both("b")))?;
    }
    assert_eq!(empty.plan()?, populated.plan()?);
    Ok(())
}

#[test]
fn the_plan_is_data() -> TestResult {
    let mut sim = serial();
    sim.add_systems((writer("a"), writer("b"), recorder("c"), idle("d")))?;
    let plan = sim.plan()?;
    let positions = ["a", "d", "unknown"].map(|handle| plan.stage_of(handle));
    assert_eq!(positions, [Some(0), Some(1), None]);
    assert_eq!(plan.stages()[0].systems()[0].reason, None);
    let stage = &plan.stages()[1];
    assert!(matches!(
        &stage.systems()[0].reason,
        Some(Reason::Component { system, component, .. }) if *system == "a" && component == "A"
    ));
    let systems = stage.systems();
    assert!(stage.unseen_commands().eq([(&systems[1], &systems[2..])]));
    Ok(())
}

#[test]
fn the_printed_plan_gives_each_reason_and_names_unseen_commands() -> TestResult {
    let mut sim = serial();
    sim.add_systems((
        writer("move"),
        (|_: Query<&A>, _: ResMut<Count>| {}).named("count"),
        recorder("spawn"),
        idle("mate"),
        (|_: Res<Count>| {}).named("report"),
        idle("follow").after("report"),
        (|_: &mut World| {}).named("save"),
    ))?;
    let expected = "\
7 systems in 5 stages
stage 0
  move
stage 1
  count   conflicts with move over component A
  spawn   may not overtake count: one of them records commands
  mate    may not overtake spawn: one of them records commands
  note: the commands of spawn are not seen by mate
stage 2
  report  conflicts with count over resource Count
stage 3
  follow  is ordered after report
stage 4
  save    conflicts with follow: one of them takes the whole world";
    assert_eq!(sim.plan()?.to_string(), expected);
    Ok(())
}

#[test]
fn the_printed_plan_names_strict_commands_as_a_reason() -> TestResult {
    let mut sim = quiet().strict_commands(true).build()?;
    assert_eq!(sim.plan()?.to_string(), "0 systems in 0 stages");
    sim.add_systems((idle("a"), recorder("b"), idle("c")))?;
    assert_eq!(stages(&mut sim), "a b | c");
    let reason = "c  waits for the commands of b (strict_commands)";
    assert_mentions(sim.plan()?, &[reason]);
    Ok(())
}
