//! Runs every trial with ranks as threads.

use crate::trial::{Model, trials};
use weft_ecs::Digest;
use weft_ecs::patches::Ranks;

pub fn assert_one_digest(model: &Model, expected: Digest) {
    let folder = tempfile::tempdir().unwrap();
    for (count, trial) in trials(folder.path()) {
        let digests = Ranks::on_threads(count, |ranks| model.run(&ranks, trial)?.digest());
        for digest in digests.unwrap() {
            assert_eq!(digest.unwrap(), expected, "on {count} ranks, {trial:?}");
        }
    }
}
