//! The model on plain maps, with each repeat as a plain loop. It follows the manual, and shares no code with the engine.

use crate::case::Case;
use crate::observers::{Sighting, sorted};
use crate::script::{Fate, Id, Op};
use crate::tables::Rows;
use crate::view::{Agent, View};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

/// What has happened since one reader last looked.
#[derive(Clone, Default)]
struct News {
    paid: BTreeSet<Id>,
    newly_moody: BTreeSet<Id>,
    new_mood: BTreeSet<Id>,
    new_friend: BTreeSet<Id>,
    lost_a_friend: Vec<Id>,
    letters: Vec<u64>,
    fresh_letters: Vec<u64>,
    is_tax_new: bool,
}

/// The recording reads news too, after the four observers.
const RECORDING: usize = 4;

#[derive(Clone)]
pub struct Twin {
    case: Case,
    pub fate: Fate,
    pub view: View,
    pub rows: Rows,
    born: u64,
    /// How many have begun.
    passes: u64,
    news: [News; RECORDING + 1],
    has_run: [bool; RECORDING],
    /// Letters by the value of `passes` at which they arrive.
    calendar: BTreeMap<u64, Vec<u64>>,
}

impl Twin {
    /// The state after the start-up systems.
    pub fn new(case: Case, seed: u64) -> Self {
        let mut twin = Self {
            case,
            fate: Fate::new(seed),
            view: View::default(),
            rows: Rows::default(),
            born: 0,
            passes: 0,
            news: Default::default(),
            has_run: [false; RECORDING],
            calendar: BTreeMap::new(),
        };
        twin.act();
        twin.act();
        twin
    }

    pub fn update(&mut self) {
        if self.rows.census.is_empty() {
            self.record_state(true);
            self.record_letters();
        }
        self.passes += 1;
        let due = self.calendar.remove(&self.passes).unwrap_or_default();
        due.into_iter().for_each(|text| self.deliver(text));
        self.view.journal.clear();
        self.observe(0);
        for _ in 0..self.case.rounds.in_pass(self.passes - 1) {
            self.observe(1);
            self.act();
            self.trade();
            if self.case.has_layers {
                self.wander();
            }
            self.fade();
            self.rank();
            self.observe(2);
        }
        self.observe(3);
        for (news, has_run) in self.news.iter_mut().zip(take(&mut self.has_run)) {
            news.fresh_letters.retain(|_| has_run);
        }
        self.record_state(self.passes.is_multiple_of(2));
        self.record_letters();
    }

    fn record_letters(&mut self) {
        let letters = take(&mut self.news[RECORDING].letters);
        (self.rows.letters).extend(letters.into_iter().map(|text| vec![self.passes, text]));
    }

    /// As in a new folder, to which every agent is new, and no letter that has arrived.
    pub fn record_afresh(&mut self) {
        self.rows = Rows::default();
        self.news[RECORDING].letters.clear();
        self.news[RECORDING].paid = self.view.agents.keys().copied().collect();
    }

    fn record_state(&mut self, has_payments: bool) {
        let View { agents, trusts, .. } = &self.view;
        let friendships = agents.values().filter(|agent| agent.friend.is_some());
        let census = [agents.len(), trusts.len(), friendships.count()].map(|count| count as u64);
        self.rows
            .census
            .push([&[self.passes], &census[..]].concat());
        if has_payments {
            let row = |id: Id| Some(vec![self.passes, id, agents.get(&id)?.wealth]);
            let paid = take(&mut self.news[RECORDING].paid);
            self.rows.payments.extend(paid.into_iter().filter_map(row));
        }
    }

    pub fn act(&mut self) {
        for op in self.fate.next_ops(&self.case, self.born) {
            self.apply(op);
        }
    }

    fn is_alive(&self, id: Id) -> bool {
        self.view.agents.contains_key(&id)
    }

    fn agent(&mut self, id: Id) -> &mut Agent {
        self.view.agents.get_mut(&id).unwrap()
    }

    fn tell<R>(&mut self, mut note: impl FnMut(&mut News) -> R) {
        self.news.iter_mut().for_each(|news| _ = note(news));
    }

    fn apply(&mut self, op: Op) {
        match op {
            Op::Birth { boss } => {
                let id = self.born;
                self.born += 1;
                self.view.agents.insert(id, Agent::default());
                self.pay(id, 0);
                self.apply(Op::Boss(id, boss));
            }
            Op::Despawn(id) => self.despawn(id),
            Op::DespawnAll => (0..self.born).for_each(|id| self.despawn(id)),
            Op::Wealth(id, _)
            | Op::Mood(id, _)
            | Op::Badge(id, _)
            | Op::Boss(id, _)
            | Op::Friend(id, _)
                if !self.is_alive(id) => {}
            Op::Trust(a, b, _) | Op::Owes(a, b, _) if !self.is_alive(a) || !self.is_alive(b) => {}
            Op::Wealth(id, value) => {
                self.agent(id).wealth = 0;
                self.pay(id, value);
            }
            Op::Mood(id, mood) => {
                if std::mem::replace(&mut self.agent(id).mood, mood).is_none() {
                    self.tell(|news| news.newly_moody.insert(id));
                }
                self.tell(|news| news.new_mood.insert(id));
            }
            Op::Badge(id, has_badge) => self.agent(id).has_badge = has_badge,
            Op::Boss(id, Some(boss)) if !self.is_alive(boss) => self.despawn(id),
            Op::Boss(id, boss) => self.agent(id).boss = boss,
            Op::Friend(id, Some(friend)) => {
                self.agent(id).friend = Some(friend);
                self.tell(|news| news.new_friend.insert(id));
                if !self.is_alive(friend) {
                    self.unfriend(id);
                }
            }
            Op::Friend(id, None) => self.unfriend(id),
            Op::Trust(a, b, Some(value)) => {
                _ = self.view.trusts.insert((a.min(b), a.max(b)), value)
            }
            Op::Trust(a, b, None) => _ = self.view.trusts.remove(&(a.min(b), a.max(b))),
            Op::Owes(a, b, Some(value)) => _ = self.view.debts.insert((a, b), value),
            Op::Owes(a, b, None) => _ = self.view.debts.remove(&(a, b)),
            Op::Tax(tax) => {
                if std::mem::replace(&mut self.view.tax, tax).or(tax).is_some() {
                    self.tell(|news| news.is_tax_new = true);
                }
            }
            Op::Letter { delay: 0, text } => self.deliver(text),
            Op::Letter { delay, text } => self
                .calendar
                .entry(self.passes + delay)
                .or_default()
                .push(text),
            Op::Sort { .. } => {}
        }
    }

