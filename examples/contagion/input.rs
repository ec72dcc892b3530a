//! Reading an edge list: two ids on each line, and perhaps a header and further columns.

use crate::header::{has_digit, is_header, named_columns};
use crate::line::{Field, Line, Separator, is_number, plain_separator};
use crate::support::read_text;
use crate::{slips, units};
use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

/// Nodes are numbered in the order that the file first names them.
pub struct EdgeList {
    pub nodes: usize,
    pub edges: Vec<[usize; 2]>,
    pub first_case: usize,
    pub warnings: Vec<String>,
}

/// An error names the file and, if it can, the line. `has_header` is the user's word, if any.
pub fn read(path: &Path, first_case: &str, has_header: Option<bool>) -> Result<EdgeList, String> {
    let name = path.display();
    let (text, has_bad_bytes) = read_text(path)?;
    // Two ids could differ only in the bytes that were lost.
    if has_bad_bytes {
        return Err(format!(
            "{name} is not UTF-8 text; unpack it, or save it as UTF-8"
        ));
    }
    parse(&text, first_case.trim(), has_header).map_err(|cause| format!("{name}: {cause}"))
}

fn parse(text: &str, first_case: &str, has_header: Option<bool>) -> Result<EdgeList, String> {
    let lines = (text
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r')))
    .map(|line| line.trim_start_matches('\u{feff}'))
    .zip(1..)
    .map(|(text, number)| Line { text, number });
    let mut lines = Vec::from_iter(lines.filter(|line| line.has_data()));
    let units = units::remove(&mut lines, first_case, has_header);
    let rows = Table::of(&lines)?.rows(first_case, has_header)?;
    if rows.is_empty() {
        return Err(NO_EDGES.into());
    }
    let (mut numbers, mut ids, mut edges) = (HashMap::new(), Vec::new(), Vec::new());
    for (line, ends) in &rows {
        edges.push(ends.each_ref().map(|id| {
            *numbers.entry(&**id).or_insert_with(|| {
                ids.push((&**id, line.number));
                ids.len() - 1
            })
        }));
    }
    let first_case = *numbers.get(first_case).ok_or_else(|| {
        let (line, [id, _]) = &rows[0];
        format!(
            "the first case, `{first_case}`, is in no edge; give an id of the file, such as `{id}` on line {}",
            line.number
        )
    })?;
    Ok(EdgeList {
        nodes: numbers.len(),
        edges,
        first_case,
        warnings: units.into_iter().chain(slips::find(&ids)).collect(),
    })
}

const NO_EDGES: &str = "it has no edges";

/// A line and its two ids.
type Row<'a> = (Line<'a>, [Cow<'a, str>; 2]);

/// The lines that have data, of which there is at least one.
struct Table<'l, 'a> {
    lines: &'l [Line<'a>],
    /// Each separator that some line plainly uses, with the first such line.
    separators: Vec<(Separator, Line<'a>)>,
    could_all_be_spaced: bool,
}

impl<'l, 'a> Table<'l, 'a> {
    fn of(lines: &'l [Line<'a>]) -> Result<Self, String> {
        let (mut separators, mut could_all_be_spaced) = (Vec::new(), true);
        for &line in lines {
            if line.text.contains('\0') {
                return Err(line.blame("is not UTF-8 text; save the file as UTF-8"));
            }
            let fields = line.fields(None)?;
            could_all_be_spaced &= could_be_spaced(&fields);
            let separator = plain_separator(&fields);
            let is_new = |new: &Separator| separators.iter().all(|(known, _)| known != new);
            separators.extend(separator.filter(is_new).map(|new| (new, line)));
        }
        match lines {
            [] => Err(NO_EDGES.into()),
            _ => Ok(Self {
                lines,
                separators,
                could_all_be_spaced,
            }),
        }
    }

    /// A line that can be cut in several ways, such as `Ann Lee,Bob`, is cut as the others are.
    fn fields(&self, line: Line<'a>) -> Result<Vec<Field<'a>>, String> {
        let fields = line.fields(None)?;
        if fields.len() < 2 || plain_separator(&fields).is_some() {
            return Ok(fields);
        }
        let separator = match self.separators[..] {
            [] if !self.could_all_be_spaced => fields.iter().filter_map(|field| field.end).max(),
            [(only, _)] if only != Separator::Space || could_be_spaced(&fields) => Some(only),
            _ => None,
        };
        if separator.is_some() {
            return line.fields(separator);
        }
        let advice = match self.separators[..] {
            [] => "begin the file with a header such as `from,to` or `from to`".to_owned(),
            [(_, other)] => format!("use the separator of line {}", other.number),
            [(_, a), (_, b), ..] => format!(
                "use one separator (lines {} and {} differ)",
                a.number, b.number
            ),
        };
        Err(line.blame(&format!(
            "has several kinds of separator, so its ids are unclear; put them in quotes, or {advice}"
        )))
    }

    fn rows(&self, first_case: &str, has_header: Option<bool>) -> Result<Vec<Row<'a>>, String> {
        let (top, first) = (self.lines[0], self.fields(self.lines[0])?);
        if first.len() < 2 && has_header != Some(true) {
            return Err(top.blame(NEEDS_TWO));
        }
        // Files that were joined repeat their header.
        let later = self.lines[1..]
            .iter()
            .copied()
            .filter(|line| line.text.trim() != top.text.trim());
        if has_header != Some(false)
            && let Some(separator) = first.iter().filter_map(|field| field.end).max()
            && let Some(columns) = named_columns(&top.fields(Some(separator))?)
            && columns != [0, 1]
            && (has_header.is_some() || !first.iter().any(|field| is_number(&field.text)))
        {
            return later
                .map(|line| row(line, line.fields(Some(separator))?, columns))
                .collect();
        }
        let read = |line: Line<'a>| {
            let fields = self.fields(line)?;
            // Tabs may only line the columns up, but not if the line is short of a column.
            let has_empty_cell = line
                .text
                .split('\t')
                .take(2)
                .any(|cell| cell.trim().is_empty());
            if has_empty_cell && fields.len() < first.len() {
                return Err(line.blame(NEEDS_TWO));
            }
            row(line, fields, [0, 1])
        };
        let mut rows = later.clone().map(read).collect::<Result<Vec<_>, _>>()?;
        let second = later
            .clone()
            .next()
            .map(|line| self.fields(line))
            .transpose()?;
        self.refuse_late_header(&rows)?;
        let ids = rows.iter().flat_map(|(_, ids)| ids).map(|id| &**id);
        let guess = || is_header(&first, &second.unwrap_or_default(), ids, first_case);
        let unclear = "could be a header or an edge; add `--header yes` or `--header no`";
        if !has_header
            .or_else(guess)
            .ok_or_else(|| top.blame(unclear))?
        {
            rows.insert(0, read(top)?);
        }
        Ok(rows)
    }

    /// Under a title, a header would count as an edge, and so might the title.
    fn refuse_late_header(&self, rows: &[Row<'a>]) -> Result<(), String> {
        const MOST_TITLE_LINES: usize = 10;
        for (line, ends) in rows.iter().take(MOST_TITLE_LINES) {
            let uses = || {
                rows.iter()
                    .filter(|(_, ids)| ids.iter().any(|id| ends.contains(id)))
            };
            if named_columns(&self.fields(*line)?).is_some()
                && ends.iter().all(|end| !has_digit(end))
                && uses().count() == 1
            {
                return Err(line.blame(
                    "looks like a header, but is not the first line; put `#` before any title, \
                     or before this line",
                ));
            }
        }
        Ok(())
    }
}

/// Whether spaces end both of the first two fields.
fn could_be_spaced(fields: &[Field<'_>]) -> bool {
    (fields.iter().take(2)).all(|field| field.end == Some(Separator::Space))
}

const NEEDS_TWO: &str = "does not have two ids; if it is no edge, put `#` before it";

fn row<'a>(
    line: Line<'a>,
    mut fields: Vec<Field<'a>>,
    columns: [usize; 2],
) -> Result<Row<'a>, String> {
    let take = |column: usize| {
        fields
            .get_mut(column)
            .map(|field| std::mem::take(&mut field.text))
    };
    match columns.map(take) {
        [Some(a), Some(b)] if !a.is_empty() && !b.is_empty() => Ok((line, [a, b])),
        _ => Err(line.blame(NEEDS_TWO)),
    }
}
