//! The parts of a row type, each with its columns.
//!
//! serde tells a type's shape only while it reads a value. So the tree grows during the first rows, and the later
//! ones follow it without looking at a name.

use super::header::{Header, Rests, after, share_out};
use crate::base::sort::sort_by_key;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

/// The row type, or a field or element at any depth of it.
pub(super) struct Part {
    pub(super) name: String,
    /// The names from the row type down, joined with dots.
    pub(super) path: String,
    /// The columns that have just that name. A plain value needs exactly one.
    pub(super) own: Vec<usize>,
    /// Those whose names go on.
    pub(super) below: Rests,
    /// Whether serde is to be left to deal with this field, which has no column: it may have a default, or be an
    /// alias of another.
    pub(super) is_left_out: Cell<bool>,
    children: OnceCell<Vec<Part>>,
}

impl Part {
    pub(super) fn root(header: &Header) -> Self {
        let mut root = Self::new("", "", header.all());
        root.own.clear();
        root
    }

    fn new(parent: &str, name: &str, columns: Rests) -> Self {
        let (own, below): (Rests, Rests) = (columns.into_iter()).partition(|it| it.1.is_empty());
        Self {
            name: name.to_owned(),
            path: match parent {
                "" => name.to_owned(),
                _ => format!("{parent}.{name}"),
            },
            own: own.into_iter().map(|(column, _)| column).collect(),
            below,
            is_left_out: Cell::new(false),
            children: OnceCell::new(),
        }
    }

    #[inline]
    pub(super) fn is_absent(&self) -> bool {
        self.own.is_empty() && self.below.is_empty()
    }

    /// The absent ones come last, so that serde has met an alias's field by then.
    #[inline]
    pub(super) fn fields(&self, names: &[&str]) -> &[Part] {
        self.children.get_or_init(|| {
            let shares = names.iter().zip(share_out(&self.below, names));
            let mut fields =
                Vec::from_iter(shares.map(|(name, columns)| Self::new(&self.path, name, columns)));
            sort_by_key(&mut fields, Self::is_absent);
            fields
        })
    }

    /// With no `count`, there are as many as have columns.
    #[inline]
    pub(super) fn elements(&self, count: Option<usize>) -> &[Part] {
        self.children.get_or_init(|| {
            let mut groups = self.groups();
            let is_index = |name: &&&str| name.parse::<usize>().is_ok();
            let count = count.unwrap_or_else(|| groups.keys().filter(is_index).count().max(1));
            let element = |name: String| {
                Self::new(&self.path, &name, groups.remove(&*name).unwrap_or_default())
            };
            (0..count)
                .map(|index| index.to_string())
                .map(element)
                .collect()
        })
    }

    /// One for each name that follows this part's.
    pub(super) fn entries(&self) -> &[Part] {
        self.children.get_or_init(|| {
            (self.groups().into_iter())
                .map(|(name, columns)| Self::new(&self.path, name, columns))
                .collect()
        })
    }

    /// The columns below, by the next part of their names.
    fn groups(&self) -> BTreeMap<&str, Rests> {
        let mut groups = BTreeMap::<&str, Rests>::new();
        for (column, name) in &self.below {
            let first = name.split('.').next().unwrap_or_default();
            let rest = after(name, first).unwrap_or_default();
            (groups.entry(first.trim()).or_default()).push((*column, rest.to_owned()));
        }
        groups
    }
}
