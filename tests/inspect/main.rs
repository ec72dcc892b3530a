//! Explaining and exporting plans, and finding where runs diverge.

mod divergence;
mod explain;
mod export;
