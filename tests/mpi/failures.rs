//! Every way of going wrong ends the job, and says why.

use crate::job::{Failure, Scenario};
use nix::sys::signal::{Signal, raise};
use weft_ecs::patches::Ranks;
use weft_ecs::{Container, Error};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "a_rank_that_returns_early_is_named",
        rank: one_rank_stops,
        check: |job| {
            job.run(3, &["return"]).failed_saying(&["rank 1 left"]);
            job.run(3, &["error"]).failed_saying(&["no such input"]);
        },
    },
    Scenario {
        name: "a_rank_that_panics_is_named",
        rank: one_rank_stops,
        check: |job| (job.run(3, &["panic"])).failed_saying(&["rank 1 panicked", "bad luck"]),
    },
    Scenario {
        name: "a_rank_that_exits_or_leaks_its_ranks_ends_the_job",
        rank: one_rank_stops,
        check: |job| {
            job.run(3, &["exit"]).failed_saying(&["rank 1"]);
            job.run(3, &["leak"]).failed_saying(&["rank 1"]);
        },
    },
    Scenario {
        name: "a_killed_rank_ends_the_job",
        rank: one_rank_stops,
        check: |job| job.run(3, &["kill"]).failed_saying(&["rank 1", "signal 9"]),
    },
    Scenario {
        name: "a_rank_that_fails_before_joining_ends_the_job",
        rank: |_| {
            if std::env::var("OMPI_COMM_WORLD_RANK")? == "1" {
                return Err("no such input".into());
            }
            Ok(meet(&Ranks::join()?)?)
        },
        check: |job| job.run(2, &[]).failed_saying(&["no such input"]),
    },
    Scenario {
        name: "joining_gives_up_on_a_rank_that_never_comes",
        // The launcher only sometimes notices a rank that has ended well without joining, so this one stays.
        rank: |_| match &*std::env::var("OMPI_COMM_WORLD_RANK")? {
            "0" => Ok(meet(&Ranks::join()?)?),
            _ => never_end(),
        },
        check: |job| {
            job.run_through(&["env", "WEFT_JOIN_SECONDS=1"], 2, &[])
                .failed_saying(&["not all have called `Ranks::join` within 1 s"]);
            job.run_through(&["env", "WEFT_JOIN_SECONDS=5m"], 2, &[])
                .failed_saying(&["WEFT_JOIN_SECONDS must be", "5m"]);
        },
    },
    Scenario {
        name: "a_panic_ends_the_job_even_if_the_others_never_meet_again",
        rank: |_| {
            let ranks = Ranks::join()?;
            assert!(ranks.is_first(), "bad luck");
            never_end()
        },
        check: |job| job.run(2, &[]).failed_saying(&["bad luck"]),
    },
    Scenario {
        name: "the_job_ends_even_if_the_others_ignore_that_a_rank_left",
        rank: |_| {
            let ranks = Ranks::join()?;
            if !ranks.is_first() {
                return Ok(());
            }
            let errors = [meet(&ranks), meet(&ranks)].map(Result::unwrap_err);
            eprintln!("later: {}", errors[1]);
            never_end()
        },
        check: |job| job.run(2, &[]).failed_saying(&["later: rank 1 left"]),
    },
    Scenario {
        name: "different_calls_are_named",
        rank: |_| {
            let ranks = Ranks::join()?;
            if ranks.rank() == 2 {
                let origin = crate::walk::model(Container::builder())?.snapshot()?;
                let builder = Container::builder();
                ranks.branch(builder, &origin, 0..1, crate::walk::model, |_, _| Ok(()))?;
            }
            Ok(meet(&ranks)?)
        },
        check: |job| {
            (job.run(3, &[]))
                .failed_saying(&["rank 0 came for replicates, but rank 2 for branches"]);
        },
    },
    Scenario {
        name: "all_get_one_rank_s_failure_and_can_go_on",
        rank: |_| {
            let ranks = Ranks::join()?;
            let builder = Container::builder().threads([1, 0, 5_000][ranks.rank()]);
            let error = ranks.replicate(builder, 0..1, |_, _| Ok(())).unwrap_err();
            assert!(error.to_string().contains("4096, not 0"), "{error}");
            Ok(meet(&ranks)?)
        },
        check: |job| _ = job.run(3, &[]).succeeded(),
    },
];

fn meet(ranks: &Ranks) -> Result<(), Error> {
    let builder = Container::builder().threads(1);
    ranks.replicate(builder, 0..4, |_, _| Ok(())).map(drop)
}

fn never_end() -> ! {
    loop {
        std::thread::park();
    }
}

fn one_rank_stops(arguments: &[String]) -> Result<(), Failure> {
    let ranks = Ranks::join()?;
    meet(&ranks)?;
    match &*arguments[0] {
        _ if ranks.rank() != 1 => meet(&ranks)?,
        "return" => {}
        "error" => return Err("no such input".into()),
        "panic" => panic!("bad luck"),
        "exit" => std::process::exit(0),
        "leak" => std::mem::forget(ranks),
        "kill" => raise(Signal::SIGKILL)?,
        other => unreachable!("{other}"),
    }
    Ok(())
}
