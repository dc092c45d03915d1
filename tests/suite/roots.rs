//! Needs between plain roots.

use serde_json::Value;

use crate::support::Project;

const PROD: &str = "provider \"kubernetes\" { config_context = \"prod\" }\n";
const MAKES_NAMESPACE: &str =
    "resource \"kubernetes_namespace_v1\" \"shop\" {\n  metadata { name = \"shop\" }\n}\n";
const USES_NAMESPACE: &str = r#"
resource "kubernetes_config_map_v1" "app" {
  metadata {
    name      = "app"
    namespace = "shop"
  }
}
"#;

fn backend(key: &str) -> String {
    format!(
        "terraform {{\n  backend \"s3\" {{\n    bucket = \"states\"\n    key = \"{key}\"\n  }}\n}}\n"
    )
}

fn reads(key: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{key}\" {{\n  backend = \"s3\"\n  \
         config = {{ bucket = \"states\", key = \"{key}\" }}\n}}\n"
    )
}

/// Each root keeps its state under its own name.
fn roots(roots: &[(&str, &[&str])]) -> Project {
    let project = Project::new(&[]);
    for (name, parts) in roots {
        project.write(format!("{name}/main.tf"), backend(name) + &parts.concat());
    }
    project
}

/// Sorted lines of `LEVEL RULE ROOT -> PREREQUISITE_ROOT`.
pub fn crossings(project: &Project, arguments: &[&str]) -> Vec<String> {
    let report = project.json(arguments);
    assert_eq!(report["unread"], serde_json::json!([]));
    let line = |finding: &Value| {
        let field = |name: &str| finding[name].as_str();
        let (level, rule, root) = (field("severity")?, field("rule")?, field("root")?);
        Some(format!(
            "{level} {rule} {root} -> {}",
            field("prerequisite_root")?
        ))
    };
    let mut lines: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(line)
        .collect();
    lines.sort();
    lines
}

fn inverted() -> Project {
    roots(&[
        ("base", &[PROD, USES_NAMESPACE]),
        ("apps", &[PROD, &reads("base"), MAKES_NAMESPACE]),
    ])
}

#[test]
fn the_order_of_two_roots_decides_a_need_between_them() {
    assert_eq!(
        crossings(&inverted(), &[]),
        ["warning namespace base -> apps"]
    );

    let through_a_third = roots(&[
        ("base", &[PROD, MAKES_NAMESPACE]),
        ("middle", &[&reads("base")]),
        ("apps", &[PROD, &reads("middle"), USES_NAMESPACE]),
    ]);
    assert_eq!(crossings(&through_a_third, &[]), [""; 0]);
    assert!(
        through_a_third
            .run(&[])
            .stdout
            .contains("meets 1 ordering need")
    );

    let unordered = roots(&[
        ("base", &[PROD, MAKES_NAMESPACE]),
        ("apps", &[PROD, USES_NAMESPACE]),
    ]);
    assert_eq!(crossings(&unordered, &[]), ["note namespace apps -> base"]);
}

#[test]
fn a_pipeline_in_the_configuration_orders_roots() {
    let project = roots(&[
        ("base", &[PROD, MAKES_NAMESPACE]),
        ("apps", &[PROD, USES_NAMESPACE]),
    ]);
    project.write(
        "graph-audit.toml",
        "[[pipeline]]\nroots = [\"base\", \"later.json\", \"./apps/\"]\n",
    );
    assert_eq!(crossings(&project, &[]), [""; 0]);
    project.write(
        "graph-audit.toml",
        "[[pipeline]]\nroots = [\"apps\", \"base\"]\n",
    );
    assert_eq!(crossings(&project, &[]), ["warning namespace apps -> base"]);
    project.write(
        "graph-audit.toml",
        "[[pipeline]]\nroots = [\"apps\", \"bsae\"]\n",
    );
    project
        .run(&[])
        .assert_refused(&["graph-audit.toml:2", "bsae"]);
    project.write(
        "graph-audit.toml",
        "[[pipeline]]\nroots = [\"apps\", \"apps/\"]\n",
    );
    project.run(&[]).assert_refused(&["twice"]);
}

