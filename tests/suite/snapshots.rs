//! Every format in full, on one run with a finding, a fix, an undetermined pair and a gap.
//!
//! After a change to a format, `INSTA_UPDATE=always cargo test snapshots` writes them again.

use crate::support::Project;

const MAIN: &str = r#"provider "helm" {
  kubernetes = { config_path = "kubeconfig" }
}

provider "kubernetes" {
  config_path = "kubeconfig"
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name = "shop"
  }
}

resource "helm_release" "web" {
  name      = "web"
  chart     = "example/web"
  namespace = "shop"
}

module "dns" {
  source = "example/dns/kubernetes"
  after  = kubernetes_namespace.shop.id
}

resource "kubernetes_config_map" "zone" {
  metadata {
    name      = module.dns.zone
    namespace = "shop"
  }
}
"#;

/// The style sheet and the script are files of their own, and would bury the page.
fn without_assets(html: &str) -> String {
    html.replace(include_str!("../../reports-templates/report.css"), "")
        .replace(include_str!("../../reports-templates/report.js"), "")
}

#[test]
fn each_format_is_as_recorded() {
    let project = Project::new(&[("main.tf", MAIN)]);
    for format in [
        "text", "concise", "json", "markdown", "html", "patch", "sarif", "github", "gitlab",
    ] {
        let report = project.run(&["--format", format]).stdout;
        let report = without_assets(&report).replace(env!("CARGO_PKG_VERSION"), "VERSION");
        insta::assert_snapshot!(format, report);
    }
}
