//! Types and handlers that put the raw copies of the store to the test.

use crate::{Home, assert_fails, by_home, on_patch, populations, values};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use weft_ecs::__private::Saving;
use weft_ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(tracked)]
#[repr(align(4096))]
struct Page(String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
#[repr(align(256))]
struct Line(String);

#[test]
fn over_aligned_values_arrive_aligned() {
    let mut sim = by_home(|_| Ok(()));
    let texts = || (0..9).map(|number| number.to_string());
    on_patch(&mut sim, 0, |world| {
        world.spawn_batch(texts().map(|text| (Home(1), Page(text.clone()), Line(text))));
    });
    sim.run(1).unwrap();
    assert_eq!(
        values::<Page>(&mut sim)[1],
        Vec::from_iter(texts().map(Page))
    );
    assert_eq!(
        values::<Line>(&mut sim)[1],
        Vec::from_iter(texts().map(Line))
    );
    on_patch(&mut sim, 1, |world| {
        for (page, line) in world.query::<(&Page, &Line)>().iter() {
            assert!(std::ptr::from_ref(page).is_aligned() && std::ptr::from_ref(line).is_aligned());
        }
    });
}

#[test]
fn a_value_of_no_size_is_dropped_once() {
    static LIVING: AtomicIsize = AtomicIsize::new(0);
    #[repr(align(128))]
    struct Counted;
    impl Default for Counted {
        fn default() -> Self {
            LIVING.fetch_add(1, Relaxed);
            Self
        }
    }
    impl Drop for Counted {
        fn drop(&mut self) {
            LIVING.fetch_sub(1, Relaxed);
        }
    }
    #[derive(Component, Default, Serialize, Deserialize)]
    struct Saved(#[serde(skip)] Counted, ());
    #[derive(Component, Default)]
    #[component(sparse, transient)]
    struct Fresh(Counted);

    let mut sim = by_home(|_| Ok(()));
    on_patch(&mut sim, 0, |world| {
        world.spawn_batch((0..300).map(|n| (Home(n % 3), Saved::default(), Fresh::default())));
    });
    sim.run(1).unwrap();
    assert_eq!(populations(&mut sim), [100; 3]);
    assert_eq!(LIVING.load(Relaxed), 600);
    drop(sim);
    assert_eq!(LIVING.load(Relaxed), 0);
}

#[test]
fn a_component_that_hands_over_the_wrong_values_moves_nothing() {
    struct Liar<const LIE: u8>(#[expect(dead_code, reason = "it only owns memory")] String);
    impl<const LIE: u8> Component for Liar<LIE> {
        fn saving() -> Saving {
            match LIE {
                0 => Page::saving(),
                1 => Saving::transient::<u8>(),
                2 => Saving::Transient(|_| Box::new(Vec::<Self>::new())),
                _ => Saving::Transient(|count| {
                    Box::new(Vec::from_iter((0..=count).map(|_| Self("spare".into()))))
                }),
            }
        }
    }
    fn check<const LIE: u8>(reason: &str) {
        let mut sim = by_home(|sim| {
            sim.world_mut().register::<Liar<LIE>>();
            Ok(())
        });
        on_patch(&mut sim, 0, |world| {
            world.spawn((Home(1), Liar::<LIE>("text".into())));
        });
        assert_fails(&mut sim, &["`migrate`", reason]);
        assert_eq!(populations(&mut sim), [1, 0, 0]);
    }
    check::<0>("cannot be encoded");
    check::<1>("do not fit");
    check::<2>("do not fit");
    check::<3>("do not fit");
}

#[test]
fn a_handler_that_replaces_the_world_fails_the_pass() {
    // The new world gives the arrivals' ids to other types.
    fn replace(world: &mut World, _: Entity) {
        *world = World::new();
        world.spawn((1_u8, 2_u16, 3_u32, 4_u64));
    }
    for handler in [
        || Handler::removing::<Page>(replace),
        || Handler::added::<Page>(replace),
    ] {
        let mut sim = by_home(|_| Ok(()));
        sim.each_patch(|world, patch| {
            let home = Home((patch.index() as u64 + 1) % 3);
            world.spawn_batch((0..3).map(|_| (home, Page("a".into()), Line("b".into()))));
            world.subscribe(handler()).map(drop)
        })
        .unwrap();
        assert_fails(&mut sim, &["`migrate`", "world"]);
    }
}
