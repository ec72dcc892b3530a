//! Queues between parallel systems.

use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

struct Number(u32);

/// Sends the number of the pass.
fn count_passes(mut numbers: EventWriter<Number>, time: Time) {
    numbers.send(Number(time.pass() as u32));
}

/// A system that takes up to `most` numbers in each run, and what it has taken.
fn taking(most: usize) -> (SystemConfig, Notes<u32>) {
    let notes = Notes::new();
    let taken = notes.clone();
    let read = move |numbers: EventReader<Number>| {
        numbers.take(most).for_each(|number| notes.push(number.0));
    };
    (read.into_config(), taken)
}

fn reader() -> (SystemConfig, Notes<u32>) {
    taking(usize::MAX)
}

#[test]
fn a_reader_gets_an_earlier_writers_events_in_the_same_pass_and_a_later_ones_in_the_next()
-> TestResult {
    let ((early, got_early), (late, got_late)) = (reader(), reader());
    let mut sim = serial();
    sim.add_systems((early, count_passes, late))?;
    sim.run(3)?;
    assert_eq!(got_early.take(), [0, 1]);
    assert_eq!(got_late.take(), [0, 1, 2]);
    Ok(())
}

#[test]
fn an_event_sent_through_commands_arrives_when_their_stage_ends() -> TestResult {
    let send = |mut commands: Commands, time: Time| commands.send_event(Number(time.pass() as u32));
    let ((mate, got_mate), (later, got_later)) = (reader(), reader());
    let mut sim = serial();
    sim.add_systems((send.named("send"), mate, later.after("send")))?;
    sim.run(3)?;
    assert_eq!(got_mate.take(), [0, 1]);
    assert_eq!(got_later.take(), [0, 1, 2]);
    Ok(())
}

#[test]
fn readers_that_run_less_often_than_the_writer_miss_nothing_and_see_nothing_twice() -> TestResult {
    let [(quick, got_quick), (slow, got_slow), (gated, got_gated)] = [(); 3].map(|()| reader());
    let gated = gated.run_if(|time: Time| time.pass() % 7 == 6);
    let mut clocked = Clocked::new();
    (clocked.sim).add_systems((count_passes, quick, slow.interval(10 * SECOND), gated))?;
    (0..10).for_each(|second| _ = clocked.pass_at(second));
    assert!(got_slow.take().is_empty());
    (10..=20).for_each(|second| _ = clocked.pass_at(second));
    for got in [got_quick, got_slow, got_gated] {
        assert_eq!(got.take(), Vec::from_iter(0..=20));
    }
    Ok(())
}

#[test]
fn events_that_a_reader_does_not_take_wait_for_its_next_run() -> TestResult {
    let (two_at_a_time, got) = taking(2);
    let mut sim = serial();
    sim.add_system(two_at_a_time)?;
    (1..=5).for_each(|number| sim.world_mut().send_event(Number(number)));
    let passes = [(); 4].map(|()| got.after_pass(&mut sim));
    assert_eq!(passes, [vec![1, 2], vec![3, 4], vec![5], vec![]]);
    Ok(())
}

#[test]
fn a_reader_counts_what_remains_and_can_skip_it() -> TestResult {
    let (other, got) = reader();
    let skip = |mut numbers: EventReader<Number>, time: Time| {
        if time.pass() == 0 {
            assert_eq!((numbers.len(), numbers.is_empty()), (3, false));
            numbers.next();
            assert_eq!(numbers.len(), 2);
            numbers.clear();
        }
        assert!(numbers.is_empty() && numbers.next().is_none());
    };
    let mut sim = serial();
    sim.add_systems((skip, other))?;
    (1..=3).for_each(|number| sim.world_mut().send_event(Number(number)));
    sim.run(2)?;
    assert_eq!(got.take(), [1, 2, 3]);
    Ok(())
}

