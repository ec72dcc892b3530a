//! Whole models print the digest of a run without MPI, however they are spread.

use crate::job::{Failure, Job, Scenario};
use crate::trial::{Model, Trial, trials};
use crate::{herd, ledger};
use std::path::Path;
use weft_ecs::patches::Ranks;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "a_keyed_network_has_one_digest",
        rank: |arguments| print_digest(&network(), arguments),
        check: |job| assert_one_digest(&network(), job),
    },
    Scenario {
        name: "a_model_with_every_exchange_has_one_digest",
        rank: |arguments| print_digest(&herd(), arguments),
        check: |job| assert_one_digest(&herd(), job),
    },
];

fn network() -> Model {
    ledger::model(7)
}

fn herd() -> Model {
    herd::model::<f32, 2>([true, false], [7, 2])
}

/// The arguments are the checkpoint's folder and the number of a trial.
fn print_digest(model: &Model, arguments: &[String]) -> Result<(), Failure> {
    let ranks = Ranks::join()?;
    let (count, trial) = trials(Path::new(&arguments[0]))[arguments[1].parse::<usize>()?];
    assert_eq!(ranks.count(), count);
    let digest = model.run(&ranks, trial)?.digest()?;
    if ranks.is_first() {
        println!("{digest}");
    }
    Ok(())
}

fn assert_one_digest(model: &Model, job: &Job) {
    let mut alone = model.run(&Ranks::alone(), Trial::SIMPLEST).unwrap();
    let expected = format!("{}\n", alone.digest().unwrap());
    let folder = tempfile::tempdir().unwrap();
    for (number, (count, trial)) in trials(folder.path()).into_iter().enumerate() {
        let ended = job.run(
            count,
            &[folder.path().to_str().unwrap(), &number.to_string()],
        );
        assert_eq!(ended.succeeded(), expected, "on {count} ranks, {trial:?}");
    }
}
