//! The units of a `terragrunt.stack.hcl`, which are audited without being generated.

use super::{errors, failing, gaps, repository, unit, unit_in};

fn block(kind: &str, path: &str, source: &str, rest: &str) -> String {
    format!("{kind} \"{path}\" {{\n  source = \"{source}\"\n  path = \"{path}\"\n  {rest}\n}}\n")
}

fn app(path: &str, rest: &str) -> String {
    block("unit", path, "../units/app", rest)
}

#[test]
fn each_unit_gets_its_values_and_a_stale_copy_is_passed_over() {
    let stack =
        app("a", "values = { name = \"shop\" }") + &app("b", "values = { name = \"other\" }");
    let project = repository(&[
        ("units/app/terragrunt.hcl", &unit_in("values.name", "")),
        ("live/terragrunt.stack.hcl", &stack),
        (
            "live/.terragrunt-stack/b/terragrunt.hcl",
            &unit_in("\"shop\"", ""),
        ),
    ]);
    let unit = "live/.terragrunt-stack/a";
    for path in [".", "live/terragrunt.stack.hcl", unit] {
        assert_eq!(failing(&project, &[path]), [unit], "{path}");
    }
    let summary = &project.json(&[])["summary"];
    assert!(
        summary["roots"] == 2 && summary["complete"] == true,
        "{summary}"
    );
    assert_eq!(project.run(&["graph", unit]).status, 0);
}

#[test]
fn an_autoinclude_adds_dependencies_and_inputs() {
    let added = "autoinclude {\n  dependency \"a\" {\n  config_path = unit.a.path\n}\n\
        inputs = { namespace = \"${dependency.a.outputs.start}${local.end}\" }\n}";
    let stack = app("a", "") + &app("b", added) + "locals {\n  end = \"op\"\n}\n";
    let project = repository(&[
        (
            "modules/app/outputs.tf",
            "output \"start\" { value = \"sh\" }\n",
        ),
        ("units/app/terragrunt.hcl", &unit_in("\"other\"", "")),
        ("live/terragrunt.stack.hcl", &stack),
    ]);
    assert_eq!(failing(&project, &[]), ["live/.terragrunt-stack/b"]);
    assert_eq!(gaps(&project), [""; 0]);
}

#[test]
fn a_remote_unit_is_a_gap_until_it_is_generated() {
    let remote = block(
        "unit",
        "a",
        "git::https://example.com/acme/units.git//a",
        "",
    );
    let follower = unit("dependencies {\n  paths = [\"../a\"]\n}");
    let project = repository(&[
        ("units/app/terragrunt.hcl", &follower),
        ("live/terragrunt.stack.hcl", &(remote + &app("b", ""))),
    ]);
    assert_eq!(gaps(&project), ["live/.terragrunt-stack/a"]);
    assert_eq!(project.run(&[]).status, 0);
    project.write(
        "live/.terragrunt-stack/a/terragrunt.hcl",
        unit_in("\"shop\"", ""),
    );
    assert_eq!(failing(&project, &[]), ["live/.terragrunt-stack/a"]);
}

#[test]
fn a_unit_that_waits_for_a_stack_elsewhere_is_a_gap_and_no_error() {
    let include = "include {\n  path = find_in_parent_folders(\"root.hcl\")\n}";
    let project = repository(&[("units/app/terragrunt.hcl", &unit_in("values.name", include))]);
    assert_eq!(gaps(&project), ["units/app"]);
    assert_eq!(project.run(&[]).status, 0);
}

#[test]
fn a_stack_that_holds_itself_is_refused() {
    let project = repository(&[("live/terragrunt.stack.hcl", &block("stack", "a", ".", ""))]);
    assert_eq!(
        errors(&project),
        ["live/terragrunt.stack.hcl:1: this stack holds itself, or has the path of another"]
    );
}
