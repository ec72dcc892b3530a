//! Jobs on local ranks, under a real `mpirun`. This program starts itself as their ranks.
//!
//! To add scenarios, write a module with a list `SCENARIOS`, and name it in `ALL`.

#[path = "../support/example.rs"]
mod example;
mod examples;
mod failures;
mod job;
mod joining;
mod replicates;
#[path = "../ranks/walk.rs"]
mod walk;

use job::{Failure, Job, SCENARIO_VARIABLE, Scenario};
use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

const ALL: &[&[Scenario]] = &[
    examples::SCENARIOS,
    failures::SCENARIOS,
    joining::SCENARIOS,
    replicates::SCENARIOS,
];

fn main() -> Result<ExitCode, Failure> {
    let mut scenarios = ALL.iter().copied().flatten();
    if let Ok(name) = std::env::var(SCENARIO_VARIABLE) {
        let scenario = scenarios.find(|scenario| scenario.name == name);
        let arguments = Vec::from_iter(std::env::args().skip(1));
        (scenario.ok_or("no scenario has that name")?.rank)(&arguments)?;
        return Ok(ExitCode::SUCCESS);
    }
    let trials = scenarios.map(|scenario| {
        Trial::test(scenario.name, || {
            (scenario.check)(&Job::of(scenario));
            Ok(())
        })
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}
