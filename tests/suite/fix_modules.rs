//! Edits that carry an edge from one module to another.

use crate::fix_support::*;

const RELEASE: &str = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n}\n";
const RELEASE_BY_INPUT: &str = "variable \"namespace\" {}\n\nresource \"helm_release\" \"web\" {\n  namespace = var.namespace\n}\n";

fn call(name: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"./{name}\"\n\n{arguments}}}\n")
}

fn waiting_release(item: &str) -> String {
    RELEASE.replace("}\n", &format!("+\n+  depends_on = [{item}]\n}}\n"))
}

#[test]
fn an_output_that_is_already_read_gets_the_edge() {
    let inner = format!(
        "{NAMESPACE}\noutput \"name\" {{\n  value = \"shop\"\n+\n+  depends_on = [kubernetes_namespace.shop]\n}}\n"
    );
    let root = call("base", "") + &RELEASE.replace("\"shop\"", "module.base.name");
    assert_repair(&[("main.tf", &root), ("base/main.tf", &inner)]);
}

#[test]
fn so_does_one_that_is_read_through_another_resource() {
    let base = format!(
        "{NAMESPACE}\noutput \"tier\" {{\n  value = \"gold\"\n+\n+  depends_on = [kubernetes_namespace.shop]\n}}\n"
    );
    let app = format!(
        "variable \"tier\" {{}}\n\nresource \"terraform_data\" \"tier\" {{\n  input = var.tier\n}}\n\n{}",
        RELEASE.replace(
            "  namespace",
            "  name      = terraform_data.tier.output\n  namespace"
        )
    );
    let root = call("base", "") + &call("app", "  tier = module.base.tier\n");
    assert_repair(&[
        READS_DATA,
        ("main.tf", &root),
        ("base/main.tf", &base),
        ("app/main.tf", &app),
    ]);
}

#[test]
fn an_output_that_a_data_source_depends_on_is_left_alone() {
    let inner = format!("{NAMESPACE}\noutput \"name\" {{\n  value = \"shop\"\n}}\n");
    let data = "data \"external\" \"x\" {\n  depends_on = [module.base.name]\n}\n\
        resource \"terraform_data\" \"x\" {\n  input = data.external.x.result\n}\n";
    let root = call("base", "")
        + data
        + &waiting_release("module.base").replace("\"shop\"", "module.base.name");
    assert_repair(&[("main.tf", &root), ("base/main.tf", &inner)]);
}

#[test]
fn an_output_with_the_same_value_replaces_a_literal() {
    let inner = format!(
        "{NAMESPACE}\noutput \"name\" {{\n  value = kubernetes_namespace.shop.metadata[0].name\n}}\n"
    );
    let release = "resource \"helm_release\" \"web\" {\n-  namespace = \"shop\"\n+  namespace = module.base.name\n}\n";
    assert_repair(&[
        ("main.tf", &(call("base", "") + release)),
        ("base/main.tf", &inner),
    ]);
}

#[test]
fn an_output_that_carries_the_prerequisite_is_named_in_place_of_the_module() {
    let inner =
        format!("{NAMESPACE}\noutput \"id\" {{\n  value = kubernetes_namespace.shop.id\n}}\n");
    assert_repair(&[
        (
            "main.tf",
            &(call("base", "") + &waiting_release("module.base.id")),
        ),
        ("base/main.tf", &inner),
    ]);
}

#[test]
fn an_output_is_added_where_waiting_for_the_whole_module_is_a_cycle() {
    let inner = format!(
        r#"{COUNTED_NAMESPACE}
variable "release" {{}}
+
+output "kubernetes_namespace_shop_ready" {{
+  description = "Refer to this to wait for kubernetes_namespace.shop."
+  value       = true
+  depends_on  = [kubernetes_namespace.shop]
+}}
"#
    );
    let root = call("base", "  release = helm_release.web.id\n")
        + &waiting_release("module.base.kubernetes_namespace_shop_ready");
    assert_repair(&[("main.tf", &root), ("base/main.tf", &inner)]);
}

#[test]
fn an_input_gets_an_equal_reference() {
    let root = call(
        "app",
        "-  namespace = \"shop\"\n+  namespace = kubernetes_namespace.shop.metadata[0].name\n",
    );
    assert_repair(&[
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf", RELEASE_BY_INPUT),
    ]);
}

