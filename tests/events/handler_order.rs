//! The order of handlers, and how long they stay subscribed.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::{Error, Subscription, SystemConfig};

/// A world with one entity to ping.
struct Pinged {
    sim: Container,
    journal: Journal,
    entity: Entity,
}

impl Pinged {
    fn new() -> Self {
        let (mut sim, journal) = journaled();
        let entity = sim.world_mut().spawn((A(0), B(0), Flag(0)));
        Self {
            sim,
            journal,
            entity,
        }
    }

    /// Subscribes a handler that notes its owner.
    fn subscribe(
        &mut self,
        owner: &str,
        place: fn(Handler) -> Handler,
    ) -> Result<Subscription, Error> {
        let handler = place(self.journal.on_ping::<A>(owner).owner(owner));
        self.sim.world_mut().subscribe(handler)
    }

    /// A system whose `init` subscribes a handler that notes `note`.
    fn subscriber(&self, handle: &str, note: &str, place: fn(Handler) -> Handler) -> SystemConfig {
        let handler = place(self.journal.on_ping::<A>(note));
        (|| {})
            .named(handle)
            .on_init(|world| world.subscribe(handler).map(drop))
    }

    fn ping(&mut self) -> Vec<String> {
        self.journal.after_ping(self.sim.world_mut(), self.entity)
    }
}

#[test]
fn handlers_run_in_the_order_subscribed_whatever_their_components() -> TestResult {
    let mut pinged = Pinged::new();
    let journal = &pinged.journal;
    let handlers = [
        journal.on_ping::<B>("1"),
        journal.on_ping::<Flag>("2"),
        journal.on_ping::<A>("3"),
        journal.on_ping::<B>("4"),
    ];
    subscribe_all(pinged.sim.world_mut(), handlers)?;
    assert_eq!(pinged.ping(), ["1", "2", "3", "4"]);
    Ok(())
}

#[test]
fn before_and_after_sort_handlers_whichever_subscribes_first() -> TestResult {
    let mut pinged = Pinged::new();
    pinged.subscribe("death", |handler| handler.after("health"))?;
    pinged.subscribe("health", |handler| handler)?;
    pinged.subscribe("armour", |handler| handler.before("health").after("shield"))?;
    pinged.subscribe("shield", |handler| handler)?;
    pinged.subscribe("sound", |handler| handler)?;
    assert_eq!(
        pinged.ping(),
        ["shield", "armour", "health", "death", "sound"]
    );
    Ok(())
}

#[test]
fn an_order_against_an_owner_covers_all_its_handlers_of_the_event() -> TestResult {
    let mut pinged = Pinged::new();
    pinged.subscribe("last", |handler| handler.after("twice"))?;
    pinged.subscribe("twice", |handler| handler)?;
    pinged.subscribe("twice", |handler| handler)?;
    assert_eq!(pinged.ping(), ["twice", "twice", "last"]);
    Ok(())
}

#[test]
fn broadcast_lifecycle_and_topic_handlers_are_sorted_too() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    for (name, before) in [("late", "nobody"), ("early", "late")] {
        let [on_added, on_topic] = [(); 2].map(|()| journal.noting(name));
        let handlers = [
            journal.on_broadcast(name),
            Handler::added::<A>(move |_, _| on_added()),
            Handler::topic("news", move |_, _| on_topic()),
        ];
        subscribe_all(&mut world, handlers.map(|h| h.owner(name).before(before)))?;
    }
    world.raise(Audience::Broadcast, &mut Ping)?;
    world.spawn(A(0));
    world.publish("news", ());
    assert_eq!(journal.take(), ["early", "late"].repeat(3));
    Ok(())
}

#[test]
fn an_absent_owner_is_ignored_until_it_subscribes_and_after_it_has_left() -> TestResult {
    let mut pinged = Pinged::new();
    pinged.subscribe("a", |handler| handler.after("ghost"))?;
    pinged.subscribe("b", |handler| handler.before("ghost"))?;
    assert_eq!(pinged.ping(), ["a", "b"]);
    let ghost = pinged.subscribe("ghost", |handler| handler)?;
    assert_eq!(pinged.ping(), ["b", "ghost", "a"]);
    pinged.sim.world_mut().unsubscribe(ghost);
    assert_eq!(pinged.ping(), ["a", "b"]);
    Ok(())
}

#[test]
fn a_cycle_is_refused_with_its_owners_and_the_old_order_stays() -> TestResult {
    let mut pinged = Pinged::new();
    pinged.subscribe("outside", |handler| handler.after("b"))?;
    pinged.subscribe("b", |handler| handler.after("a"))?;
    pinged.subscribe("a", |handler| handler)?;
    let refused = pinged.subscribe("c", |handler| handler.after("b").before("a"));
    let Err(Error::HandlerCycle {
        event, mut owners, ..
    }) = refused
    else {
        panic!("{refused:?}");
    };
    let start = owners.iter().position(|owner| owner == "a").unwrap();
    owners.rotate_left(start);
    assert_eq!((&*event, owners.join(" ").as_str()), ("Ping", "a b c"));
    assert_eq!(pinged.ping(), ["a", "b", "outside"]);
    Ok(())
}

