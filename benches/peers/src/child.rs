//! Running other programs, and reading figures from what they print.

use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::str::FromStr;

/// Both output streams of a command, which must succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(
        output.status.success(),
        "{command:?} ended with {}:\n{text}",
        output.status
    );
    Ok(text)
}

/// The word that follows `label`.
pub fn value_after<T: FromStr>(text: &str, label: &str) -> Result<T> {
    let word = (text.split_once(label)).and_then(|(_, rest)| rest.split_whitespace().next());
    word.and_then(|word| word.parse().ok())
        .with_context(|| format!("no value follows `{label}` in:\n{text}"))
}
