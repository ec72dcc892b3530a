//! `Added`, `Changed` and `Mut`.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::{QueryFilter, SystemConfig};

/// A system that notes the values that pass `F`, and its notes.
fn noting<const SPARSE: bool, F: QueryFilter + 'static>() -> (SystemConfig, Notes<u32>) {
    let notes = Notes::new();
    let seen = notes.clone();
    let note = move |levels: Query<&Level<SPARSE>, F>| {
        assert_eq!(levels.len(), levels.iter().map(|l| seen.push(l.0)).count());
    };
    (note.into_config(), notes)
}

/// A container with the levels from 0 up, and two systems that have seen them.
struct Watched<const SPARSE: bool> {
    sim: Container,
    entities: Vec<Entity>,
    added: Notes<u32>,
    changed: Notes<u32>,
}

impl<const SPARSE: bool> Watched<SPARSE> {
    fn new(mut sim: Container, levels: u32) -> Self {
        let entities = sim
            .world_mut()
            .spawn_batch((0..levels).map(Level::<SPARSE>))
            .to_vec();
        let (note_added, added) = noting::<SPARSE, Added<Level<SPARSE>>>();
        let (note_changed, changed) = noting::<SPARSE, Changed<Level<SPARSE>>>();
        sim.add_systems((note_added, note_changed).priority(-1))
            .unwrap();
        let mut watched = Self {
            sim,
            entities,
            added,
            changed,
        };
        let all = Vec::from_iter(0..levels);
        watched.assert_pass(&all, &all);
        watched
    }

    /// Runs a pass, and checks the values that the two systems saw in it.
    #[track_caller]
    fn assert_pass(&mut self, added: &[u32], changed: &[u32]) {
        self.sim.update().unwrap();
        assert_eq!(self.added.take_sorted(), added, "added");
        assert_eq!(self.changed.take_sorted(), changed, "changed");
    }

    /// Checks what one run of `writer` changes.
    #[track_caller]
    fn assert_changes<M>(
        &mut self,
        writer: impl IntoSystems<M, Config = SystemConfig>,
        changed: &[u32],
    ) {
        let handle = self.sim.add_system(writer).unwrap();
        self.assert_pass(&[], changed);
        self.sim.remove_system(handle).unwrap();
        self.assert_pass(&[], &[]);
    }

    fn touch(&mut self, index: usize) {
        self.sim
            .world_mut()
            .get_mut::<Level<SPARSE>>(self.entities[index]);
    }
}

in_both_storages!(
    a_first_run_sees_everything_and_later_ones_only_what_is_new,
    replacing_is_a_change_and_removing_then_inserting_is_an_addition,
    every_way_of_handing_out_a_mutable_reference_is_a_change,
    reading_through_a_mutable_query_is_no_change,
    mut_counts_only_what_is_written_through,
    values_that_move_between_tables_and_rows_keep_their_history,
    a_system_on_a_slow_interval_misses_no_change,
    a_change_by_a_later_system_or_a_stage_mates_command_is_seen_in_the_next_pass,
    a_system_sees_its_own_commands_but_not_its_own_writes,
    change_filters_work_in_row_systems_loops_slices_and_look_ups,
    or_keeps_what_any_branch_does_however_far_apart,
);

fn a_first_run_sees_everything_and_later_ones_only_what_is_new<const SPARSE: bool>() -> TestResult {
    let mut watched = Watched::<SPARSE>::new(serial(), 3);
    watched.assert_pass(&[], &[]);
    watched.sim.world_mut().spawn(Level::<SPARSE>(3));
    let bare = watched.sim.world_mut().spawn(A(0));
    watched.assert_pass(&[3], &[3]);
    watched.sim.world_mut().insert(bare, Level::<SPARSE>(4))?;
    watched.assert_pass(&[4], &[4]);

    let (latecomer, seen) = noting::<SPARSE, Added<Level<SPARSE>>>();
    watched.sim.add_system(latecomer)?;
    watched.assert_pass(&[], &[]);
    assert_eq!(seen.take_sorted(), [0, 1, 2, 3, 4]);
    Ok(())
}

