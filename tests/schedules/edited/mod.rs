//! Runs that add, replace and remove systems and handlers go on after a load, a restore or a rollback as
//! they would have without it. The engine's own straight run is the oracle.
//!
//! The `author` turns a case into a `story`, keeping track of its `cast`, and a `player` acts it out.

mod author;
mod cast;
mod player;
mod rare;
mod story;
mod systems;

use crate::engine::{Catalogue, Setup};
use crate::{DEFAULT_CASES, chosen_seeds, extension, for_each_case, generator, setups};
use player::{Code, Player, Sight};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use story::{Act, Chapter, Rebuild, Story};
use weft_ecs::Error;
use weft_ecs::checkpoints::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    File,
    Snapshot,
    Rollback,
}

const WAYS: [Way; 3] = [Way::File, Way::Snapshot, Way::Rollback];

/// What the cases must reach, apart from each way with each kind of rebuild.
const SITUATIONS: [&str; 6] = [
    "a rollback",
    "a rollback over an edit",
    "a rollback over a subscriber's failure",
    "a resumption after a subscriber's failure",
    "a numbered handle given after a resumption",
    "a transient system that ran",
];

/// What lasts from case to case.
#[derive(Default)]
struct Trial {
    /// Reused throughout, so it has held other worlds before.
    snapshot: Snapshot,
    tally: BTreeMap<String, usize>,
}

fn has_lost_a_subscriber(log: &[String]) -> bool {
    log.iter().any(|line| line.contains("was unsubscribed"))
}

/// Only another order of the systems is a reason to refuse.
fn is_accepted(result: Result<(), Error>) -> bool {
    match result {
        Ok(()) => true,
        Err(Error::CheckpointMismatch { reason, .. })
            if reason.contains("another place in the order") =>
        {
            false
        }
        Err(error) => panic!("resuming failed: {error}"),
    }
}

/// The seed picks the set-ups, so that a case can be repeated alone.
fn setup_for(turn: usize) -> Setup {
    let all = Vec::from_iter(setups());
    all[turn % all.len()]
}

impl Trial {
    fn note(&mut self, situation: &str, is_reached: bool) {
        *self.tally.entry(situation.to_owned()).or_default() += usize::from(is_reached);
    }

    /// Returns whether the engine agreed to. If not, the container is somewhere on the detour.
    fn roll_back(
        &mut self,
        player: &mut Player<'_>,
        code: &Code<'_>,
        detour: &[Act],
        times: usize,
    ) -> bool {
        let traces = code.traces();
        let mut first = None;
        for _ in 0..times {
            let sight = player.play(detour);
            if !is_accepted(player.sim.restore(&self.snapshot)) {
                self.note("refused: a rollback", true);
                return false;
            }
            code.rewind(&traces);
            self.note(SITUATIONS[0], true);
            self.note(SITUATIONS[1], matches!(detour[0], Act::Add(_)));
            self.note(SITUATIONS[2], has_lost_a_subscriber(&sight.log));
            match &first {
                Some(first) => assert_eq!(sight, *first, "the detour, taken again"),
                None => first = Some(sight),
            }
        }
        true
    }

