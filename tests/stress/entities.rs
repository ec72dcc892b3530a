//! Ten million entities.

use crate::common::serial;
use crate::support::*;
use weft_ecs::prelude::*;

#[derive(Component)]
#[component(sparse)]
struct Chosen;

fn double(number: &mut Number) {
    number.0 *= 2;
}

/// Of each ten, replaces one and marks one.
fn thin(entity: Entity, number: &Number, mut commands: RowCommands) {
    match number.0 % 20 {
        0 => {
            commands.despawn(entity);
            commands.spawn(Number(number.0 + 1));
        }
        2 => commands.insert(entity, Chosen),
        _ => {}
    }
}

fn add_up(numbers: Query<&Number>, mut sum: ResMut<u64>, mut roots: ResMut<f64>) {
    let terms = |number: &Number| (u64::from(number.0), f64::from(number.0).sqrt());
    let totals = numbers.par().reduce(terms, |a, b| (a.0 + b.0, a.1 + b.1));
    (*sum, *roots) = totals.unwrap();
}

#[test]
fn ten_million_entities_are_updated_replaced_and_summed_alike_on_any_threads() {
    let count: u32 = size(200_000, 10_000_000);
    same_on(3, |builder| {
        let mut sim = builder.build()?;
        let world = sim.world_mut();
        world.insert_resource(0_u64);
        world.insert_resource(0_f64);
        let first = world.spawn_batch((0..count).map(Number))[0];
        sim.add_systems((each(double), each(thin), add_up).chain())?;
        sim.update()?;

        let (world, count) = (sim.world(), u64::from(count));
        assert_eq!(world.len() as u64, count);
        assert!(!world.contains(first));
        assert_eq!(*world.resource::<u64>()?, count * (count - 1) + count / 10);
        assert_eq!(world.view::<Chosen>().len() as u64, count / 10);
        let rows = world.query::<(Entity, &Number)>();
        let order = rows.iter().fold(0, |state, (entity, number)| {
            fold(fold(state, entity.to_bits()), number.0.into())
        });
        Ok((order, world.resource::<f64>()?.to_bits()))
    });
}

#[test]
fn ten_million_entities_come_back_from_a_checkpoint() {
    let (count, mut sim): (u32, _) = (size(20_000, 10_000_000), serial());
    let ids = sim.world_mut().spawn_batch((0..count).map(Number));
    let (first, last) = (ids[0], ids[ids.len() - 1]);
    sim.world_mut().despawn(first);
    reload(&mut sim);

    let world = sim.world_mut();
    assert_eq!(world.len(), count as usize - 1);
    assert_eq!(world.get(last), Some(&Number(count - 1)));
    assert_eq!(world.spawn(()).to_string(), "0v2");
}
