//! `deferred-read`.

use serde_json::{Value, json};

use super::support::*;
use crate::blocks::{NAMESPACE, NONE, WAITS};
use crate::support::Project;

const RULE: &str = "deferred-read";
const PAIR: &str = "module.app.aws_sqs_queue.jobs -> module.app.data.aws_region.here";
const APP: &str = r#"
data "aws_region" "here" {}

locals {
  name = "jobs-${data.aws_region.here.name}"
}

resource "aws_sqs_queue" "jobs" {
  name = local.name
}

resource "aws_sqs_queue" "plain" {
  name = "plain"
}
"#;

fn calling(app: &str, extra: &str) -> Project {
    let main = format!("{NAMESPACE}module \"app\" {{\n  source = \"./app\"\n  {extra}\n}}\n");
    Project::new(&[("main.tf", &main), ("app/main.tf", app)])
}

fn notes(project: &Project) -> Vec<String> {
    pairs(&project.json(&[]), RULE)
}

#[test]
fn source_gives_a_note_for_each_reader() {
    let project = calling(APP, WAITS);
    assert_eq!(notes(&project), [format!("note {PAIR}")]);
    assert_eq!(project.run(&["--strict", "--fail-on", "warning"]).status, 0);
    assert_eq!(notes(&calling(APP, "")), NONE);
}

#[test]
fn an_entry_with_no_resource_behind_it_defers_nothing() {
    let project = calling(APP, "depends_on = [var.after]");
    project.write("variables.tf", "variable \"after\" {\n  default = []\n}\n");
    assert_eq!(notes(&project), NONE);
}

#[test]
fn what_is_switched_off_reads_nothing() {
    assert_eq!(notes(&calling(APP, &format!("{WAITS}\n  count = 0"))), NONE);
    let off = APP.replace("name = local.name", "name = local.name\n  count = 0");
    assert_eq!(notes(&calling(&off, WAITS)), NONE);
}

#[test]
fn a_lookup_of_what_the_root_makes_has_to_wait() {
    let main = |name| {
        format!(
            r#"
resource "aws_sqs_queue" "jobs" {{
  name = "jobs"
}}

data "aws_sqs_queue" "found" {{
  name       = "{name}"
  depends_on = [aws_sqs_queue.jobs]
}}

resource "aws_ssm_parameter" "url" {{
  value = data.aws_sqs_queue.found.url
}}
"#
        )
    };
    assert_eq!(notes(&Project::new(&[("main.tf", &main("jobs"))])), NONE);
    let release = "resource \"helm_release\" \"web\" {\n  chart = \"web\"\n}\n";
    let after_release =
        main("other").replace("[aws_sqs_queue.jobs]", "[helm_release.web]") + release;
    assert_eq!(notes(&Project::new(&[("main.tf", &after_release)])), NONE);
    assert_eq!(
        notes(&Project::new(&[("main.tf", &main("other"))])),
        ["note aws_ssm_parameter.url -> data.aws_sqs_queue.found"]
    );
}

#[test]
fn the_advice_names_the_edges_that_known_needs_take() {
    let advice = |project: &Project| {
        let report = project.json(&["--rule", RULE]);
        report["findings"][0]["fix"]["summary"].to_string()
    };
    assert!(advice(&calling(APP, WAITS)).contains("No known need rests on"));
    let app = APP.to_owned() + &crate::blocks::config_map("web", "");
    let edge = "`module.app.kubernetes_config_map.web` after `kubernetes_namespace.apps`";
    assert!(advice(&calling(&app, WAITS)).contains(edge));

    let without_entry = calling(&app, "");
    assert_eq!(without_entry.run(&["fix", "--write"]).status, 0);
    assert_eq!(without_entry.json(&[])["findings"], json!([]));
}

/// A plan in which a label on the namespace defers the read. `queue` is changed by the caller.
fn deferring(reason: &str, queue: impl Fn(Planned) -> Planned) -> Value {
    let source = json!({ "references": ["data.aws_region.here.name", "data.aws_region.here"] });
    let replaced = planned("module.app.aws_sqs_queue.jobs", REPLACE, json!({}))
        .changing("after_unknown", json!({ "name": true }))
        .changing("replace_paths", json!([["name"]]))
        .written("expressions", json!({ "name": source }));
    let mut plan = plan(&[
        planned("kubernetes_namespace.apps", UPDATE, named("apps")),
        planned("module.app.data.aws_region.here", &["read"], json!({}))
            .with("action_reason", reason),
        queue(replaced),
    ]);
    plan["configuration"]["root_module"]["module_calls"]["app"]["depends_on"] =
        json!(["kubernetes_namespace.apps"]);
    plan
}

fn in_plan(plan: &Value) -> Vec<String> {
    pairs(&audit(plan, RULE), RULE)
}

const PENDING: &str = "read_because_dependency_pending";

#[test]
fn a_plan_gives_the_chain_from_the_entry_to_the_replacement() {
    let report = audit(&deferring(PENDING, |it| it), RULE);
    assert_eq!(pairs(&report, RULE), [format!("warning {PAIR}")]);
    assert_eq!(
        report["groups"][0]["why"],
        "`module.app` has `kubernetes_namespace.apps` in its `depends_on`, and this plan changes \
         that. So `module.app.data.aws_region.here` is read during the apply, which leaves `name` \
         unknown, and an unknown value there forces a replacement."
    );
}

#[test]
fn a_replacement_with_another_cause_stays_a_note() {
    let note = [format!("note {PAIR}")];
    let also_known = |it: Planned| it.changing("replace_paths", json!([["name"], ["fifo_queue"]]));
    assert_eq!(in_plan(&deferring(PENDING, also_known)), note);
    let asked = |it: Planned| it.with("action_reason", "replace_by_request");
    assert_eq!(in_plan(&deferring(PENDING, asked)), note);
    assert_eq!(
        in_plan(&deferring("read_because_config_unknown", |it| it)),
        note
    );
    let other_argument = |it: Planned| {
        it.changing("after_unknown", json!({ "name": true, "region": true }))
            .changing("replace_paths", json!([["region"]]))
    };
    assert_eq!(in_plan(&deferring(PENDING, other_argument)), note);
}

#[test]
fn a_local_is_seen_through_with_or_without_the_source() {
    let local = json!({ "name": { "references": ["local.name"] } });
    let plan = deferring(PENDING, |it| it.written("expressions", local.clone()));
    let warning = [format!("warning {PAIR}")];
    assert_eq!(in_plan(&plan), warning);

    let only_jobs = APP
        .split("resource \"aws_sqs_queue\" \"plain\"")
        .next()
        .unwrap();
    let project = calling(only_jobs, WAITS);
    project.write("plan.json", plan.to_string());
    let report = project.json(&["plan.json", "--source", "."]);
    assert_eq!(pairs(&report, RULE), warning);
    assert_eq!(report["groups"][0]["remarks"], json!([]));
}