    /// Leaves `player` at the state that it had, by that way. If the engine refuses, the history is replayed.
    fn resume<'a>(
        &mut self,
        player: &mut Player<'a>,
        code: &'a Code<'a>,
        chapter: &Chapter,
        way: Way,
        turn: usize,
    ) {
        let mut file = Vec::new();
        match way {
            Way::File => player.sim.save_to(&mut file).unwrap(),
            _ => player.sim.snapshot_into(&mut self.snapshot).unwrap(),
        }
        let traces = code.traces();
        let rebuilt = |acts: &[Act], snapshot: &Snapshot| {
            let mut next = Player::new(code, setup_for(turn), turn % 4 == 1, acts);
            let result = match way {
                Way::File => next.sim.load_from(&*file),
                _ => next.sim.restore(snapshot),
            };
            is_accepted(result).then_some(next)
        };
        let next = if way == Way::Rollback {
            if self.roll_back(
                player,
                code,
                &chapter.detour,
                1 + usize::from(turn.is_multiple_of(3)),
            ) {
                return;
            }
            None
        } else {
            let (rebuild, acts) = &chapter.rebuild;
            let next = rebuilt(acts, &self.snapshot);
            self.note(&format!("{way:?} into {rebuild:?}"), next.is_some());
            self.note(
                &format!("refused: {way:?} into {rebuild:?}"),
                next.is_none(),
            );
            next
        };
        let next = next.or_else(|| rebuilt(&chapter.history, &self.snapshot));
        *player = next.expect("the same edits give the same order");
        code.rewind(&traces);
    }

    /// Resumes before every chapter, by each of `ways` in turn.
    fn check(
        &mut self,
        story: &Story,
        catalogue: &Catalogue,
        straight: &[Sight],
        ways: &[Way],
        first_turn: usize,
    ) {
        let code = Code::new(story, catalogue);
        let mut player = Player::new(
            &code,
            setup_for(first_turn),
            first_turn.is_multiple_of(3),
            &story.set_up,
        );
        for (number, (chapter, expected)) in story.chapters.iter().zip(straight).enumerate() {
            // Neighbouring turns have different thread counts.
            let turn = first_turn + number + 1;
            let way = ways[turn % ways.len()];
            self.resume(&mut player, &code, chapter, way, turn);
            let actual = player.play(&chapter.acts);
            let place = || {
                let before = match way {
                    Way::Rollback => format!("the detour {:?}", chapter.detour),
                    _ => format!("{:?}", chapter.rebuild),
                };
                format!(
                    "in chapter {number}, {:?},\nresumed by {way:?} of {ways:?} with {before}",
                    chapter.acts
                )
            };
            assert_eq!(actual.stages, expected.stages, "the stages {}", place());
            assert_eq!(actual.log, expected.log, "the log {}", place());
            assert_eq!(actual.traces, expected.traces, "what was read {}", place());
            assert_eq!(actual, *expected, "{}", place());

            let is_numbered =
                |act: &Act| matches!(act, Act::Add(it) if !it.is_named && it.handle.contains('#'));
            self.note(
                SITUATIONS[3],
                straight[..number]
                    .iter()
                    .any(|it| has_lost_a_subscriber(&it.log)),
            );
            self.note(SITUATIONS[4], chapter.acts.iter().any(is_numbered));
        }
        self.note(SITUATIONS[5], code.transient_runs.load(Relaxed) > 0);
    }
}

#[test]
fn a_run_that_edits_its_systems_and_handlers_resumes_as_the_straight_run_goes_on() {
    let mut trial = Trial::default();
    for_each_case(chosen_seeds(), |case, catalogue| {
        let case = extension::with_scheduling_and_choosing(case);
        let story = author::write(&case, &generator::usable(catalogue.signatures()));
        let turn = usize::from(case.systems[0].script.salt as u16);
        let code = Code::new(&story, catalogue);
        let mut player = Player::new(&code, setup_for(0), false, &story.set_up);
        player.sim.init().unwrap();
        let straight = Vec::from_iter(story.chapters.iter().map(|it| player.play(&it.acts)));
        // One way throughout, and then all of them mixed.
        trial.check(&story, catalogue, &straight, &[WAYS[turn % 3]], turn / 3);
        trial.check(&story, catalogue, &straight, &WAYS, turn / 9);
    });
    println!("{:#?}", trial.tally);
    if chosen_seeds() == (0..DEFAULT_CASES) {
        let rebuilds = [Rebuild::Replay, Rebuild::Shuffle, Rebuild::Survivors];
        let pairs =
            (WAYS[..2].iter()).flat_map(|way| rebuilds.map(|it| format!("{way:?} into {it:?}")));
        let mut rare = Vec::from_iter(pairs.chain(SITUATIONS.map(String::from)));
        rare.retain(|situation| trial.tally.get(situation).is_none_or(|&count| count < 50));
        assert!(rare.is_empty(), "too few resumptions reach these: {rare:?}");
    }
}
