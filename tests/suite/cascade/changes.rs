//! `cascade` with `--since`, where there is no plan.

use super::support::pairs;
use crate::blocks::{NAMESPACE, NONE, WAITS, call, config_map, moved, notices};
use crate::since::branched;
use crate::support::Project;

const SINCE: &[&str] = &["--since", "main"];
const LOST: &str = "error kubernetes_config_map.web -> kubernetes_namespace.apps";

fn deployed() -> Project {
    branched(&[(
        "main.tf",
        &(NAMESPACE.to_owned() + &config_map("web", WAITS)),
    )])
}

fn after(project: &Project, text: &str) -> Vec<String> {
    project.write("main.tf", text);
    pairs(&project.json(SINCE), "cascade")
}

#[test]
fn removing_a_namespace_loses_what_stays_in_it() {
    let project = deployed();
    assert_eq!(after(&project, &config_map("web", "")), [LOST]);
    assert_eq!(project.run(SINCE).status, 1);
    assert_eq!(
        project.json(SINCE)["findings"][0]["cause"]["message"],
        "This change removed `kubernetes_namespace.apps`. It was at main.tf:1."
    );
    assert_eq!(project.run(&[]).status, 0);
    for format in ["html", "markdown", "sarif", "github", "concise"] {
        let report = project.run(&[SINCE, &["--format", format]].concat());
        assert!(
            report.stdout.contains("kubernetes_config_map.web"),
            "{format}"
        );
    }
}

#[test]
fn so_does_renaming_it_or_switching_it_off() {
    let project = deployed();
    let web = config_map("web", WAITS);
    let renamed = NAMESPACE.replace("= \"apps\"", "= \"shop\"");
    assert_eq!(after(&project, &(renamed + &web)), [LOST]);
    let with_count = |count| NAMESPACE.replacen('{', &format!("{{\n  count = {count}"), 1);
    assert_eq!(after(&project, &(with_count(0) + &web)), [LOST]);
    assert_eq!(after(&project, &(with_count(1) + &web)), NONE);
}

#[test]
fn nothing_is_lost_that_goes_too_or_moves_out() {
    let project = deployed();
    assert_eq!(after(&project, &config_map("new", "")), NONE);
    let elsewhere = config_map("web", "").replace("\"apps\"", "\"shop\"");
    assert_eq!(after(&project, &elsewhere), NONE);
    let unknown = NAMESPACE.replace("= \"apps\"", "= var.name") + "variable \"name\" {}\n";
    assert_eq!(
        after(&project, &(unknown + &config_map("web", WAITS))),
        NONE
    );
}

#[test]
fn moved_and_removed_blocks_are_followed() {
    let project = deployed();
    let web = config_map("web", "");
    let removed = |destroy| {
        format!(
            "removed {{\n  from = kubernetes_namespace.apps\n  lifecycle {{\n    destroy = {destroy}\n  }}\n}}\n{web}"
        )
    };
    assert_eq!(after(&project, &removed(false)), NONE);
    assert_eq!(after(&project, &removed(true)), [LOST]);

    project.write("base/main.tf", NAMESPACE);
    let in_module = call("base", "./base") + &web;
    assert_eq!(
        after(&project, &in_module),
        [LOST.replace("error", "warning")]
    );
    let block = moved(
        "kubernetes_namespace.apps",
        "module.base.kubernetes_namespace.apps",
    );
    assert_eq!(after(&project, &(in_module + &block)), NONE);
}

