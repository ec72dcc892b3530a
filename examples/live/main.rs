//! A farm that is steered while it runs: `cargo run --example live`, and then type `help`.
//!
//! Two containers run on their own threads under one manager. The `field` grows crops and sends each
//! harvest to the `barn`, which keeps the books. Ctrl-C, `quit` or the end of input shuts both down.

mod barn;
mod command;
mod field;

use clap::Parser;
use command::{Command, Place};
use std::io::{BufRead, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, channel, sync_channel};
use weft_ecs::{Container, ContainerHandle, Manager, SystemResult};

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A field and a barn on two threads. Commands come from standard input: type `help`.
#[derive(Parser)]
struct Arguments {}

enum Input {
    Line(String),
    /// With the reason.
    End(String),
}

struct Farm {
    manager: Manager,
    field: ContainerHandle,
    barn: ContainerHandle,
}

impl Farm {
    fn open() -> Fallible<Self> {
        let manager = Manager::new();
        // The barn comes first and goes last, so that a harvest always has somewhere to go.
        let barn = manager.get_or_create(barn::NAME, barn::set_up)?;
        let field = manager.get_or_create(field::NAME, field::set_up)?;
        Ok(Self {
            manager,
            field,
            barn,
        })
    }

    fn obey(&self, command: Command) -> Fallible<ControlFlow<()>> {
        match command {
            Command::Plant { crops } => {
                ask(&self.field, move |sim| Ok(field::plant(sim, crops)))
                    .and_then(|growing| say(format!("{growing} crops are growing")))?
            }
            Command::Weather { kind } => {
                ask(&self.field, move |sim| field::set_weather(sim, kind))?
            }
            Command::Sell { crops } => self.manager.send(barn::Entry::Sale(crops).message())?,
            Command::Pause => self.field.pause(),
            Command::Step => self.field.step(),
            Command::Resume => self.field.resume(),
            Command::Status => self
                .manager
                .containers()
                .iter()
                .map(describe)
                .try_for_each(say)?,
            Command::Export { place } => {
                let container = match place {
                    Place::Field => &self.field,
                    Place::Barn => &self.barn,
                };
                say(ask(container, Container::export)?)?;
            }
            Command::Quit => return Ok(ControlFlow::Break(())),
        }
        Ok(ControlFlow::Continue(()))
    }

    /// A stop drops unread messages, so the barn is asked by a message that queues behind the rest.
    fn close(self) -> SystemResult {
        self.field.stop();
        let field = self.field.join()?;
        if self.manager.send(barn::Entry::Closing.message()).is_err() {
            self.barn.stop();
        }
        let barn = self.barn.join()?;
        self.manager.shutdown();
        if let Some(error) = field.error.or(barn.error) {
            return Err(error.into());
        }
        let books = barn.world.resource::<barn::Books>()?;
        say(format!(
            "closed: {books}, {} left in the field",
            field.world.len()
        ))
    }
}

/// Runs `question` between two passes of a container, and waits for the answer.
fn ask<T: Send + 'static>(
    container: &ContainerHandle,
    question: impl FnOnce(&mut Container) -> Result<T, weft_ecs::Error> + Send + 'static,
) -> Fallible<T> {
    let name = container.name();
    if container.status().is_paused {
        return Err(format!("the {name} is paused; `resume` it first").into());
    }
    let (reply, answer) = channel();
    // An error goes to the asker: returned from here, it would stop the container.
    container.defer(move |sim| drop(reply.send(question(sim))))?;
    Ok(answer
        .recv()
        .map_err(|_| format!("the {name} stopped before it answered"))??)
}

fn describe(container: &ContainerHandle) -> String {
    let status = container.status();
    let state = if status.is_paused {
        "paused"
    } else {
        "running"
    };
    let (name, passes, systems) = (container.name(), status.passes, status.systems.join(", "));
    format!("{name}: {state}, {passes} passes, systems: {systems}")
}

/// Unlike `println!`, it does not panic on a closed pipe.
fn say(text: impl std::fmt::Display) -> SystemResult {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Merges standard input, Ctrl-C and the containers' own end. A send fails only when the farm is closing.
fn listen(manager: Manager) -> Fallible<Receiver<Input>> {
    // Unbuffered, so that Ctrl-C does not queue behind a long script.
    let (lines, inputs) = sync_channel(0);
    let (interrupts, endings) = (lines.clone(), lines.clone());
    ctrlc::set_handler(move || drop(interrupts.send(Input::End("interrupted".into()))))?;
    std::thread::spawn(move || {
        let _ = manager.wait();
        endings.send(Input::End("the containers have stopped".into()))
    });
    std::thread::spawn(move || {
        for line in std::io::stdin().lock().split(b'\n') {
            lines.send(match line {
                Ok(bytes) => Input::Line(String::from_utf8_lossy(&bytes).into_owned()),
                Err(error) => Input::End(format!("could not read the input: {error}")),
            })?;
        }
        lines.send(Input::End("end of input".into()))
    });
    Ok(inputs)
}

/// Obeys commands until something ends the run, and returns what that was.
fn serve(farm: &Farm, inputs: &Receiver<Input>) -> Fallible<String> {
    loop {
        let line = match inputs.recv()? {
            Input::Line(line) if line.trim().is_empty() => continue,
            Input::Line(line) => line,
            Input::End(reason) => return Ok(reason),
        };
        match Command::try_parse_from(line.split_whitespace()).map(|command| farm.obey(command)) {
            Ok(Ok(ControlFlow::Continue(()))) => {}
            Ok(Ok(ControlFlow::Break(()))) => return Ok("asked to quit".into()),
            Ok(Err(error)) => eprintln!("error: {error}"),
            Err(help_or_mistake) => help_or_mistake.print()?,
        }
    }
}

fn run() -> SystemResult {
    let farm = Farm::open()?;
    let inputs = listen(farm.manager.clone())?;
    let served = say("the farm is open; type `help` for the commands")
        .and_then(|()| serve(&farm, &inputs))
        .and_then(|reason| say(format!("closing: {reason}")));
    served.and(farm.close())
}

fn main() -> ExitCode {
    Arguments::parse();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
