//! What can be typed.

use crate::field::Weather;
use clap::{Parser, ValueEnum, value_parser};

#[derive(Parser)]
#[command(multicall = true, about = None, help_template = "{all-args}")]
#[command(override_usage = "COMMAND [ARGUMENT]; `help` lists the commands")]
pub enum Command {
    /// Sow crops in the field
    Plant {
        /// How many, up to a million at a time
        #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
        crops: u32,
    },
    /// Swap the field's `weather` system: sun, rain or drought
    Weather { kind: Weather },
    /// Send the barn an order to sell crops
    Sell {
        /// How many
        #[arg(value_parser = value_parser!(u64).range(1..))]
        crops: u64,
    },
    /// Pause the field
    Pause,
    /// Pause the field, and run one pass of it
    Step,
    /// Let the field run on
    Resume,
    /// List the containers and their systems
    Status,
    /// Print the field or the barn as JSON
    Export { place: Place },
    /// Shut down, as Ctrl-C and the end of input do
    Quit,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Place {
    Field,
    Barn,
}
