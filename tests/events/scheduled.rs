//! Events that are sent for a later pass.

use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

/// A reader that notes each number with the pass in which it got it.
fn listener(heard: &Notes<(u64, u32)>) -> SystemConfig {
    let heard = heard.clone();
    let listen = move |events: EventReader<u32>, time: Time| {
        events.for_each(|&event| heard.push((time.pass(), event)));
    };
    listen.named("listener")
}

fn in_pass(pass: u64) -> impl Fn(Time) -> bool + Clone {
    move |time: Time| time.pass() == pass
}

#[test]
fn a_reader_gets_an_event_so_many_passes_later_on_either_side_of_the_writer() -> TestResult {
    let (mut sim, before, after) = (serial(), Notes::new(), Notes::new());
    let write = |mut later: EventWriter<u32>| {
        for delay in [5, 0, 2, 1_u32] {
            later.send_after(delay.into(), delay);
        }
        later.send(100);
        later.send_after(u64::MAX, 200);
    };
    sim.add_system(listener(&before).named("before"))?;
    sim.add_systems((write.run_if(in_pass(3)), listener(&after)))?;
    sim.run(20)?;
    assert_eq!(after.take(), [(3, 0), (3, 100), (4, 1), (5, 2), (8, 5)]);
    assert_eq!(before.take(), [(4, 0), (4, 100), (4, 1), (5, 2), (8, 5)]);
    Ok(())
}

#[test]
fn the_world_counts_the_passes_that_begin() -> TestResult {
    let (mut sim, heard) = (serial(), Notes::new());
    for delay in [2, 1, 0_u32] {
        sim.world_mut().send_event_after(delay.into(), delay);
    }
    let exclusive = |world: &mut World| world.send_event_after(1, 20_u32);
    sim.add_systems((exclusive.run_if(in_pass(4)), listener(&heard)))?;
    sim.update()?;
    sim.world_mut().send_event_after(2, 10_u32);
    sim.run(9)?;
    assert_eq!(heard.take(), [(0, 0), (0, 1), (1, 2), (2, 10), (5, 20)]);
    Ok(())
}

#[test]
fn commands_count_the_passes_as_a_writer_does() -> TestResult {
    let (mut sim, heard) = (serial(), Notes::new());
    let send = |mut commands: Commands| {
        for delay in [2, 0, 1_u32] {
            commands.send_event_after(delay.into(), delay);
        }
    };
    sim.add_systems((send.run_if(in_pass(3)), listener(&heard)).chain())?;
    sim.run(9)?;
    assert_eq!(heard.take(), [(3, 0), (4, 1), (5, 2)]);
    Ok(())
}

#[test]
fn events_for_one_pass_keep_the_order_of_passes_systems_and_rows() -> TestResult {
    const ROWS: u32 = 3000;
    let from_rows = |a: &A, mut later: RowEventWriter<u32>| later.send_after(2, a.0);
    let from_a_loop = |all: Query<&A>, mut later: EventWriter<u32>| {
        later.send_after(2, ROWS);
        (all.par()).for_each_with(&mut later, |a, mut later| {
            later.send_after(2, ROWS + 1 + a.0)
        });
        later.send_after(2, 2 * ROWS + 1);
    };
    let a_pass_later = |mut later: EventWriter<u32>| later.send_after(1, 2 * ROWS + 2);
    let when_they_are_due = |mut now: EventWriter<u32>| now.send(2 * ROWS + 3);
    for mut sim in containers() {
        let heard = Notes::new();
        sim.world_mut().spawn_batch((0..ROWS).map(A));
        sim.add_systems((
            when_they_are_due.run_if(in_pass(2)),
            a_pass_later.run_if(in_pass(1)),
            each(from_rows).run_if(in_pass(0)),
            from_a_loop.run_if(in_pass(0)),
            listener(&heard),
        ))?;
        sim.run(4)?;
        assert!(
            heard
                .take()
                .into_iter()
                .eq((0..2 * ROWS + 4).map(|event| (2, event)))
        );
    }
    Ok(())
}