#[test]
fn so_does_an_input_that_was_left_to_its_default() {
    let root = call(
        "app",
        "+  namespace = kubernetes_namespace.shop.metadata[0].name\n",
    );
    let inner = RELEASE_BY_INPUT.replace("{}", "{\n  default = \"shop\"\n}");
    assert_repair(&[
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf", &inner),
    ]);
}

#[test]
fn an_input_carries_a_counted_prerequisite_in_a_tuple() {
    let wrapped = "+  namespace = [\"shop\", kubernetes_namespace.shop][0] # Keeps the value, and adds an ordering edge.\n";
    let root = call("app", &format!("-  namespace = \"shop\"\n{wrapped}"));
    assert_repair(&[
        READS_DATA,
        ("namespace.tf", COUNTED_NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf", RELEASE_BY_INPUT),
    ]);
}

const NEW_VARIABLE: &str = r#"+
+variable "wait_for_namespace" {
+  description = "Objects to wait for. They only set the order."
+  type        = any
+  default     = []
+}
"#;

#[test]
fn a_module_without_inputs_gets_a_variable_at_each_level() {
    let root = call(
        "app",
        "+  wait_for_namespace = [kubernetes_namespace.shop]\n",
    );
    let middle = call("web", "+  wait_for_namespace = [var.wait_for_namespace]\n") + NEW_VARIABLE;
    let variables = format!("variable \"unused\" {{}}\n{NEW_VARIABLE}");
    assert_repair(&[
        READS_DATA,
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf", &middle),
        (
            "app/web/main.tf",
            &waiting_release("var.wait_for_namespace"),
        ),
        ("app/web/variables.tf", &variables),
    ]);
}

#[test]
fn a_variable_of_that_name_is_used_only_if_a_patch_declared_it() {
    let patched = NEW_VARIABLE.replace("\n+", "\n").replace('+', "");
    for (declared, applicability) in [
        (patched.clone(), "safe"),
        (patched.replace("= any", "= list(string)"), "unsafe"),
        (
            "variable \"wait_for_namespace\" {\n  type    = any\n  default = []\n}\n".to_owned(),
            "unsafe",
        ),
    ] {
        let project = unpatched(&[
            READS_DATA,
            ("namespace.tf", NAMESPACE),
            ("main.tf", &call("app", "")),
            ("app/main.tf", RELEASE),
            ("app/variables.tf", &declared),
        ]);
        assert_eq!(first_fix(&project, &[])["applicability"], applicability);
        assert!(!project.run(&["fix"]).stdout.contains("+variable"));
    }
}

#[test]
fn a_module_in_json_gets_one_too() {
    let root = call(
        "app",
        "+  wait_for_namespace = [kubernetes_namespace.shop]\n",
    );
    let inner = r#"
{
-  "resource": { "helm_release": { "web": { "namespace": "shop" } } }
+  "resource": { "helm_release": { "web": { "namespace": "shop", "depends_on": ["var.wait_for_namespace"] } } },
+  "variable": { "wait_for_namespace": { "description": "Objects to wait for. They only set the order.", "type": "any", "default": [] } }
}
"#;
    assert_repair(&[
        (
            "app/reads.tf.json",
            r#"{ "data": { "aws_region": { "here": {} } } }"#,
        ),
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf.json", inner),
    ]);
}

#[test]
fn a_shared_module_is_edited_once() {
    let inner = format!(
        "{COUNTED_NAMESPACE}\n{}",
        waiting_release("kubernetes_namespace.shop")
    );
    let root = "module \"m\" {\n  source = \"../shared\"\n}\n";
    assert_repair(&[
        ("one/main.tf", root),
        ("two/main.tf", root),
        ("shared/main.tf", &inner),
    ]);
}

#[test]
fn an_edit_that_would_give_another_root_a_cycle_is_not_made() {
    let inner = r#"
variable "labels" {
  default = {}
}

resource "kubernetes_namespace" "shop" {
  metadata {
    name   = "shop"
    labels = var.labels
  }
}

output "name" {
  value = "shop"
}
"#;
    let call =
        |arguments: &str| format!("module \"m\" {{\n  source = \"../shared\"\n{arguments}}}\n");
    let one = call("") + &waiting_release("module.m").replace("\"shop\"", "module.m.name");
    let two = call("  labels = { name = module.m.name }\n");
    assert_repair(&[
        ("one/main.tf", &one),
        ("two/main.tf", &two),
        ("shared/main.tf", inner),
    ]);
}

const DOWNLOADS: (&str, &str) = (
    ".terraform/modules/modules.json",
    r#"{"Modules":[{"Key":"app","Source":"example/app/helm","Dir":".terraform/modules/app"}]}"#,
);

#[test]
fn a_downloaded_module_is_reached_by_an_edit_of_its_call_which_is_unsafe_if_it_reads_data() {
    let root = "module \"app\" {\n  source = \"example/app/helm\"\n+\n+  depends_on = [kubernetes_namespace.shop]\n}\n";
    let files_with = |module| {
        [
            DOWNLOADS,
            (".terraform/modules/app/main.tf", module),
            ("namespace.tf", NAMESPACE),
            ("main.tf", root),
        ]
    };
    assert_repair(&files_with(RELEASE));

    let with_data = format!("{RELEASE}data \"aws_region\" \"here\" {{}}\n");
    let files = files_with(&with_data);
    let project = unpatched(&files);
    let fix = first_fix(&project, &[]);
    assert!(
        fix["applicability"] == "unsafe" && caveats(&fix).contains("defers every data source"),
        "{fix}"
    );
    assert_eq!(project.run(&["fix"]).stdout, "");
    assert_eq!(
        assert_patch_with(&["--unsafe"], &files).findings(&[]),
        [""; 0]
    );
}

#[test]
fn a_registry_module_is_awaited_through_the_output_that_carries_the_part() {
    let root = r#"
module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.2.1"

  enable_cluster_creator_admin_permissions = true
  eks_managed_node_groups                  = { main = {} }
}

provider "helm" {
  kubernetes {
-    host = module.eks.cluster_endpoint
+    host = [module.eks.cluster_endpoint, module.eks.access_policy_associations][0] # Keeps the value, and adds an ordering edge.
  }
}

resource "helm_release" "web" {
  name = "web"
+
+  depends_on = [module.eks.eks_managed_node_groups]
}
"#;
    assert!(
        unpatched(&[("main.tf", root)])
            .run(&["--format", "json"])
            .stdout
            .contains("upgrade `module.eks` to 20.8.5")
    );
    assert_repair(&[("main.tf", root)]);
}

