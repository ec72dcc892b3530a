//! A LAMMPS data file: a title, a header of counts and bounds, then named sections.

use super::columns::Columns;
use super::frame::{
    Entry, Frame, edge_length, extent, refuse_tilt, require, require_reduced_units,
    require_unit_mass, sort_by_unique_id,
};
use super::line::{Line, finite_number, quote, whole_number};
use crate::space::PeriodicBox;

/// More lines than a header has, if each of its keywords comes once.
pub const LONGEST_HEADER: usize = 50;

/// Whether only a data file has such a line.
pub fn is_telltale(line: Line<'_>) -> bool {
    matches!(
        line.words()[..],
        [_, "atom", "types"] | [_, _, "xlo", "xhi"] | [_, _, _, "avec"]
    )
}

struct Section<'a> {
    name: String,
    heading: Line<'a>,
    rows: Vec<Line<'a>>,
}

impl Section<'_> {
    /// The word that LAMMPS puts in the heading's comment.
    fn style(&self) -> Option<&str> {
        let (_, comment) = self.heading.whole.split_once('#')?;
        comment.split_whitespace().next()
    }
}

pub fn parse<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Frame, String> {
    let (mut header, mut sections) = (Vec::new(), Vec::<Section<'a>>::new());
    for line in lines {
        let words = line.words();
        let starts_with_number = finite_number(words[0]).is_ok();
        if line.number == 1 || (header.is_empty() && !starts_with_number) {
            if let [.., "units", "=", units] = words[..] {
                require_reduced_units(line, units)?;
            }
        } else if !line.text.contains(|c: char| c.is_ascii_digit()) {
            sections.push(section(line, &sections)?);
        } else {
            (sections.last_mut())
                .map_or(&mut header, |section| &mut section.rows)
                .push(line);
        }
    }
    let (count_line, count, space) = read_header(&header)?;
    let find = |name: &str| sections.iter().find(|section| section.name == name);
    for name in ["Atoms", "Velocities"] {
        let found = find(name).map(|section| section.rows.len() as u64);
        let found = found.unwrap_or(if name == "Atoms" { 0 } else { count });
        if found != count {
            let promise = count_line.promise(count);
            return Err(format!("{promise}, but `{name}` has {found} lines"));
        }
    }

    let (mut atoms, mut remarks) = (Vec::new(), Vec::new());
    if let Some(section) = find("Atoms").filter(|_| count > 0) {
        let columns = atom_columns(section)?;
        atoms = columns.read(section.heading, &section.rows)?;
        sort_by_unique_id(&mut atoms)?;
        let atom_type = section.rows[0].words()[columns.species[0]];
        let names = names_of_type(atom_type, find("Atom Type Labels"));
        for section in &sections {
            remarks.extend(check_type(section, &names)?);
        }
    }
    if let Some(section) = find("Velocities") {
        set_velocities(&mut atoms, &section.rows)?;
    }
    Ok(Frame {
        space,
        atoms,
        remarks,
    })
}

fn no_bonds(line: Line<'_>, what: &str) -> String {
    line.blame(&format!(
        "the file has {what}, but the model has only point atoms without bonds"
    ))
}

fn section<'a>(heading: Line<'a>, earlier: &[Section<'a>]) -> Result<Section<'a>, String> {
    let name = heading.words().join(" ");
    match &*name {
        "Atoms" | "Velocities" | "Masses" | "Atom Type Labels" => {}
        "Bonds" | "Angles" | "Dihedrals" | "Impropers" => {
            return Err(no_bonds(heading, &name.to_lowercase()));
        }
        // Those of bonds and the like have nothing to act on.
        _ if name.ends_with(" Coeffs") => {}
        _ => return Err(heading.expected("a section such as `Atoms`, `Velocities` or `Masses`")),
    }
    if let Some(twin) = earlier.iter().find(|section| section.name == name) {
        let line = twin.heading.number;
        return Err(heading.blame(&format!("`{name}` is on line {line} too")));
    }
    Ok(Section {
        name,
        heading,
        rows: Vec::new(),
    })
}

/// The line of the atom count, the count, and the box.
fn read_header<'a>(header: &[Line<'a>]) -> Result<(Line<'a>, u64, PeriodicBox), String> {
    let (mut count, mut sides) = (None, [None; 3]);
    for &line in header {
        match line.words()[..] {
            [atoms, "atoms"] => count = Some((line, line.value(atoms, whole_number)?)),
            [low, high, "xlo", "xhi"] => sides[0] = Some(extent(line, low, high)?.1),
            [low, high, "ylo", "yhi"] => sides[1] = Some(extent(line, low, high)?.1),
            [low, high, "zlo", "zhi"] => sides[2] = Some(extent(line, low, high)?.1),
            [x, y, z, "avec"] => sides[0] = Some(edge_length(line, 0, [x, y, z])?),
            [x, y, z, "bvec"] => sides[1] = Some(edge_length(line, 1, [x, y, z])?),
            [x, y, z, "cvec"] => sides[2] = Some(edge_length(line, 2, [x, y, z])?),
            [xy, xz, yz, "xy", "xz", "yz"] => {
                for tilt in [xy, xz, yz] {
                    refuse_tilt(line, tilt)?;
                }
            }
            [_, _, "types"] | [_, "extra", _, "per", "atom"] | [_, _, _, "abc", "origin"] => {}
            [number, what] if UNSUPPORTED.contains(&what) => {
                if line.value(number, whole_number)? > 0 {
                    return Err(no_bonds(line, what));
                }
            }
            _ => return Err(line.expected("a count such as `30 atoms`, or the bounds of the box")),
        }
    }
    let end = header.last().map_or(1, |line| line.number);
    let missing = |what: &str| format!("line {end}: the header ends without {what}");
    let (line, count) = count.ok_or_else(|| missing("`N atoms` below the title on line 1"))?;
    let side = |axis: usize| {
        sides[axis].ok_or_else(|| missing(["`xlo xhi`", "`ylo yhi`", "`zlo zhi`"][axis]))
    };
    let sides = [side(0)?, side(1)?, side(2)?];
    Ok((line, count, PeriodicBox { sides }))
}

