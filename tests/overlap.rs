//! What may run at the same time does, what conflicts never does, and pools do not deadlock.

use std::collections::HashSet;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::rayon::prelude::*;
use weft_ecs::rayon::{self, ThreadPool, ThreadPoolBuilder};
use weft_ecs::{ContainerBuilder, Dispatch, LogSink, QueryData, QueryFilter, SystemConfig};

const SPREADING: [Dispatch; 2] = [Dispatch::Auto, Dispatch::Pooled];
const ROWS: u64 = 1_000;

#[derive(Component)]
struct Count(u64);
#[derive(Component)]
struct Marked;
#[derive(Component)]
#[component(sparse)]
struct Flagged;
struct Total(u64);

/// Turns a hang into a failure.
fn without_hanging(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = channel::<()>();
    let thread = thread::spawn(move || {
        let _alive = alive;
        test();
    });
    let end = ended.recv_timeout(Duration::from_secs(120));
    assert_eq!(end, Err(RecvTimeoutError::Disconnected), "the test hangs");
    thread.join().unwrap_or_else(|panic| resume_unwind(panic));
}

/// Holds each thread that attends until enough different ones have come.
struct Meeting {
    quorum: usize,
    threads: Mutex<HashSet<ThreadId>>,
    arrival: Condvar,
}

impl Meeting {
    fn of(quorum: usize) -> Arc<Self> {
        Arc::new(Self {
            quorum,
            threads: Mutex::default(),
            arrival: Condvar::new(),
        })
    }

    fn attend(&self) {
        let mut threads = self.threads.lock().unwrap();
        threads.insert(thread::current().id());
        self.arrival.notify_all();
        drop(self.arrival.wait_while(threads, |t| t.len() < self.quorum));
    }

    /// A system that reads what all the other attendees read.
    fn attendee(self: &Arc<Self>) -> SystemConfig {
        let meeting = self.clone();
        (move |_: Query<&Count>, _: Res<Total>| meeting.attend()).into_config()
    }

    fn took_place(&self) -> bool {
        self.threads.lock().unwrap().len() >= self.quorum
    }
}

/// Notices when two systems are inside it at once.
#[derive(Default)]
struct Room {
    occupants: AtomicUsize,
    visits: AtomicUsize,
    was_shared: AtomicBool,
}

impl Room {
    fn visit(&self) {
        self.visit_while(|| {});
    }

    fn visit_while(&self, stay: impl FnOnce()) {
        self.visits.fetch_add(1, SeqCst);
        let others = self.occupants.fetch_add(1, SeqCst);
        self.was_shared.fetch_or(others > 0, SeqCst);
        stay();
        // Invites any job that is ready to run now, on this thread or on another.
        rayon::yield_now();
        thread::yield_now();
        self.occupants.fetch_sub(1, SeqCst);
    }

    fn visitor<D: QueryData + 'static, F: QueryFilter + 'static>(self: &Arc<Self>) -> SystemConfig {
        let room = self.clone();
        (move |_: Query<D, F>| room.visit()).into_config()
    }
}

fn pool_of(threads: usize) -> Arc<ThreadPool> {
    Arc::new(
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap(),
    )
}

fn populated(builder: ContainerBuilder) -> Container {
    let mut container = builder.build().unwrap();
    let world = container.world_mut();
    world.insert_resource(Total(0));
    world.spawn_batch((0..ROWS).map(|_| Count(0)));
    container
}

fn container(threads: usize, dispatch: Dispatch) -> Container {
    populated(Container::builder().threads(threads).dispatch(dispatch))
}

/// Raises the total by `ROWS` in each pass, by way of a row system and a parallel loop.
fn add_counting(container: &mut Container) {
    let count = each(|count: &mut Count| count.0 += 1);
    let sum = |counts: Query<&Count>, mut total: ResMut<Total>| {
        total.0 = counts.par().reduce(|count| count.0, |a, b| a + b).unwrap();
    };
    container.add_systems((count, sum)).unwrap();
}

fn total(container: &Container) -> u64 {
    container.world().resource::<Total>().unwrap().0
}

/// Runs one pass, in which `add`'s systems must bring `threads` threads together.
fn assert_threads_meet(threads: usize, add: fn(&mut Container, Arc<Meeting>)) {
    without_hanging(move || {
        for dispatch in SPREADING {
            let (mut container, meeting) = (container(threads, dispatch), Meeting::of(threads));
            add(&mut container, meeting.clone());
            container.update().unwrap();
            assert!(meeting.took_place(), "with {dispatch:?}");
        }
    });
}

