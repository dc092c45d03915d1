//! What each format says about real input.

use serde_json::{Value, json};

use crate::support::Project;

const FORMATS: [&str; 8] = [
    "text", "concise", "json", "markdown", "html", "sarif", "github", "gitlab",
];
const NAMESPACE: &str =
    "resource \"kubernetes_namespace\" \"shop\" {\n  metadata {\n    name = \"shop\"\n  }\n}\n";

fn sample() -> Project {
    Project::copy_of("tests/fixtures/reports")
}

fn render(project: &Project, path: &str, format: &str) -> String {
    project.run(&[path, "--format", format]).stdout
}

fn parse(project: &Project, path: &str, format: &str) -> Value {
    serde_json::from_str(&render(project, path, format)).unwrap()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// A namespace, and releases that name it without waiting for it.
fn releases(count: usize) -> Project {
    let release = |n| {
        format!(
            "resource \"helm_release\" \"r{n}\" {{\n  chart = \"x/y\"\n  namespace = \"shop\"\n}}\n"
        )
    };
    Project::new(&[(
        "main.tf",
        &(NAMESPACE.to_owned() + &(0..count).map(release).collect::<String>()),
    )])
}

#[test]
fn text_shows_both_ends_the_failure_and_the_fix() {
    let text = render(&sample(), "tiller", "text");
    let ends = [
        "error[tiller-rbac]: helm_release.database (and 1 more) does not wait for",
        "tiller/main.tf:29:1",
        "(tiller/main.tf:13)",
    ];
    assert_holds(&text, &ends);
    assert_holds(
        &text,
        &[
            "= you would see:",
            "forbidden",
            "+  service_account = kubernetes_cluster_role_binding.tiller",
        ],
    );
}

#[test]
fn many_dependents_read_as_one_finding_and_stay_pairs_in_json() {
    let project = releases(40);
    let text = render(&project, ".", "text");
    assert_holds(
        &text,
        &[
            "(and 39 more) does not wait for",
            "and 36 more",
            "Found 1 error (1 finding, 40 pairs).",
        ],
    );
    assert_eq!(project.json(&["."])["summary"]["findings"]["error"], 40);
}

#[test]
fn a_shared_module_is_reported_once_with_its_roots() {
    let project = sample();
    let report = project.json(&["dev", "prod"]);
    assert_eq!(
        (
            report["findings"].as_array().unwrap().len(),
            report["groups"].as_array().unwrap().len()
        ),
        (2, 1)
    );
    assert_eq!(report["groups"][0]["fixes"].as_array().unwrap().len(), 1);
    assert_holds(
        &project.run(&["dev", "prod"]).stdout,
        &["2 roots: dev and prod"],
    );
    assert_eq!(
        project
            .run(&["dev", "prod", "--format", "github"])
            .stdout
            .matches("::error ")
            .count(),
        1
    );
}

#[test]
fn a_clean_run_says_how_much_it_checked() {
    let project = releases(2);
    project.run(&["fix", "--write"]);
    let summary = "No ordering hazards found.\nChecked 3 resources in 1 root (1 file); the graph meets 2 ordering needs.";
    let text = render(&project, ".", "text");
    assert!(
        text.starts_with(summary) && text.contains("Roots: `.`."),
        "{text}"
    );
}

#[test]
fn an_unread_file_shows_once_and_no_format_reads_as_clean() {
    let project = sample();
    project.write("modules/app/main.tf", "resource \"a\" \"b\" {\n");
    for format in FORMATS {
        let report = project.run(&["dev", "prod", "--format", format]).stdout;
        assert!(
            report.contains("modules/app/main.tf") && !report.contains("No ordering hazards"),
            "{report}"
        );
    }
    assert_eq!(
        project.json(&["dev", "prod"])["unread"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn the_edits_in_json_repair_their_finding() {
    let project = releases(1);
    let mut text = project.read("main.tf");
    for edit in project.json(&["."])["findings"][0]["fix"]["edits"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
    {
        let byte = |name: &str| edit[name].as_u64().unwrap() as usize;
        text.replace_range(
            byte("start_byte")..byte("end_byte"),
            edit["text"].as_str().unwrap(),
        );
    }
    project.write("main.tf", text);
    assert_eq!(project.json(&["."])["summary"]["needs_met"], 1);
}

#[test]
fn markdown_gives_the_verdict_then_a_table_then_folded_findings() {
    let markdown = render(&sample(), "dev", "markdown");
    assert!(
        markdown.starts_with("## 🔴 graph-audit: Found 1 error (1 finding, 1 pair)\n"),
        "{markdown}"
    );
    let parts = [
        "| Level | Rule |",
        "<details>",
        "```mermaid",
        "-.->|missing|",
        "```diff",
        "</details>",
    ];
    assert!(parts.map(|part| markdown.find(part).unwrap()).is_sorted());
}

#[test]
fn sarif_places_a_pair_at_its_dependent_with_a_fix_and_help() {
    let run = &parse(&sample(), "dev", "sarif")["runs"][0];
    let line = |at: &Value| at[0]["physicalLocation"]["region"]["startLine"].clone();
    let result = &run["results"][0];
    assert_eq!(
        [
            line(&result["locations"]),
            line(&result["relatedLocations"])
        ],
        [9, 3]
    );
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["artifactLocation"]["uri"],
        "modules/app/main.tf"
    );
    assert_holds(
        run["tool"]["driver"]["rules"][0]["help"]["text"]
            .as_str()
            .unwrap(),
        &["namespace"],
    );
}

#[test]
fn gitlab_gets_a_path_a_line_and_the_fingerprint() {
    let project = sample();
    let issue = &parse(&project, "./dev", "gitlab")[0];
    assert_eq!(
        issue["location"],
        json!({ "path": "modules/app/main.tf", "lines": { "begin": 9 } })
    );
    assert_eq!(
        [&issue["check_name"], &issue["severity"]],
        ["namespace", "critical"]
    );
    assert_eq!(
        issue["fingerprint"],
        project.json(&["dev"])["findings"][0]["fingerprint"]
    );
}

#[test]
fn every_format_is_the_same_on_every_run() {
    let project = sample();
    for format in FORMATS {
        assert_eq!(
            render(&project, ".", format),
            render(&project, ".", format),
            "{format}"
        );
    }
}

#[test]
fn a_template_of_the_users_replaces_one_of_ours_and_is_escaped() {
    let project = sample();
    project.write(
        "own/finding.html.tera",
        "[{{ group.rule }} {{ '<b>' }} {{ quote(group=group.id) }}]",
    );
    let html = project
        .run(&["dev", "--format", "html", "--templates", "own"])
        .stdout;
    assert_holds(
        &html,
        &[
            "<h1>Found 1 error (1 finding, 1 pair)</h1>",
            "[namespace &lt;b&gt; resource &quot;kubernetes_namespace&quot;",
        ],
    );
}

#[test]
fn a_broken_or_missing_template_is_named() {
    let project = sample();
    project.write("own/report.md", "fine\n{{ nothing }}\n");
    for (directory, message) in [
        ("own", "own/report.md:2: "),
        ("dev", "holds no template"),
        ("gone", "gone: "),
    ] {
        let outcome = project.run(&["dev", "--format", "markdown", "--templates", directory]);
        assert_eq!(outcome.status, 2);
        assert_holds(&outcome.stderr, &[message]);
    }
}

#[test]
fn the_manual_names_every_json_field() {
    let manual = include_str!("../../docs/reports.md");
    let mut todo = vec![sample().json(&["."])];
    while let Some(value) = todo.pop() {
        todo.extend(value.as_array().into_iter().flatten().cloned());
        for (name, value) in value.as_object().into_iter().flatten() {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
            todo.push(value.clone());
        }
    }
}

#[test]
fn notes_are_counted_and_shown_only_on_request() {
    let project = releases(1);
    project.write("graph-audit.toml", "[rules]\nnamespace = \"note\"\n");
    for format in ["text", "markdown", "html", "sarif", "github", "gitlab"] {
        let shows = |flags: &[&str]| {
            project
                .run(&[&["--format", format], flags].concat())
                .stdout
                .contains("r0 does not wait")
        };
        assert_eq!((shows(&[]), shows(&["--notes"])), (false, true), "{format}");
    }
    assert_holds(&render(&project, ".", "text"), &["1 note not shown"]);
}

#[test]
fn a_module_that_hides_an_edge_is_named_with_the_pair_and_the_remedy() {
    let project = releases(0);
    let apps = r#"
module "hidden" {
  source = "example/hidden/kubernetes"
  needs  = kubernetes_namespace.shop.id
}
resource "helm_release" "web" {
  namespace   = "shop"
  description = module.hidden.text
}
"#;
    project.write("apps.tf", apps);
    for format in FORMATS {
        assert_holds(
            &render(&project, ".", format),
            &["helm_release.web may not wait", "terraform init"],
        );
    }
    let outcome = project.run(&["why", "helm_release.web", "kubernetes_namespace.shop"]);
    assert_holds(
        &outcome.stdout,
        &["only a possible one", "module.hidden is not downloaded"],
    );
}
