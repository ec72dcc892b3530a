//! The standard traits of public types. Losing one would break users, and nothing else would show it.

use std::fmt::Debug;
use std::hash::Hash;
use weft_ecs::*;

/// Compiles only if each type has the bounds.
macro_rules! assert_all {
    ([$($bounds:tt)*] $($ty:ty),* $(,)?) => {
        const _: () = {
            const fn check<T: $($bounds)*>() {}
            $(check::<$ty>();)*
        };
    };
}

assert_all!([Debug + Send + Sync + 'static]
    World, Error, ServiceStopError<u8>, NeighbourGrid<f32, 2>,
);
assert_all!([Debug + Send + 'static] Container, Finished, Handler, SystemConfig, SystemGroup);
assert_all!([Debug + Send + Sync + Clone + 'static]
    Aspect, Clock, ContainerBuilder, ContainerHandle, Log, LogSink, Manager, ManualClock, Neighbour<f32, 2>,
    Plan, PlannedSystem, Prefab, Random, Reason, Stage, Status, StopToken, Timer,
);
assert_all!([Debug + Send + Sync + Clone + Eq + Hash + 'static]
    Audience, Cancellable<u8>, Claim<u8>, Dispatch, Entity, Handleable<u8>, Level, Subscription,
    SystemHandle, SystemSet, Time, Transition,
);

// What the function of a parallel loop may capture.
assert_all!([Debug + Sync]
    Query<'_, &u8>, Res<'_, u8>, ResMut<'_, u8>, Local<'_, u8>, Names<'_>, Parallel<'_>, EventReader<'_, u8>,
);
assert_all!([Debug]
    Claims<'_, u8>, Commands<'_>, Contributions<'_, u8>, Control<'_>, EventWriter<'_, u8>, Inbox<'_>,
    LogLine<'_>, Mut<'_, u8>, ParLoop<'_, &u8>, QueryIter<'_, &u8>, QueryParIter<'_, &u8>,
    RowClaims<'_, u8>, RowCommands<'_>, RowContributions<'_, u8>, RowEventWriter<'_, u8>, SavedState<'_>,
    ServiceContext<'_>, ServiceMut<'_, u8>, ServiceRef<'_, u8>, Slices<'_, &u8>, Timers<'_>,
    Transitions<'_>,
);

#[test]
fn configured_systems_show_their_names() {
    fn sow() {}
    fn reap() {}
    assert_eq!(format!("{:?}", sow.named("a")), r#"SystemConfig("a")"#);
    assert_eq!(
        format!("{:?}", (sow, reap).chain()),
        r#"SystemGroup(["sow", "reap"])"#
    );
    assert_eq!(format!("{:?}", each(|_: &u8| {})), "Each { .. }");
}

#[test]
fn a_type_of_the_users_can_stand_for_systems() -> SystemResult {
    fn sow() {}
    fn reap() {}
    struct Farming;
    impl IntoSystems<Farming> for Farming {
        type Config = SystemGroup;

        fn into_config(self) -> SystemGroup {
            (sow, reap).chain()
        }
    }
    let mut sim = crate::support::serial();
    assert_eq!(sim.add_systems(Farming.in_set("farm"))?, ["sow", "reap"]);
    Ok(())
}
