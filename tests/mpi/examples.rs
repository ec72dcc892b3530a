//! The real `flocking` and `predator_prey` programs, as the ranks of a job.

use crate::example::Example;
use crate::job::{Ended, Failure, Job, Scenario};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use tempfile::TempDir;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "the_flocking_example_gives_one_result_wherever_its_patches_live",
        rank: become_example,
        check: |job| one_result(&Folder::new(job, &FLOCKING), &["picture"]),
    },
    Scenario {
        name: "the_predator_prey_example_gives_one_result_wherever_its_patches_live",
        rank: become_example,
        check: |job| {
            let outputs = ["csv", "chart", "animation"];
            one_result(&Folder::new(job, &PREDATOR_PREY), &outputs);
        },
    },
    Scenario {
        name: "an_example_saved_on_four_ranks_resumes_on_three",
        rank: become_example,
        check: |job| for_both(job, resumes),
    },
    Scenario {
        name: "a_signal_to_one_rank_of_an_example_stops_and_saves_all",
        rank: signal_the_first,
        check: |job| for_both(job, stops_on_a_signal),
    },
    Scenario {
        name: "an_example_fails_on_all_ranks_and_says_why_once",
        rank: become_example,
        check: |job| fails_once(&Folder::new(job, &PREDATOR_PREY)),
    },
];

const START: &str = "--patches 4x4 --agents 1000 --seed 5";

static FLOCKING: LazyLock<Example> = LazyLock::new(|| build("flocking"));
static PREDATOR_PREY: LazyLock<Example> = LazyLock::new(|| build("predator_prey"));

/// With this test's features, so that the library is not built again.
fn build(name: &str) -> Example {
    let parquet = cfg!(feature = "parquet").then_some("parquet");
    let tracing = cfg!(feature = "tracing").then_some("tracing");
    let features = Vec::from_iter([Some("mpi"), parquet, tracing].into_iter().flatten());
    Example::build_with(name, &features.join(","))
}

/// A rank's arguments are the folder to run in, the program, and its options.
fn command(arguments: &[String]) -> Command {
    let mut command = Command::new(&arguments[1]);
    command.current_dir(&arguments[0]).args(&arguments[2..]);
    command
}

fn become_example(arguments: &[String]) -> Result<(), Failure> {
    Err(command(arguments).exec().into())
}

/// The first rank alone gets a SIGTERM, once it has saved.
fn signal_the_first(arguments: &[String]) -> Result<(), Failure> {
    if std::env::var("OMPI_COMM_WORLD_RANK")? != "0" {
        return become_example(arguments);
    }
    let mut child = command(arguments).stderr(Stdio::piped()).spawn()?;
    let mut id = Some(Pid::from_raw(child.id() as i32));
    for line in BufReader::new(child.stderr.take().ok_or("no pipe")?).lines() {
        let line = line?;
        if let Some(id) = id.take_if(|_| line.starts_with("saved after")) {
            kill(id, Signal::SIGTERM)?;
        }
        eprintln!("{line}");
    }
    Err(format!("the example ended with {}", child.wait()?).into())
}

/// An example, and a folder to run it in.
struct Folder<'a>(&'a Job, &'a Example, TempDir);

impl<'a> Folder<'a> {
    fn new(job: &'a Job, example: &'a Example) -> Self {
        Self(job, example, TempDir::new().unwrap())
    }

    fn run(&self, ranks: usize, options: &str) -> Ended {
        let command = self.1.command();
        let places = [self.2.path().as_os_str(), command.get_program()];
        let mut arguments = Vec::from(places.map(|path| path.to_str().unwrap()));
        arguments.extend(options.split_whitespace());
        self.0.run(ranks, &arguments)
    }

    /// The standard output of a run without `mpirun`.
    fn alone(&self, options: &str) -> String {
        self.1.run_in(&self.2, options).success().stdout
    }

    /// Reads a file, and removes it.
    fn take(&self, file: &str) -> Vec<u8> {
        let path = self.2.path().join(file);
        let bytes = std::fs::read(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        bytes
    }
}

fn for_both(job: &Job, check: fn(&Folder<'_>)) {
    for example in [&*FLOCKING, &*PREDATOR_PREY] {
        check(&Folder::new(job, example));
    }
}

fn one_result(folder: &Folder<'_>, outputs: &[&str]) {
    let options = format!("{START} --passes 12");
    let writing = String::from_iter(outputs.iter().map(|name| format!(" --{name} {name}")));
    let expected = folder.alone(&format!("{options} {writing}"));
    assert!(expected.contains("digest: "));
    let take_files = || Vec::from_iter(outputs.iter().map(|name| folder.take(name)));
    let files = take_files();

    for ranks in 1..=4 {
        for threads in [1, 2] {
            let ended = folder.run(ranks, &format!("{options} --threads {threads}"));
            assert_eq!(ended.stderr.matches("threads: ").count(), 1, "{ended:?}");
            assert_eq!(ended.succeeded(), expected, "{ranks} x {threads}");
        }
    }
    let balanced = folder.run(3, &format!("{options} --balance-every 2"));
    assert_eq!(balanced.succeeded(), expected);

    let shuffled = folder.run(
        4,
        &format!("{options} --shuffle-every 3 --profile {writing}"),
    );
    let table = (shuffled.stderr.lines()).skip_while(|line| !line.starts_with("rank  patches"));
    let patches = Vec::from_iter(
        table
            .skip(1)
            .filter_map(|row| row.split_whitespace().nth(1)),
    );
    assert!(patches.len() == 4 && patches != ["4"; 4], "{shuffled:?}");
    assert_eq!(shuffled.succeeded(), expected);
    assert!(take_files() == files, "the files differ");
}

fn resumes(folder: &Folder<'_>) {
    (folder.run(4, &format!("{START} --passes 5 --save run"))).succeeded();
    let resumed = folder.run(3, "--patches 4x4 --load run --until 12");
    assert_eq!(
        resumed.succeeded(),
        folder.alone(&format!("{START} --passes 12"))
    );
}

fn stops_on_a_signal(folder: &Folder<'_>) {
    let endless = format!("{START} --passes 1000000000 --save run --save-every 3");
    let ended = folder.run(3, &endless);
    let printed = ended.stdout.clone();
    ended.failed_saying(&["interrupted after pass", "exit status: 143"]);
    let passes = (printed.lines()).find_map(|line| line.strip_prefix("passes: "));
    let unbroken = folder.alone(&format!("{START} --passes {}", passes.unwrap()));
    assert_eq!(printed, unbroken);
    assert_eq!(
        folder.alone("--patches 4x4 --load run --passes 0"),
        unbroken
    );
}

fn fails_once(folder: &Folder<'_>) {
    let small = |more: &str| format!("{START} --passes 2 {more}");
    let mut cases = vec![
        ("--agents 100".into(), "each of the 3 ranks would run"),
        ("--patches 4".into(), "as in 4x4"),
        ("--patches 4x4 --load absent".into(), "could not load"),
        // Only the first rank sees the rest.
        (small("--csv a --chart a"), "two options name the file"),
        (small("--csv absent/a"), "cannot write absent/a"),
        (small("--save absent/a"), "cannot write a folder"),
    ];
    if cfg!(target_os = "linux") {
        cases.push((small("--csv /dev/full"), "cannot write /dev/full"));
    }
    for (options, cause) in cases {
        let ended = folder.run(3, &options);
        assert_eq!(ended.stderr.matches("error: ").count(), 1, "{ended:?}");
        assert_eq!(ended.stdout, "");
        ended.failed_saying(&[cause]);
    }
}
