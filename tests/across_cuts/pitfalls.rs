//! Small models whose result could depend on where their patches are, or be silently wrong.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;
use weft_ecs::patches::*;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Error};

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 2]);
#[derive(Serialize, Deserialize)]
struct Count(u64);

type Grid = NeighbourGrid<f32, 2, ()>;

fn halves() -> Cut {
    Cut::periodic([0.0; 2], [8.0; 2], [2, 1]).unwrap()
}

/// Each patch has a `Count`, and one entity whose key is its number. The two are 1 apart.
fn pair<T>(
    ranks: &Ranks,
    model: impl Fn(&mut Container) -> Result<T, Error> + Send + Sync + 'static,
) -> Result<Patches, Error> {
    let mut sim = Container::builder()
        .threads(1)
        .patches(ranks, halves(), move |sim| {
            sim.world_mut().insert_saved(Count(0))?;
            model(sim)
        })?;
    sim.each_patch(|world, patch| {
        world.spawn((
            Key(patch.index() as u64),
            Position([3.5 + patch.index() as f32, 0.0]),
        ));
    })?;
    Ok(sim)
}

fn counts(sim: &mut Patches) -> Result<Vec<u64>, Error> {
    sim.gather(|world, _| world.resource::<Count>().unwrap().0)
}

/// On one rank nothing moves, and on two both patches do.
fn swap_ranks(sim: &mut Patches) -> Result<(), Error> {
    let ranks = sim.ranks().count();
    sim.move_patches(|patch| (patch + 1) % ranks)
}

#[track_caller]
fn assert_same_on_one_rank_and_two<T: Debug + PartialEq + Send>(
    run: fn(&Ranks) -> Result<T, Error>,
) {
    let on = |count| {
        let results = Ranks::on_threads(count, |ranks| run(&ranks).map_err(|it| it.to_string()));
        results.unwrap().swap_remove(0).unwrap()
    };
    assert_eq!(on(1), on(2));
}

#[test]
fn mail_arrives_once_if_its_type_has_two_exchanges() {
    fn write(key: &Key, mut mail: RowEventWriter<Mail<u32>>) {
        mail.send(Mail::new(Key(1 - key.0), 0));
    }
    fn read(mail: EventReader<Delivered<u32>>, mut count: ResMut<Count>) {
        count.0 += mail.count() as u64;
    }
    let systems = || (each(write), deliver::<u32>(), deliver::<u32>(), read).chain();
    let mut sim = pair(&Ranks::alone(), move |sim| sim.add_systems(systems())).unwrap();
    sim.update().unwrap();
    let folder = tempfile::tempdir().unwrap();
    sim.save(&folder)
        .and(sim.load(&folder))
        .and(sim.update())
        .unwrap();
    assert_eq!(counts(&mut sim).unwrap(), [2, 2]);
}

#[test]
fn a_patch_that_moves_after_a_new_seed_is_made_as_the_others_were() {
    struct Terrain(u64);
    assert_same_on_one_rank_and_two(|ranks| {
        let mut sim = pair(ranks, |sim| {
            let terrain = Terrain(SharedRandom::new(sim.world(), "terrain").random());
            Ok(sim.world_mut().insert_transient(terrain))
        })?;
        sim.set_seed(5)?;
        swap_ranks(&mut sim)?;
        sim.gather(|world, _| world.resource::<Terrain>().unwrap().0)
    });
}

#[test]
fn a_move_that_cannot_be_loaded_loses_no_patch() {
    #[derive(Serialize, Deserialize)]
    struct Late;
    assert_same_on_one_rank_and_two(|ranks| {
        let mut sim = pair(ranks, |_| Ok(()))?;
        sim.each_patch(|world, _| world.insert_saved(Late).map(drop))?;
        let _ = swap_ranks(&mut sim);
        sim.update()
    });
}