#[test]
fn events_keep_system_order_and_then_row_order_at_any_thread_count() -> TestResult {
    let from_a_loop = |rows: Query<&A>, mut numbers: EventWriter<Number>| {
        numbers.send(Number(0));
        (rows.par()).for_each_with(&mut numbers, |a, mut numbers| numbers.send(Number(a.0)));
        numbers.extend([Number(1000), Number(1001)]);
    };
    let from_rows = |a: &A, mut numbers: RowEventWriter<Number>| {
        numbers.send(Number(1000 + 2 * a.0));
        numbers.send(Number(1001 + 2 * a.0));
    };
    let last = |mut numbers: EventWriter<Number>| numbers.send(Number(3000));
    for mut sim in containers() {
        let (read, got) = reader();
        sim.world_mut().spawn_batch((1..600).map(A));
        sim.world_mut()
            .spawn_batch((600..1000).map(|n| (A(n), B(0))));
        sim.add_systems((from_a_loop, each(from_rows), last, read))?;
        assert_eq!(sim.plan()?.stages()[0].systems().len(), 3);
        for _ in 0..3 {
            assert_eq!(got.after_pass(&mut sim), Vec::from_iter(0..=3000));
        }
    }
    Ok(())
}

fn send_by_command(number: u32) -> impl FnOnce(&mut World) + Send {
    move |world| world.send_event(Number(number))
}

/// What a reader gets in one pass after `writers`, in a world of one `A`.
fn sent_by<M>(writers: impl IntoSystems<M>) -> Vec<u32> {
    let ((read, got), mut sim) = (reader(), serial());
    sim.world_mut().spawn(A(0));
    sim.add_systems((writers, read)).unwrap();
    got.after_pass(&mut sim)
}

#[test]
fn events_join_the_queue_after_their_systems_commands_and_before_the_next_systems() {
    let first = |mut numbers: EventWriter<Number>, mut commands: Commands| {
        numbers.send(Number(2));
        commands.queue(send_by_command(1));
    };
    let second = |_: &A, mut commands: RowCommands, mut numbers: RowEventWriter<Number>| {
        numbers.send(Number(4));
        commands.queue(send_by_command(3));
    };
    assert_eq!(sent_by((first, each(second))), [1, 2, 3, 4]);
}

#[test]
fn a_row_systems_events_follow_its_commands_whichever_parameter_comes_first() {
    let write = |_: &A, mut numbers: RowEventWriter<Number>, mut commands: RowCommands| {
        numbers.send(Number(2));
        commands.queue(send_by_command(1));
    };
    assert_eq!(sent_by(each(write)), [1, 2]);
}

#[test]
fn readers_and_writers_work_inside_a_derived_parameter() {
    #[derive(SystemParam)]
    struct Relay<'w> {
        input: EventReader<'w, u32>,
        output: EventWriter<'w, Number>,
    }
    let relay = |mut relay: Relay| relay.output.extend(relay.input.map(|&n| Number(2 * n)));
    let feed = |mut input: EventWriter<u32>| input.extend([1, 2]);
    assert_eq!(sent_by((feed, relay)), [2, 4]);
}

#[test]
fn a_system_that_reads_and_writes_one_queue_gets_its_own_events_in_its_next_run() {
    let ((read, got), mut sim) = (reader(), serial());
    let double = |numbers: EventReader<Number>, mut doubles: EventWriter<Number>| {
        doubles.extend(numbers.map(|number| Number(2 * number.0)));
    };
    sim.add_systems((double, read)).unwrap();
    sim.world_mut().send_event(Number(1));
    sim.run(3).unwrap();
    assert_eq!(got.take(), [1, 2, 4, 8]);
}

#[test]
fn a_condition_reads_a_queue_apart_from_its_system() -> TestResult {
    let ((read, got), journal, mut sim) = (reader(), Journal::default(), serial());
    let has_news = |numbers: EventReader<Number>| numbers.count() > 0;
    sim.add_systems((read, journal.noting("ran")).run_if(has_news))?;
    sim.world_mut().send_event(Number(7));
    sim.run(3)?;
    assert_eq!(got.take(), [7]);
    assert_eq!(journal.take(), ["ran"]);
    Ok(())
}

#[test]
fn what_a_failed_writer_sent_arrives_once_in_the_next_pass() -> TestResult {
    let ((read, got), mut sim) = (reader(), serial());
    let falter = |numbers: EventWriter<Number>, time: Time| {
        count_passes(numbers, time);
        assert!(time.pass() > 0, "first pass");
    };
    sim.add_systems((falter, read))?;
    assert_error(sim.update(), &["first pass"]);
    assert!(got.take().is_empty());
    sim.run(2)?;
    assert_eq!(got.take(), [0, 1, 2]);
    Ok(())
}

