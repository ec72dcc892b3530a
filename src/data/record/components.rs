//! The query data that a table of entities can have.

use super::columns::{Misfit, Row, Shape, snake_case};
use crate::base::tuples::for_tuples;
use crate::query::{Has, ReadOnlyData};
use crate::store::Component;
use serde::{Deserialize, Serialize};

/// What [`Tables::entities`](super::Tables::entities) records: `&T`, `Option<&T>`, [`Has<T>`](Has), or a tuple of
/// these. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the columns of a table",
    note = "use `&T`, `Option<&T>`, `Has<T>` or a tuple of these, and derive `Serialize` and `Deserialize` for `T`",
    note = "the column `entity` is always there"
)]
pub trait Recorded: ReadOnlyData + 'static {
    #[doc(hidden)]
    fn describe(shape: &mut Shape) -> Result<(), Misfit>;

    #[doc(hidden)]
    fn put(item: Self::Item<'_>, row: &mut Row<'_>) -> Result<(), Misfit>;
}

macro_rules! recorded_component {
    ($($Data:ty, is_optional: $is_optional:literal;)*) => {$(
        impl<T: Component + Serialize + Deserialize<'static>> Recorded for $Data {
            fn describe(shape: &mut Shape) -> Result<(), Misfit> {
                shape.add_type::<T>(Some(snake_case(&T::name())), $is_optional)
            }

            #[inline]
            fn put(item: Self::Item<'_>, row: &mut Row<'_>) -> Result<(), Misfit> {
                row.put(&item)
            }
        }
    )*};
}

recorded_component! {
    &'static T, is_optional: false;
    Option<&'static T>, is_optional: true;
}

impl<T: Component> Recorded for Has<T> {
    fn describe(shape: &mut Shape) -> Result<(), Misfit> {
        shape.add_type::<bool>(Some(format!("has_{}", snake_case(&T::name()))), false)
    }

    #[inline]
    fn put(item: Self::Item<'_>, row: &mut Row<'_>) -> Result<(), Misfit> {
        row.put(&*item)
    }
}

macro_rules! recorded_tuple {
    ($($T:ident $t:ident),*) => {
        #[allow(unused_variables)]
        impl<$($T: Recorded),*> Recorded for ($($T,)*) {
            fn describe(shape: &mut Shape) -> Result<(), Misfit> {
                $($T::describe(shape)?;)*
                Ok(())
            }

            #[inline]
            fn put(($($t,)*): Self::Item<'_>, row: &mut Row<'_>) -> Result<(), Misfit> {
                $($T::put($t, row)?;)*
                Ok(())
            }
        }
    };
}

for_tuples!(recorded_tuple);
