//! Needs between Terragrunt units, and their patch.

use crate::fix_support::{assert_repair, first_fix, unpatched};
use crate::roots::crossings;
use crate::support::Project;

/// A unit that makes some namespaces, and puts an object into each of some others.
fn code(makes: &[&str], uses: &[&str]) -> String {
    let mut code = "provider \"kubernetes\" { config_context = \"prod\" }\n".to_owned();
    for name in makes {
        code += &format!(
            "resource \"kubernetes_namespace_v1\" \"{name}\" {{\n  metadata {{ name = \"{name}\" }}\n}}\n"
        );
    }
    for name in uses {
        code += &format!(
            "resource \"kubernetes_secret_v1\" \"{name}\" {{\n  metadata {{ namespace = \"{name}\" }}\n}}\n"
        );
    }
    code
}

fn repairs(unit_file: &str) {
    assert_repair(&[
        ("cluster/main.tf", &code(&[], &[])),
        ("cluster/terragrunt.hcl", ""),
        ("base/main.tf", &code(&["shop"], &[])),
        ("base/terragrunt.hcl", ""),
        ("apps/main.tf", &code(&[], &["shop"])),
        ("apps/terragrunt.hcl", unit_file),
    ]);
}

#[test]
fn the_patch_adds_to_dependencies_in_the_layout_of_the_file() {
    repairs(
        "dependency \"cluster\" {\n\tconfig_path = \"../cluster\"\n} # first\n+\n+dependencies {\n+\tpaths = [\"../base\"]\n+}\n+\ninputs = {}\n",
    );
    repairs("inputs = {}\r\n+\r\n+dependencies {\r\n+  paths = [\"../base\"]\r\n+}\r\n");
    repairs(
        "dependencies {\n-  paths = [\"../cluster\"]\n+  paths = [\"../cluster\", \"../base\"]\n}\n",
    );
    repairs("dependencies {\n  paths = [\n    \"../cluster\",\n+    \"../base\",\n  ]\n}\n");
}

#[test]
fn a_finding_quotes_the_line_that_holds_the_name() {
    let topic =
        "resource \"google_pubsub_topic\" \"it\" {\n  project = \"p\"\n  name = \"orders\"\n}\n";
    let subscription = "resource \"google_pubsub_subscription\" \"it\" {\n  project = \"p\"\n  \
        name = \"web\"\n  topic = \"orders\"\n}\n";
    let project = units(&[
        ("base", "", &(code(&["shop"], &[]) + topic)),
        ("apps", "", &(code(&[], &["shop"]) + subscription)),
    ]);
    for format in ["text", "markdown"] {
        let report = project.run(&["--format", format]).stdout;
        assert!(report.contains("namespace = \"shop\""), "{report}");
        assert!(report.contains("topic = \"orders\""), "{report}");
    }
}

#[test]
fn an_edge_that_others_give_is_left_out() {
    let added =
        |path: &str| format!("inputs = {{}}\n+\n+dependencies {{\n+  paths = [\"{path}\"]\n+}}\n");
    assert_repair(&[
        ("a/main.tf", &code(&["a"], &[])),
        ("a/terragrunt.hcl", ""),
        ("b/main.tf", &code(&["b"], &["a"])),
        ("b/terragrunt.hcl", &added("../a")),
        ("c/main.tf", &code(&[], &["a", "b"])),
        ("c/terragrunt.hcl", &added("../b")),
    ]);
}

#[test]
fn units_that_need_each_other_get_no_edge_even_if_one_finding_is_ignored() {
    let project = Project::new(&[
        ("a/main.tf", &code(&["a"], &["b"])),
        ("a/terragrunt.hcl", ""),
        ("b/main.tf", &code(&["b"], &["a"])),
        ("b/terragrunt.hcl", ""),
    ]);
    assert_eq!(
        crossings(&project, &[]),
        ["warning namespace a -> b", "warning namespace b -> a"]
    );
    assert_eq!(project.run(&["fix"]).stdout, "");
    project.write(
        "graph-audit.toml",
        "[[ignore]]\nrule = \"namespace\"\nroot = \"a\"\nreason = \"by hand\"\n",
    );
    assert_eq!(crossings(&project, &[]), ["warning namespace b -> a"]);
    assert_eq!(project.run(&["fix"]).stdout, "");
    assert!(
        first_fix(&project, &[])["summary"]
            .to_string()
            .contains("cycle")
    );
}

