//! What a failure leaves behind, and mistakes in the declarations.

use crate::town::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use weft_ecs::Error;
use weft_ecs::data::{Population, Rejection};
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;

#[test]
fn a_fault_in_the_last_file_spawns_nothing_from_the_others() {
    let files = Files::new();
    for (last_row, expected) in [
        (
            "2,9,1",
            "ties.csv, line 3, column `B`: `people` has no key `9`",
        ),
        (
            "2,3,-1",
            "ties.csv, line 3, column `Weight`: it is negative",
        ),
    ] {
        let mut population = town(files.write("people.csv", TOWN));
        let ties = files.write("ties.csv", format!("A,B,Weight\n1,2,1\n{last_row}\n"));
        population.edges(ties, ("a", "people"), ("b", "people"), |trust: Trust| {
            (trust.weight >= 0.0)
                .then_some(trust)
                .ok_or_else(|| Rejection::new("weight", "it is negative"))
        });
        let error = refusal(population);
        assert!(matches!(error, Error::BadTable { .. }));
        assert_eq!(files.message(error), expected);
    }
    let mut population = town(files.write("people.csv", TOWN));
    population.table("pets", files.0.path().join("pets.csv"), |()| Ok(()));
    assert_begins(
        &files.message(refusal(population)),
        "could not read `pets.csv`: ",
    );
}

#[test]
fn edge_types_of_one_name_are_refused_before_anything_is_spawned() {
    #[derive(Edge, Clone, Copy)]
    #[edge(name = "Trust")]
    struct Other;

    let files = Files::new();
    let mut population = town(files.write("people.csv", TOWN));
    let (ties, a, b) = (
        files.write("ties.csv", "a,b\n1,2\n"),
        ("a", "people"),
        ("b", "people"),
    );
    population.edges(&ties, a, b, |()| Ok(Trust { weight: 1.0 }));
    population.edges(&ties, a, b, |()| Ok(Other));
    assert!(matches!(refusal(population), Error::InvalidArgument { .. }));
}

#[test]
fn a_panic_in_a_table_s_function_spawns_nothing() {
    let files = Files::new();
    let file = files.write("people.csv", TOWN);
    let mut population = town(&file);
    population.distinct("names", |name| assert_ne!(name, "007"));
    population
        .table("again", &file, |()| Ok(()))
        .link("name", "names", Home);
    let mut world = World::new();
    catch_unwind(AssertUnwindSafe(|| population.spawn(&mut world))).unwrap_err();
    assert_eq!(world.digest().unwrap(), World::new().digest().unwrap());
}

#[test]
fn a_mistake_in_the_declarations_says_how_to_mend_it() {
    let files = Files::new();
    let file = files.write("people.csv", TOWN);
    let check = |expected: &str, mistake: &dyn Fn(&mut Population<'_>)| {
        let mut population = town(&file);
        mistake(&mut population);
        let message = refusal(population).to_string();
        assert!(message.contains(expected), "{message}");
    };
    let bare = |(): ()| Ok(());
    check("`people` is declared twice", &|it| {
        it.distinct("people", |_| ())
    });
    check("no table `peple`, only `households`, `people`", &|it| {
        it.integer_keys("peple")
    });
    check("`t` needs a key", &|it| {
        _ = it.table("t", &file, bare).link("mother", "t", Home)
    });
    check("more than one key", &|it| {
        _ = it.table("t", &file, bare).key("id").key("name")
    });
    check("has no link of that name", &|it| {
        _ = it.table("t", &file, bare).allow_cycles("id")
    });
    check("u8", &|it| _ = it.table("t", &file, |()| Ok((1_u8, 2_u8))));
    check("gets `Home` twice", &|it| {
        (it.table("t", &file, |()| Ok(Home(Entity::PLACEHOLDER)))).link("id", "people", Home);
    });
}

#[test]
fn handlers_may_spawn_and_despawn_meanwhile() {
    let files = Files::new();
    let mut population = town(files.write("people.csv", TOWN));
    let ties = files.write("ties.csv", "a,b,weight\n1,2,1\n2,3,1\n");
    population.edges(ties, ("a", "people"), ("b", "people"), |trust: Trust| {
        Ok(trust)
    });
    let mut world = World::new();
    let meddle = |world: &mut World, person: Entity| {
        world.spawn(0_u8);
        if world.get::<Person>(person).unwrap().age < 18 {
            world.despawn(person);
        }
    };
    world.subscribe(Handler::added::<Person>(meddle)).unwrap();
    let spawned = population.spawn(&mut world).unwrap();

    let people = spawned.entities("people");
    let ages = people
        .iter()
        .map(|&it| world.get::<Person>(it).map(|person| person.age));
    assert!(ages.eq([None, Some(71), Some(38)]));
    assert_eq!(world.links::<Mother>().sources(people[1]), [people[2]]);
    assert_eq!(world.edges::<Trust>().neighbours(people[1]), [people[2]]);
}

#[test]
fn a_handler_s_failure_is_returned_when_the_population_is_complete() {
    let mut world = World::new();
    let fail = |world: &mut World, person: Entity| -> SystemResult {
        match world.get::<Person>(person).unwrap().age {
            9 => Err("too young".into()),
            _ => Ok(()),
        }
    };
    world.subscribe(Handler::added::<Person>(fail)).unwrap();
    let error = town(Files::new().write("people.csv", TOWN))
        .spawn(&mut world)
        .unwrap_err();
    assert!(error.to_string().contains("too young"), "{error}");
    assert_eq!(world.digest().unwrap(), clean_digest());
}
