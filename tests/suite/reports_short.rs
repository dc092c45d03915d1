//! Reports that show each repair once.

mod selection;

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