#[test]
fn roots_share_a_cluster_only_by_what_their_providers_say() {
    let with = |first: &str, second: &str| {
        let provider =
            |body: &str| format!("variable \"x\" {{}}\nprovider \"kubernetes\" {{\n{body}\n}}\n");
        let project = roots(&[
            ("base", &[&provider(first), USES_NAMESPACE]),
            (
                "apps",
                &[&provider(second), &reads("base"), MAKES_NAMESPACE],
            ),
        ]);
        !crossings(&project, &[]).is_empty()
    };
    assert!(with(
        "host = \"https://k.test\"",
        "host = \"https://k.test:443/\""
    ));
    assert!(with(
        "config_path = \"../prod.yaml\"",
        "config_path = \"./../prod.yaml\""
    ));
    for (first, second) in [
        ("config_context = \"staging\"", "config_context = \"prod\""),
        ("config_context = var.x", "config_context = var.x"),
        (
            "config_path = \"~/.kube/config\"",
            "config_path = \"~/.kube/config\"",
        ),
        (
            "config_path = \"kubeconfig\"",
            "config_path = \"kubeconfig\"",
        ),
        (
            "config_path = \"/a\"\nconfig_context = \"c\"",
            "config_path = \"/b\"\nconfig_context = \"c\"",
        ),
        ("", ""),
    ] {
        assert!(!with(first, second), "{first} and {second}");
    }
}

#[test]
fn staging_does_not_serve_production_under_equal_context_names() {
    let project = roots(&[
        ("staging/base", &[PROD, MAKES_NAMESPACE]),
        ("prod/base", &[PROD]),
        ("prod/apps", &[PROD, USES_NAMESPACE]),
    ]);
    assert_eq!(crossings(&project, &[]), [""; 0]);
}

const BUILDS_CLUSTER: &str = r#"
resource "aws_eks_cluster" "this" { name = "main" }
output "endpoint" { value = aws_eks_cluster.this.endpoint }
output "name" { value = aws_eks_cluster.this.id }
provider "helm" {
  kubernetes = { host = aws_eks_cluster.this.endpoint }
}
"#;

#[test]
fn the_outputs_of_a_cluster_tie_its_readers_to_it() {
    let by_endpoint = "provider \"kubernetes\" {\n  \
        host = data.terraform_remote_state.cluster.outputs.endpoint\n}\n";
    let by_name = r#"
data "aws_eks_cluster" "it" { name = data.terraform_remote_state.cluster.outputs.name }
provider "kubernetes" { host = data.aws_eks_cluster.it.endpoint }
"#;
    let pool = r#"
resource "aws_eks_node_group" "general" {
  cluster_name = data.terraform_remote_state.cluster.outputs.name
}
"#;
    let release = "resource \"helm_release\" \"web\" {\n  chart = \"oci://example.com/web\"\n}\n";
    let cluster = reads("cluster");
    let project = roots(&[
        ("cluster", &[BUILDS_CLUSTER, release]),
        ("nodes", &[&cluster, pool]),
        ("base", &[&cluster, by_endpoint, MAKES_NAMESPACE]),
        ("apps", &[&cluster, by_name, USES_NAMESPACE]),
    ]);
    assert_eq!(
        crossings(&project, &[]),
        [
            "note namespace apps -> base",
            "warning nodes cluster -> nodes"
        ]
    );
}

#[test]
fn two_clusters_of_one_name_stay_two() {
    let by_name = r#"
data "aws_eks_cluster" "it" { name = "main" }
provider "kubernetes" { host = data.aws_eks_cluster.it.endpoint }
"#;
    let project = roots(&[
        ("one", &[BUILDS_CLUSTER]),
        ("base", &[by_name, MAKES_NAMESPACE]),
        ("apps", &[by_name, USES_NAMESPACE]),
    ]);
    assert_eq!(crossings(&project, &[]), ["note namespace apps -> base"]);
    project.write("two/main.tf", backend("two") + BUILDS_CLUSTER);
    assert_eq!(crossings(&project, &[]), [""; 0]);
}

#[test]
fn a_controller_in_a_later_root_strands_what_it_finalizes() {
    let helm = "provider \"helm\" {\n  kubernetes = { config_context = \"prod\" }\n}\n";
    let ingress = r#"
resource "kubernetes_ingress_v1" "web" {
  metadata { name = "web" }
  spec { ingress_class_name = "alb" }
}
"#;
    let controller = r#"
resource "helm_release" "controller" {
  repository = "https://aws.github.io/eks-charts"
  chart      = "aws-load-balancer-controller"
}
"#;
    let project = roots(&[
        ("base", &[PROD, ingress]),
        ("addons", &[helm, &reads("base"), controller]),
    ]);
    assert_eq!(
        crossings(&project, &[]),
        ["warning finalizer base -> addons"]
    );
}

