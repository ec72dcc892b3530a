//! Writing the atoms every few steps, as frames of extended XYZ.
//!
//! A frame is on disk before any checkpoint of its step. So a resumed run finds all frames up to its
//! checkpoint, and only has to drop those after it.

use crate::atom::{Id, Position, Velocity};
use crate::forces::Cutoff;
use crate::space::PeriodicBox;
use crate::support::{Failure, names_standard_output, note};
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write, stdout};
use std::num::NonZeroU64;
use std::path::Path;
use weft_ecs::prelude::*;

/// ASE takes its velocities from `momenta` and `masses`.
const PROPERTIES: &str = "species:S:1:pos:R:3:momenta:R:3:masses:R:1:id:I:1";

pub struct Trajectory<'a> {
    path: &'a Path,
    /// `None` for standard output.
    file: Option<File>,
    every: NonZeroU64,
    /// Whether each frame waits for the disk, so that a power cut cannot leave a checkpoint without it.
    is_synced: bool,
    latest_step: Option<u64>,
}

impl<'a> Trajectory<'a> {
    /// Empties the file or, if the world was loaded at the step `resumed`, cuts it back to that step.
    pub fn open(
        path: &'a Path,
        every: NonZeroU64,
        world: &World,
        resumed: Option<u64>,
        has_checkpoints: bool,
    ) -> Result<Self, Failure> {
        let mut trajectory = Self {
            path,
            file: None,
            every,
            is_synced: false,
            latest_step: None,
        };
        if names_standard_output(path) {
            return Ok(trajectory);
        }
        let file = File::options().append(true).create(true).open(path);
        let file = file.map_err(|error| trajectory.blame(&error))?;
        if path.is_file() {
            let length = resumed.map_or(Ok(0), |step| trajectory.resume(world, step))?;
            (file.set_len(length)).map_err(|error| trajectory.blame(&error))?;
            trajectory.is_synced = has_checkpoints;
        }
        trajectory.file = Some(file);
        Ok(trajectory)
    }

    /// Adds a frame if one is due at `step` and the file does not have it yet.
    pub fn record(&mut self, world: &World, step: u64) -> Result<(), Failure> {
        if step % self.every != 0 || self.latest_step == Some(step) {
            return Ok(());
        }
        let frame = frame(world, step)?;
        self.write(frame.as_bytes())
            .map_err(|error| self.blame(&error))?;
        self.latest_step = Some(step);
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let Some(mut file) = self.file.as_ref() else {
            return stdout().write_all(bytes);
        };
        let length = file.metadata()?.len();
        // After a full disk, the frames before this one stay readable.
        (file.write_all(bytes)).inspect_err(|_| _ = file.set_len(length))?;
        if self.is_synced {
            file.sync_data()?;
        }
        Ok(())
    }

    /// The length of the whole frames up to `step`. It fails if the file is not from this run.
    fn resume(&mut self, world: &World, step: u64) -> Result<u64, Failure> {
        let name = self.path.display();
        let unreadable = |error: io::Error| format!("cannot read {name}: {error}");
        let (opening, current) = (opening(world)?, frame(world, step)?);
        let lines_in_a_frame = current.lines().count();
        let mut reader = BufReader::new(File::open(self.path).map_err(unreadable)?);
        let mut length = 0;
        for line in (1..).step_by(lines_in_a_frame) {
            let (bytes, is_whole) =
                read_lines(&mut reader, lines_in_a_frame).map_err(unreadable)?;
            let is_ours = bytes.iter().zip(opening.bytes()).all(|(&a, b)| a == b);
            let found = step_after(&opening, &bytes);
            if is_ours && (!is_whole || found > Some(step)) {
                if !bytes.is_empty() {
                    note(&format!("{name}: dropping what follows step {step}"));
                }
                break;
            }
            if found <= self.latest_step || (found == Some(step) && bytes != current.as_bytes()) {
                return Err(format!(
                    "{name}: line {line}: this is not a frame of the checkpoint's run; \
                     give --trajectory another file"
                )
                .into());
            }
            length += bytes.len() as u64;
            self.latest_step = found;
        }
        if let Some(latest) = self.latest_step
            && latest / self.every < step.saturating_sub(1) / self.every
        {
            note(&format!(
                "warning: {name} has no frames between steps {latest} and {step}"
            ));
        }
        Ok(length)
    }

    fn blame(&self, error: &io::Error) -> Failure {
        format!("cannot write {}: {error}", self.path.display()).into()
    }
}

/// The next `count` lines, and whether they are all there and all have their ends.
fn read_lines(reader: &mut impl BufRead, count: usize) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    for _ in 0..count {
        if reader.read_until(b'\n', &mut bytes)? == 0 || !bytes.ends_with(b"\n") {
            return Ok((bytes, false));
        }
    }
    Ok((bytes, true))
}

fn step_after(opening: &str, frame: &[u8]) -> Option<u64> {
    let rest = frame.strip_prefix(opening.as_bytes())?;
    rest.lines().next()?.ok()?.parse().ok()
}

/// What every frame of the run starts with, up to the number of its step.
fn opening(world: &World) -> Result<String, Failure> {
    let sides = world.resource::<PeriodicBox>()?.sides;
    let cutoff = world.resource::<Cutoff>()?.radius();
    let ([a, b, c], [x, y, z]) = (sides, sides.map(|side| -side / 2.0));
    Ok(format!(
        "{}\nLattice=\"{a:?} 0 0 0 {b:?} 0 0 0 {c:?}\" Origin=\"{x:?} {y:?} {z:?}\" \
         Properties={PROPERTIES} pbc=\"T T T\" cutoff={cutoff:?} step=",
        world.len()
    ))
}

/// The atoms are in the order of their ids, and every number reads back exactly.
fn frame(world: &World, step: u64) -> Result<String, Failure> {
    let space = world.resource::<PeriodicBox>()?;
    let query = world.query::<(&Id, &Position, &Velocity)>();
    let mut atoms = Vec::from_iter(query.iter());
    atoms.sort_by_key(|(id, ..)| id.0);
    let mut text = format!("{}{step}\n", opening(world)?);
    for (Id(id), position, Velocity([u, v, w])) in atoms {
        let [x, y, z] = space.wrap(position.0);
        // `X` is the symbol for an atom of no element.
        writeln!(text, "X {x:?} {y:?} {z:?} {u:?} {v:?} {w:?} 1 {id}")?;
    }
    Ok(text)
}
