//! The header and the rows of a CSV file, as people save them.

use super::flaw::{Flaw, listed};
use super::header::Header;
use super::row::{Wanted, trimmed};
use csv::StringRecord;
use std::cmp::Reverse;

const DELIMITERS: [u8; 4] = *b",;\t|";
const MOST_LINES_TO_HEADER: usize = 100;
/// Without this bound, each title line with an open quote would be read to the end of the file.
const MOST_HEADER_BYTES: usize = 1 << 20;

/// A flaw, and the offset of its line if it has one.
pub(super) type Located = (Option<usize>, Flaw);

pub(super) struct CsvRows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    pub(super) delimiter: u8,
    has_quotes: bool,
    pub(super) header: Header,
    pub(super) header_offset: usize,
    pub(super) record: StringRecord,
}

impl<'a> CsvRows<'a> {
    pub(super) fn new(text: &'a str, wanted: &Wanted) -> Result<Self, Located> {
        let (header_offset, delimiter) = find_header(text, wanted)?;
        let mut rows = Self {
            text,
            reader: reader(&text.as_bytes()[header_offset..], delimiter),
            delimiter,
            has_quotes: text[header_offset..].contains('"'),
            header: Header(Vec::new()),
            header_offset,
            record: StringRecord::new(),
        };
        rows.next_record()?;
        rows.header = header_of(&rows.record);
        Ok(rows)
    }

    /// Fills `record` with the next row that has data, and returns its offset.
    #[inline]
    pub(super) fn next_row(&mut self) -> Result<Option<usize>, Located> {
        while let Some(offset) = self.next_record()? {
            if self.record.iter().all(|field| trimmed(field).is_empty()) || self.is_header_again() {
                continue;
            }
            if self.record.len() != self.header.0.len() {
                return Err((Some(offset), self.wrong_width()));
            }
            return Ok(Some(offset));
        }
        Ok(None)
    }

    #[inline]
    fn next_record(&mut self) -> Result<Option<usize>, Located> {
        let mut start = self.offset();
        match self.reader.read_record(&mut self.record) {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(error) => return Err((Some(start), Flaw::new(error.to_string()))),
        }
        // The reader counts empty lines, and the LF of a CRLF, with the record that follows.
        while let Some(b'\r' | b'\n') = self.text.as_bytes().get(start) {
            start += 1;
        }
        if self.has_quotes {
            (self.check_quotes(&self.text[start..self.offset()]))
                .map_err(|flaw| (Some(start), flaw))?;
        }
        Ok(Some(start))
    }

    #[inline]
    fn offset(&self) -> usize {
        self.header_offset + self.reader.position().byte() as usize
    }

    /// Files that were joined repeat their header. With one column, that could as well be a value.
    #[inline]
    fn is_header_again(&self) -> bool {
        // The last name rules out nearly every row, at less cost than the walk.
        let last = self.record.len() - 1;
        last > 0
            && (self.header.0.get(last)).is_some_and(|name| name == trimmed(&self.record[last]))
            && (self.record.iter().map(column_name)).eq(self.header.0.iter().map(String::as_str))
    }

    /// The `csv` crate accepts any quotes. One that is never closed would swallow the rest of the file unnoticed.
    fn check_quotes(&self, mut rest: &str) -> Result<(), Flaw> {
        let delimiter = char::from(self.delimiter);
        for (column, field) in self.record.iter().enumerate() {
            let refuse = |reason: &str| {
                Err(Flaw::new(reason).at(self.header.0.get(column).map_or("", String::as_str)))
            };
            if !rest.starts_with('"') {
                if trimmed(field).starts_with('"') {
                    return refuse("there is a space before the opening quote; remove it");
                }
                rest = rest.get(field.len() + 1..).unwrap_or_default();
                continue;
            }
            // A doubled quote is as good as two quoted stretches side by side.
            while let Some(inside) = rest.strip_prefix('"') {
                let Some(end) = inside.bytes().position(|byte| byte == b'"') else {
                    return refuse("a quote opens here, and is never closed");
                };
                rest = &inside[end + 1..];
            }
            rest = rest.trim_start_matches(|it: char| it != delimiter && it.is_whitespace());
            if !rest.is_empty() && !rest.starts_with(delimiter) {
                return refuse(
                    "text follows the closing quote; close the quote at the end of the value, and \
                     write a quote inside it as `\"\"`",
                );
            }
            rest = rest.get(1..).unwrap_or_default();
        }
        Ok(())
    }

