//! The shape of `graph-audit.toml`. Its doc comments are the descriptions in the JSON Schema.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toml::Spanned;

use crate::catalogue::need::NeedSpec;
use crate::catalogue::{Chart, RegistryModule};
use crate::{Severity, rules};

pub type Text = Spanned<String>;

/// Settings for graph-audit. Paths are relative to this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "graph-audit.toml")]
pub struct File {
    /// The lowest level that makes the exit status 1. `--fail-on` wins over it.
    pub fail_on: Option<FailOn>,
    /// The file of known findings to leave out. `--baseline` wins over it.
    #[schemars(with = "Option<String>")]
    pub baseline: Option<Text>,
    /// Globs of directories that the search for roots passes over.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Text>,
    /// Terraform variable files for every root. `--var` and `--var-file` win over them.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub var_files: Vec<Text>,
    /// The environments of roots whose variable files are not found by themselves.
    #[serde(default)]
    pub environment: Vec<Environment>,
    /// A level for each rule that should not keep its own.
    #[serde(default)]
    #[schemars(schema_with = "levels_schema")]
    pub rules: BTreeMap<Text, Level>,
    /// Findings to suppress, by address.
    #[serde(default)]
    pub ignore: Vec<Ignore>,
    /// Orders that the graph must have, beyond those that the rules know.
    #[serde(default)]
    pub required_order: Vec<RequiredOrder>,
    /// The order of roots that only a pipeline knows.
    #[serde(default)]
    pub pipeline: Vec<Pipeline>,
    /// What the audit cannot read, and the team accepts.
    #[serde(default)]
    pub accept_gap: Vec<AcceptGap>,
    /// What the team's own charts install and need.
    #[serde(default)]
    pub chart: Vec<Chart>,
    /// What the team's own Terraform modules hold, for the calls whose module is not downloaded.
    #[serde(default)]
    #[schemars(with = "Vec<RegistryModule>")]
    pub module: Vec<Spanned<RegistryModule>>,
    /// What must come first among the resources of the team's providers.
    #[serde(default)]
    #[schemars(with = "Vec<NeedSpec>")]
    pub need: Vec<Spanned<NeedSpec>>,
}

/// One environment of some roots. A root that has entries is audited in those alone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Environment {
    /// A glob of root directories.
    #[schemars(with = "String")]
    pub root: Text,
    /// Its variable files. Later ones win. An empty list stands for the root without any.
    #[schemars(with = "Vec<String>")]
    pub var_files: Vec<Text>,
}

/// Roots that are applied one after the other, and destroyed in reverse.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    /// Their directories, the first to be applied first.
    #[schemars(with = "Vec<String>")]
    pub roots: Vec<Text>,
}

/// The level of a rule's findings, or `off` for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// The lowest level that fails a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub fn level(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Note => Some(Severity::Note),
            Self::Never => None,
        }
    }
}

/// Suppresses the findings that match every key given. In an address, `*` stands for any text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    /// The id of a rule.
    #[schemars(schema_with = "rule_schema")]
    pub rule: Text,
    /// The address or URN of what has the need.
    #[schemars(with = "Option<String>")]
    pub dependent: Option<Text>,
    /// The address or URN of what it needs.
    #[schemars(with = "Option<String>")]
    pub prerequisite: Option<Text>,
    /// A glob of root directories. Without it, the entry holds in every root.
    #[schemars(with = "Option<String>")]
    pub root: Option<Text>,
    /// Why the finding is acceptable.
    #[schemars(with = "String")]
    pub reason: Text,
}

/// Every dependent must come after every prerequisite of its root. In an address, `*` stands for
/// any text.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequiredOrder {
    /// The address or URN of what is created later and destroyed earlier.
    #[schemars(with = "String")]
    pub dependent: Text,
    /// The address or URN of what it needs.
    #[schemars(with = "String")]
    pub prerequisite: Text,
    /// Why the order matters. Findings show it.
    pub reason: Option<String>,
}

/// Accepts that something is not read, so that `--strict` does not fail for it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptGap {
    /// The source of the gap, as reports give it. `*` stands for any text.
    #[schemars(with = "String")]
    pub source: Text,
    /// Why it need not be read.
    #[schemars(with = "String")]
    pub reason: Text,
}

fn rule_schema(_: &mut SchemaGenerator) -> Schema {
    let mut ids: Vec<_> = rules::all().map(|rule| rule.id).collect();
    ids.sort_unstable();
    json_schema!({ "type": "string", "enum": ids })
}

fn levels_schema(generator: &mut SchemaGenerator) -> Schema {
    let ids = rule_schema(generator);
    let level = generator.subschema_for::<Level>();
    json_schema!({ "type": "object", "propertyNames": ids, "additionalProperties": level })
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use schemars::generate::SchemaSettings;

    #[test]
    fn the_committed_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/graph-audit.schema.json");
        let schema = SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<super::File>();
        if env::var_os("UPDATE_SCHEMA").is_some() {
            fs::write(path, serde_json::to_string_pretty(&schema).unwrap() + "\n").unwrap();
        }
        let committed: serde_json::Value =
            serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert!(
            schema == committed,
            "run `UPDATE_SCHEMA=1 cargo test --lib schema`"
        );
    }
}