#[test]
fn a_move_after_a_system_has_left_loses_no_patch() {
    assert_same_on_one_rank_and_two(|ranks| {
        let once = |mut control: Control| control.remove_system("once");
        let mut sim = pair(ranks, move |sim| sim.add_system(once.named("once")))?;
        sim.run(2)?;
        let _ = swap_ranks(&mut sim);
        sim.update()
    });
}

#[test]
fn a_search_of_an_earlier_pass_s_halo_fails_whether_or_not_its_patch_has_moved() {
    fn look(positions: Query<&Position>, grid: Res<Grid>, mut count: ResMut<Count>) {
        for position in positions.iter() {
            grid.for_each_within(position.0, 1.0, |_| count.0 += 1);
        }
    }
    assert_same_on_one_rank_and_two(|ranks| {
        let mut sim = pair(ranks, |sim| {
            sim.world_mut()
                .insert_transient(Grid::periodic([0.0; 2], [8.0; 2], 1.0)?);
            let halo = halo(1.0, |position: &Position| (position.0, ()));
            sim.add_systems((halo.run_if(|time: Time| time.pass() == 0), look))
        })?;
        sim.update().and(swap_ranks(&mut sim)).unwrap();
        let error = sim.update().unwrap_err().to_string();
        assert!(error.contains("halo has not run in this pass"), "{error}");
        Ok(error)
    });
}

#[test]
fn a_move_keeps_a_request_to_stop() {
    assert_same_on_one_rank_and_two(|ranks| {
        let stop = |mut control: Control| control.stop();
        let mut sim = pair(ranks, move |sim| sim.add_startup_systems(stop))?;
        swap_ranks(&mut sim)?;
        sim.run(3)?;
        Ok(sim.passes())
    });
}

#[test]
fn a_load_forgets_a_request_to_stop_from_a_failed_pass() -> Result<(), Error> {
    fn stop_and_fail(time: Time, patch: Res<Patch>, mut control: Control) -> SystemResult {
        match (time.pass(), patch.index()) {
            (5, 0) => control.stop(),
            (5, _) => return Err("it went wrong".into()),
            _ => {}
        }
        Ok(())
    }
    let folder = tempfile::tempdir().unwrap();
    let mut sim = pair(&Ranks::alone(), |sim| sim.add_system(stop_and_fail))?;
    sim.save(&folder)?;
    assert!(sim.run(9).is_err());
    sim.load(&folder)?;
    sim.run(3)?;
    assert_eq!(sim.passes(), 3);
    Ok(())
}

#[test]
fn a_load_that_is_refused_after_a_stop_leaves_the_patches_fit_to_save() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = pair(&Ranks::alone(), |_| Ok(()))?;
    sim.save(&folder)?;
    sim.stop()?;
    assert!(sim.load(&folder).is_err());
    sim.save(&folder)
}

#[test]
fn a_deferred_function_may_not_give_a_patch_a_seed_of_its_own() -> Result<(), Error> {
    let reseed = |mut control: Control| control.defer(|sim| sim.set_seed(3));
    let draw = |mut random: SharedRandom, mut count: ResMut<Count>| count.0 = random.random();
    let mut sim = pair(&Ranks::alone(), move |sim| sim.add_systems((reseed, draw)))?;
    let error = sim.run(2).unwrap_err().to_string();
    assert!(error.contains("may not set its seed"), "{error}");
    Ok(())
}

#[test]
fn ranks_with_different_clocks_are_refused() -> Result<(), Error> {
    let are_refused = Ranks::on_threads(2, |ranks| {
        let clock = Clock::per_second(if ranks.is_first() { 30 } else { 60 });
        let builder = Container::builder().threads(1).clock(clock);
        builder.patches(&ranks, halves(), |_| Ok(())).is_err()
    })?;
    assert_eq!(are_refused, [true; 2]);
    Ok(())
}

#[test]
fn ranks_agree_on_whether_they_can_go_on_after_different_calls() -> Result<(), Error> {
    let messages = Ranks::on_threads(2, |ranks| {
        let mut sim = pair(&ranks, |_| Ok(())).unwrap();
        assert!(if ranks.is_first() {
            sim.digest().is_err()
        } else {
            sim.update().is_err()
        });
        sim.update().map_err(|error| error.to_string())
    })?;
    assert_eq!(messages[0], messages[1]);
    Ok(())
}

