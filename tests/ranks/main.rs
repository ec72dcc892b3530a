//! Ranks as threads. `tests/mpi/` has the same rules under `mpirun`.

mod failures;
mod launchers;
mod replicates;
mod walk;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use weft_ecs::patches::Ranks;

/// As `Ranks::on_threads`, but a hang fails the test.
fn on_ranks<T: Send + 'static>(
    count: usize,
    main: impl Fn(Ranks) -> T + Send + Sync + 'static,
) -> Vec<T> {
    let (alive, ended) = channel::<()>();
    let job = std::thread::spawn(move || {
        let _alive = alive;
        Ranks::on_threads(count, main).unwrap()
    });
    let waited = ended.recv_timeout(Duration::from_secs(60));
    assert_ne!(waited, Err(RecvTimeoutError::Timeout), "the ranks hang");
    job.join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
