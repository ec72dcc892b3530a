//! Zero-sized and over-aligned components.

use crate::support::*;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use weft_ecs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(256))]
struct Wide(u32);

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(256))]
struct WideNothing;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(8192))]
struct WiderThanAPage(u32);

/// Checks every value while its column grows, is moved from, and shrinks.
fn check_stored<T, const SPARSE: bool>(make: fn(u32) -> T) -> TestResult
where
    T: Debug + PartialEq + Send + Sync + 'static,
{
    let check = |world: &World, expected: usize| {
        let query = world.query::<(&A, &Stored<T, SPARSE>)>();
        for (id, value) in &query {
            assert!(std::ptr::from_ref(value).is_aligned());
            assert_eq!(value.0, make(id.0));
        }
        assert_eq!(query.len(), expected);
    };
    let mut world = World::new();
    let mut entities = Vec::new();
    for i in 0..80 {
        entities.push(world.spawn((1_u8, A(i), Stored::<T, SPARSE>(make(i)))));
        check(&world, entities.len());
    }
    for &entity in entities.iter().step_by(2) {
        world.insert(entity, B(0))?;
    }
    while let Some(entity) = entities.pop() {
        assert!(world.remove::<Stored<T, SPARSE>>(entity).is_some());
        world.shrink_to_fit();
        check(&world, entities.len());
    }
    Ok(())
}

fn check_each_layout<const SPARSE: bool>() -> TestResult {
    check_stored::<_, SPARSE>(|_| ())?;
    check_stored::<_, SPARSE>(|_| WideNothing)?;
    check_stored::<_, SPARSE>(Wide)?;
    check_stored::<_, SPARSE>(WiderThanAPage)
}

#[test]
fn values_are_aligned_in_tables() -> TestResult {
    check_each_layout::<false>()
}

#[test]
fn values_are_aligned_in_sparse_sets() -> TestResult {
    check_each_layout::<true>()
}

#[test]
fn payloads_are_aligned_when_they_leave_a_command_buffer() -> TestResult {
    type Both = (Stored<Wide, false>, Stored<WideNothing, true>);
    let mut sim = serial();
    sim.add_system(|mut commands: Commands| {
        for i in 0..10 {
            // One byte, so that what follows it in the buffer starts at an odd address.
            let byte = i as u8;
            commands.queue(move |world: &mut World| assert_eq!(world.len() as u8, byte));
            let wide = Wide(i);
            commands.queue(move |_: &mut World| {
                assert!(std::ptr::from_ref(&wide).is_aligned());
                assert_eq!(wide, Wide(i));
            });
            commands.spawn::<Both>((Stored(wide), Stored(WideNothing)));
        }
    })?;
    sim.update()?;
    let expected: Vec<Stored<Wide, false>> = (0..10).map(|i| Stored(Wide(i))).collect();
    assert_eq!(values::<Stored<Wide, false>>(sim.world()), expected);
    assert_eq!(count::<&Stored<WideNothing, true>>(sim.world()), 10);
    Ok(())
}

#[test]
fn zero_sized_values_are_dropped_once_each() -> TestResult {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    struct Nothing;
    impl Drop for Nothing {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Relaxed);
        }
    }
    let both = || (Stored::<_, false>(Nothing), Stored::<_, true>(Nothing));

    let mut sim = serial();
    let entities = [(); 3].map(|()| sim.world_mut().spawn(both()));
    sim.add_system(move |mut commands: Commands| {
        commands.insert(entities[0], both());
        commands.despawn(entities[1]);
    })?;
    sim.update()?;
    assert_eq!(DROPS.load(Relaxed), 4);
    drop(sim);
    assert_eq!(DROPS.load(Relaxed), 8);
    Ok(())
}
