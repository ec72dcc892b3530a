//! Writing a trajectory, reading it back, and resuming it.

use crate::Folder;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const THREE: &str = include_str!("three.data");
const FILMED: &str = "--trajectory run.xyz --frame-every 4";

fn steps(trajectory: &str) -> Vec<u64> {
    let step = |line: &str| line.split_once("step=")?.1.parse().ok();
    trajectory.lines().filter_map(step).collect()
}

fn unbroken(passes: u64) -> String {
    let folder = Folder::with(THREE);
    (folder.run(&format!("input --passes {passes} {FILMED}"))).success();
    folder.read("run.xyz")
}

#[test]
fn a_frame_has_the_cell_and_the_atoms_in_the_order_of_their_ids() {
    let expected = "3\n\
        Lattice=\"8.0 0 0 0 16.0 0 0 0 8.0\" Origin=\"-4.0 -8.0 -4.0\" \
        Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1 pbc=\"T T T\" cutoff=3.0 step=0\n\
        X 0.0 0.0 0.0 0.5 0.0 0.0 1 1\n\
        X 1.25 0.0 -0.5 0.0 -1.0 0.0 1 2\n\
        X -3.5 1.0 0.25 0.0 0.0 0.25 1 3\n";
    assert_eq!(unbroken(3), expected);
}

#[test]
fn it_changes_no_result_is_the_same_at_any_thread_count_and_reads_back_exactly() {
    let folder = Folder::with(include_str!("../fixtures/lattice.txt"));
    let start = "input --cutoff 2 --passes 12";
    let plain = folder.run(start).success();
    let [one, eight] = [1, 8].map(|threads| {
        let run = folder.run(&format!("{start} {FILMED} --threads {threads}"));
        assert_eq!(run.success().stdout, plain.stdout);
        folder.read("run.xyz")
    });
    assert!(one == eight);
    assert_eq!(steps(&one), [0, 4, 8, 12]);

    let again = (folder.run("run.xyz --cutoff 2 --passes 0 --trajectory again.xyz")).success();
    for key in ["potential", "kinetic", "virial"] {
        assert!((again.number(key) / plain.number(key) - 1.0).abs() < 1e-12);
    }
    assert!(one.ends_with(&folder.read("again.xyz").replace("step=0", "step=12")));
}

#[test]
fn a_killed_run_resumes_with_each_frame_once() {
    let folder = Folder::with(THREE);
    let options = format!("input --passes 1000000000 --save run --save-every 7 {FILMED}");
    let mut child = (folder.command(&options).stderr(Stdio::piped()).spawn()).unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap() == "saved after pass 21"));
    child.kill().unwrap();
    child.wait().unwrap();

    // The kill may have cut the last step's number short.
    let end = steps(&folder.read("run.xyz")).iter().max().unwrap() + 20;
    (folder.run(&format!("--load run --until {end} {FILMED}"))).success();
    assert!(folder.read("run.xyz") == unbroken(end));
}

#[test]
fn whatever_follows_the_checkpoint_is_dropped() {
    let (folder, whole) = (Folder::with(THREE), unbroken(16));
    for saved in [0, 6, 8] {
        (folder.run(&format!("input --passes {saved} --save run"))).success();
        let kept = unbroken(saved).len();
        let cuts = (kept..whole.len()).step_by(61);
        for cut in cuts.chain([kept + 1, whole.len() - 1, whole.len()]) {
            folder.write("run.xyz", &whole[..cut]);
            (folder.run(&format!("--load run --until 16 {FILMED}"))).success();
            assert_eq!(folder.read("run.xyz"), whole, "{saved}, {cut}");
        }
    }
}

#[test]
fn a_resumed_run_may_begin_a_file_and_warns_of_a_gap() {
    let folder = Folder::with(THREE);
    folder.run("input --passes 8 --save run").success();
    let resume = || (folder.run(&format!("--load run --until 13 {FILMED}"))).success();
    for _ in 0..2 {
        assert!(!resume().stderr.contains("warning"));
        assert_eq!(steps(&folder.read("run.xyz")), [8, 12]);
    }
    folder.write("run.xyz", unbroken(0));
    assert!(resume().stderr.contains("no frames between steps 0 and 8"));
}

#[test]
fn a_resumed_run_leaves_a_file_that_is_not_its_own() {
    let folder = Folder::with(THREE);
    folder.run("input --passes 8 --save run").success();
    let other = Folder::with(THREE.replace("1.25", "1.5"));
    (other.run(&format!("input --passes 12 {FILMED}"))).success();
    for (contents, line) in [
        ("notes".to_owned(), 1),
        (unbroken(12).replace("cutoff=3.0", "cutoff=2.0"), 1),
        (unbroken(0).repeat(2), 6),
        (other.read("run.xyz"), 11),
    ] {
        folder.write("run.xyz", &contents);
        let run = folder.run(&format!("--load run {FILMED}"));
        run.assert_refused(&format!("run.xyz: line {line}: this is not a frame"));
        assert_eq!(folder.read("run.xyz"), contents);
    }
}

#[test]
fn a_run_that_cannot_start_leaves_the_old_trajectory() {
    let folder = Folder::with(THREE);
    folder.write("run.xyz", "old");
    (folder.run(&format!("input {FILMED} --report absent/a"))).assert_refused("absent/a");
    assert_eq!(folder.read("run.xyz"), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn devices_take_a_trajectory_and_a_full_one_fails_the_run() {
    let folder = Folder::with(THREE);
    let run = |path: &str| {
        folder.run(&format!(
            "input --passes 8 --save run --frame-every 4 --trajectory {path}"
        ))
    };
    let results = run("/dev/null").success().stdout;
    assert_eq!(run("/dev/stdout").success().stdout, unbroken(8) + &results);
    run("/dev/full").assert_refused("cannot write /dev/full");
}
