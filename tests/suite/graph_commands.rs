//! `graph` in each format, and `why`.

use serde_json::json;

use crate::blocks::{NAMESPACE, WAITS, config_map};
use crate::support::Project;

const CHAIN: &str = r#"resource "a" "base" {}
locals {
  id = a.base.id
}
resource "a" "middle" {
  id = local.id
}
resource "a" "top" {
  depends_on = [a.middle]
}
resource "a" "loose" {}
"#;

fn chain() -> Project {
    Project::new(&[("main.tf", CHAIN)])
}

#[test]
fn an_edge_has_its_reason_and_line() {
    let graph = chain().json(&["graph"]);
    let edge = graph["edges"]
        .as_array()
        .unwrap()
        .iter()
        .find(|edge| edge["to"] == "a.middle")
        .unwrap();
    let facts = json!([
        edge["from"],
        edge["certain"],
        edge["reason"],
        edge["phases"],
        edge["location"]["line"]
    ]);
    assert_eq!(
        facts,
        json!(["a.top", true, "depends-on", ["create", "destroy"], 9])
    );
}

#[test]
fn addresses_are_unique_around_modules() {
    let graph = Project::copy_of("tests/fixtures/reports").json(&["graph", "dev"]);
    let addresses: Vec<_> = graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["address"].as_str())
        .collect();
    assert!(
        addresses.contains(&Some("module.app")) && addresses.is_sorted_by(|a, b| a < b),
        "{addresses:?}"
    );
}

#[test]
fn waves_follow_the_edges_on_create_and_run_against_them_on_destroy() {
    let waves = |phase| chain().json(&["graph", "--order", phase])["waves"].clone();
    assert_eq!(
        waves("create"),
        json!([["a.base", "a.loose"], ["a.middle"], ["a.top"]])
    );
    assert_eq!(
        waves("destroy"),
        json!([["a.loose", "a.top"], ["a.middle"], ["a.base"]])
    );
    assert!(
        chain()
            .run(&["graph", "--order", "destroy"])
            .stdout
            .ends_with("\nWave 3\n  a.base\n")
    );
}

#[test]
fn a_cycle_has_no_waves() {
    let project = Project::new(&[(
        "main.tf",
        "resource \"a\" \"x\" { v = a.y.id }\nresource \"a\" \"y\" { v = a.x.id }\n",
    )]);
    let outcome = project.run(&["graph", "--order", "create"]);
    assert!(
        outcome.status == 2 && outcome.stderr.contains("cycle through a.x and a.y"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn every_picture_has_the_nodes_and_edges() {
    let draw = |format| chain().run(&["graph", "--format", format]).stdout;
    assert!(draw("dot").contains("\"a.top\" -> \"a.middle\";"));
    assert!(
        draw("mermaid").contains("n2[\"a.middle\"]\n  n3[\"a.top\"]")
            && draw("mermaid").contains("n3 --> n2")
    );
    assert!(draw("svg").contains("<title>local.id</title>"));
    assert_eq!(draw("svg"), draw("svg"));
}

#[test]
fn a_large_svg_drops_locals_and_a_larger_one_is_refused() {
    let project = chain();
    project.write(
        "more.tf",
        (0..70)
            .map(|n| format!("locals {{ l{n} = a.top.id }}\n"))
            .collect::<String>(),
    );
    let svg = project.run(&["graph", "--format", "svg"]).stdout;
    assert!(
        svg.contains("<title>a.top</title>") && !svg.contains("local."),
        "{svg}"
    );
    project.write(
        "more.tf",
        (0..301)
            .map(|n| format!("resource \"a\" \"r{n}\" {{}}\n"))
            .collect::<String>(),
    );
    let outcome = project.run(&["graph", "--format", "svg"]);
    assert!(
        outcome.status == 2 && outcome.stderr.contains("--format dot"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn why_prints_each_hop_with_its_line() {
    let outcome = chain().run(&["why", "a.top", "a.base"]);
    let hops = "  a.top\n  depends on a.middle  (main.tf:9)\n  refers to local.id  (main.tf:6)\n  refers to a.base  (main.tf:3)\n";
    assert!(
        outcome.status == 0 && outcome.stdout.contains(hops),
        "{}",
        outcome.stdout
    );
}

#[test]
fn why_tells_a_reverse_path_from_none() {
    for (dependent, answer) in [
        ("a.base", "The path runs the other way"),
        ("a.loose", "there is no path"),
    ] {
        let outcome = chain().run(&["why", dependent, "a.top"]);
        assert!(
            outcome.status == 1 && outcome.stdout.contains(answer),
            "{}",
            outcome.stdout
        );
    }
}

fn resources(count: usize) -> String {
    (0..count)
        .map(|n| format!("resource \"a\" \"r{n}\" {{}}\n"))
        .collect()
}

#[test]
fn a_large_picture_folds_its_modules_from_the_inside_out() {
    let outer = "resource \"a\" \"own\" {}\nmodule \"inner\" {\n  source = \"./inner\"\n}\n";
    let main = "resource \"a\" \"base\" {}\nmodule \"outer\" {\n  source = \"./outer\"\n  depends_on = [a.base]\n}\n";
    let project = Project::new(&[
        ("main.tf", main),
        ("outer/main.tf", outer),
        ("outer/inner/main.tf", &resources(70)),
    ]);
    let svg = || project.run(&["graph", "--format", "svg"]).stdout;
    assert!(svg().contains("<title>module.outer.module.inner (70 resources)</title>"));
    assert!(svg().contains("<title>module.outer.a.own</title>"));
    project.write("outer/more.tf", resources(70));
    assert!(svg().contains("<title>module.outer (141 resources)</title>"));
    project.write("more.tf", resources(70));
    assert!(svg().contains("<title>a.r69</title>"));
}

#[test]
fn a_focus_reaches_as_many_resources_as_its_depth() {
    let shown = |arguments: &[&str]| -> Vec<_> {
        let graph = chain().json(&[&["graph", "--focus"], arguments].concat());
        let nodes = graph["nodes"].as_array().unwrap().iter();
        let addresses = nodes.map(|it| it["address"].as_str().unwrap().to_owned());
        addresses.filter(|it| it != "provider.a").collect()
    };
    assert_eq!(shown(&["a.top"]), ["a.middle", "a.top"]);
    let whole_chain = ["a.base", "a.middle", "a.top", "local.id"];
    assert_eq!(shown(&["a.middle"]), whole_chain);
    assert_eq!(shown(&["a.top", "--depth", "2"]), whole_chain);
    for format in ["dot", "mermaid", "svg"] {
        let picture = chain()
            .run(&["graph", "--focus", "top", "--format", format])
            .stdout;
        assert!(
            picture.contains("a.middle") && !picture.contains("a.base"),
            "{picture}"
        );
    }
}

#[test]
fn why_says_which_need_a_path_serves() {
    let text = NAMESPACE.to_owned() + &config_map("waits", WAITS) + &config_map("races", "");
    let project = Project::new(&[("main.tf", &text)]);
    let why = |dependent| project.run(&["why", dependent, "apps"]).stdout;
    assert!(why("waits").contains("The path serves:\n  [namespace] "));
    assert!(why("races").contains("Yet a need is known:\n  [namespace] "));
    let unknown = chain().run(&["why", "a.top", "a.base"]).stdout;
    assert!(unknown.contains("No need between the two is known"));
}
