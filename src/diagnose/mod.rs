//! Finds the hazard behind a failed run, and the way out.
//!
//! 1. `log` reads what a run did, and which steps failed with which errors.
//! 2. `symptoms` knows which rules cause an error.
//! 3. `blocks` finds the blocks that a log's addresses stand for.
//! 4. `root` holds each failure against the hazards of a stack, and `cases` keeps the best pairs.
//! 5. `way_out` fills in the steps on a rule's page, and `text` writes the answer.
//!
//! A log may hold secrets, so the answer repeats none of its words: it gives line numbers.

mod blocks;
mod cases;
mod explain;
mod failed;
mod log;
mod root;
mod symptoms;
mod text;
mod way_out;

pub use cases::Diagnosis;
pub use explain::explain;
pub use log::Log;
pub use text::write;
