//! Ids, types and handlers of a world on its own.

use crate::engine::{A, Flag, Notes, Token, panic_of, values};
use crate::live::TestResult;
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use weft_ecs::prelude::*;

#[test]
fn an_id_comes_back_from_its_u64_and_one_with_no_generation_is_refused() {
    let mut world = World::new();
    let first = world.spawn(());
    world.despawn(first);
    for entity in [first, world.spawn(()), world.spawn(()), Entity::PLACEHOLDER] {
        assert_eq!(Entity::try_from(u64::from(entity)), Ok(entity));
    }
    assert!(Entity::try_from(u64::from(u32::MAX)).is_err());
}

#[test]
fn a_type_is_registered_once_explicitly_or_on_first_use_and_never_by_a_look_up() {
    static REGISTRATIONS: AtomicUsize = AtomicUsize::new(0);
    struct Wool;
    impl Component for Wool {
        fn name() -> Cow<'static, str> {
            REGISTRATIONS.fetch_add(1, Relaxed);
            "Wool".into()
        }
    }

    let ways: [fn(&mut World); 2] = [World::register::<Wool>, |world| _ = world.spawn(Wool)];
    for introduce in ways {
        let mut world = World::new();
        let entity = world.spawn(());
        assert!(world.get_mut::<Wool>(entity).is_none() && world.view::<Wool>().is_empty());
        assert!(world.remove::<Wool>(entity).is_none());
        assert_eq!(REGISTRATIONS.load(Relaxed), 0);
        introduce(&mut world);
        assert_eq!(REGISTRATIONS.load(Relaxed), 1);
        ways.iter().for_each(|again| again(&mut world));
        assert_eq!(REGISTRATIONS.swap(0, Relaxed), 1);
    }
}

#[test]
fn a_destructors_panic_during_removal_by_name_leaves_the_component_gone() {
    let (mut world, drops) = (World::new(), Notes::new());
    let entity = world.spawn((A(0), Token::panicking(0, &drops)));
    let neighbour = world.spawn((A(1), Token::new(1, &drops)));
    assert_eq!(
        panic_of(|| world.remove_by_name(entity, "Token")),
        "token 0"
    );
    assert_eq!(world.component_names(entity), ["A"]);
    assert_eq!(world.get(neighbour).map(Token::id), Some(1));
    drop(world);
    assert_eq!(drops.take(), [0, 1]);
}

#[test]
fn a_lifecycle_handler_cannot_keep_the_change_from_happening() -> TestResult {
    let mut world = World::new();
    let entity = world.spawn((A(0), Flag(0)));
    world.subscribe(Handler::replacing::<A>(|world, entity| {
        world.get_mut::<A>(entity).unwrap().0 = 9;
    }))?;
    world.subscribe(Handler::removing::<Flag>(|world, entity| {
        world.insert(entity, Flag(9))
    }))?;
    world.insert(entity, A(1))?;
    world.remove::<Flag>(entity);
    assert_eq!(values::<A>(&world), [A(1)]);
    assert_eq!(values::<Flag>(&world), []);
    Ok(())
}
