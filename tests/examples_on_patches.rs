//! `flocking` and `predator_prey` with `--patches`, in one process. `tests/mpi/examples.rs` runs them on ranks.

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use std::fs::{self, File};
use std::io::Cursor;
use std::sync::LazyLock;
use tempfile::TempDir;

static FLOCKING: LazyLock<Example> = LazyLock::new(|| Example::build("flocking"));
static PREDATOR_PREY: LazyLock<Example> = LazyLock::new(|| Example::build("predator_prey"));

/// An example, and a folder to run it in.
struct Folder(&'static Example, TempDir);

impl Folder {
    fn new(example: &'static Example) -> Self {
        Self(example, TempDir::new().unwrap())
    }

    fn for_both() -> [Self; 2] {
        [&*FLOCKING, &*PREDATOR_PREY].map(Self::new)
    }

    fn run(&self, options: &str) -> Run {
        self.0.run_in(&self.1, options)
    }

    fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.1.path().join(file)).unwrap()
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, fraction: f64) {
    let is_near = (found - expected).abs() <= fraction * expected;
    assert!(is_near, "{found} is not near {expected}");
}

#[test]
fn the_seed_and_the_cut_decide_the_result_and_nothing_else_does() {
    for folder in Folder::for_both() {
        let run = |more: &str| (folder.run(&format!("--agents 800 --passes 12 {more}"))).success();
        let first = run("--patches 4x4 --threads 1");
        for more in ["--threads 3", "--shuffle-every 2", "--balance-every 2"] {
            assert_eq!(run(&format!("--patches 4x4 {more}")).stdout, first.stdout);
        }
        let profiled = run("--patches 4x4 --profile");
        assert_eq!(profiled.stdout, first.stdout);
        assert!(profiled.stderr.contains("12 passes, of"), "{profiled:?}");

        let counts = |run: &Run| run.stdout.split_once("digest").unwrap().0.to_owned();
        for other in ["--patches 4x4 --seed 2", "--patches 2x8"] {
            assert_ne!(counts(&run(other)), counts(&first), "{other}");
        }
    }
}

#[test]
fn a_resumed_run_equals_a_straight_one() {
    for folder in Folder::for_both() {
        let run = |more: &str| folder.run(&format!("--patches 3x2 {more}")).success();
        let straight = run("--agents 500 --seed 7 --passes 12");
        let half = run("--agents 500 --seed 7 --passes 5 --save run --save-every 2");
        assert_eq!(half.stderr.matches("saved after pass").count(), 3);
        assert_eq!(
            run("--load run --until 12 --save run").stdout,
            straight.stdout
        );
        assert_eq!(run("--load run --passes 0").stdout, straight.stdout);
    }
}

#[test]
fn every_cut_starts_with_all_the_agents_even_if_some_patches_are_empty() {
    let [flocking, predator_prey] = Folder::for_both();
    for (agents, cut) in [
        (0, "2x2"),
        (1, "3x3"),
        (10, "7x9"),
        (1003, "1x1"),
        (1003, "5x3"),
    ] {
        let options = format!("--agents {agents} --patches {cut}");
        let flock = flocking.run(&format!("{options} --passes 3")).success();
        assert_eq!(flock.number("agents"), f64::from(agents), "{options}");

        let start = (predator_prey.run(&format!("{options} --passes 0"))).success();
        let counts = ["sheep", "wolves"].map(|key| start.number(key));
        assert_eq!(counts, [agents - agents / 5, agents / 5].map(f64::from));
        (predator_prey.run(&format!("{options} --passes 3"))).success();
    }
}

#[test]
fn boids_see_each_other_across_the_edges_of_patches() {
    let folder = Folder::new(&FLOCKING);
    // The square of four boids is so small that all see all.
    let tiny = folder.run("--agents 4 --passes 9 --patches 4x4").success();
    assert_eq!(tiny.value("neighbours"), "3.0000");

    let run = |more: &str| (folder.run(&format!("--agents 2500 --passes 10 {more}"))).success();
    let (plain, cut) = (run(""), run("--patches 8x8"));
    assert_near(cut.number("neighbours"), plain.number("neighbours"), 0.03);
    assert_near(cut.number("alignment"), plain.number("alignment"), 0.1);
}

