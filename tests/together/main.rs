//! Features that each have tests of their own also work together, or are refused clearly.
//!
//! `WEFT_CASES` sets how many cases run, and `WEFT_SEED` the seed of the first.
//!
//! A `case` picks features for one model, whose changes come from a `script`. The `town` is that model on the engine,
//! and the `twin` is the same on plain maps and loops. The twin knows nothing of rows, threads or checkpoints, so no
//! sort, rollback or branch may show in what the two have in common (`view`). A `journey` compares them after each
//! pass, and compares its last digest with that of an unbroken run, which covers ids, orders and random numbers.
//!
//! `migration` has a model and a twin of its own for patches, and `refusals` lists what may not be combined.

mod case;
mod journey;
mod migration;
mod observers;
mod refusals;
mod script;
mod tables;
mod town;
mod twin;
mod view;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use weft_ecs::rayon::{ThreadPool, ThreadPoolBuilder};
use weft_ecs::{Container, ContainerBuilder, Dispatch, LogSink, SystemResult};

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var_os(name)?;
    let number = text.to_str().and_then(|text| text.parse().ok());
    Some(number.unwrap_or_else(|| panic!("{name} must be a whole number, not {text:?}")))
}

/// A failure names the command that repeats its case alone.
fn for_each_seed(test: &str, default_cases: u64, check: impl Fn(u64) -> SystemResult) {
    let first = setting("WEFT_SEED").unwrap_or(0);
    for seed in first..first.saturating_add(setting("WEFT_CASES").unwrap_or(default_cases)) {
        assert!(
            catch_unwind(AssertUnwindSafe(|| check(seed).unwrap())).is_ok(),
            "repeat it with `WEFT_SEED={seed} WEFT_CASES=1 cargo test --test together {test}`"
        );
    }
}

fn one_thread() -> ContainerBuilder {
    Container::builder().log_sink(LogSink::none()).threads(1)
}

/// A pool of 2, 3 or 8 threads, with the parallel ways forced on.
fn some_threads(random: &mut Pcg64Mcg) -> ContainerBuilder {
    static POOLS: LazyLock<[Arc<ThreadPool>; 3]> = LazyLock::new(|| {
        let pool = |threads: usize| ThreadPoolBuilder::new().num_threads(threads).build();
        [2, 3, 8].map(|threads| Arc::new(pool(threads).unwrap()))
    });
    let pool = POOLS[random.random_range(0..POOLS.len())].clone();
    let builder = Container::builder().log_sink(LogSink::none());
    builder.pool(pool).dispatch(Dispatch::Pooled)
}

/// Scrambles two numbers into one, so that a model and its twin can decide alike in any order.
fn mix(a: u64, b: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let word = (a.wrapping_mul(ODD).rotate_left(29) ^ b).wrapping_mul(ODD);
    (word ^ word >> 32).wrapping_mul(ODD) >> 24
}
