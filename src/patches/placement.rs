//! Which rank each patch should live on.

use super::boxes::Boxes;
use super::cut::Cut;
use std::ops::Range;

/// Patches move only if that takes the busiest rank's time below this part of what it is.
const WORTH_MOVING: f64 = 0.9;

/// Deals the patches in runs of about equal load, along a curve that keeps neighbours together. So few of a rank's
/// neighbours are remote, and a small change in the loads moves few patches.
pub(super) fn deal(cut: &Cut, loads: &[f64], ranks: usize) -> Vec<usize> {
    let per_rank = loads.iter().sum::<f64>() / ranks as f64;
    let (mut placement, mut before) = (vec![0; loads.len()], 0.0);
    for patch in curve(cut) {
        let middle = before + loads[patch] / 2.0;
        placement[patch] = ((middle / per_rank) as usize).min(ranks - 1);
        before += loads[patch];
    }
    placement
}

/// A placement that is enough better than the `present` one, if dealing finds one.
pub(super) fn improve(
    cut: &Cut,
    loads: &[f64],
    present: &[usize],
    ranks: usize,
) -> Option<Vec<usize>> {
    let busiest = |placement: &[usize]| {
        let mut totals = vec![0.0; ranks];
        (placement.iter().zip(loads)).for_each(|(&rank, load)| totals[rank] += load);
        totals.into_iter().fold(0.0, f64::max)
    };
    Some(deal(cut, loads, ranks)).filter(|new| busiest(new) < WORTH_MOVING * busiest(present))
}

fn curve(cut: &Cut) -> Vec<usize> {
    let Some(boxes) = cut.boxes() else {
        return Vec::from_iter(0..cut.patch_count());
    };
    let mut patches = Vec::new();
    let all = boxes.axes.iter().map(|axis| 0..axis.parts);
    halve(boxes, all.collect(), &mut patches);
    patches
}

/// Lists the patches of a box of them, one half of its longest side after the other: a Z-order for any sizes.
fn halve(boxes: &Boxes, mut parts: Vec<Range<usize>>, patches: &mut Vec<usize>) {
    let longest = (0..parts.len()).max_by_key(|&axis| parts[axis].len());
    let Some(axis) = longest.filter(|&axis| parts[axis].len() > 1) else {
        let along = boxes.axes.iter().zip(&parts).rev();
        return patches.push(along.fold(0, |patch, (axis, part)| patch * axis.parts + part.start));
    };
    let (middle, mut upper) = (parts[axis].start.midpoint(parts[axis].end), parts.clone());
    (parts[axis].end, upper[axis].start) = (middle, middle);
    halve(boxes, parts, patches);
    halve(boxes, upper, patches);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square(side: usize) -> Cut {
        Cut::periodic([0.0; 2], [1.0; 2], [side; 2]).unwrap()
    }

    #[test]
    fn four_ranks_get_the_quarters_of_a_square() {
        let quarters = [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3];
        assert_eq!(deal(&square(4), &[1.0; 16], 4), quarters);
    }

    #[test]
    fn equal_patches_are_dealt_evenly_in_any_cut() {
        let cut = Cut::bounded([0.0; 3], [1.0; 3], [3, 5, 2]).unwrap();
        let mut listed = curve(&cut);
        listed.sort_unstable();
        assert_eq!(listed, Vec::from_iter(0..30));
        for ranks in 1..40 {
            let placement = deal(&cut, &[1.0; 30], ranks);
            for rank in 0..ranks {
                let own = placement.iter().filter(|&&it| it == rank).count();
                assert!((30 / ranks..=30_usize.div_ceil(ranks)).contains(&own));
            }
        }
    }

    #[test]
    fn patches_move_only_for_a_real_gain_and_then_few_do() {
        let (cut, mut loads) = (square(8), [1.0; 64]);
        let even = deal(&cut, &loads, 2);
        loads[0] = 5.0;
        assert_eq!(improve(&cut, &loads, &even, 2), None);
        loads[0] = 13.0;
        let better = improve(&cut, &loads, &even, 2).unwrap();
        let moved = even.iter().zip(&better).filter(|(a, b)| a != b);
        assert_eq!(moved.count(), 6);
        assert_eq!(improve(&cut, &loads, &better, 2), None);
        assert_eq!(improve(&cut, &[0.0; 64], &even, 2), None);
    }
}
