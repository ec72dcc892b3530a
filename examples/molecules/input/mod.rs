//! Reading the starting state from a file, whose contents show its format.

mod columns;
mod frame;
mod lammps_data;
mod lammps_dump;
mod line;
mod nist;
mod xyz;

pub use line::positive_number;

use crate::atom::{Atom, Sample};
use crate::space::Vector;
use crate::support::{note, read_text};
use frame::Frame;
use std::path::{Path, PathBuf};

/// Where the atoms came from, for messages.
pub struct Source {
    path: PathBuf,
    /// Each atom's id and line.
    lines: Vec<(u64, usize)>,
}

impl Source {
    pub fn locate(&self, ids: [u64; 2]) -> String {
        let atoms = self.lines.iter().filter(|(id, _)| ids.contains(id));
        let lines = Vec::from_iter(atoms.map(|(_, line)| format!("line {line}")));
        format!("{}: {}", self.path.display(), lines.join(" and "))
    }
}

/// `sides` is the box for a file that has none. An error names the file and the line.
pub fn read(path: &Path, sides: Option<Vector>) -> Result<(Sample, Source), String> {
    let name = path.display();
    // Bytes that are not text do no harm in a comment, and anywhere else they are no number.
    let (text, _) = read_text(path)?;
    let Frame {
        space,
        atoms,
        remarks,
    } = parse(&text, sides).map_err(|cause| format!("{name}: {cause}"))?;
    for remark in remarks {
        note(&format!("{name}: {remark}"));
    }
    let source = Source {
        path: path.to_owned(),
        lines: atoms.iter().map(|atom| (atom.id, atom.line)).collect(),
    };
    let atoms = (atoms.iter())
        .map(|atom| Atom::new(atom.id, space.wrap(atom.position), atom.velocity))
        .collect();
    Ok((Sample { space, atoms }, source))
}

fn parse(text: &str, sides: Option<Vector>) -> Result<Frame, String> {
    let lines = line::lines(text);
    let filled = lines.clone().filter(line::Line::has_data);
    let first = filled.clone().next().ok_or("the file is empty")?;
    let is_count = first.text.parse::<u64>().is_ok();
    // The title of a data file and the comment of an XYZ file can be anything.
    let is_data_file = (filled.clone().take(lammps_data::LONGEST_HEADER))
        .filter(|line| !is_count || line.number > first.number + 1)
        .any(lammps_data::is_telltale);
    let is_xyz = is_count && !is_data_file;
    let mut frame = if is_xyz {
        xyz::parse(lines.clone(), sides)?
    } else if is_data_file {
        lammps_data::parse(filled)?
    } else if first.text.starts_with("ITEM:") {
        lammps_dump::parse(filled)?
    } else {
        nist::parse(first, filled.skip(1))?
    };
    if sides.is_some() && !is_xyz {
        return Err(first.blame("this format has its own box; leave out --box"));
    }
    if !text.ends_with(['\n', '\r'])
        && let Some(last) = lines.last().filter(line::Line::has_data)
    {
        let remark = "it has no line end, so check that its last number is not cut short";
        frame.remarks.push(last.blame(remark));
    }
    Ok(frame)
}
