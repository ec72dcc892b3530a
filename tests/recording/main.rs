//! Recording tables, in every format that is built.

mod columns;
mod failures;
mod files;
mod fixtures;
mod folders;
mod model;
mod resuming;
mod tables;
