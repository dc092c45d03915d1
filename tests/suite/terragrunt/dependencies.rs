//! The outputs that units pass to each other, and mistakes in their order.

use super::{RESOURCES, errors, failing, gaps, repository, unit, unit_in};

const OUTPUTS: &str = r#"
variable "name" {}
resource "terraform_data" "a" {}
output "name" { value = var.name }
output "made" { value = terraform_data.a.id }
output "both" { value = { names = [var.name, terraform_data.a.id] } }
output "secret" {
  value     = "hunter2"
  sensitive = true
}
"#;

fn dependency(label: &str, path: &str, rest: &str) -> String {
    format!("dependency \"{label}\" {{\n  config_path = \"{path}\"\n  {rest}\n}}\n")
}

fn giver(name: &str, rest: &str) -> String {
    format!(
        "terraform {{\n  source = \"../modules/giver\"\n}}\n{rest}inputs = {{ name = {name} }}\n"
    )
}

#[test]
fn an_output_is_the_value_and_a_mock_never_is() {
    let mocks = "mock_outputs = { name = \"mock\", made = \"shop\", absent = \"shop\" }";
    for (value, setting, expected) in [
        ("dependency.a.outputs.name", "", 1),
        ("dependency.a.outputs.both.names[0]", "", 1),
        ("try(dependency.a.outputs.nowhere, \"shop\")", "", 1),
        ("dependency.a.outputs.made", "", 0),
        ("try(dependency.a.outputs.absent, \"shop\")", "", 0),
        ("dependency.a.outputs.made", "skip_outputs = true", 0),
        ("dependency.a.outputs.name", "enabled = false", 0),
    ] {
        let block = dependency("a", "../a", &format!("{mocks}\n{setting}"));
        let project = repository(&[
            ("modules/giver/main.tf", OUTPUTS),
            ("a/terragrunt.hcl", &giver("\"shop\"", "")),
            ("b/terragrunt.hcl", &unit_in(value, &block)),
        ]);
        assert_eq!(failing(&project, &[]).len(), expected, "{value}");
        assert_eq!(failing(&project, &["b"]).len(), expected, "{value}");
        assert_eq!(gaps(&project), [""; 0], "{value}");
    }
}

/// Whether a namespace and an object, named by these two values, are found to belong together.
fn are_one_name(first: &str, second: &str) -> (bool, String) {
    let module = RESOURCES.replace("name = \"shop\"", "name = var.own") + "variable \"own\" {}\n";
    let blocks = dependency("a", "../a", "") + &dependency("b", "../b", "");
    let inputs = format!("{blocks}inputs = {{ namespace = {first}, own = {second} }}");
    let project = repository(&[
        ("modules/giver/main.tf", OUTPUTS),
        ("modules/app/main.tf", &module),
        ("a/terragrunt.hcl", &giver("\"shop\"", "")),
        (
            "b/terragrunt.hcl",
            &giver("dependency.a.outputs.made", &dependency("a", "../a", "")),
        ),
        ("c/terragrunt.hcl", &unit(&inputs)),
    ]);
    (
        failing(&project, &[]) == ["c"],
        project.json(&[]).to_string(),
    )
}

#[test]
fn an_unknown_output_stays_itself_through_a_third_unit() {
    let (is_same, report) = are_one_name("dependency.a.outputs.made", "dependency.b.outputs.name");
    assert!(is_same && report.contains("${a.outputs.made}"), "{report}");
    assert!(!are_one_name("dependency.a.outputs.made", "dependency.b.outputs.made").0);
}

#[test]
fn a_sensitive_output_is_compared_and_never_shown() {
    let (is_same, report) =
        are_one_name("dependency.a.outputs.secret", "dependency.b.outputs.secret");
    assert!(is_same && !report.contains("hunter2"), "{report}");
}

#[test]
fn an_output_passes_along_a_long_chain() {
    let project = repository(&[
        ("modules/giver/main.tf", OUTPUTS),
        ("u0/terragrunt.hcl", &giver("\"shop\"", "")),
    ]);
    let earlier = |number: usize| dependency("a", &format!("../u{}", number - 1), "");
    let name = "dependency.a.outputs.name";
    for number in 1..1000 {
        project.write(
            format!("u{number}/terragrunt.hcl"),
            giver(name, &earlier(number)),
        );
    }
    project.write("last/terragrunt.hcl", unit_in(name, &earlier(1000)));
    assert_eq!(failing(&project, &["last"]), ["last"]);
}

#[test]
fn a_missing_dependency_is_an_error_and_an_unknown_one_a_gap() {
    let project = repository(&[("a/terragrunt.hcl", &unit(&dependency("b", "../b", "")))]);
    assert_eq!(
        errors(&project),
        ["a/terragrunt.hcl:5: the dependency b is missing"]
    );
    project.write(
        "a/terragrunt.hcl",
        unit(&dependency("b", "../b", "enabled = false")),
    );
    assert_eq!(project.run(&["--strict"]).status, 0);
    project.write(
        "a/terragrunt.hcl",
        unit(&dependency("b", "${get_env(\"B\")}", "")),
    );
    assert_eq!(
        gaps(&project),
        ["the path of a dependency in a/terragrunt.hcl"]
    );
}

#[test]
fn a_cycle_is_told_once_and_its_units_are_still_audited() {
    let after = |other: &str| unit_in("\"shop\"", &dependency("a", other, ""));
    let project = repository(&[
        ("a/terragrunt.hcl", &after("../b")),
        ("b/terragrunt.hcl", &after("../c")),
        (
            "c/terragrunt.hcl",
            &unit("dependencies {\n  paths = [\"../a\"]\n}"),
        ),
        ("d/terragrunt.hcl", &after("../a")),
    ]);
    assert_eq!(
        errors(&project),
        ["a/terragrunt.hcl:5: units depend on each other in a cycle: a -> b -> c -> a"]
    );
    assert_eq!(failing(&project, &[]), ["a", "b", "d"]);
}
