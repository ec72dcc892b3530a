//! Whole models under many cuts and placements, against a plain container and against twins in plain Rust.
//!
//! Equal digests on several ranks would not notice a lost ghost, since every placement would lose it.

mod cuts;
mod herd;
mod herd_rules;
mod herd_twin;
mod ledger;
mod mail;
mod pitfalls;
mod placements;
mod trial;
