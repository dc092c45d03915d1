//! The `impact` command.

use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

use super::arguments::Input;
use super::inspect::inspect;
use super::{Status, address, terminal};
use crate::{Error, judge, report};

const EXAMPLES: &str = "\
Examples:
  graph-audit impact kubernetes_namespace.apps infra
  graph-audit impact module.eks --format json
  graph-audit impact cert-manager preview.json

Exit status: 0 whatever is listed, 2 on bad input.";

const WHOLE_BLOCK: &str = "Its instances cannot be told apart, so the answer is for all of them.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ImpactArguments {
    /// A resource, a module or a component: an address, a URN, or a unique end of one
    pub address: String,
    /// One Terraform directory or one file; `-` is standard input
    #[arg(default_value = ".", value_hint = ValueHint::AnyPath)]
    pub path: PathBuf,
    /// What to print
    #[arg(long, default_value = "text")]
    pub format: Listing,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Listing {
    Text,
    Json,
}

pub fn run(arguments: &ImpactArguments) -> Result<Status, Error> {
    inspect(&arguments.path, &arguments.input, |session, stack| {
        let subject = address::resolve(stack, &arguments.address)?;
        let keys = address::keys(stack, subject, &arguments.address)?;
        if keys.is_none() {
            terminal::say(WHOLE_BLOCK);
        }
        let keys = keys.unwrap_or_default();
        let impact = judge::impact(stack, &session.settings, subject, &keys);
        let write = match arguments.format {
            Listing::Text => report::impact_as_text,
            Listing::Json => report::impact_as_json,
        };
        terminal::print(write(&session.workspace.sources, stack, subject, &impact).as_bytes())?;
        Ok(Status::Clean)
    })
}
