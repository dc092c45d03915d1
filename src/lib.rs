//! Finds ordering hazards in Terraform and Pulumi: needs that have no path in the graph.
//!
//! ```
//! use graph_audit::{Audit, Format};
//!
//! let report = Audit::new().path("examples/terraform/tiller/hazard").run()?;
//! assert_eq!(report.findings()[0].rule(), "tiller-rbac");
//! println!("{}", report.render(Format::Markdown)?);
//! # Ok::<(), graph_audit::Error>(())
//! ```

mod adoption;
mod base;
mod catalogue;
mod cli;
mod config;
mod describe;
mod diagnose;
mod engines;
mod finding;
mod fix;
mod graph;
mod judge;
mod lift;
mod link;
mod model;
mod pipeline;
mod report;
mod rules;
mod scope;

pub use base::error::Error;
pub use base::severity::Severity;
#[doc(hidden)]
pub use cli::command_line;
pub use pipeline::Audit;
pub use report::{Finding, Format, Location, Report};
