use weft_ecs::prelude::*;

fn keep(value: &'static mut u32) {
    std::thread::spawn(move || *value += 1);
}

fn main() {
    let _ = each(keep);
}
