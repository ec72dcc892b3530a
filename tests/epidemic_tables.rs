//! The `epidemic` example's tables, in and out, as CSV. `scripts/check-tables` has Parquet and the readers in Python.

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;
use tempfile::TempDir;

static EXAMPLE: LazyLock<Example> = LazyLock::new(|| Example::build("epidemic"));

const TABLES: [&str; 3] = ["series", "people", "infections"];

type Row = BTreeMap<String, String>;

/// A folder to run the example in.
struct Study(TempDir);

impl Study {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn run(&self, options: &str) -> Run {
        EXAMPLE.run_in(&self.0, options)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn texts(&self, folder: &str) -> [String; 3] {
        TABLES.map(|table| self.read(&format!("{folder}/{table}.csv")))
    }

    fn rows(&self, folder: &str) -> [Vec<Row>; 3] {
        self.texts(folder).map(|text| {
            let mut reader = csv::Reader::from_reader(text.as_bytes());
            reader.deserialize().map(Result::unwrap).collect()
        })
    }

    /// Each person is there once, each infection finds its people, and each day's infections are as many as it says.
    fn assert_consistent(&self, folder: &str) {
        let [series, people, infections] = self.rows(folder);
        let known = BTreeSet::from_iter(people.iter().map(|it| &it["entity"]));
        assert_eq!(known.len(), people.len());
        assert!(!infections.is_empty());
        for case in &infections {
            assert!(known.contains(&case["person"]), "{case:?}");
            assert!(known.contains(&case["source"]), "{case:?}");
        }
        for day in &series {
            let cases = infections.iter().filter(|it| it["pass"] == day["pass"]);
            assert_eq!(cases.count().to_string(), day["infections"], "{day:?}");
        }
    }
}

#[test]
fn recording_changes_no_result_and_its_tables_agree() {
    let study = Study::new();
    let plain = study.run("--people 20000 --passes 70 --seed 3").success();
    assert_eq!(plain.value("digest"), "2749973ecc0ab8c9be91f8777c3592a6");
    let recorded = study.run("--people 20000 --passes 70 --seed 3 --record out");
    assert_eq!(recorded.success().stdout, plain.stdout);
    study.assert_consistent("out");

    let [series, people, infections] = study.rows("out");
    assert_eq!((series.len(), &*series[0]["exposed"]), (71, "4"));
    for health in ["susceptible", "exposed", "infectious", "recovered"] {
        assert_eq!(series[70][health], plain.value(health));
    }
    assert_eq!(infections.len() as f64, plain.number("infections"));
    let newborn = &people[20_000..];
    assert!(
        newborn
            .iter()
            .all(|it| it["age"] == "0" && it["pass"] != "0")
    );
    let is_infected = |baby: &Row| infections.iter().any(|it| it["person"] == baby["entity"]);
    assert!(newborn.iter().any(is_infected));
}

#[test]
fn rows_depend_neither_on_threads_nor_on_a_checkpoint() {
    let study = Study::new();
    for options in [
        "--people 5000 --until 60 --threads 1 --record straight",
        "--people 5000 --until 0 --threads 8 --record out --save run.weft",
        "--load run.weft --until 40 --threads 8 --record out --save run.weft --save-every 15",
        // These rows are beyond the checkpoint, as those of a killed run are.
        "--load run.weft --until 50 --record out",
        "--load run.weft --until 60 --record out",
        "--load run.weft --until 60 --record branch",
    ] {
        study.run(options).success();
    }
    assert_eq!(study.texts("out"), study.texts("straight"));
    study.assert_consistent("branch");
    assert_eq!(study.rows("branch")[0][0]["pass"], "40");
}

#[cfg(unix)]
#[test]
fn an_interrupted_recording_goes_on_with_its_checkpoint() {
    use nix::sys::signal::{Signal, kill};
    use std::io::{BufRead, BufReader};

    let study = Study::new();
    let options = "--people 5000 --passes 1000000000 --record out --save run.weft --save-every 30";
    let mut command = EXAMPLE.command_in(&study.0, options);
    command.stdout(std::process::Stdio::null());
    let mut child = (command.stderr(std::process::Stdio::piped()).spawn()).unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().starts_with("saved after")));
    kill(
        nix::unistd::Pid::from_raw(child.id() as i32),
        Signal::SIGINT,
    )
    .unwrap();
    notes.for_each(drop);
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let resumed = study
        .run("--load run.weft --passes 9 --record out")
        .success();
    let passes = resumed.value("passes");
    let straight = study.run(&format!(
        "--people 5000 --passes {passes} --record straight"
    ));
    assert_eq!(straight.success().stdout, resumed.stdout);
    assert_eq!(study.texts("out"), study.texts("straight"));
}

#[test]
fn another_run_is_replaced_only_on_request() {
    let study = Study::new();
    study.run("--people 50 --passes 3 --record out").success();
    let before = study.texts("out");
    study
        .run("--people 60 --record out")
        .assert_refused("`--overwrite`");
    assert_eq!(study.texts("out"), before);
    study
        .run("--people 60 --passes 0 --record out --overwrite")
        .success();
    assert_eq!(study.rows("out").map(|rows| rows.len()), [1, 60, 0]);
}