#[test]
fn a_cloud_name_counts_within_one_account_and_region() {
    let with = |first: &str, second: &str| {
        let provider = |body: &str| format!("provider \"aws\" {{\n{body}\n}}\n");
        let policy = "resource \"aws_ecr_lifecycle_policy\" \"app\" { repository = \"app\" }\n";
        let repository = "resource \"aws_ecr_repository\" \"app\" { name = \"app\" }\n";
        let project = roots(&[
            ("base", &[&provider(first), policy]),
            ("apps", &[&provider(second), &reads("base"), repository]),
        ]);
        crossings(&project, &[])
    };
    let prod = "region = \"eu-west-1\"\nallowed_account_ids = [\"111111111111\"]";
    let by_role =
        "region = \"eu-west-1\"\nassume_role { role_arn = \"arn:aws:iam::111111111111:role/ci\" }";
    assert_eq!(with(prod, by_role), ["warning named-object base -> apps"]);
    assert_eq!(with(prod, &prod.replace("west-1", "west-2")), [""; 0]);
    assert_eq!(with(prod, &prod.replace("111", "222")), [""; 0]);
    assert_eq!(
        with("region = \"eu-west-1\"", "region = \"eu-west-1\""),
        [""; 0]
    );
}

#[test]
fn an_api_counts_within_one_project() {
    let with = |project: &str| {
        let user = "resource \"google_compute_network\" \"main\" {\n  project = \"shop\"\n  name = \"main\"\n}\n";
        let enabler = format!(
            "resource \"google_project_service\" \"compute\" {{\n  project = \"{project}\"\n  \
             service = \"compute.googleapis.com\"\n}}\n"
        );
        crossings(
            &roots(&[("base", &[user]), ("apis", &[&reads("base"), &enabler])]),
            &[],
        )
    };
    assert_eq!(with("shop"), ["warning cloud-api base -> apis"]);
    assert_eq!(with("other"), [""; 0]);
}

#[test]
fn a_grant_is_matched_through_the_outputs_of_its_role() {
    let aws = "provider \"aws\" {\n  region = \"eu-west-1\"\n  profile = \"prod\"\n}\n";
    let role = r#"
resource "aws_iam_role" "node" { name = "node" }
output "arn" { value = aws_iam_role.node.arn }
"#;
    let grant = r#"
resource "aws_iam_role_policy_attachment" "worker" {
  role       = "node"
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
}
"#;
    let pool = "resource \"aws_eks_node_group\" \"general\" {\n  \
        node_role_arn = data.terraform_remote_state.roles.outputs.arn\n}\n";
    let project = roots(&[
        ("roles", &[aws, role]),
        ("grants", &[aws, &reads("roles"), grant]),
        ("nodes", &[aws, &reads("roles"), pool]),
    ]);
    assert_eq!(crossings(&project, &[]), ["note iam-grant nodes -> grants"]);
}

