//! NIST's layout: three box lengths, the atom count, then `id x y z` on each line.

use super::frame::{Entry, Frame};
use super::line::{Line, finite_number, positive_number, whole_number};
use crate::space::PeriodicBox;

/// A file comes here when it is like no other format, so a bad first line could have been any of them.
const FIRST_LINE: &str = "three box lengths, or the start of an XYZ file, a LAMMPS data file or a \
                          LAMMPS text dump";

pub fn parse<'a>(
    first: Line<'a>,
    mut lines: impl Iterator<Item = Line<'a>>,
) -> Result<Frame, String> {
    let sides = first.vector(first.fields(FIRST_LINE)?, positive_number)?;
    let second =
        (lines.next()).ok_or_else(|| first.blame("the file ends before the atom count"))?;
    let count = second.count()?;
    let read_atom = |line: Line<'_>| {
        let [id, x, y, z] = line.fields("`id x y z`")?;
        Ok(Entry {
            id: line.value(id, whole_number)?,
            position: line.vector([x, y, z], finite_number)?,
            velocity: [0.0; 3],
            line: line.number,
        })
    };
    let rows = second.take_atoms(count, &mut lines)?;
    let atoms = (rows.into_iter().map(read_atom)).collect::<Result<_, String>>()?;
    if let Some(line) = lines.next() {
        read_atom(line)?;
        return Err(line.blame(&format!("one atom too many; {}", second.promise(count))));
    }
    Ok(Frame {
        space: PeriodicBox { sides },
        atoms,
        remarks: Vec::new(),
    })
}
