//! Components that point at one entity.

use super::Component;
use crate::base::entity::Entity;

/// A component that points at one entity, its *target*. The world keeps the way back: see
/// [`Links`](crate::relations::Links).
///
/// `#[component(relation)]` implements it. When the target is despawned, the component is removed; with
/// `cascade`, its entity is despawned too.
///
/// ```
/// # use weft_ecs::prelude::*;
/// #[derive(Component)]
/// #[component(relation, cascade)]
/// struct ChildOf(Entity);
///
/// #[derive(Component)]
/// #[component(relation = employer)]
/// struct Job {
///     employer: Entity,
///     wage: u32,
/// }
/// ```
///
/// A relation is changed by inserting a new value. Code that asks for a `&mut` to one does not build:
///
/// ```compile_fail,E0080
/// # use weft_ecs::prelude::*;
/// # #[derive(Component)] #[component(relation)] struct Home(Entity);
/// World::new().query_mut::<&mut Home>().iter_mut().count();
/// ```
///
/// ```compile_fail,E0080
/// # use weft_ecs::prelude::*;
/// # #[derive(Component)] #[component(relation)] struct Home(Entity);
/// World::new().get_mut::<Home>(Entity::PLACEHOLDER);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    note = "put `#[component(relation)]` under its `#[derive(Component)]`"
)]
pub trait Relation: Component + Sized {
    /// The entity that it points at.
    fn target(&self) -> Entity;
}

/// A write in place would leave the way back stale. A bound would say so earlier, but would break generic callers.
#[inline(always)]
pub(crate) const fn assert_writable<T: Component>() {
    const {
        assert!(
            T::LINK.is_none(),
            "a relation cannot be borrowed mutably; insert a new value instead, and keep fields that change in another component"
        );
    }
}
