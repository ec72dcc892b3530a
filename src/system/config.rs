//! Systems on their way into a container, with their names, order and conditions.

use super::body::{Body, Build, Callable};
use super::callbacks::{Condition, TimerCallback};
use super::declare::Declare;
use super::label::{OrderTarget, SystemSet, Target};
use super::rounds::Rounds;
use super::timers::Timer;
use crate::base::error::{Outcome, SystemResult};
use crate::base::log::Log;
use crate::base::sync::Unshared;
use crate::base::tuples::for_tuples;
use crate::base::type_name::short_name;
use crate::world::{Aspect, World};
use serde_json::Value;
use std::any::TypeId;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// What decides a system's place in the order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    pub(crate) before: Vec<Target>,
    pub(crate) after: Vec<Target>,
    pub(crate) sets: Vec<SystemSet>,
    pub(crate) priority: Option<i32>,
}

/// One system, not yet tied to a world.
pub(crate) struct Spec {
    pub(crate) given_name: Option<String>,
    pub(crate) type_name: String,
    /// The compiler's name for the type, with its modules.
    pub(crate) path: &'static str,
    pub(crate) type_id: TypeId,
    pub(crate) placement: Placement,
    /// The members of its group that a `chain` puts before it.
    pub(crate) chained_after: Vec<usize>,
    /// For a repeat, until [`SystemGroup::flatten`] moves them out.
    pub(super) members: SystemGroup,
    /// After that, the repeat of its group that it is a member of.
    pub(crate) repeat: Option<usize>,
    pub(crate) code: Code,
}

/// What a system runs, and when.
pub(crate) struct Code {
    pub(super) body: Build<Body>,
    /// In the order given, each with the number of groups around the one that it was given to.
    pub(super) conditions: Vec<(Build<Box<dyn Callable<bool>>>, usize)>,
    /// Present for a repeat.
    pub(crate) rounds: Option<Rounds>,
    pub(super) round_condition: Option<Build<Box<dyn Callable<bool>>>>,
    pub(super) callbacks: Vec<(String, Build<Box<dyn Callable<SystemResult>>>)>,
    pub(super) hooks: Hooks,
    pub(super) interval: Duration,
    pub(super) timers: Vec<Timer>,
    pub(super) watched: Vec<(String, Aspect)>,
    pub(crate) is_transient: bool,
}

impl Code {
    pub(crate) fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }
}

type Hook = Box<dyn FnOnce(&mut World) -> SystemResult + Send>;

fn erase<R: Outcome>(hook: impl FnOnce(&mut World) -> R + Send + 'static) -> Hook {
    Box::new(|world| hook(world).into_result())
}

#[derive(Default)]
pub(super) struct Hooks {
    pub(super) init: Vec<Hook>,
    pub(super) shutdown: Vec<Hook>,
    pub(super) export: Option<Box<dyn Fn(&World) -> Value + Send>>,
    pub(super) logs: Vec<Log>,
}

/// One system with its settings. See [`IntoSystems`].
#[must_use = "pass it to `add_system`"]
pub struct SystemConfig(SystemGroup);

/// Several systems with their settings. See [`IntoSystems`].
#[must_use = "pass it to `add_systems`"]
#[derive(Default)]
pub struct SystemGroup {
    pub(crate) specs: Vec<Spec>,
    /// The specs of each member of the outermost tuple.
    members: Vec<Range<usize>>,
}

impl SystemConfig {
    pub(super) fn new<T: 'static>(
        body: impl FnOnce(&mut Declare<'_>) -> Body + Send + 'static,
    ) -> Self {
        let spec = Spec {
            given_name: None,
            type_name: short_name::<T>(),
            path: std::any::type_name::<T>(),
            type_id: TypeId::of::<T>(),
            placement: Placement::default(),
            chained_after: Vec::new(),
            members: SystemGroup::default(),
            repeat: None,
            code: Code {
                body: Box::new(body),
                conditions: Vec::new(),
                rounds: None,
                round_condition: None,
                callbacks: Vec::new(),
                hooks: Hooks::default(),
                interval: Duration::ZERO,
                timers: Vec::new(),
                watched: Vec::new(),
                is_transient: false,
            },
        };
        Self(SystemGroup {
            specs: vec![spec],
            members: Vec::new(),
        })
    }

