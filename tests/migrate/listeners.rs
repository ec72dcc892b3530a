//! What handlers, watches and change filters see of a migrant.

use crate::{Home, assert_fails, by_home, on_patch, values};
use serde::{Deserialize, Serialize};
use weft_ecs::patches::{Cut, Key, Patches, Ranks, migrate};
use weft_ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(tracked)]
struct Name(char);

#[derive(Component, Serialize, Deserialize)]
#[component(sparse, tracked)]
struct Badge(char);

#[derive(Default)]
struct Heard(Vec<String>);

fn heard(sim: &mut Patches) -> Vec<String> {
    sim.gather(|world, _| world.resource::<Heard>().unwrap().0.join(", "))
        .unwrap()
}

fn forget(sim: &mut Patches) {
    sim.each_patch(|world, _| _ = world.insert_transient(Heard::default()))
        .unwrap();
}

#[test]
fn handlers_hear_of_each_whole_entity_in_turn() {
    let note = |what: &'static str| {
        move |world: &mut World, entity: Entity| {
            let (name, badge) = (
                world.get::<Name>(entity).unwrap(),
                world.get::<Badge>(entity),
            );
            let badge = badge.map_or('-', |it| it.0);
            let line = format!("{what} {}{badge} of {}", name.0, world.len());
            world.resource_mut::<Heard>().unwrap().0.push(line);
        }
    };
    let mut sim = by_home(move |sim| {
        let world = sim.world_mut();
        world.insert_transient(Heard::default());
        world.subscribe(Handler::added::<Name>(note("added")))?;
        world
            .subscribe(Handler::removing::<Name>(note("removing")))
            .map(drop)
    });
    on_patch(&mut sim, 0, |world| {
        world.spawn((Home(1), Name('a')));
        world.spawn((Home(1), Name('b'), Badge('!')));
        world.spawn((Home(1), Name('c')));
    });
    on_patch(&mut sim, 1, |world| _ = world.spawn((Home(2), Name('d'))));
    forget(&mut sim);
    sim.run(1).unwrap();
    assert_eq!(
        heard(&mut sim),
        [
            "removing a- of 3, removing b! of 2, removing c- of 1",
            "removing d- of 1, added a- of 1, added b! of 2, added c- of 3",
            "added d- of 1"
        ]
    );
}

#[test]
fn a_handler_may_despawn_and_reshape_arrivals() {
    let mut sim = by_home(|sim| {
        let greet = |world: &mut World, entity: Entity| match world.get::<Name>(entity).unwrap().0 {
            'a' => _ = world.despawn(entity),
            'b' => world.insert(entity, 1_u8).unwrap(),
            _ => {}
        };
        if weft_ecs::patches::Patch::of(sim.world()).index() == 1 {
            sim.world_mut().subscribe(Handler::added::<Name>(greet))?;
        }
        Ok(())
    });
    on_patch(&mut sim, 0, |world| {
        world.spawn_batch(
            "abcad"
                .chars()
                .map(|name| (Home(1), Name(name), Badge(name))),
        );
    });
    sim.run(1).unwrap();
    assert_eq!(values::<Name>(&mut sim)[1], ['c', 'd', 'b'].map(Name));
    let badges =
        sim.gather(|world, _| String::from_iter(world.query::<&Badge>().iter().map(|it| it.0)));
    assert_eq!(badges.unwrap(), ["", "cdb", ""]);
}

#[test]
fn a_handler_that_despawns_a_later_leaver_fails_the_pass() {
    let despawn_the_badged = |world: &mut World, _: Entity| {
        let badged = world.query::<(Entity, &Badge)>().iter().next().unwrap().0;
        world.despawn(badged);
    };
    let mut sim = by_home(move |sim| {
        let handler = Handler::removing::<Name>(despawn_the_badged);
        sim.world_mut().subscribe(handler).map(drop)
    });
    on_patch(&mut sim, 0, |world| {
        world.spawn((Home(1), Name('a')));
        world.spawn(Home(1));
        world.spawn((Home(1), Badge('!')));
    });
    assert_fails(&mut sim, &["a handler despawned entity 2v1", "lives on"]);
}

#[test]
fn a_watch_sees_a_migrant_leave_and_enter() {
    fn notice(transitions: Transitions, mut heard: ResMut<Heard>) {
        heard
            .0
            .extend(transitions.map(|it| format!("{} {}", it.entity, it.has_entered)));
    }
    let mut sim = by_home(|sim| {
        sim.world_mut().insert_transient(Heard::default());
        sim.add_system(notice.watch("badged", Aspect::new().all_of::<Badge>()))
            .map(drop)
    });
    on_patch(&mut sim, 0, |world| {
        world.spawn(Home(2));
        world.spawn((Home(2), Badge('!')));
    });
    sim.run(2).unwrap();
    assert_eq!(heard(&mut sim), ["1v1 true, 1v1 false", "", "1v1 true"]);
}

#[test]
fn systems_before_and_after_see_an_arrival_as_added_once() {
    let look = |when: &'static str| {
        let system = move |new: Query<&Name, (Added<Name>, Changed<Name>, Added<Badge>)>,
                           time: Time,
                           mut heard: ResMut<Heard>| {
            heard.0.extend(
                new.iter()
                    .map(|it| format!("{} {when} {}", it.0, time.pass())),
            );
        };
        system.named(when)
    };
    let model = move |sim: &mut Container| {
        sim.world_mut().insert_transient(Heard::default());
        sim.add_systems(
            (
                look("before"),
                migrate(|home: &Home| Key(home.0)),
                look("after"),
            )
                .chain(),
        )
    };
    let cut = Cut::by_key(2, |key| key.0 as usize).unwrap();
    let mut sim = Container::builder()
        .patches(&Ranks::alone(), cut, model)
        .unwrap();
    on_patch(&mut sim, 0, |world| {
        _ = world.spawn((Home(0), Name('a'), Badge('!')))
    });
    sim.run(2).unwrap();
    forget(&mut sim);
    on_patch(&mut sim, 0, |world| {
        world
            .query_mut::<&mut Home>()
            .iter_mut()
            .for_each(|it| it.0 = 1)
    });
    sim.run(3).unwrap();
    assert_eq!(heard(&mut sim), ["", "a after 2, a before 3"]);
}
