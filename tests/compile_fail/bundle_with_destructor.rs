use weft_ecs::prelude::*;

#[derive(Bundle)]
struct Checked {
    id: u32,
}

impl Drop for Checked {
    fn drop(&mut self) {
        assert!(self.id != 0);
    }
}

fn main() {}
