//! What a system declares that it reads and writes, and when two declarations conflict.
//!
//! Components and resources are plain numbers here.

use fixedbitset::FixedBitSet;

/// The numbers read and the numbers written.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadWrite {
    pub(crate) reads: FixedBitSet,
    pub(crate) writes: FixedBitSet,
}

impl ReadWrite {
    pub(crate) fn add(&mut self, item: usize, is_write: bool) {
        let set = if is_write {
            &mut self.writes
        } else {
            &mut self.reads
        };
        set.grow_and_insert(item);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.reads.union_with(&other.reads);
        self.writes.union_with(&other.writes);
    }

    /// Something that one side writes and the other reads or writes.
    pub(crate) fn contested(&self, other: &Self) -> Option<usize> {
        first_common(&self.writes, &other.writes)
            .or_else(|| first_common(&self.writes, &other.reads))
            .or_else(|| first_common(&self.reads, &other.writes))
    }
}

/// One way for an entity to match a query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Branch {
    pub(crate) required: FixedBitSet,
    pub(crate) excluded: FixedBitSet,
}

impl Branch {
    fn rules_out(&self, other: &Self) -> bool {
        !self.required.is_disjoint(&other.excluded) || !self.excluded.is_disjoint(&other.required)
    }

    fn and(&self, other: &Self) -> Self {
        Self {
            required: &self.required | &other.required,
            excluded: &self.excluded | &other.excluded,
        }
    }
}

/// What one query touches, and on which entities.
#[derive(Clone, Debug)]
pub struct QueryAccess {
    pub(crate) components: ReadWrite,
    /// An entity matches if it fits any of these.
    pub(crate) branches: Vec<Branch>,
}

impl Default for QueryAccess {
    /// Touches nothing and matches everything.
    fn default() -> Self {
        Self {
            components: ReadWrite::default(),
            branches: vec![Branch::default()],
        }
    }
}

impl QueryAccess {
    pub(crate) fn require(&mut self, component: usize) {
        for branch in &mut self.branches {
            branch.required.grow_and_insert(component);
        }
    }

    pub(crate) fn exclude(&mut self, component: usize) {
        for branch in &mut self.branches {
            branch.excluded.grow_and_insert(component);
        }
    }

    /// Narrows the query to entities that fit at least one of `options`.
    pub(crate) fn require_any(&mut self, options: &[Self]) {
        let mut branches = Vec::new();
        for option in options {
            self.components.merge(&option.components);
            for theirs in &option.branches {
                branches.extend(self.branches.iter().map(|ours| ours.and(theirs)));
            }
        }
        self.branches = branches;
    }

    /// A contested component, unless no entity can match both queries.
    pub(crate) fn conflict(&self, other: &Self) -> Option<usize> {
        let component = self.components.contested(&other.components)?;
        let is_apart = |ours: &Branch| other.branches.iter().all(|theirs| ours.rules_out(theirs));
        (!self.branches.iter().all(is_apart)).then_some(component)
    }
}

/// Why two systems cannot run at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conflict {
    Exclusive,
    Component(usize),
    Resource(usize),
}

/// Everything that one system touches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Access {
    pub(crate) is_exclusive: bool,
    pub(crate) is_recorder: bool,
    pub(crate) resources: ReadWrite,
    /// Resources that it adds to when its stage ends. That conflicts with their readers only.
    pub(crate) appends: FixedBitSet,
    pub(crate) queries: Vec<QueryAccess>,
}

impl Access {
    pub(crate) fn merge(&mut self, other: Self) {
        self.is_exclusive |= other.is_exclusive;
        self.is_recorder |= other.is_recorder;
        self.resources.merge(&other.resources);
        self.appends.union_with(&other.appends);
        self.queries.extend(other.queries);
    }

    pub(crate) fn is_read_only(&self) -> bool {
        !self.is_exclusive
            && !self.is_recorder
            && self.resources.writes.is_clear()
            && self.appends.is_clear()
            && (self.queries.iter()).all(|query| query.components.writes.is_clear())
    }

    pub(crate) fn conflict(&self, other: &Self) -> Option<Conflict> {
        if self.is_exclusive || other.is_exclusive {
            return Some(Conflict::Exclusive);
        }
        let component = (self.queries.iter()).find_map(|ours| {
            other
                .queries
                .iter()
                .find_map(|theirs| ours.conflict(theirs))
        });
        let resource = || {
            (self.resources.contested(&other.resources))
                .or_else(|| first_common(&self.appends, &other.resources.reads))
                .or_else(|| first_common(&self.resources.reads, &other.appends))
        };
        (component.map(Conflict::Component)).or_else(|| resource().map(Conflict::Resource))
    }
}

pub(crate) fn first_common(a: &FixedBitSet, b: &FixedBitSet) -> Option<usize> {
    // The quick test first: most pairs have nothing in common.
    if a.is_disjoint(b) {
        None
    } else {
        a.intersection(b).next()
    }
}
