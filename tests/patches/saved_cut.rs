//! Learning a checkpoint's cut before the patches are made.

use weft_ecs::patches::{Cut, Ranks};
use weft_ecs::prelude::*;

/// Saves empty patches, and gives what three ranks then find in the folder, once patches of that cut have loaded it.
fn found_after_saving(cut: Cut) -> Vec<Result<Cut, String>> {
    let folder = tempfile::tempdir().unwrap();
    let empty = |ranks: &Ranks, cut: Cut| Container::builder().patches(ranks, cut, |_| Ok(()));
    empty(&Ranks::alone(), cut).unwrap().save(&folder).unwrap();
    let find = |ranks: Ranks| {
        let cut = Cut::saved_in(&ranks, &folder).map_err(|error| error.to_string())?;
        empty(&ranks, cut.clone()).unwrap().load(&folder).unwrap();
        Ok(cut)
    };
    Ranks::on_threads(3, find).unwrap()
}

#[test]
fn every_rank_gets_the_box_with_the_same_bits() {
    let (min, max) = ([-0.1_f32, 0.0, 1.0], [0.7, 2.0, 3.3]);
    let cut = Cut::periodic_along(min, max, [2, 1, 3], [true, false, true]).unwrap();
    for found in found_after_saving(cut) {
        let found = found.unwrap();
        assert_eq!(
            found.corners(),
            Some([min, max].map(|it| it.map(f64::from)))
        );
        assert_eq!(found.corners::<2>(), None);
    }
}

#[test]
fn a_cut_by_key_has_no_corners_and_is_refused_on_every_rank() {
    let cut = Cut::by_key(2, |key| key.0 as usize % 2).unwrap();
    assert_eq!(cut.corners::<2>(), None);
    for found in found_after_saving(cut) {
        assert!(found.unwrap_err().contains("call `Cut::by_key`"));
    }
}