    #[cold]
    fn wrong_width(&self) -> Flaw {
        let (found, expected) = (self.record.len(), self.header.0.len());
        let advice = match self.delimiter {
            _ if found < expected => "if it is no row of the table, remove it",
            b',' => "a value with a comma, such as a decimal comma, must be in quotes",
            _ => "a value with the separator in it must be in quotes",
        };
        let fields = if found == 1 { "field" } else { "fields" };
        Flaw::new(format!(
            "it has {found} {fields}, but the header has {expected}; {advice}"
        ))
    }
}

fn reader(bytes: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes)
}

#[inline]
fn column_name(field: &str) -> &str {
    trimmed(field.trim_start_matches('\u{feff}'))
}

fn header_of(record: &StringRecord) -> Header {
    Header(
        record
            .iter()
            .map(|field| column_name(field).to_owned())
            .collect(),
    )
}

/// One way to read one of the first lines.
struct Candidate {
    offset: usize,
    delimiter: u8,
    header: Header,
    /// How many of the wanted columns it has.
    found: usize,
}

impl Candidate {
    fn width(&self) -> usize {
        self.header.0.iter().filter(|name| !name.is_empty()).count()
    }
}

/// The header is the first line that has the most of the wanted columns. Returns its offset and delimiter.
fn find_header(text: &str, wanted: &Wanted) -> Result<(usize, u8), Located> {
    let mut lines = Vec::new();
    for (offset, line) in first_lines(text) {
        if line.contains('\0') {
            let reason = "it is not UTF-8 text; unpack it, or save it as CSV in UTF-8";
            return Err((None, Flaw::new(reason)));
        }
        let best = best_reading(text, offset, line, wanted);
        let is_complete = best.found == wanted.names.len();
        lines.push(best);
        if is_complete {
            break;
        }
    }
    let Some(best) = lines.iter().min_by_key(|line| Reverse(line.found)) else {
        return Err((None, Flaw::new("it is empty, and has not even a header")));
    };
    if best.found == 0 && !wanted.names.is_empty() {
        let likeliest = (lines.iter().find(|line| line.width() > 1)).unwrap_or(best);
        let reason = format!(
            "there is no header with the columns {}, separated by commas, semicolons or tabs; this \
             line has {}",
            listed(&wanted.names),
            listed(&likeliest.header.0)
        );
        return Err((Some(likeliest.offset), Flaw::new(reason)));
    }
    // Rows that were taken for a title would be lost.
    let mut like_rows = lines.iter().filter(|line| {
        line.offset < best.offset
            && line.delimiter == best.delimiter
            && line.width() > (best.width() / 2).max(1)
            && !text[line.offset..].starts_with('#')
    });
    if let (Some(first), Some(_)) = (like_rows.next(), like_rows.next()) {
        let reason = "it looks like part of a table, but is above the header; remove such lines, \
                      or put `#` before them";
        return Err((Some(first.offset), Flaw::new(reason)));
    }
    Ok((best.offset, best.delimiter))
}

/// Those that are not blank, with their offsets.
fn first_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_filler = |it: char| it.is_whitespace() || matches!(it, ',' | ';' | '|' | '"');
    let mut end = 0;
    (text.split_inclusive(['\n', '\r']))
        .map(move |line| {
            end += line.len();
            let line = line.trim_start_matches('\u{feff}');
            (end - line.len(), line)
        })
        .filter(move |(_, line)| !line.chars().all(is_filler))
        .take(MOST_LINES_TO_HEADER)
}

fn best_reading(text: &str, offset: usize, line: &str, wanted: &Wanted) -> Candidate {
    let start = &text[offset..text.floor_char_boundary(offset + MOST_HEADER_BYTES)];
    let read = |delimiter: u8| {
        let record = reader(start.as_bytes(), delimiter).into_records().next();
        let header = header_of(&record.and_then(Result::ok).unwrap_or_default());
        Candidate {
            offset,
            delimiter,
            found: wanted.names.iter().filter(|name| header.has(name)).count(),
            header,
        }
    };
    // A name in quotes may go on in the next line, and the first delimiter with it.
    let may_have = |delimiter: &u8| line.contains(['"', char::from(*delimiter)]);
    (DELIMITERS.into_iter().filter(may_have).map(read))
        .min_by_key(|candidate| Reverse((candidate.found, candidate.header.0.len())))
        .unwrap_or_else(|| read(b','))
}
