//! Writes that fail, and processes that die.

use crate::files::*;
use crate::model::*;
use serde::{Deserialize, Serialize, Serializer};
use tempfile::tempdir;
use weft_ecs::data::{Folder, Format, Tables};

#[test]
fn a_failure_of_the_last_write_reaches_the_program() {
    for end in [
        weft_ecs::Container::finish_recording,
        weft_ecs::Container::stop,
    ] {
        let root = tempdir().unwrap();
        let mut sim = recorded(town(), root.path(), Format::Csv);
        sim.run(2).unwrap();
        std::fs::remove_file(root.path().join("out/series.csv")).unwrap();
        assert_fails(end(&mut sim), "series.csv");
        assert_fails(sim.finish_recording(), "series.csv");
        assert_eq!(lines(&root.path().join("out"), "people").len(), 401);
    }
}

#[test]
fn after_a_row_is_lost_only_a_load_lets_the_run_go_on() {
    #[derive(Deserialize)]
    struct Touchy(u8);
    impl Serialize for Touchy {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            assert_ne!(self.0, 13, "unlucky");
            serializer.serialize_u8(self.0)
        }
    }
    let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
    sim.world_mut().insert_resource(2_u8);
    let tables = Tables::new().series("t", |number: weft_ecs::Res<u8>| (5, Touchy(*number)));
    sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
    let before = sim.update().and_then(|()| sim.snapshot()).unwrap();
    sim.world_mut().insert_resource(13_u8);
    assert_fails(sim.update(), "unlucky");
    assert_fails(sim.update(), "lacks rows");
    assert_fails(sim.save_to(std::io::sink()), "lacks rows");
    sim.restore(&before).unwrap();
    sim.update().and_then(|()| sim.finish_recording()).unwrap();
    assert_eq!(lines(out.path(), "t")[1..], ["0,5,2", "1,5,2", "2,5,2"]);
}

#[cfg(unix)]
mod in_a_child {
    use super::*;
    use nix::sys::signal::{Signal, raise};
    use std::os::unix::process::ExitStatusExt;
    use std::path::Path;
    use std::process::{Command, Output};
    use std::{env, fs};
    use weft_ecs::checkpoints::Every;

    const PASSES: u64 = 120;

    fn resumed(root: &Path, format: Format) -> weft_ecs::Container {
        let mut sim = recorded(town(), root, format);
        sim.load_if_exists(root.join("run.weft")).unwrap();
        sim.autosave(root.join("run.weft"), Every::passes(25))
            .unwrap();
        sim
    }

    /// Runs the calling test again in a process of its own, after the shell command `first`. There this function runs the
    /// model, with `trouble` after each pass, and does not return.
    fn child(first: &str, root: &Path, format: usize, trouble: fn(u64)) -> Output {
        if let (Some(root), Ok(format)) =
            (env::var_os("RECORDING_ROOT"), env::var("RECORDING_FORMAT"))
        {
            let mut sim = resumed(root.as_ref(), FORMATS[format.parse::<usize>().unwrap()]);
            while sim.passes() < PASSES {
                sim.update().unwrap();
                trouble(sim.passes());
            }
            std::process::exit(0);
        }
        Command::new("sh")
            .args([
                "-c",
                &format!("{first}; exec \"$0\" --exact \"$1\" --nocapture"),
            ])
            .arg(env::current_exe().unwrap())
            .arg(std::thread::current().name().unwrap())
            .env("RECORDING_ROOT", root)
            .env("RECORDING_FORMAT", format.to_string())
            .output()
            .unwrap()
    }

    /// Checks that the tables are the start of an unbroken run's, and that resuming makes them whole.
    fn assert_resumes(root: &Path, format: Format) {
        let left =
            ["series", "people", "windfalls"].map(|table| (table, lines(&root.join("out"), table)));
        assert!(fs::exists(root.join("run.weft")).unwrap());
        assert!(finished(resumed(root, format), root, PASSES) == unbroken(town(), format, PASSES));
        for (table, rows) in left {
            assert!(rows.len() > 25 && lines(&root.join("out"), table).starts_with(&rows));
        }
    }

    #[test]
    fn a_full_disk_fails_the_run_with_the_path() {
        for (index, &format) in FORMATS.iter().enumerate() {
            let root = tempdir().unwrap();
            // A block is 512 or 1,024 bytes, and either fills up between the first checkpoint and the last.
            let blocks = if format == Format::Csv { 200 } else { 100 };
            let output = child(
                &format!("trap '' XFSZ; ulimit -f {blocks}"),
                root.path(),
                index,
                drop,
            );
            let message = String::from_utf8_lossy(&output.stderr);
            let path = root.path().join("out/people");
            assert!(
                message.contains(&format!("could not write `{}", path.display())),
                "{message}"
            );
            assert_resumes(root.path(), format);
        }
    }

    #[test]
    fn a_killed_process_leaves_tables_that_open_and_resume() {
        for (index, &format) in FORMATS.iter().enumerate() {
            let root = tempdir().unwrap();
            let kill = |passes: u64| {
                if passes == 73 {
                    raise(Signal::SIGKILL).unwrap();
                }
            };
            assert_eq!(
                child(":", root.path(), index, kill).status.signal(),
                Some(9)
            );
            assert_resumes(root.path(), format);
        }
    }
}
