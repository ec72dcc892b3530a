//! Results out and populations in, as tables.