    /// A system that does nothing, to carry the settings of a repeat or a set.
    pub(super) fn placeholder() -> Self {
        Self::new::<Self>(|_| Body::Exclusive(Unshared::new(Box::new(|_| Ok(())))))
    }

    pub(super) fn spec(&mut self) -> &mut Spec {
        &mut self.0.specs[0]
    }
}

impl SystemGroup {
    pub(crate) fn of<M>(systems: impl IntoSystems<M>) -> Self {
        std::mem::take(systems.into_config().group())
    }

    /// What the members would be called, numbers aside.
    pub(crate) fn names(&self) -> Vec<String> {
        self.specs
            .iter()
            .map(|spec| spec.given_name.as_ref().unwrap_or(&spec.type_name).clone())
            .collect()
    }

    /// Puts the members of each repeat directly after it.
    pub(crate) fn flatten(&mut self) {
        let nested = std::mem::take(&mut self.specs);
        self.append_flat(nested, None);
    }

    fn append_flat(&mut self, siblings: Vec<Spec>, repeat: Option<usize>) {
        let mut positions = Vec::with_capacity(siblings.len());
        for mut spec in siblings {
            let (position, members) = (self.specs.len(), std::mem::take(&mut spec.members));
            positions.push(position);
            (spec.chained_after.iter_mut()).for_each(|index| *index = positions[*index]);
            spec.repeat = repeat;
            self.specs.push(spec);
            self.append_flat(members.specs, Some(position));
        }
    }

    fn push(&mut self, member: Self) {
        let start = self.specs.len();
        for mut spec in member.specs {
            spec.chained_after
                .iter_mut()
                .for_each(|index| *index += start);
            (spec.code.conditions.iter_mut()).for_each(|(_, depth)| *depth += 1);
            self.specs.push(spec);
        }
        if self.specs.len() > start {
            self.members.push(start..self.specs.len());
        }
    }
}

impl fmt::Debug for SystemConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SystemConfig")
            .field(&self.0.names()[0])
            .finish()
    }
}

impl fmt::Debug for SystemGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SystemGroup").field(&self.names()).finish()
    }
}

/// Lets the methods of [`IntoSystems`] work on one system or many.
pub trait Config {
    fn group(&mut self) -> &mut SystemGroup;
}

impl Config for SystemConfig {
    fn group(&mut self) -> &mut SystemGroup {
        &mut self.0
    }
}

impl Config for SystemGroup {
    fn group(&mut self) -> &mut SystemGroup {
        self
    }
}

/// The [`Config`] of a single system. Unlike `Config = SystemConfig`, this bound can give advice.
#[diagnostic::on_unimplemented(
    message = "`add_system` takes one system, and this is a group",
    label = "a tuple or `Vec` of systems",
    note = "call `add_systems` instead"
)]
pub trait OneSystem {}

#[diagnostic::do_not_recommend]
impl OneSystem for SystemConfig {}

fn edit<M, S: IntoSystems<M>>(systems: S, change: impl FnMut(&mut Spec)) -> S::Config {
    let mut config = systems.into_config();
    config.group().specs.iter_mut().for_each(change);
    config
}

fn edit_one<M>(
    system: impl IntoSystems<M, Config = SystemConfig>,
    change: impl FnOnce(&mut Spec),
) -> SystemConfig {
    let mut config = system.into_config();
    change(config.spec());
    config
}

