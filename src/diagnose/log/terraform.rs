//! The lines and `-json` events of Terraform and OpenTofu, from 0.11 on.

use serde_json::Value;

use super::{Action, Reader, Tool};

#[derive(Clone, Copy)]
enum Stage {
    Begins,
    GoesOn,
    Completes,
}

/// What follows an address and a colon.
const PROGRESS: [(&str, Action, Stage); 13] = [
    ("Creating...", Action::Create, Stage::Begins),
    ("Still creating...", Action::Create, Stage::GoesOn),
    ("Creation complete", Action::Create, Stage::Completes),
    ("Modifying...", Action::Update, Stage::Begins),
    ("Still modifying...", Action::Update, Stage::GoesOn),
    ("Modifications complete", Action::Update, Stage::Completes),
    ("Destroying...", Action::Destroy, Stage::Begins),
    ("Still destroying...", Action::Destroy, Stage::GoesOn),
    ("Destruction complete", Action::Destroy, Stage::Completes),
    ("Reading...", Action::Read, Stage::Begins),
    ("Still reading...", Action::Read, Stage::GoesOn),
    ("Read complete", Action::Read, Stage::Completes),
    ("Refreshing state...", Action::Refresh, Stage::Begins),
];

pub fn line(reader: &mut Reader, line: &str) {
    if line.contains("OpenTofu") {
        reader.saw(Tool::OpenTofu);
    }
    if progress(reader, line).is_some() {
        reader.run().open_error = None;
        return;
    }
    let text = line.split_once('│').map_or(line, |(_, inside)| inside);
    let text = text.trim_start_matches([' ', '\t', '|']).trim_end();
    if text.starts_with("Error: ") {
        reader.open_error(None, text);
    } else if text.starts_with("Warning: ") || text.ends_with(['╵', '╷']) {
        reader.run().open_error = None;
    } else if let Some(address) = listed_address(text) {
        // The first one takes the place of `Error applying plan:`, which only heads the list.
        match reader.current_error() {
            Some(error) if error.address.is_none() => error.address = Some(address.to_owned()),
            _ => reader.open_error(Some(address.to_owned()), text),
        }
    } else if let Some(address) = text.strip_prefix("with ").and_then(named_address) {
        if let Some(error) = reader.current_error() {
            error.address = Some(address.to_owned());
        }
        reader.continue_error(text);
    } else if let Some(address) = block_address(text) {
        if let Some(error) = reader.current_error() {
            error.address.get_or_insert(address);
        }
        reader.continue_error(text);
    } else if !is_quoted_source(text) {
        reader.continue_error(text);
    }
}

fn progress(reader: &mut Reader, line: &str) -> Option<()> {
    let (at, action, stage) = line.match_indices(": ").find_map(|(at, _)| {
        let is_next = |(words, ..): &&(&str, _, _)| line[at + 2..].starts_with(words);
        let &(_, action, stage) = PROGRESS.iter().find(is_next)?;
        Some((at, action, stage))
    })?;
    let (before, after) = line.split_at(at);
    // `(deposed object 1a2b3c4d)` marks the old copy of what was replaced.
    let before = match before.rsplit_once(" (") {
        Some((address, _)) if before.ends_with(')') => address,
        _ => before,
    };
    let (prefix, address) = before.split_at(address_start(before));
    if !is_address(address) {
        return None;
    }
    reader.margin.learn(prefix);
    let id = ["[id=", "(ID: "]
        .iter()
        .find_map(|mark| after.split_once(mark));
    let id = id.and_then(|(_, id)| id.split([']', ')', ',']).next());
    advance(reader, address, action, stage, id.unwrap_or_default());
    Some(())
}

fn advance(reader: &mut Reader, address: &str, action: Action, stage: Stage, id: &str) {
    if matches!(stage, Stage::Begins) {
        reader.end_run_if_failed();
    }
    // The text has no line for the end of a refresh.
    if action == Action::Refresh || matches!(stage, Stage::Completes) {
        reader.complete(address, action);
    } else {
        reader.begin(address, action, id);
    }
}

/// Where the address at the end of a text starts. Only a key can hold a space.
fn address_start(text: &str) -> usize {
    let mut in_key = false;
    for (at, character) in text.char_indices().rev() {
        match character {
            '"' if !text[..at].ends_with('\\') => in_key = !in_key,
            _ if in_key || character.is_alphanumeric() || "_-.[]".contains(character) => {}
            _ => return at + character.len_utf8(),
        }
    }
    0
}

fn is_address(text: &str) -> bool {
    let starts_well = text.starts_with(|it: char| it.is_alphabetic() || it == '_');
    starts_well && address_start(text) == 0 && text.contains('.')
}

/// From `helm_release.web,`.
fn named_address(text: &str) -> Option<&str> {
    let address = text.strip_suffix(',')?;
    (is_address(address) && !address.contains("provider[")).then_some(address)
}

/// From 0.11's `* helm_release.web (destroy): 1 error(s) occurred:`.
fn listed_address(text: &str) -> Option<&str> {
    let (address, rest) = text.strip_prefix("* ")?.split_once(": ")?;
    let address = address.trim_end_matches(" (destroy)");
    (is_address(address) && rest.ends_with("occurred:")).then_some(address)
}

/// From `on main.tf line 3, in resource "helm_release" "web":`, which is all that 0.12 to 0.14 say.
fn block_address(text: &str) -> Option<String> {
    let (_, block) = text.strip_prefix("on ")?.split_once(", in ")?;
    match block.split('"').collect::<Vec<_>>()[..] {
        ["resource ", kind, " ", name, ":"] => Some(format!("{kind}.{name}")),
        ["data ", kind, " ", name, ":"] => Some(format!("data.{kind}.{name}")),
        _ => None,
    }
}

/// Such as `12: resource "helm_release" "web" {`.
fn is_quoted_source(text: &str) -> bool {
    text.split_once(": ")
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// Returns whether it is one of Terraform's.
pub fn event(reader: &mut Reader, event: &Value) -> bool {
    let Some(kind) = event["type"]
        .as_str()
        .filter(|_| event["@level"].is_string())
    else {
        return false;
    };
    if event["@module"] == "tofu.ui" {
        reader.saw(Tool::OpenTofu);
    }
    let (hook, diagnostic) = (&event["hook"], &event["diagnostic"]);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    if diagnostic["severity"] == "error" {
        let address = diagnostic["address"].as_str().filter(|it| is_address(it));
        let address = address.filter(|it| !it.contains("provider["));
        let words = [&diagnostic["summary"], &diagnostic["detail"]].map(text);
        reader.open_error(address.map(str::to_owned), &words.join("\n"));
        // As the text has it, for the symptoms of a data source.
        if let Some(block) = diagnostic["snippet"]["context"].as_str() {
            reader.continue_error(&format!(", in {block}:"));
        }
        reader.run().open_error = None;
    }
    let action = match hook["action"].as_str() {
        _ if kind == "refresh_start" => Action::Refresh,
        Some("create") => Action::Create,
        Some("update") => Action::Update,
        Some("delete") => Action::Destroy,
        Some("read") => Action::Read,
        _ => return true,
    };
    let stage = match kind {
        "apply_start" | "refresh_start" => Stage::Begins,
        "apply_complete" => Stage::Completes,
        "apply_errored" => Stage::GoesOn,
        _ => return true,
    };
    let address = text(&hook["resource"]["addr"]);
    if is_address(&address) {
        advance(reader, &address, action, stage, &text(&hook["id_value"]));
    }
    true
}
