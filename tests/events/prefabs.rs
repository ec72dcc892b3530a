//! Prefabs.

use crate::support::*;
use std::sync::Arc;
use weft_ecs::prelude::*;

/// The entity's `A`, `B` and `Flag`.
type Parts = [Option<u32>; 3];

fn parts(world: &World, entity: Entity) -> Parts {
    [
        world.get::<A>(entity).map(|a| a.0),
        world.get::<B>(entity).map(|b| b.0),
        world.get::<Flag>(entity).map(|flag| flag.0),
    ]
}

fn instance_of(prefab: &Prefab, overrides: impl Bundle) -> Parts {
    let mut world = World::new();
    let entity = world.spawn_prefab(prefab, overrides);
    parts(&world, entity)
}

fn base() -> Prefab {
    Prefab::new().with(A(1)).with(Flag(1))
}

#[test]
fn each_instance_gets_its_own_copy_of_the_values() {
    let (mut world, prefab) = (World::new(), base());
    let first = world.spawn_prefab(&prefab, ());
    world.get_mut::<A>(first).unwrap().0 = 9;
    let second = world.spawn_prefab(&prefab, ());
    assert_eq!(parts(&world, first), [Some(9), None, Some(1)]);
    assert_eq!(parts(&world, second), [Some(1), None, Some(1)]);
    assert_eq!(instance_of(&prefab, ()), [Some(1), None, Some(1)]);
    assert_eq!(instance_of(&Prefab::new(), ()), [None; 3]);
}

#[test]
fn the_last_value_of_a_type_wins_whether_given_or_included() {
    let (base, other) = (base(), Prefab::new().with(A(2)).with(B(2)));
    let own_last = Prefab::new().include(&base).with(A(3));
    for (prefab, expected) in [
        (base.clone().with(A(3)), [Some(3), None, Some(1)]),
        (
            Prefab::new().with(A(3)).include(&base),
            [Some(1), None, Some(1)],
        ),
        (base.clone().include(&other), [Some(2), Some(2), Some(1)]),
        (other.include(&own_last), [Some(3), Some(2), Some(1)]),
        (base, [Some(1), None, Some(1)]),
    ] {
        assert_eq!(instance_of(&prefab, ()), expected);
    }
}

#[test]
fn overrides_replace_and_add_components() {
    assert_eq!(
        instance_of(&base(), (Flag(5), B(6))),
        [Some(1), Some(6), Some(5)]
    );
}

#[test]
fn an_instance_is_complete_before_anyone_hears_of_it_however_it_is_spawned() -> TestResult {
    let (mut sim, notes) = (serial(), Notes::new());
    let heard = notes.clone();
    let look = move |world: &mut World, entity: Entity| heard.push(parts(world, entity));
    subscribe_all(
        sim.world_mut(),
        [
            Handler::added::<A>(look.clone()),
            Handler::added::<B>(look.clone()),
            Handler::replacing::<A>(|_, _| panic!("an override is not a replacement")),
            Handler::topic("entity/created", move |world, topic| {
                look(world, *topic.payload().unwrap())
            }),
        ],
    )?;
    sim.update()?;
    let prefab = base().with(B(2));
    let heard_thrice = |a: u32| [[Some(a), Some(2), Some(1)]; 3];

    sim.world_mut().spawn_prefab(&prefab, A(5));
    assert_eq!(notes.take(), heard_thrice(5));

    let for_rows = prefab.clone();
    let rows = sim.add_system(each(move |_: &A, mut commands: RowCommands| {
        commands.spawn_prefab(&for_rows, A(6))
    }))?;
    assert_eq!(notes.after_pass(&mut sim), heard_thrice(6));
    sim.remove_system(rows)?;

    apply(&mut sim, move |commands| {
        _ = commands.spawn_prefab(&prefab, A(7))
    })?;
    assert_eq!(notes.take(), heard_thrice(7));
    Ok(())
}

#[test]
fn the_id_of_a_recorded_instance_works_in_later_commands() -> TestResult {
    let mut sim = serial();
    apply(&mut sim, |commands| {
        let entity = commands.spawn_prefab(&base(), ());
        commands.insert(entity, B(2));
    })?;
    let entities = sim.world().query::<Entity>().into_iter();
    assert_eq!(
        Vec::from_iter(entities.map(|entity| parts(sim.world(), entity))),
        [[Some(1), Some(2), Some(1)]]
    );
    Ok(())
}

#[derive(Component)]
struct Unique;

impl Clone for Unique {
    fn clone(&self) -> Self {
        panic!("there is only one")
    }
}

#[test]
fn a_clone_that_panics_leaves_no_entity_and_no_value_and_nobody_hears() -> TestResult {
    #[derive(Component, Clone)]
    struct Share(#[allow(dead_code, reason = "it is only counted")] Arc<()>);

    let (mut sim, journal, shared) = (serial(), Journal::default(), Arc::new(()));
    journal.follow::<A>(sim.world_mut(), debug)?;
    let prefab = base().with(Share(shared.clone())).with(Unique);
    assert_eq!(
        panic_of(|| sim.world_mut().spawn_prefab(&prefab, B(0))),
        "there is only one"
    );
    let result = apply(&mut sim, move |commands| {
        _ = commands.spawn_prefab(&prefab, ())
    });
    assert_error(result, &["recorder", "there is only one"]);
    assert!(sim.world().is_empty());
    assert_eq!((journal.take().len(), Arc::strong_count(&shared)), (0, 1));
    Ok(())
}

#[test]
fn an_overridden_value_is_not_cloned() {
    assert_eq!(
        instance_of(&base().with(Unique), Unique),
        [Some(1), None, Some(1)]
    );
}

#[test]
fn overrides_that_hold_one_type_twice_are_refused_before_anything_changes() {
    let mut world = World::new();
    assert_mentions(
        panic_of(|| world.spawn_prefab(&base(), (B(0), B(1)))),
        &["`B` twice"],
    );
    assert!(world.is_empty());
}
