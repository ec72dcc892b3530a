//! Builds an example and runs it as a user would.
//!
//! Include it with `#[path = "support/example.rs"] mod example;`.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};

/// An example's executable. Keep it in a `static LazyLock`, so that it is built once.
pub struct Example(PathBuf);

impl Example {
    /// Brings the example up to date, in the profile of the running test. `cargo test` has built it
    /// already, but `cargo test --test NAME` has not.
    pub fn build(name: &str) -> Self {
        Self::build_with(name, "")
    }

    /// With these cargo features beside the default ones.
    pub fn build_with(name: &str, features: &str) -> Self {
        // On some systems even a build with nothing to do replaces the file, which another test may be running.
        static BUILT: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());
        let test = std::env::current_exe().expect("the test's path");
        let profile_dir = test.ancestors().nth(2).expect("<profile>/deps/<test>");
        let profile = match profile_dir.file_name().and_then(OsStr::to_str) {
            Some("debug") | None => "dev",
            Some(other) => other,
        };
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["build", "--example", name, "--profile", profile])
            .args(["--features", features])
            .arg("--target-dir")
            .arg(profile_dir.parent().expect("<target>/<profile>"));
        let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        let build = (name.to_owned(), features.to_owned());
        if !built.contains(&build) {
            Run::of(&mut cargo).success();
            built.push(build);
        }
        Self(profile_dir.join(format!("examples/{name}{EXE_SUFFIX}")))
    }

    /// For a test that sets up the process itself.
    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command().args(arguments))
    }

    /// A process that will run in `folder`. The options are split at white space.
    pub fn command_in(&self, folder: &impl AsRef<Path>, options: &str) -> Command {
        let mut command = self.command();
        command.current_dir(folder).args(options.split_whitespace());
        command
    }

    pub fn run_in(&self, folder: impl AsRef<Path>, options: &str) -> Run {
        Run::of(&mut self.command_in(&folder, options))
    }

    /// Asserts that each line `options => output` of `pins` holds at 1, 2 and 8 threads. The output's
    /// lines are joined by `; `, and the options name files in `tests/fixtures`.
    pub fn assert_prints(&self, pins: &str) {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        let lines = Vec::from_iter(pins.lines().filter(|line| !line.starts_with('#')));
        assert!(!lines.is_empty(), "nothing is pinned");
        for line in lines {
            let (options, pinned) = line.split_once(" => ").expect("options => output");
            for threads in ["1", "2", "8"] {
                let mut command = self.command_in(&fixtures, options);
                let run = Run::of(command.args(["--threads", threads])).success();
                let printed = Vec::from_iter(run.stdout.lines()).join("; ");
                assert_eq!(printed, pinned, "{options} --threads {threads}");
            }
        }
    }
}

/// A finished process.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command.output().expect("the program starts");
        Self {
            code: status.code(),
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    /// Asserts an orderly failure: no panic, no results, and `cause` on stderr.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(matches!(self.code, Some(1 | 2)), "{cause}: {self:#?}");
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        assert!(
            self.stderr.contains(cause),
            "no `{cause}` in: {}",
            self.stderr
        );
        assert_eq!(self.stdout, "");
    }

    /// The value on stdout's `key: value` line.
    #[track_caller]
    pub fn value(&self, key: &str) -> &str {
        let mut lines = self.stdout.lines();
        match lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")) {
            Some(value) => value,
            None => panic!("no `{key}` in {self:#?}"),
        }
    }

    #[track_caller]
    pub fn number(&self, key: &str) -> f64 {
        self.value(key).parse().expect("a number")
    }
}

/// The path of an outside data file in `../shared/data`. If it is absent, this says that the test is
/// skipped.
pub fn shared_data(file: &str) -> Option<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = root.join("../shared/data").join(file);
    if !path.exists() {
        // The harness hides what `eprintln!` prints in a passing test.
        let notice = format!("skipped: ../shared/data/{file} is absent\n");
        std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).ok();
        return None;
    }
    Some(path.display().to_string())
}
