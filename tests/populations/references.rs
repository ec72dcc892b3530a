//! Keys, links and edges.

use crate::town::*;
use serde::Deserialize;
use weft_ecs::data::Population;
use weft_ecs::prelude::*;

#[test]
fn the_world_is_the_one_that_a_loop_would_make() {
    let files = Files::new();
    let mut population = town(files.write("people.csv", TOWN));
    let ties = files.write("ties.csv", "a,b,weight\n3,1,0.5\n1,2,2\n1,3,0.25\n");
    population.edges(ties, ("a", "people"), ("b", "people"), |trust: Trust| {
        Ok(trust)
    });

    // Freed ids are used again, from the last to the first.
    let [mut loaded, mut by_hand] = [(); 2].map(|()| {
        let mut world = World::new();
        let early = world.spawn_batch(0..4_u8).to_vec();
        early[..3]
            .iter()
            .for_each(|&entity| _ = world.despawn(entity));
        world
    });
    let spawned = population.spawn(&mut loaded).unwrap();

    let homes = ["h1", "h2"].map(|name| by_hand.spawn(name.to_owned()));
    let people = [
        ("Zoë", 9, 0.0, true, Health::Well, None),
        ("007", 71, 1250.5, false, Health::Ill, Some(2)),
        ("Lee, Ann", 38, 0.25, true, Health::Well, Some(4)),
    ]
    .map(|(name, age, income, insured, health, rooms)| {
        by_hand.spawn(Person {
            name: name.into(),
            age,
            income,
            insured,
            health,
            rooms,
        })
    });
    for (person, home) in [(0, 0), (1, 1), (2, 0)] {
        by_hand.insert(people[person], Home(homes[home])).unwrap();
    }
    for (child, mother) in [(0, 2), (2, 1)] {
        by_hand
            .insert(people[child], Mother(people[mother]))
            .unwrap();
    }
    for (from, to, weight) in [(2, 0, 0.25), (0, 1, 2.0)] {
        by_hand
            .insert_edge(people[from], people[to], Trust { weight })
            .unwrap();
    }
    assert_eq!(loaded.digest().unwrap(), by_hand.digest().unwrap());
    assert_eq!(spawned.entities("people"), people);
    assert!(spawned.keys("people").eq(["1", "2", "3"]));
    assert_eq!(spawned.get("households", "h2"), Some(homes[1]));
    assert_eq!(
        [3, 4].map(|id| spawned.get("people", id)),
        [Some(people[2]), None]
    );
}

#[test]
fn tables_refer_to_each_other_and_links_have_further_fields() {
    #[derive(Component, Debug, PartialEq)]
    #[component(relation = employer)]
    struct Job {
        employer: Entity,
        wage: u32,
    }
    #[derive(Deserialize)]
    struct Pay {
        wage: u32,
    }
    #[derive(Component)]
    struct Boss(Entity);

    let files = Files::new();
    let people = files.write("people.csv", "id,firm,wage\nann,,\nbo,mill,12\ncy,inn,9\n");
    let firms = files.write("firms.csv", "name,boss\ninn,cy\nmill,ann\n");
    let mut population = Population::new();
    let job = |employer: Entity, Pay { wage }: Pay| Job { employer, wage };
    (population.table("people", people, |()| Ok(())))
        .key("id")
        .optional_link_with("firm", "firms", job);
    (population.table("firms", firms, |()| Ok(())))
        .key("name")
        .link("boss", "people", Boss);
    let (world, spawned) = spawn(population);

    let (people, firms) = (spawned.entities("people"), spawned.entities("firms"));
    let jobs = Vec::from_iter(
        people
            .iter()
            .map(|&it| world.get::<Job>(it).map(|job| (job.employer, job.wage))),
    );
    assert_eq!(jobs, [None, Some((firms[1], 12)), Some((firms[0], 9))]);
    assert_eq!(world.get::<Boss>(firms[0]).unwrap().0, people[2]);
}

fn network(files: &Files, content: &str) -> Population<'static> {
    let mut population = Population::new();
    population.distinct("nodes", |_| ());
    let file = files.write("edges.csv", content);
    population.edges(file, ("from", "nodes"), ("to", "nodes"), |()| {
        Ok(Trust { weight: 1.0 })
    });
    population
}

