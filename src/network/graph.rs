//! All the edges of one type.

use super::edge::Edge;
use super::side::{Half, Side};
use crate::base::entity::Entity;
use crate::world::Keeper;

/// A resource that users cannot name. Every end of its edges is alive.
///
/// Both halves of an edge have its value, so that reading an entity's edges never leaves its list. An undirected
/// edge from an entity to itself has only one half.
pub(super) struct Graph<E> {
    /// For an undirected type, it has both halves of each edge.
    pub(super) outgoing: Side<E>,
    /// Empty for an undirected type.
    pub(super) incoming: Side<E>,
    pub(super) len: usize,
    /// The buffer of the parallel loop, which is no part of the state.
    pub(super) block_starts: Vec<(u32, u32)>,
}

impl<E> Default for Graph<E> {
    fn default() -> Self {
        Self {
            outgoing: Side::default(),
            incoming: Side::default(),
            len: 0,
            block_starts: Vec::new(),
        }
    }
}

/// Whether a half in the outgoing list of `from` stands for its edge, when each edge must count once.
#[inline]
pub(super) fn is_first_half<E: Edge>(from: Entity, to: Entity) -> bool {
    to.index() >= lowest_second_end::<E>(from)
}

/// The lowest index of a neighbour whose half is the first.
#[inline]
pub(super) fn lowest_second_end<E: Edge>(from: Entity) -> u32 {
    if E::DIRECTED { 0 } else { from.index() }
}

#[inline]
pub(super) fn has_two_halves<E: Edge>(from: Entity, to: Entity) -> bool {
    E::DIRECTED || from != to
}

impl<E: Edge> Graph<E> {
    /// The side that lists `from` under `to`.
    #[inline]
    pub(super) fn far_side(&self) -> &Side<E> {
        if E::DIRECTED {
            &self.incoming
        } else {
            &self.outgoing
        }
    }

    #[inline]
    pub(super) fn far_side_mut(&mut self) -> &mut Side<E> {
        if E::DIRECTED {
            &mut self.incoming
        } else {
            &mut self.outgoing
        }
    }

    /// Each edge once: by the index of its first end, and then in the order of that entity's list.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Entity, Entity, &E)> + use<'_, E> {
        let Side { lists, values, .. } = &self.outgoing;
        lists.owners().flat_map(move |(from, places)| {
            places
                .map(move |place| (from, lists.neighbours[place], &values[place]))
                .filter(|&(from, to, _)| is_first_half::<E>(from, to))
        })
    }

    /// Gives an edge a new value, if there is that edge, and returns the old one.
    pub(super) fn set(&mut self, from: Entity, to: Entity, value: E) -> Option<E> {
        let place = self.outgoing.lists.place(from, to)?;
        let old = std::mem::replace(&mut self.outgoing.values[place], value);
        let far = self.far_side_mut();
        far.values[far.lists.place(to, from).expect("the other half")] = value;
        Some(old)
    }

    pub(super) fn insert(&mut self, from: Entity, to: Entity, value: E) -> Option<E> {
        let old = self.set(from, to, value);
        if old.is_none() {
            self.outgoing.push((from, to, value));
            if has_two_halves::<E>(from, to) {
                self.far_side_mut().push((to, from, value));
            }
            self.len += 1;
        }
        old
    }

    /// It has the same result as [`insert`](Self::insert) for each.
    pub(super) fn insert_all(&mut self, edges: &[Half<E>]) {
        let highest = edges.iter().map(|&(from, to, _)| from.max(to).index());
        let entities = (highest.max().unwrap_or(0) as usize).max(self.outgoing.lists.spans.len());
        // Laying out every list anew pays only if the newcomers are a good part of the whole.
        if edges.len() < (self.len + entities.max(self.incoming.lists.spans.len())) / 8 {
            for &(from, to, value) in edges {
                self.insert(from, to, value);
            }
            return;
        }
        let turned = |(from, to, value): Half<E>| (to, from, value);
        let edges = edges.iter().copied();
        if E::DIRECTED {
            self.outgoing.extend(edges.clone());
            self.incoming.extend(edges.map(turned));
        } else {
            // The second half of a self-loop is merged with the first, as any repeat is.
            (self.outgoing).extend(edges.flat_map(|edge| [edge, turned(edge)]));
        }
        self.len = self.iter().count();
    }

    pub(super) fn remove(&mut self, from: Entity, to: Entity) -> Option<E> {
        let value = self.outgoing.remove(from, to)?;
        self.far_side_mut().remove(to, from);
        self.len -= 1;
        Some(value)
    }

    pub(super) fn clear(&mut self) {
        self.outgoing.clear();
        self.incoming.clear();
        self.len = 0;
    }
}

impl<E: Edge> Keeper for Graph<E> {
    fn forget(&mut self, despawned: &[Entity]) {
        for &entity in despawned {
            for place in self.outgoing.release(entity).places() {
                let neighbour = self.outgoing.lists.neighbours[place];
                self.far_side_mut().remove(neighbour, entity);
                self.len -= 1;
            }
            for place in self.incoming.release(entity).places() {
                (self.outgoing).remove(self.incoming.lists.neighbours[place], entity);
                self.len -= 1;
            }
        }
    }

    fn tie(&self, entity: Entity) -> Option<String> {
        let has_edge = |side: &Side<E>| !side.lists.of(entity).is_empty();
        (has_edge(&self.outgoing) || has_edge(&self.incoming))
            .then(|| format!("has an edge of type `{}`", E::NAME))
    }

    fn admit(&mut self, is_alive: &dyn Fn(Entity) -> bool) -> Result<(), String> {
        let mut ends = (self.outgoing.lists.owners()).chain(self.incoming.lists.owners());
        match ends.find(|&(entity, _)| !is_alive(entity)) {
            Some((entity, _)) => Err(format!("holds entity {entity}, which is not alive")),
            None => Ok(()),
        }
    }
}