#[test]
fn a_computed_list_gets_advice() {
    let project = unpatched(&[
        ("base/main.tf", &code(&["shop"], &[])),
        ("base/terragrunt.hcl", ""),
        ("apps/main.tf", &code(&[], &["shop"])),
        (
            "apps/terragrunt.hcl",
            "dependencies {\n  paths = compact([])\n}\n",
        ),
    ]);
    assert_eq!(first_fix(&project, &[])["applicability"], "advice");
    assert_eq!(project.run(&["fix"]).stdout, "");
}

#[test]
fn order_passes_through_a_unit_outside_the_audited_directory() {
    let after = |path: &str| format!("dependencies {{\n  paths = [\"{path}\"]\n}}\n");
    let project = Project::new(&[
        ("live/base/main.tf", &code(&["shop"], &[])),
        ("live/base/terragrunt.hcl", ""),
        ("global/main.tf", &code(&[], &[])),
        ("global/terragrunt.hcl", &after("../live/base")),
        ("live/apps/main.tf", &code(&[], &["shop"])),
        ("live/apps/terragrunt.hcl", &after("../../global")),
    ]);
    assert_eq!(crossings(&project, &["live"]), [""; 0]);
    assert_eq!(project.json(&["live"])["summary"]["complete"], true);
    project.write("global/terragrunt.hcl", "");
    assert_eq!(
        crossings(&project, &["live"]),
        ["warning namespace live/apps -> live/base"]
    );
    project.write(
        "global/terragrunt.hcl",
        "dependencies {\n  paths = [get_env(\"FIRST\")]\n}\n",
    );
    assert_eq!(crossings(&project, &["live"]), [""; 0]);
    assert_eq!(project.json(&["live"])["summary"]["complete"], false);
}

#[test]
fn a_plain_root_reads_the_state_of_a_unit() {
    let reader = "data \"terraform_remote_state\" \"it\" {\n  backend = \"s3\"\n  config = { bucket = \"states\", key = \"base\" }\n}\n";
    let unit = "remote_state {\n  backend = \"s3\"\n  config = { bucket = \"states\", key = basename(get_terragrunt_dir()) }\n}\n";
    let project = Project::new(&[
        ("base/main.tf", &code(&[], &["shop"])),
        ("base/terragrunt.hcl", unit),
        ("apps/main.tf", &(code(&["shop"], &[]) + reader)),
    ]);
    assert_eq!(crossings(&project, &[]), ["warning namespace base -> apps"]);
}

#[test]
fn the_example_is_found_and_repaired_in_production_alone() {
    let project = Project::copy_of("examples/terraform/terragrunt");
    assert_eq!(
        crossings(&project, &[]),
        ["warning namespace live/prod/shop -> live/prod/platform"]
    );
    assert_eq!(
        project
            .run(&["fix", "--write", "--fail-on", "warning"])
            .status,
        0
    );
    assert_eq!(project.run(&["--fail-on", "note", "--strict"]).status, 0);
    assert_eq!(
        project.read("live/prod/shop/terragrunt.hcl"),
        project.read("live/staging/shop/terragrunt.hcl")
    );
}

#[test]
fn what_was_stored_for_a_module_covers_its_units() {
    let module = code(&["shop"], &["shop"]);
    let project = Project::new(&[("modules/shop/main.tf", &module)]);
    project.run(&["--write-baseline", "known.json"]);
    project.write(
        "live/terragrunt.hcl",
        "terraform { source = \"../modules//shop\" }\n",
    );
    assert_eq!(project.findings(&[]).len(), 1);
    assert_eq!(project.findings(&["--baseline", "known.json"]), [""; 0]);
    project.write(
        "graph-audit.toml",
        "[[ignore]]\nrule = \"namespace\"\nroot = \"modules/shop\"\nreason = \"by hand\"\n",
    );
    assert_eq!(project.findings(&[]), [""; 0]);
}

/// Each unit has its `terragrunt.hcl` and its `main.tf`.
fn units(units: &[(&str, &str, &str)]) -> Project {
    let project = Project::new(&[]);
    for (name, settings, code) in units {
        project.write(format!("{name}/terragrunt.hcl"), settings);
        project.write(format!("{name}/main.tf"), code);
    }
    project
}

#[test]
fn the_names_of_units_keep_environments_apart() {
    let (makes, uses) = (code(&["shop"], &[]), code(&[], &["shop"]));
    let project = units(&[
        ("addons-prod", "", &makes),
        ("shop-staging", "", &uses),
        ("addons-blue", "", &makes),
        ("addons-green", "", &makes),
        ("shop-green", "", &uses),
    ]);
    let found = crossings(&project, &["addons-blue", "addons-green", "shop-green"]);
    assert_eq!(found, ["warning namespace shop-green -> addons-green"]);
    assert_eq!(
        crossings(&project, &["addons-prod", "shop-staging"]),
        [""; 0]
    );
}

