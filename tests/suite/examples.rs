//! The Terraform examples do what their README says.

use crate::blocks::NONE;
use crate::support::{Project, lines};

const ACCESS: &str =
    "error provider-access helm_release.web -> kubernetes_cluster_role_binding_v1.deployer";

fn examples() -> Project {
    Project::copy_of("examples/terraform")
}

#[test]
fn each_hazard_is_found() {
    let tiller = |name| {
        format!("error tiller-rbac helm_release.{name} -> kubernetes_cluster_role_binding.tiller")
    };
    assert_eq!(
        examples().findings(&["tiller/hazard"]),
        ["cache", "database"].map(tiller)
    );
    assert_eq!(examples().findings(&["provider-access/hazard"]), [ACCESS]);
}

#[test]
fn the_plan_shows_the_hazard_with_its_source_and_alone() {
    let project = examples();
    assert_eq!(
        project.findings(&["provider-access/hazard/plan.json"]),
        [ACCESS]
    );
    let plan = project.read("provider-access/hazard/plan.json");
    let alone = project
        .pipe(plan.as_bytes(), &["-", "--format", "json"])
        .stdout;
    assert_eq!(
        lines(&serde_json::from_str::<serde_json::Value>(&alone).unwrap()["findings"]),
        [ACCESS]
    );
}

#[test]
fn each_repair_is_clean_at_every_level() {
    for path in [
        "tiller/fixed",
        "provider-access/fixed",
        "provider-access/fixed/plan.json",
    ] {
        let outcome = examples().run(&[path, "--fail-on", "note", "--strict"]);
        assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
    }
}

#[test]
fn fix_repairs_each_hazard() {
    let project = examples();
    assert_eq!(project.run(&["fix", "--write"]).status, 0);
    assert_eq!(project.findings(&[]), NONE);
    assert_eq!(
        project.read("tiller/hazard/main.tf"),
        project.read("tiller/fixed/main.tf")
    );
}

#[test]
fn the_readme_shows_what_its_examples_print() {
    let readme = include_str!("../../README.md");
    let blocks = readme.split("```text\n").skip(1);
    let samples: Vec<_> = blocks.map(|it| it.split("```").next().unwrap()).collect();
    let project = Project::new(&[]);
    project.copy("examples/terraform", "examples/terraform");
    let outputs = [
        project.run_in("examples/terraform/shop", b"", &["--format", "concise"]),
        project.run(&["examples/terraform/tiller/hazard"]),
    ];
    assert_eq!(samples.len(), outputs.len());
    for (sample, output) in samples.into_iter().zip(outputs) {
        let printed = output.stdout;
        let mut rest = printed.as_str();
        for part in sample.split("…\n") {
            let found = rest.split_once(part);
            rest = found.unwrap_or_else(|| panic!("no\n{part}in\n{printed}")).1;
        }
    }
}
