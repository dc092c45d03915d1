//! Which edit repairs which hazard, within one module.

use crate::fix_support::*;

fn tiller(subject: &str) -> String {
    format!(
        r#"
resource "kubernetes_service_account" "tiller" {{
  metadata {{
    name      = "tiller"
    namespace = "kube-system"
  }}
}}

resource "kubernetes_cluster_role_binding" "tiller" {{
  metadata {{
    name = "tiller"
  }}
  role_ref {{
    kind = "ClusterRole"
    name = "cluster-admin"
  }}
  subject {{
    kind = "Group"
    name = "operators"
  }}
  subject {{
    kind      = "ServiceAccount"
    name      = {subject}
    namespace = "kube-system"
  }}
}}
"#
    )
}

const BY_REFERENCE: &str = "kubernetes_service_account.tiller.metadata[0].name";
const RELEASES: &str = "resource \"helm_release\" \"a\" {}\nresource \"helm_release\" \"b\" {}\n";
const PROVIDER: &str = "provider \"helm\" {\n  service_account = \"tiller\"\n}\n";

#[test]
fn one_provider_reference_orders_every_release_after_binding_and_account() {
    let provider = r#"
provider "helm" {
-  service_account = "tiller"
+  service_account = kubernetes_cluster_role_binding.tiller.subject[1].name
}
"#;
    assert_repair(&[
        ("rbac.tf", &tiller(BY_REFERENCE)),
        ("main.tf", RELEASES),
        ("provider.tf", provider),
    ]);
}

#[test]
fn the_report_shows_the_limit_and_the_other_form() {
    let project = unpatched(&[
        ("rbac.tf", &tiller(BY_REFERENCE)),
        ("main.tf", RELEASES),
        ("provider.tf", PROVIDER),
    ]);
    let fix = first_fix(&project, &[]);
    assert!(
        caveats(&fix).contains("not in a mixed apply")
            && caveats(&fix).contains("before any change that removes")
    );
    assert_eq!(
        fix["alternative"]["snippet"]["code"],
        "depends_on = [kubernetes_cluster_role_binding.tiller]"
    );
}

#[test]
fn preferring_depends_on_leaves_the_provider_alone_and_skips_what_the_binding_covers() {
    let release = r#"
-resource "helm_release" "a" {}
+resource "helm_release" "a" {
+  depends_on = [kubernetes_cluster_role_binding.tiller]
+}
"#;
    let files = [
        ("rbac.tf", &*tiller(BY_REFERENCE)),
        ("main.tf", release),
        ("provider.tf", PROVIDER),
    ];
    assert_patch_with(&["--prefer", "depends-on"], &files);
}

#[test]
fn two_prerequisites_share_one_argument() {
    let provider = r#"
provider "helm" {
-  service_account = "tiller"
+  service_account = [kubernetes_cluster_role_binding.tiller.subject[1].name, kubernetes_service_account.tiller][0] # Keeps the value, and adds an ordering edge.
}
"#;
    assert_repair(&[
        CURRENT,
        ("rbac.tf", &tiller("\"tiller\"")),
        ("main.tf", RELEASES),
        ("provider.tf", provider),
    ]);
}

#[test]
fn terraform_0_11_has_no_tuple_for_the_second_prerequisite() {
    let provider = r#"
provider "helm" {
-  service_account = "tiller"
+  service_account = "${kubernetes_cluster_role_binding.tiller.subject.1.name}"
}

resource "helm_release" "a" {
  name = "${var.name}"
+
+  depends_on = ["kubernetes_service_account.tiller"]
}

variable "name" {}
"#;
    assert_repair(&[("rbac.tf", &tiller("\"tiller\"")), ("main.tf", provider)]);
}

#[test]
fn a_counted_binding_is_never_indexed() {
    let rbac = tiller(BY_REFERENCE).replace(
        "binding\" \"tiller\" {",
        "binding\" \"tiller\" {\n  count = 1",
    );
    let provider = r#"
provider "helm" {
-  service_account = "tiller"
+  service_account = ["tiller", kubernetes_cluster_role_binding.tiller][0] # Keeps the value, and adds an ordering edge.
}
"#;
    assert_repair(&[
        ("rbac.tf", &rbac),
        ("main.tf", RELEASES),
        ("provider.tf", provider),
    ]);
}

