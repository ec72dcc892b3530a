//! What the topics share.

use crate::common::quiet;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Dispatch};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Number(pub u32);

/// It is read when compiling, since a thousand component types take long to compile.
pub const IS_FULL: bool = match option_env!("WEFT_STRESS") {
    None => false,
    Some(value) if matches!(value.as_bytes(), b"full") => true,
    Some(_) => panic!("WEFT_STRESS must be `full` or unset"),
};

/// `quick`, unless `WEFT_STRESS` asks for `full`.
pub const fn size<T: Copy>(quick: T, full: T) -> T {
    if IS_FULL { full } else { quick }
}

/// Settings under which every stage goes to a pool of `threads`.
pub fn pooled(threads: usize) -> ContainerBuilder {
    quiet().threads(threads).dispatch(Dispatch::Pooled)
}

/// What `run` gives on the calling thread. It must give the same on a pool of `threads`.
#[track_caller]
pub fn same_on<T: PartialEq + Debug>(
    threads: usize,
    run: impl Fn(ContainerBuilder) -> Result<T, weft_ecs::Error>,
) -> T {
    let alone = run(quiet().dispatch(Dispatch::Inline)).unwrap();
    assert_eq!(run(pooled(threads)).unwrap(), alone, "{threads} threads");
    alone
}

/// Saves and loads, which must not change the digest.
#[track_caller]
pub fn reload(sim: &mut Container) {
    let (digest, mut bytes) = (sim.digest().unwrap(), Vec::new());
    sim.save_to(&mut bytes).unwrap();
    sim.world_mut().clear();
    sim.load_from(&*bytes).unwrap();
    assert_eq!(sim.digest().unwrap(), digest);
}

/// Mixes `value` into `state`, so that the order counts.
pub fn fold(state: u64, value: u64) -> u64 {
    (state.rotate_left(5) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
