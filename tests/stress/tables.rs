//! Ten thousand tables.

use crate::common::TestResult;
use crate::support::*;
use weft_ecs::prelude::*;

const TABLES: u32 = size(1_000, 10_000);

/// An entity has one for each bit of its [`Number`], so each number has a table.
#[derive(Component, Default)]
#[component(transient)]
struct Bit<const N: u8>;

fn insert_bits(world: &mut World, entity: Entity, number: u32) -> TestResult {
    macro_rules! insert {
        ($($bit:literal)*) => {$(
            if number & 1 << $bit != 0 {
                world.insert(entity, Bit::<$bit>)?;
            }
        )*};
    }
    insert!(0 1 2 3 4 5 6 7 8 9 10 11 12 13);
    Ok(())
}

fn raise(mut numbers: Query<&mut Number, (With<Bit<1>>, Without<Bit<9>>)>) {
    numbers.par_mut().for_each(|number| number.0 += 1 << 20);
}

fn make_even(entity: Entity, number: &mut Number, _: &Bit<0>, mut commands: RowCommands) {
    number.0 -= 1;
    commands.remove::<Bit<0>>(entity);
}

#[test]
fn ten_thousand_tables_are_queried_edited_and_saved_alike_on_any_threads() {
    same_on(3, |builder| {
        let mut sim = builder.build()?;
        sim.add_systems((raise, each(make_even)))?;
        // The queries meet the tables after they have first run.
        sim.update()?;
        let world = sim.world_mut();
        let entities = world.spawn_batch((0..TABLES).map(Number)).to_vec();
        for (number, &entity) in (0..).zip(&entities) {
            insert_bits(world, entity, number)?;
        }
        assert_eq!(world.view::<Number>().slices().count(), TABLES as usize);
        sim.update()?;
        reload(&mut sim);
        sim.update()?;

        let world = sim.world();
        for (number, &entity) in (0_u32..).zip(&entities) {
            let raises = 2 * u32::from(number & 2 != 0 && number & 1 << 9 == 0);
            let expected = Number((number & !1) + (raises << 20));
            assert_eq!(world.get(entity), Some(&expected));
        }
        assert!(world.view::<Bit<0>>().is_empty());
        sim.digest()
    });
}
