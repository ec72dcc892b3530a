//! Passing over a row of units, such as `-,-,kg`, which a table may have under its header.

use crate::header::named_columns;
use crate::line::Line;

/// Whether it is only a dash or a rule, as a table has where there is nothing to say.
pub fn is_dash(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| "-–—=".contains(c))
}

fn is_unit(id: &str) -> bool {
    let is_within = |open: char, close: char| id.starts_with(open) && id.ends_with(close);
    is_dash(id) || is_within('(', ')') || is_within('[', ']')
}

/// Removes the row, and returns a warning about it. In a network that has such ids elsewhere, it is an edge.
pub fn remove(
    lines: &mut Vec<Line<'_>>,
    first_case: &str,
    has_header: Option<bool>,
) -> Option<String> {
    let columns = named_columns(&lines.first()?.fields(None).ok()?).unwrap_or([0, 1]);
    let units_in = |line: &Line<'_>| {
        let fields = line.fields(None).unwrap_or_default();
        let ids = columns.iter().filter_map(|&column| fields.get(column));
        ids.filter(|id| is_unit(&id.text) && id.text != first_case)
            .count()
    };
    // It is the first line if the header is a comment.
    let mut places = match has_header {
        None => 0..2,
        Some(true) => 1..2,
        Some(false) => return None,
    };
    let at = places.find(|&at| lines.get(at).is_some_and(|line| units_in(line) == 2))?;
    let later = &lines[at + 1..];
    if later.is_empty() || later.iter().any(|line| units_in(line) > 0) {
        return None;
    }
    let warning = "is taken for a row of units, and passed over; if it is an edge, move it down";
    Some(lines.remove(at).blame(warning))
}