/// What a header can count besides atoms.
const UNSUPPORTED: [&str; 8] = [
    "bonds",
    "angles",
    "dihedrals",
    "impropers",
    "ellipsoids",
    "lines",
    "triangles",
    "bodies",
];

/// The section has at least one row.
fn atom_columns(section: &Section<'_>) -> Result<Columns, String> {
    let found = section.rows[0].words().len();
    let (atom_type, charge, x) = match section.style().map(family) {
        Some("atomic") => (1, None, 2),
        Some("charge") => (1, Some(2), 3),
        Some("bond" | "angle" | "molecular") => (2, None, 3),
        Some("full") => (2, Some(3), 4),
        None if found == 5 || found == 8 => (1, None, 2),
        _ => {
            return Err(section.heading.blame(
                "the columns are unknown; name their style, as in `Atoms # atomic`: atomic, charge, \
                 bond, angle, molecular or full",
            ));
        }
    };
    // Three image flags may follow. They count whole boxes, which does not matter, but a fraction there
    // shows that the columns are others.
    let width = if found == x + 6 { found } else { x + 3 };
    for row in section.rows.iter().filter(|_| width > x + 3) {
        let mut flags = row.text.split_whitespace().skip(x + 3);
        if let Some(flag) = flags.find(|flag| flag.parse::<i64>().is_err()) {
            return Err(row.blame(&format!("the image flag {} is not whole", quote(flag))));
        }
    }
    Ok(Columns {
        width,
        id: Some(0),
        species: vec![atom_type],
        position: [x, x + 1, x + 2],
        charge,
        ..Columns::default()
    })
}

/// A style without the ending that names an accelerator.
fn family(style: &str) -> &str {
    let endings = ["/kk", "/omp", "/opt", "/gpu", "/intel"];
    let stem = endings.iter().find_map(|end| style.strip_suffix(end));
    stem.unwrap_or(style)
}

/// A type goes by its number or by its label.
fn names_of_type<'a>(name: &'a str, labels: Option<&Section<'a>>) -> Vec<&'a str> {
    let rows = labels.into_iter().flat_map(|section| &section.rows);
    let names = rows.map(Line::words).find(|names| names.contains(&name));
    names.unwrap_or_else(|| vec![name])
}

/// Checks what `section` says of the atoms' type, which has these `names`. It may return a remark.
fn check_type(section: &Section<'_>, names: &[&str]) -> Result<Option<String>, String> {
    let types_in_a_row = match &*section.name {
        "Masses" | "Pair Coeffs" => 1,
        "PairIJ Coeffs" => 2,
        _ => return Ok(None),
    };
    let is_masses = section.name == "Masses";
    if let Some(style) = section.style().filter(|_| !is_masses)
        && family(style) != "lj/cut"
    {
        return Err(section.heading.blame(&format!(
            "the pair style is {}, but the model has `lj/cut`",
            quote(style)
        )));
    }
    let mut remark = None;
    for &row in &section.rows {
        let words = row.words();
        let (types, values) = words.split_at(types_in_a_row.min(words.len()));
        match values {
            _ if !types.iter().all(|name| names.contains(name)) => {}
            [mass] if is_masses => require_unit_mass(row, mass)?,
            _ if is_masses => return Err(row.expected("`type mass`")),
            [epsilon, sigma, cutoff @ ..] if cutoff.len() <= 1 => {
                for value in [epsilon, sigma] {
                    require(row, value, 1.0, || {
                        "epsilon and sigma must be 1; convert to reduced units".to_owned()
                    })?;
                }
                remark = (cutoff.first())
                    .map(|cutoff| row.blame(&format!("for this cutoff, pass --cutoff {cutoff}")));
            }
            _ => return Err(row.expected("epsilon and sigma after the type")),
        }
    }
    Ok(remark)
}

/// The atoms are in the order of their ids, and there is a row for each.
fn set_velocities(atoms: &mut [Entry], rows: &[Line<'_>]) -> Result<(), String> {
    let mut lines = vec![None; atoms.len()];
    for row in rows {
        let [id, x, y, z] = row.fields("`id vx vy vz`")?;
        let id = row.value(id, whole_number)?;
        let index = (atoms.binary_search_by_key(&id, |atom| atom.id))
            .map_err(|_| row.blame(&format!("`Atoms` has no atom {id}")))?;
        if let Some(line) = lines[index].replace(row.number) {
            return Err(row.blame(&format!("atom {id} has a velocity on line {line} too")));
        }
        atoms[index].velocity = row.vector([x, y, z], finite_number)?;
    }
    Ok(())
}