#[test]
fn distinct_keys_come_in_order_of_appearance_as_text_or_as_integers() {
    let (files, content) = (Files::new(), "to,from\n007,9\n7,7.0\n-1,9\n");
    let (_, spawned) = spawn(network(&files, content));
    assert!(spawned.keys("nodes").eq(["9", "007", "7.0", "7", "-1"]));

    let mut population = network(&files, content);
    population.integer_keys("nodes");
    let (world, spawned) = spawn(population);
    assert!(spawned.keys("nodes").eq(["9", "7", "-1"]));
    let nodes = spawned.entities("nodes");
    assert_eq!(world.edges::<Trust>().neighbours(nodes[0]), &nodes[1..]);
}

#[test]
fn integer_keys_read_the_gaps_and_floats_of_pandas_and_r() {
    let files = Files::new();
    let content = TOWN
        .replace("h1,3", "h1,3.0")
        .replace("h2,", "h2,NA")
        .replace("\n2,", "\n002,");
    let mut population = town(files.write("people.csv", content));
    population.integer_keys("people");
    assert_eq!(digest_of(population), clean_digest());
}

#[test]
fn a_bad_key_is_named_with_its_place() {
    for (old, new, expected) in [
        (
            "\n3,",
            "\n1,",
            "line 4, column `id`: the key `1` is also at people.csv, line 2",
        ),
        (
            "\n3,",
            "\n,",
            "line 4, column `id`: it is empty, but must be a key",
        ),
        (
            "h1,2",
            "h1,4",
            "line 4, column `mother`: `people` has no key `4`",
        ),
        (
            "h1,2",
            "h1,2.0",
            "line 4, column `mother`: `people` has no key `2.0`, though it has `2`;",
        ),
        (
            "h1,2",
            "h1,3",
            "line 4, column `mother`: the links form a cycle, `3` -> `3`;",
        ),
        (
            "h2,",
            "h2,1",
            "line 2, column `mother`: the links form a cycle, `1` -> `3` -> `2` -> `1`;",
        ),
    ] {
        assert_begins(
            &town_refusal(TOWN.replace(old, new)),
            &format!("people.csv, {expected}"),
        );
    }
}

#[test]
fn a_cycle_through_two_tables_is_refused_unless_it_is_allowed() {
    let files = Files::new();
    let declare = |is_allowed: bool| {
        let mut population = Population::new();
        for (name, other, content) in [("a", "b", "id,up\nx,y\n"), ("b", "a", "id,up\ny,x\n")] {
            let table = population.table(name, files.write(name, content), |()| Ok(()));
            table.key("id").link("up", other, Mother);
            if is_allowed {
                table.allow_cycles("up");
            }
        }
        population
    };
    let message = files.message(refusal(declare(false)));
    assert_begins(
        &message,
        "a, line 2, column `up`: the links form a cycle, `x` -> `y` -> `x`",
    );
    let (world, spawned) = spawn(declare(true));
    assert_eq!(
        world.links::<Mother>().target(spawned.entities("b")[0]),
        spawned.get("a", "x")
    );
}

#[test]
fn a_long_chain_of_forward_references_loads() {
    const LAST: usize = 30_000;
    let rows = String::from_iter((0..LAST).map(|id| format!("{id},{}\n", id + 1)));
    let files = Files::new();
    let declare = |end: &str| {
        let mut population = Population::new();
        let file = files.write("t.csv", format!("id,up\n{rows}{LAST},{end}\n"));
        (population.table("t", file, |()| Ok(())))
            .key("id")
            .optional_link("up", "t", Mother);
        population
    };
    let (world, spawned) = spawn(declare(""));
    let chain = spawned.entities("t");
    assert!(
        world
            .links::<Mother>()
            .ancestors(chain[0])
            .eq(chain[1..].iter().copied())
    );
    assert!(
        refusal(declare("0"))
            .to_string()
            .contains("`7` -> 29993 more -> `0`")
    );
}
