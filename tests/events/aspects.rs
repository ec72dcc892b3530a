//! Aspects: listing their matches, and watching them.

use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

const ENTERED: bool = true;
const LEFT: bool = false;

type Marker<const SPARSE: bool> = Stored<(), SPARSE>;

fn marker<const SPARSE: bool>() -> Marker<SPARSE> {
    Stored(())
}

/// A system that notes each transition, and its notes.
fn watcher(aspect: Aspect) -> (SystemConfig, Notes<(Entity, bool)>) {
    let notes = Notes::new();
    let seen = notes.clone();
    let watch = move |transitions: Transitions| {
        transitions.for_each(|change| seen.push((change.entity, change.has_entered)));
    };
    (watch.watch("aspect", aspect), notes)
}

fn watching(sim: &mut Container, aspect: Aspect) -> Notes<(Entity, bool)> {
    let (system, notes) = watcher(aspect);
    sim.add_system(system).unwrap();
    notes
}

in_both_storages!(
    the_world_lists_those_with_all_of_one_set_one_of_another_and_none_of_a_third,
    gaining_and_losing_a_required_component_and_despawning_are_transitions,
    gaining_an_excluded_component_leaves_and_losing_it_enters,
    changes_that_keep_an_entity_in_or_out_are_not_transitions,
);

fn the_world_lists_those_with_all_of_one_set_one_of_another_and_none_of_a_third<
    const SPARSE: bool,
>() -> TestResult {
    let mut world = World::new();
    let [bare, a, ab, abc, am, abm] = [
        world.spawn(()),
        world.spawn(A(0)),
        world.spawn((A(0), B(0))),
        world.spawn((A(0), B(0), C(0))),
        world.spawn((A(0), marker::<SPARSE>())),
        world.spawn((A(0), B(0), marker::<SPARSE>())),
    ];
    let either = || Aspect::new().one_of::<B>().one_of::<Marker<SPARSE>>();
    for (aspect, expected) in [
        (Aspect::new(), &[bare, a, ab, abc, am, abm][..]),
        (
            Aspect::new().all_of::<B>().all_of::<Marker<SPARSE>>(),
            &[abm],
        ),
        (either(), &[ab, abc, am, abm]),
        (
            Aspect::new().none_of::<C>().none_of::<Marker<SPARSE>>(),
            &[bare, a, ab],
        ),
        (either().all_of::<A>().none_of::<C>(), &[ab, am, abm]),
        (Aspect::new().all_of::<A>().none_of::<A>(), &[]),
    ] {
        let mut in_query_order = Vec::from_iter(world.query::<Entity>());
        in_query_order.retain(|entity| expected.contains(entity));
        assert_eq!(world.matching(&aspect), in_query_order, "{expected:?}");
    }
    Ok(())
}

#[test]
fn a_type_that_the_world_has_never_met_is_one_that_no_entity_has() {
    let mut world = World::new();
    let entity = world.spawn(A(0));
    assert_eq!(world.matching(&Aspect::new().all_of::<B>()), []);
    assert_eq!(world.matching(&Aspect::new().one_of::<Flag>()), []);
    assert_eq!(
        world.matching(&Aspect::new().none_of::<B>().none_of::<Flag>()),
        [entity]
    );
}

fn gaining_and_losing_a_required_component_and_despawning_are_transitions<const SPARSE: bool>()
-> TestResult {
    let mut sim = serial();
    let notes = watching(
        &mut sim,
        Aspect::new().all_of::<A>().all_of::<Marker<SPARSE>>(),
    );
    let world = sim.world_mut();
    let [whole, half] = [world.spawn((A(0), marker::<SPARSE>())), world.spawn(A(0))];
    world.insert(half, marker::<SPARSE>())?;
    world.remove::<Marker<SPARSE>>(whole);
    world.despawn(half);
    assert_eq!(
        notes.after_pass(&mut sim),
        [
            (whole, ENTERED),
            (half, ENTERED),
            (whole, LEFT),
            (half, LEFT)
        ]
    );
    assert_eq!(notes.after_pass(&mut sim), []);
    Ok(())
}

fn gaining_an_excluded_component_leaves_and_losing_it_enters<const SPARSE: bool>() -> TestResult {
    let mut sim = serial();
    let notes = watching(&mut sim, Aspect::new().none_of::<Marker<SPARSE>>());
    let world = sim.world_mut();
    let entity = world.spawn_batch([A(0)])[0];
    world.insert(entity, marker::<SPARSE>())?;
    world.remove::<Marker<SPARSE>>(entity);
    world.despawn(entity);
    assert_eq!(
        notes.after_pass(&mut sim),
        [ENTERED, LEFT, ENTERED, LEFT].map(|way| (entity, way))
    );
    Ok(())
}

