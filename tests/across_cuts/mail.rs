//! What about mail does depend on the cut: when an address ends, and the order of arrival.

use serde::{Deserialize, Serialize};
use weft_ecs::Error;
use weft_ecs::patches::*;
use weft_ecs::prelude::*;

#[derive(Component, Serialize, Deserialize)]
struct Position([f64; 2]);
#[derive(Component, Serialize, Deserialize)]
struct Heard(Vec<u64>);

fn write_to_self(address: Address, key: &Key, mut mail: RowEventWriter<Mail<u64>>) {
    mail.extend([Mail::new(address, key.0), Mail::new(*key, 100 + key.0)]);
}

fn mirror_odd_keys(key: &Key, position: &mut Position) {
    if key.0 % 2 == 1 {
        position.0[0] = -position.0[0];
    }
}

fn hear(notes: EventReader<Delivered<u64>>, mut heard: Query<&mut Heard>) {
    notes.for_each(|note| heard.get_mut(note.entity).unwrap().0.push(note.message));
}

#[test]
fn mail_follows_a_migrants_key_and_never_reaches_the_heir_of_its_slot() -> Result<(), Error> {
    let cut = Cut::bounded([-1.0; 2], [1.0; 2], [2, 1])?;
    let mut sim = Container::builder().patches(&Ranks::alone(), cut, |sim| {
        let migration = migrate(|position: &Position| position.0);
        let post = deliver::<u64>();
        sim.add_systems(
            (
                each(write_to_self),
                each(mirror_odd_keys),
                migration,
                post,
                hear,
            )
                .chain(),
        )
    })?;
    sim.each_patch(|world, patch| {
        for (key, x) in (0..).zip([-0.5, -0.5, 0.5, 0.5]) {
            if patch.owns([x, 0.0]) {
                world.spawn((Key(key), Position([x, 0.0]), Heard(Vec::new())));
            }
        }
    })?;
    sim.update()?;
    let heard = sim.gather(|world, _| {
        let mut heard = Vec::from_iter(world.query::<&Heard>().iter().map(|it| it.0.clone()));
        heard.iter_mut().for_each(|notes| notes.sort_unstable());
        (heard, world.resource::<Undelivered>().unwrap().count())
    })?;
    assert_eq!(heard[0], (vec![vec![0, 100], vec![103]], 1));
    assert_eq!(heard[1], (vec![vec![2, 102], vec![101]], 1));
    Ok(())
}

#[test]
fn forwarded_mail_for_many_keys_arrives_by_source_and_then_as_sent() -> Result<(), Error> {
    fn write_to_all(patch: Res<Patch>, mut mail: EventWriter<Mail<u64>>) {
        let first = 20 * patch.index() as u64;
        (0..20).for_each(|key| mail.send(Mail::new(Key(key), first + key)));
    }
    fn list(notes: EventReader<Delivered<u64>>, mut heard: ResMut<Vec<u64>>) {
        heard.extend(notes.map(|note| note.message));
    }
    let cut = Cut::bounded([0.0; 2], [1.0; 2], [3, 1])?;
    let mut sim = Container::builder().patches(&Ranks::alone(), cut, |sim| {
        sim.world_mut().insert_resource(Vec::<u64>::new());
        sim.add_systems((write_to_all, deliver::<u64>(), list))
    })?;
    sim.each_patch(|world, patch| {
        world.spawn_batch((0..20).filter(|_| patch.index() == 1).map(Key));
    })?;
    sim.update()?;
    let heard = sim.gather(|world, _| world.resource::<Vec<u64>>().unwrap().clone())?;
    assert_eq!(heard, [vec![], Vec::from_iter(0..60), vec![]]);
    Ok(())
}
