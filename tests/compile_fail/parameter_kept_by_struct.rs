use weft_ecs::prelude::*;

struct Keeper(Option<Res<'static, u32>>);

impl System for Keeper {
    type Params<'w> = Res<'static, u32>;

    fn update(&mut self, value: Self::Params<'_>) -> SystemResult {
        self.0 = Some(value);
        Ok(())
    }
}

fn main() {
    let mut sim = Container::builder().build().unwrap();
    let _ = sim.add_system(Keeper(None));
}