#[test]
fn a_flock_on_one_patch_starts_as_the_plain_one_and_is_drawn_alike() {
    let folder = Folder::new(&FLOCKING);
    let start = |more: &str| {
        let run = folder.run(&format!("--agents 900 --passes 0 --picture a.png {more}"));
        let decoder = png::Decoder::new(Cursor::new(folder.read("a.png")));
        let mut pixels = vec![0; 3 << 20];
        let mut reader = decoder.read_info().unwrap();
        reader.next_frame(&mut pixels).unwrap();
        (run.success(), pixels)
    };
    let ((plain, expected), (one, pixels)) = (start(""), start("--patches 1x1"));
    for key in ["neighbours", "alignment"] {
        assert_eq!(one.value(key), plain.value(key));
    }
    // The light is summed in another order.
    assert!((pixels.iter().zip(&expected)).all(|(a, b)| a.abs_diff(*b) <= 1));

    let light = |pixels: &[u8]| pixels.iter().map(|&it| f64::from(it)).sum();
    assert_near(light(&start("--patches 4x4").1), light(&expected), 0.01);
}

#[test]
fn the_populations_follow_those_of_the_plain_field() {
    let folder = Folder::new(&PREDATOR_PREY);
    let run = |more: &str| (folder.run(&format!("--agents 20000 --passes 30 {more}"))).success();
    // A quarter of the cells are at an edge.
    let (plain, cut) = (run(""), run("--patches 16x16"));
    for key in ["sheep", "wolves", "grass"] {
        assert_near(cut.number(key), plain.number(key), 0.05);
    }
}

#[test]
fn the_outputs_cover_the_whole_field_and_go_back_past_a_checkpoint() {
    let folder = Folder::new(&PREDATOR_PREY);
    let run = |more: &str| folder.run(&format!("--patches 3x4 {more}")).success();
    run("--agents 500 --passes 8 --csv a.csv --chart a.svg");
    run("--agents 500 --passes 4 --save run");
    let end =
        run("--load run --passes 4 --csv b.csv --chart b.svg --animation b.gif --frame-every 4");
    assert_eq!(folder.read("b.svg"), folder.read("a.svg"));
    assert_eq!(folder.read("b.csv"), folder.read("a.csv"));
    let csv = String::from_utf8(folder.read("b.csv")).unwrap();
    let rows = Vec::from_iter(csv.lines());
    assert!(rows[1].starts_with("0,400,100,"), "{csv}");
    let last = ["passes", "sheep", "wolves", "grass"].map(|key| end.value(key));
    assert_eq!(rows[9..], [last.join(",")]);

    let film = gif::Decoder::new(File::open(folder.1.path().join("b.gif")).unwrap()).unwrap();
    let frames = Vec::from_iter(film.into_iter().map(Result::unwrap));
    assert_eq!(frames.len(), 2);
    // A cell has 10 by 10 pixels. An animal may hide grass, or another animal.
    let cells = |colour: u8| frames[1].buffer.iter().filter(|&&it| it == colour).count() / 100;
    for (colour, key) in [(1, "grass"), (2, "sheep"), (3, "wolves")] {
        let shown = cells(colour) as f64 / end.number(key);
        assert!((0.6..=1.0).contains(&shown), "{shown} of the {key}");
    }
}

#[test]
fn what_does_not_go_with_patches_is_refused_before_the_run() {
    for folder in Folder::for_both() {
        folder.run("--agents 50 --passes 1 --save file").success();
        (folder.run("--agents 50 --passes 1 --patches 2x3 --save run")).success();
        for (options, cause) in [
            ("--patches 4", "as in 4x4"),
            ("--patches 0x4", "each 1 or more"),
            ("--patches 2x2x2", "as in 4x4"),
            ("--patches 300x300", "from 1 to 65536"),
            ("--patches 2x2 --trace a", "cannot be used with '--trace"),
            ("--patches 2x2 --report a", "cannot be used with '--report"),
            ("--balance-every 5", "--patches"),
            ("--shuffle-every 5", "--patches"),
            ("--patches 2x2 --agents 9 --save file", "folder of patches"),
            ("--patches 2x2 --agents 9 --save absent/run", "absent/run"),
            ("--patches 2x2 --load file", "is a file"),
            ("--patches 2x2 --load absent", "absent"),
            ("--patches 3x2 --load run", "it has 2x3 patches"),
            ("--patches 2x3 --load run --until 0", "1 passes already"),
            ("--load run", "give the same --patches"),
        ] {
            let run = folder.run(options);
            run.assert_refused(cause);
            assert!(!run.stderr.contains("threads:"), "{options}");
        }
    }
}

#[test]
fn the_other_examples_checkpoint_is_refused() {
    let [flocking, predator_prey] = Folder::for_both();
    for (saver, loader) in [(&flocking, &predator_prey), (&predator_prey, &flocking)] {
        (saver.run("--agents 50 --passes 1 --patches 2x2 --save run")).success();
        let mut command = loader.0.command();
        command.args(["--patches", "2x2", "--load"]);
        Run::of(command.arg(saver.1.path().join("run"))).assert_refused("does not fit");
    }
}