    fn pay(&mut self, id: Id, amount: u64) {
        self.agent(id).wealth += amount;
        self.tell(|news| news.paid.insert(id));
    }

    fn unfriend(&mut self, id: Id) {
        if self.agent(id).friend.take().is_some() {
            self.tell(|news| news.lost_a_friend.push(id));
        }
    }

    fn deliver(&mut self, text: u64) {
        self.tell(|news| {
            news.letters.push(text);
            news.fresh_letters.push(text);
        });
    }

    fn agents_where(&self, test: impl Fn(Id, &Agent) -> bool) -> Vec<Id> {
        let agents = self.view.agents.iter();
        agents
            .filter_map(|(&id, agent)| test(id, agent).then_some(id))
            .collect()
    }

    fn despawn(&mut self, id: Id) {
        if !self.is_alive(id) {
            return;
        }
        self.unfriend(id);
        self.view.agents.remove(&id);
        for edges in [&mut self.view.trusts, &mut self.view.debts] {
            edges.retain(|&(a, b), _| a != id && b != id);
        }
        for source in self.agents_where(|_, agent| agent.friend == Some(id)) {
            self.unfriend(source);
        }
        for source in self.agents_where(|_, agent| agent.boss == Some(id)) {
            self.despawn(source);
        }
    }

    fn trade(&mut self) {
        for id in self.agents_where(|id, _| self.fate.draw(id).is_multiple_of(16)) {
            let mut income: u64 = self
                .agents_where(|_, agent| agent.boss == Some(id))
                .iter()
                .sum();
            for (&(a, b), trust) in &self.view.trusts {
                income += if a == id || b == id {
                    (a + b - id) * trust
                } else {
                    0
                };
            }
            for (&(from, to), debt) in &self.view.debts {
                income += if to == id { from * debt } else { 0 };
            }
            self.pay(id, income);
        }
    }

    /// The lowest number has the lowest key, and comes first.
    fn wander(&mut self) {
        let mut taken =
            BTreeSet::from_iter(self.view.agents.values().filter_map(|agent| agent.street));
        for (&id, agent) in &mut self.view.agents {
            if let Some(cell) = self.fate.wanted_cell(id, self.case.side()) {
                agent.hall = Some(cell);
                if taken.insert(cell) {
                    agent.street = Some(cell);
                }
            }
        }
    }

    fn fade(&mut self) {
        self.view.trusts.retain(|_, trust| {
            *trust += 1;
            *trust % 16 != 0
        });
    }

    /// A boss has a lower number, and so comes first.
    fn rank(&mut self) {
        for id in self.agents_where(|_, _| true) {
            let boss = self.agent(id).boss;
            self.agent(id).depth = boss.map_or(0, |boss| self.agent(boss).depth + 1);
        }
    }

    fn observe(&mut self, place: usize) {
        let observer = self.case.observers[place];
        if !(self.passes - 1).is_multiple_of(observer.period) {
            return;
        }
        self.has_run[place] = true;
        if observer.meddles {
            let chosen = self.fate.draw(place as Id) % self.born;
            if self.is_alive(chosen) {
                self.pay(chosen, 1);
            }
            if chosen.is_multiple_of(4) {
                self.apply(Op::Tax(self.view.tax.map(|tax| tax + 1)));
            }
        }
        let news = take(&mut self.news[place]);
        if self.fate.is_idle() {
            // Changes are new for one run, but queues wait until they are read.
            let kept = &mut self.news[place];
            (kept.lost_a_friend, kept.letters, kept.fresh_letters) =
                (news.lost_a_friend, news.letters, news.fresh_letters);
            return;
        }
        let is_touched = |id: Id, agent: &Agent| {
            agent.mood.is_some() && news.new_mood.contains(&id)
                || agent.friend.is_some() && news.new_friend.contains(&id)
        };
        let sighting = Sighting {
            observer: place,
            paid: self.agents_where(|id, _| news.paid.contains(&id)),
            paid_and_moody: self
                .agents_where(|id, agent| agent.mood.is_some() && news.paid.contains(&id)),
            newly_moody: self
                .agents_where(|id, agent| agent.mood.is_some() && news.newly_moody.contains(&id)),
            touched_without_badge: self
                .agents_where(|id, agent| !agent.has_badge && is_touched(id, agent)),
            lost_a_friend: sorted(news.lost_a_friend),
            letters: news.letters,
            fresh_letters: news.fresh_letters,
            is_tax_changed: news.is_tax_new && self.view.tax.is_some(),
            is_tax_removed: news.is_tax_new && self.view.tax.is_none(),
        };
        self.view.journal.push(sighting);
    }
}
