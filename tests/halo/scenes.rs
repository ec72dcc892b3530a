//! Random models, whose patches must find what one grid of all the points finds.

use crate::in_patches;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use std::array::from_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use weft_ecs::patches::{Cut, Patch, Ranks, halo};
use weft_ecs::{Coordinate, prelude::*};

trait Number: Coordinate {
    const EPSILON: f64;

    /// The nearest number to `value`, moved by so many of the smallest steps.
    fn near(value: f64, steps: i32) -> Self;
}

macro_rules! number {
    ($($float:ident),*) => {$(
        impl Number for $float {
            const EPSILON: f64 = $float::EPSILON as f64;

            fn near(value: f64, steps: i32) -> Self {
                let step = if steps < 0 { Self::next_down } else { Self::next_up };
                (0..steps.abs()).fold(value as Self, |x, _| step(x))
            }
        }
    )*};
}

number!(f32, f64);

/// The number of one of a scene's points.
#[derive(Component, serde::Serialize, serde::Deserialize)]
struct Numbered(usize);

type Grid<S, const D: usize> = NeighbourGrid<S, D, usize>;

#[derive(Clone, Copy, Debug)]
struct Scene<S, const D: usize> {
    seed: u64,
    min: [S; D],
    max: [S; D],
    parts: [usize; D],
    is_periodic: [bool; D],
    reach: S,
    cell_size: S,
}

