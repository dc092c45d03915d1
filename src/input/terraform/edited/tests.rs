use std::fs;

use petgraph::visit::EdgeRef;

use super::*;
use crate::audit::judge;
use crate::input::{self, targets};
use crate::knowledge::Knowledge;
use crate::rules::Settings;
use crate::source::Sources;

const MAIN: &str = r#"
provider "kubernetes" {
  config_context = "one"
}

provider "kubernetes" {
  alias          = "other"
  config_context = "two"
}

variable "first" {
  default   = "a"
  sensitive = true
}

variable "second" {
  default   = "b"
  sensitive = true
}

locals {
  name = lower("Shop")
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name = local.name
  }
}

resource "helm_release" "web" {
  chart     = "web"
  namespace = "shop"
}

resource "helm_release" "hidden" {
  chart     = "hidden"
  namespace = var.first
}

resource "terraform_data" "relay" {
  input = "relayed"
}

resource "helm_release" "relayed" {
  chart      = "relayed"
  namespace  = terraform_data.relay.output
  depends_on = [terraform_data.relay]
}

module "app" {
  source = "./app"
  count  = 2
  into   = "shop"
}

resource "helm_release" "after" {
  chart     = "after"
  namespace = module.app[0].namespace
}
"#;

const APP: &str = r#"
variable "into" {}

resource "kubernetes_secret" "key" {
  metadata {
    namespace = var.into
  }
}

output "namespace" {
  value = lower("Out")
}
"#;

const STATE: &str = r#"{"format_version":"1.0","values":{"root_module":{"resources":[
    {"mode":"managed","type":"helm_release","name":"web","values":{"chart":"web","namespace":"shop"}}]}}}"#;

/// The edges and the hazards, by address.
fn outline(stack: &Stack) -> Vec<String> {
    let address = |node: NodeId| &stack.graph[node].address;
    let edges = stack.graph.edge_references().map(|it| format!("{} > {}", address(it.source()), address(it.target())));
    let hazards = judge(stack, &Settings::default()).hazards.into_iter();
    edges.chain(hazards.map(|it| format!("{} {} {:?}", it.rule.id, address(it.dependent), it.verdict))).collect()
}

/// Whether the edit was read in part. If so, the result has been held against a whole reading.
fn is_read_in_part(path: &str, old: &str, new: &str) -> bool {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("app")).unwrap();
    for (name, text) in [("main.tf", MAIN), ("app/main.tf", APP), ("state.json", STATE)] {
        fs::write(scratch.path().join(name), text).unwrap();
    }
    let (parser, modules, excluded, variables) = Default::default();
    let (sources, knowledge) = (Sources::new(scratch.path()).unwrap(), Arc::new(Knowledge::default()));
    let workspace = Workspace { sources, parser, modules, excluded, variables, knowledge };
    let target = targets(&workspace, path.as_ref(), None, false).unwrap().remove(0);
    let before = input::read(&workspace, &target);

    let files = ["main.tf", "app/main.tf"].map(|name| workspace.sources.read(name.as_ref()).unwrap());
    assert_eq!(files.iter().map(|file| file.text.matches(old).count()).sum::<usize>(), 1, "{old}");
    let edited = files.iter().map(|file| (file.id, file.text.replace(old, new).into_bytes()));
    let workspace = Workspace { sources: workspace.sources.with_overlay(edited), ..workspace.clone() };
    let unedited = Unedited::new(before.declared.as_ref().unwrap(), before.stack.as_ref().unwrap());
    let Some(partial) = read_edited(&workspace, &target, unedited) else { return false };
    let (partial, whole) = (partial.stack.unwrap(), input::read(&workspace, &target).stack.unwrap());
    assert_eq!(outline(&partial), outline(&whole), "{new}");
    assert_ne!(outline(&partial), outline(before.stack.as_ref().unwrap()), "{new}");
    assert_eq!(partial.instances.len(), whole.instances.len());
    true
}

#[test]
fn an_edit_that_only_adds_edges_is_read_in_part() {
    let name = "kubernetes_namespace.shop.metadata[0].name";
    for (old, new) in [
        (r#"namespace = "shop""#, format!("namespace = {name}")),
        (r#"chart     = "web""#, "chart = \"web\"\n  depends_on = [kubernetes_namespace.shop]".into()),
        (r#"into   = "shop""#, format!("into = {name}")),
        (r#"lower("Out")"#, "[lower(\"Out\"), kubernetes_secret.key][0]".into()),
        (r#"context = "one""#, "context = [\"one\", terraform_data.relay][0]".into()),
        ("= var.first", "= [var.first, var.second][0]".into()),
        // A cycle.
        ("name = local.name", "name = [local.name, module.app, kubernetes_namespace.shop][0]".into()),
    ] {
        for path in [".", "state.json"] {
            assert!(is_read_in_part(path, old, &new), "{path}: {new}");
        }
    }
}

#[test]
fn an_edit_that_changes_what_is_deployed_calls_for_a_whole_reading() {
    for (old, new) in [
        (r#"namespace = "shop""#, r#"namespace = "other""#),
        (r#"lower("Shop")"#, r#"lower("Other")"#),
        (r#"input = "relayed""#, r#"input = "shop""#),
        (r#"into   = "shop""#, r#"into = "other""#),
        (r#"lower("Out")"#, r#"lower("Shop")"#),
        ("count  = 2", "count = 3"),
        ("= var.first", "= var.second"),
        (r#"context = "one""#, r#"context = "two""#),
        ("\"kubernetes_namespace\" \"shop\" {", "\"kubernetes_namespace\" \"shop\" {\n  provider = kubernetes.other"),
    ] {
        assert!(!is_read_in_part(".", old, new), "{new}");
    }
}

#[test]
fn so_does_one_that_changes_what_is_declared_or_breaks_a_file() {
    for (old, new) in [
        (r#"variable "into" {}"#, "variable \"into\" {}\nvariable \"more\" {}"),
        (r#""helm_release" "web""#, r#""helm_release" "site""#),
        (r#"name = lower("Shop")"#, r#"title = lower("Shop")"#),
        (r#"alias          = "other""#, r#"alias = "third""#),
        (r#""./app""#, r#""./elsewhere""#),
        ("count  = 2", "count = ("),
    ] {
        assert!(!is_read_in_part(".", old, new), "{new}");
    }
}
