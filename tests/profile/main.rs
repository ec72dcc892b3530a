//! Profiles, predictions, traces and reports. A slow system here does thousands of times the work of the
//! others, so that no test depends on the machine's speed.

#[path = "../support/example.rs"]
mod example;
mod examples;
mod memory;
mod output;
mod prediction;
mod slices;
mod support;
mod totals;
