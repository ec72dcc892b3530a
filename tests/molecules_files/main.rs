//! The files that the `molecules` example reads and writes.

#[path = "../support/example.rs"]
mod example;
mod formats;
mod trajectory;

use example::{Example, Run};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

static MOLECULES: LazyLock<Example> = LazyLock::new(|| Example::build("molecules"));

/// A folder to run in, which has the file `input`.
struct Folder(TempDir);

impl Folder {
    fn with(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("input", input);
        folder
    }

    fn command(&self, options: &str) -> Command {
        MOLECULES.command_in(&self.0, options)
    }

    fn run(&self, options: &str) -> Run {
        Run::of(&mut self.command(options))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}