/// Anything that can be added to a container, and the settings that it can be given.
///
/// One system is a function or closure of [`SystemParam`](crate::SystemParam)s, a function of
/// `&mut World` (which has a stage to itself), [`each(f)`](crate::each), or a
/// [`System`](crate::System) struct. A group is a tuple or `Vec` of systems or groups, and a setting on
/// it applies to every member.
///
/// ```
/// # use weft_ecs::prelude::*;
/// # fn sense() {} fn decide() {} fn act() {} fn report() {}
/// # struct Verbose(bool);
/// # let mut sim = Container::builder().build()?;
/// sim.add_systems((sense, decide, act).chain().in_set("agents"))?;
/// sim.add_system(report.after("agents").run_if(|verbose: Res<Verbose>| verbose.0))?;
/// # Ok::<(), weft_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system takes `Query`, `Res`, `ResMut`, `Local`, `Commands` and other `SystemParam`s, or `&mut World` alone, and returns `()` or `Result<(), E>`",
    note = "a resource is taken as `Res<T>` or `ResMut<T>`, not as `&T`",
    note = "if it takes one entity's components, such as `&mut Position`, or `RowCommands`, wrap it: `each(function)`; if it is wrapped already, mend the error about the row function",
    note = "in a tuple, add the members one at a time to see which is at fault"
)]
pub trait IntoSystems<Marker>: Sized {
    /// [`SystemConfig`] for one system and [`SystemGroup`] for several.
    type Config: Config;

    /// Erases the type, so that different systems can go in one `Vec`. To make a type of your own stand for
    /// some systems, implement this method alone, with that type as `Marker`.
    fn into_config(self) -> Self::Config;

    /// Sets the handle. Without one it is the function's or type's name, numbered if that is taken.
    ///
    /// Checkpoints know a system by its handle. Another compiler may spell the name of a closure, or of
    /// anything generic, differently, so name those in a program that keeps checkpoints.
    fn named(self, handle: impl Into<String>) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| spec.given_name = Some(handle.into()))
    }

    /// Runs in an earlier stage than `target`, which then sees this system's commands.
    fn before<M>(self, target: impl OrderTarget<M>) -> Self::Config {
        let target = target.into_target();
        edit(self, |spec| spec.placement.before.push(target.clone()))
    }

    /// Runs in a later stage than `target`, and sees its commands.
    fn after<M>(self, target: impl OrderTarget<M>) -> Self::Config {
        let target = target.into_target();
        edit(self, |spec| spec.placement.after.push(target.clone()))
    }

    /// Orders each member of a group after the one before it.
    fn chain(self) -> Self::Config {
        let mut config = self.into_config();
        let SystemGroup { specs, members } = config.group();
        for pair in members.windows(2) {
            for spec in &mut specs[pair[1].clone()] {
                spec.chained_after.extend(pair[0].clone());
            }
        }
        config
    }

    /// Joins a set, which others can be ordered against.
    fn in_set(self, set: impl Into<SystemSet>) -> Self::Config {
        let set = set.into();
        edit(self, |spec| spec.placement.sets.push(set.clone()))
    }

    /// Comes earlier in the order than systems of lower priority, where `before` and `after` allow.
    /// The default is 0.
    fn priority(self, priority: i32) -> Self::Config {
        edit(self, |spec| spec.placement.priority = Some(priority))
    }

    /// Runs only in passes where `condition` holds when the system's stage begins. Several conditions
    /// are tried in order until one fails, a group's before its members' own. The plan is the same either way.
    ///
    /// On a group it is asked anew for each member. To ask once for all, see
    /// [`SetConfig`](crate::schedules::SetConfig).
    ///
    /// A condition's [`EventReader`](crate::EventReader) has a place of its own in the queue, so take its
    /// events: `|events: EventReader<E>| events.count() > 0`.
    fn run_if<M>(self, condition: impl Condition<M>) -> Self::Config {
        edit(self, |spec| {
            let condition = condition.clone();
            spec.code
                .conditions
                .push((Box::new(|declare| condition.bind(declare)), 0));
        })
    }

    /// Runs once per `interval` of the container's clock, first one interval after it starts, instead of
    /// in every pass. The longest is 36,525 days.
    ///
    /// Missed runs are never replayed. Up to two intervals late, the system runs once and keeps its
    /// rhythm; later than that, it runs once and counts from then.
    fn interval(self, interval: Duration) -> Self::Config {
        edit(self, |spec| spec.code.interval = interval)
    }

    /// Makes the system no part of the state, as suits a renderer or a logger. Adding it changes no
    /// checkpoint, digest or other system's result, and a checkpoint loads with or without it.
    ///
    /// It runs after all the other systems, and its default handle ends in `#transient`. It may read anything,
    /// but write only services, [transient resources](World::insert_transient) and untracked transient
    /// components. Adding it fails if it could write more, or is ordered before a system that is not transient.
    /// Its `init` and `shutdown` are not checked, so leave the state alone there.
    fn transient(self) -> Self::Config {
        edit(self, |spec| spec.code.is_transient = true)
    }

    /// From when the system is added, records the entities that enter and leave `aspect`, for its
    /// [`Transitions`](crate::Transitions) parameter. Those that match already are not announced.
    fn watch(self, name: impl Into<String>, aspect: Aspect) -> Self::Config {
        let name = name.into();
        edit(self, |spec| {
            spec.code.watched.push((name.clone(), aspect.clone()))
        })
    }

    /// Gives the system a timer that starts when it does.
    fn timer(self, timer: Timer) -> Self::Config {
        edit(self, |spec| spec.code.timers.push(timer.clone()))
    }

    /// Sets the callback for the system's [`Timer`]s of this name. Its access joins the system's.
    fn on_timer<M>(self, name: impl Into<String>, callback: impl TimerCallback<M>) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| {
            spec.code
                .callbacks
                .push((name.into(), Box::new(|declare| callback.bind(declare))))
        })
    }

    /// Adds a hook as [`System::init`](crate::System::init).
    fn on_init<R: Outcome>(
        self,
        hook: impl FnOnce(&mut World) -> R + Send + 'static,
    ) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| spec.code.hooks.init.push(erase(hook)))
    }

    /// Adds a hook as [`System::shutdown`](crate::System::shutdown).
    fn on_shutdown<R: Outcome>(
        self,
        hook: impl FnOnce(&mut World) -> R + Send + 'static,
    ) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| spec.code.hooks.shutdown.push(erase(hook)))
    }

    /// Sets a hook as [`System::export`](crate::System::export).
    fn on_export(self, hook: impl Fn(&World) -> Value + Send + 'static) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| spec.code.hooks.export = Some(Box::new(hook)))
    }

    /// Makes `log` this system's once it is added. Lines logged before then arrive at that moment.
    fn with_log(self, log: &Log) -> SystemConfig
    where
        Self: IntoSystems<Marker, Config = SystemConfig>,
    {
        edit_one(self, |spec| spec.code.hooks.logs.push(log.clone()))
    }
}

