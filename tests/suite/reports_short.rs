//! Reports that show each repair once.

mod commands;
mod selection;

use crate::support::Project;

/// Three findings of three rules, which one `depends_on` repairs.
const ONE_EDIT: &str = r#"provider "helm" { kubernetes = { config_context = "prod" } }
provider "kubectl" { config_context = "prod" }
provider "kubernetes" { config_context = "prod" }

resource "kubernetes_namespace_v1" "monitoring" {
  metadata {
    name = "monitoring"
  }
}

resource "helm_release" "external_secrets" {
  name  = "external-secrets"
  chart = "external-secrets"
}

resource "kubectl_manifest" "pagerduty" {
  yaml_body = yamlencode({
    apiVersion = "external-secrets.io/v1"
    kind       = "ExternalSecret"
    metadata   = { name = "pagerduty", namespace = "monitoring" }
  })
}
"#;

/// A namespace, and a release that names it without waiting for it.
fn pair(name: &str) -> String {
    format!(
        r#"resource "kubernetes_namespace" "{name}" {{
  metadata {{
    name = "{name}"
  }}
}}
resource "helm_release" "{name}" {{
  name      = "{name}"
  chart     = "example/web"
  namespace = "{name}"
}}
"#
    )
}

fn text(project: &Project) -> String {
    project.run(&[]).stdout
}

#[test]
fn one_edit_is_shown_once_after_all_that_it_repairs() {
    let project = Project::new(&[("main.tf", ONE_EDIT)]);
    for format in ["text", "markdown"] {
        let report = project.run(&["--format", format]).stdout;
        let parts = [
            "no matches for kind",
            "namespaces \"monitoring\" not found",
            "context deadline exceeded",
            "for these 3 findings",
            "+  depends_on",
            "Apply this before",
        ];
        assert_eq!(parts.map(|it| report.matches(it).count()), [1; 6]);
        assert!(parts.map(|part| report.find(part)).is_sorted(), "{report}");
        assert!(report.lines().count() <= 70, "{report}");
    }
}

#[test]
fn a_finding_names_both_ends_and_quotes_the_line_that_holds_the_name() {
    let report = text(&Project::new(&[("main.tf", &pair("shop"))]));
    let finding = report.split("\n\n").next().unwrap();
    let title = "error[namespace]: helm_release.shop does not wait for kubernetes_namespace.shop\n";
    assert!(finding.starts_with(title), "{finding}");
    assert!(
        finding.contains("\n9 |   namespace = \"shop\"\n"),
        "{finding}"
    );
    assert!(finding.lines().count() <= 16, "{finding}");
}

#[test]
fn what_several_findings_would_say_stands_once_at_the_end() {
    let project = Project::new(&[("main.tf", &(pair("shop") + &pair("blog")))]);
    for format in ["text", "markdown"] {
        let report = project.run(&["--format", format]).stdout;
        assert_eq!(report.matches("note 1 at the end").count(), 2, "{report}");
        for note in ["is left behind", "Apply this before"] {
            let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(report.matches(note).count(), 1, "{report}");
            assert!(report.find(note) > report.rfind("+ namespace ="));
        }
    }
}

#[test]
fn findings_that_lack_one_prerequisite_are_explained_once() {
    let source = r#"
resource "google_project_service" "all" {
  for_each = toset(["pubsub.googleapis.com", "dns.googleapis.com", "secretmanager.googleapis.com"])
  service  = each.key
}
resource "google_pubsub_topic" "a" {}
resource "google_dns_managed_zone" "b" {}
resource "google_secret_manager_secret" "c" {}
"#;
    let report = text(&Project::new(&[("main.tf", source)]));
    let count = |part| report.matches(part).count();
    let parts = ["[cloud-api]: ", "= needs: ", "= why: ", "+  depends_on"];
    assert_eq!(parts.map(count), [3, 3, 1, 1], "{report}");
    assert!(report.contains("more fixes: 2 in the patch"), "{report}");
}

#[test]
fn every_count_says_what_it_counts() {
    let call = "module \"app\" {\n  source = \"../app\"\n}\n";
    let files = [("a/main.tf", call), ("b/main.tf", call)];
    let project = Project::new(&files);
    project.write("app/main.tf", pair("shop"));
    assert!(text(&project).contains("Found 1 error (1 finding, 2 pairs)."));
    let recorded = project.run(&["--write-baseline", "known.json"]);
    assert!(recorded.stderr.starts_with("Recorded 2 pairs"));
    assert!(recorded.stdout.contains("2 pairs in the baseline."));
    let repaired = project.run(&["fix", "--write"]).stderr;
    assert!(repaired.contains("Repaired 2 pairs."), "{repaired}");
}

#[test]
fn a_large_run_ends_with_a_table_by_rule_and_root() {
    let project = Project::new(&[("big/main.tf", ONE_EDIT)]);
    assert!(!text(&project).contains("findings  pairs"));
    project.write("big/more.tf", pair("shop"));
    for root in 1..=7 {
        project.write(format!("r{root}/main.tf"), pair("shop"));
    }
    let table = "
rule       findings  pairs  root
namespace         2      2  big
namespace         1      1  r1
namespace         1      1  r2
namespace         1      1  r3
namespace         1      1  r4
namespace         3      3  (3 more roots)
crd               1      1  big
finalizer         1      1  big
";
    assert!(text(&project).ends_with(table), "{}", text(&project));
    let markdown = project.run(&["--format", "markdown"]).stdout;
    assert!(markdown.ends_with("| `finalizer` | `big` | 1 | 1 |\n"));
}

#[test]
fn a_users_finding_template_still_gets_every_finding() {
    let template = "[{{ group.rule }}]";
    let project = Project::new(&[("main.tf", ONE_EDIT), ("own/finding.md", template)]);
    let report = project.run(&["--format=markdown", "--templates=own"]);
    assert!(report.stdout.contains("[crd]\n[namespace]\n[finalizer]"));
}
