//! Checkpoints, digests, random streams, claims, contributions and replicates, through the public API.

#![forbid(unsafe_code)]

#[allow(dead_code, unused_macros, reason = "the engine's tests use the rest")]
#[path = "../engine/support.rs"]
mod common;
mod support;

mod annex;
mod autosave;
mod branches;
mod changing_course;
mod claims;
mod contributions;
mod damage;
mod deferred_saves;
mod destructors;
mod digests;
mod driver_loop;
mod engine_state;
mod exported_keys;
mod farm;
mod files;
mod fixture;
mod forged;
mod forged_2;
mod format;
mod format_1_types;
mod format_2;
mod framing;
mod inserting;
mod large_tables;
mod lifecycle;
mod like_named;
mod links;
mod memory;
mod mismatches;
mod orchard;
mod random;
mod replicates;
mod shapes;
mod snapshots;
mod system_state;
mod transient_systems;
mod unsaved;
mod world_digest;
mod world_state;
mod zoo;
