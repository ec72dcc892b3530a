//! The `live` example, driven through its standard input and with a signal.

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

static LIVE: LazyLock<Example> = LazyLock::new(|| Example::build("live"));

/// Only ever turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// The example, running.
struct Farm {
    process: Child,
    lines: Receiver<String>,
}

impl Farm {
    fn open() -> Self {
        let mut command = LIVE.command();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap()).lines();
        let (printed, lines) = channel();
        std::thread::spawn(move || stdout.try_for_each(|line| printed.send(line.unwrap())));
        let farm = Self { process, lines };
        farm.read_through("the farm is open");
        farm
    }

    fn enter(&mut self, text: impl AsRef<[u8]>) {
        let stdin = self.process.stdin.as_mut().unwrap();
        stdin.write_all(text.as_ref()).unwrap();
    }

    /// The next line of output, or `None` at its end.
    fn read_line(&self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE);
        assert_ne!(line, Err(RecvTimeoutError::Timeout), "the example hangs");
        line.ok()
    }

    /// Skips to the next line that contains `text`.
    #[track_caller]
    fn read_through(&self, text: &str) -> String {
        let line = std::iter::from_fn(|| self.read_line()).find(|line| line.contains(text));
        line.unwrap_or_else(|| panic!("the output ended without `{text}`"))
    }

    fn export(&mut self, place: &str) -> Value {
        self.enter(format!("export {place}\n"));
        self.read_through("\"Handle\"").parse().unwrap()
    }

    fn end_input(mut self) -> Run {
        drop(self.process.stdin.take());
        self.wait_for_success()
    }

    /// Leaves standard input as it is, and returns the output that was not read yet.
    fn wait_for_success(mut self) -> Run {
        let stdout = std::iter::from_fn(|| self.read_line())
            .collect::<Vec<_>>()
            .join("\n");
        let mut stderr = String::new();
        self.process
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut stderr)
            .unwrap();
        let code = self.process.wait().unwrap().code();
        Run {
            code,
            stdout,
            stderr,
        }
        .success()
    }
}

impl Drop for Farm {
    fn drop(&mut self) {
        // Only a failed test leaves it running.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_swapped_system_takes_effect_and_the_harvest_reaches_the_other_container() {
    let mut farm = Farm::open();
    farm.enter("weather drought\nplant 7\n");
    farm.read_through("[info] weather: the sun ends");
    farm.read_through("[info] weather: the drought begins");
    let field = farm.export("field");
    assert_eq!(field["Systems"]["weather"], "drought");
    let crops = field["Entities"].as_object().unwrap().values();
    let ripeness: Vec<&Value> = crops.map(|crop| &crop["Components"]["Ripeness"]).collect();
    assert_eq!(ripeness, [&json!(0.0); 7]);

    farm.enter("weather rain\n");
    farm.read_through("[info] ledger: 7 harvested");
    assert_eq!(
        farm.export("barn")["Systems"]["ledger"],
        json!({"harvested": 7, "sold": 0})
    );
    farm.enter("sell 3\nsell 5\n");
    let run = farm.end_input();
    assert_eq!(run.value("closing"), "end of input");
    assert_eq!(
        run.value("closed"),
        "7 harvested, 3 sold, 4 in stock, 0 left in the field"
    );
    assert!(
        run.stderr
            .contains("[warning] ledger: cannot sell 5: the stock is 4"),
        "{run:#?}"
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_shuts_both_containers_down_cleanly_even_during_a_pause() {
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    let mut farm = Farm::open();
    farm.enter("weather drought\nplant 5\npause\nstatus\n");
    farm.read_through("field: paused");
    kill(
        Pid::from_raw(farm.process.id().try_into().unwrap()),
        Signal::SIGINT,
    )
    .unwrap();
    let run = farm.wait_for_success();
    assert_eq!(run.value("closing"), "interrupted");
    assert_eq!(run.value("[info] weather"), "the drought ends");
    assert_eq!(
        run.value("closed"),
        "0 harvested, 0 sold, 0 in stock, 5 left in the field"
    );
}

#[test]
fn quit_shuts_down_and_ignores_what_follows() {
    let mut farm = Farm::open();
    farm.enter("quit\nplant 1\n");
    let run = farm.wait_for_success();
    assert_eq!(run.value("closing"), "asked to quit");
    assert!(run.value("closed").ends_with(" 0 left in the field"));
}

#[test]
fn a_paused_field_refuses_changes_until_it_is_resumed() {
    let mut farm = Farm::open();
    farm.enter("step\nplant 1\nresume\nplant 2\nstatus\n");
    assert_eq!(farm.read_through("growing"), "2 crops are growing");
    let run = farm.end_input();
    assert!(
        run.stderr
            .contains("error: the field is paused; `resume` it first"),
        "{run:#?}"
    );
    assert!(run.value("barn").ends_with("systems: ledger"));
    assert!(run.value("field").starts_with("running"));
}

#[test]
fn help_lists_every_command() {
    let mut farm = Farm::open();
    farm.enter("help\n");
    let commands = [
        "plant", "weather", "sell", "pause", "step", "resume", "status", "export", "quit",
    ];
    for command in commands {
        farm.read_through(&format!("  {command} "));
    }
    farm.end_input();
}

#[test]
fn a_bad_command_gets_a_message_that_names_the_cause_and_the_farm_runs_on() {
    let mistakes: [(&[u8], &str); 7] = [
        (b"dance", "'dance'"),
        (b"plant", "<CROPS>"),
        (b"plant many", "'many'"),
        (b"plant 0", "1..=1000000"),
        (b"weather hail", "sun, rain, drought"),
        (b"status now", "'now'"),
        (b"\xff", "'\u{fffd}'"),
    ];
    let mut farm = Farm::open();
    for (line, _) in mistakes {
        farm.enter([line, b"\n\n"].concat());
    }
    farm.enter("plant 3");
    let run = farm.end_input();
    let errors: Vec<&str> = run.stderr.split("error: ").skip(1).collect();
    assert_eq!(errors.len(), mistakes.len(), "{}", run.stderr);
    for (error, (_, cause)) in errors.iter().zip(mistakes) {
        assert!(error.contains(cause), "no `{cause}` in: {error}");
    }
    assert!(run.stdout.contains("3 crops are growing"));
}

#[test]
fn an_argument_is_refused() {
    LIVE.run(&["plant"]).assert_refused("'plant'");
}
