//! Ways to see what a container did, and to hold its thread still.

use serde_json::{Value, json};
use std::fmt::{Debug, Display};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error, LogSink, ManualClock, SystemConfig};

pub type TestResult = SystemResult;

pub const NOTHING: [&str; 0] = [];
pub const SECOND: Duration = Duration::from_secs(1);
pub const HOUR: Duration = Duration::from_secs(3_600);
pub const LONGEST_INTERVAL: Duration = Duration::from_secs(36_525 * 86_400);

/// Only ever turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// What happened, in order. Clones share one list.
#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    pub fn note(&self, event: impl Display) {
        self.0.lock().unwrap().push(event.to_string());
    }

    /// What was noted since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// Runs one pass, and returns what was noted since the last `take`.
    #[track_caller]
    pub fn after_pass(&self, sim: &mut Container) -> Vec<String> {
        sim.update().unwrap();
        self.take()
    }

    /// A system or timer callback that notes `event`.
    pub fn noting(&self, event: &str) -> impl Fn() + Send + Sync + use<> {
        let (journal, event) = (self.clone(), event.to_owned());
        move || journal.note(&event)
    }

    /// A hook or command that notes `event`.
    pub fn hook(&self, event: &str) -> impl Fn(&mut World) + Send + use<> {
        let note = self.noting(event);
        move |_| note()
    }

    /// A deferred function that notes `ran <name>` if it runs, and `dropped <name>` in any case.
    pub fn deferred(&self, name: &str) -> impl FnOnce(&mut Container) + Send + use<> {
        let payload = self.payload(name);
        move |_| payload.run()
    }

    pub fn payload(&self, name: &str) -> Payload {
        Payload(self.clone(), name.to_owned())
    }

    /// A system of this handle that notes `init <name>`, `<name>` and `shutdown <name>`.
    pub fn system(&self, name: &str) -> SystemConfig {
        self.with_hooks(name, self.noting(name))
    }

    /// Names a system, and notes its `init` and `shutdown`.
    pub fn with_hooks<M>(
        &self,
        name: &str,
        system: impl IntoSystems<M, Config = SystemConfig>,
    ) -> SystemConfig {
        system
            .named(name)
            .on_init(self.hook(&format!("init {name}")))
            .on_shutdown(self.hook(&format!("shutdown {name}")))
    }

    /// A system of this handle that notes `<name> got <body>` for each message.
    pub fn reader(&self, name: &'static str) -> SystemConfig {
        let journal = self.clone();
        let read = move |inbox: Inbox| {
            inbox.for_each(|message| journal.note(format!("{name} got {}", message["body"])));
        };
        read.named(name)
    }

    /// Notes `[level] line` for each log line.
    pub fn sink(&self) -> LogSink {
        let journal = self.clone();
        LogSink::new(move |line| journal.note(format!("[{}] {line}", line.level)))
    }
}

/// Notes when it is used and when it is dropped.
pub struct Payload(Journal, String);

impl Payload {
    pub fn run(self) {
        self.0.note(format!("ran {}", self.1));
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        self.0.note(format!("dropped {}", self.1));
    }
}

/// A container whose log goes to the journal.
pub fn journaled() -> (Container, Journal) {
    journaled_with(Container::builder())
}

pub fn journaled_with(builder: ContainerBuilder) -> (Container, Journal) {
    let journal = Journal::default();
    (builder.log_sink(journal.sink()).build().unwrap(), journal)
}

/// Settings for a container whose own thread never waits, and so never warns of an overrun.
pub fn back_to_back() -> ContainerBuilder {
    Container::builder().pass_interval(Duration::ZERO)
}

/// A container on a manual clock.
pub struct Clocked {
    pub sim: Container,
    pub journal: Journal,
    clock: ManualClock,
}

impl Clocked {
    pub fn new() -> Self {
        let clock = ManualClock::new();
        let (sim, journal) = journaled_with(Container::builder().clock(clock.clone()));
        Self {
            sim,
            journal,
            clock,
        }
    }

    /// Runs a pass at this many seconds on the clock, and returns what it noted.
    #[track_caller]
    pub fn pass_at(&mut self, second: u32) -> Vec<String> {
        self.clock.advance(SECOND * second - self.clock.now());
        self.journal.after_pass(&mut self.sim)
    }

    /// Runs a pass at each of these times, and returns those at which something was noted.
    pub fn active_among(&mut self, seconds: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let is_active = |&second: &u32| {
            let events = self.pass_at(second);
            assert!(events.len() <= 1, "{events:?} in one pass at {second} s");
            !events.is_empty()
        };
        seconds.into_iter().filter(is_active).collect()
    }
}

/// A system that calls `act` in its first update, and does nothing in later ones.
pub fn once(act: impl FnOnce(&mut Control) + Send + 'static) -> SystemConfig {
    let mut act = Some(act);
    let system = move |mut control: Control| {
        if let Some(act) = act.take() {
            act(&mut control);
        }
    };
    system.named("once")
}

/// A hook that calls `act` with its container's `Control`.
pub fn controlling(
    act: impl FnOnce(&mut Control) + Send + 'static,
) -> impl FnOnce(&mut World) + Send {
    |world| act(&mut world.control().unwrap())
}

/// A system that stops its container in the pass of this number.
pub fn stop_in_pass(pass: u64) -> SystemConfig {
    let system = move |time: Time, mut control: Control| {
        if time.pass() == pass {
            control.stop();
        }
    };
    system.named("stopper")
}

pub fn fail<T>(_: &mut T) -> SystemResult {
    Err("no luck".into())
}

pub fn idle() {}

pub fn letter(system: &str, body: impl Into<Value>) -> Value {
    json!({"destination": {"system": system}, "body": body.into()})
}

pub fn letter_to(container: &str, system: &str, body: impl Into<Value>) -> Value {
    let mut message = letter(system, body);
    message["destination"]["container"] = container.into();
    message
}

#[track_caller]
pub fn assert_error<T: Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

#[track_caller]
pub fn assert_uuid(text: &str) {
    assert_eq!(uuid::Uuid::parse_str(text).unwrap().to_string(), text);
}

#[track_caller]
pub fn receive<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).unwrap()
}

/// Runs a test on a thread of its own, so that a deadlock fails it.
pub fn without_hanging(test: impl FnOnce() -> TestResult + Send + 'static) {
    let (running, ended) = channel::<()>();
    let thread = std::thread::spawn(move || {
        let _running = running;
        test().unwrap();
    });
    assert_eq!(
        ended.recv_timeout(PATIENCE),
        Err(RecvTimeoutError::Disconnected),
        "the test hangs"
    );
    thread.join().unwrap();
}

/// Holds whoever calls the gate's function, until this is dropped.
pub struct Gate {
    arrivals: Receiver<()>,
    _closed: Sender<()>,
}

impl Gate {
    pub fn new() -> (Self, impl Fn() + Send) {
        let ((arrive, arrivals), (_closed, opened)) = (channel(), channel());
        let pass_through = move || {
            // Both fail once the gate is dropped, which is what lets callers through.
            let _ = arrive.send(());
            let _ = opened.recv();
        };
        (Self { arrivals, _closed }, pass_through)
    }

    pub fn wait_for_arrival(&self) {
        receive(&self.arrivals);
    }
}

/// Adds a system that reports the time of each pass.
pub fn watch_passes(sim: &mut Container) -> Receiver<Time> {
    let (report, passes) = channel();
    let watch = move |time: Time| {
        // A test may stop listening before the container ends.
        let _ = report.send(time);
    };
    sim.add_system(watch.named("watch")).unwrap();
    passes
}
