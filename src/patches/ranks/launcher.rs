//! Telling from the environment whether a launcher started this process.

/// The variables that hold the number of ranks. `mpirun` may itself start its daemons with `srun`, so Slurm's
/// comes last. Slurm's other variables are also set in a batch script, where a process is alone.
const COUNTS: [&str; 4] = [
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_STEP_NUM_TASKS",
];

/// The variables of launchers that tell the number of ranks only to MPI.
const MARKS: [&str; 3] = ["PMIX_RANK", "PMI_RANK", "PMI_PORT"];

/// What a launcher has told this process.
pub(super) struct Launch {
    /// The variable that gave the launcher away.
    pub(super) variable: &'static str,
    pub(super) count: Option<usize>,
}

impl Launch {
    pub(super) fn of_this_process() -> Option<Self> {
        let counted = COUNTS.into_iter().find_map(|variable| {
            let count = Some(number_in(variable)?);
            Some(Self { variable, count })
        });
        counted.or_else(|| {
            let variable = (MARKS.into_iter()).find(|name| std::env::var_os(name).is_some())?;
            Some(Self {
                variable,
                count: None,
            })
        })
    }
}

pub(super) fn number_in(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}
