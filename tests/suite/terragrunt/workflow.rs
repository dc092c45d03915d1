//! `graph`, `why`, `fix` and `--since` on units.

use super::{PROVIDER, RESOURCES, VARIABLE, failing, repository, unit, unit_in};
use crate::since::branched;

const SINCE: &[&str] = &["--since", "main"];

#[test]
fn graph_and_why_answer_for_one_unit() {
    let project = repository(&[("a/terragrunt.hcl", &unit_in("\"shop\"", ""))]);
    let graph = project.run(&["graph", "a", "--format", "json"]).stdout;
    assert!(graph.contains("kubernetes_config_map.web"), "{graph}");
    let why = project.run(&[
        "why",
        "kubernetes_config_map.web",
        "kubernetes_namespace.shop",
        "a",
    ]);
    assert!(
        why.stdout.contains("kubernetes_namespace.shop"),
        "{}",
        why.stderr
    );
}

#[test]
fn a_module_that_needs_generated_files_is_mended_through_its_units() {
    let variable =
        format!("generate \"a\" {{\n  path = \"a.tf\"\n  contents = <<EOF\n{VARIABLE}EOF\n}}");
    let project = repository(&[
        (
            "modules/app/variables.tf",
            "terraform {\n  backend \"s3\" {}\n}\n",
        ),
        ("a/terragrunt.hcl", &unit_in("\"shop\"", &variable)),
        ("b/terragrunt.hcl", &unit_in("\"shop\"", &variable)),
    ]);
    assert_eq!(
        project.json(&["a"])["findings"][0]["fix"]["applicability"],
        "safe"
    );
    project.run(&["fix", "a", "--write"]);
    assert_eq!(failing(&project, &[]), [""; 0]);
}

#[test]
fn a_patch_that_would_break_another_unit_is_not_written() {
    let reverse = "resource \"kubernetes_namespace\" \"shop\" {\n  metadata {\n    name = \"other\"\n    \
        labels = { a = kubernetes_config_map.web.id }\n  }\n}\n";
    let project = repository(&[
        ("a/terragrunt.hcl", &unit_in("\"shop\"", "")),
        ("b/terragrunt.hcl", &unit("")),
        ("b/override.tf", reverse),
    ]);
    project.run(&["fix", "a", "--write"]);
    assert_eq!(project.read("modules/app/main.tf"), RESOURCES);
    project.write("b/override.tf", "");
    project.run(&["fix", "a", "--write"]);
    assert_ne!(project.read("modules/app/main.tf"), RESOURCES);
}

#[test]
fn since_compares_each_unit_with_what_it_was() {
    let stack = "unit \"a\" {\n  source = \"../units/app\"\n  path = \"a\"\n}\n";
    let project = branched(&[
        (
            "modules/app/main.tf",
            &[PROVIDER, RESOURCES, VARIABLE].concat(),
        ),
        ("old/terragrunt.hcl", &unit_in("\"shop\"", "")),
        ("changed/terragrunt.hcl", &unit_in("\"other\"", "")),
        ("units/app/terragrunt.hcl", &unit_in("\"shop\"", "")),
        ("live/terragrunt.stack.hcl", stack),
    ]);
    assert_eq!(failing(&project, &[]).len(), 2);
    assert_eq!(failing(&project, SINCE), [""; 0]);
    project.write("changed/terragrunt.hcl", unit_in("\"shop\"", ""));
    project.write("added/terragrunt.hcl", unit_in("\"shop\"", ""));
    assert_eq!(failing(&project, SINCE), ["added", "changed"]);
}

#[test]
fn since_lends_a_download_to_the_commit() {
    let source = "git::https://example.com/acme/modules.git//app?ref=release/1";
    let project = branched(&[
        (".gitignore", ".terragrunt-cache\n"),
        (
            "a/terragrunt.hcl",
            &format!(
                "terraform {{\n  source = \"{source}\"\n}}\ninputs = {{ namespace = \"shop\" }}\n"
            ),
        ),
        (
            "a/.terragrunt-cache/x/y/.terragrunt-source-version",
            "ZB9G5llI1VTweqj4JFxeLXZ7_l0",
        ),
        (
            "a/.terragrunt-cache/x/y/app/main.tf",
            &[PROVIDER, RESOURCES, VARIABLE].concat(),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["a"]);
    assert_eq!(failing(&project, SINCE), [""; 0]);
}
