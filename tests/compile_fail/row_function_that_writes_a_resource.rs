use weft_ecs::prelude::*;

fn total(value: &u32, mut sum: ResMut<u32>) {
    *sum += value;
}

fn main() {
    let _ = each(total);
}
