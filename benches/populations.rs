//! Loading a million rows of five columns from CSV, against the `csv` crate only deserialising them.
//!
//! `cargo bench --bench populations`. The sides take turns, and each figure is the median of a load's time divided
//! by the crate's in the same turn. So below 1 the load is faster.

#[path = "support/timing.rs"]
mod timing;

use serde::Deserialize;
use std::fmt::Write;
use std::path::Path;
use std::time::Instant;
use timing::median;
use weft_ecs::data::Population;
use weft_ecs::prelude::*;

const ROWS: u64 = 1_000_000;
const TURNS: usize = 11;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Component, Deserialize)]
struct Person {
    id: u32,
    age: u8,
    income: f64,
    household: u32,
    workplace: Option<u32>,
}

/// What is left of a person when the three ids are keys.
#[derive(Component, Deserialize)]
struct Traits {
    age: u8,
    income: f64,
}

#[derive(Component)]
#[component(relation)]
struct Home(Entity);

#[derive(Component)]
#[component(relation)]
struct Work(Entity);

/// Households are of two or three neighbouring rows, and six in ten work at one of 50,000 places.
fn table() -> Fallible<String> {
    let mut text = String::from("id,age,income,household,workplace\n");
    for id in 0..ROWS {
        let noise = id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
        let (age, income) = (noise % 91, (noise % 9_999_991) as f64 / 100.0);
        write!(text, "{id},{age},{income},{},", id * 2 / 5)?;
        if noise % 10 < 6 {
            write!(text, "{}", noise / 10 % 50_000)?;
        }
        text.push('\n');
    }
    Ok(text)
}

/// One number from all five columns, by which the sides are compared.
fn checksum(person: &Person) -> u64 {
    let ids = [person.id, person.household, person.workplace.unwrap_or(7)];
    let ids: u64 = ids.into_iter().map(u64::from).sum();
    ids + u64::from(person.age) + (person.income.to_bits() >> 24)
}

/// Its fastest form: one record of bytes that is used again, fields by position, and no row kept.
fn csv_crate(file: &Path) -> Fallible<(f64, u64)> {
    let start = Instant::now();
    let (mut reader, mut record) = (csv::Reader::from_path(file)?, csv::ByteRecord::new());
    let mut sum = 0;
    while reader.read_byte_record(&mut record)? {
        sum += checksum(&record.deserialize(None)?);
    }
    Ok((start.elapsed().as_secs_f64(), sum))
}

/// Its usual form, which finds fields by name.
fn csv_crate_by_name(file: &Path) -> Fallible<(f64, u64)> {
    let start = Instant::now();
    let people = csv::Reader::from_path(file)?.into_deserialize();
    let people = people.collect::<Result<Vec<Person>, _>>()?;
    Ok((
        start.elapsed().as_secs_f64(),
        people.iter().map(checksum).sum(),
    ))
}

fn as_components(file: &Path) -> Fallible<(f64, u64)> {
    let (mut world, start) = (World::new(), Instant::now());
    let mut population = Population::new();
    population.table("people", file, |person: Person| Ok(person));
    population.spawn(&mut world)?;
    let seconds = start.elapsed().as_secs_f64();
    Ok((seconds, world.query::<&Person>().iter().map(checksum).sum()))
}

fn with_relations(file: &Path) -> Fallible<(f64, u64)> {
    let (mut world, start) = (World::new(), Instant::now());
    let mut population = Population::new();
    let number = |key: &str| key.parse::<u32>().expect("the table has numbers");
    population.distinct("households", number);
    population.distinct("workplaces", number);
    (population.table("people", file, |traits: Traits| Ok(traits)))
        .key("id")
        .link("household", "households", Home)
        .optional_link("workplace", "workplaces", Work);
    let spawned = population.spawn(&mut world)?;
    let seconds = start.elapsed().as_secs_f64();

    let people = world.query::<(&Traits, &Home, Option<&Work>)>();
    let key_of = |place: Entity| world.get::<u32>(place).copied();
    let mut sum = 0;
    for (key, &entity) in spawned.keys("people").zip(spawned.entities("people")) {
        let (traits, home, work) = people.get(entity).ok_or("a person is incomplete")?;
        sum += checksum(&Person {
            id: key.parse()?,
            age: traits.age,
            income: traits.income,
            household: key_of(home.0).ok_or("a household has no number")?,
            workplace: work.and_then(|work| key_of(work.0)),
        });
    }
    Ok((seconds, sum))
}

fn main() -> Fallible<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("people.csv");
    std::fs::write(&file, table()?)?;
    let sides: [(&str, fn(&Path) -> Fallible<(f64, u64)>); 4] = [
        ("csv, by position, keeping nothing", csv_crate),
        ("csv, by name, into a vector", csv_crate_by_name),
        ("spawned as components", as_components),
        ("spawned with a key and two relations", with_relations),
    ];
    let (_, expected) = csv_crate(&file)?;
    let mut turns = [[0.0; 4]; TURNS];
    for turn in &mut turns {
        for ((name, side), seconds) in sides.iter().zip(turn) {
            let sum;
            (*seconds, sum) = side(&file)?;
            assert_eq!(sum, expected, "{name} read other values");
        }
    }
    println!(
        "{:38} {:>6} {:>12} {:>8}",
        "", "ms", "by position", "by name"
    );
    for (side, (name, _)) in sides.iter().enumerate() {
        let ratio = |other: usize| median(turns.iter().map(|turn| turn[side] / turn[other]));
        let milliseconds = 1e3 * median(turns.iter().map(|turn| turn[side]));
        println!(
            "{name:38} {milliseconds:6.0} {:11.2}× {:7.2}×",
            ratio(0),
            ratio(1)
        );
    }
    Ok(())
}
