//! The three derives.

use crate::support::*;
use std::marker::PhantomData;
use weft_ecs::prelude::*;
use weft_ecs::{QueryFilter, Tracked};

#[derive(Component, Debug, PartialEq)]
struct Wrapper<T, const N: usize = 1>([T; N])
where
    T: Copy;

#[test]
fn structs_and_enums_are_components() {
    #[derive(Component, Debug, PartialEq)]
    struct Unit;
    #[derive(Component, Debug, PartialEq)]
    struct Named {
        value: u8,
    }
    #[derive(Component, Debug, PartialEq)]
    enum Choice {
        Only(u8),
    }
    let mut world = World::new();
    world.spawn((Unit, Named { value: 1 }, Choice::Only(2)));
    let expected = (&Unit, &Named { value: 1 }, &Choice::Only(2));
    let query = world.query::<(&Unit, &Named, &Choice)>();
    assert!(query.iter().eq([expected]));
}

#[test]
fn each_instance_of_a_generic_component_is_its_own_type() {
    let mut world = World::new();
    let entity = world.spawn((Wrapper([1_u8]), Wrapper([2_u8, 3]), Wrapper([4_i32])));
    assert_eq!(world.get(entity), Some(&Wrapper([1_u8])));
    assert_eq!(world.get(entity), Some(&Wrapper([2_u8, 3])));
    assert_eq!(world.get(entity), Some(&Wrapper([4_i32])));
    assert_eq!(Wrapper::<A, 2>::name(), "Wrapper<A, 2>");
}

#[test]
fn component_options_set_the_storage_the_tracking_and_the_name() {
    #[derive(Component)]
    #[component(sparse, tracked)]
    #[component(name = "on_fire")]
    struct Burning<T>(PhantomData<T>);

    fn options<T: Component>() -> (bool, bool, String) {
        (T::SPARSE, T::TRACKED, T::name().into())
    }
    fn tracked_options<T: Tracked>() -> (bool, bool, String) {
        options::<T>()
    }
    assert_eq!(options::<A>(), (false, false, "A".into()));
    assert_eq!(options::<Flag>(), (true, false, "Flag".into()));
    assert_eq!(
        tracked_options::<Burning<u8>>(),
        (true, true, "on_fire".into())
    );
}

#[test]
fn tracked_components_are_stored_and_written_like_others() -> TestResult {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(tracked)]
    struct Heat(u32);

    let mut world = World::new();
    let entities = world.spawn_batch((0..600).map(Heat)).to_vec();
    for &entity in &entities[..300] {
        world.insert(entity, A(0))?;
    }
    for &entity in &entities[2..599] {
        world.despawn(entity);
    }
    world.shrink_to_fit();
    world.view_mut::<Heat>().par_for_each(|heat| heat.0 += 1);
    assert_eq!(values::<Heat>(&world), [600, 1, 2].map(Heat));
    Ok(())
}

#[derive(Bundle)]
struct Tuple(A, Flag);

#[derive(Bundle)]
struct Empty;

#[derive(Bundle)]
struct Nested<T> {
    inner: Tuple,
    nothing: Empty,
    rest: (B, T),
}

fn nested<T>(last: T) -> Nested<T> {
    Nested {
        inner: Tuple(A(1), Flag(2)),
        nothing: Empty,
        rest: (B(3), last),
    }
}

#[test]
fn bundles_nest_and_may_be_generic_tuple_or_unit_structs() -> TestResult {
    let mut world = World::new();
    let spawned = world.spawn(nested(C(4)));
    let extended = world.spawn(Empty);
    world.insert(extended, nested(C(4)))?;
    let query = world.query::<(&A, &Flag, &B, &C)>();
    for entity in [spawned, extended] {
        assert_eq!(query.get(entity), Some((&A(1), &Flag(2), &B(3), &C(4))));
    }
    Ok(())
}

#[test]
fn a_type_repeated_deep_inside_a_derived_bundle_is_refused() {
    let message = panic_of(|| World::new().spawn(nested(A(9))));
    assert_mentions(message, &["`Nested<A>`", "`A` twice"]);
}

/// Offers a parameter whose component and resource types stay private.
pub mod bank {
    use weft_ecs::prelude::*;

    #[derive(Component)]
    struct Balance(u32);

    #[derive(Default)]
    struct Opened(u32);

