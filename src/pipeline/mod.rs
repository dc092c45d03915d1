//! Runs the stages in order: find targets, read all of them, judge each, set aside what is known,
//! plan fixes, report.

mod builder;
mod command;
mod describe;
mod disclosure;
mod environments;
mod extent;
mod inputs;
mod roots;
mod session;
mod setup;
mod since;
mod stages;
mod variables;

pub use builder::Audit;
pub(crate) use builder::{BaselineChoice, ConfigChoice};
pub use describe::describe;
pub use session::Session;
pub use stages::{Observer, Step};

use crate::Error;

/// Parsing and evaluation recurse as deep as the input nests. Only the pages in use cost memory.
const STACK_BYTES: usize = 64 << 20;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// Runs `work` in a thread pool of its own, which leaves the global pool of a host program alone.
pub fn on_large_stacks<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| {
            Error::new(format!("cannot start threads: {error}"))
                .help("set RAYON_NUM_THREADS to a smaller number")
        })?;
    pool.install(work)
}
