//! Networks against compressed rows that are written by hand, and their memory.
//!
//! `cargo bench --bench networks -- [sums] [memory] [changes]`. `RAYON_NUM_THREADS` sets the threads of both sides.

mod changes;
mod graphs;
mod memory;
mod sums;
#[path = "../support/timing.rs"]
mod timing;

fn main() {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let parts: [(&str, fn()); 3] = [
        ("sums", sums::run),
        ("memory", memory::run),
        ("changes", changes::run),
    ];
    for (name, run) in parts {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("{name}");
            run();
        }
    }
}