#[test]
fn an_edge_on_the_namespace_covers_what_is_in_it() {
    let apps = r#"
resource "google_container_cluster" "main" {
  remove_default_node_pool = true
}

resource "google_container_node_pool" "a" {
  cluster = google_container_cluster.main.id
}

resource "google_container_node_pool" "b" {
  cluster = google_container_cluster.main.id
}

provider "kubernetes" {
  host = google_container_cluster.main.endpoint
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name = "shop"
  }
+
+  depends_on = [google_container_node_pool.a]
}

resource "kubernetes_deployment" "web" {
  metadata {
-    namespace = "shop"
+    namespace = kubernetes_namespace.shop.metadata[0].name
  }
}
"#;
    assert_repair(&[("main.tf", apps)]);
}

#[test]
fn the_same_expression_is_equal_for_every_caller_but_the_same_default_is_not() {
    let module = r#"
variable "namespace" {
  default = "shop"
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name = var.namespace
  }
}

resource "helm_release" "same" {
-  namespace = var.namespace
+  namespace = kubernetes_namespace.shop.metadata[0].name
}

resource "helm_release" "literal" {
  namespace = "shop"
+
+  depends_on = [kubernetes_namespace.shop]
}
"#;
    assert_repair(&[
        ("main.tf", "module \"m\" {\n  source = \"./m\"\n}\n"),
        ("m/main.tf", module),
    ]);
}

#[test]
fn a_name_whose_changes_are_ignored_is_not_read() {
    let namespace = NAMESPACE.replace(
        "  metadata {",
        "  lifecycle {\n    ignore_changes = [metadata]\n  }\n  metadata {",
    );
    let release = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n+\n+  depends_on = [kubernetes_namespace.shop]\n}\n";
    assert_repair(&[CURRENT, ("namespace.tf", &namespace), ("main.tf", release)]);
}

#[test]
fn of_two_pairs_that_exclude_each_other_neither_gets_an_edge_that_makes_the_other_fail_for_certain()
{
    let crossed = r#"
resource "helm_release" "a" {
  name = "a"
}

resource "helm_release" "b" {
  name = "b"
}
"#;
    let order = |a, b| {
        format!(
            "[[required-order]]\ndependent = \"helm_release.{a}\"\nprerequisite = \"helm_release.{b}\"\n"
        )
    };
    let files = [
        CURRENT,
        ("main.tf", crossed),
        ("graph-audit.toml", &(order("a", "b") + &order("b", "a"))),
    ];
    let refused = first_fix(&unpatched(&files), &[]);
    assert!(
        refused["applicability"] == "advice" && caveats(&refused).contains("There is no edit"),
        "{refused}"
    );
    assert_patch_with(&[], &files);
}

#[test]
fn a_missing_token_is_mounted_by_an_unsafe_edit() {
    let pod = r#"
provider "kubernetes" {
  version = "~> 1.11"
}

resource "kubernetes_service_account" "app" {
  metadata {
    name        = "app"
    annotations = { "eks.amazonaws.com/role-arn" = "arn:aws:iam::1:role/app" }
  }
}

resource "kubernetes_deployment" "app" {
  spec {
    template {
      spec {
-        service_account_name = kubernetes_service_account.app.metadata[0].name
+        service_account_name            = kubernetes_service_account.app.metadata[0].name
+        automount_service_account_token = true

        container {
          name = "app"
        }
      }
    }
  }
}
"#;
    assert!(
        caveats(&first_fix(&unpatched(&[("main.tf", pod)]), &[])).contains("replaces the pods")
    );
    assert_eq!(
        assert_patch_with(&["--unsafe"], &[("main.tf", pod)]).findings(&[]),
        [""; 0]
    );
}

#[test]
fn a_suppressed_finding_gets_no_edit_and_does_not_fail_the_others() {
    let releases = r#"
# graph-audit: ignore[namespace] made by hand
resource "helm_release" "old" {
  namespace = "shop"
}

resource "helm_release" "web" {
-  namespace = "shop"
+  namespace = kubernetes_namespace.shop.metadata[0].name
}
"#;
    assert_repair(&[("namespace.tf", NAMESPACE), ("main.tf", releases)]);
}
