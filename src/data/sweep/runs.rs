//! A sweep's numbered runs, and its steps. One process claims the folder and gathers the tables, and any may do a run.

use super::report::{FailedRun, SweepReport};
use crate::base::error::{BoxError, Error, Fault, SystemResult};
use crate::container::{Container, ContainerBuilder};
use crate::data::record::{Constants, Folder, Group, Member, Tables};
use rustc_hash::FxHashSet;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

/// The same in every process. Run `n` has the seed `n % seeds` of the set of parameters `n / seeds`.
pub(super) struct Runs<'a, P> {
    folder: Folder,
    grid: Vec<P>,
    seeds: Vec<u64>,
    tables: Box<dyn Fn() -> Tables + Sync + 'a>,
    /// A row for each run.
    constants: Constants,
}

impl<'a, P: Serialize> Runs<'a, P> {
    pub(super) fn new(
        folder: Folder,
        grid: Vec<P>,
        seeds: Vec<u64>,
        tables: Box<dyn Fn() -> Tables + Sync + 'a>,
    ) -> Result<Self, Error> {
        let refuse = |reason: String| {
            Err(Error::InvalidArgument {
                argument: "a sweep",
                reason,
            })
        };
        if grid.is_empty() || seeds.is_empty() {
            return refuse("needs at least one set of parameters and one seed".into());
        }
        let parameters = grid
            .iter()
            .flat_map(|it| std::iter::repeat_n(it, seeds.len()));
        let all_seeds = seeds.iter().cycle().take(grid.len() * seeds.len());
        let constants =
            (Constants::none().with(None, parameters))?.with(Some("seed"), all_seeds)?;
        let mut seen = FxHashSet::default();
        let mut labels = (0..constants.rows.len()).map(|run| constants.describe(run));
        if let Some(twin) = labels.find(|label| !seen.insert(label.clone())) {
            return refuse(format!(
                "has two runs with {twin}, whose rows could not be told apart; remove one, or serialize what differs"
            ));
        }
        Ok(Self {
            folder,
            grid,
            seeds,
            tables,
            constants,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.grid.len() * self.seeds.len()
    }

    /// Tells the sweep from another. `origin` is the [fingerprint](crate::data::record::fingerprint) of the state that all
    /// runs go on from, if they do.
    pub(super) fn identity(&self, origin: Option<&str>) -> String {
        let mut hasher = Xxh3::new();
        for run in 0..self.len() {
            hasher.update((self.constants.describe(run) + "\n").as_bytes());
        }
        hasher.update(origin.unwrap_or_default().as_bytes());
        format!("{:032x}", hasher.digest128())
    }

    pub(super) fn claim(&mut self, identity: &str) -> Result<Group, Error> {
        let (tables, resumes) = ((self.tables)(), !self.folder.overwrites());
        let group = Group::claim(&self.folder, &tables, &self.constants, identity, resumes)?;
        self.folder = group.folder().clone();
        Ok(group)
    }

    pub(super) fn unfinished(&self) -> Vec<usize> {
        Vec::from_iter((0..self.len()).filter(|&run| !self.member(run).has_ended()))
    }

    fn member(&self, run: usize) -> Member {
        Member::new(&self.folder, run)
    }

    fn point_and_seed(&self, run: usize) -> (usize, u64) {
        (run / self.seeds.len(), self.seeds[run % self.seeds.len()])
    }

    /// Does one run from its start. `model` gets the run's seed, and `builder` as it is.
    pub(super) fn run(
        &self,
        number: usize,
        builder: ContainerBuilder,
        model: &impl Fn(&P, u64, ContainerBuilder) -> Result<Container, BoxError>,
        run: &impl Fn(&P, &mut Container) -> SystemResult,
    ) -> Result<(), Error> {
        let ((point, seed), member) = (self.point_and_seed(number), self.member(number));
        let attempt = || {
            member.clear()?;
            let mut sim = model(&self.grid[point], seed, builder)?;
            member.record(&mut sim, &self.constants.row(number), (self.tables)())?;
            run(&self.grid[point], &mut sim)?;
            sim.finish_recording()?;
            sim.stop()?;
            Ok(member.end()?)
        };
        Fault::catch(attempt).map_err(|fault| {
            // Its rows are of no use, and may be what has filled the disk.
            drop(member.clear());
            fault.in_part(&format!("the run with {}", self.constants.describe(number)))
        })
    }

    /// Makes the tables of the runs that have finished. `failures` has the number and the error of each other run, in order.
    pub(super) fn gather(&self, group: &Group, failures: &[(usize, Error)]) -> Result<(), Error> {
        let has_failed = |run: &usize| failures.binary_search_by_key(run, |(it, _)| *it).is_ok();
        let finished = Vec::from_iter((0..self.len()).filter(|run| !has_failed(run)));
        if let Some(&run) = finished.iter().find(|&&run| !self.member(run).has_ended()) {
            let run = self.constants.describe(run);
            return Err(self.folder.error(format!(
                "the rows of the run with {run} are missing; start the sweep again"
            )));
        }
        group.gather(finished)
    }

    pub(super) fn report(&self, kept: usize, failures: Vec<(usize, Error)>) -> SweepReport {
        let describe = |(run, error): (usize, Error)| {
            let (point, seed) = self.point_and_seed(run);
            FailedRun { point, seed, error }
        };
        SweepReport {
            finished: self.len() - failures.len(),
            kept,
            failures: failures.into_iter().map(describe).collect(),
        }
    }
}
