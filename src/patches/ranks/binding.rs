//! Noticing that a launcher has bound a rank to fewer cores than it could use.

use super::launcher::number_in;

/// The cores of one machine, in hardware threads.
#[derive(Clone, Copy)]
struct Cores {
    /// Those that this process is bound to.
    own: usize,
    /// Those that the job may use.
    allowed: usize,
}

/// The words of a warning, if this rank would get more cores were they divided evenly on its machine.
pub(super) fn warning(rank: usize, ranks_on_machine: usize) -> Option<String> {
    let Cores { own, allowed } = count_cores()?;
    // Slurm need not enforce what it has granted.
    let allowed = number_in("SLURM_CPUS_ON_NODE").map_or(allowed, |granted| granted.min(allowed));
    let fair = allowed / ranks_on_machine;
    (own < fair).then(|| {
        format!(
            "rank {rank} is bound to {own} of the {fair} cores that it could use, so its threads \
             cannot use the rest; give `mpirun` the option `--bind-to none`, or `srun` the option \
             `--cpus-per-task={fair}`"
        )
    })
}

#[cfg(all(target_os = "linux", not(miri)))]
fn count_cores() -> Option<Cores> {
    const SIZE: usize = size_of::<libc::cpu_set_t>();
    // The kernel cuts a request for every core down to those that the job may use. A thread that ends at
    // once makes the request, so that no binding changes.
    let count = || {
        let mut mask = [0_u64; SIZE / 8];
        // The main thread speaks for the process, since the caller may be a worker that its pool has pinned.
        let main_thread = std::process::id().try_into().ok()?;
        // SAFETY: the call writes at most `SIZE` bytes, which the mask has.
        let read = unsafe { libc::sched_getaffinity(main_thread, SIZE, mask.as_mut_ptr().cast()) };
        let every_core = [u64::MAX; SIZE / 8];
        // SAFETY: the call reads `SIZE` bytes, which the mask has.
        let unbound = unsafe { libc::sched_setaffinity(0, SIZE, every_core.as_ptr().cast()) };
        (read == 0 && unbound == 0).then_some(Cores {
            own: mask.iter().map(|word| word.count_ones() as usize).sum(),
            allowed: std::thread::available_parallelism().ok()?.get(),
        })
    };
    std::thread::Builder::new().spawn(count).ok()?.join().ok()?
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn count_cores() -> Option<Cores> {
    None
}