fn replacing_is_a_change_and_removing_then_inserting_is_an_addition<const SPARSE: bool>()
-> TestResult {
    let mut watched = Watched::<SPARSE>::new(serial(), 4);
    let (world, entities) = (watched.sim.world_mut(), &watched.entities);
    world.insert(entities[0], Level::<SPARSE>(10))?;
    world.insert(entities[1], (Level::<SPARSE>(11), A(0)))?;
    world.remove::<Level<SPARSE>>(entities[2]);
    world.insert(entities[2], Level::<SPARSE>(12))?;
    watched.assert_pass(&[12], &[10, 11, 12]);
    Ok(())
}

fn every_way_of_handing_out_a_mutable_reference_is_a_change<const SPARSE: bool>() -> TestResult {
    type Levels<'w, const SPARSE: bool> = Query<'w, &'static mut Level<SPARSE>>;
    let mut watched = Watched::<SPARSE>::new(serial(), 3);
    let ([first, second, third], all) =
        (<[Entity; 3]>::try_from(&watched.entities[..])?, [0, 1, 2]);
    watched.assert_changes(|mut q: Levels<SPARSE>| q.iter_mut().for_each(|_| {}), &all);
    watched.assert_changes(|mut q: Levels<SPARSE>| _ = q.iter_mut().next(), &[0]);
    watched.assert_changes(
        |mut q: Levels<SPARSE>| q.slices_mut().for_each(|_| {}),
        &all,
    );
    watched.assert_changes(|mut q: Levels<SPARSE>| q.par_for_each(|_| {}), &all);
    watched.assert_changes(move |mut q: Levels<SPARSE>| _ = q.get_mut(second), &[1]);
    watched.assert_changes(
        move |mut q: Levels<SPARSE>| _ = q.get_many_mut([first, third]),
        &[0, 2],
    );
    watched.assert_changes(each(|_: Option<&mut Level<SPARSE>>| {}), &all);
    watched.assert_changes(
        move |world: &mut World| _ = world.get_mut::<Level<SPARSE>>(third),
        &[2],
    );
    watched.assert_changes(
        |world: &mut World| {
            world
                .view_mut::<Level<SPARSE>>()
                .iter_mut()
                .for_each(|_| {})
        },
        &all,
    );
    Ok(())
}

fn reading_through_a_mutable_query_is_no_change<const SPARSE: bool>() -> TestResult {
    let mut watched = Watched::<SPARSE>::new(serial(), 3);
    let entity = watched.entities[1];
    let read = move |levels: Query<&mut Level<SPARSE>>| {
        assert_eq!(levels.iter().map(|level| level.0).sum::<u32>(), 3);
        assert_eq!(levels.get(entity), Some(&Level(1)));
        assert!(levels.contains(entity) && levels.len() == 3);
    };
    watched.assert_changes(read, &[]);
    Ok(())
}

fn mut_counts_only_what_is_written_through<const SPARSE: bool>() -> TestResult {
    fn rewrite_some<const SPARSE: bool>(mut level: Mut<Level<SPARSE>>) {
        if level.0.is_multiple_of(300) {
            *level = Level(level.0);
        }
    }
    type Levels<'w, const SPARSE: bool> = Query<'w, Mut<'static, Level<SPARSE>>>;
    for sim in containers() {
        let (mut watched, some) = (Watched::<SPARSE>::new(sim, 700), [0, 300, 600]);
        watched.assert_changes(
            |mut q: Levels<SPARSE>| q.iter_mut().for_each(rewrite_some),
            &some,
        );
        watched.assert_changes(|mut q: Levels<SPARSE>| q.par_for_each(rewrite_some), &some);
        watched.assert_changes(each(rewrite_some::<SPARSE>), &some);
        watched.assert_changes(
            |mut q: Levels<SPARSE>| q.slices_mut().for_each(|_| {}),
            &Vec::from_iter(0..700),
        );
    }
    Ok(())
}

fn values_that_move_between_tables_and_rows_keep_their_history<const SPARSE: bool>() -> TestResult {
    let mut watched = Watched::<SPARSE>::new(serial(), 1000);
    [500, 998]
        .into_iter()
        .for_each(|index| watched.touch(index));
    let (world, entities) = (watched.sim.world_mut(), &watched.entities);
    world.spawn(Level::<SPARSE>(1000));
    // Each gap is filled from the end, so the new and the changed value land among untouched ones.
    world.despawn(entities[10]);
    world.remove::<Level<SPARSE>>(entities[20]);
    world.despawn(entities[300]);
    world.insert(entities[500], A(0))?;
    world.insert(entities[600], A(0))?;
    world.shrink_to_fit();
    watched.assert_pass(&[1000], &[500, 998, 1000]);

    watched.sim.world_mut().remove::<A>(watched.entities[500]);
    watched.sim.world_mut().despawn(watched.entities[998]);
    watched.assert_pass(&[], &[]);
    Ok(())
}

