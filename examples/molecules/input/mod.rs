//! Reading a configuration: three box lengths, the atom count, then `id x y z` on each line.

use crate::atom::{Atom, Sample};
use crate::space::{PeriodicBox, Vector};
use std::path::Path;

/// The atoms of a file, at rest. An error names the file and, if it can, the line.
pub fn read(path: &Path) -> Result<Sample, String> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    parse(&decode(&bytes)).map_err(|cause| format!("{name}: {cause}"))
}

/// UTF-8, or the UTF-16 that PowerShell writes, with every kind of line end as `\n`.
fn decode(bytes: &[u8]) -> String {
    let from_utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => from_utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => from_utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = text.trim_start_matches('\u{feff}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn parse(text: &str) -> Result<Sample, String> {
    let mut lines = (text.lines().zip(1..))
        .map(|(text, number)| Line::new(text, number))
        .filter(|line| !line.text.is_empty());
    let first = lines.next().ok_or("the file is empty")?;
    let space = PeriodicBox {
        sides: first.vector(first.fields("three box lengths")?, positive_number)?,
    };
    let second = lines.next().ok_or("the file ends before the atom count")?;
    let [count] = second.fields("the atom count alone")?;
    let count = second.value(count, whole_number)?;

    let promise = format!("line {} gives an atom count of {count}", second.number);
    let mut atoms = Vec::new();
    for line in lines {
        let [id, x, y, z] = line.fields("`id x y z`")?;
        if atoms.len() as u64 == count {
            return Err(line.blame(&format!("one atom too many; {promise}")));
        }
        let id = line.value(id, whole_number)?;
        let position = space.wrap(line.vector([x, y, z], finite_number)?);
        atoms.push(Atom::new(id, position, [0.0; 3]));
    }
    if (atoms.len() as u64) < count {
        let found = atoms.len();
        return Err(format!("{promise}, but the file ends after {found}"));
    }
    Ok(Sample { space, atoms })
}

type Parser<T> = fn(&str) -> Result<T, String>;

/// A line without its comment.
struct Line<'a> {
    text: &'a str,
    number: usize,
}

impl<'a> Line<'a> {
    fn new(text: &'a str, number: usize) -> Self {
        let text = text.split_once('#').map_or(text, |(data, _)| data).trim();
        Self { text, number }
    }

    fn fields<const N: usize>(&self, expected: &str) -> Result<[&'a str; N], String> {
        let fields: Vec<&str> = self.text.split_whitespace().collect();
        fields.try_into().map_err(|_| {
            let found = quote(self.text);
            self.blame(&format!("expected {expected}, found {found}"))
        })
    }

    fn value<T>(&self, field: &str, parser: Parser<T>) -> Result<T, String> {
        parser(field).map_err(|cause| self.blame(&cause))
    }

    fn vector(&self, fields: [&str; 3], parser: Parser<f64>) -> Result<Vector, String> {
        let [x, y, z] = fields.map(|field| self.value(field, parser));
        Ok([x?, y?, z?])
    }

    fn blame(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.number)
    }
}

fn whole_number(field: &str) -> Result<u64, String> {
    (field.parse()).map_err(|_| format!("{} is not a whole number of 0 or more", quote(field)))
}

/// Fortran writes `1.5D+00` for `1.5E+00`.
fn finite_number(field: &str) -> Result<f64, String> {
    match field.replace(['D', 'd'], "e").parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => Err(format!("{} is not a finite number", quote(field))),
        Err(_) => Err(format!(
            "{} is not a number such as -1.5 or 2.5E+01",
            quote(field)
        )),
    }
}

pub fn positive_number(field: &str) -> Result<f64, String> {
    match finite_number(field)? {
        number if number > 0.0 => Ok(number),
        _ => Err(format!("{} is not a positive length", quote(field))),
    }
}

/// Short and printable, even if the file is not text.
fn quote(text: &str) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(100).collect();
    let more = characters.next().map_or("", |_| "...");
    format!("{start:?}{more}")
}