fn add_an_attendee_per_thread(container: &mut Container, meeting: Arc<Meeting>) {
    for _ in 0..container.threads() {
        container.add_system(meeting.attendee()).unwrap();
    }
}

#[test]
fn stage_mates_overlap_from_their_first_pass() {
    assert_threads_meet(2, add_an_attendee_per_thread);
    assert_threads_meet(8, add_an_attendee_per_thread);
}

#[test]
fn stage_mates_overlap_when_added_to_a_container_whose_passes_were_light() {
    assert_threads_meet(2, |container, meeting| {
        container.add_system(|| {}).unwrap();
        container.run(1_000).unwrap();
        add_an_attendee_per_thread(container, meeting);
    });
}

#[test]
fn recorders_and_writers_of_disjoint_rows_overlap() {
    assert_threads_meet(2, |container, meeting| {
        let other = meeting.clone();
        let flagged = move |_: Query<&mut Count, With<Flagged>>, _: Commands| meeting.attend();
        let rest = move |_: Query<&mut Count, Without<Flagged>>, _: Commands| other.attend();
        container.add_systems((flagged, rest)).unwrap();
    });
}

#[test]
fn the_rows_of_a_row_system_reach_every_thread() {
    for threads in [2, 8] {
        assert_threads_meet(threads, |container, meeting| {
            let system = each(move |_: &mut Count| meeting.attend());
            container.add_system(system).unwrap();
        });
        assert_threads_meet(threads, |container, meeting| {
            let system = each(move |_: &Count, _: RowCommands| meeting.attend());
            container.add_system(system).unwrap();
        });
    }
}

#[test]
fn a_parallel_loop_of_a_thousand_rows_reaches_every_thread() {
    for threads in [2, 8] {
        assert_threads_meet(threads, |container, meeting| {
            let system =
                move |mut counts: Query<&mut Count>| counts.par_for_each(|_| meeting.attend());
            container.add_system(system).unwrap();
        });
    }
}

const WATCHED_PASSES: usize = 100;

/// Runs two systems that each visit a room once a pass, and returns whether they met there.
fn ever_overlap(pair: impl Fn(Arc<Room>) -> [SystemConfig; 2]) -> bool {
    [2, 8].into_iter().any(|threads| {
        let room = Arc::new(Room::default());
        let mut container = container(threads, Dispatch::Pooled);
        container.world_mut().spawn(Marked);
        container
            .add_systems(Vec::from(pair(room.clone())))
            .unwrap();
        container.run(WATCHED_PASSES as u64).unwrap();
        assert_eq!(room.visits.load(SeqCst), 2 * WATCHED_PASSES);
        room.was_shared.load(SeqCst)
    })
}

/// Shows that the tests below can fail.
#[test]
fn two_readers_are_caught_overlapping() {
    without_hanging(
        || {
            while !ever_overlap(|room| [(); 2].map(|()| room.visitor::<&Count, ()>())) {}
        },
    );
}

#[test]
fn a_writer_of_a_component_never_overlaps_another_of_its_users() {
    let others: [fn(&Arc<Room>) -> SystemConfig; 5] = [
        Room::visitor::<&mut Count, ()>,
        Room::visitor::<&Count, ()>,
        Room::visitor::<Option<&Count>, ()>,
        Room::visitor::<&Count, Or<(Without<Marked>, With<Flagged>)>>,
        |room| {
            let room = room.clone();
            each(move |_: &Marked, _: Option<&Count>| room.visit()).into_config()
        },
    ];
    let writer = Room::visitor::<&mut Count, With<Marked>>;
    for (number, other) in others.into_iter().enumerate() {
        assert!(
            !ever_overlap(|room| [writer(&room), other(&room)]),
            "before {number}"
        );
        assert!(
            !ever_overlap(|room| [other(&room), writer(&room)]),
            "after {number}"
        );
    }
}

#[test]
fn a_writer_of_a_resource_never_overlaps_a_reader() {
    assert!(!ever_overlap(|room| {
        let other = room.clone();
        let writer = move |_: ResMut<Total>| room.visit();
        let reader = move |_: Res<Total>| other.visit();
        [writer.into_config(), reader.into_config()]
    }));
}

#[test]
fn an_exclusive_system_never_overlaps_one_that_takes_nothing() {
    assert!(!ever_overlap(|room| {
        let other = room.clone();
        let exclusive = move |_: &mut World| room.visit();
        [
            exclusive.into_config(),
            (move || other.visit()).into_config(),
        ]
    }));
}

