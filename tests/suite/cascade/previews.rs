//! The same rules on Pulumi's previews.

use serde_json::{Value, json};

use super::support::{audit, pairs};
use crate::blocks::NONE;
use crate::support::Project;

const NAMESPACE: &str = "urn:pulumi:dev::shop::kubernetes:core/v1:Namespace::shop";
const SECRET: &str = "urn:pulumi:dev::shop::kubernetes:core/v1:Secret::key";
const MAP: &str = "urn:pulumi:dev::shop::kubernetes:core/v1:ConfigMap::map";
const PROVIDER: &str = "urn:pulumi:dev::shop::pulumi:providers:kubernetes::default::1";

fn state(urn: &str, name: &str, options: Value) -> Value {
    let mut state = options;
    state["urn"] = urn.into();
    state["custom"] = true.into();
    state["provider"] = PROVIDER.into();
    state["inputs"] = json!({ "metadata": { "name": name } });
    if urn != NAMESPACE {
        state["inputs"]["metadata"]["namespace"] = "shop".into();
    }
    state
}

fn step(op: &str, state: Value) -> Value {
    let unless = |other| (op != other).then_some(&state);
    json!({ "op": op, "urn": state["urn"], "oldState": unless("create"), "newState": unless("delete") })
}

fn found(steps: &[Value], rule: &str) -> Vec<String> {
    let report = audit(&json!({ "steps": steps, "changeSummary": {} }), rule);
    let short = |line: &String| {
        let words = line.split(' ').map(|it| it.rsplit("::").next().unwrap());
        words.collect::<Vec<_>>().join(" ")
    };
    pairs(&report, rule).iter().map(short).collect()
}

#[test]
fn a_namespace_takes_what_a_preview_leaves_the_same() {
    let secret = |op| step(op, state(SECRET, "key", json!({})));
    let namespace = |op, options| step(op, state(NAMESPACE, "shop", options));
    for op in ["delete", "replace"] {
        let steps = [namespace(op, json!({})), secret("same")];
        assert_eq!(found(&steps, "cascade"), ["error key -> shop"]);
        assert_eq!(
            found(&[namespace(op, json!({})), secret(op)], "cascade"),
            NONE
        );
        let retained = namespace(op, json!({ "retainOnDelete": true }));
        assert_eq!(found(&[retained, secret("same")], "cascade"), NONE);
    }
    let mut renamed = namespace("replace", json!({}));
    renamed["newState"] = state(NAMESPACE, "store", json!({}));
    assert_eq!(
        found(&[renamed, secret("same")], "cascade"),
        ["error key -> shop"]
    );
}

#[test]
fn deleted_with_declares_a_container() {
    let steps = [
        step("replace", state(SECRET, "key", json!({}))),
        step("same", state(MAP, "map", json!({ "deletedWith": SECRET }))),
    ];
    assert_eq!(found(&steps, "cascade"), ["error map -> key"]);
}

fn chain(secret: Value) -> [Value; 3] {
    let map = json!({ "dependencies": [SECRET, NAMESPACE], "propertyDependencies": { "data": [SECRET] } });
    [
        step("create", state(NAMESPACE, "shop", json!({}))),
        step("create", state(SECRET, "key", secret)),
        step("create", state(MAP, "map", map)),
    ]
}

#[test]
fn an_entry_is_redundant_where_outputs_lead_to_its_target() {
    let rule = "redundant-depends-on";
    let reads =
        json!({ "dependencies": [NAMESPACE], "propertyDependencies": { "metadata": [NAMESPACE] } });
    assert_eq!(found(&chain(reads), rule), ["note map -> shop"]);
    assert_eq!(
        found(&chain(json!({ "dependencies": [NAMESPACE] })), rule),
        NONE
    );
}

#[test]
fn impact_reads_a_preview() {
    let preview = json!({ "steps": chain(json!({})), "changeSummary": {} });
    let project = Project::new(&[("preview.json", &preview.to_string())]);
    let impact = project.json(&["impact", "shop", "preview.json"]);
    let addresses = |list: &str| -> Vec<_> {
        let entries = impact[list].as_array().unwrap().iter();
        entries.map(|it| it["address"].as_str().unwrap()).collect()
    };
    assert_eq!(addresses("waits"), [MAP]);
    assert_eq!(addresses("needs_without_waiting"), [SECRET]);
    assert_eq!(addresses("goes_with_it"), [MAP, SECRET]);
}