#[test]
fn a_file_gives_each_person_an_age_a_home_and_a_place_of_work() {
    let study = Study::new();
    study.write(
        "in.csv",
        "name,age,home,work\nAnn,41,a,mill\nBo,70,b,n/a\nCy,9,a,school\nDi,30,b,mill\n",
    );
    study
        .run("--population in.csv --passes 0 --record out")
        .success();
    let [series, mut people, _] = study.rows("out");
    assert_eq!(
        [&series[0]["susceptible"], &series[0]["exposed"]],
        ["3", "1"]
    );
    people.sort_by_key(|it| it["entity"].parse::<u64>().unwrap());
    let column = |name: &str| Vec::from_iter(people.iter().map(|it| &*it[name]));
    assert_eq!(column("age"), ["41", "70", "9", "30"]);
    let (home, work) = (column("home"), column("work"));
    assert!(home[0] == home[2] && home[1] == home[3] && home[0] != home[1]);
    assert!(work[0] == work[3] && work[0] != work[2] && work[1].is_empty());

    study.write("in.csv", "age,home,work\n41,a,\n130,a,\n");
    study
        .run("--population in.csv")
        .assert_refused("in.csv, line 3, column `age`");
    study.write("in.csv", "age,household,work\n41,a,\n");
    study.run("--population in.csv").assert_refused("`home`");
}

#[test]
fn recorded_people_are_a_population_in_which_nobody_moves_to_a_school() {
    let study = Study::new();
    study
        .run("--people 3000 --passes 0 --record town")
        .success();
    study
        .run("--population town/people.csv --passes 0 --record before --save run.weft")
        .success();
    study
        .run("--load run.weft --passes 300 --save run.weft")
        .success();
    study
        .run("--load run.weft --passes 0 --record after")
        .success();
    let [before, after] = ["before", "after"].map(|folder| study.rows(folder)[1].clone());
    assert_eq!(before.len(), 3000);

    let jobs = BTreeMap::from_iter(before.iter().map(|it| (&it["entity"], &it["work"])));
    let school = &before.iter().find(|it| it["age"] == "10").unwrap()["work"];
    let has_moved = |it: &&Row| {
        jobs.get(&it["entity"])
            .is_some_and(|&old| *old != it["work"])
    };
    let moved = Vec::from_iter(after.iter().filter(has_moved));
    assert!(moved.len() > 200, "{}", moved.len());
    assert!(moved.iter().all(|it| it["work"] != *school));
}

#[test]
fn a_sweep_has_the_rows_of_single_runs_and_keeps_those_that_are_done() {
    let study = Study::new();
    let rates = "--sweep 0,0.016,0.05 --seed 4 --seeds 2 --record out";
    let sweep = format!("{rates} --people 2000 --passes 40");
    let first = study.run(&format!("{sweep} --chart first.svg")).success();
    assert_eq!(first.stdout, "runs: 6\nkept: 0\n");
    assert!(first.stderr.contains("5 of 6 runs finished"));

    study
        .run("--people 2000 --passes 40 --seed 5 --record one")
        .success();
    for (all, one) in study.texts("out").iter().zip(study.texts("one")) {
        let (header, rows) = one.split_once('\n').unwrap();
        assert!(all.starts_with(&format!("rate,passes,seed,{header}\n")));
        let its_rows = all.lines().filter_map(|it| it.strip_prefix("0.016,40,5,"));
        assert_eq!(Vec::from_iter(its_rows), Vec::from_iter(rows.lines()));
    }
    let [_, _, infections] = study.rows("out");
    let at = |rate: &str| infections.iter().filter(|it| it["rate"] == rate).count();
    assert!(at("0.0") == 0 && 0 < at("0.016") && at("0.016") < at("0.05"));

    let again = study.run(&format!("{sweep} --chart again.svg")).success();
    assert_eq!(again.stdout, "runs: 6\nkept: 6\n");
    let chart = study.read("again.svg");
    assert_eq!(chart, study.read("first.svg"));
    let svg = roxmltree::Document::parse(&chart).unwrap();
    let lines = svg.descendants().filter_map(|it| it.attribute("points"));
    assert_eq!(lines.filter(|it| it.matches(',').count() == 41).count(), 6);
    assert!(chart.contains("rate 0.05"));

    for other in ["--people 2001 --passes 40", "--people 2000 --passes 41"] {
        study
            .run(&format!("{rates} {other}"))
            .assert_refused("`--overwrite`");
    }
}

#[test]
fn options_that_make_no_sense_are_refused_and_leave_nothing() {
    let study = Study::new();
    for (options, cause) in [
        // `Example::build` gives the default features.
        ("--record out --format parquet", "--features parquet"),
        ("--format csv", "--record"),
        ("--overwrite", "--record"),
        ("--population in.csv", "cannot be used with"),
        ("--sweep 0.01", "--record"),
        ("--seeds 2", "--sweep"),
        ("--chart a.svg", "--sweep"),
        ("--record out --sweep 1.5", "from 0 to 1"),
        ("--record out --sweep 0.01,0.01", "two runs"),
        ("--record out --sweep 0.01 --until 5", "cannot be used with"),
        ("--record out --sweep 0.01 --profile", "cannot be used with"),
        ("--record out --sweep 0.01 --chart absent/a", "cannot write"),
    ] {
        study
            .run(&format!("--people 9 {options}"))
            .assert_refused(cause);
        assert_eq!(study.0.path().read_dir().unwrap().count(), 0, "{options}");
    }
}
