//! Starting a scenario under `mpirun`, with a time limit.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Tells a process that it is a rank, and of which scenario.
pub const SCENARIO_VARIABLE: &str = "WEFT_TEST_SCENARIO";

/// A job that takes this long has hung.
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Scenario {
    /// The name of the test, which no other scenario may have.
    pub name: &'static str,
    /// The `main` of each rank. It gets the job's arguments.
    pub rank: fn(&[String]) -> Result<(), Failure>,
    /// The test, which starts jobs and looks at how they end.
    pub check: fn(&Job),
}

/// A way to start one scenario's ranks.
pub struct Job {
    scenario: &'static str,
}

impl Job {
    pub fn of(scenario: &Scenario) -> Self {
        Self {
            scenario: scenario.name,
        }
    }

    /// Runs the job to its end, and panics if it hangs.
    pub fn run(&self, ranks: usize, arguments: &[&str]) -> Ended {
        self.run_through(&[], ranks, arguments)
    }

    /// As [`run`](Self::run), with a command such as `env` before each rank's program.
    pub fn run_through(&self, wrapper: &[&str], ranks: usize, arguments: &[&str]) -> Ended {
        // Jobs that start together would race to make Open MPI's folder.
        let scratch = tempfile::tempdir().unwrap();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/mpirun-local");
        let launcher = (Command::new(script).arg(ranks.to_string()).args(wrapper))
            .arg(std::env::current_exe().unwrap())
            .args(arguments)
            .env(SCENARIO_VARIABLE, self.scenario)
            .env("TMPDIR", scratch.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (id, (sender, ended)) = (Pid::from_raw(launcher.id() as i32), channel());
        std::thread::spawn(move || sender.send(launcher.wait_with_output().unwrap()));
        let Ok(output) = ended.recv_timeout(TIME_LIMIT) else {
            // On this signal `mpirun` ends its ranks too.
            kill(id, Signal::SIGTERM).unwrap();
            let output = ended.recv_timeout(TIME_LIMIT);
            panic!("{ranks} ranks hung with {arguments:?}: {output:?}");
        };
        Ended {
            is_success: output.status.success(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// How a job ended, and what its ranks and `mpirun` printed.
#[derive(Debug)]
#[must_use = "check how it ended"]
pub struct Ended {
    pub is_success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Returns the standard output.
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert!(self.is_success, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn failed_saying(self, texts: &[&str]) {
        assert!(!self.is_success, "it succeeded: {self:?}");
        for text in texts {
            assert!(self.stderr.contains(text), "no {text:?} in {}", self.stderr);
        }
    }
}
