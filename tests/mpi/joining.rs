//! Joining, refusing to, and leaving together.

use crate::job::{Failure, Job, Scenario};
use mpi::traits::CommunicatorCollectives;
use weft_ecs::patches::Ranks;
use weft_ecs::{Container, LogSink};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "ranks_know_their_places_and_leaving_together_is_a_clean_end",
        rank: say_place,
        check: |job| {
            for count in [1, 4] {
                let output = job.run(count, &[]).succeeded();
                let mut lines = Vec::from_iter(output.lines());
                lines.sort_unstable();
                let places = (0..count).map(|rank| format!("{rank} of {count}"));
                assert_eq!(lines, Vec::from_iter(places));
            }
        },
    },
    Scenario {
        name: "a_second_join_is_refused_and_harms_nothing",
        rank: |_| {
            let ranks = Ranks::join()?;
            let refusal = Ranks::join().unwrap_err().to_string();
            assert!(refusal.contains("clone it"), "{refusal}");
            ranks.replicate(Container::builder(), 0..2, |_, _| Ok(()))?;
            drop(ranks);
            assert_eq!(Ranks::join().unwrap_err().to_string(), refusal);
            Ok(())
        },
        check: |job| (1..=2).for_each(|count| _ = job.run(count, &[]).succeeded()),
    },
    Scenario {
        name: "mpi_that_other_code_has_started_is_refused",
        rank: |arguments| {
            let _universe = mpi::initialize();
            say_place(arguments)
        },
        check: |job| job.run(2, &[]).failed_saying(&["has started MPI"]),
    },
    Scenario {
        name: "another_version_is_refused",
        rank: |arguments| {
            if std::env::var("OMPI_COMM_WORLD_RANK")? == "0" {
                return say_place(arguments);
            }
            // Every release begins with this call.
            let universe = mpi::initialize().ok_or("MPI has been started")?;
            let greeting = format!("{:64}", "weft-ecs 99.0.0");
            (universe.world()).all_gather_into(greeting.as_bytes(), &mut [0_u8; 128][..]);
            Ok(())
        },
        check: |job| {
            let own = concat!("rank 0 was built with weft-ecs ", env!("CARGO_PKG_VERSION"));
            (job.run(2, &[])).failed_saying(&[own, "rank 1 with weft-ecs 99.0.0;"]);
        },
    },
    Scenario {
        name: "a_launcher_that_mpi_does_not_agree_with_is_refused",
        rank: say_place,
        check: |job| {
            job.run_through(&["env", "OMPI_COMM_WORLD_SIZE=3"], 1, &[])
                .failed_saying(&["started 3 ranks", "MPI sees 1"]);
        },
    },
    #[cfg(target_os = "linux")]
    Scenario {
        name: "binding_is_warned_of_once_and_only_if_cores_go_unused",
        rank: |_| {
            let ranks = Ranks::join()?;
            let builder = Container::builder().log_sink(LogSink::new(|line| println!("{line}")));
            for _ in 0..2 {
                ranks.replicate(builder.clone(), 0..2, |_, _| Ok(()))?;
            }
            Ok(())
        },
        check: check_binding,
    },
];

fn say_place(_: &[String]) -> Result<(), Failure> {
    let ranks = Ranks::join()?;
    println!("{} of {}", ranks.rank(), ranks.count());
    Ok(())
}

/// It supposes that the tests themselves are not bound.
#[cfg(target_os = "linux")]
fn check_binding(job: &Job) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let (_, list) = status.split_once("Cpus_allowed_list:").unwrap();
    let core = list.trim().split(['-', ',', '\n']).next().unwrap();
    let cores = std::thread::available_parallelism().unwrap().get();
    for count in 1..=3 {
        let output = (job.run_through(&["taskset", "-c", core], count, &[])).succeeded();
        let warnings = output.matches("--bind-to none").count();
        assert_eq!(warnings, usize::from(cores >= 2 * count), "{output}");
    }
    assert_eq!(job.run(1, &[]).succeeded(), "");
    let granted_one = ["env", "SLURM_CPUS_ON_NODE=1", "taskset", "-c", core];
    assert_eq!(job.run_through(&granted_one, 1, &[]).succeeded(), "");
}
