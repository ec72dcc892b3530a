//! The function that tells an exchange where an entity is.

use crate::query::ReadOnlyData;

/// A function for [`migrate`](super::migrate()) or [`halo`](super::halo()), which takes the item of the query `Q`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot say where an entity is",
    note = "it takes one item of a query that only reads, with its type written out, as in `|position: &Position|` or `|(a, b): (&A, &B)|`",
    note = "for `migrate` it returns an array of 2 or 3 `f32` or `f64`, or a `Key`; a glam vector has `to_array`",
    note = "for `halo` it returns a position and a payload, `([S; D], T)`, where `S` is the type of the reach"
)]
pub trait Locate<Q: ReadOnlyData, Point>: Send + Sync + 'static {
    fn call(&self, item: Q::Item<'_>) -> Point;
}

// The first bound lets the compiler infer `Q`, and the second lets the function take items of any lifetime.
#[diagnostic::do_not_recommend]
impl<L, Q: ReadOnlyData, Point> Locate<Q, Point> for L
where
    L: Fn(Q) -> Point + Fn(Q::Item<'_>) -> Point + Send + Sync + 'static,
{
    #[inline(always)]
    fn call(&self, item: Q::Item<'_>) -> Point {
        #[inline(always)]
        fn call<I, Point>(function: &impl Fn(I) -> Point, item: I) -> Point {
            function(item)
        }
        call(self, item)
    }
}
