//! Systems that write down what is new to them.

use crate::case::Observer;
use crate::script::{Fate, Id};
use crate::town::{Badge, Directory, Friend, Letter, Mood, Name, Tax, Wealth};
use serde::{Deserialize, Serialize};
use weft_ecs::SystemConfig;
use weft_ecs::changes::{FreshEventReader, ResourceChange};
use weft_ecs::prelude::*;
use weft_ecs::queries::{Has, ParamSet};

/// What the observers saw in the latest pass.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal(pub Vec<Sighting>);

/// Its agents are sorted, and its letters are in the order of their arrival.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub observer: usize,
    pub paid: Vec<Id>,
    pub paid_and_moody: Vec<Id>,
    pub newly_moody: Vec<Id>,
    pub touched_without_badge: Vec<Id>,
    pub lost_a_friend: Vec<Id>,
    pub letters: Vec<u64>,
    pub fresh_letters: Vec<u64>,
    pub is_tax_changed: bool,
    pub is_tax_removed: bool,
}

#[derive(SystemParam)]
struct Senses<'w> {
    paid: Query<'w, &'static Name, Changed<Wealth>>,
    paid_and_moody: Query<'w, &'static Name, (Changed<Wealth>, With<Mood>)>,
    newly_moody: Query<'w, &'static Name, Added<Mood>>,
    touched_without_badge:
        Query<'w, &'static Name, (Or<(Changed<Mood>, Changed<Friend>)>, Without<Badge>)>,
    moody: Query<'w, &'static Name, With<Mood>>,
    all: Query<'w, (&'static Name, Has<Mood>)>,
    lost_a_friend: Removed<'w, Friend>,
    letters: EventReader<'w, Letter>,
    fresh_letters: FreshEventReader<'w, Letter>,
    tax: ResourceChange<'w, Tax>,
}

pub fn sorted(ids: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids
}

impl Senses<'_> {
    fn look(self, observer: usize, directory: &Directory) -> Sighting {
        let id = |name: &Name| name.0;
        let in_row_order = self.all.iter().filter(|(_, is_moody)| **is_moody);
        assert!(
            in_row_order
                .map(|(name, _)| name.0)
                .eq(self.moody.iter().map(id)),
            "a sparse query is not in row order"
        );
        let id_of =
            |entity: Entity| directory.0.iter().rposition(|&it| it == entity).unwrap() as Id;
        Sighting {
            observer,
            paid: sorted(self.paid.iter().map(id)),
            paid_and_moody: sorted(self.paid_and_moody.iter().map(id)),
            newly_moody: sorted(self.newly_moody.iter().map(id)),
            touched_without_badge: sorted(self.touched_without_badge.iter().map(id)),
            lost_a_friend: sorted(self.lost_a_friend.map(id_of)),
            letters: self.letters.map(|letter| letter.0).collect(),
            fresh_letters: self.fresh_letters.map(|letter| letter.0).collect(),
            is_tax_changed: self.tax.is_changed(),
            is_tax_removed: self.tax.is_removed(),
        }
    }
}

type Meddler<'w> = ParamSet<
    'w,
    (
        Senses<'w>,
        Query<'w, &'static mut Wealth>,
        Option<ResMut<'w, Tax>>,
    ),
>;

pub fn observer(place: usize, Observer { period, meddles }: Observer) -> SystemConfig {
    let watch = move |senses: Senses,
                      fate: Res<Fate>,
                      directory: Res<Directory>,
                      mut journal: ResMut<Journal>| {
        journal
            .0
            .extend((!fate.is_idle()).then(|| senses.look(place, &directory)));
    };
    let meddle = move |mut set: Meddler,
                       fate: Res<Fate>,
                       directory: Res<Directory>,
                       mut journal: ResMut<Journal>| {
        let chosen = fate.draw(place as Id) % directory.0.len() as Id;
        if let Some(wealth) = set.p1().get_mut(directory.0[chosen as usize]) {
            wealth.0 += 1;
        }
        if let Some(mut tax) = set.p2().filter(|_| chosen.is_multiple_of(4)) {
            tax.0 += 1;
        }
        journal
            .0
            .extend((!fate.is_idle()).then(|| set.p0().look(place, &directory)));
    };
    let system = if meddles {
        meddle.into_config()
    } else {
        watch.into_config()
    };
    (system.named(format!("observer {place}")))
        .run_if(move |time: Time| time.pass().is_multiple_of(period))
}