/// As `code`, in the cluster that `var.cluster` names.
fn in_named_cluster(makes: &[&str], uses: &[&str]) -> String {
    let lookup =
        "variable \"cluster\" {}\ndata \"aws_eks_cluster\" \"it\" { name = var.cluster }\n";
    let host = "host = data.aws_eks_cluster.it.endpoint";
    code(makes, uses).replace("config_context = \"prod\"", host) + lookup
}

#[test]
fn the_role_that_terragrunt_assumes_says_which_account() {
    let with = |account: &str| {
        let role = |account| {
            format!(
                "iam_role = \"arn:aws:iam::{account}:role/ci\"\ninputs = {{ cluster = \"main\" }}\n"
            )
        };
        let project = units(&[
            (
                "base",
                &role("111111111111"),
                &in_named_cluster(&["shop"], &[]),
            ),
            ("apps", &role(account), &in_named_cluster(&[], &["shop"])),
        ]);
        crossings(&project, &[]).len()
    };
    assert_eq!((with("111111111111"), with("222222222222")), (1, 0));
}

fn reading(output: &str) -> String {
    format!(
        "dependency \"it\" {{ config_path = \"../cluster\" }}\ninputs = {{ cluster = dependency.it.outputs.{output} }}\n"
    )
}

#[test]
fn of_two_clusters_with_one_name_a_unit_is_in_the_one_that_it_follows() {
    let cluster = "resource \"aws_eks_cluster\" \"it\" { name = \"main\" }\noutput \"name\" { value = aws_eks_cluster.it.name }\n";
    let project = units(&[
        ("one/cluster", "", cluster),
        (
            "one/base",
            &reading("name"),
            &in_named_cluster(&["shop"], &[]),
        ),
        (
            "one/apps",
            &reading("name"),
            &in_named_cluster(&[], &["shop"]),
        ),
        ("two/cluster", "", cluster),
        (
            "two/web",
            &reading("name"),
            &in_named_cluster(&[], &["shop"]),
        ),
    ]);
    assert_eq!(
        crossings(&project, &[]),
        ["warning namespace one/apps -> one/base"]
    );
}

#[test]
fn the_outputs_of_a_known_module_lead_to_its_cluster() {
    let by_endpoint = code(&["shop"], &[])
        .replace("config_context = \"prod\"", "host = var.cluster")
        + "variable \"cluster\" {}\n";
    let wrapper = "module \"eks\" {\n  source = \"terraform-aws-modules/eks/aws\"\n  version = \"20.8.0\"\n}\n\
        output \"cluster_name\" { value = module.eks.cluster_name }\n\
        output \"cluster_endpoint\" { value = module.eks.cluster_endpoint }\n";
    let source = "terraform { source = \"tfr:///terraform-aws-modules/eks/aws?version=20.8.0\" }\n";
    for (settings, cluster) in [("", wrapper), (source, "")] {
        let project = units(&[
            ("cluster", settings, cluster),
            ("base", &reading("cluster_endpoint"), &by_endpoint),
            (
                "apps",
                &reading("cluster_name"),
                &in_named_cluster(&[], &["shop"]),
            ),
        ]);
        assert_eq!(
            crossings(&project, &[]),
            ["warning namespace apps -> base"],
            "{settings}"
        );
    }
}

#[test]
fn a_known_module_enables_apis_for_other_units() {
    let apis = "module \"apis\" {\n  source = \"terraform-google-modules/project-factory/google//modules/project_services\"\n  \
        project_id = \"shop\"\n  activate_apis = [\"compute.googleapis.com\"]\n}\n";
    let network = "resource \"google_compute_network\" \"main\" {\n  project = \"shop\"\n  name = \"main\"\n}\n";
    let project = units(&[("apis", "", apis), ("network", "", network)]);
    assert_eq!(
        crossings(&project, &[]),
        ["warning cloud-api network -> apis"]
    );
}

#[test]
fn a_block_that_only_the_default_of_get_env_switches_off_is_audited() {
    let module = code(&["shop"], &["shop"]).replace(
        "  metadata { namespace",
        "  count = var.stage == \"prod\" ? 1 : 0\n  metadata { namespace",
    ) + "variable \"stage\" {}\n";
    let findings = |stage: &str| {
        units(&[(
            "shop",
            &format!("inputs = {{ stage = {stage} }}\n"),
            &module,
        )])
        .findings(&[])
    };
    assert_eq!(
        findings("get_env(\"STAGE\", \"dev\")"),
        ["warning namespace kubernetes_secret_v1.shop -> kubernetes_namespace_v1.shop"]
    );
    assert_eq!(findings("\"dev\""), [""; 0]);
}
