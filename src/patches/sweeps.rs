//! Dealing a sweep's runs out over ranks.

use super::fields::{put_number, take_number};
use super::ranks::Ranks;
use crate::base::error::{Error, describe};
use crate::container::ContainerBuilder;
use crate::data::Sweep;
use crate::data::sweep::{DoRun, HearRun, Team};

impl<P> Sweep<'_, P> {
    /// Deals the runs out over `ranks`, as [`Ranks::replicate`] does. Every rank must describe the same sweep, in a folder
    /// that all share, and all get the report. Only the first hears of progress. The tables are the same at any number
    /// of ranks, and a sweep can be resumed on another number.
    pub fn on_ranks(mut self, ranks: &Ranks) -> Self {
        self.team = Box::new(ranks.clone());
        self
    }
}

impl Team for Ranks {
    fn is_first(&self) -> bool {
        Ranks::is_first(self)
    }

    fn share(&self, step: &str, numbers: Result<Vec<usize>, Error>) -> Result<Vec<usize>, Error> {
        let body = numbers.map_err(Into::into).map(|numbers| {
            let mut body = Vec::new();
            numbers.iter().for_each(|&it| put_number(&mut body, it));
            body
        });
        let first = self.tell_all(step, body)?.swap_remove(0);
        let mut first = first.as_slice();
        Ok(std::iter::from_fn(|| take_number(&mut first).ok()).collect())
    }

    fn deal(
        &self,
        builder: ContainerBuilder,
        runs: &[usize],
        run: DoRun<'_>,
        hear: HearRun<'_>,
    ) -> Result<(), Error> {
        let rank = self.rank();
        // A run's error names it already, so it travels as a value.
        let run = |position: usize, builder: ContainerBuilder| {
            let error = run(runs[position], builder).err();
            Ok(error.map(|error| (rank, describe(&error))))
        };
        Ranks::deal(
            self,
            "a sweep's runs",
            builder,
            runs.len(),
            run,
            |position, ended| {
                let ended = ended.and_then(|failure| {
                    failure.map_or(Ok(()), |(rank, message)| {
                        Err(Error::RankFailed { rank, message })
                    })
                });
                hear(runs[position], ended);
                Ok(())
            },
        )
    }
}
