//! `redundant-depends-on`, and its removal.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::support::pairs;
use crate::blocks::{NONE, call, hazard};
use crate::support::Project;

const RULE: &str = "redundant-depends-on";
const FIX: &[&str] = &["fix", "--write", "--rule", RULE];
const TARGETS: &str = r#"
resource "x" "a" {}
resource "x" "b" {}
resource "x" "after_a" {
  id = x.a.id
}
resource "x" "waits_for_a" {
  depends_on = [x.a]
}
resource "x" "many" {
  for_each = toset(["k", "l"])
  id       = x.a.id
}
resource "x" "switched" {
  count = true ? 1 : 0
}
locals {
  a = x.a.id
}
provider "y" {
  id = x.a.id
}
module "m" {
  source = "./m"
  id     = x.a.id
}
"#;

fn with(block: &str) -> Project {
    let module = "variable \"id\" {}\noutput \"id\" {\n  value = var.id\n}\n";
    Project::new(&[
        ("targets.tf", TARGETS),
        ("m/main.tf", module),
        ("main.tf", block),
    ])
}

fn is_redundant(header: &str, value: &str, entry: &str) -> bool {
    let block = format!("{header} {{\n  value = {value}\n  depends_on = [{entry}]\n}}\n");
    !pairs(&with(&block).json(&[]), RULE).is_empty()
}

