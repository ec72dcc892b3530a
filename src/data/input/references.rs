//! Turning foreign keys into rows, and looking for cycles among them.

use super::flaw::quoted;
use super::keys::{KeyColumn, KeyIndex};
use super::places::Places;
use super::table::{InputTable, LinkColumn, NO_ROW, Reference};
use crate::base::error::Error;
use std::any::TypeId;

/// What a foreign key is looked up in.
pub(super) struct TableKeys {
    pub(super) index: KeyIndex,
    /// Whether an unknown key makes a new row.
    pub(super) is_distinct: bool,
}

pub(super) fn index(column: &mut KeyColumn, places: &Places) -> Result<KeyIndex, Error> {
    KeyIndex::of(std::mem::take(&mut column.keys)).map_err(|(key, [first, second])| {
        let reason = format!(
            "the key {} is also at {}",
            quoted(&key),
            places.describe(first)
        );
        places.error(second, &column.spelling, reason)
    })
}

/// Goes through the references of one file row by row, which is the order in which distinct keys first appear.
pub(super) fn resolve(
    references: &mut [&mut Reference],
    places: &Places,
    tables: &mut [TableKeys],
) -> Result<(), Error> {
    let rows = places.marks.len();
    (references.iter_mut()).for_each(|reference| reference.targets.reserve_exact(rows));
    for row in 0..rows {
        for reference in &mut *references {
            let (key, table) = (reference.column.keys.get(row), &mut tables[reference.table]);
            let target = match key {
                "" => Some(NO_ROW),
                // Tables are often sorted by a foreign key.
                _ if row > 0 && key == reference.column.keys.get(row - 1) => {
                    Some(reference.targets[row - 1])
                }
                _ if table.is_distinct => Some(table.index.find_or_add(key)),
                _ => table.index.find(key),
            };
            let Some(target) = target else {
                let reason = unknown(key, &reference.table_name, &table.index);
                return Err(places.error(row, &reference.column.spelling, reason));
            };
            reference.targets.push(target);
        }
    }
    (references.iter_mut()).for_each(|reference| reference.column.keys = Default::default());
    Ok(())
}

#[cold]
fn unknown(key: &str, table: &str, index: &KeyIndex) -> String {
    let reason = format!("`{table}` has no key {}", quoted(key));
    let number = key.parse::<f64>().ok();
    let is_alike = |other: &&str| {
        other.eq_ignore_ascii_case(key) || (number.is_some() && other.parse().ok() == number)
    };
    match index.keys.iter().find(is_alike) {
        Some(other) if number.is_some() => format!(
            "{reason}, though it has {}; write them alike, or read them with `integer_keys`",
            quoted(other)
        ),
        Some(other) => format!("{reason}, though it has {}", quoted(other)),
        None => reason,
    }
}

pub(super) fn refuse_cycles(
    tables: &[InputTable<'_>],
    places: &[Places],
    keys: &[TableKeys],
) -> Result<(), Error> {
    let mut seen: Vec<TypeId> = Vec::new();
    for relation in (tables.iter().flat_map(|table| &table.links)).filter_map(|link| link.relation)
    {
        if seen.contains(&relation) {
            continue;
        }
        seen.push(relation);
        let references = Vec::from_iter(tables.iter().map(|table| {
            let is_checked = |link: &&LinkColumn<'_>| {
                link.relation == Some(relation)
                    && !table
                        .columns_with_cycles
                        .contains(&link.reference.column.name)
            };
            table
                .links
                .iter()
                .find(is_checked)
                .map(|link| &link.reference)
        }));
        if let Some((reference, cycle)) = first_cycle(&references) {
            let (table, row) = cycle[0];
            let names = cycle
                .iter()
                .map(|&(table, row)| keys[table].index.keys.get(row));
            return Err(places[table].error(
                row,
                &reference.column.spelling,
                describe_cycle(names),
            ));
        }
    }
    Ok(())
}

/// `references` has, for each table, its column of one relation. Returns the tables and rows of a cycle, and the
/// column of the first.
fn first_cycle<'r>(
    references: &[Option<&'r Reference>],
) -> Option<(&'r Reference, Vec<(usize, usize)>)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Never,
        OnPath,
        Done,
    }
    // Most relations lead to a table that does not have them, and need no search.
    let goes_on = |reference: &&Reference| references[reference.table].is_some();
    let references = Vec::from_iter(references.iter().map(|it| it.filter(goes_on)));
    let rows = |table: usize| references[table].map_or(0, |it| it.targets.len());
    let mut visits = Vec::from_iter((0..references.len()).map(|it| vec![Visit::Never; rows(it)]));
    let mut path = Vec::new();
    for start in
        (0..references.len()).flat_map(|table| (0..rows(table)).map(move |row| (table, row)))
    {
        let (mut table, mut row) = start;
        while let Some(reference) = references[table]
            && row != NO_ROW as usize
            && visits[table][row] != Visit::Done
        {
            if std::mem::replace(&mut visits[table][row], Visit::OnPath) == Visit::OnPath {
                let cycle = path.into_iter().skip_while(|&place| place != (table, row));
                return Some((reference, cycle.collect()));
            }
            path.push((table, row));
            (table, row) = (reference.table, reference.targets[row] as usize);
        }
        (path.drain(..)).for_each(|(table, row)| visits[table][row] = Visit::Done);
    }
    None
}

fn describe_cycle<'k>(keys: impl ExactSizeIterator<Item = &'k str>) -> String {
    const MOST_KEYS: usize = 8;
    let more = keys.len().saturating_sub(MOST_KEYS);
    let mut steps = Vec::from_iter(keys.take(MOST_KEYS).map(quoted));
    steps.extend((more > 0).then(|| format!("{more} more")));
    format!(
        "the links form a cycle, {} -> {}; break it, or read them with `allow_cycles`",
        steps.join(" -> "),
        steps[0]
    )
}
