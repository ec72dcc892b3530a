//! The default log sink. Each test runs itself again in a child process, to read what that prints.

use crate::logging::LEVELS;
use crate::support::*;
use std::process::Command;
use weft_ecs::prelude::*;

const IS_CHILD: &str = "WEFT_TEST_CONSOLE_CHILD";

/// The command that runs this test as a child. In the child it logs a line per level, and exits.
fn child() -> Command {
    if std::env::var_os(IS_CHILD).is_some() {
        let handle = Container::builder().build().unwrap().handle();
        LEVELS.iter().for_each(|&level| handle.log(level, "hello"));
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let test = std::thread::current().name().unwrap().to_owned();
    command.args([&test, "--exact", "--quiet", "--color=never"]);
    command.env(IS_CHILD, "1").env_remove("NO_COLOR");
    command
}

/// Leaves out what the test harness prints.
fn log_lines(output: &[u8]) -> Vec<&str> {
    let lines = str::from_utf8(output).unwrap().lines();
    lines.filter(|line| line.ends_with("hello")).collect()
}

#[test]
fn warnings_and_errors_go_to_stderr_and_the_rest_to_stdout_without_colour() -> TestResult {
    let output = child().output()?;
    assert_eq!(log_lines(&output.stdout), ["[debug] hello", "[info] hello"]);
    assert_eq!(
        log_lines(&output.stderr),
        ["[warning] hello", "[error] hello"]
    );
    Ok(())
}

#[cfg(unix)]
#[test]
fn only_a_terminal_without_no_color_gets_colour() -> TestResult {
    use std::io::{BufRead, BufReader};

    let cases = [
        (None, "\x1b[33m[warning]\x1b[0m hello"),
        (Some(("NO_COLOR", "1")), "[warning] hello"),
    ];
    for (variable, expected) in cases {
        let mut command = child();
        let terminal = nix::pty::openpty(None, None)?;
        let output = command.envs(variable).stderr(terminal.slave).output()?;
        assert_eq!(log_lines(&output.stdout), ["[debug] hello", "[info] hello"]);
        // With no writer left, a missing line is an error and not a hang.
        drop(command);
        let mut screen = BufReader::new(std::fs::File::from(terminal.master)).lines();
        assert_eq!(screen.next().ok_or("nothing was printed")??, expected);
    }
    Ok(())
}
