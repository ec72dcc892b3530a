//! Ids that are valid, but are probably slips.

use crate::line::is_number;
use crate::units::is_dash;
use std::collections::HashMap;

/// A warning about the first id of each doubtful kind. `ids` has each id once, with the first line that has it.
pub fn find(ids: &[(&str, usize)]) -> Vec<String> {
    let mut warnings = Vec::new();
    let words = Vec::from_iter(ids.iter().filter(|(id, _)| !is_number(id)));
    if let Some((id, line)) = words.first()
        && words.len() * 10 <= ids.len()
    {
        warnings.push(format!(
            "`{id}` on line {line} counts as a node, though nearly all ids are numbers"
        ));
    } else if let Some((id, line)) = ids.iter().find(|(id, _)| is_dash(id)) {
        warnings.push(format!(
            "`{id}` on line {line} counts as a node, though it is only a dash"
        ));
    }
    let mut spellings = HashMap::new();
    warnings.extend(ids.iter().find_map(|&(id, line)| {
        let lower = id.to_lowercase();
        let bare = lower.strip_suffix(".0").unwrap_or(&lower);
        let bare = bare.trim_end_matches('.').trim_start_matches('0');
        let (other, earlier) = spellings.insert(bare.to_owned(), (id, line))?;
        Some(format!(
            "`{other}` on line {earlier} and `{id}` on line {line} count as two nodes"
        ))
    }));
    warnings
}