fn pick<T: Copy>(random: &mut Pcg64, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

impl<S: Number, const D: usize> Scene<S, D> {
    fn new(seed: u64, random: &mut Pcg64) -> Self {
        // At the extremes, the square of an `f32` distance underflows or overflows.
        let unit = pick(random, &[1.0, 1.0, 1.0, 1.0, 0.1, 0.37, 1e-24, 1e19]);
        let min: [f64; D] = from_fn(|_| pick(random, &[0.0, 0.0, -6.0, 0.1, -77.7, 1e4]));
        let max = min.map(|min| min + pick(random, &[12.0, 12.0, 24.0, 10.3, 60.0]));
        let reaches = [
            0.0,
            0.3,
            1.0,
            1.0,
            1.0,
            2.0,
            3.0,
            5.0,
            7.0,
            40.0,
            f64::INFINITY,
        ];
        let scaled = |x: f64| S::near(unit * x, 0);
        Self {
            seed,
            min: min.map(scaled),
            max: max.map(scaled),
            parts: from_fn(|_| pick(random, &[1, 2, 2, 3, 4, 7][..8 - D])),
            is_periodic: from_fn(|_| random.random_bool(0.6)),
            reach: scaled(pick(random, &reaches)),
            cell_size: scaled(pick(random, &[1.0, 1.0, 0.7, 2.0, 1e-9, 500.0])),
        }
    }

    fn side(&self, axis: usize) -> f64 {
        (self.max[axis] - self.min[axis]).into()
    }

    fn empty_grid(&self) -> Grid<S, D> {
        Grid::periodic_along(self.min, self.max, self.cell_size, self.is_periodic).unwrap()
    }

    /// Most places are on an edge of a patch, or a rounding away, and some are outside the box.
    fn place(&self, random: &mut Pcg64) -> [S; D] {
        from_fn(|axis| {
            let parts = self.parts[axis];
            let fraction = match random.random_bool(0.5) {
                true => random.random_range(0..=parts) as f64 / parts as f64,
                false => random.random(),
            };
            let turns = match random.random_bool(0.1) {
                true => pick(random, &[-1.0, 1.0, 3.0, -1000.0]),
                false => 0.0,
            };
            let x = self.min[axis].into() + (fraction + turns) * self.side(axis);
            S::near(x, pick(random, &[0, 0, 0, -1, 1]))
        })
    }

    /// A place at the reach from `centre`, or a rounding away, or else nearer.
    fn place_near(&self, mut centre: [S; D], random: &mut Pcg64) -> [S; D] {
        let axis = random.random_range(0..D);
        let way = self.reach.into() * pick(random, &[-1.0, 1.0, -1.0, 1.0, 0.5, -0.9]);
        centre[axis] = S::near(centre[axis].into() + way, random.random_range(-2..=2));
        centre
    }

    /// Compares `found` with distances that no grid has worked out, except where rounding decides.
    fn check_by_brute_force(&self, points: &[[S; D]], centre: [S; D], found: &[(usize, [u64; D])]) {
        let reach: f64 = self.reach.into();
        for (number, point) in points.iter().enumerate() {
            let (mut squared, mut doubt) = (0.0, 1e-18);
            for axis in 0..D {
                let (x, from, side) = (point[axis].into(), centre[axis].into(), self.side(axis));
                let mut apart: f64 = (x - from).abs();
                if self.is_periodic[axis] {
                    apart = f64::min(apart % side, side - apart % side);
                }
                squared += apart * apart;
                doubt +=
                    16.0 * S::EPSILON * (x.abs() + from.abs() + self.min[axis].into().abs() + side);
            }
            let is_clear = (squared.sqrt() - reach).abs() > doubt && reach < 1e18;
            let is_found = found.iter().any(|found| found.0 == number);
            assert!(
                !is_clear || is_found == (squared.sqrt() < reach),
                "{point:?} from {centre:?} in {self:?}"
            );
        }
    }
}

/// Each point's number and the bits of its displacement, by number.
fn within<S: Number, const D: usize>(
    grid: &Grid<S, D>,
    centre: [S; D],
    radius: S,
) -> Vec<(usize, [u64; D])> {
    let mut all = Vec::new();
    grid.for_each_within(centre, radius, |found| {
        all.push((
            found.payload,
            found.displacement.map(|x| x.into().to_bits()),
        ));
    });
    all.sort_unstable();
    all
}

/// Only the distance, since the order that breaks a tie depends on the cut.
fn nearest<S: Number, const D: usize>(grid: &Grid<S, D>, centre: [S; D], radius: S) -> Option<S> {
    let found = grid.nearest(centre, radius, |found| found.payload % 3 == 0);
    found.map(|found| found.distance_squared)
}

/// Returns how many searches beyond the promise were refused, and how many were answered.
fn check_scene<S: Number, const D: usize>(seed: u64) -> [u32; 2] {
    let random = &mut Pcg64::seed_from_u64(seed);
    let scene = Scene::<S, D>::new(seed, random);
    let centres = Vec::from_iter((0..40).map(|_| scene.place(random)));
    let points = Vec::from_iter((0..pick(random, &[3, 120, 120, 400])).map(|number| {
        match centres.get(number % 50) {
            Some(&centre) => scene.place_near(centre, random),
            None => scene.place(random),
        }
    }));
    let cut = Cut::periodic_along(scene.min, scene.max, scene.parts, scene.is_periodic).unwrap();
    // Some points have not migrated yet.
    let holders = Vec::from_iter(
        points
            .iter()
            .map(|_| (random.random_bool(0.2)).then(|| random.random_range(0..cut.patch_count()))),
    );

    let mut plain = scene.empty_grid();
    plain.rebuild_from_slice(World::new().parallel(), &points, |number, &point| {
        (point, number)
    });
    for &centre in &centres[..8] {
        scene.check_by_brute_force(&points, centre, &within(&plain, centre, scene.reach));
    }

    let (ranks, all_points) = (Ranks::alone(), points.clone());
    let code = move |sim: &mut Container| {
        let points = all_points.clone();
        sim.world_mut().insert_transient(scene.empty_grid());
        let locate = move |point: &Numbered| (points[point.0], point.0);
        sim.add_system(halo(scene.reach, locate)).map(drop)
    };
    let mut sim = in_patches(&ranks, cut, code).unwrap();
    sim.each_patch(|world, patch| {
        let is_here = |&number: &usize| {
            holders[number].map_or(patch.owns(points[number]), |holder| holder == patch.index())
        };
        world.spawn_batch((0..points.len()).filter(is_here).map(Numbered));
    })
    .unwrap();
    sim.run(2).unwrap();

    let check_patch = |world: &World, patch: &Patch| {
        let (grid, mut counts) = (world.resource::<Grid<S, D>>().unwrap(), [0; 2]);
        for (number, &centre) in centres.iter().chain(points.iter().take(40)).enumerate() {
            let compare = |radius: S, is_promised: bool| {
                let context = format!(
                    "{radius:?} around {centre:?} on {} of {scene:?}",
                    patch.index()
                );
                let all = catch_unwind(AssertUnwindSafe(|| within(grid, centre, radius)));
                let one = catch_unwind(AssertUnwindSafe(|| nearest(grid, centre, radius)));
                assert!(all.is_ok() || !is_promised, "a false alarm at {context}");
                assert!(one.is_ok() || all.is_err(), "a false alarm at {context}");
                if let Ok(one) = one {
                    assert_eq!(one, nearest(&plain, centre, radius), "{context}");
                }
                all.map(|all| assert_eq!(all, within(&plain, centre, radius), "{context}"))
            };
            let is_owned = patch.owns(centre);
            if is_owned {
                compare(scene.reach, true).unwrap();
            }
            if is_owned || (number + patch.index()).is_multiple_of(patch.count().div_ceil(2)) {
                let times = [0.0, 0.5, 1.0, 1.000_01, 2.0, 1e9][(number + scene.seed as usize) % 6];
                let radius = S::near(times * scene.reach.into(), 0);
                counts[usize::from(compare(radius, false).is_ok())] += 1;
            }
        }
        counts
    };
    sum(sim.gather(check_patch).unwrap())
}

fn sum(counts: impl IntoIterator<Item = [u32; 2]>) -> [u32; 2] {
    (counts.into_iter()).fold([0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
}

fn check_scenes<S: Number, const D: usize>(seeds: std::ops::Range<u64>) {
    let [refused, answered] = sum(seeds.map(check_scene::<S, D>));
    assert!(refused > 500 && answered > 500, "{refused} and {answered}");
}

#[test]
fn patches_find_what_one_grid_finds_in_2d_f32() {
    check_scenes::<f32, 2>(0..80);
}

#[test]
fn patches_find_what_one_grid_finds_in_2d_f64() {
    check_scenes::<f64, 2>(100..150);
}

#[test]
fn patches_find_what_one_grid_finds_in_3d_f32() {
    check_scenes::<f32, 3>(200..240);
}

#[test]
fn patches_find_what_one_grid_finds_in_3d_f64() {
    check_scenes::<f64, 3>(300..330);
}
