//! The `epidemic` example, run as a user would, beside a twin on plain arrays.

#[path = "../benches/epidemic/agreement.rs"]
mod agreement;
#[path = "support/example.rs"]
mod example;
#[path = "../examples/epidemic/parameters.rs"]
mod parameters;
#[path = "../benches/epidemic/twin.rs"]
mod twin;

use agreement::assert_means_agree;
use example::Example;
use parameters::Town;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use tempfile::TempDir;
use twin::Twin;
use weft_ecs::World;

static EXAMPLE: LazyLock<Example> = LazyLock::new(|| Example::build("epidemic"));

/// The fields of each line but the header.
fn csv(folder: &TempDir, file: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
    let fields = |line: &str| line.split(',').map(str::to_owned).collect();
    text.lines().skip(1).map(fields).collect()
}

#[test]
fn twenty_seeds_agree_with_the_twin() {
    // Enough people and days for tracing to begin and to matter.
    const PEOPLE: usize = 25_000;
    const DAYS: u64 = 150;
    const MEASURES: [&str; 5] = ["infections", "diagnoses", "Home", "Work", "Community"];

    let folder = TempDir::new().unwrap();
    let town = Town::generate(PEOPLE, &mut World::new().random("pop"));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for seed in 1..=20 {
        let options = format!("--people {PEOPLE} --passes {DAYS} --seed {seed} --cases cases.csv");
        let (run, mut twin) = (
            EXAMPLE.run_in(&folder, &options).success(),
            Twin::new(&town, seed),
        );
        let cases = csv(&folder, "cases.csv");
        ours.push(MEASURES.map(|measure| match measure {
            "infections" | "diagnoses" => run.number(measure),
            setting => cases.iter().filter(|case| case[3] == setting).count() as f64,
        }));
        twin.run(DAYS);
        let at = |setting: u8| twin.cases.iter().filter(|case| case.2 == setting).count();
        theirs.push([twin.cases.len(), twin.diagnoses, at(0), at(1), at(2)].map(|n| n as f64));
    }
    let has_traced = |run: &&[f64; 5]| run[1] > parameters::DIAGNOSES_BEFORE_TRACING as f64;
    assert!(ours.iter().filter(has_traced).count() >= 15, "{ours:?}");
    for (index, measure) in MEASURES.into_iter().enumerate() {
        let column = |runs: &[[f64; 5]]| Vec::from_iter(runs.iter().map(|run| run[index]));
        let agreement = assert_means_agree(measure, &column(&ours), &column(&theirs));
        println!("{agreement}");
    }
}

#[test]
fn the_seed_decides_the_result_and_neither_threads_nor_a_checkpoint_do() {
    let folder = TempDir::new().unwrap();
    let run = |options: &str| EXAMPLE.run_in(&folder, options).success();
    let straight = run("--people 20000 --passes 70 --threads 1 --csv straight.csv");
    assert!(straight.number("infections") > 100.0);
    for threads in [2, 8] {
        let other = run(&format!("--people 20000 --passes 70 --threads {threads}"));
        assert_eq!(other.stdout, straight.stdout, "{threads} threads");
    }
    let half = run("--people 20000 --passes 40 --save run.weft");
    assert!(half.number("exposed") > 0.0, "no event is waiting");
    let resumed = run("--load run.weft --passes 30 --threads 3 --csv resumed.csv");
    assert_eq!(resumed.stdout, straight.stdout);
    assert_eq!(csv(&folder, "resumed.csv"), csv(&folder, "straight.csv"));
    let reseeded = run("--people 20000 --passes 40 --seed 2");
    assert_ne!(reseeded.value("digest"), half.value("digest"));
}

#[test]
fn nobody_is_infected_twice_or_by_somebody_who_is_not_yet_ill() {
    let folder = TempDir::new().unwrap();
    let options = "--people 10000 --passes 80 --cases cases.csv --csv days.csv";
    let run = EXAMPLE.run_in(&folder, options).success();
    let (cases, mut infected_on) = (csv(&folder, "cases.csv"), BTreeMap::new());
    let mut first_cases = 0;
    for case in &cases {
        let day: i64 = case[0].parse().unwrap();
        let source_day = *infected_on.entry(&case[2]).or_insert_with(|| {
            first_cases += 1;
            -1
        });
        assert!(source_day < day, "{case:?}");
        assert_eq!(infected_on.insert(&case[1], day), None, "{case:?}");
    }
    assert!((1..=2).contains(&first_cases), "{first_cases}");
    assert_eq!(cases.len() as f64, run.number("infections"));
    let days = csv(&folder, "days.csv");
    let daily = days.iter().map(|day| day[5].parse::<usize>().unwrap());
    assert_eq!((days.len(), daily.sum()), (80, cases.len()));
}

#[test]
fn tiny_towns_run_and_bad_options_are_refused() {
    let folder = TempDir::new().unwrap();
    for people in [0, 1, 7] {
        let run = EXAMPLE
            .run_in(&folder, &format!("--people {people}"))
            .success();
        assert!(run.number("infections") <= f64::from(people));
    }
    EXAMPLE
        .run_in(&folder, "--people -1")
        .assert_refused("--people");
    EXAMPLE
        .run_in(&folder, "--people 9 --csv absent/a")
        .assert_refused("cannot write absent/a");
    EXAMPLE
        .run_in(&folder, "--people 9 --csv a --cases a")
        .assert_refused("two options name the file");
}
