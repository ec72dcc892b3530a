//! Random cases.

use crate::model::{
    Action, BUNDLES, Bundle, Case, Condition, Fault, Form, Loop, LoopKind, Script, Signature, Step,
    System, Target,
};
use crate::reference::plan::{conflicts_with_itself, order, systems_conflict};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use std::ops::Range;

const SETS: usize = 3;

/// The signatures that a container accepts.
pub fn usable(mut signatures: Vec<Signature>) -> Vec<Signature> {
    signatures.retain(|signature| !conflicts_with_itself(signature));
    signatures
}

/// The case for `seed`, with functions taken from `signatures`.
pub fn generate(seed: u64, signatures: &[Signature]) -> Case {
    let mut random = Pcg64::seed_from_u64(seed);
    let generator = Generator {
        may_fail: random.random_bool(0.4),
        random,
        signatures,
    };
    generator.case()
}

struct Generator<'a> {
    random: Pcg64,
    signatures: &'a [Signature],
    may_fail: bool,
}

impl Generator<'_> {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).expect("a choice")
    }

    fn several<T>(&mut self, count: Range<usize>, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = self.random.random_range(count);
        (0..count).map(|_| make(self)).collect()
    }

    fn case(mut self) -> Case {
        let systems = self.systems();
        let mut steps = self.several(1..8, Self::populate);
        steps.extend(self.several(3..7, Self::step));
        steps.push(Step::Update);
        let mut case = Case {
            strict_commands: self.random.random_bool(0.3),
            chains: self.chains(systems.len()),
            systems,
            steps,
        };
        for _ in 0..self.one_of(&[0, 1, 2, 3, 8]) {
            case = self.with_ordering(&case).unwrap_or(case);
        }
        case
    }

    /// Most random pairs conflict, so in some cases a system is drawn until it can join those before it.
    fn systems(&mut self) -> Vec<System> {
        let draws = self.one_of(&[1, 10, 40]);
        let mut systems: Vec<System> = Vec::new();
        let mut mates = 0;
        for _ in 0..self.random.random_range(2..15) {
            let fits = |new: &System| {
                !systems[mates..]
                    .iter()
                    .any(|old| systems_conflict(old, new))
            };
            let fitting = (0..draws).map(|_| self.system()).find(fits);
            if fitting.is_none() {
                mates = systems.len();
            }
            systems.push(fitting.unwrap_or_else(|| self.system()));
        }
        systems
    }

    fn populate(&mut self) -> Step {
        // The engine's own block size first grows at about 600 rows.
        let counts = if self.random.random_bool(0.01) {
            600..700
        } else {
            1..30
        };
        Step::Populate {
            bundle: Bundle {
                components: self.one_of(&BUNDLES),
                seed: self.random.random(),
            },
            count: self.random.random_range(counts),
        }
    }

    fn step(&mut self) -> Step {
        match self.random.random_range(0..10) {
            0 => Step::ShrinkToFit,
            1..3 => Step::Edit {
                seed: self.random.random(),
            },
            3..5 => Step::Run {
                passes: self.random.random_range(0..4),
            },
            _ => Step::Update,
        }
    }

    fn chains(&mut self, systems: usize) -> Vec<Vec<Range<usize>>> {
        let mut chains: Vec<Vec<Range<usize>>> = Vec::new();
        let mut start = 0;
        while start < systems {
            let link = start..systems.min(start + self.one_of(&[1, 1, 2, 3]));
            start = link.end;
            match chains.last_mut() {
                Some(chain) if self.random.random_bool(0.15) => chain.push(link),
                _ => chains.push(vec![link]),
            }
        }
        chains
    }

    /// The case with one more `before` or `after`, unless that would close a cycle.
    fn with_ordering(&mut self, case: &Case) -> Option<Case> {
        let mut case = case.clone();
        let [system, other] = [(); 2].map(|()| self.random.random_range(0..case.systems.len()));
        let target = match case.systems[other].sets.choose(&mut self.random) {
            Some(&set) => Target::Set(set),
            None => Target::System(other),
        };
        let System { before, after, .. } = &mut case.systems[system];
        (if self.random.random() { before } else { after }).push(target);
        order(&case).map(|_| case)
    }

    fn signature(&mut self, form: Form) -> Signature {
        let of_form = self.signatures.iter().filter(|s| s.form == form);
        let signature = of_form.choose(&mut self.random);
        signature.expect("a function of each form").clone()
    }

    fn system(&mut self) -> System {
        let signature = match self.random.random_range(0..20) {
            0 => self.signature(Form::Exclusive),
            1..8 => self.signature(Form::Row),
            _ => self.signature(Form::Ordinary),
        };
        let conditions = self.one_of(&[0, 0, 0, 0, 0, 1, 1, 2]);
        System {
            script: self.script(&signature),
            signature,
            block_rows: self.block_rows(),
            conditions: (0..conditions).map(|_| self.condition()).collect(),
            priority: self.one_of(&[0, 0, 0, 0, 0, -1, 1, 2]),
            sets: (0..SETS)
                .filter(|_| self.random.random_bool(0.15))
                .collect(),
            before: Vec::new(),
            after: Vec::new(),
        }
    }

    fn condition(&mut self) -> Condition {
        Condition {
            signature: self.signature(Form::Condition),
            salt: self.random.random(),
        }
    }

    fn block_rows(&mut self) -> usize {
        self.one_of(&[0, 0, 1, 3, 7])
    }

    fn script(&mut self, signature: &Signature) -> Script {
        let mut actions = match signature.form {
            Form::Ordinary => self.several(1..4, |this| this.action(signature)),
            _ => Vec::new(),
        };
        let may_fail = self.may_fail && self.random.random_bool(0.4);
        if may_fail && signature.form != Form::Row {
            let fault = self.one_of(&[Fault::Error, Fault::Panic]);
            let position = self.random.random_range(0..=actions.len());
            actions.insert(position, Action::FailSometimes(fault));
        }
        Script {
            salt: self.random.random(),
            actions,
            command_odds: self.one_of(&[2, 4, 8, 16]),
            has_faulty_commands: may_fail,
            delay: self.one_of(&[0, 0, 0, 300, 5_000]),
        }
    }

    fn action(&mut self, signature: &Signature) -> Action {
        let query = self.random.random_range(0..signature.queries.len());
        let choices = if signature.is_recorder { 12 } else { 6 };
        let kind = match self.random.random_range(0..choices) {
            0 | 1 => return Action::Iterate { query },
            2 => return Action::LookUp { query },
            3 => LoopKind::ForEach,
            4 => LoopKind::Reduce,
            5 => LoopKind::Collect,
            6..9 => LoopKind::Record,
            _ => {
                let count = self.random.random_range(1..6);
                return Action::Spawn { count };
            }
        };
        let block_rows = self.block_rows();
        Action::Parallel(Loop {
            query,
            kind,
            block_rows,
            may_panic: self.may_fail && block_rows > 0 && self.random.random_bool(0.3),
        })
    }
}
