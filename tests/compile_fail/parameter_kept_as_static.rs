use weft_ecs::prelude::*;

fn keep(query: Query<'static, &'static u32>) {
    std::thread::spawn(move || query.len());
}

fn main() {
    let mut sim = Container::builder().build().unwrap();
    let _ = sim.add_system(keep);
}
