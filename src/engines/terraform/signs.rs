//! How Terraform's inputs show themselves, and what people pass in their place.

use crate::engines::mistake::Mistake;
use crate::engines::recognise::{JsonKeys, Kind, Sign};

const SAVE_PLAN: &str = "run `terraform plan -out=tfplan && terraform show -json tfplan > \
    plan.json`, then `graph-audit plan.json`";

pub const BINARY_PLAN: Mistake = Mistake::new(
    "this is a binary plan, which only Terraform or OpenTofu can read",
    "run `terraform show -json {path} > plan.json`, then `graph-audit plan.json`",
);
const STREAMED_PLAN: Mistake = Mistake::new(
    "this is the log stream of `terraform plan -json`, which has no dependencies",
    SAVE_PLAN,
);
const PLAN_TEXT: Mistake = Mistake::new(
    "this is Terraform's output for people, which has no dependencies",
    SAVE_PLAN,
)
.resembling(Kind::Configuration);
const ENCRYPTED_STATE: Mistake = Mistake::new(
    "this is an encrypted OpenTofu state or plan",
    "run `tofu show -json | graph-audit -` where the key is at hand",
);
const VARIABLE_FILE: Mistake = Mistake::new(
    "this file holds variable values, not configuration",
    "run `graph-audit DIRECTORY --var-file {path}`",
);

const BINARY_PLAN_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"tfplan"];
const LABELLED_BLOCKS: [&str; 9] = [
    "resource",
    "data",
    "module",
    "provider",
    "variable",
    "output",
    "ephemeral",
    "check",
    "action",
];
const BARE_BLOCKS: [&str; 5] = ["terraform", "locals", "moved", "import", "removed"];
const PLAN_PHRASES: [&str; 7] = [
    "will perform the following actions",
    "used the selected providers to generate",
    "An execution plan has been generated",
    "No changes. Your infrastructure matches",
    "No changes. Infrastructure is up-to-date",
    "Changes to Outputs:",
    " to change, ",
];
const CONFIGURATION_KEYS: [&str; 15] = [
    "//",
    "action",
    "check",
    "data",
    "ephemeral",
    "import",
    "locals",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "resource",
    "terraform",
    "variable",
];
const JSON_FRAGMENTS: [&str; 5] = [
    "\"planned_values",
    "\"resource_changes",
    "\"prior_state",
    "\"root_module",
    "\"lineage",
];

pub fn is_configuration_name(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name.ends_with(".tf") || name.ends_with(".tofu")
}

pub fn is_binary_plan(start: &[u8]) -> bool {
    BINARY_PLAN_STARTS
        .iter()
        .any(|magic| start.starts_with(magic))
        && start.iter().any(|byte| *byte < b'\t')
}

pub fn in_file_name(name: &str) -> Option<Mistake> {
    if name.ends_with(".tfvars") || name.ends_with(".tfvars.json") {
        Some(VARIABLE_FILE)
    } else {
        None
    }
}

pub fn in_line(line: &str) -> Option<Sign> {
    if opens_block(line) {
        Some(Sign::Input(Kind::Configuration))
    } else if PLAN_PHRASES.iter().any(|phrase| line.contains(phrase)) {
        Some(Sign::Mistake(PLAN_TEXT))
    } else {
        None
    }
}

/// `terraform show` starts with an address, as in `# aws_vpc.main:`.
pub fn in_first_line(line: &str) -> Option<Sign> {
    let address = line.strip_prefix("# ")?.strip_suffix(':')?;
    let is_address = address.contains('.') && address.contains('_') && !address.contains(' ');
    is_address.then_some(Sign::Mistake(PLAN_TEXT))
}

pub fn in_json_keys(keys: &JsonKeys) -> Option<Sign> {
    let is_shown = keys.has("format_version") && keys.has_any(&["values", "configuration"]);
    let is_raw_state = keys.has("serial") && keys.has_any(&["resources", "modules"]);
    match keys.last()? {
        "encrypted_data" => Some(Sign::Mistake(ENCRYPTED_STATE)),
        "@level" | "@message" => Some(Sign::Mistake(STREAMED_PLAN)),
        "planned_values" | "resource_changes" | "prior_state" => Some(Sign::Input(Kind::Recorded)),
        _ if is_shown || is_raw_state => Some(Sign::Input(Kind::Recorded)),
        _ => None,
    }
}

pub fn in_whole_json(keys: &JsonKeys) -> Option<Sign> {
    let is_raw_state = keys.has("version") && keys.has_any(&["lineage", "terraform_version"]);
    if is_raw_state || keys.has_only(&["format_version", "terraform_version"]) {
        Some(Sign::Input(Kind::Recorded))
    } else if keys.has_only(&CONFIGURATION_KEYS) {
        Some(Sign::Input(Kind::Configuration))
    } else {
        None
    }
}

pub fn has_json_fragment(line: &str) -> bool {
    JSON_FRAGMENTS
        .iter()
        .any(|fragment| line.contains(fragment))
        || (line.contains("\"format_version") && line.contains("\"terraform_version"))
}

/// Whether the line opens one of Terraform's top-level blocks.
fn opens_block(line: &str) -> bool {
    let Some((header, _)) = line.split_once('{') else {
        return false;
    };
    let mut words = header
        .split([' ', '\t', '"'])
        .filter(|word| !word.is_empty());
    let kind = words.next().unwrap_or_default();
    let is_label = |word: &str| {
        word.chars()
            .all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    match words.try_fold(0, |count, word| is_label(word).then_some(count + 1)) {
        Some(0) => BARE_BLOCKS.contains(&kind),
        Some(1 | 2) => LABELLED_BLOCKS.contains(&kind),
        _ => false,
    }
}
