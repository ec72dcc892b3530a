//! System parameters: each describes itself as plain data, and lends itself to a script.

use super::data::{Store, Value, entity_of, id_of};
use crate::host::{Fold, Params, RecordingRowFn, Row, RowFn, Rows, Slot};
use crate::model::{Filter, Id, QuerySpec, Signature, Term};
use weft_ecs::prelude::*;
use weft_ecs::{QueryData, QueryFilter};

pub trait KnownTerm: QueryData + 'static {
    const TERM: Option<Term>;

    fn slot(item: Self::Item<'_>) -> Slot<'_>;
}

const fn required(component: usize, is_write: bool) -> Option<Term> {
    Some(Term {
        component,
        is_write,
        is_optional: false,
    })
}

impl KnownTerm for () {
    const TERM: Option<Term> = None;

    fn slot((): Self::Item<'_>) -> Slot<'_> {
        Slot::Absent
    }
}

impl<const N: usize> KnownTerm for &'static Value<N> {
    const TERM: Option<Term> = required(N, false);

    fn slot(value: Self::Item<'_>) -> Slot<'_> {
        Slot::Read(value.0)
    }
}

impl<const N: usize> KnownTerm for &'static mut Value<N> {
    const TERM: Option<Term> = required(N, true);

    fn slot(value: Self::Item<'_>) -> Slot<'_> {
        Slot::Write(&mut value.0)
    }
}

impl<X: KnownTerm> KnownTerm for Option<X> {
    const TERM: Option<Term> = Some(Term {
        is_optional: true,
        ..X::TERM.unwrap()
    });

    fn slot(item: Self::Item<'_>) -> Slot<'_> {
        item.map_or(Slot::Absent, X::slot)
    }
}

pub trait KnownFilter: QueryFilter + 'static {
    fn filter() -> Filter;
}

impl KnownFilter for () {
    fn filter() -> Filter {
        Filter::All(Vec::new())
    }
}

impl<const N: usize> KnownFilter for With<Value<N>> {
    fn filter() -> Filter {
        Filter::With(N)
    }
}

impl<const N: usize> KnownFilter for Without<Value<N>> {
    fn filter() -> Filter {
        Filter::Without(N)
    }
}

impl<F: KnownFilter, G: KnownFilter> KnownFilter for (F, G) {
    fn filter() -> Filter {
        Filter::All(vec![F::filter(), G::filter()])
    }
}

impl<F: KnownFilter, G: KnownFilter> KnownFilter for Or<(F, G)> {
    fn filter() -> Filter {
        Filter::Or(vec![F::filter(), G::filter()])
    }
}

/// Every query of a case has this form.
pub type PairQuery<'w, X, Y, F> = Query<'w, (Entity, X, Y), F>;

pub fn row<'a, X: KnownTerm, Y: KnownTerm>(
    (entity, x, y): (Entity, X::Item<'a>, Y::Item<'a>),
) -> Row<'a> {
    Row {
        id: id_of(entity),
        slots: [X::slot(x), Y::slot(y)],
    }
}

impl<'c, X: KnownTerm, Y: KnownTerm, F: KnownFilter> Rows<Commands<'c>> for PairQuery<'_, X, Y, F> {
    fn each(&mut self, visit: &mut dyn FnMut(Row<'_>)) {
        for item in self {
            visit(row::<X, Y>(item));
        }
    }

    fn one(&mut self, id: Id) -> Option<Row<'_>> {
        self.get_mut(entity_of(id)).map(row::<X, Y>)
    }

    fn par_each(&mut self, block_rows: usize, visit: &RowFn<'_, ()>) {
        let rows = self.par_mut().block_size(block_rows);
        rows.for_each(|item| visit(row::<X, Y>(item)));
    }

    fn par_record(
        &mut self,
        block_rows: usize,
        commands: &mut Commands<'c>,
        visit: &RecordingRowFn<'_>,
    ) {
        let rows = self.par_mut().block_size(block_rows);
        rows.for_each_with(commands, |item, mut commands| {
            visit(row::<X, Y>(item), &mut commands)
        });
    }

    fn par_reduce(&mut self, block_rows: usize, map: &RowFn<'_, Fold>) -> Option<Fold> {
        let rows = self.par_mut().block_size(block_rows);
        rows.reduce(|item| map(row::<X, Y>(item)), Fold::combine)
    }

    fn par_collect(&mut self, block_rows: usize, map: &RowFn<'_, Option<u64>>) -> Vec<u64> {
        let rows = self.par_mut().block_size(block_rows);
        rows.collect(|item| map(row::<X, Y>(item)))
    }
}

pub trait KnownParam<'c> {
    fn describe(signature: &mut Signature);

    fn lend<'a>(&'a mut self, params: &mut Params<'a, Commands<'c>>);
}

impl<'c, X: KnownTerm, Y: KnownTerm, F: KnownFilter> KnownParam<'c> for PairQuery<'_, X, Y, F> {
    fn describe(signature: &mut Signature) {
        signature.queries.push(QuerySpec {
            terms: [X::TERM, Y::TERM],
            filter: F::filter(),
        });
    }

    fn lend<'a>(&'a mut self, params: &mut Params<'a, Commands<'c>>) {
        params.queries.push(self);
    }
}

impl<'c, const N: usize> KnownParam<'c> for Res<'_, Store<N>> {
    fn describe(signature: &mut Signature) {
        signature.read_resource = Some(N);
    }

    fn lend<'a>(&'a mut self, params: &mut Params<'a, Commands<'c>>) {
        params.read_resource = Some(self.0);
    }
}

impl<'c, const N: usize> KnownParam<'c> for ResMut<'_, Store<N>> {
    fn describe(signature: &mut Signature) {
        signature.written_resource = Some(N);
    }

    fn lend<'a>(&'a mut self, params: &mut Params<'a, Commands<'c>>) {
        params.written_resource = Some(&mut self.0);
    }
}

impl<'c> KnownParam<'c> for Commands<'c> {
    fn describe(signature: &mut Signature) {
        signature.is_recorder = true;
    }

    fn lend<'a>(&'a mut self, params: &mut Params<'a, Commands<'c>>) {
        params.commands = Some(self);
    }
}
