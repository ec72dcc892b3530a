//! What a checkpoint holds of the world.

use crate::common::{Notes, values};
use crate::support::*;
use serde_json::json;
use std::sync::Arc;
use weft_ecs::prelude::*;

/// Leaves holes, high generations, a shuffled free list and shuffled rows.
fn churn(world: &mut World, count: u32) {
    for round in 0..3 {
        world.spawn_batch((0..count).map(Age));
        for (position, entity) in entities(world).into_iter().enumerate() {
            match (position * 7 + round) % 5 {
                0 | 1 => assert!(world.despawn(entity)),
                2 => world.insert(entity, Heat(position as u32)).unwrap(),
                3 => world.insert(entity, Mark(position as u32)).unwrap(),
                _ => _ = world.remove::<Age>(entity),
            }
        }
    }
}

type Row = (Entity, Option<Age>, Option<Heat>, Option<Mark>);

fn rows(world: &World) -> Vec<Row> {
    let get = |id: Entity| {
        (
            id,
            world.get(id).copied(),
            world.get(id).copied(),
            world.get(id).copied(),
        )
    };
    entities(world).into_iter().map(get).collect()
}

#[test]
fn spawning_and_iterating_after_a_load_gives_the_same_ids_and_order() {
    // The larger world needs several records for its slots, a table and its free list.
    for count in [20, 9_000] {
        let begin = |sim: &mut Container| {
            churn(sim.world_mut(), count);
            Ok(())
        };
        let (loaded, later) = resumed(nothing, begin, |sim| {
            let loaded = (rows(sim.world()), values::<Mark>(sim.world()));
            churn(sim.world_mut(), count / 2);
            (loaded.0, (loaded.1, rows(sim.world())))
        });
        assert!(!loaded.is_sorted_by_key(|row| row.0));
        assert!(later.1.iter().any(|row| row.0.generation() > 2));
    }
}

#[test]
fn a_stale_id_stays_dead_and_its_slot_is_reused_next() {
    let stale = Entity::from_bits(1 << 32).unwrap();
    let begin = |sim: &mut Container| {
        assert_eq!(sim.world_mut().spawn(Age(1)), stale);
        sim.world_mut().spawn(Age(2));
        sim.world_mut().despawn(stale);
        Ok(())
    };
    let found = resumed(nothing, begin, |sim| {
        let next = sim.world_mut().spawn(Age(3));
        (next.to_string(), sim.world().contains(stale))
    });
    assert_eq!(found, ("0v2".into(), false));
}

#[test]
fn an_emptied_table_keeps_its_place_in_the_order() {
    let begin = |sim: &mut Container| {
        let first = sim.world_mut().spawn((Age(0), Heat(0)));
        sim.world_mut().spawn(Age(2));
        sim.world_mut().despawn(first);
        Ok(())
    };
    let ages = resumed(nothing, begin, |sim| {
        sim.world_mut().spawn((Age(1), Heat(0)));
        values::<Age>(sim.world())
    });
    assert_eq!(ages, [Age(1), Age(2)]);
}

#[test]
fn systems_forget_the_tables_that_they_knew_before_a_load() -> SystemResult {
    let with_tables = |is_heat_first: bool| {
        built(|sim| {
            sim.add_systems((
                each(|age: &mut Age| age.0 += 1),
                |ages: Query<&Age>, mut seen: ResMut<Seen>| {
                    ages.iter().for_each(|age| seen.note(age))
                },
            ))?;
            let world = sim.world_mut();
            if is_heat_first {
                world.spawn(Heat(0));
            }
            world.spawn(Age(10));
            world.spawn(Heat(0));
            Ok(sim.update()?)
        })
    };
    let mut sim = with_tables(true);
    sim.load_from(&*checkpoint(&mut with_tables(false)))?;
    assert_eq!(seen_in(&mut sim, 1), ["Age(12)"]);
    sim.world_mut().spawn(Age(20));
    assert_eq!(values::<Age>(sim.world()), [Age(12), Age(20)]);
    Ok(())
}

#[test]
fn handles_are_kept_and_later_ones_go() {
    let begin = |sim: &mut Container| {
        for number in 0..5_000 {
            sim.world_mut().get_or_spawn(&format!("é {number}"))?;
        }
        Ok(())
    };
    let found = resumed(nothing, begin, |sim| {
        let world = sim.world_mut();
        let found = ["é 4999", "later"].map(|name| world.entity_by_handle(name).map(Entity::index));
        world.get_or_spawn("later").unwrap();
        let last = world.entity_by_handle("é 4999").unwrap();
        assert_eq!(world.handle_of(last), Some("é 4999"));
        world.despawn(last);
        assert_eq!(world.entity_by_handle("é 4999"), None);
        found
    });
    assert_eq!(found, [Some(4_999), None]);
}

