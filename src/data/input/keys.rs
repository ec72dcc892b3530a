//! Keys: a column of them as it is read, and the index of a table's own.

use super::flaw::Flaw;
use super::header::Header;
use super::numbers::{looks_rounded, rounded};
use super::row::{Row, Sink, Wanted};
use super::value::Value;
use hashbrown::hash_table::{Entry, HashTable};
use rustc_hash::FxBuildHasher;
use std::fmt::Write;
use std::hash::BuildHasher;

const FORMULA_ERRORS: [&str; 6] = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// Texts side by side, since an allocation for each would take longer than reading it.
#[derive(Default)]
pub(super) struct KeyList {
    text: String,
    ends: Vec<usize>,
}

impl KeyList {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[row]]
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline]
    fn push(&mut self, key: &str) {
        self.text.push_str(key);
        self.ends.push(self.text.len());
    }

    fn push_integer(&mut self, key: i128) {
        write!(self.text, "{key}").expect("a string takes any text");
        self.ends.push(self.text.len());
    }
}

/// A table's keys in the order of its rows, and the way back. Nothing depends on the order of the hash table.
#[derive(Default)]
pub(super) struct KeyIndex {
    pub(super) keys: KeyList,
    rows: HashTable<u32>,
}

#[inline]
fn hash(key: &str) -> u64 {
    FxBuildHasher.hash_one(key)
}

impl KeyIndex {
    /// The error has a key that occurs twice, and its first two rows.
    pub(super) fn of(keys: KeyList) -> Result<Self, (String, [usize; 2])> {
        let mut rows = HashTable::with_capacity(keys.len());
        for (row, key) in keys.iter().enumerate() {
            match entry(&mut rows, &keys, key) {
                Entry::Occupied(first) => return Err((key.into(), [*first.get() as usize, row])),
                Entry::Vacant(place) => _ = place.insert(row as u32),
            }
        }
        Ok(Self { keys, rows })
    }

    #[inline]
    pub(super) fn find(&self, key: &str) -> Option<u32> {
        (self
            .rows
            .find(hash(key), |&row| self.keys.get(row as usize) == key))
        .copied()
    }

    #[inline]
    pub(super) fn find_or_add(&mut self, key: &str) -> u32 {
        match entry(&mut self.rows, &self.keys, key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let row = self.keys.len() as u32;
                place.insert(row);
                self.keys.push(key);
                row
            }
        }
    }
}

#[inline]
fn entry<'t>(rows: &'t mut HashTable<u32>, keys: &KeyList, key: &str) -> Entry<'t, u32> {
    let key_of = |&row: &u32| keys.get(row as usize);
    rows.entry(hash(key), |row| key_of(row) == key, |row| hash(key_of(row)))
}

/// Reads one column as keys. An integer is kept as its plain digits, and no key as an empty one.
pub(super) struct KeyColumn {
    pub(super) name: String,
    /// As the latest file spells it.
    pub(super) spelling: String,
    pub(super) is_optional: bool,
    pub(super) is_foreign: bool,
    pub(super) has_integers: bool,
    pub(super) keys: KeyList,
    position: usize,
}

impl KeyColumn {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            spelling: name.to_owned(),
            is_optional: false,
            is_foreign: false,
            has_integers: false,
            keys: KeyList::default(),
            position: 0,
        }
    }

    #[inline]
    fn push(&mut self, value: Value<'_>, row: &Row<'_>) -> Result<(), Flaw> {
        let is_plain = |text: &str| {
            (1..30).contains(&text.len())
                && !text.starts_with('0')
                && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        match value {
            Value::Empty | Value::Text("") => return self.push_none(value),
            Value::Text(text) if self.has_integers && is_plain(text) => self.keys.push(text),
            Value::Text(text) if !self.has_integers => {
                if self.is_foreign && row.file.missing.is_none() && value.gap_bit() != 0 {
                    return Err(Flaw::new(format!(
                        "`{text}` could be a key, or mean that there is none; leave the field empty, or \
                         say which with `missing`"
                    )));
                }
                // Different keys would have become one.
                if looks_rounded(text) {
                    return Err(rounded(text));
                }
                if FORMULA_ERRORS.contains(&text) {
                    return Err(value.is_not("a key, but the error of a spreadsheet's formula"));
                }
                self.keys.push(text);
            }
            _ if row.file.missing.is_none() && value.gap_bit() != 0 => {
                return self.push_none(value);
            }
            _ => self
                .keys
                .push_integer(value.integer(row.file.has_decimal_comma)?),
        }
        Ok(())
    }

    fn push_none(&mut self, value: Value<'_>) -> Result<(), Flaw> {
        if !self.is_optional {
            return Err(value.is_not("a key"));
        }
        self.keys.push("");
        Ok(())
    }
}

impl Sink for KeyColumn {
    fn want(&self, wanted: &mut Wanted) {
        wanted.names.push(self.name.clone());
    }

    fn begin(&mut self, header: &Header) -> Result<(), Flaw> {
        self.position = header.find(&self.name)?;
        self.spelling.clone_from(&header.0[self.position]);
        Ok(())
    }

    #[inline]
    fn take(&mut self, row: &Row<'_>) -> Result<(), Flaw> {
        (self.push(row.value(self.position), row)).map_err(|flaw| flaw.at(&self.spelling))
    }
}