#[test]
fn two_owners_may_take_opposite_orders_for_different_events() -> TestResult {
    let mut pinged = Pinged::new();
    pinged.subscribe("a", |handler| handler.after("b"))?;
    pinged.subscribe("b", |handler| handler)?;
    let (journal, world) = (&pinged.journal, pinged.sim.world_mut());
    world.subscribe(journal.on_broadcast("b").owner("b").after("a"))?;
    world.subscribe(journal.on_broadcast("a").owner("a"))?;
    world.raise(Audience::EntityThenBroadcast(pinged.entity), &mut Ping)?;
    assert_eq!(journal.take(), ["b", "a", "a", "b"]);
    Ok(())
}

#[test]
fn a_system_owns_what_its_init_subscribes() -> TestResult {
    let mut pinged = Pinged::new();
    let health = pinged.subscriber("health", "hurt", |handler| handler);
    let armour = pinged.subscriber("armour", "absorb", |handler| handler.before("health"));
    pinged.sim.add_systems((health, armour))?;
    pinged.sim.init()?;
    assert_eq!(pinged.ping(), ["absorb", "hurt"]);
    Ok(())
}

#[test]
fn a_systems_subscriptions_end_when_it_is_removed_and_no_others_do() -> TestResult {
    let mut pinged = Pinged::new();
    let mut handler = Some(pinged.journal.on_ping::<A>("from update"));
    let exclusive = move |world: &mut World| subscribe_all(world, handler.take());
    let leaving = pinged.subscriber("leaving", "from init", |handler| handler);
    pinged
        .sim
        .add_systems((leaving, exclusive.named("exclusive")))?;
    pinged.sim.update()?;
    pinged.subscribe("leaving", |handler| handler)?;
    (pinged.sim.world_mut()).subscribe(pinged.journal.on_ping::<A>("unowned"))?;
    assert_eq!(
        pinged.ping(),
        ["from init", "from update", "leaving", "unowned"]
    );

    pinged.sim.remove_system("leaving")?;
    assert_eq!(pinged.ping(), ["from update", "unowned"]);
    pinged.sim.remove_system("exclusive")?;
    assert_eq!(pinged.ping(), ["unowned"]);
    Ok(())
}

#[test]
fn a_system_removed_during_a_pass_handles_nothing_in_later_stages() -> TestResult {
    let mut pinged = Pinged::new();
    let entity = pinged.entity;
    let ping = move |mut commands: Commands| commands.raise(entity, Ping);
    let leaving = pinged.subscriber("leaving", "handled", |handler| handler);
    let remove = once(|control| control.remove_system("leaving"));
    pinged
        .sim
        .add_systems((leaving, ping, remove, ping).chain())?;
    assert_eq!(pinged.journal.after_pass(&mut pinged.sim), ["handled"]);
    Ok(())
}

#[test]
fn a_replaced_systems_subscriptions_give_way_to_its_successors() -> TestResult {
    let mut pinged = Pinged::new();
    for note in ["old", "new"] {
        let system = pinged.subscriber("health", note, |handler| handler);
        pinged.sim.add_system(system)?;
        pinged.sim.update()?;
        assert_eq!(pinged.ping(), [note]);
    }
    Ok(())
}

#[test]
fn a_token_ends_its_own_subscription_once_and_only_in_its_own_world() -> TestResult {
    let [mut pinged, mut other] = [Pinged::new(), Pinged::new()];
    let first = pinged.subscribe("first", |handler| handler)?;
    pinged.subscribe("second", |handler| handler)?;
    other.subscribe("other", |handler| handler)?;

    assert!(!other.sim.world_mut().unsubscribe(first));
    assert!(pinged.sim.world_mut().unsubscribe(first));
    assert!(!pinged.sim.world_mut().unsubscribe(first));
    assert_eq!(pinged.ping(), ["second"]);
    assert_eq!(other.ping(), ["other"]);
    Ok(())
}

#[test]
fn during_a_delivery_unsubscribing_takes_effect_at_once_and_subscribing_with_the_next_event()
-> TestResult {
    let mut pinged = Pinged::new();
    let journal = pinged.journal.clone();
    let swap = Handler::on::<A, Ping>(move |world, _, _| {
        let Some(tokens) = world.remove_resource::<[Subscription; 2]>() else {
            panic!("ran after unsubscribing itself");
        };
        assert_eq!(tokens.map(|token| world.unsubscribe(token)), [true; 2]);
        subscribe_all(world, [journal.on_ping::<A>("new")])
    });
    let tokens = [
        pinged.sim.world_mut().subscribe(swap)?,
        pinged.subscribe("old", |handler| handler)?,
    ];
    pinged.sim.world_mut().insert_resource(tokens);
    assert_eq!(pinged.ping(), NOTHING);
    assert_eq!(pinged.ping(), ["new"]);
    Ok(())
}
