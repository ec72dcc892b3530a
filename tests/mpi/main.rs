//! Jobs on local ranks, under a real `mpirun`. This program starts itself as their ranks.
//!
//! To add scenarios, write a module with a list `SCENARIOS`, and name it in `ALL`.

#[path = "../support/example.rs"]
mod example;
mod examples;
mod failures;
#[allow(dead_code, reason = "only tests/across_cuts uses all of it")]
#[path = "../across_cuts/herd.rs"]
mod herd;
#[allow(dead_code, reason = "only tests/across_cuts uses all of it")]
#[path = "../across_cuts/herd_rules.rs"]
mod herd_rules;
mod job;
mod joining;
#[allow(dead_code, reason = "only tests/across_cuts uses all of it")]
#[path = "../across_cuts/ledger.rs"]
mod ledger;
mod models;
mod patches;
mod replicates;
#[allow(dead_code, reason = "only tests/across_cuts uses all of it")]
#[path = "../across_cuts/trial.rs"]
mod trial;
#[path = "../ranks/walk.rs"]
mod walk;

use job::{Failure, Job, SCENARIO_VARIABLE, Scenario};
use libtest_mimic::{Arguments, Trial};
use std::io::{Write, stderr};
use std::process::ExitCode;

const ALL: &[&[Scenario]] = &[
    examples::SCENARIOS,
    failures::SCENARIOS,
    joining::SCENARIOS,
    models::SCENARIOS,
    patches::SCENARIOS,
    replicates::SCENARIOS,
];

fn main() -> Result<ExitCode, Failure> {
    let mut scenarios = ALL.iter().copied().flatten();
    if let Ok(name) = std::env::var(SCENARIO_VARIABLE) {
        let scenario = scenarios.find(|scenario| scenario.name == name);
        let arguments = Vec::from_iter(std::env::args().skip(1));
        let Err(error) = (scenario.ok_or("no scenario has that name")?.rank)(&arguments) else {
            return Ok(ExitCode::SUCCESS);
        };
        // In one write, or the ranks' messages could come out mixed.
        stderr().write_all(format!("error: {error}\n").as_bytes())?;
        return Ok(ExitCode::FAILURE);
    }
    let trials = scenarios.map(|scenario| {
        Trial::test(scenario.name, || {
            (scenario.check)(&Job::of(scenario));
            Ok(())
        })
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}
