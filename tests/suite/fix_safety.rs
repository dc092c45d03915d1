//! An edit is safe only if it does nothing but order, in every root that holds its file.

use std::process::Command;

use serde_json::Value;

use crate::fix_support::*;
use crate::support::Project;

const RELEASE: &str = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n}\n";

const DATA_READER: &str = r#"
data "aws_region" "here" {}

resource "terraform_data" "database" {
  triggers_replace = data.aws_region.here.name
}
"#;

fn call(name: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"./{name}\"\n\n{arguments}}}\n")
}

/// A root in which a release needs a namespace, with more in it.
fn root_with(more: &str, files: &[(&str, &str)]) -> Project {
    unpatched(
        &[
            &[
                CURRENT,
                ("namespace.tf", NAMESPACE),
                ("main.tf", RELEASE),
                ("more.tf", more),
            ],
            files,
        ]
        .concat(),
    )
}

#[track_caller]
fn assert_fix(project: &Project, arguments: &[&str], applicability: &str, caveat: &str) {
    let fix = first_fix(project, arguments);
    assert!(
        fix["applicability"] == applicability && caveats(&fix).contains(caveat),
        "{fix}"
    );
    let patch = project.run(&[&["fix"], arguments].concat()).stdout;
    assert_eq!(patch.is_empty(), applicability != "safe", "{patch}");
}

