//! The spans of the `tracing` feature.

use crate::engine::{A, quiet};
use crate::live::{Journal, TestResult};
use std::fmt::{Debug, Write};
use std::sync::Mutex;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::NoSubscriber;
use tracing::{Event, Level, Metadata, Subscriber};
use weft_ecs::Dispatch;
use weft_ecs::prelude::*;

/// Notes each span when it is entered, indented by its depth. It serves one thread.
struct Outline {
    journal: Journal,
    labels: Mutex<Vec<String>>,
    entered: Mutex<Vec<Id>>,
}

impl Subscriber for Outline {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "weft_ecs" && *metadata.level() == Level::INFO
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut label = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| {
            write!(label, " {field}={value:?}").unwrap();
        });
        let mut labels = self.labels.lock().unwrap();
        labels.push(label);
        Id::from_u64(labels.len() as u64)
    }

    fn enter(&self, span: &Id) {
        let mut entered = self.entered.lock().unwrap();
        let label = &self.labels.lock().unwrap()[span.into_u64() as usize - 1];
        self.journal.note("  ".repeat(entered.len()) + label);
        entered.push(span.clone());
    }

    fn exit(&self, span: &Id) {
        assert_eq!(self.entered.lock().unwrap().pop().as_ref(), Some(span));
    }

    fn event(&self, event: &Event<'_>) {
        let depth = self.entered.lock().unwrap().len();
        (self.journal).note("  ".repeat(depth) + event.metadata().name());
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

#[test]
fn spans_nest_from_the_pass_down_to_each_system_and_its_commands() -> TestResult {
    let mut sim = quiet().named("farm").dispatch(Dispatch::Inline).build()?;
    let sow = |mut commands: Commands| {
        tracing::info!(name: "sowing", target: "weft_ecs", seeds = 1);
        commands.spawn(A(0));
    };
    let grow = each(|a: &mut A| a.0 += 1);
    sim.add_systems((sow.named("sow"), grow.named("grow")).chain())?;

    let journal = Journal::default();
    let outline = Outline {
        journal: journal.clone(),
        labels: Mutex::default(),
        entered: Mutex::default(),
    };
    // With one subscriber, `tracing` lets the first thread to reach a span decide for all whether it is
    // wanted, and that may be another test's.
    let _second = tracing::Dispatch::new(NoSubscriber::new());
    tracing::subscriber::with_default(outline, || sim.update())?;

    let expected = [
        r#"pass container="farm" number=0"#,
        r#"  stage number=0"#,
        r#"    system name="sow""#,
        r#"      sowing"#,
        r#"    commands name="sow""#,
        r#"  stage number=1"#,
        r#"    system name="grow""#,
    ];
    assert_eq!(journal.take(), expected);
    Ok(())
}
