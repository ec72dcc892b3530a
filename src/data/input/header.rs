//! Finding the columns that a field's name stands for.

use super::flaw::{Flaw, listed, quoted};

/// The names of a file's columns, as it spells them.
pub(super) struct Header(pub(super) Vec<String>);

/// Some columns, each with the part of its name that no field has matched yet.
pub(super) type Rests = Vec<(usize, String)>;

impl Header {
    pub(super) fn all(&self) -> Rests {
        self.0.iter().cloned().enumerate().collect()
    }

    /// The one column that has this name.
    pub(super) fn find(&self, name: &str) -> Result<usize, Flaw> {
        let letters = letters(name);
        let alike =
            (0..self.0.len()).filter(|&column| self::letters(&self.0[column]).eq(letters.clone()));
        self.only(name, &Vec::from_iter(alike))
    }

    /// Refuses anything but one column for the field `name`.
    pub(super) fn only(&self, name: &str, columns: &[usize]) -> Result<usize, Flaw> {
        match columns {
            [] => Err(self.lacks(name)),
            [column] => Ok(*column),
            _ => Err(Flaw::in_header(format!(
                "the columns {} could each be {}; rename or remove all but one",
                listed(columns.iter().map(|&column| &self.0[column])),
                quoted(name)
            ))),
        }
    }

    pub(super) fn lacks(&self, name: &str) -> Flaw {
        Flaw::in_header(format!(
            "there is no column {}; the file has {}",
            quoted(name),
            listed(&self.0)
        ))
    }

    /// Whether it has the column `name`, or columns such as `name.x`.
    pub(super) fn has(&self, name: &str) -> bool {
        (self.0.iter()).any(|column| after_loosely(column, name).is_some())
    }
}

/// What counts in a name.
fn letters(name: &str) -> impl Iterator<Item = char> + Clone {
    (name.chars().filter(|&letter| counts(letter))).flat_map(char::to_lowercase)
}

fn counts(letter: char) -> bool {
    !letter.is_whitespace() && !matches!(letter, '_' | '-' | '.' | '\u{feff}' | '\u{200b}')
}

/// What follows `field` and a dot in `name`, which is nothing if it is the whole name.
pub(super) fn after<'n>(name: &'n str, field: &str) -> Option<&'n str> {
    match name.strip_prefix(field)? {
        "" => Some(""),
        rest => rest.strip_prefix('.'),
    }
}

/// As [`after`], but only the [`letters`] count.
pub(super) fn after_loosely<'n>(name: &'n str, field: &str) -> Option<&'n str> {
    let mut wanted = letters(field).peekable();
    for (position, letter) in name.char_indices() {
        if letter == '.' && wanted.peek().is_none() {
            return Some(&name[position + 1..]);
        }
        if counts(letter) && !letter.to_lowercase().all(|it| wanted.next() == Some(it)) {
            return None;
        }
    }
    wanted.peek().is_none().then_some("")
}

/// Gives each column to the field that its name begins with. An exact spelling goes before a loose one, so that
/// fields `r` and `R` can be told apart, and a whole name before a part of one.
pub(super) fn share_out(columns: &Rests, fields: &[&str]) -> Vec<Rests> {
    let mut shares = vec![Rests::new(); fields.len()];
    for (column, name) in columns {
        let best = |after: for<'n> fn(&'n str, &str) -> Option<&'n str>| {
            (fields.iter().enumerate())
                .filter_map(|(position, field)| Some((position, after(name, field)?)))
                .min_by_key(|(_, rest)| rest.len())
        };
        if let Some((position, rest)) = best(after).or_else(|| best(after_loosely)) {
            shares[position].push((*column, rest.to_owned()));
        }
    }
    shares
}