#[test]
fn a_parallel_loop_over_events_can_schedule_more_of_their_type() -> TestResult {
    let repeat = |mut due: EventReader<u32>, mut later: EventWriter<u32>| {
        (due.par()).for_each_with(&mut later, |&period, mut later| {
            later.send_after(period.into(), period);
        });
    };
    for mut sim in containers() {
        let heard = Notes::new();
        sim.add_systems((repeat, listener(&heard)))?;
        (1..=40_u32).for_each(|period| sim.world_mut().send_event(period));
        sim.run(100)?;
        let all = (0..100).flat_map(|pass| (1..=40).map(move |period| (pass, period)));
        let due = all.filter(|&(pass, period)| pass % u64::from(period) == 0);
        assert_eq!(heard.take_sorted(), Vec::from_iter(due));
    }
    Ok(())
}

#[test]
fn an_event_needs_a_reader_only_when_it_arrives() -> TestResult {
    let (mut sim, heard) = (serial(), Notes::new());
    sim.world_mut().send_event_after(2, 2_u32);
    sim.world_mut().send_event_after(3, 3_u32);
    sim.run(2)?;
    sim.world_mut().shrink_to_fit();
    sim.add_system(listener(&heard).run_if(in_pass(5)))?;
    sim.run(5)?;
    assert_eq!(heard.take(), [(5, 3)]);
    Ok(())
}

#[test]
fn a_failed_pass_counts_and_loses_no_event() -> TestResult {
    let (mut sim, heard) = (serial(), Notes::new());
    let fail = |mut later: EventWriter<u32>| -> SystemResult {
        later.send_after(2, 7);
        Err("no luck".into())
    };
    sim.add_systems((fail.run_if(in_pass(0)), listener(&heard)))?;
    sim.world_mut().send_event_after(1, 1_u32);
    sim.world_mut().send_event_after(4, 4_u32);
    assert!(sim.update().is_err());
    sim.run(5)?;
    assert_eq!(heard.take(), [(1, 1), (2, 7), (3, 4)]);
    Ok(())
}

#[test]
fn panicking_destructors_of_unread_events_fail_one_pass_and_lose_no_other_event() -> TestResult {
    let (mut sim, heard, drops) = (serial(), Notes::new(), Notes::new());
    sim.add_system(listener(&heard))?;
    let world = sim.world_mut();
    for (delay, id) in [(1, 1), (1, 2), (9, 3), (9, 4)] {
        world.send_event_after(delay, Token::panicking(id, &drops));
    }
    world.send_event_after(1, 5_u32);
    assert_mentions(sim.update().unwrap_err(), &["scheduled event", "token 1"]);
    assert_eq!(drops.take(), [1, 2]);
    sim.update()?;
    assert_eq!(heard.take(), [(1, 5)]);
    let world = sim.into_world();
    assert_mentions(panic_of(|| drop(world)), &["token 3"]);
    assert_eq!(drops.take(), [3, 4]);
    Ok(())
}

#[test]
fn events_of_no_size_are_counted() -> TestResult {
    let (mut sim, counts) = (serial(), Notes::new());
    let noted = counts.clone();
    sim.add_system(move |pings: EventReader<Ping>| noted.push(pings.count()))?;
    for delay in [3, 1, 3, 3] {
        sim.world_mut().send_event_after(delay, Ping);
    }
    sim.run(4)?;
    assert_eq!(counts.take(), [1, 0, 3, 0]);
    Ok(())
}

#[cfg(feature = "checkpoint")]
mod in_the_state {
    use super::*;
    use weft_ecs::Digest;

    fn listening(heard: &Notes<(u64, u32)>) -> Container {
        let mut sim = serial();
        sim.add_system(listener(heard)).unwrap();
        sim
    }