#[test]
fn the_first_and_third_of_three_writers_never_overlap_though_the_second_is_disjoint_from_both() {
    without_hanging(|| {
        let (room, meeting) = (Arc::new(Room::default()), Meeting::of(2));
        let (first_room, first_meeting) = (room.clone(), meeting.clone());
        let first = move |_: Query<&mut Count, With<Marked>>| {
            first_room.visit_while(|| first_meeting.attend());
        };
        let second = move |_: Query<&mut Count, Without<Marked>>| meeting.attend();
        let third = room.visitor::<&mut Count, With<Marked>>();

        let mut container = container(3, Dispatch::Pooled);
        container.world_mut().spawn((Count(0), Marked));
        container.add_systems((first, second, third)).unwrap();
        container.run(WATCHED_PASSES as u64).unwrap();

        assert_eq!(room.visits.load(SeqCst), 2 * WATCHED_PASSES);
        assert!(!room.was_shared.load(SeqCst));
    });
}

#[test]
fn parallel_work_completes_on_one_thread() {
    without_hanging(|| {
        for dispatch in SPREADING {
            let mut container = container(1, dispatch);
            add_counting(&mut container);
            container.run(3).unwrap();
            assert_eq!(total(&container), 3 * ROWS);
        }
    });
}

#[test]
fn a_container_updated_inside_a_system_of_another_completes() {
    without_hanging(|| {
        for (threads, dispatch) in [1, 2].into_iter().flat_map(|n| SPREADING.map(|d| (n, d))) {
            let pool = pool_of(threads);
            let on_pool = || Container::builder().pool(pool.clone());
            let mut outer = populated(on_pool().dispatch(dispatch));
            let (report, totals) = channel();
            for builder in [
                on_pool(),
                Container::builder().threads(threads),
                Container::builder(),
            ] {
                let (mut inner, report) = (populated(builder.dispatch(dispatch)), report.clone());
                add_counting(&mut inner);
                let drive = move || inner.run(2).map(|()| report.send(total(&inner)).unwrap());
                outer.add_system(drive).unwrap();
            }
            for pass in 1..=3 {
                outer.update().unwrap();
                assert_eq!(Vec::from_iter(totals.try_iter()), [2 * pass * ROWS; 3]);
            }
        }
    });
}

#[test]
fn two_containers_on_one_pool_both_progress_while_one_runs_until_the_other_signals() {
    without_hanging(|| {
        for (threads, dispatch) in [1, 2].into_iter().flat_map(|n| SPREADING.map(|d| (n, d))) {
            let pool = pool_of(threads);
            let [mut endless, mut finite] = [(); 2].map(|()| {
                let builder = Container::builder().pool(pool.clone()).dispatch(dispatch);
                let mut container = populated(builder.log_sink(LogSink::none()));
                add_counting(&mut container);
                container
            });
            let ((signal, signals), (pulse, pulses)) = (channel(), channel());
            let until_signalled = move |_: Res<Total>| {
                pulse.send(()).unwrap();
                signals.try_recv().map_or(Ok(()), |()| Err("signalled"))
            };
            endless.add_system(until_signalled).unwrap();

            let ending = thread::scope(|scope| {
                let endless = scope.spawn(|| endless.run(u64::MAX));
                pulses.recv().unwrap();
                finite.run(50).unwrap();
                signal.send(()).unwrap();
                endless.join().unwrap()
            });

            assert!(ending.unwrap_err().to_string().ends_with("signalled"));
            assert_eq!(total(&finite), 50 * ROWS);
            assert_eq!(total(&endless), endless.passes() * ROWS);
        }
    });
}

#[test]
fn rayon_code_inside_a_system_runs_on_the_containers_pool() {
    // With the default dispatch, later passes may be light enough to stay on the calling thread.
    for (dispatch, passes) in [(Dispatch::Auto, 1), (Dispatch::Pooled, 20)] {
        let pool = pool_of(3);
        let mut container = populated(Container::builder().pool(pool.clone()).dispatch(dispatch));
        let system = move |counts: Query<&Count>, mut total: ResMut<Total>| {
            let is_on_pool = || pool.current_thread_index().is_some();
            total.0 += (0..ROWS).into_par_iter().filter(|_| is_on_pool()).count() as u64;
            total.0 += counts.par_iter().filter(|_| is_on_pool()).count() as u64;
        };
        container.add_system(system).unwrap();
        container.run(passes).unwrap();
        assert_eq!(total(&container), 2 * passes * ROWS, "with {dispatch:?}");
    }
}
