//! The `diagnose` command.

use clap::Args;

use super::Status;
use crate::Error;

#[derive(Args)]
pub struct DiagnoseArguments {}

pub fn run(_: &DiagnoseArguments) -> Result<Status, Error> {
    Err(Error::new("`diagnose` is not built yet"))
}
