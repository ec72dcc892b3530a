//! Replicates and branches give the results of one machine.

use crate::job::{Failure, Scenario};
use crate::walk;
use weft_ecs::Container;
use weft_ecs::patches::Ranks;
use weft_ecs::rayon::ThreadPoolBuilder;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "replicates_and_branches_are_the_same_on_1_to_4_ranks",
        rank: |arguments| {
            // The thread that joins is a worker, as in the examples.
            let pool = ThreadPoolBuilder::new().num_threads(arguments[0].parse()?);
            pool.build()?
                .install(|| walk::check_against_one_machine(&Ranks::join()?, &Container::builder()))
        },
        check: |job| {
            for (count, threads) in [(1, "2"), (2, "1"), (3, "2"), (4, "1")] {
                job.run(count, &[threads]).succeeded();
            }
        },
    },
    Scenario {
        name: "bodies_of_several_pieces_arrive_whole",
        rank: send_large_results,
        check: |job| _ = job.run(2, &[]).succeeded(),
    },
];

fn send_large_results(_: &[String]) -> Result<(), Failure> {
    // Each is over two pieces of 16 MiB, and the pieces differ.
    let text = |run: usize| format!("{run} and so on, ").repeat(2_700_000);
    let builder = Container::builder().threads(1);
    let results = Ranks::join()?.replicate(builder, 0..3, |run, _| Ok(text(run)))?;
    assert_eq!(results.len(), 3);
    for (run, result) in results.into_iter().enumerate() {
        assert!(result? == text(run), "result {run} has changed");
    }
    Ok(())
}
