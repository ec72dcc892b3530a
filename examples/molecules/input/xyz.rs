//! XYZ: in each frame the atom count, a comment, then one atom on each line. In extended XYZ the comment
//! has `key=value` pairs, which give the box and the columns.

use super::columns::Columns;
use super::frame::{Entry, Frame, NOT_PERIODIC, edge_length, remark_on_frames};
use super::line::{Line, quote};
use crate::space::{PeriodicBox, Vector};
use std::ops::Range;

/// Reads the last frame. `sides` is the box that the user gave, if any.
pub fn parse<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    sides: Option<Vector>,
) -> Result<Frame, String> {
    let (mut frames, mut last) = (0, None::<(Line<'a>, Line<'a>, Vec<Line<'a>>)>);
    while let Some(start) = lines.find(Line::has_data) {
        let count = start.count().map_err(|cause| match &last {
            Some((start, _, rows)) => format!("{cause}; {}", start.promise(rows.len() as u64)),
            None => cause,
        })?;
        let comment =
            (lines.next()).ok_or_else(|| start.blame("the file ends before the comment line"))?;
        last = Some((start, comment, start.take_atoms(count, &mut lines)?));
        frames += 1;
    }
    let (start, comment, rows) = last.ok_or("the file is empty")?;
    let mut remarks = Vec::from_iter(remark_on_frames(frames, start));
    let sides = read_box(comment, sides)?;
    let mut atoms = match value_of("Properties", comment) {
        Some(properties) => Properties::parse(comment, properties)?.read(&rows)?,
        None => {
            let width = rows.first().map_or(4, |row| row.words().len().max(4));
            if width > 4 {
                remarks.push(comment.blame(
                    "no `Properties` names the columns after the position, so they are passed over",
                ));
            }
            let columns = Columns {
                width,
                species: vec![0],
                position: [1, 2, 3],
                ..Columns::default()
            };
            columns.read(comment, &rows)?
        }
    };
    atoms.sort_by_key(|atom| atom.id);
    Ok(Frame {
        space: PeriodicBox { sides },
        atoms,
        remarks,
    })
}

fn read_box(comment: Line<'_>, given: Option<Vector>) -> Result<Vector, String> {
    let lattice = value_of("Lattice", comment);
    let flags = value_of("pbc", comment).map(items).unwrap_or_default();
    let periodic = flags.iter().filter(|flag| is_true(flag)).count();
    // ASE writes `F F F` for any atoms that have no cell, and that says nothing of the box to come.
    if periodic < flags.len() && (periodic > 0 || lattice.is_some()) {
        return Err(comment.blame(&format!("by `pbc`, {NOT_PERIODIC}")));
    }
    let lattice = match (lattice, given) {
        (Some(lattice), None) => items(lattice),
        (None, Some(sides)) => return Ok(sides),
        (None, None) => {
            return Err(comment.blame(
                "there is no `Lattice`, so the box is unknown; give it with --box L or --box X Y Z",
            ));
        }
        (Some(_), Some(_)) => {
            return Err(comment.blame("`Lattice` gives the box; leave out --box"));
        }
    };
    let (&[a, b, c], []) = lattice.as_chunks() else {
        return Err(comment.blame("`Lattice` must have nine numbers, in quotes"));
    };
    let side = |axis: usize| edge_length(comment, axis, [a, b, c][axis]);
    Ok([side(0)?, side(1)?, side(2)?])
}

/// The named groups of columns, from a value such as `species:S:1:pos:R:3`.
struct Properties<'a> {
    line: Line<'a>,
    groups: Vec<(String, Range<usize>)>,
}

impl<'a> Properties<'a> {
    fn parse(line: Line<'a>, text: &str) -> Result<Self, String> {
        let malformed = || {
            let found = quote(text);
            line.blame(&format!(
                "expected `Properties` such as species:S:1:pos:R:3, found {found}"
            ))
        };
        let parts = Vec::from_iter(text.split(':'));
        let (triples, []) = parts.as_chunks() else {
            return Err(malformed());
        };
        let (mut groups, mut start) = (Vec::new(), 0);
        for [name, _, width] in triples {
            let end = start + usize::from(width.parse::<u16>().map_err(|_| malformed())?);
            groups.push((name.to_lowercase(), start..end));
            start = end;
        }
        Ok(Self { line, groups })
    }

    /// The columns of the first group that has one of the `names`.
    fn find<const N: usize>(&self, names: &[&str]) -> Result<Option<[usize; N]>, String> {
        match self
            .groups
            .iter()
            .find(|(name, _)| names.contains(&&**name))
        {
            Some((name, columns)) if columns.len() != N => {
                Err((self.line).blame(&format!("`{name}` must have a width of {N}")))
            }
            group => Ok(group.map(|(_, columns)| std::array::from_fn(|at| columns.start + at))),
        }
    }

    fn single(&self, names: &[&str]) -> Result<Option<usize>, String> {
        Ok(self.find(names)?.map(|[column]| column))
    }

    fn read(&self, rows: &[Line<'_>]) -> Result<Vec<Entry>, String> {
        let element = self.single(&["species", "element"])?;
        let species = [element, self.single(&["z"])?, self.single(&["type"])?];
        let velocity = self.find(&["velo", "vel", "velocity", "velocities"])?;
        let columns = Columns {
            width: self.groups.last().map_or(0, |(_, columns)| columns.end),
            id: self.single(&["id"])?,
            species: species.into_iter().flatten().collect(),
            position: (self.find(&["pos", "positions"])?)
                .ok_or_else(|| self.line.blame("`Properties` has no `pos`"))?,
            velocity: velocity.or(self.find(&["momenta"])?),
            mass: self.single(&["masses", "mass"])?,
            charge: self.single(&["charge", "charges", "initial_charges"])?,
        };
        let atoms = columns.read(self.line, rows)?;

        // Momenta without masses are for the element's own mass, which is 1 only for the dummy `X`.
        let is_dummy = |row: &Line<'_>| element.is_some_and(|at| row.words()[at] == "X");
        if velocity.is_none()
            && columns.mass.is_none()
            && atoms.iter().any(|atom| atom.velocity != [0.0; 3])
            && !rows.first().is_some_and(is_dummy)
        {
            return Err(self.line.blame(
                "`momenta` without `masses` are for the element's own mass, but the model has unit \
                 mass; add masses of 1, or give `velo`",
            ));
        }
        if let Some((_, mask)) = self.groups.iter().find(|(name, _)| name == "move_mask")
            && let Some(row) =
                (rows.iter()).find(|row| !row.words().drain(mask.clone()).all(is_true))
        {
            return Err(row.blame("`move_mask` fixes this atom, but the model moves them all"));
        }
        Ok(atoms)
    }
}

fn is_true(flag: &str) -> bool {
    matches!(&*flag.to_lowercase(), "t" | "true" | "1")
}

/// The items of a list such as `1 2 3` or `[1, 2], [3, 4]`.
fn items(list: &str) -> Vec<&str> {
    let parts = list.split(|c: char| c.is_whitespace() || "[],".contains(c));
    parts.filter(|item| !item.is_empty()).collect()
}

/// The value of `key`, in any letter case and without its quotes. The rest of the line may be free text.
fn value_of<'a>(key: &str, comment: Line<'a>) -> Option<&'a str> {
    let mut rest = comment.whole;
    loop {
        let (before, after) = rest.split_once('=')?;
        let value;
        (value, rest) = split_value(after.trim_start());
        let name = before.split_whitespace().next_back().unwrap_or_default();
        if name.trim_matches(['"', '#']).eq_ignore_ascii_case(key) {
            return Some(value);
        }
    }
}

/// The value that `text` starts with, and what follows it.
fn split_value(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => (quote, quote),
        Some('[') => ('[', ']'),
        Some('{') => ('{', '}'),
        _ => return text.split_once(char::is_whitespace).unwrap_or((text, "")),
    };
    let (mut characters, mut depth) = (text.char_indices().skip(1), 0);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            _ if character == close && depth == 0 => return (&text[1..at], &text[at + 1..]),
            _ if character == close => depth -= 1,
            _ if character == open => depth += 1,
            _ => {}
        }
    }
    (&text[1..], "")
}
