//! The words that every later stage shares: needs, hazards, fixes, and the outcome of a run.

mod fix;
mod hazard;
mod key;
mod need;
mod outcome;
mod rule;
mod summary;

pub use fix::*;
pub use hazard::*;
pub use key::*;
pub use need::*;
pub use outcome::*;
pub use rule::*;
pub use summary::*;