#[test]
fn resources_are_replaced_and_those_that_the_checkpoint_lacks_go() {
    let set_up = |sim: &mut Container| {
        sim.world_mut().insert_resource(1_u8);
        sim.world_mut().insert_resource(true);
        Ok(())
    };
    let begin = |sim: &mut Container| {
        sim.world_mut().insert_resource(2_u8);
        sim.world_mut().insert_resource(json!({"a": [1]}));
        sim.world_mut().remove_resource::<bool>();
        Ok(())
    };
    let found = resumed(set_up, begin, |sim| {
        let world = sim.world_mut();
        let json = world.remove_resource::<serde_json::Value>();
        (
            world.insert_resource(3_u8),
            json,
            world.insert_resource(false),
        )
    });
    assert_eq!(found, (Some(2), Some(json!({"a": [1]})), None));
}

#[test]
fn shared_resources_are_replaced() {
    let set_up =
        |sim: &mut Container| Ok(sim.world_mut().register_saved::<Arc<Age>>("shared age")?);
    let begin = |sim: &mut Container| {
        sim.world_mut()
            .insert_shared("mesh", Arc::<[u8]>::from([1, 2]));
        sim.world_mut()
            .insert_shared("title", Arc::<str>::from("é".repeat(50_000)));
        sim.world_mut().insert_shared("limit", Arc::new(Age(80)));
        Ok(())
    };
    let found = resumed(set_up, begin, |sim| {
        let world = sim.world_mut();
        let found = (
            world.shared::<[u8]>("mesh").unwrap().to_vec(),
            world.shared::<str>("title").unwrap().len(),
            *world.shared::<Age>("limit").unwrap(),
            world.shared::<str>("later"),
        );
        world.remove_shared("mesh");
        world.insert_shared("later", Arc::<str>::from(""));
        found
    });
    assert_eq!(found, (vec![1, 2], 100_000, Age(80), None));
}

fn note_topics(sim: &mut Container) -> SystemResult {
    sim.world_mut()
        .subscribe(Handler::topic("news/*", |world, topic| {
            let heard = (topic.name(), topic.payload::<u8>());
            world.resource_mut::<Seen>().map(|seen| seen.note(heard))
        }))?;
    Ok(())
}

#[test]
fn topics_from_before_the_first_pass_are_delivered_once() {
    let set_up = |sim: &mut Container| {
        sim.world_mut().publish("news/early", 1_u8);
        note_topics(sim)
    };
    let heard = resumed(set_up, nothing, |sim| seen_in(sim, 2));
    assert_eq!(heard, [r#"("news/early", Some(1))"#]);
    assert!(resumed(set_up, |sim| Ok(sim.update()?), |sim| seen_in(sim, 1)).is_empty());
}

#[test]
fn deferred_topics_go_on_waiting() {
    let begin = |sim: &mut Container| {
        sim.update()?;
        sim.world_mut().defer_topics(true);
        sim.world_mut().publish("news/held", 2_u8);
        Ok(())
    };
    let heard = resumed(note_topics, begin, |sim| {
        sim.world_mut().publish("news/next", ());
        assert!(seen_in(sim, 1).is_empty());
        sim.defer(|sim| sim.world_mut().defer_topics(false))
            .unwrap();
        seen_in(sim, 1)
    });
    assert_eq!(
        heard,
        [r#"("news/held", Some(2))"#, r#"("news/next", None)"#]
    );
}

#[test]
fn handlers_hear_nothing_of_a_load_and_stay_subscribed() -> SystemResult {
    let heard = Notes::new();
    let mut sim = built(nothing);
    sim.world_mut().spawn(Age(1));
    let bytes = checkpoint(&mut sim);
    let (added, removing) = (heard.clone(), heard.clone());
    sim.world_mut()
        .subscribe(Handler::added::<Age>(move |_, _| added.push("added")))?;
    sim.world_mut()
        .subscribe(Handler::removing::<Age>(move |_, _| {
            removing.push("removing")
        }))?;

    sim.load_from(&*bytes)?;
    assert!(heard.take().is_empty());
    sim.world_mut().clear();
    assert_eq!(heard.take(), ["removing"]);
    Ok(())
}