#[test]
fn a_save_that_only_one_rank_calls_takes_one_meeting() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let digests = Ranks::on_threads(2, |ranks| {
        let mut sim = pair(&ranks, |_| Ok(())).unwrap();
        assert!(if ranks.is_first() {
            sim.save(&folder).is_err()
        } else {
            sim.digest().is_err()
        });
        sim.digest()
    })?;
    digests.into_iter().try_for_each(|digest| digest.map(drop))
}

#[test]
fn a_search_between_passes_fails_after_a_move_even_on_a_patch_that_stayed() -> Result<(), Error> {
    let mut sim = pair(&Ranks::alone(), |sim| {
        let grid = Grid::periodic([0.0; 2], [8.0; 2], 1.0)?;
        sim.world_mut().insert_transient(grid);
        sim.add_system(halo(1.0, |position: &Position| (position.0, ())))
    })?;
    let sizes = |sim: &mut Patches| sim.gather(|world, _| world.resource::<Grid>().unwrap().len());
    sim.update()?;
    assert_eq!(sizes(&mut sim)?, [2, 2]);
    swap_ranks(&mut sim)?;
    assert!(sizes(&mut sim).is_err());
    Ok(())
}

#[test]
fn a_grid_that_no_halo_fills_is_refused_unless_it_is_wrapped() -> Result<(), Error> {
    struct Landmarks(Grid);
    fn fill(positions: Query<&Position>, grid: &mut Grid) {
        grid.rebuild(positions.par(), |position| (position.0, ()));
    }
    let grid = || Grid::periodic([0.0; 2], [8.0; 2], 1.0);
    let mut bare = pair(&Ranks::alone(), move |sim| {
        sim.world_mut().insert_transient(grid()?);
        sim.add_system(|all: Query<&Position>, mut grid: ResMut<Grid>| fill(all, &mut grid))
    })?;
    let error = bare.update().unwrap_err().to_string();
    assert!(
        error.contains("`NeighbourGrid<f32, 2, ()>`, but no `halo` fills it"),
        "{error}"
    );

    let mut wrapped = pair(&Ranks::alone(), move |sim| {
        sim.world_mut().insert_transient(Landmarks(grid()?));
        sim.add_system(|all: Query<&Position>, mut own: ResMut<Landmarks>| fill(all, &mut own.0))
    })?;
    wrapped.update()
}

#[test]
fn mail_and_bids_that_no_exchange_takes_are_warned_of_once() -> Result<(), Error> {
    fn write(
        me: Entity,
        key: &Key,
        time: Time,
        mut taken: RowEventWriter<Mail<u8>>,
        mut lost: RowEventWriter<Mail<u32>>,
        mut bids: RowEventWriter<Bid<f32>>,
    ) {
        taken.send(Mail::new(*key, 0));
        if time.pass() >= 2 {
            lost.send(Mail::new(*key, 0));
            bids.send(Bid::new(*key, me, 0.0));
        }
    }
    let (lines, log) = std::sync::mpsc::channel();
    let sink = weft_ecs::LogSink::new(move |line| _ = lines.send(line.message.to_owned()));
    let builder = Container::builder().threads(1).log_sink(sink);
    let mut sim = builder.patches(&Ranks::alone(), halves(), |sim| {
        let key = Key(Patch::of(sim.world()).index() as u64);
        sim.world_mut().spawn(key);
        sim.add_systems((each(write), deliver::<u8>()))
    })?;
    sim.run(2)?;
    assert_eq!(log.try_iter().count(), 0);
    sim.run(3)?;
    let expected = [
        "`Mail<u32>` events are dropped, since no system takes them; add `deliver::<u32>()`",
        "`Bid<f32>` events are dropped, since no system takes them; add `settle::<f32>()`",
    ];
    assert_eq!(Vec::from_iter(log.try_iter()), expected);
    Ok(())
}
