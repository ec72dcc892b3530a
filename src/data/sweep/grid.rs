//! All combinations of some parameters' values.

/// The sets of parameters for a [`Sweep`](super::Sweep): every combination of the values that are varied.
///
/// ```
/// let grid = weft_ecs::data::ParameterGrid::new((0, 'a'))
///     .vary([1, 2], |it, number| it.0 = number)
///     .vary(['x', 'y'], |it, letter| it.1 = letter);
/// assert_eq!(Vec::from_iter(grid), [(1, 'x'), (1, 'y'), (2, 'x'), (2, 'y')]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ParameterGrid<P>(Vec<P>);

impl<P: Clone> ParameterGrid<P> {
    /// One set, which has the parameters that are not varied.
    pub fn new(parameters: P) -> Self {
        Self(vec![parameters])
    }

    /// Replaces each set by a copy for each of `values`, which `set` puts into it.
    pub fn vary<V: Clone>(
        self,
        values: impl IntoIterator<Item = V>,
        mut set: impl FnMut(&mut P, V),
    ) -> Self {
        let (values, mut sets) = (Vec::from_iter(values), Vec::new());
        for parameters in &self.0 {
            for value in &values {
                let mut copy = parameters.clone();
                set(&mut copy, value.clone());
                sets.push(copy);
            }
        }
        Self(sets)
    }
}

impl<P> IntoIterator for ParameterGrid<P> {
    type Item = P;
    type IntoIter = std::vec::IntoIter<P>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
