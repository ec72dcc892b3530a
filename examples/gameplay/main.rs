//! A short fight, built from components that are only data and systems that talk through events.
//!
//! An archer reaches for some cursed arrows and shoots poisoned ones at an armoured goblin. The program
//! prints what happens, and fails if that is not what the rules say.

mod archery;
mod combat;
mod curses;
mod pickup;
mod poison;
mod stacks;

use archery::Archer;
use combat::{Armour, Health, Loot};
use curses::Cursed;
use pickup::Reaching;
use stacks::{CarriedBy, Item, Stack};
use std::fmt::Debug;
use weft_ecs::Error;
use weft_ecs::prelude::*;

const EXPECTED_CHRONICLE: [&str; 14] = [
    "item/refused: it is cursed",
    "combat/hurt: 2 damage, 14 left",
    "combat/poisoned: a first dose",
    "combat/hurt: 1 damage, 13 left",
    "item/refused: it is cursed",
    "combat/hurt: 2 damage, 11 left",
    "combat/hurt: 2 damage, 9 left",
    "item/taken: 5 Arrow",
    "item/merged: 6 Arrow",
    "combat/hurt: 2 damage, 7 left",
    "combat/hurt: 3 damage, 4 left",
    "combat/hurt: 2 damage, 2 left",
    "combat/hurt: 4 damage, 0 left",
    "combat/died: it drops 7 Coin",
];

/// A resource: a line for each topic of the game.
#[derive(Default)]
struct Chronicle(Vec<String>);

/// The subscriber knows none of the publishers' types, only their topics' names.
fn keep_chronicle(world: &mut World) -> Result<(), Error> {
    world.insert_resource(Chronicle::default());
    world.subscribe(Handler::topic("{item,combat}/*", |world, topic| {
        let text = topic.payload::<String>().ok_or("the payload is not text")?;
        let line = format!("{}: {text}", topic.name());
        world.resource_mut::<Chronicle>()?.0.push(line);
        SystemResult::Ok(())
    }))?;
    Ok(())
}

/// Returns the archer and the goblin.
fn set_the_scene(world: &mut World) -> (Entity, Entity) {
    let creature = Prefab::new().with(Health(10));
    let goblin = (Prefab::new().include(&creature))
        .with(Armour(1))
        .with(Loot(Stack::of(7, Item::Coin)));
    let goblin = world.spawn_prefab(&goblin, Health(16));

    let pile = world.spawn((Stack::of(5, Item::Arrow), Cursed { passes: 3 }));
    let archer = world.spawn_prefab(&creature, (Archer { target: goblin }, Reaching(pile)));
    world.spawn((Stack::of(3, Item::Arrow), CarriedBy(archer)));
    (archer, goblin)
}

fn expect<T: PartialEq<U> + Debug, U: Debug>(what: &str, actual: T, expected: U) -> SystemResult {
    if actual == expected {
        return Ok(());
    }
    Err(format!("{what} should be {expected:?}, not {actual:?}").into())
}

fn main() -> SystemResult {
    let mut game = Container::builder().build()?;
    keep_chronicle(game.world_mut())?;
    let (archer, goblin) = set_the_scene(game.world_mut());
    let turn = (
        each(curses::fade).on_init(curses::subscribe),
        each(pickup::reach),
        stacks::merge,
        archery::shoot,
        each(poison::suffer).on_init(poison::subscribe),
        combat::bury.on_init(combat::subscribe),
    );
    game.add_systems(turn.chain())?;
    game.run(6)?;

    let world = game.world();
    let chronicle = &world.resource::<Chronicle>()?.0;
    chronicle.iter().for_each(|line| println!("{line}"));
    let stacks = world.query::<(&Stack, Option<&CarriedBy>)>();
    let mut stacks: Vec<(Stack, Option<Entity>)> = (stacks.iter())
        .map(|(&stack, carrier)| (stack, carrier.map(|carrier| carrier.0)))
        .collect();
    stacks.sort_by_key(|(stack, _)| stack.item);
    let expected_stacks = [
        (Stack::of(4, Item::Arrow), Some(archer)),
        (Stack::of(7, Item::Coin), None),
    ];

    expect("the chronicle", &chronicle[..], EXPECTED_CHRONICLE)?;
    expect("the stacks", stacks, expected_stacks)?;
    expect(
        "the survivors",
        [archer, goblin].map(|fighter| world.contains(fighter)),
        [true, false],
    )?;
    println!("outcome: as expected");
    Ok(())
}
