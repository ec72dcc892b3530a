use weft_ecs::{Outcome, RowFunction, SystemResult};

struct Mine;

impl Outcome for Mine {
    fn into_result(self) -> SystemResult {
        Ok(())
    }
}

impl RowFunction<Mine> for Mine {
    type Params = &'static u8;

    fn call(&self, _: &u8) {}
}

fn main() {}
