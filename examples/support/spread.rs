//! Running an example as patches, on the ranks of an MPI job.

use super::sim::Sim;
use super::{Failure, IS_SILENT, conclude, paths, pool, print_report};
use clap::{Args, Parser};
use std::num::NonZeroU64;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use weft_ecs::Error;
use weft_ecs::checkpoints::Every;
use weft_ecs::patches::{Cut, Patches, Ranks};

/// The options that cut a square model into patches. Use `#[command(flatten)]`, beside `Profiling`.
#[derive(Args)]
pub struct Spread {
    /// Cut the square into patches, such as 4x4, which mpirun can spread over ranks. Checkpoints are then folders
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = parse_parts)]
    #[arg(conflicts_with_all = ["trace", "report"])]
    patches: Option<[usize; 2]>,
    /// After every N passes, move patches from busy ranks to idle ones, which changes no result
    #[arg(long, value_name = "N", requires = "patches")]
    balance_every: Option<NonZeroU64>,
    /// After every N passes, move each patch to a random rank, to show that this changes no result
    #[arg(long, value_name = "N", requires = "patches")]
    shuffle_every: Option<NonZeroU64>,
}

fn parse_parts(text: &str) -> Result<[usize; 2], &'static str> {
    let count = |text: &str| text.parse().ok().filter(|&count| count > 0);
    (text.split_once(['x', 'X']))
        .and_then(|(columns, rows)| Some([count(columns)?, count(rows)?]))
        .ok_or("give the columns and the rows of patches, each 1 or more, as in 4x4")
}

impl Spread {
    /// The cut of a square that wraps round, and its side: that of the checkpoint `load`, or else `new_side`.
    /// `None` asks for a plain container.
    pub fn cut(
        &self,
        ranks: &Ranks,
        load: Option<&Path>,
        new_side: f32,
    ) -> Result<Option<(Cut, f32)>, Failure> {
        let Some(parts) = self.patches else {
            return refuse_what_needs_patches(ranks, load).map(|()| None);
        };
        let side = match load {
            None => new_side,
            Some(folder) => match Cut::saved_in(ranks, folder)?.corners() {
                Some([_, [side, _]]) => side as f32,
                None => return Err(format!("{} holds no square", folder.display()).into()),
            },
        };
        Ok(Some((Cut::periodic([0.0; 2], [side; 2], parts)?, side)))
    }

    /// Has the patches move between ranks as the options ask.
    pub fn place(&self, mut patches: Patches) -> Result<Sim, Error> {
        if let Some(passes) = self.balance_every {
            patches.balance(Every::passes(passes.get()))?;
        }
        let shuffle_every = self.shuffle_every;
        Ok(Sim::Patches(Box::new(patches), shuffle_every))
    }
}

fn refuse_what_needs_patches(ranks: &Ranks, load: Option<&Path>) -> Result<(), Failure> {
    let count = ranks.count();
    if count > 1 {
        let mend = "add an option such as `--patches 4x4`, or start one process";
        return Err(format!("each of the {count} ranks would run the whole model; {mend}").into());
    }
    if let Some(folder) = load.filter(|path| path.is_dir()) {
        let (cut, folder) = (Cut::saved_in(ranks, folder)?, folder.display());
        return Err(format!("{folder} was saved with {cut:?}; give the same --patches").into());
    }
    Ok(())
}

/// As [`main`](super::main), for a program that may be one of several ranks. Only the first prints, and writes
/// [output files](super::OutputFile).
///
/// So `simulate` must fail on the first rank whenever it fails on any, as the calls of [`Patches`] do.
pub fn main_on_ranks<Options: Parser + Sync>(
    simulate: impl FnOnce(&Options, &Ranks) -> Result<String, Failure> + Send,
) -> ExitCode {
    let parsed = (Options::command().try_get_matches())
        .and_then(|matches| Ok((Options::from_arg_matches(&matches)?, matches)));
    let (options, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(message) => return joined(|ranks| show_usage(&message, ranks)),
    };
    let run = |ranks: &Ranks| {
        if !ranks.is_first() {
            return simulate(&options, ranks).map(drop);
        }
        paths::refuse_overlaps(&Options::command(), &matches)?;
        print_report(&simulate(&options, ranks)?)
    };
    match pool(&matches) {
        Ok(pool) => pool.install(|| joined(|ranks| conclude(run(ranks)))),
        Err(failure) => conclude(Err(failure)),
    }
}

/// The ranks wait for each other when `work` has returned. So none ends the job before the first has printed.
fn joined(work: impl FnOnce(&Ranks) -> ExitCode) -> ExitCode {
    match Ranks::join() {
        Ok(ranks) => {
            IS_SILENT.store(!ranks.is_first(), Relaxed);
            work(&ranks)
        }
        Err(error) => conclude(Err(error.into())),
    }
}

/// Prints the help, or what is wrong with the command line.
fn show_usage(message: &clap::Error, ranks: &Ranks) -> ExitCode {
    if ranks.is_first() {
        let _ = message.print();
    }
    ExitCode::from(message.exit_code() as u8)
}
