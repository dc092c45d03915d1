//! The values that flags take.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, ValueEnum, ValueHint};

use crate::Format;
use crate::model::VariableSource;

/// Kept here, since deriving `ValueEnum` would make clap part of the library's interface.
const FORMATS: [(&str, Format); 9] = [
    ("text", Format::Text),
    ("concise", Format::Concise),
    ("json", Format::Json),
    ("markdown", Format::Markdown),
    ("html", Format::Html),
    ("patch", Format::Patch),
    ("sarif", Format::Sarif),
    ("github", Format::Github),
    ("gitlab", Format::Gitlab),
];

fn format_named(name: &str) -> Result<Format, String> {
    let known = FORMATS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|&(_, format)| format);
    known.ok_or_else(|| {
        format!(
            "the formats are {}",
            FORMATS.map(|(name, _)| name).join(", ")
        )
    })
}

pub fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(FORMATS.map(|(name, _)| name)).try_map(|name| format_named(&name))
}

pub fn report(text: &str) -> Result<(Format, PathBuf), String> {
    match text.split_once('=') {
        Some((name, file)) if !file.is_empty() => Ok((format_named(name)?, file.into())),
        _ => Err("write a format and a file, as in html=audit.html".to_owned()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Prefer {
    Provider,
    DependsOn,
}

/// `--var` and `--var-file` in the order given, since the later of the two wins, as in Terraform.
pub struct Variables(pub Vec<VariableSource>);

impl Args for Variables {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name: &'static str| {
            Arg::new(name)
                .long(name)
                .action(ArgAction::Append)
                .help_heading("Input")
        };
        let file = flag("var-file")
            .value_parser(clap::value_parser!(PathBuf))
            .value_hint(ValueHint::FilePath);
        command
            .arg(
                flag("var")
                    .value_name("NAME=VALUE")
                    .help("Set a Terraform variable; repeatable"),
            )
            .arg(
                file.value_name("FILE")
                    .help("Read Terraform variables from a file; repeatable"),
            )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let mut given = Vec::new();
        for (position, text) in
            positions("var").zip(matches.get_many::<String>("var").into_iter().flatten())
        {
            given.push((position, assignment(text)?));
        }
        let files = matches
            .get_many::<PathBuf>("var-file")
            .into_iter()
            .flatten();
        given.extend(positions("var-file").zip(files.cloned().map(VariableSource::File)));
        given.sort_by_key(|&(position, _)| position);
        Ok(Self(
            given.into_iter().map(|(_, variable)| variable).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Not a value parser, whose error would repeat what may be a secret.
fn assignment(text: &str) -> Result<VariableSource, clap::Error> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok(VariableSource::Value {
            name: name.trim().to_owned(),
            value: value.to_owned(),
        }),
        _ => Err(clap::Error::raw(
            clap::error::ErrorKind::InvalidValue,
            "--var takes NAME=VALUE, as in --var env=prod",
        )),
    }
}