    #[derive(SystemParam)]
    pub struct Bank<'w> {
        balances: Query<'w, &'static mut Balance>,
        opened: Local<'w, Opened>,
        commands: Commands<'w>,
    }

    impl Bank<'_> {
        /// Each account opens with one more than the last.
        pub fn open(&mut self) {
            self.opened.0 += 1;
            self.commands.spawn(Balance(self.opened.0));
        }

        pub fn pay_interest(&mut self) {
            self.balances.iter_mut().for_each(|balance| balance.0 *= 10);
        }
    }

    pub fn balances(world: &World) -> Vec<u32> {
        world.view::<Balance>().iter().map(|b| b.0).collect()
    }
}

#[test]
fn a_public_parameter_keeps_state_and_commands_of_private_types() -> TestResult {
    for mut sim in containers() {
        sim.add_system(|mut bank: bank::Bank| {
            bank.pay_interest();
            bank.open();
        })?;
        sim.run(3)?;
        assert_eq!(bank::balances(sim.world()), [100, 20, 3]);
    }
    Ok(())
}

#[derive(SystemParam)]
struct Tally<'a, T, F = ()>(Query<'a, &'static T, F>, ResMut<'a, Count>)
where
    T: Component,
    F: QueryFilter + 'static;

#[derive(SystemParam)]
struct Nothing;

#[derive(SystemParam)]
struct Outer<'w, const TIMES: usize> {
    tally: Tally<'w, A, Without<B>>,
    commands: Commands<'w>,
    _nothing: Nothing,
}

#[test]
fn parameters_nest_and_may_be_generic_tuple_or_unit_structs() -> TestResult {
    fn tally<const TIMES: usize>(mut outer: Outer<TIMES>) {
        outer.tally.1.0 += TIMES * outer.tally.0.len();
        outer.commands.spawn(A(0));
    }
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.world_mut().spawn((A(0), B(0)));
    sim.add_system(tally::<10>)?;
    sim.run(3)?;
    assert_eq!(sim.world().resource::<Count>()?, &Count(10 + 20));
    Ok(())
}

#[test]
fn a_derived_parameters_access_joins_its_systems() -> TestResult {
    let outer = || (|_: Outer<1>| {}).named("outer");
    let writer = (|_: Query<&mut A>| {}).named("writer");
    let reader = (|_: Res<Count>| {}).named("reader");
    let disjoint = (|_: Query<&mut A, With<B>>| {}).named("disjoint");
    assert_eq!(stages_of((outer(), writer)), "outer | writer");
    assert_eq!(stages_of((outer(), reader)), "outer | reader");
    assert_eq!(stages_of((outer(), disjoint)), "outer disjoint");

    let mut sim = serial();
    assert!(sim.add_system(|_: Outer<1>, _: Res<Count>| {}).is_err());
    sim.add_system(outer())?;
    assert!(sim.plan()?.stages()[0].systems()[0].is_recorder);
    assert_mentions(sim.update().unwrap_err(), &["`outer`", "`Count`"]);
    Ok(())
}

#[test]
fn commands_inside_and_beside_a_derived_parameter_keep_one_order() -> TestResult {
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.add_system(|mut outer: Outer<1>, mut commands: Commands| {
        commands.spawn(C(0));
        outer.commands.spawn(C(1));
        commands.spawn(C(2));
    })?;
    sim.update()?;
    assert_eq!(values::<C>(sim.world()), [0, 1, 2].map(C));
    Ok(())
}

#[test]
fn a_requirement_can_neither_skip_nor_reach_what_a_derived_parameter_declares() -> TestResult {
    fn declare() {}

    // Were it pasted as it is, `return` would leave the derive's method, and `declare` be its argument.
    #[derive(SystemParam)]
    #[system_param(requires = {
        if std::hint::black_box(true) {
            return declare;
        }
        declare
    })]
    struct Reads<'w>(#[expect(dead_code)] Res<'w, Count>);

    let mut sim = serial();
    let both = sim.add_system(|_: Reads, _: ResMut<Count>| {});
    assert_mentions(both.unwrap_err(), &["`Count`"]);

    sim.world_mut().insert_resource(Count(0));
    sim.add_system(|_: Reads| {})?;
    assert_mentions(sim.update().unwrap_err(), &["`declare`"]);
    sim.add_system(declare)?;
    sim.update()?;
    Ok(())
}
