//! Loads any bytes as a CSV table, with nested fields, a key and two relations.

#![no_main]

use serde::{Deserialize, Serialize};
use std::path::Path;
use weft_ecs::data::Population;
use weft_ecs::prelude::*;
use weft_ecs::{Digest, Error};
use weft_ecs_fuzz::seeds;

const TABLES: [&str; 3] = [
    "id,name,age,at.0,at.1,health,home,mother\n1,\"A, \"\"B\"\"\",9,0.5,1e3,Well,h,2\n2,é,7.0,,,Well,h,\n",
    "\u{feff}Title\r\n\r\nID; Name;Years;at.0;at.1;health;health.Ill;Home;mother\r\n;;;\r\na;;1;NA;NA;ill;TRUE;7;\r\n",
    "id\tname\tage\tat.0\tat.1\thealth\thome\tmother\ra\t\"x\ny\"\t1\t1\t2\tWell\th\tb\rb\t\t1\t\t\tWell\th\ta",
];

#[derive(Component, Serialize, Deserialize)]
struct Person {
    name: String,
    #[serde(alias = "years")]
    age: u8,
    at: Option<[f32; 2]>,
    health: Health,
    #[serde(default)]
    doses: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
enum Health {
    Well,
    Ill(bool),
}

#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
struct Home(Entity);

#[derive(Component, Serialize, Deserialize)]
#[component(relation, cascade)]
struct Mother(Entity);

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("population", TABLES),
    |input: &[u8]| check(input)
);

fn check(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("people.csv");
    let Some(digest) = load(&file, input) else {
        return;
    };
    // One more line could put the header out of reach.
    if input.split(|byte| b"\r\n".contains(byte)).count() < 100 {
        let padded = [b"People\n", input, b"\r\n\n \n"].concat();
        assert_eq!(load(&file, &padded), Some(digest));
    }
}

fn load(file: &Path, content: &[u8]) -> Option<Digest> {
    std::fs::write(file, content).unwrap();
    let (mut world, mut population) = (World::new(), Population::new());
    population.distinct("homes", str::to_owned);
    (population.table("people", file, |person: Person| Ok(person)))
        .key("id")
        .link("home", "homes", Home)
        .optional_link("mother", "people", Mother);
    let spawned = match population.spawn(&mut world) {
        Ok(spawned) => spawned,
        Err(error) => {
            assert!(matches!(error, Error::BadTable { .. }), "{error}");
            assert!(error.to_string().contains("people.csv"), "{error}");
            assert_eq!(world.digest().unwrap(), World::new().digest().unwrap());
            return None;
        }
    };
    let mothers = world.links::<Mother>();
    for (key, &person) in spawned.keys("people").zip(spawned.entities("people")) {
        assert_eq!(spawned.get("people", key), Some(person));
        assert!(world.has::<Person>(person) && world.has::<Home>(person));
        let eldest = mothers.ancestors(person).last().unwrap_or(person);
        assert_eq!(mothers.target(eldest), None, "a cycle was let through");
    }
    Some(world.digest().unwrap())
}
