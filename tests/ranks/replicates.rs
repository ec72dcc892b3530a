//! Replicates and branches over ranks.

use crate::{on_ranks, walk};
use serde::{Deserialize, Serialize, Serializer};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use weft_ecs::rayon::{self, ThreadPoolBuilder};
use weft_ecs::{Container, ContainerBuilder, Error};

fn with_threads(threads: usize) -> ContainerBuilder {
    Container::builder().threads(threads)
}

#[test]
fn results_are_those_of_one_machine_at_any_number_of_ranks() {
    for count in 1..=4 {
        on_ranks(count, |ranks| {
            let own_pool = with_threads(1 + ranks.rank() % 2);
            for builder in [own_pool, Container::builder()] {
                walk::check_against_one_machine(&ranks, &builder).unwrap();
            }
        });
    }
}

#[test]
fn each_of_many_short_runs_is_done_once() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let results = on_ranks(3, |ranks| {
        let none = ranks.replicate(with_threads(2), 0..0, |run: u8, _| Ok(run));
        assert!(none.unwrap().is_empty());
        let results = ranks.replicate(with_threads(2), 0..10_000_u32, |run, _| {
            RUNS.fetch_add(1, SeqCst);
            Ok(run)
        });
        Vec::from_iter(results.unwrap().into_iter().flatten())
    });
    assert!(results.into_iter().all(|it| it.into_iter().eq(0..10_000)));
    assert_eq!(RUNS.load(SeqCst), 10_000);
}

/// The six long runs end only if all are in progress at once. A rank that has taken several of them in
/// reserve, misled by the short ones, must give them back.
#[test]
fn every_thread_of_every_rank_gets_a_long_run_also_after_short_ones() {
    for short_runs in [0, 500] {
        let all_six = Barrier::new(6);
        let results = on_ranks(3, move |ranks| {
            let (own, builder) = (ranks.rank(), with_threads(1 + ranks.rank()));
            let results = ranks.replicate(builder, 0..short_runs + 6, |run, _| {
                if run >= short_runs {
                    all_six.wait();
                }
                Ok(own)
            });
            Vec::from_iter(results.unwrap().into_iter().flatten().skip(short_runs))
        });
        let mut places = results[0].clone();
        places.sort_unstable();
        assert_eq!(places, [0, 1, 1, 2, 2, 2]);
    }
}

#[test]
fn a_caller_that_is_a_worker_costs_its_rank_no_thread() {
    for threads in [1, 3] {
        on_ranks(1, move |_| {
            let pool = Arc::new(
                ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap(),
            );
            for builder in [
                Container::builder(),
                Container::builder().pool(pool.clone()),
            ] {
                let all = Barrier::new(threads);
                let sizes = pool.install(|| {
                    weft_ecs::patches::Ranks::alone().replicate(builder, 0..threads, |_, _| {
                        all.wait();
                        Ok(rayon::current_num_threads())
                    })
                });
                let sizes = Vec::from_iter(sizes.unwrap().into_iter().flatten());
                assert_eq!(sizes, vec![threads; threads]);
            }
        });
    }
}

#[test]
fn floats_keep_their_bits_and_options_their_depth() {
    const BITS: [u32; 4] = [0x8000_0000, 1, 0x7f80_0001, 0xffc1_2345];
    on_ranks(2, |ranks| {
        let results = ranks.replicate(with_threads(1), BITS, |bits, _| {
            Ok((f32::from_bits(bits), Some(None::<u8>)))
        });
        let results = results.unwrap().into_iter().map(Result::unwrap);
        let results = Vec::from_iter(results.map(|(float, option)| (float.to_bits(), option)));
        assert_eq!(results, BITS.map(|bits| (bits, Some(None))));
    });
}

#[test]
fn a_result_that_cannot_travel_is_an_error_in_its_place() {
    #[derive(Debug, Deserialize)]
    struct Fussy(u8);

    impl Serialize for Fussy {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                1 => Err(serde::ser::Error::custom("not this one")),
                2 => panic!("nor this"),
                value => serializer.serialize_newtype_struct("Fussy", &value),
            }
        }
    }

    on_ranks(2, |ranks| {
        let results = ranks.replicate(with_threads(1), 0..4, |run, _| Ok(Fussy(run)));
        let results = results.unwrap();
        let text = |run: usize| results[run].as_ref().map_err(Error::to_string).unwrap_err();
        let refusal = "could not serialize the result of replicate 1: not this one";
        assert_eq!(text(1), refusal);
        assert_eq!(text(2), "replicate 2 panicked: nor this");
        assert!(matches!(results[..], [Ok(Fussy(0)), _, _, Ok(Fussy(3))]));
    });
}