#[test]
fn a_key_that_leaves_one_environment_is_found_there() {
    let main = r#"
variable "teams" {}

resource "kubernetes_namespace" "apps" {
  for_each = toset(var.teams)
  metadata {
    name = each.key
  }
}
"#;
    let teams = r#"teams = ["apps", "shop"]"#;
    let project = branched(&[
        ("main.tf", &(main.to_owned() + &config_map("web", WAITS))),
        ("dev.tfvars", teams),
        ("prod.tfvars", teams),
    ]);
    project.write("dev.tfvars", r#"teams = ["apps"]"#);
    project.write("prod.tfvars", r#"teams = ["shop"]"#);
    let report = project.json(SINCE);
    assert_eq!(pairs(&report, "cascade"), [LOST]);
    assert_eq!(
        report["findings"][0]["environments"],
        serde_json::json!(["prod.tfvars"])
    );
}

#[test]
fn the_finding_can_be_suppressed_or_switched_off() {
    let project = deployed();
    let excused = config_map(
        "web",
        "# graph-audit: ignore[cascade] it has moved to another root",
    );
    assert_eq!(after(&project, &excused), NONE);
    assert_eq!(notices(&project.json(SINCE)), NONE);
    project.write("graph-audit.toml", "[rules]\ncascade = \"off\"\n");
    assert_eq!(after(&project, &config_map("web", "")), NONE);
}

#[test]
fn a_broken_file_is_not_taken_for_a_removal() {
    let project = branched(&[("main.tf", &config_map("web", "")), ("base.tf", NAMESPACE)]);
    project.write("base.tf", NAMESPACE.to_owned() + "resource {{");
    assert_eq!(pairs(&project.json(SINCE), "cascade"), NONE);
}

#[test]
fn removing_tillers_binding_strands_its_releases() {
    let binding = r#"
resource "kubernetes_cluster_role_binding" "tiller" {
  role_ref {
    kind = "ClusterRole"
    name = "cluster-admin"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "tiller"
    namespace = "kube-system"
  }
}
"#;
    let helm_2 = "provider \"helm\" {\n  service_account = \"tiller\"\n}\n";
    let release =
        "resource \"helm_release\" \"web\" {\n  name  = \"web\"\n  chart = \"stable/web\"\n}\n";
    let project = branched(&[("main.tf", &[helm_2, binding, release].concat())]);
    assert_eq!(
        after(&project, &[helm_2, release].concat()),
        ["warning helm_release.web -> kubernetes_cluster_role_binding.tiller"]
    );
    // The way to Helm 3 leaves Tiller behind.
    assert_eq!(after(&project, release), NONE);
}

#[test]
fn a_unit_can_rename_a_namespace_through_its_inputs() {
    let namespace = NAMESPACE.replace("= \"apps\"", "= var.name") + "variable \"name\" {}\n";
    let unit = |name| {
        format!(
            "terraform {{\n  source = \"../module\"\n}}\ninputs = {{\n  name = \"{name}\"\n}}\n"
        )
    };
    let project = branched(&[
        ("module/main.tf", &(namespace + &config_map("web", WAITS))),
        ("live/terragrunt.hcl", &unit("apps")),
    ]);
    project.write("live/terragrunt.hcl", unit("shop"));
    assert_eq!(pairs(&project.json(SINCE), "cascade"), [LOST]);
}

#[test]
fn a_block_may_move_into_a_module_that_is_not_downloaded() {
    let main = call("base", "example/base/kubernetes") + &config_map("web", "");
    let block = moved(
        "kubernetes_namespace.apps",
        "module.base.kubernetes_namespace.this",
    );
    assert_eq!(after(&deployed(), &(main.clone() + &block)), NONE);
    assert_eq!(after(&deployed(), &main), [LOST]);
}

/// The namespace block with one more argument, and another name.
fn repeated(argument: &str, name: &str) -> String {
    NAMESPACE
        .replacen('{', &format!("{{\n  {argument}"), 1)
        .replace("name = \"apps\"", &format!("name = {name}"))
        + &config_map("web", WAITS)
}

fn counted(names: &[&str]) -> String {
    let count = format!("count = {}", names.len());
    repeated(&count, &format!("{names:?}[count.index]"))
}

#[test]
fn gaining_for_each_needs_a_moved_block() {
    let project = deployed();
    let each = repeated(r#"for_each = toset(["apps", "shop"])"#, "each.key");
    assert_eq!(after(&project, &each), [LOST.replace("error", "warning")]);
    let block = moved(
        "kubernetes_namespace.apps",
        r#"kubernetes_namespace.apps["apps"]"#,
    );
    assert_eq!(after(&project, &(each + &block)), NONE);
    let unknown = repeated("for_each = var.teams", "each.key") + "variable \"teams\" {}\n";
    assert_eq!(after(&project, &unknown), NONE);
}

#[test]
fn a_list_that_shifts_deletes_what_it_still_names() {
    let project = branched(&[("main.tf", &counted(&["x", "apps"]))]);
    let doubted = [LOST.replace("error", "warning")];
    assert_eq!(after(&project, &counted(&["apps"])), doubted);
    assert_eq!(after(&project, &counted(&["apps", "x"])), doubted);
    assert_eq!(after(&project, &counted(&["y", "apps", "z"])), NONE);
    let block = moved(
        "kubernetes_namespace.apps[1]",
        "kubernetes_namespace.apps[0]",
    );
    assert_eq!(after(&project, &(counted(&["apps"]) + &block)), NONE);
    // That `x` comes back under another key does not make the loss of `apps` less certain.
    assert_eq!(after(&project, &counted(&["y", "x"])), [LOST]);
}

#[test]
fn only_index_0_of_a_resource_moves_by_itself() {
    let single = NAMESPACE.to_owned() + &config_map("web", WAITS);
    let doubted = [LOST.replace("error", "warning")];
    let first = branched(&[("main.tf", &counted(&["apps", "x"]))]);
    assert_eq!(after(&first, &single), NONE);
    let second = branched(&[("main.tf", &counted(&["x", "apps"]))]);
    assert_eq!(after(&second, &single), doubted);

    let main = call("base", "./base") + &config_map("web", "");
    let project = branched(&[("main.tf", &main), ("base/main.tf", NAMESPACE)]);
    let with_count = main.replacen('{', "{\n  count = 1", 1);
    assert_eq!(
        after(&project, &with_count),
        ["warning kubernetes_config_map.web -> module.base.kubernetes_namespace.apps"]
    );
    let block = moved("module.base", "module.base[0]");
    assert_eq!(after(&project, &(with_count + &block)), NONE);
}