    #[test]
    fn a_load_or_a_restore_replaces_the_waiting_events() -> TestResult {
        let heard = Notes::new();
        let finish = |sim: &mut Container| {
            sim.run(12).unwrap();
            (heard.take(), sim.digest().unwrap())
        };
        let mut sim = listening(&heard);
        // Each of the passes has more events than one record of a file holds.
        for event in 0..15_000_u32 {
            (sim.world_mut()).send_event_after(u64::from(event % 3 * 4 + 1), event);
        }
        sim.world_mut().send_event_after(u64::MAX, 0_u32);
        sim.run(2)?;
        heard.take();
        let (snapshot, mut file) = (sim.snapshot()?, Vec::new());
        sim.save_to(&mut file)?;
        let straight = finish(&mut sim);
        assert_eq!(straight.0.len(), 10_000);

        for from_file in [false, true] {
            let mut fresh = listening(&heard);
            sim.world_mut().send_event_after(3, 99_u32);
            for sim in [&mut sim, &mut fresh] {
                match from_file {
                    true => sim.load_from(&*file)?,
                    false => sim.restore(&snapshot)?,
                }
                assert!(finish(sim) == straight, "from a file: {from_file}");
            }
        }
        Ok(())
    }

    #[test]
    fn waiting_events_outlast_a_load_where_no_system_knows_their_type() -> TestResult {
        let (mut sim, mut fresh, heard) = (serial(), serial(), Notes::new());
        sim.world_mut().send_event_after(3, 3_u32);
        fresh.world_mut().send_event_after(3, 3_u8);
        fresh.restore(&sim.snapshot()?)?;
        assert_eq!(fresh.digest()?, sim.digest()?);
        fresh.add_system(listener(&heard))?;
        fresh.run(3)?;
        assert_eq!(heard.take(), [(2, 3)]);
        Ok(())
    }

    fn digest_after(passes: u64, events: &[(u64, u32)]) -> Digest {
        let mut sim = listening(&Notes::new());
        for &(delay, event) in events {
            sim.world_mut().send_event_after(delay, event);
        }
        sim.run(passes).unwrap();
        sim.digest().unwrap()
    }

    #[test]
    fn a_digest_has_the_value_pass_and_order_of_waiting_events_and_nothing_of_past_ones() {
        let calendars: [&[(u64, u32)]; 6] = [
            &[],
            &[(3, 1)],
            &[(3, 2)],
            &[(4, 1)],
            &[(3, 1), (3, 2)],
            &[(3, 2), (3, 1)],
        ];
        let distinct = |passes: u64| {
            let digests = calendars.map(|events| digest_after(passes, events));
            std::collections::BTreeSet::from(digests).len()
        };
        assert_eq!((distinct(1), distinct(4)), (6, 1));
        let (one_way, the_other) = ([(3, 1), (4, 2)], [(4, 2), (3, 1)]);
        assert_eq!(digest_after(1, &one_way), digest_after(1, &the_other));
    }

    #[test]
    fn a_type_that_waits_must_be_saved_or_transient() -> TestResult {
        let (mut sim, drops) = (serial(), Notes::new());
        sim.world_mut().send_event_after(5, Token::new(1, &drops));
        let refusal = sim.save_to(&mut Vec::new()).unwrap_err();
        assert_mentions(refusal, &["Token", "a scheduled event", "register_saved"]);
        sim.world_mut().register_transient::<Token>();
        let snapshot = sim.snapshot()?;
        assert_eq!(drops.take(), [0; 0]);
        sim.restore(&snapshot)?;
        assert_eq!(drops.take(), [1]);
        Ok(())
    }
}

#[cfg(feature = "inspect")]
#[test]
fn the_divergence_finder_sees_a_waiting_event_in_the_pass_that_sends_it() -> TestResult {
    for events in [[(50, 1_u32), (50, 2)], [(50, 1), (51, 1)]] {
        let mut events = events.into_iter();
        let comparison = Container::builder().find_divergence([1, 2], 9, |builder| {
            let (mut sim, (delay, event)) = (builder.build()?, events.next().unwrap());
            let write = move |mut later: EventWriter<u32>| later.send_after(delay, event);
            sim.add_system(write.run_if(in_pass(2)))?;
            Ok(sim)
        })?;
        let divergence = comparison.divergence.expect("the runs differ");
        let subject = weft_ecs::Subject::Events("u32".into());
        assert_eq!((divergence.pass, divergence.subject), (2, subject));
    }
    Ok(())
}