fn a_system_on_a_slow_interval_misses_no_change<const SPARSE: bool>() -> TestResult {
    let mut clocked = Clocked::new();
    let (note_changed, changed) = noting::<SPARSE, Changed<Level<SPARSE>>>();
    let (note_added, added) = noting::<SPARSE, Added<Level<SPARSE>>>();
    let work = |mut levels: Query<Mut<Level<SPARSE>>>, time: Time, mut commands: Commands| {
        let pass = time.pass() as u32;
        let chosen = levels.iter_mut().filter(|level| level.0 == pass);
        chosen.for_each(|mut level| *level = Level(pass));
        commands.spawn(Level::<SPARSE>(100 + pass));
    };
    clocked
        .sim
        .world_mut()
        .spawn_batch((0..30).map(Level::<SPARSE>));
    (clocked.sim).add_systems((work, (note_changed, note_added).interval(10 * SECOND)))?;
    (0..=10).for_each(|second| _ = clocked.pass_at(second));
    assert_eq!([changed.take().len(), added.take().len()], [41; 2]);

    (11..=20).for_each(|second| _ = clocked.pass_at(second));
    assert_eq!(
        changed.take_sorted(),
        Vec::from_iter((11..=20).chain(111..=120))
    );
    assert_eq!(added.take_sorted(), Vec::from_iter(111..=120));
    Ok(())
}

fn a_change_by_a_later_system_or_a_stage_mates_command_is_seen_in_the_next_pass<
    const SPARSE: bool,
>() -> TestResult {
    let mut watched = Watched::<SPARSE>::new(serial(), 2);
    let entity = watched.entities[0];
    let later = move |mut levels: Query<&mut Level<SPARSE>>| _ = levels.get_mut(entity);
    let later = watched.sim.add_system(later.priority(-2))?;
    (watched.sim).add_system(recording(|commands| _ = commands.spawn(Level::<SPARSE>(2))))?;
    watched.assert_pass(&[], &[]);
    watched.sim.remove_system(later)?;
    watched.assert_pass(&[2], &[0, 2]);
    watched.assert_pass(&[], &[]);
    Ok(())
}

fn a_system_sees_its_own_commands_but_not_its_own_writes<const SPARSE: bool>() -> TestResult {
    let (mut sim, notes) = (serial(), Notes::new());
    let seen = notes.clone();
    sim.world_mut().spawn(Level::<SPARSE>(0));
    sim.add_system(
        move |mut levels: Query<&mut Level<SPARSE>, Changed<Level<SPARSE>>>,
              mut commands: Commands| {
            for level in &mut levels {
                seen.push(level.0);
                commands.spawn(Level::<SPARSE>(level.0 + 1));
                level.0 = 99;
            }
        },
    )?;
    sim.run(3)?;
    assert_eq!(notes.take(), [0, 1, 2]);
    Ok(())
}

fn change_filters_work_in_row_systems_loops_slices_and_look_ups<const SPARSE: bool>() -> TestResult
{
    type Fresh<'w, const SPARSE: bool> = Query<'w, &'static Level<SPARSE>, Changed<Level<SPARSE>>>;
    const TOUCHED: [u32; 5] = [0, 255, 256, 257, 1499];
    for sim in containers() {
        let mut watched = Watched::<SPARSE>::new(sim, 1500);
        let (notes, entities) = (Notes::new(), watched.entities.clone());
        let (from_rows, from_query) = (notes.clone(), notes.clone());
        let rows = each(move |level: &Level<SPARSE>| from_rows.push(level.0));
        let query = move |fresh: Fresh<SPARSE>| {
            let in_order = fresh.par().collect(|level| [*level]);
            assert_eq!(Vec::from_iter(fresh.slices().flatten().copied()), in_order);
            let looked_up = entities.iter().filter_map(|&entity| fresh.get(entity));
            assert_eq!(Vec::from_iter(looked_up.copied()), in_order);
            in_order.iter().for_each(|level| from_query.push(level.0));
        };
        (watched.sim).add_systems((rows.filter::<Changed<Level<SPARSE>>>(), query))?;
        assert_eq!(notes.after_pass(&mut watched.sim).len(), 2 * 1500);

        TOUCHED
            .into_iter()
            .for_each(|index| watched.touch(index as usize));
        watched.assert_pass(&[], &TOUCHED);
        assert_eq!(
            notes.take_sorted(),
            TOUCHED.map(|level| [level; 2]).as_flattened()
        );
    }
    Ok(())
}

