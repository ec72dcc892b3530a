//! Limiting how many outside threads have work in one pool at a time.
//!
//! A rayon worker that waits for a helper takes any other job meanwhile, and runs it on the same stack. If that is
//! another container's pass, it waits in there too, and takes a third. Without a limit, the passes of all the
//! containers that share a pool could pile up until a stack overflowed.
//!
//! Only threads outside every pool wait here, in the order in which they came.

use crate::base::sync::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// One to work on, and one that is ready when that ends.
const PLACES_PER_WORKER: usize = 2;

/// The work inside may be waiting for the threads outside. So the first of those goes in anyway after this long,
/// and the limit causes no deadlock. The time doubles with each that has, so that long passes let few more in.
const PATIENCE: Duration = Duration::from_secs(1);

/// The pools that have outside work, by address. Users share rayon's own type, which has no room for this.
static DOORS: LazyLock<Mutex<FxHashMap<usize, Door>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Door {
    inside: usize,
    /// Each thread sleeps on its own, so that only the first is woken.
    waiting: VecDeque<Arc<Condvar>>,
}

impl Door {
    fn wake_first(&self) {
        if let Some(first) = self.waiting.front() {
            first.notify_all();
        }
    }
}

/// One thread's place in a pool, until it is dropped.
pub(super) struct Admission {
    pool: usize,
}

impl Admission {
    /// Waits for a place in the pool at this address.
    pub(super) fn wait_for(pool: usize, workers: usize) -> Self {
        let (places, mut doors) = (PLACES_PER_WORKER * workers, DOORS.lock());
        let door = doors.entry(pool).or_default();
        if door.waiting.is_empty() && door.inside < places {
            door.inside += 1;
            return Self { pool };
        }
        let (own, mut deadline) = (Arc::new(Condvar::default()), None);
        door.waiting.push_back(own.clone());
        loop {
            let door = doors.get_mut(&pool).expect("this thread waits there");
            if Arc::ptr_eq(&door.waiting[0], &own) {
                let (now, extra) = (Instant::now(), door.inside.saturating_sub(places));
                let deadline = *deadline.get_or_insert(now + PATIENCE * (1 << extra.min(16)));
                if door.inside < places || now >= deadline {
                    door.inside += 1;
                    door.waiting.pop_front();
                    door.wake_first();
                    return Self { pool };
                }
            }
            doors = own.wait(doors, deadline);
        }
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        let mut doors = DOORS.lock();
        let door = doors.get_mut(&self.pool).expect("this thread is inside");
        door.inside -= 1;
        door.wake_first();
        if door.inside == 0 && door.waiting.is_empty() {
            doors.remove(&self.pool);
        }
    }
}
