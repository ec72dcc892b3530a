//! What is wrong with a row, before it is known where the row is.

use std::fmt;

/// Your own reason to refuse a row. The error that it becomes names the file and the line too.
#[derive(Debug)]
pub struct Rejection {
    pub(super) column: String,
    pub(super) reason: String,
}

impl Rejection {
    /// Blames the value in `column`.
    pub fn new(column: &str, reason: impl fmt::Display) -> Self {
        Self {
            column: column.to_owned(),
            reason: reason.to_string(),
        }
    }
}

/// It is boxed, so that the results of a row's fields stay small.
#[derive(Debug)]
pub(super) struct Flaw(pub(super) Box<Details>);

#[derive(Debug)]
pub(super) struct Details {
    pub(super) column: Option<String>,
    pub(super) reason: String,
    /// The field for which serde got no value, until the struct that has it words the reason.
    pub(super) missing_field: Option<&'static str>,
    /// Whether the header is to blame, and no row.
    pub(super) is_in_header: bool,
}

impl Flaw {
    #[cold]
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self(Box::new(Details {
            column: None,
            reason: reason.into(),
            missing_field: None,
            is_in_header: false,
        }))
    }

    #[cold]
    pub(super) fn in_header(reason: String) -> Self {
        let mut flaw = Self::new(reason);
        flaw.0.is_in_header = true;
        flaw
    }

    /// The first column to be named stays, since that is the innermost.
    #[cold]
    pub(super) fn at(mut self, column: &str) -> Self {
        if !self.0.is_in_header && !column.is_empty() {
            self.0.column.get_or_insert_with(|| column.to_owned());
        }
        self
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.reason)
    }
}

impl std::error::Error for Flaw {}

impl serde::de::Error for Flaw {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::new(reason.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        let mut flaw = Self::new(format!("`{field}` is missing"));
        flaw.0.missing_field = Some(field);
        flaw
    }
}

/// Text from a file as a message shows it: in backticks, on one line, and not too long.
pub(super) fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    let mut shown = String::from("`");
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MOST_CHARACTERS => return shown + "...`",
            '\\' | '"' | '\'' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + "`"
}

pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST_NAMES: usize = 40;
    let mut names = names.into_iter().map(|name| quoted(name.as_ref()));
    let shown = Vec::from_iter(names.by_ref().take(MOST_NAMES)).join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