#[test]
fn an_entry_that_references_repeat_is_reported() {
    for (value, entry) in [
        ("x.a.id", "x.a"),
        ("local.a", "x.a"),
        ("x.after_a.id", "x.a"),
        ("x.many[local.a].id", "x.many"),
        ("x.switched[0].id", "x.switched"),
        ("module.m.id", "module.m.id"),
    ] {
        assert!(
            is_redundant(r#"resource "x" "it""#, value, entry),
            "{value}"
        );
    }
    assert!(is_redundant(r#"output "it""#, "x.a.id", "x.a"));
}

#[test]
fn an_entry_that_does_more_or_may_stays() {
    for (value, entry) in [
        ("x.b.id", "x.a"),
        ("x.many[\"k\"].id", "x.many"),
        ("x.many", "x.a"),
        ("x.waits_for_a.id", "x.a"),
        ("module.m.id", "module.m"),
        ("module.m", "module.m"),
        ("module.m.id", "x.a"),
        ("1", "x.after_a, x.a"),
    ] {
        assert!(
            !is_redundant(r#"resource "x" "it""#, value, entry),
            "{value}"
        );
    }
    assert!(!is_redundant(r#"data "x" "it""#, "x.a.id", "x.a"));
    assert!(!is_redundant(r#"resource "y" "it""#, "1", "x.a"));
    let call = "module \"n\" {\n  source = \"./m\"\n  id = x.a.id\n  depends_on = [x.a]\n}\n";
    assert_eq!(pairs(&with(call).json(&[]), RULE), NONE);
}

fn fixed(body: &str) -> String {
    let header = "resource \"x\" \"it\" {\n";
    let project = with(&format!("{header}{body}}}\n"));
    assert_eq!(project.run(FIX).status, 0);
    assert_eq!(pairs(&project.json(&[]), RULE), NONE);
    let text = project.read("main.tf");
    text[header.len()..text.len() - 2].to_owned()
}

#[test]
fn the_argument_goes_with_its_last_entry() {
    let left = "  id = x.a.id\n";
    assert_eq!(
        fixed("  id         = x.a.id\n  depends_on = [x.a] # why\n"),
        left
    );
    assert_eq!(
        fixed("  id = x.a.id\n\n  depends_on = [\n    x.a,\n  ]\n"),
        left
    );
    assert_eq!(fixed("  depends_on = [\"x.a\"]\n\n  id = x.a.id\n"), left);
    assert_eq!(
        fixed("  id = x.a.id\r\n\r\n  depends_on = [x.a]\r\n"),
        "  id = x.a.id\r\n"
    );
}

#[test]
fn other_entries_keep_their_layout() {
    let list = |entries: &str| {
        let before = "  id = x.after_a.id\n\n  depends_on = ";
        fixed(&format!("{before}{entries}\n"))[before.len()..]
            .trim_end()
            .to_owned()
    };
    assert_eq!(list("[x.a, x.b, x.after_a]"), "[x.b]");
    assert_eq!(list("[x.b, x.a, x.after_a,]"), "[x.b,]");
    assert_eq!(
        list("[\n    x.a, # first\n    x.b, # second\n    x.after_a\n  ]"),
        "[\n    x.b, # second\n  ]"
    );
    assert_eq!(list("[\n    x.a\n    , x.b\n  ]"), "[\n    x.b\n  ]");
}

#[test]
fn json_stays_json() {
    for (before, after) in [
        (
            r#""depends_on": ["x.a"], "id": "${x.a.id}""#,
            r#""id": "${x.a.id}""#,
        ),
        (
            r#""id": "${x.a.id}", "depends_on": ["x.a"]"#,
            r#""id": "${x.a.id}""#,
        ),
        (
            "\"id\": \"${x.a.id}\", \"depends_on\": [\n\"x.b\",\n\"x.a\"\n]",
            "\"id\": \"${x.a.id}\", \"depends_on\": [\n\"x.b\"\n]",
        ),
    ] {
        let file = |body| format!(r#"{{"resource": {{"x": {{"it": {{{body}}}}}}}}}"#);
        let project = with("");
        project.write("it.tf.json", file(before));
        project.run(FIX);
        assert_eq!(project.read("it.tf.json"), file(after));
    }
}

const BLOCK: &str = "resource \"x\" \"it\" {\n  id = x.a.id\n\n  depends_on = [x.a]\n}\n";

#[test]
fn nothing_is_removed_unless_it_is_asked_for() {
    let project = with(BLOCK);
    assert_eq!(project.run(&["fix", "--write"]).status, 0);
    assert_eq!(project.read("main.tf"), BLOCK);
    assert_eq!(project.run(&["--strict", "--fail-on", "warning"]).status, 0);
}

#[test]
fn a_reference_in_an_override_file_is_not_relied_on() {
    let block = BLOCK.replace("x.a.id", "1");
    let project = with(&block);
    project.write("override.tf", "resource \"x\" \"it\" {\n  id = x.a.id\n}\n");
    project.run(FIX);
    assert_eq!(project.read("main.tf"), block);
}

#[test]
fn a_module_that_is_called_twice_is_edited_once() {
    let project = Project::new(&[
        ("main.tf", &(call("a", "./m") + &call("b", "./m"))),
        ("m/main.tf", &format!("resource \"x\" \"a\" {{}}\n{BLOCK}")),
    ]);
    assert!(project.run(FIX).stderr.contains("Repaired 2 pairs"));
    assert!(!project.read("m/main.tf").contains("depends_on"));
}

/// Every pair of blocks with a path from the first to the second.
fn order(project: &Project) -> BTreeSet<(String, String)> {
    let graph = project.json(&["graph"]);
    let end = |it: &serde_json::Value| it.as_str().unwrap().to_owned();
    let edges = graph["edges"].as_array().unwrap().iter();
    let mut pairs: BTreeSet<_> = edges.map(|it| (end(&it["from"]), end(&it["to"]))).collect();
    for via in graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| end(&it["address"]))
    {
        let known = pairs.clone();
        for (from, _) in known.iter().filter(|it| it.1 == via) {
            let onward = known.iter().filter(|it| it.0 == via);
            pairs.extend(onward.map(|(_, to)| (from.clone(), to.clone())));
        }
    }
    pairs
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    /// Each block has a mask of the earlier ones that it refers to, and one of its entries.
    #[test]
    fn removal_keeps_the_order(masks in prop::collection::vec(any::<[u16; 3]>(), 12)) {
        let block = |(index, [a, b, entries]): (usize, &[u16; 3])| {
            let list = |mask: u16| {
                let earlier = (0..index).filter(|it| mask >> it & 1 == 1);
                earlier.map(|it| format!("x.r{it}")).collect::<Vec<_>>().join(", ")
            };
            let (references, entries) = (list(a & b), list(*entries));
            format!("resource \"x\" \"r{index}\" {{\n  id = [{references}]\n  depends_on = [{entries}]\n}}\n")
        };
        let text: String = masks.iter().enumerate().map(block).collect();
        let project = Project::new(&[("main.tf", &text)]);
        let before = order(&project);
        project.run(FIX);
        prop_assert_ne!(project.read("main.tf"), text);
        prop_assert_eq!(order(&project), before);
        prop_assert_eq!(pairs(&project.json(&[]), RULE), NONE);
    }
}

#[test]
fn only_a_patch_that_adds_order_is_to_be_applied_first() {
    let is_urged = |project: &Project, arguments: &[&str]| {
        let said = project.run(arguments).stderr;
        assert!(!said.contains("Nothing to change"), "{said}");
        said.contains("Apply the fix before")
    };
    let project = with(BLOCK);
    assert!(!is_urged(&project, &["fix", "--rule", RULE]));
    assert!(!is_urged(&project, FIX));
    project.write("main.tf", hazard(&["web"]));
    assert!(is_urged(&project, &["fix"]));
    assert!(is_urged(&project, &["fix", "--write"]));
}
