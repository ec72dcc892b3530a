//! The simulation examples, interrupted or killed and then resumed.

#![cfg(unix)]

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use tempfile::TempDir;

const ENDLESS: &str = "--passes 1000000000";

/// An example, the options of a small new run, and the options that write its outputs.
struct Model {
    example: LazyLock<Example>,
    start: &'static str,
    outputs: &'static str,
}

static CLOTH: Model = Model {
    example: LazyLock::new(|| Example::build("cloth")),
    start: "--columns 3 --rows 2 --tolerance 0.5 --seed 3",
    outputs: "--trace trace.json --picture out.png",
};

static EPIDEMIC: Model = Model {
    example: LazyLock::new(|| Example::build("epidemic")),
    start: "--people 500 --seed 3",
    outputs: "--trace trace.json --csv out.csv",
};

static FLOCKING: Model = Model {
    example: LazyLock::new(|| Example::build("flocking")),
    start: "--agents 100 --seed 3",
    outputs: "--trace trace.json --picture out.png",
};

static MOLECULES: Model = Model {
    example: LazyLock::new(|| Example::build("molecules")),
    start: "lattice.txt --cutoff 2",
    outputs: "--trace trace.json",
};

static PREDATOR_PREY: Model = Model {
    example: LazyLock::new(|| Example::build("predator_prey")),
    start: "--agents 200 --seed 3",
    outputs: "--trace trace.json --csv out.csv --animation out.gif",
};

static SCHELLING: Model = Model {
    example: LazyLock::new(|| Example::build("schelling")),
    start: "--agents 200 --seed 3",
    outputs: "--trace trace.json --picture out.png",
};

/// A folder to run one example in.
struct Folder(&'static Model, TempDir);

impl Folder {
    fn new(model: &'static Model) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(
            folder.path().join("lattice.txt"),
            include_str!("fixtures/lattice.txt"),
        )
        .unwrap();
        Self(model, folder)
    }

    fn command(&self, options: &str) -> Command {
        self.0.example.command_in(&self.1, options)
    }

    fn run(&self, options: &str) -> Run {
        Run::of(&mut self.command(options))
    }

    fn unbroken(&self, passes: u64, more: &str) -> String {
        let options = format!("{} --passes {passes} {more}", self.0.start);
        self.run(&options).success().stdout
    }

    /// Starts an endless run, and signals it once it has written a line that starts with `cue`.
    fn signalled(&self, options: &str, cue: &str, signal: Signal) -> Run {
        let mut command = self.command(&format!("{} {ENDLESS} {options}", self.0.start));
        let mut child = (command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn())
        .unwrap();
        let (mut notes, mut stderr) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !stderr.lines().any(|line| line.starts_with(cue)) {
            assert!(notes.read_line(&mut stderr).unwrap() > 0, "{stderr}");
        }
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        notes.read_to_string(&mut stderr).unwrap();
        let output = child.wait_with_output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr,
        }
    }

    /// The checkpoint has at most `passes` passes.
    fn assert_resumes(&self, passes: u64) {
        let end = passes + 15;
        let resumed = self
            .run(&format!("--load run.weft --until {end} --threads 3"))
            .success();
        assert!(!resumed.stderr.contains("seed"), "{}", resumed.stderr);
        assert_eq!(resumed.stdout, self.unbroken(end, "--threads 1"));
    }

    /// Of the files that are named `out`.
    fn outputs(&self) -> [Option<Vec<u8>>; 3] {
        ["png", "csv", "gif"].map(|kind| fs::read(self.1.path().join(format!("out.{kind}"))).ok())
    }
}

fn last_number_after(words: &str, run: &Run) -> u64 {
    let number = run
        .stderr
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix(words)?.parse().ok());
    number.unwrap_or_else(|| panic!("no `{words}` in {run:#?}"))
}