fn edges(project: &Project) -> Vec<String> {
    let graph = project.json(&["graph", "--units"]);
    assert!(
        graph["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .all(|node| node["kind"] == "unit")
    );
    let edge = |it: &Value| {
        format!(
            "{} -> {}",
            it["from"].as_str().unwrap(),
            it["to"].as_str().unwrap()
        )
    };
    graph["edges"]
        .as_array()
        .unwrap()
        .iter()
        .map(edge)
        .collect()
}

#[test]
fn a_state_is_matched_by_its_backend_and_key() {
    let cloud = |workspaces: &str| {
        format!(
            "terraform {{\n  cloud {{\n    organization = \"acme\"\n    workspaces {{ {workspaces} }}\n  }}\n}}\n"
        )
    };
    let reader = r#"
variable "stage" {}
provider "aws" { region = "eu-west-1" }
data "terraform_remote_state" "default_file" {
  backend = "local"
  config  = { path = "${path.module}/../local/terraform.tfstate" }
}
data "terraform_remote_state" "other_bucket" {
  backend = "s3"
  config  = { bucket = "theirs", key = "unread" }
}
data "terraform_remote_state" "partial" {
  backend = "gcs"
  config  = { bucket = "states", prefix = "net/" }
}
data "tfe_outputs" "by_name" {
  organization = "acme"
  workspace    = "dns"
}
data "tfe_outputs" "by_tags" {
  organization = "acme"
  workspace    = "cluster-services-${var.stage}"
}
"#;
    let project = Project::new(&[
        ("reader/main.tf", reader),
        ("local/main.tf", PROD),
        ("unread/main.tf", &backend("unread")),
        (
            "net/main.tf",
            "terraform {\n  backend \"gcs\" { prefix = \"net\" }\n}\n",
        ),
        ("zones/main.tf", &cloud("name = \"dns\"")),
        ("cluster/main.tf", &cloud("tags = [\"eks\"]")),
        ("cluster-services/main.tf", &cloud("tags = [\"eks\"]")),
    ]);
    assert_eq!(
        edges(&project),
        [
            "reader -> cluster-services",
            "reader -> local",
            "reader -> net",
            "reader -> zones"
        ]
    );
}

#[test]
fn why_answers_for_two_roots() {
    let project = inverted();
    let answer = project.run(&["why", "./apps/", "base"]);
    assert!(
        answer.stdout.starts_with("apps waits for base"),
        "{}",
        answer.stdout
    );
    assert!(answer.stdout.contains("apps/main.tf:8"));
    assert_eq!(
        (answer.status, project.run(&["why", "base", "apps"]).status),
        (0, 1)
    );
    project
        .run(&["why", "--units", "apps", "bsae"])
        .assert_refused(&["did you mean `base`"]);
}

#[test]
fn every_format_names_the_other_root() {
    let project = inverted();
    for format in [
        "text", "concise", "markdown", "html", "sarif", "github", "gitlab",
    ] {
        let report = project.run(&["--format", format]).stdout;
        let plain = report
            .replace(['\\', '`'], "")
            .replace("<code>", "")
            .replace("</code>", "");
        assert!(
            plain.contains("kubernetes_namespace_v1.shop in apps"),
            "{format}:\n{report}"
        );
    }
}

#[test]
fn baselines_and_ignores_set_a_finding_between_roots_aside() {
    let project = inverted();
    project.run(&["--write-baseline", "known.json"]);
    assert!(
        project
            .read("known.json")
            .contains("\"prerequisite_root\":\"apps\"")
    );
    assert_eq!(crossings(&project, &["--baseline", "known.json"]), [""; 0]);
    let from_below = project.run_in(
        "base",
        b"",
        &["..", "--baseline", "../known.json", "--fail-on", "warning"],
    );
    assert_eq!(from_below.status, 0);
    // A run that sees one root cannot tell that the entry is stale.
    let alone = project.json(&["base", "--baseline", "known.json"]);
    assert_eq!(alone["notices"], serde_json::json!([]));

    let ignored =
        format!("# graph-audit: ignore[namespace] It is made by hand first.{USES_NAMESPACE}");
    project.write("base/main.tf", backend("base") + PROD + &ignored);
    assert_eq!(crossings(&project, &[]), [""; 0]);
}

#[test]
fn since_tells_a_new_finding_between_roots_from_an_old_one() {
    let project = roots(&[
        ("base", &[PROD, USES_NAMESPACE]),
        ("apps", &[PROD, &reads("base")]),
    ]);
    project.commit();
    project.write("apps/namespace.tf", MAKES_NAMESPACE);
    assert_eq!(
        crossings(&project, &["--since", "HEAD"]),
        ["warning namespace base -> apps"]
    );
    project.commit();
    assert_eq!(crossings(&project, &["--since", "HEAD"]), [""; 0]);
}

#[test]
fn plans_named_together_are_linked() {
    let plan = |kind: &str, metadata: Value| {
        serde_json::json!({
            "format_version": "1.2",
            "planned_values": {},
            "resource_changes": [{
                "address": format!("{kind}.it"), "mode": "managed", "type": kind, "name": "it",
                "provider_name": "registry.terraform.io/hashicorp/kubernetes",
                "change": { "actions": ["create"], "after": { "metadata": [metadata] } },
            }],
            "configuration": {
                "provider_config": { "kubernetes": {
                    "name": "kubernetes",
                    "expressions": { "config_context": { "constant_value": "prod" } },
                } },
                "root_module": { "resources": [{
                    "address": format!("{kind}.it"), "mode": "managed", "type": kind, "name": "it",
                    "provider_config_key": "kubernetes",
                }] },
            },
        })
        .to_string()
    };
    let project = Project::new(&[
        (
            "base.json",
            &plan(
                "kubernetes_config_map_v1",
                serde_json::json!({ "name": "a", "namespace": "shop" }),
            ),
        ),
        (
            "apps.json",
            &plan(
                "kubernetes_namespace_v1",
                serde_json::json!({ "name": "shop" }),
            ),
        ),
        (
            "graph-audit.toml",
            "[[pipeline]]\nroots = [\"base.json\", \"apps.json\"]\n",
        ),
    ]);
    assert_eq!(
        crossings(&project, &["base.json", "apps.json"]),
        ["warning namespace . -> apps.json"]
    );
}
