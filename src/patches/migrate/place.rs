//! The function that says where an entity belongs.

use crate::patches::cut::Place;
use crate::query::{QueryData, ReadOnlyData};

/// A function from the item of the query data `D` to a place `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give an entity's place",
    note = "it takes one item of a query that only reads, with its type written out, as in `|position: &Position|` or `|(a, b): (&A, &B)|`",
    note = "it gives an array of 2 or 3 `f32` or `f64`, or a `Key`; a glam vector has `to_array`"
)]
pub trait PlaceFunction<D, P>: Send + Sync + 'static {
    type Data: ReadOnlyData + 'static;

    fn place(&self, item: <Self::Data as QueryData>::Item<'_>) -> P;
}

// The first bound finds `D` from the function's signature, and the second lets it take items of any lifetime.
impl<F, D: ReadOnlyData + 'static, P: Place> PlaceFunction<D, P> for F
where
    F: Fn(D) -> P + Fn(D::Item<'_>) -> P + Send + Sync + 'static,
{
    type Data = D;

    #[inline(always)]
    fn place(&self, item: D::Item<'_>) -> P {
        #[inline(always)]
        fn call<Item, P>(function: &impl Fn(Item) -> P, item: Item) -> P {
            (*function)(item)
        }
        call(self, item)
    }
}
