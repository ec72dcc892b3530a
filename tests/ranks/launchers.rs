//! What `join` makes of a launcher's variables. Each case runs in a process of its own.

use std::process::Command;
use weft_ecs::patches::Ranks;

/// Returns what a process with these variables says when it joins.
fn join_with(variables: &str) -> String {
    let variables = variables.split_whitespace();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["launchers::join", "--exact", "--ignored", "--nocapture"])
        .envs(variables.map(|variable| variable.split_once('=').unwrap()))
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
#[ignore = "the other tests start it as a process"]
fn join() {
    println!("{:?}", Ranks::join());
}

#[test]
fn a_lone_process_runs_also_in_a_batch_script() {
    for variables in [
        "",
        "SLURM_JOB_ID=7 SLURM_NTASKS=8 SLURM_NPROCS=8 SLURM_PROCID=0",
        "SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0",
        "SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0",
    ] {
        let said = join_with(variables);
        assert!(said.contains("Ok(Ranks { rank: 0, count: 1 })"), "{said}");
    }
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_to_be_one_of_several() {
    for name in [
        "OMPI_COMM_WORLD_SIZE",
        "MV2_COMM_WORLD_SIZE",
        "PMI_SIZE",
        "PMIX_RANK",
        "SLURM_STEP_NUM_TASKS",
    ] {
        let said = join_with(&format!("{name}=2"));
        assert!(said.contains(name), "{said}");
        assert!(said.contains("the feature `mpi`"), "{said}");
    }
}
