//! Plans that hold only what the rules read.

use serde_json::{Value, json};

use crate::support::{Project, lines};

pub const KEEP: &[&str] = &["no-op"];
pub const CREATE: &[&str] = &["create"];
pub const UPDATE: &[&str] = &["update"];
pub const DELETE: &[&str] = &["delete"];
pub const REPLACE: &[&str] = &["delete", "create"];

/// One instance: its entry in `resource_changes`, and its block in `configuration`.
#[derive(Clone)]
pub struct Planned {
    change: Value,
    block: Value,
}

/// `address` is `TYPE.NAME` or `data.TYPE.NAME`, after at most one `module.NAME`.
pub fn planned(address: &str, actions: &[&str], values: Value) -> Planned {
    let names: Vec<_> = address.split('.').collect();
    let (module, names) = names.split_at(if names[0] == "module" { 2 } else { 0 });
    let mode = if names.len() == 3 { "data" } else { "managed" };
    let (kind, name) = (names[names.len() - 2], names[names.len() - 1]);
    let provider = kind.split('_').next().unwrap();
    let unless = |action| (actions != action).then_some(&values);
    Planned {
        change: json!({
            "module_address": module.join("."), "mode": mode, "type": kind, "name": name,
            "provider_name": provider,
            "change": { "actions": actions, "before": unless(CREATE), "after": unless(DELETE) },
        }),
        block: json!({ "mode": mode, "type": kind, "name": name, "provider_config_key": provider }),
    }
}

impl Planned {
    /// Sets a member of its entry, such as `index`.
    pub fn with(mut self, member: &str, value: impl Into<Value>) -> Self {
        self.change[member] = value.into();
        self
    }

    /// Sets a member of its `change`, such as `before`.
    pub fn changing(mut self, member: &str, value: Value) -> Self {
        self.change["change"][member] = value;
        self
    }

    /// Sets a member of its block, such as `expressions`.
    pub fn written(mut self, member: &str, value: Value) -> Self {
        self.block[member] = value;
        self
    }
}

/// What is only deleted has left the configuration.
pub fn plan(instances: &[Planned]) -> Value {
    let module = || json!({ "resources": [] });
    let (mut root, mut state) = (module(), Vec::new());
    for Planned { change, block } in instances {
        let actions = &change["change"]["actions"];
        let address = change["module_address"].as_str().unwrap();
        if *actions != json!(CREATE) && change["mode"] == "managed" {
            let mut prior = change.clone();
            prior["values"] = change["change"]["before"].clone();
            state.push(json!({ "address": address, "resources": [prior] }));
        }
        let home = match address.strip_prefix("module.") {
            Some(name) => &mut root["module_calls"][name]["module"],
            None => &mut root,
        };
        if home.is_null() {
            *home = module();
        }
        let blocks = home["resources"].as_array_mut().unwrap();
        if *actions != json!(DELETE) && *actions != json!(["forget"]) && !blocks.contains(block) {
            blocks.push(block.clone());
        }
    }
    let changes: Vec<_> = instances.iter().map(|it| &it.change).collect();
    json!({
        "format_version": "1.2", "terraform_version": "1.15.5", "resource_changes": changes,
        "prior_state": { "values": { "root_module": { "child_modules": state } } },
        "configuration": { "root_module": root },
    })
}

pub fn audit(document: &Value, rule: &str) -> Value {
    let project = Project::new(&[("input.json", &document.to_string())]);
    let report = project.json(&["input.json", "--rule", rule]);
    assert_eq!(report["unread"], json!([]));
    report
}

/// The findings of one rule, as `LEVEL DEPENDENT -> PREREQUISITE`.
pub fn pairs(report: &Value, rule: &str) -> Vec<String> {
    let mark = format!(" {rule} ");
    let lines = lines(&report["findings"]).into_iter();
    lines
        .filter(|line| line.contains(&mark))
        .map(|line| line.replacen(&mark, " ", 1))
        .collect()
}

pub fn metadata(name: &str, namespace: &str) -> Value {
    json!({ "metadata": [{ "name": name, "namespace": namespace }] })
}

pub fn named(name: &str) -> Value {
    json!({ "metadata": [{ "name": name }] })
}