impl IntoSystems<()> for SystemConfig {
    type Config = Self;

    fn into_config(self) -> Self {
        self
    }
}

impl IntoSystems<()> for SystemGroup {
    type Config = Self;

    fn into_config(self) -> Self {
        self
    }
}

pub struct IsGroup;

#[diagnostic::do_not_recommend]
impl<S: IntoSystems<M>, M> IntoSystems<(IsGroup, M)> for Vec<S> {
    type Config = SystemGroup;

    fn into_config(self) -> SystemGroup {
        let mut group = SystemGroup::default();
        self.into_iter()
            .for_each(|member| group.push(SystemGroup::of(member)));
        group
    }
}

macro_rules! tuple_group {
    () => {};
    ($($T:ident $t:ident),*) => {
        // The value names double as the members' marker types.
        #[allow(non_camel_case_types)]
        #[diagnostic::do_not_recommend]
        impl<$($t, $T: IntoSystems<$t>),*> IntoSystems<(IsGroup, ($($t,)*))> for ($($T,)*) {
            type Config = SystemGroup;

            fn into_config(self) -> SystemGroup {
                let ($($t,)*) = self;
                let mut group = SystemGroup::default();
                $(group.push(SystemGroup::of($t));)*
                group
            }
        }
    };
}

for_tuples!(tuple_group);