fn git(project: &Project, arguments: &[&str]) {
    assert!(
        Command::new("git")
            .args(arguments)
            .current_dir(project.path())
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn a_read_behind_the_depends_on_of_an_enclosing_call_is_not_deferred_further() {
    let inner = call("inner", "");
    let files = [
        ("outer/main.tf", inner.as_str()),
        ("outer/inner/main.tf", DATA_READER),
    ];
    let project = root_with(
        &call("outer", "  depends_on = [helm_release.web]\n"),
        &files,
    );
    assert_fix(
        &project,
        &[],
        "unsafe",
        "`module.outer.module.inner.data.aws_region.here` waits",
    );
    assert_eq!(project.run(&["fix", "--write", "--unsafe"]).status, 0);

    let already = call(
        "outer",
        "  depends_on = [helm_release.web, kubernetes_namespace.shop]\n",
    );
    assert_fix(&root_with(&already, &files), &[], "safe", "");
    assert_fix(
        &root_with(
            &call("outer", "  count = length(helm_release.web[*])\n"),
            &files,
        ),
        &[],
        "safe",
        "",
    );
}

#[test]
fn a_data_source_looks_behind_a_value_or_with_a_condition_but_not_behind_a_resource() {
    let with = |body: &str| {
        let data = DATA_READER.replace("{}", &format!("{{\n{body}\n}}"));
        root_with(
            &format!("{data}locals {{\n  web = helm_release.web.id\n}}\n"),
            &[],
        )
    };
    assert_fix(&with("depends_on = [helm_release.web]"), &[], "safe", "");
    assert_fix(&with("name = local.web"), &[], "safe", "");
    assert_fix(
        &with("depends_on = [local.web]"),
        &[],
        "unsafe",
        "only during apply",
    );
    let condition = "name = local.web\nlifecycle {\npostcondition {\ncondition = self.name != \"\"\nerror_message = \"No.\"\n}\n}";
    assert_fix(&with(condition), &[], "unsafe", "only during apply");
}

#[test]
fn a_data_source_that_counts_another_may_not_wait() {
    let data = "locals {\n  web = helm_release.web.id\n}\n\
        data \"aws_regions\" \"all\" {\n  depends_on = [local.web]\n}\n\
        data \"aws_region\" \"each\" {\n  count = length(data.aws_regions.all.names)\n}\n";
    assert_fix(&root_with(data, &[]), &[], "unsafe", "data.aws_regions.all");
}

#[test]
fn a_data_source_that_no_resource_reads_may_wait() {
    let unread = [("app/main.tf", "data \"aws_region\" \"here\" {}\n")];
    assert_fix(
        &root_with(&call("app", "  depends_on = [helm_release.web]\n"), &unread),
        &[],
        "safe",
        "",
    );
}

#[test]
fn a_module_that_is_not_downloaded_may_hold_anything() {
    let with = |arguments: &str| {
        root_with(
            &format!("module \"app\" {{\nsource = \"example/app/aws\"\n{arguments}\n}}\n"),
            &[],
        )
    };
    let name = "name = kubernetes_namespace.shop.id";
    assert_fix(
        &with(&format!("{name}\ndepends_on = [helm_release.web]")),
        &[],
        "unsafe",
        "If it has data sources",
    );
    assert_fix(
        &with("release = helm_release.web.id"),
        &[],
        "unsafe",
        "If it uses `create_before_destroy`",
    );
    assert_fix(&with(name), &[], "safe", "");
}

#[test]
fn create_before_destroy_is_not_spread_from_a_module_or_an_override() {
    let lifecycle = "  lifecycle {\n    create_before_destroy = true\n  }\n";
    let resource = |body: &str| format!("resource \"terraform_data\" \"target\" {{\n{body}}}\n");
    let inner = format!(
        "variable \"id\" {{}}\n{}",
        resource(&format!("  input = var.id\n{lifecycle}"))
    );
    let project = root_with(
        &call("app", "  id = helm_release.web.id\n"),
        &[("app/main.tf", &inner)],
    );
    assert_fix(&project, &[], "unsafe", "create_before_destroy");

    let project = root_with(
        &resource("  input = helm_release.web.id\n"),
        &[("override.tf", &resource(lifecycle))],
    );
    assert_fix(&project, &[], "unsafe", "create_before_destroy");

    let both = "  depends_on = [helm_release.web, kubernetes_namespace.shop]\n";
    assert_fix(
        &root_with(&resource(&format!("{both}{lifecycle}")), &[]),
        &[],
        "safe",
        "",
    );
}

#[test]
fn a_route_without_the_side_effect_is_taken() {
    for name in ["deferred-read", "create-before-destroy"] {
        let project = Project::copy_of(&format!("tests/live/roots/{name}"));
        let module = project.read("gate/main.tf");
        assert_eq!(project.run(&["fix", "--write"]).status, 0);
        assert!(
            project
                .read("main.tf")
                .contains("  input = module.gate.name\n\n  depends_on = [module.gate]\n")
        );
        assert_eq!(project.read("gate/main.tf"), module);
    }
}

#[test]
fn nothing_ephemeral_is_passed_as_a_value() {
    let project = Project::copy_of("tests/live/roots/ephemeral");
    project.write("site/data.tf", READS_DATA.1);
    // This output waits for the prerequisite, and so would be the first choice.
    let gate = project
        .read("gate/main.tf")
        .replace("= var.token", "= [var.token, terraform_data.controller.id]");
    for _ in 0..2 {
        let patch = project.run(&["fix"]).stdout;
        assert!(
            patch.contains("= [module.gate.terraform_data_controller_ready]"),
            "{patch}"
        );
        project.write("gate/main.tf", &gate);
    }
}

#[test]
fn a_sensitive_or_ephemeral_output_does_not_replace_a_literal() {
    for flag in ["sensitive", "ephemeral"] {
        let output = format!(
            "output \"name\" {{\n  value = kubernetes_namespace.shop.metadata[0].name\n  {flag} = true\n}}\n"
        );
        let release = RELEASE.replace("}\n", "+\n+  depends_on = [module.base.name]\n}\n");
        assert_repair(&[
            ("main.tf", &(call("base", "") + &release)),
            ("base/main.tf", &format!("{NAMESPACE}{output}")),
        ]);
    }
}

#[test]
fn an_edge_is_never_hung_on_a_switch() {
    for (variable, value) in [
        ("{\n  type = bool\n}", "var.anything"),
        ("{}", "false"),
        ("{}", "local.is_off"),
    ] {
        let release = RELEASE.replace("}\n", "  atomic = var.namespace_mode\n}\n");
        let inner = format!("variable \"namespace_mode\" {variable}\n{release}");
        let root = call("app", &format!("  namespace_mode = {value}\n"))
            + "variable \"anything\" {}\nlocals {\n  is_off = var.anything == \"off\"\n}\n";
        let project = unpatched(&[
            READS_DATA,
            ("namespace.tf", NAMESPACE),
            ("main.tf", &root),
            ("app/main.tf", &inner),
        ]);
        let patch = project.run(&["fix"]).stdout;
        assert!(
            patch.contains("wait_for_namespace") && !patch.contains("][0]"),
            "{patch}"
        );
    }
}

/// A module whose release needs its namespace, and a root that calls it.
fn shared_module(other_root: &str) -> Project {
    let namespace = NAMESPACE.replace(
        "name = \"shop\"",
        "name   = \"shop\"\n    labels = var.labels",
    );
    let ends = "variable \"labels\" {\n  default = {}\n}\n\noutput \"web\" {\n  value = helm_release.web.id\n}\n";
    let project = unpatched(&[
        (
            "modules/app/main.tf",
            &format!("{namespace}{RELEASE}{ends}"),
        ),
        (
            "envs/a/main.tf",
            "module \"app\" {\n  source = \"../../modules/app\"\n}\n",
        ),
        ("envs/b/main.tf", other_root),
    ]);
    project.write("graph-audit.toml", "exclude = [\"envs/b\"]\n");
    project
}

const OTHER_CALL: &str = "module \"app\" {\n  source = \"../../modules/app\"\n}\n";
const REPLACED_FIRST: &str = "resource \"terraform_data\" \"t\" {\n  input = module.app.web\n  lifecycle {\n    create_before_destroy = true\n  }\n}\n";

#[test]
fn a_root_that_was_not_named_or_is_excluded_is_checked_too() {
    assert_fix(&shared_module(OTHER_CALL), &["envs/a"], "safe", "");
    let circular =
        shared_module(&OTHER_CALL.replace("}\n", "  labels = { web = module.app.web }\n}\n"));
    for path in [".", "envs/a", "modules/app", "modules/app/main.tf"] {
        assert_fix(&circular, &[path], "advice", "another root");
    }
    git(&circular, &["init"]);
    assert_eq!(circular.run_in("envs/a", b"", &["fix"]).stdout, "");
}

#[test]
fn a_side_effect_in_another_root_names_that_root() {
    assert_fix(
        &shared_module(&format!("{OTHER_CALL}{REPLACED_FIRST}")),
        &["envs/a"],
        "unsafe",
        "In the root `envs/b`",
    );
}

#[test]
fn another_root_weighs_the_same_whether_or_not_it_is_audited() {
    let circular = OTHER_CALL.replace("}\n", "  labels = { web = module.app.web }\n}\n");
    let replaced_first = format!("{OTHER_CALL}{REPLACED_FIRST}");
    for (other_root, applicability, caveat) in [
        (OTHER_CALL, "safe", ""),
        (&circular, "advice", "another root"),
        (&replaced_first, "unsafe", "In the root `envs/b`"),
    ] {
        let project = shared_module(other_root);
        project.write("graph-audit.toml", "");
        let report = project.run(&["--format", "json"]).stdout;
        let report: Value = serde_json::from_str(&report).unwrap();
        let mut findings = report["findings"].as_array().unwrap().iter();
        let fix = &findings.find(|it| it["root"] == "envs/a").unwrap()["fix"];
        assert_eq!(fix["applicability"], applicability, "{fix}");
        assert!(caveats(fix).contains(caveat), "{fix}");
    }
}

#[test]
fn an_unsafe_edit_is_patched_only_if_it_breaks_no_root() {
    let replaced_first = format!("{OTHER_CALL}{REPLACED_FIRST}");
    let circular = OTHER_CALL.replace("}\n", "  labels = { web = module.app.web }\n}\n");
    for (other_root, is_patched) in [(OTHER_CALL, true), (&circular, false)] {
        let project = shared_module(other_root);
        project.write("envs/a/main.tf", &replaced_first);
        let patch = project.run(&["fix", "--unsafe", "envs/a"]).stdout;
        assert_eq!(patch.contains("modules/app/main.tf"), is_patched, "{patch}");
    }
}

#[test]
fn a_root_that_cannot_be_read_makes_only_the_edits_that_it_holds_unsafe() {
    let broken = shared_module(&format!("{OTHER_CALL}resource {{{{"));
    assert_fix(
        &broken,
        &["envs/a"],
        "unsafe",
        "`envs/b` may hold the edited file",
    );
    assert_fix(&shared_module("resource {{"), &["envs/a"], "safe", "");
}

#[cfg(unix)]
#[test]
fn a_file_that_another_root_links_to_names_only_what_both_declare_and_keeps_its_values() {
    let project = unpatched(&[
        ("a/main.tf", RELEASE),
        ("a/namespace.tf", NAMESPACE),
        ("b/other.tf", ""),
    ]);
    std::os::unix::fs::symlink("../a/main.tf", project.path().join("b/main.tf")).unwrap();
    assert_fix(&project, &["a"], "advice", "several directories");

    project.write(
        "b/other.tf",
        NAMESPACE.replace("= \"shop\"", "= \"another\""),
    );
    project.run(&["fix", "--write", "a"]);
    assert_eq!(
        project.read("a/main.tf"),
        RELEASE.replace("}\n", "\n  depends_on = [kubernetes_namespace.shop]\n}\n")
    );
}

#[test]
fn a_generated_file_gets_advice() {
    let project = root_with("", &[]);
    project.write(
        "main.tf",
        format!("// TERRAMATE: GENERATED AUTOMATICALLY DO NOT EDIT\n\n{RELEASE}"),
    );
    assert_fix(&project, &[], "advice", "generated");

    let project = root_with("", &[(".gitignore", "main.tf\n")]);
    git(&project, &["init"]);
    assert_fix(&project, &[], "advice", "generated");
    git(&project, &["add", "--force", "main.tf"]);
    assert_fix(&project, &[], "safe", "");
}

#[test]
fn a_webhook_waits_for_the_controller_that_gives_it_nodes() {
    let releases = r#"
resource "helm_release" "karpenter" {
  repository = "oci://public.ecr.aws/karpenter"
  chart      = "karpenter"
}

resource "helm_release" "balancer" {
  repository = "https://aws.github.io/eks-charts"
  chart      = "aws-load-balancer-controller"
+
+  depends_on = [helm_release.karpenter]
}
"#;
    assert_repair(&[CURRENT, ("main.tf", releases)]);
}

#[test]
fn a_fix_does_not_grow_with_the_other_edits_to_its_block() {
    let suppliers: String = (0..40)
        .map(|n| format!("resource \"terraform_data\" \"s{n}\" {{}}\n"))
        .collect();
    let order = |n| {
        format!(
            "[[required-order]]\ndependent = \"helm_release.web\"\nprerequisite = \"terraform_data.s{n}\"\n"
        )
    };
    let orders: String = (0..40).map(order).collect();
    let project = unpatched(&[
        CURRENT,
        ("main.tf", &(suppliers + RELEASE)),
        ("graph-audit.toml", &orders),
    ]);
    let fix = first_fix(&project, &[]);
    assert_eq!(
        fix["edits"].to_string().matches("terraform_data.").count(),
        1,
        "{fix}"
    );
    assert_eq!(project.run(&["fix", "--write"]).status, 0);
}

#[test]
fn advice_repeats_no_value() {
    let pasted = format!(
        "{COUNTED_NAMESPACE}resource \"helm_release\" \"web\" {{ namespace = \"shop\" /* hunter2 */ }}\n"
    );
    let report: Value = serde_json::from_str(
        &Project::new(&[])
            .pipe(pasted.as_bytes(), &["-", "--format", "json"])
            .stdout,
    )
    .unwrap();
    assert_eq!(
        report["findings"][0]["fix"]["snippet"]["code"],
        "depends_on = [kubernetes_namespace.shop]"
    );
}

#[cfg(unix)]
#[test]
fn a_signal_during_the_write_leaves_all_or_nothing_and_no_copies() {
    let project = unpatched(&[CURRENT, ("namespace.tf", NAMESPACE)]);
    let names: Vec<_> = (0..200).map(|n| format!("r{n}.tf")).collect();
    for (n, name) in names.iter().enumerate() {
        project.write(name, RELEASE.replace("web", &format!("r{n}")));
    }
    let has_copies = || {
        let mut entries = std::fs::read_dir(project.path()).unwrap();
        entries.any(|entry| {
            entry
                .unwrap()
                .file_name()
                .to_string_lossy()
                .starts_with(".graph-audit-")
        })
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_graph-audit"));
    command
        .args(["fix", "--write"])
        .current_dir(project.path())
        .stderr(std::process::Stdio::null());
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if has_copies() {
            Command::new("sh")
                .args(["-c", &format!("kill -TERM {}", child.id())])
                .status()
                .unwrap();
            child.wait().unwrap();
        }
    }
    let changed = names
        .iter()
        .filter(|name| project.read(name).contains("kubernetes_namespace"))
        .count();
    assert!(
        [0, names.len()].contains(&changed) && !has_copies(),
        "{changed} files were changed"
    );
}
