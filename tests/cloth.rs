//! The `cloth` example, run as a program, and its model against the catenary.

#[path = "support/example.rs"]
mod example;
#[path = "../examples/cloth/model.rs"]
mod model;

use example::{Example, Run};
use model::{DRAG, GRAVITY, Position, SPAN, Settings, THREAD_LENGTH, Velocity};
use std::io::Cursor;
use std::sync::LazyLock;
use tempfile::TempDir;
use weft_ecs::prelude::*;

static CLOTH: LazyLock<Example> = LazyLock::new(|| Example::build("cloth"));

fn run(options: &str) -> Run {
    CLOTH.run_in(TempDir::new().unwrap(), options)
}

/// The radius at its lowest point that gives a curve this length. A smaller radius makes a longer curve.
fn radius_for(length: f64, length_at: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.01, 100.0);
    for _ in 0..60 {
        let middle = f64::midpoint(low, high);
        if length_at(middle) > length {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

#[test]
fn a_hanging_chain_settles_to_the_catenary_and_not_to_a_parabola() -> SystemResult {
    const LINKS: u32 = 20;
    /// In metres, for a chain of one metre. Straight links that stretch a little account for most of it.
    const ALLOWED: f64 = 0.0015;
    let settings = Settings {
        columns: LINKS + 1,
        rows: 1,
        tolerance: 0.01,
    };
    let mut sim = model::build(settings)?;
    sim.run(240)?;
    assert_eq!(sim.cap_breaches("solver"), Some(0));
    for velocity in &sim.world().query::<&Velocity>() {
        assert!(velocity.0.length() < 1e-3, "{}", velocity.0);
    }

    let length = f64::from(LINKS) * THREAD_LENGTH;
    let half = SPAN * length / 2.0;
    let radius = radius_for(length, |radius| 2.0 * radius * (half / radius).sinh());
    let catenary = |x: f64| radius * ((x / radius).cosh() - (half / radius).cosh());
    let radius = radius_for(length, |radius| {
        let slope = half / radius;
        radius * (slope * slope.hypot(1.0) + slope.asinh())
    });
    let parabola = |x: f64| (x * x - half * half) / (2.0 * radius);

    let knots = sim.world().query::<&Position>();
    let widest_gap = |height: &dyn Fn(f64) -> f64| {
        let gaps = knots
            .iter()
            .map(|knot| (knot.0.y - height(knot.0.x - half)).abs());
        gaps.max_by(f64::total_cmp).unwrap()
    };
    let gaps = [widest_gap(&catenary), widest_gap(&parabola)];
    assert!(gaps[0] < ALLOWED && gaps[1] > 4.0 * ALLOWED, "{gaps:?}");
    Ok(())
}

#[test]
fn a_slack_cloth_falls_freely_for_a_sixtieth_of_a_second_in_each_pass() {
    let run = run("--columns 5 --rows 5 --tolerance 1e-4 --passes 3").success();
    let expected = GRAVITY / DRAG * (1.0 - (-DRAG * 3.0 / 60.0).exp());
    assert!(
        (run.number("speed") / expected - 1.0).abs() < 0.01,
        "{run:?}"
    );
}

#[test]
fn any_thread_count_prints_the_same_and_another_seed_differs() {
    const SIZE: &str = "--columns 16 --rows 12 --passes 6";
    let [first, others @ ..] =
        [1, 2, 8].map(|threads| run(&format!("{SIZE} --threads {threads}")).success());
    assert!(first.number("stretch") > 0.0, "no thread is taut yet");
    assert_eq!(first.value("cap breaches"), "0");
    assert!(others.iter().all(|other| other.stdout == first.stdout));
    let [one, two] =
        [1, 2].map(|seed| run(&format!("--columns 3 --rows 1 --passes 0 --seed {seed}")).success());
    assert_ne!(one.value("sag"), two.value("sag"));
}

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    const START: &str = "--columns 5 --rows 4 --tolerance 0.02 --seed 7";
    let folder = TempDir::new().unwrap();
    CLOTH
        .run_in(
            &folder,
            &format!("{START} --passes 7 --threads 8 --save cloth"),
        )
        .success();
    let resumed = CLOTH
        .run_in(&folder, "--load cloth --until 11 --threads 1")
        .success();
    assert_eq!(
        [resumed.value("knots"), resumed.value("edges")],
        ["20", "31"]
    );
    assert_eq!(resumed.stdout, run(&format!("{START} --passes 11")).stdout);
}

#[test]
fn a_tolerance_out_of_reach_breaches_the_cap_in_every_substep_and_the_count_is_saved() {
    let folder = TempDir::new().unwrap();
    CLOTH
        .run_in(
            &folder,
            "--columns 3 --rows 3 --tolerance 1e-30 --passes 1 --save cloth",
        )
        .success();
    let resumed = CLOTH.run_in(&folder, "--load cloth --passes 1").success();
    let counts = ["cap breaches", "most rounds", "rounds"].map(|key| resumed.value(key));
    assert_eq!(counts, ["8", "400", "3200"]);
}

#[test]
fn a_cloth_that_is_all_hooks_takes_one_round_in_each_substep() {
    for rows in [1, 2] {
        let run = run(&format!(
            "--columns 2 --rows {rows} --passes 3 --picture cloth.png"
        ))
        .success();
        assert_eq!([run.value("rounds"), run.value("sag")], ["12", "0.0000"]);
    }
}

#[test]
fn a_picture_shows_taut_threads_in_orange() {
    let count_blue_and_orange = |passes: u32| {
        let folder = TempDir::new().unwrap();
        CLOTH
            .run_in(
                &folder,
                &format!("--columns 4 --rows 4 --passes {passes} --picture cloth.png"),
            )
            .success();
        let file = std::fs::read(folder.path().join("cloth.png")).unwrap();
        let mut picture = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
        let mut counts = [0, 0];
        while let Some(row) = picture.next_row().unwrap() {
            for pixel in row
                .data()
                .chunks(3)
                .filter(|pixel| pixel[0].abs_diff(pixel[2]) > 40)
            {
                counts[usize::from(pixel[0] > pixel[2])] += 1;
            }
        }
        counts
    };
    let (slack, hanging) = (count_blue_and_orange(0), count_blue_and_orange(15));
    assert!(slack[0] > 1000 && slack[1] == 0, "{slack:?}");
    assert!(hanging[1] > 100, "{hanging:?}");
}

#[test]
fn a_bad_option_is_refused_with_the_cause() {
    run("--columns 1").assert_refused("'1' for '--columns");
    run("--rows 0").assert_refused("'0' for '--rows");
    run("--rows 201").assert_refused("'201' for '--rows");
    for tolerance in ["0", "-0.1", "1", "NaN", "tight"] {
        run(&format!("--tolerance {tolerance}")).assert_refused("above 0 and below 1");
    }
    run("--tolerance 0.1 --load cloth").assert_refused("cannot be used with");
    run("--picture absent/cloth.png").assert_refused("cannot write");
}
