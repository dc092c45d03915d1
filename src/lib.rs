//! Finds ordering hazards in Terraform and Pulumi: needs that have no path in the graph.

mod audit;
mod fix;
mod graph;
mod input;
mod knowledge;
mod lift;
mod model;
mod report;
mod rules;
mod severity;
mod source;
mod yaml;

pub use report::{Format, Report};
pub use severity::Severity;