fn a_signal_finishes_the_pass_saves_and_writes_the_outputs(model: &'static Model) {
    for (signal, code, saving, cue) in [
        (
            Signal::SIGINT,
            130,
            "--save run.weft --save-every 7",
            "saved after",
        ),
        (Signal::SIGTERM, 143, "--save run.weft", "Ctrl-C"),
    ] {
        let folder = Folder::new(model);
        let run = folder.signalled(&format!("{saving} {}", model.outputs), cue, signal);
        assert_eq!(run.code, Some(code), "{run:#?}");
        let (passes, outputs) = (
            last_number_after("interrupted after pass ", &run),
            folder.outputs(),
        );
        let trace = fs::read(folder.1.path().join("trace.json")).unwrap();
        serde_json::from_slice::<serde_json::Value>(&trace).unwrap();
        assert_eq!(run.stdout, folder.unbroken(passes, model.outputs));
        assert!(outputs == folder.outputs());
        assert_eq!(
            run.stdout,
            folder.run("--load run.weft --passes 0").success().stdout
        );
        folder.assert_resumes(passes);
    }
}

fn a_killed_run_resumes_from_its_last_checkpoint(model: &'static Model) {
    let folder = Folder::new(model);
    let run = folder.signalled(
        "--save run.weft --save-every 4",
        "saved after pass 8",
        Signal::SIGKILL,
    );
    assert_eq!(run.code, None);
    // It may have died between a save and the line about it.
    folder.assert_resumes(last_number_after("saved after pass ", &run) + 4);
}

fn a_run_that_is_killed_before_it_saves_leaves_no_file(model: &'static Model) {
    let folder = Folder::new(model);
    folder.signalled("--save run.weft", "Ctrl-C", Signal::SIGKILL);
    assert!(!folder.1.path().join("run.weft").exists());
}

fn every_pass_is_a_place_to_resume_from(model: &'static Model) {
    let folder = Folder::new(model);
    let mut printed = folder.unbroken(0, "--save run.weft");
    for _ in 0..20 {
        printed = folder
            .run("--load run.weft --save run.weft --passes 1")
            .success()
            .stdout;
    }
    assert_eq!(printed, folder.unbroken(20, ""));
}

fn options_that_do_not_fit_are_refused(model: &'static Model) {
    let folder = Folder::new(model);
    folder.unbroken(2, "--save run.weft");
    for (options, cause) in [
        (
            &*format!("--load run.weft {}", model.start),
            "cannot be used with",
        ),
        (
            "--load run.weft --until 3 --passes 1",
            "cannot be used with",
        ),
        ("--load run.weft --until 1", "has 2 passes already"),
        ("--load run.weft --save-every 2", "--save <FILE>"),
        ("--load run.weft --save a --save-every 0", "--save-every"),
        ("--load run.weft --save absent/a", "cannot write absent/a"),
        (
            "--load run.weft --save a --trace ./a",
            "two options name the file",
        ),
        (
            "--load run.weft --trace run.weft",
            "two options name the file",
        ),
        ("--load lattice.txt", "not a valid checkpoint"),
    ] {
        folder.run(options).assert_refused(cause);
    }
    assert!(!folder.1.path().join("a").exists());
}

macro_rules! for_each_example {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn cloth() {
                super::$check(&super::CLOTH);
            }

            #[test]
            fn epidemic() {
                super::$check(&super::EPIDEMIC);
            }

            #[test]
            fn flocking() {
                super::$check(&super::FLOCKING);
            }

            #[test]
            fn molecules() {
                super::$check(&super::MOLECULES);
            }

            #[test]
            fn predator_prey() {
                super::$check(&super::PREDATOR_PREY);
            }

            #[test]
            fn schelling() {
                super::$check(&super::SCHELLING);
            }
        }
    )*};
}

for_each_example!(
    a_signal_finishes_the_pass_saves_and_writes_the_outputs,
    a_killed_run_resumes_from_its_last_checkpoint,
    a_run_that_is_killed_before_it_saves_leaves_no_file,
    every_pass_is_a_place_to_resume_from,
    options_that_do_not_fit_are_refused
);
