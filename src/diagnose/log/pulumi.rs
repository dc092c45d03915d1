//! The rows, diagnostics and `--json` events of `pulumi up` and `pulumi destroy`.

use serde_json::Value;

use super::{Action, Reader, Tool, pulumi_address};
use crate::engines::pulumi::urn_parts;

const STACK: &str = "pulumi:pulumi:Stack";

#[derive(Clone, Copy)]
enum Status {
    UnderWay,
    Done,
    Failed,
}

/// A preview's rows say `create` and `delete`, and are not among these.
const STATUSES: [(&str, Action, Status); 12] = [
    ("creating", Action::Create, Status::UnderWay),
    ("created", Action::Create, Status::Done),
    ("**creating", Action::Create, Status::Failed),
    ("updating", Action::Update, Status::UnderWay),
    ("updated", Action::Update, Status::Done),
    ("**updating", Action::Update, Status::Failed),
    ("deleting", Action::Destroy, Status::UnderWay),
    ("deleted", Action::Destroy, Status::Done),
    ("**deleting", Action::Destroy, Status::Failed),
    ("replaced", Action::Create, Status::Done),
    ("**replacing", Action::Create, Status::Failed),
    ("**refreshing", Action::Refresh, Status::Failed),
];

/// Returns whether the line is Pulumi's.
pub fn line(reader: &mut Reader, line: &str) -> bool {
    let text = line.trim();
    if let Some((type_token, name)) = heading(text) {
        reader.saw(Tool::Pulumi);
        let run = reader.run();
        run.heading = Some(pulumi_address(type_token, name));
        run.open_error = None;
        return true;
    }
    if row(reader, line).is_some() {
        return true;
    }
    if reader.log.tool != Tool::Pulumi {
        return false;
    }
    let Some(address) = reader.run().heading.clone() else {
        return true;
    };
    if matches!(text, "Resources:" | "Outputs:") {
        reader.run().heading = None;
    } else if text.starts_with("error:") {
        error(reader, address, text);
    } else if text.starts_with("warning:") {
        reader.run().open_error = None;
    } else {
        reader.continue_error(text);
    }
    true
}

fn error(reader: &mut Reader, address: String, text: &str) {
    if !address.starts_with(&pulumi_address(STACK, "")) {
        reader.open_error(Some(address), text);
    } else if text.trim_end().ends_with(" failed") {
        // `error: update failed` only sums up the others.
        reader.run().open_error = None;
    } else {
        reader.open_error(None, text);
    }
}

/// Such as `kubernetes:core/v1:Namespace`.
fn is_type(word: &str) -> bool {
    let is_part = |part: &str| {
        let is_plain = |it: char| it.is_alphanumeric() || "-_./".contains(it);
        !part.is_empty() && part.chars().all(is_plain)
    };
    word.starts_with(char::is_alphabetic)
        && word.matches(':').count() >= 2
        && word.split(':').all(is_part)
}

/// From `kubernetes:core/v1:Namespace (shop):`, below `Diagnostics:`.
fn heading(text: &str) -> Option<(&str, &str)> {
    let (type_token, name) = text.strip_suffix("):")?.split_once(" (")?;
    is_type(type_token).then_some((type_token, name))
}

/// Such as ` -  ├─ kubernetes:core/v1:Namespace shop deleting (0s)`.
fn row(reader: &mut Reader, line: &str) -> Option<()> {
    let mut words = line.split_whitespace();
    let type_token = words.find(|word| is_type(word))?;
    let (before, _) = line.split_once(type_token)?;
    let prefix = before.trim_end_matches(|it| " +-~>=<│├└─".contains(it));
    // Every row that is read here has the sign of its operation.
    if !before[prefix.len()..].contains(['+', '-', '~']) {
        return None;
    }
    let mut name = vec![words.next()?];
    let (action, status) = loop {
        let word = words.next()?;
        let bare = word.trim_end_matches('.');
        match STATUSES.iter().find(|(known, ..)| *known == bare) {
            Some(&(_, action, status)) => break (action, status),
            None if word.ends_with(':') => return None,
            None => name.push(word),
        }
    };
    reader.saw(Tool::Pulumi);
    reader.margin.learn(prefix);
    reader.end_run_if_failed();
    if type_token != STACK {
        advance(
            reader,
            &pulumi_address(type_token, &name.join(" ")),
            action,
            status,
        );
    }
    Some(())
}

fn advance(reader: &mut Reader, address: &str, action: Action, status: Status) {
    match status {
        Status::UnderWay => reader.begin(address, action, ""),
        Status::Done => reader.complete(address, action),
        Status::Failed => drop(reader.step(address, action)),
    }
}

/// Returns whether it is one of Pulumi's.
pub fn event(reader: &mut Reader, event: &Value) -> bool {
    if !event["sequence"].is_number() {
        return false;
    }
    reader.saw(Tool::Pulumi);
    let address = |urn: &Value| {
        let (type_token, name) = urn_parts(urn.as_str()?)?;
        Some(pulumi_address(type_token, name))
    };
    let diagnostic = &event["diagnosticEvent"];
    if diagnostic["severity"] == "error" {
        let address = address(&diagnostic["urn"]).unwrap_or_else(|| pulumi_address(STACK, ""));
        let message = diagnostic["message"].as_str().unwrap_or_default();
        error(
            reader,
            address,
            message.trim_end().trim_end_matches("<{%reset%}>"),
        );
    }
    for (key, status) in [
        ("resourcePreEvent", Status::UnderWay),
        ("resOutputsEvent", Status::Done),
        ("resOpFailedEvent", Status::Failed),
    ] {
        let metadata = &event[key]["metadata"];
        let action = match metadata["op"].as_str() {
            _ if event[key]["planning"] == true || metadata["type"] == STACK => continue,
            Some("create" | "create-replacement") => Action::Create,
            Some("update") => Action::Update,
            Some("delete" | "delete-replaced") => Action::Destroy,
            _ => continue,
        };
        if let Some(address) = address(&metadata["urn"]) {
            advance(reader, &address, action, status);
        }
    }
    true
}
