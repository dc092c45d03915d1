//! The `impact` command.

use clap::Args;

use super::Status;
use crate::Error;

#[derive(Args)]
pub struct ImpactArguments {}

pub fn run(_: &ImpactArguments) -> Result<Status, Error> {
    Err(Error::new("`impact` is not built yet"))
}