#[derive(Component)]
#[component(tracked)]
struct Mood;

fn or_keeps_what_any_branch_does_however_far_apart<const SPARSE: bool>() -> TestResult {
    let mut sim = serial();
    let entities = sim
        .world_mut()
        .spawn_batch((0..1500).map(|n| (Level::<SPARSE>(n), Mood)))
        .to_vec();
    let (note_any, any) = noting::<SPARSE, Or<(Changed<Level<SPARSE>>, Changed<Mood>, With<A>)>>();
    let (note_both, both) = noting::<SPARSE, (Changed<Level<SPARSE>>, Changed<Mood>)>();
    sim.add_systems((note_any, note_both))?;
    sim.world_mut()
        .spawn_batch([1500, 1501].map(|n| (Level::<SPARSE>(n), A(0))));
    sim.update()?;
    assert_eq!([any.take().len(), both.take().len()], [1502, 1500]);

    for (level, mood) in [(300, 800), (1400, 1400)] {
        sim.world_mut().get_mut::<Level<SPARSE>>(entities[level]);
        sim.world_mut().get_mut::<Mood>(entities[mood]);
    }
    assert_eq!(any.after_pass(&mut sim), [300, 800, 1400, 1500, 1501]);
    assert_eq!(both.take(), [1400]);
    Ok(())
}

#[test]
fn a_change_waits_for_a_system_whose_stage_a_failed_pass_skipped() -> TestResult {
    let mut watched = Watched::<false>::new(serial(), 2);
    let entity = watched.entities[1];
    let writer = watched
        .sim
        .add_system(move |mut levels: Query<&mut Level<false>>| {
            levels.get_mut(entity);
            Err("no luck")
        })?;
    assert_error(watched.sim.update(), &["no luck"]);
    watched.sim.remove_system(writer)?;
    watched.assert_pass(&[], &[1]);
    Ok(())
}

#[test]
fn conditions_and_exclusive_systems_look_back_to_their_systems_last_run() -> TestResult {
    let (mut sim, notes) = (serial(), Notes::new());
    let seen = notes.clone();
    let count_new =
        move |world: &mut World| seen.push(world.query_filtered::<(), Added<Mood>>().len());
    sim.add_system(count_new.run_if(|new: Query<(), Added<Mood>>| new.len() >= 3))?;
    for _ in 0..7 {
        sim.world_mut().spawn(Mood);
        sim.update()?;
    }
    assert_eq!(notes.take(), [3, 3]);
    Ok(())
}

#[test]
fn outside_systems_a_filter_looks_back_to_the_start_of_the_latest_pass() -> TestResult {
    let mut sim = serial();
    let new = |sim: &Container| {
        Vec::from_iter(
            sim.world()
                .query_filtered::<&A, Added<Mood>>()
                .iter()
                .map(|a| a.0),
        )
    };
    sim.world_mut().spawn((A(0), Mood));
    assert_eq!(new(&sim), [0]);
    apply(&mut sim, |commands| _ = commands.spawn((A(1), Mood)))?;
    sim.world_mut().spawn((A(2), Mood));
    assert_eq!(new(&sim), [1, 2]);
    sim.update()?;
    assert!(new(&sim).is_empty());
    Ok(())
}

#[test]
fn a_change_filter_counts_as_a_read_and_mut_as_a_write() {
    fn write(_: Query<Mut<Mood>>) {}
    fn changed(_: Query<Entity, Changed<Mood>>) {}
    fn added(_: Query<Entity, Or<(Added<Mood>, With<A>)>>) {}
    assert_eq!(stages_of((changed, added, write)), "changed added | write");
    assert_eq!(stages_of((write, added)), "write | added");
    let aliasing = |_: Query<(Mut<Mood>, &Mood)>| {};
    assert_error(
        serial().add_system(aliasing),
        &["writes `Mood` and names it again"],
    );
}