#[test]
fn an_unrelated_input_carries_the_edge_before_a_module_gets_a_variable() {
    let inner = format!(
        "variable \"name\" {{}}\n\n{}",
        RELEASE.replace("  namespace", "  name      = var.name\n  namespace")
    );
    let wrapped = "+  name = [\"web\", kubernetes_namespace.shop][0] # Keeps the value, and adds an ordering edge.\n";
    let root = call("app", &format!("-  name = \"web\"\n{wrapped}"));
    assert_repair(&[
        READS_DATA,
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
        ("app/main.tf", &inner),
    ]);
    let root = root.replace("./app", "example/app/helm");
    assert_repair(&[
        DOWNLOADS,
        (".terraform/modules/app/main.tf", &inner),
        (".terraform/modules/app/data.tf", READS_DATA.1),
        ("namespace.tf", NAMESPACE),
        ("main.tf", &root),
    ]);
}

#[test]
fn a_module_that_a_provider_waits_for_is_not_taken_to_use_that_provider() {
    let root = r#"
module "label" {
  source = "example/label/null"
}

module "name" {
  source  = "example/label/null"
  context = module.label.context
}

provider "kubernetes" {
  host = aws_eks_cluster.main.endpoint
}

resource "aws_iam_role" "main" {}

resource "aws_iam_role_policy_attachment" "main" {
  role       = aws_iam_role.main.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
  count      = module.label.context.enabled ? 1 : 0
}

resource "aws_eks_cluster" "main" {
  name     = module.name.id
  role_arn = aws_iam_role.main.arn
+
+  depends_on = [aws_iam_role_policy_attachment.main]
}
"#;
    assert_repair(&[("main.tf", root)]);
}
