//! A time limit on joining.
//!
//! MPI waits for ever for a rank that ends with success before it joins, and the launcher may see no fault in
//! that. The wait cannot be broken off, so another thread ends the process.

use crate::base::error::Error;
use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const VARIABLE: &str = "WEFT_JOIN_SECONDS";

/// Thousands of ranks that load their program over a network can take minutes to start.
const DEFAULT_SECONDS: u64 = 300;

/// Calls `join`, and exits with a failure if that takes too long.
pub(super) fn within_limit<T>(join: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let seconds = seconds()?;
    let (_joining, joined) = channel::<()>();
    let watch = move || {
        if joined.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            let reason = format!(
                "not all have called `Ranks::join` within {seconds} s; look for a rank that ends \
                 before that call, or raise {VARIABLE}"
            );
            _ = writeln!(std::io::stderr(), "{}", Error::CannotJoin { reason });
            std::process::exit(1);
        }
    };
    (std::thread::Builder::new().spawn(watch)).map_err(|error| Error::ThreadStart {
        reason: error.to_string(),
    })?;
    join()
}

fn seconds() -> Result<u64, Error> {
    let Some(text) = std::env::var_os(VARIABLE) else {
        return Ok(DEFAULT_SECONDS);
    };
    let seconds = text.to_str().and_then(|text| text.parse().ok());
    (seconds.filter(|&seconds| seconds > 0)).ok_or_else(|| Error::InvalidArgument {
        argument: VARIABLE,
        reason: format!("must be a whole number of seconds above 0, not {text:?}"),
    })
}