#[test]
fn events_sent_before_the_first_pass_wait_for_readers_and_later_ones_do_not() -> TestResult {
    let ((read, got), mut sim) = (reader(), serial());
    sim.world_mut().send_event(Number(1));
    let read = sim.add_system(read)?;
    assert_eq!(got.after_pass(&mut sim), [1]);

    sim.remove_system(read)?;
    sim.world_mut().send_event(Number(2));
    let (read, got) = reader();
    sim.add_system(read)?;
    sim.world_mut().send_event(Number(3));
    assert_eq!(got.after_pass(&mut sim), [3]);
    Ok(())
}

#[test]
fn a_reader_that_replaces_another_gets_what_that_one_had_left() -> TestResult {
    let ((old, got_old), (new, got_new), mut sim) = (taking(1), reader(), serial());
    sim.add_system(old.named("reader"))?;
    (1..=3).for_each(|number| sim.world_mut().send_event(Number(number)));
    assert_eq!(got_old.after_pass(&mut sim), [1]);
    sim.add_system(new.named("reader"))?;
    assert_eq!(got_new.after_pass(&mut sim), [2, 3]);
    Ok(())
}

/// A container in which each pass sends a token with its number, and the tokens dropped.
fn sending_tokens() -> (Container, Notes<u32>) {
    let (mut sim, drops) = (serial(), Notes::new());
    let notes = drops.clone();
    let send = move |mut tokens: EventWriter<Token>, time: Time| {
        tokens.send(Token::new(time.pass() as u32, &notes));
    };
    sim.add_system(send).unwrap();
    (sim, drops)
}

fn read_tokens(mut tokens: EventReader<Token>) {
    tokens.clear();
}

#[test]
fn an_event_is_dropped_once_as_soon_as_every_reader_has_read_it() -> TestResult {
    let (mut sim, drops) = sending_tokens();
    sim.add_systems((
        read_tokens,
        read_tokens.run_if(|time: Time| time.pass() == 2),
    ))?;
    let passes = [(); 4].map(|()| drops.after_pass(&mut sim));
    assert_eq!(passes, [vec![], vec![], vec![0, 1, 2], vec![]]);
    drop(sim);
    assert_eq!(drops.take(), [3]);
    Ok(())
}

#[test]
fn a_queue_with_no_reader_keeps_nothing() {
    let (mut sim, drops) = sending_tokens();
    assert_eq!(drops.after_pass(&mut sim), [0]);
    sim.world_mut().send_event(Token::new(9, &drops));
    assert_eq!(drops.take(), [9]);
}

#[test]
fn what_a_removed_reader_left_goes_with_the_next_event() -> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    let idle = sim.add_system(read_tokens.run_if(|| false))?;
    (0..2).for_each(|id| sim.world_mut().send_event(Token::new(id, &drops)));
    assert!(drops.after_pass(&mut sim).is_empty());
    sim.remove_system(idle)?;
    sim.world_mut().send_event(Token::new(2, &drops));
    assert_eq!(drops.take_sorted(), [0, 1, 2]);
    Ok(())
}

#[test]
fn a_refused_reader_holds_nothing_back() {
    let (mut sim, drops) = sending_tokens();
    let clashing = |_: EventReader<Token>, _: Query<&mut A>, _: Query<&A>| {};
    assert_error(sim.add_system(clashing), &["conflicts with itself"]);
    assert_eq!(drops.after_pass(&mut sim), [0]);
}

#[test]
fn events_whose_destructors_panic_fail_the_pass_and_are_each_dropped_once() -> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    sim.add_system(read_tokens)?;
    (0..2).for_each(|id| sim.world_mut().send_event(Token::panicking(id, &drops)));
    sim.world_mut().send_event(Token::new(2, &drops));
    assert_error(sim.update(), &["read_tokens", "token 0"]);
    assert_eq!(drops.take(), [0, 1, 2]);

    sim.world_mut().send_event(Token::new(3, &drops));
    assert_eq!(drops.after_pass(&mut sim), [3]);
    Ok(())
}