fn changes_that_keep_an_entity_in_or_out_are_not_transitions<const SPARSE: bool>() -> TestResult {
    let mut sim = serial();
    let inside = sim.world_mut().spawn(A(0));
    let aspect = Aspect::new()
        .one_of::<A>()
        .one_of::<Marker<SPARSE>>()
        .none_of::<C>();
    let notes = watching(&mut sim, aspect);
    let world = sim.world_mut();
    world.insert(inside, (A(1), B(0)))?;
    world.insert(inside, marker::<SPARSE>())?;
    world.remove::<A>(inside);
    world.remove::<C>(inside);
    let outside = world.spawn(());
    world.insert(outside, (marker::<SPARSE>(), C(0)))?;
    world.despawn(outside);
    world.spawn_prefab(&Prefab::new().with(A(0)).with(C(0)), marker::<SPARSE>());
    assert_eq!(notes.after_pass(&mut sim), []);
    Ok(())
}

#[test]
fn existing_matches_are_not_announced_but_their_leaving_is() {
    let mut sim = serial();
    let veteran = sim.world_mut().spawn(A(0));
    let notes = watching(&mut sim, Aspect::new().all_of::<A>());
    assert_eq!(notes.after_pass(&mut sim), []);
    sim.world_mut().despawn(veteran);
    assert_eq!(notes.after_pass(&mut sim), [(veteran, LEFT)]);
}

#[test]
fn an_entity_that_takes_a_despawned_ones_index_enters_as_itself() {
    let mut sim = serial();
    let notes = watching(&mut sim, Aspect::new().all_of::<A>());
    let old = sim.world_mut().spawn(A(0));
    sim.world_mut().despawn(old);
    let new = sim.world_mut().spawn(A(0));
    assert_eq!(new.index(), old.index());
    assert_eq!(
        notes.after_pass(&mut sim),
        [(old, ENTERED), (old, LEFT), (new, ENTERED)]
    );
}

#[test]
fn a_watcher_in_a_later_stage_sees_what_commands_did_in_this_pass() -> TestResult {
    let (mut sim, (watch, notes)) = (serial(), watcher(Aspect::new().all_of::<A>()));
    let record = recording(|commands| {
        let entity = commands.spawn(A(0));
        commands.spawn_batch([A(1), A(2)]);
        commands.remove::<A>(entity);
    });
    sim.add_systems((record, watch).chain())?;
    let seen = notes
        .after_pass(&mut sim)
        .into_iter()
        .map(|(entity, way)| (entity.index(), way));
    assert_eq!(
        Vec::from_iter(seen),
        [(0, ENTERED), (1, ENTERED), (2, ENTERED), (0, LEFT)]
    );
    Ok(())
}

#[test]
fn transitions_that_handlers_cause_keep_their_order() -> TestResult {
    let mut sim = serial();
    let notes = watching(&mut sim, Aspect::new().all_of::<A>().none_of::<B>());
    (sim.world_mut()).subscribe(Handler::added::<A>(|world, entity| {
        world.insert(entity, B(0))
    }))?;
    let entity = sim.world_mut().spawn(A(0));
    assert_eq!(
        notes.after_pass(&mut sim),
        [(entity, ENTERED), (entity, LEFT)]
    );
    Ok(())
}

#[test]
fn a_system_tells_its_aspects_apart_by_name_and_keeps_what_it_does_not_take() -> TestResult {
    let (mut sim, journal) = journaled();
    let notes = journal.clone();
    let take_one = move |mut transitions: Transitions| {
        let change = transitions.next().unwrap();
        notes.note(format!("{}, {} more", change.aspect, transitions.len()));
    };
    sim.add_system(
        take_one
            .watch("a", Aspect::new().all_of::<A>())
            .watch("b", Aspect::new().all_of::<B>()),
    )?;
    sim.world_mut().spawn(B(0));
    sim.world_mut().spawn((B(0), A(0)));
    sim.run(3)?;
    assert_eq!(journal.take(), ["b, 2 more", "a, 1 more", "b, 0 more"]);
    Ok(())
}

#[test]
fn each_watcher_gets_every_transition_however_seldom_it_runs() -> TestResult {
    let mut sim = serial();
    let aspect = Aspect::new().all_of::<A>();
    let (quick, (system, slow)) = (watching(&mut sim, aspect.clone()), watcher(aspect));
    sim.add_system(system.run_if(|time: Time| time.pass() == 4))?;
    let mut expected = Vec::new();
    for _ in 0..5 {
        let entity = sim.world_mut().spawn(A(0));
        sim.world_mut().despawn(entity);
        expected.extend([(entity, ENTERED), (entity, LEFT)]);
        sim.update()?;
    }
    assert_eq!([quick.take(), slow.take()], [expected.clone(), expected]);
    Ok(())
}

#[test]
fn removing_one_watcher_leaves_the_others_working() -> TestResult {
    let mut sim = serial();
    let leaving = sim.add_system(watcher(Aspect::new()).0)?;
    let notes = watching(&mut sim, Aspect::new().all_of::<A>());
    sim.remove_system(leaving)?;
    let entity = sim.world_mut().spawn(A(0));
    assert_eq!(notes.after_pass(&mut sim), [(entity, ENTERED)]);
    Ok(())
}

#[test]
fn a_watcher_that_cannot_read_its_transitions_is_refused() {
    let blind = (|| {}).named("blind").watch("all", Aspect::new());
    assert_error(serial().add_system(blind), &["blind", "`Transitions`"]);
}
