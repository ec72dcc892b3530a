//! A run that is resumed, rolled back and branched between its passes.

use crate::case::Case;
use crate::script::Fate;
use crate::twin::Twin;
use crate::view::View;
use crate::{for_each_seed, mix, one_thread, some_threads, tables, town};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use std::path::{Path, PathBuf};
use weft_ecs::checkpoints::{Origin, Snapshot};
use weft_ecs::prelude::*;
use weft_ecs::{Digest, Error};

const PASSES: u64 = 8;

#[test]
fn a_broken_run_on_many_threads_equals_its_twin_and_an_unbroken_run_on_one() {
    for_each_seed("journey", 36, |seed| {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let case = Case::new(seed, &mut random);
        println!("seed {seed}: {case:?}");
        let folder = tempfile::tempdir()?;
        let journey = Journey {
            case,
            seed,
            sim: start(case, seed, folder.path(), &mut random)?,
            twin: Twin::new(case, seed),
            folder: folder.path(),
            random,
            marks: 0,
        };
        assert_eq!(
            journey.run()?,
            unbroken_run(case, seed)?,
            "the digests differ"
        );
        Ok(())
    });
}

/// Whether the script takes a turn from outside, before a pass. The first pass has the start-up systems instead.
fn is_poked(seed: u64, pass: u64) -> bool {
    pass > 0 && mix(seed, pass).is_multiple_of(3)
}

fn unbroken_run(case: Case, seed: u64) -> Result<Digest, Error> {
    let mut sim = town::build(one_thread(), case, seed)?;
    for pass in 0..PASSES {
        if is_poked(seed, pass) {
            town::act_at_once(sim.world_mut(), &case)?;
        }
        sim.update()?;
    }
    sim.digest()
}

fn start(case: Case, seed: u64, folder: &Path, random: &mut Pcg64Mcg) -> Result<Container, Error> {
    let mut sim = town::build(some_threads(random), case, seed)?;
    if case.is_recorded {
        tables::record(&mut sim, &folder.join("main"))?;
    }
    Ok(sim)
}

fn update_both(sim: &mut Container, twin: &mut Twin) -> Result<(), Error> {
    sim.update()?;
    twin.update();
    View::of(sim.world()).assert_is(&twin.view);
    Ok(())
}

/// A moment to come back to.
enum Mark {
    File(PathBuf),
    Snapshot(Box<Snapshot>),
}

impl Mark {
    fn bring_back(&self, sim: &mut Container) -> Result<(), Error> {
        match self {
            Self::File(path) => sim.load(path),
            Self::Snapshot(snapshot) => sim.restore(snapshot),
        }
    }

    fn origin(&self) -> Origin<'_> {
        match self {
            Self::File(path) => path.into(),
            Self::Snapshot(snapshot) => (&**snapshot).into(),
        }
    }
}

struct Journey<'a> {
    case: Case,
    seed: u64,
    sim: Container,
    twin: Twin,
    folder: &'a Path,
    random: Pcg64Mcg,
    marks: u32,
}

type Attempt<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Journey<'_> {
    fn run(mut self) -> Attempt<Digest> {
        for pass in 0..PASSES {
            println!("  before pass {pass}");
            self.maybe_interrupt()?;
            if is_poked(self.seed, pass) {
                println!("    a turn from outside");
                town::act_at_once(self.sim.world_mut(), &self.case)?;
                self.twin.act();
                self.maybe_interrupt()?;
            }
            update_both(&mut self.sim, &mut self.twin)?;
        }
        if self.case.is_recorded {
            tables::finish_and_check(&mut self.sim, &self.folder.join("main"), &self.twin.rows)?;
        }
        Ok(self.sim.digest()?)
    }

    fn maybe_interrupt(&mut self) -> SystemResult {
        match self.random.random_range(0..12) {
            0..2 => self.resume()?,
            2..4 => self.roll_back()?,
            4 => self.branch()?,
            _ => return Ok(()),
        }
        View::of(self.sim.world()).assert_is(&self.twin.view);
        Ok(())
    }

    fn mark(&mut self, purpose: &str, needs_file: bool) -> Result<Mark, Error> {
        self.marks += 1;
        if needs_file || self.random.random() {
            println!("    {purpose} from a file");
            let path = self.folder.join(format!("{}.weft", self.marks));
            self.sim.save(&path).map(|()| Mark::File(path))
        } else {
            println!("    {purpose} from a snapshot");
            Ok(Mark::Snapshot(Box::new(self.sim.snapshot()?)))
        }
    }

    /// Runs some passes that are to be undone. The last may fail in the middle of a round.
    fn stray(&mut self) -> SystemResult {
        self.sim.set_seed(self.random.random());
        self.sim.world_mut().resource_mut::<Fate>()?.seed = self.random.random();
        self.sim.run(self.random.random_range(0..3))?;
        let will_stumble = self.case.rounds.in_pass(self.sim.passes()) > 0 && self.random.random();
        self.sim.world_mut().resource_mut::<Fate>()?.stumbles = will_stumble;
        assert_eq!(self.sim.update().is_err(), will_stumble);
        Ok(())
    }

    fn roll_back(&mut self) -> SystemResult {
        let mark = self.mark("a rollback", false)?;
        for _ in 0..self.random.random_range(1..3) {
            self.stray()?;
            mark.bring_back(&mut self.sim)?;
        }
        Ok(())
    }

    fn resume(&mut self) -> SystemResult {
        // A folder's notes of snapshots end with the container that took them.
        let mark = self.mark("a new container", self.case.is_recorded)?;
        if self.random.random() {
            self.stray()?;
        }
        // The old container must let go of the folder first.
        self.sim = one_thread().build()?;
        // Start-up systems that ran after all would show, since they have another seed.
        self.sim = start(self.case, !self.seed, self.folder, &mut self.random)?;
        Ok(mark.bring_back(&mut self.sim)?)
    }

    fn branch(&mut self) -> SystemResult {
        let mark = self.mark("branches", false)?;
        let (case, twin, folder) = (self.case, &self.twin, self.folder);
        let run = |seed: u64, mut sim: Container| -> SystemResult {
            let (mut twin, folder) = (twin.clone(), folder.join(seed.to_string()));
            twin.fate.seed = seed;
            sim.world_mut().resource_mut::<Fate>()?.seed = seed;
            if case.is_recorded {
                tables::record(&mut sim, &folder)?;
                twin.record_afresh();
            }
            (0..2).try_for_each(|_| update_both(&mut sim, &mut twin))?;
            if case.is_recorded {
                tables::finish_and_check(&mut sim, &folder, &twin.rows)?;
            }
            Ok(())
        };
        let seeds: [u64; 2] = self.random.random();
        let model = |builder| town::build(builder, case, 0);
        let results = some_threads(&mut self.random).branch(mark.origin(), seeds, model, run)?;
        Ok(results.into_iter().collect::<Result<(), Error>>()?)
    }
}
