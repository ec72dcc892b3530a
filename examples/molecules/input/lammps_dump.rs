//! A LAMMPS text dump: frames of `ITEM:` lines, each with its values below it.

use super::columns::Columns;
use super::frame::{
    Frame, NOT_PERIODIC, edge_length, extent, refuse_tilt, remark_on_frames, require_reduced_units,
    sort_by_unique_id,
};
use super::line::{Line, finite_number};
use crate::space::PeriodicBox;

/// The lines of one frame.
struct Items<'a> {
    start: Line<'a>,
    boundaries: Line<'a>,
    bounds: [Line<'a>; 3],
    heading: Line<'a>,
    rows: Vec<Line<'a>>,
}

/// Reads the last frame.
pub fn parse<'a>(mut lines: impl Iterator<Item = Line<'a>>) -> Result<Frame, String> {
    let (mut frames, mut last) = (0, None);
    while let Some(start) = lines.next() {
        last = Some(Items::take(start, &mut lines)?);
        frames += 1;
    }
    last.ok_or("the file is empty")?.read(frames)
}

impl<'a> Items<'a> {
    fn take(start: Line<'a>, lines: &mut impl Iterator<Item = Line<'a>>) -> Result<Self, String> {
        let cut_short = || start.blame("the file ends before this frame's atoms");
        let (mut item, mut count, mut bounds) = (start, None, None);
        loop {
            let mut next = || lines.next().ok_or_else(cut_short);
            match item.words()[..] {
                ["ITEM:", "TIMESTEP" | "TIME"] => _ = next()?,
                ["ITEM:", "UNITS"] => next().and_then(|at| require_reduced_units(at, at.text))?,
                ["ITEM:", "NUMBER", "OF", "ATOMS"] => count = Some(next()?),
                ["ITEM:", "BOX", "BOUNDS", ..] => {
                    bounds = Some((item, [next()?, next()?, next()?]));
                }
                ["ITEM:", "ATOMS", ..] => break,
                ["ITEM:", ..] => return Err(item.expected("an item of a dump of atoms")),
                _ => return Err(item.expected("`ITEM:` (is the atom count too low?)")),
            }
            item = next()?;
        }
        let missing = |name: &str| item.blame(&format!("no `ITEM: {name}` comes before the atoms"));
        let count = count.ok_or_else(|| missing("NUMBER OF ATOMS"))?;
        let (boundaries, bounds) = bounds.ok_or_else(|| missing("BOX BOUNDS"))?;
        let rows = count.take_atoms(count.count()?, lines)?;
        if let Some(early) = rows.iter().find(|row| row.text.starts_with("ITEM:")) {
            let promise = count.promise(rows.len() as u64);
            return Err(early.blame(&format!("the atoms end too soon; {promise}")));
        }
        Ok(Self {
            start,
            boundaries,
            bounds,
            heading: item,
            rows,
        })
    }

    fn read(&self, frames: usize) -> Result<Frame, String> {
        let extents = [self.extent(0)?, self.extent(1)?, self.extent(2)?];
        let (columns, are_scaled) = self.columns()?;
        let mut atoms = columns.read(self.heading, &self.rows)?;
        for atom in &mut atoms {
            for axis in (0..3).filter(|&axis| are_scaled[axis]) {
                let (low, side) = extents[axis];
                atom.position[axis] = low + atom.position[axis] * side;
                if !atom.position[axis].is_finite() {
                    return Err(format!("line {}: the position is too large", atom.line));
                }
            }
        }
        sort_by_unique_id(&mut atoms)?;
        let mut remarks = Vec::from_iter(remark_on_frames(frames, self.start));
        if columns.velocity.is_none() {
            remarks
                .push((self.heading).blame("there is no `vx vy vz`, so the atoms start at rest"));
        }
        Ok(Frame {
            space: PeriodicBox {
                sides: extents.map(|(_, side)| side),
            },
            atoms,
            remarks,
        })
    }

    /// The low end and the length of the box.
    fn extent(&self, axis: usize) -> Result<(f64, f64), String> {
        let (words, line) = (self.boundaries.words(), self.bounds[axis]);
        let (shape, flags) = match &words[3..] {
            ["xy", "xz", "yz", flags @ ..] => ("tilts", flags),
            ["abc", "origin", flags @ ..] => ("edges", flags),
            flags => ("bounds", flags),
        };
        match flags {
            ["pp", "pp", "pp"] => {}
            [_, _, _] => return Err(self.boundaries.blame(NOT_PERIODIC)),
            _ => {
                return Err(self
                    .boundaries
                    .expected("the boundaries `pp pp pp` at the end"));
            }
        }
        match (shape, &line.words()[..]) {
            ("bounds", &[low, high]) => extent(line, low, high),
            ("tilts", &[low, high, tilt]) => refuse_tilt(line, tilt).and(extent(line, low, high)),
            ("edges", &[x, y, z, low]) => Ok((
                line.value(low, finite_number)?,
                edge_length(line, axis, [x, y, z])?,
            )),
            _ => Err(line.expected(&format!(
                "the box along one axis (see line {})",
                self.boundaries.number
            ))),
        }
    }

    /// Also says for each axis whether its coordinate is a fraction of the box.
    fn columns(&self) -> Result<(Columns, [bool; 3]), String> {
        let names = &self.heading.words()[2..];
        let find = |name: &str| names.iter().position(|it| it.eq_ignore_ascii_case(name));
        // Unwrapped coordinates differ from the others by whole boxes, which does not matter.
        let coordinate = |axis: &str| {
            [("", false), ("u", false), ("s", true), ("su", true)]
                .into_iter()
                .find_map(|(end, is_scaled)| Some((find(&format!("{axis}{end}"))?, is_scaled)))
                .ok_or_else(|| {
                    let wanted = format!("a column `{axis}`, `{axis}s`, `{axis}u` or `{axis}su`");
                    self.heading.expected(&wanted)
                })
        };
        let position = [coordinate("x")?, coordinate("y")?, coordinate("z")?];
        let velocity = match ["vx", "vy", "vz"].map(find) {
            [Some(x), Some(y), Some(z)] => Some([x, y, z]),
            [None, None, None] => None,
            _ => return Err(self.heading.expected("all of `vx vy vz`, or none")),
        };
        let species = ["type", "typelabel", "element"];
        let columns = Columns {
            width: names.len(),
            id: find("id"),
            species: species.into_iter().filter_map(find).collect(),
            position: position.map(|(column, _)| column),
            velocity,
            mass: find("mass"),
            charge: find("q"),
        };
        Ok((columns, position.map(|(_, is_scaled)| is_scaled)))
    }
}
