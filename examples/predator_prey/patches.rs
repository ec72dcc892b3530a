//! The same field, cut into patches that can live on many machines.
//!
//! A wolf may catch a sheep of another patch, so `hunt` becomes `pounce` and `eat`, with an exchange between them.

use crate::census::take_census;
use crate::field::Cell;
use crate::model::{
    self, ENERGY_OF_SHEEP, Energy, IsAnimal, IsSheep, IsWolf, REACH, SheepGrid, Tag,
};
use crate::start;
use std::path::Path;
use weft_ecs::patches::{Address, Bid, Claimed, Cut, Patches, Ranks, Won, halo, migrate, settle};
use weft_ecs::{Error, prelude::*};

fn add_systems(sim: &mut Container) -> Result<(), Error> {
    model::add_before_meals(sim)?;
    let locate = |(sheep, cell): (Address, &Cell)| (cell.point(), sheep);
    sim.add_systems((
        migrate(|cell: &Cell| cell.point()).filter::<IsAnimal>(),
        halo(REACH, locate).filter::<IsSheep>(),
        each(pounce).filter::<IsWolf>(),
        model::graze_with::<Address>.named("graze"),
        settle::<u32>(),
        // They touch no data in common, but a sheep that was eaten must be gone before it can breed.
        eat.before("breed<Sheep>"),
    ))?;
    model::add_after_meals(sim)?;
    sim.add_system(take_census)?;
    Ok(())
}

/// Only `graze` asks for the entity. The sheep then stands on the patch's own grass, so it is no ghost.
impl Tag for Address {
    fn entity(self) -> Entity {
        self.entity()
    }
}

fn pounce(
    wolf: Entity,
    cell: &Cell,
    energy: &Energy,
    grid: Res<SheepGrid<Address>>,
    random: Random,
    mut bids: RowEventWriter<Bid<u32>>,
) {
    if let Some((sheep, lot)) = model::choose_prey(cell, energy, &grid, random) {
        bids.send(Bid::new(sheep, wolf, lot));
    }
}

/// The sheep's patch hears of the kill, and the wolf's of the meal.
fn eat(
    kills: EventReader<Claimed<u32>>,
    meals: EventReader<Won<u32>>,
    mut wolves: Query<&mut Energy, IsWolf>,
    mut commands: Commands,
) {
    kills.for_each(|kill| commands.despawn(kill.target));
    for meal in meals {
        let energy = wolves.get_mut(meal.claimant).expect("only wolves bid");
        energy.0 += ENERGY_OF_SHEEP;
    }
}

fn empty_patches(ranks: &Ranks, (cut, side): (Cut, f32)) -> Result<Patches, Error> {
    Container::builder().patches(ranks, cut, move |sim| {
        let world = sim.world_mut();
        start::register_saved(world)?;
        world.insert_transient(SheepGrid::<Address>::periodic([0.0; 2], [side; 2], REACH)?);
        add_systems(sim)
    })
}

pub fn afresh(ranks: &Ranks, cut: (Cut, f32), animals: u32, seed: u64) -> Result<Patches, Error> {
    let mut sim = empty_patches(ranks, cut)?;
    sim.set_seed(seed)?;
    sim.each_patch(|world, patch| {
        // These are the cells whose points the patch owns, so a sheep migrates to the patch of the grass under it.
        let corners = patch.corners().expect("the cut is flat");
        start::populate(
            world,
            animals,
            corners.map(|corner| corner.map(|x| x.ceil() as u16)),
        )
    })?;
    Ok(sim)
}

pub fn from_checkpoint(ranks: &Ranks, cut: (Cut, f32), folder: &Path) -> Result<Patches, Error> {
    let mut sim = empty_patches(ranks, cut)?;
    sim.load(folder)?;
    Ok(sim)
}

/// The plan that every patch follows.
pub fn plan() -> Result<String, Error> {
    let mut sim = Container::builder().build()?;
    add_systems(&mut sim)?;
    Ok(sim.plan()?.to_string())
}
