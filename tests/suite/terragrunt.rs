//! Terragrunt units, read without Terragrunt.
//!
//! `tests/differential/terragrunt` compares inputs and edges with Terragrunt's own.

mod code;
mod dependencies;
mod finding;
mod stacks;
mod workflow;

use crate::support::Project;

const PROVIDER: &str = "provider \"kubernetes\" {\n  config_path = \"config\"\n}\n";
/// It has a hazard if `namespace` is "shop".
const RESOURCES: &str = r#"
resource "kubernetes_namespace" "shop" {
  metadata { name = "shop" }
}
resource "kubernetes_config_map" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
}
"#;
const VARIABLE: &str = "variable \"namespace\" {\n  default = \"default\"\n}\n";

/// A repository with that module in `modules/app`.
fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[
        (".git/HEAD", ""),
        ("modules/app/provider.tf", PROVIDER),
        ("modules/app/main.tf", RESOURCES),
        ("modules/app/variables.tf", VARIABLE),
    ]);
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

/// A unit of that module, with more blocks.
fn unit(rest: &str) -> String {
    format!("terraform {{\n  source = \"${{get_repo_root()}}/modules//app\"\n}}\n{rest}\n")
}

fn unit_in(namespace: &str, rest: &str) -> String {
    unit(&format!("{rest}\ninputs = {{ namespace = {namespace} }}"))
}

/// One field of each entry of a list in the report, sorted.
fn column(project: &Project, arguments: &[&str], list: &str, field: &str) -> Vec<String> {
    let report = project.json(arguments);
    let entries = report[list].as_array().unwrap().iter();
    let certain = entries.filter(|it| list != "findings" || it["severity"] == "error");
    let mut values: Vec<_> = certain
        .map(|it| it[field].as_str().unwrap().to_owned())
        .collect();
    values.sort();
    values
}

/// The roots that have an error.
fn failing(project: &Project, arguments: &[&str]) -> Vec<String> {
    column(project, arguments, "findings", "root")
}

fn gaps(project: &Project) -> Vec<String> {
    column(project, &[], "gaps", "subject")
}

/// What could not be read, as lines of `FILE:LINE: message`.
fn errors(project: &Project) -> Vec<String> {
    let outcome = project.run(&[]);
    assert_eq!(outcome.status, 2, "{}", outcome.stdout);
    let lines = outcome.stderr.lines();
    lines
        .filter_map(|line| Some(line.strip_prefix("error: ")?.to_owned()))
        .collect()
}
