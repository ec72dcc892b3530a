//! Lines, their fields and the numbers in them. Every error names its line.

use crate::space::Vector;

type Parser<T> = fn(&str) -> Result<T, String>;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub whole: &'a str,
    /// Without any `#` comment, and the white space around it.
    pub text: &'a str,
    pub number: usize,
}

/// Every line, whatever ends it.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    // A UTF-16 file may end in half a character, where another program has added a line end.
    let text = text.strip_suffix('\u{fffd}').unwrap_or(text);
    let wholes = text.lines().flat_map(|line| line.split('\r'));
    wholes.zip(1..).map(|(whole, number)| {
        // Files that were joined keep their byte-order marks.
        let whole = whole.trim_start_matches('\u{feff}');
        Line {
            whole,
            text: whole.split_once('#').map_or(whole, |(data, _)| data).trim(),
            number,
        }
    })
}

impl<'a> Line<'a> {
    pub fn has_data(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn words(&self) -> Vec<&'a str> {
        self.text.split_whitespace().collect()
    }

    pub fn fields<const N: usize>(&self, expected: &str) -> Result<[&'a str; N], String> {
        self.words().try_into().map_err(|_| self.expected(expected))
    }

    pub fn value<T>(&self, field: &str, parser: Parser<T>) -> Result<T, String> {
        parser(field).map_err(|cause| self.blame(&cause))
    }

    pub fn vector(&self, fields: [&str; 3], parser: Parser<f64>) -> Result<Vector, String> {
        let [x, y, z] = fields.map(|field| self.value(field, parser));
        Ok([x?, y?, z?])
    }

    /// Reads the atom count, which is all that this line has.
    pub fn count(&self) -> Result<u64, String> {
        let [count] = self.fields("the atom count alone")?;
        self.value(count, whole_number)
    }

    pub fn expected(&self, what: &str) -> String {
        self.blame(&format!("expected {what}, found {}", quote(self.text)))
    }

    pub fn blame(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.number)
    }

    /// Takes the `count` atoms that this line has promised.
    pub fn take_atoms(
        &self,
        count: u64,
        lines: impl Iterator<Item = Self>,
    ) -> Result<Vec<Self>, String> {
        let most = usize::try_from(count).unwrap_or(usize::MAX);
        let atoms = Vec::from_iter(lines.filter(Self::has_data).take(most));
        if atoms.len() < most {
            let (promise, found) = (self.promise(count), atoms.len());
            return Err(format!("{promise}, but the file ends after {found}"));
        }
        Ok(atoms)
    }

    pub fn promise(&self, count: u64) -> String {
        format!("line {} gives an atom count of {count}", self.number)
    }
}

pub fn whole_number(field: &str) -> Result<u64, String> {
    (field.parse()).map_err(|_| format!("{} is not a whole number of 0 or more", quote(field)))
}

/// Fortran writes `1.5D+00` for `1.5E+00`.
pub fn finite_number(field: &str) -> Result<f64, String> {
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
pub fn quote(text: &str) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(100).collect();
    let more = characters.next().map_or("", |_| "...");
    format!("{start:?}{more}")
}
