//! Which directories are units, and what their files say.

use super::{
    PROVIDER, RESOURCES, VARIABLE, column, errors, failing, gaps, repository, unit, unit_in,
};
use crate::support::Project;

const INCLUDE: &str = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n";

#[test]
fn a_module_is_audited_through_its_units_and_its_fault_is_shown_once() {
    let project = repository(&[
        (
            "modules/app/backend.tf",
            "terraform {\n  backend \"s3\" {}\n}\n",
        ),
        ("live/a/terragrunt.hcl", &unit_in("\"shop\"", "")),
        ("live/b/terragrunt.hcl", &unit_in("\"shop\"", "")),
        ("modules/app/.boilerplate/terragrunt.hcl", "{{ .name }}"),
        ("live/c/terragrunt.hcl", &unit_in("\"other\"", "")),
        (
            "live/a/.terragrunt-cache/x/y/terragrunt.hcl",
            &unit_in("\"shop\"", ""),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["live/a", "live/b"]);
    let summary = &project.json(&[])["summary"];
    assert_eq!(summary["roots"], 3);
    assert_eq!(summary["groups"]["error"], 1);
    assert_eq!(summary["complete"], true);
}

#[test]
fn a_module_with_a_state_of_its_own_stays_a_root() {
    let backend = "terraform {\n  backend \"local\" { path = \"state\" }\n}\n";
    let project = repository(&[
        ("modules/app/backend.tf", backend),
        ("live/a/terragrunt.hcl", &unit("")),
    ]);
    assert_eq!(project.json(&[])["summary"]["roots"], 2);
}

#[test]
fn an_included_terragrunt_file_is_no_unit_and_keeps_its_skip_to_itself() {
    let project = repository(&[
        ("live/terragrunt.hcl", &unit_in("\"shop\"", "skip = true")),
        (
            "live/a/terragrunt.hcl",
            "include {\n  path = find_in_parent_folders()\n}\n",
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["live/a"]);
    assert_eq!(project.json(&[])["summary"]["roots"], 1);
}

#[test]
fn a_unit_that_no_run_applies_is_left_out_and_named() {
    let exclude = |condition: &str, action: &str| {
        let block = format!("exclude {{\n  if = {condition}\n  actions = [\"{action}\"]\n}}");
        unit_in("\"shop\"", &block)
    };
    let project = repository(&[
        (
            "skipped/terragrunt.hcl",
            &unit_in("\"shop\"", "skip = true"),
        ),
        ("excluded/terragrunt.hcl", &exclude("true", "all")),
        ("kept/terragrunt.hcl", &exclude("true", "destroy")),
        (
            "unsure/terragrunt.hcl",
            &exclude("get_env(\"A\") == \"a\"", "all"),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["kept", "unsure"]);
    assert_eq!(
        column(&project, &[], "notices", "path"),
        ["excluded/terragrunt.hcl", "skipped/terragrunt.hcl"]
    );
}

#[test]
fn one_unit_is_audited_by_its_directory_or_its_file_even_outside_git() {
    let project = Project::new(&[
        (
            "modules/app/main.tf",
            &[PROVIDER, RESOURCES, VARIABLE].concat(),
        ),
        ("root.hcl", "inputs = yamldecode(file(\"values.yaml\"))\n"),
        ("values.yaml", "namespace: shop\n"),
        (
            "live/a/terragrunt.hcl",
            &format!("{INCLUDE}terraform {{\n  source = \"../../modules/app\"\n}}\n"),
        ),
    ]);
    assert_eq!(failing(&project, &["live/a"]), ["live/a"]);
    assert_eq!(failing(&project, &["live/a/terragrunt.hcl"]), ["live/a"]);
    assert_eq!(project.run_in("live/a", b"", &[]).status, 1);
}

#[test]
fn what_the_environment_a_command_or_a_cloud_decides_is_unknown_and_nothing_runs() {
    for (value, is_known) in [
        ("get_env(\"PATH\", \"shop\")", true),
        ("get_env(\"NAMESPACE\")", false),
        ("try(get_env(\"NAMESPACE\"), \"shop\")", false),
        ("run_cmd(\"sh\", \"-c\", \"touch ran; echo shop\")", false),
        ("yamldecode(sops_decrypt_file(\"a.yaml\")).namespace", false),
        ("get_aws_account_id()", false),
    ] {
        let project = repository(&[
            ("a/terragrunt.hcl", &unit_in(value, "")),
            ("a/a.yaml", "namespace: shop\n"),
        ]);
        assert_eq!(
            failing(&project, &[]).len(),
            usize::from(is_known),
            "{value}"
        );
        assert_eq!(gaps(&project), [""; 0], "{value}");
        assert!(!project.path().join("a/ran").exists());
    }
}

#[test]
fn one_unknown_is_one_name() {
    let module = RESOURCES.replace("name = \"shop\"", "name = var.own");
    let inputs = |own: &str| {
        unit(&format!(
            "inputs = {{ namespace = get_env(\"A\"), own = get_env(\"{own}\") }}"
        ))
    };
    let project = repository(&[
        (
            "modules/app/main.tf",
            &format!("{module}variable \"own\" {{}}\n"),
        ),
        ("same/terragrunt.hcl", &inputs("A")),
        ("other/terragrunt.hcl", &inputs("B")),
    ]);
    assert_eq!(failing(&project, &[]), ["same"]);
}

#[test]
fn inputs_that_are_not_known_may_replace_any_default() {
    let project = repository(&[
        (
            "modules/app/variables.tf",
            &VARIABLE.replace("\"default\"", "\"shop\""),
        ),
        (
            "plain/terragrunt.hcl",
            &unit("inputs = { namespace = null }"),
        ),
        (
            "secret/terragrunt.hcl",
            &unit("inputs = yamldecode(sops_decrypt_file(\"a\"))"),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["plain"]);
}

#[test]
fn an_expression_that_fails_leaves_a_gap() {
    let locals = "locals {\n  a = local.b\n  b = local.a\n}";
    let project = repository(&[("a/terragrunt.hcl", &unit_in("\"shop\"", locals))]);
    assert_eq!(gaps(&project).len(), 1);
    project.write(
        "a/terragrunt.hcl",
        unit("inputs = read_terragrunt_config(\"private.hcl\").inputs"),
    );
    assert_eq!(gaps(&project), ["`inputs` in a/terragrunt.hcl"]);
    project.write(
        "a/terragrunt.hcl",
        unit("inputs = read_terragrunt_config(get_env(\"A\")).inputs"),
    );
    assert_eq!(
        gaps(&project),
        ["the path for `read_terragrunt_config` in a/terragrunt.hcl"]
    );
}

#[test]
fn mistakes_are_told_with_their_file_and_line() {
    let include = |path: &str| format!("\ninclude {{\n  path = \"{path}\"\n}}\n");
    let read = |path: &str| format!("locals {{\n  a = read_terragrunt_config(\"{path}\")\n}}\n");
    for (own, root, expected) in [
        (
            include("../root.hcl"),
            include("a/terragrunt.hcl"),
            "root.hcl:2: this include makes a loop: it leads back to a/terragrunt.hcl",
        ),
        (
            include("terragrunt.hcl"),
            String::new(),
            "a/terragrunt.hcl:2: this include makes a loop: it leads back to a/terragrunt.hcl",
        ),
        (
            include("../root.hcl"),
            include("other.hcl"),
            "root.hcl:2: this file is included, and Terragrunt allows it no include of its own",
        ),
        (
            include("../gone.hcl"),
            String::new(),
            "a/terragrunt.hcl:2: the included file gone.hcl is missing",
        ),
        (
            INCLUDE.replace("root.hcl", "gone.hcl"),
            String::new(),
            "a/terragrunt.hcl:1: the file to include is not found",
        ),
        (
            read("../root.hcl"),
            read("a"),
            "root.hcl:2: it reads a/terragrunt.hcl, which leads back here",
        ),
        (
            "terraform {\n  source = \"../gone\"\n}\n".to_owned(),
            String::new(),
            "a/terragrunt.hcl:2: the source gone is missing",
        ),
        (
            "terraform {\n  source = \"../modules\"\n}\n".to_owned(),
            String::new(),
            "a/terragrunt.hcl:2: the source modules holds no Terraform files",
        ),
    ] {
        let project = repository(&[("a/terragrunt.hcl", &own), ("root.hcl", &root)]);
        assert_eq!(errors(&project), [expected]);
    }
    let project = repository(&[("a/terragrunt.hcl", "\ninputs = {\n")]);
    assert!(errors(&project)[0].starts_with("a/terragrunt.hcl:"));
}

#[test]
fn files_that_lead_back_to_themselves_end() {
    let project = repository(&[
        (
            "a/terragrunt.hcl",
            &unit_in(
                "values.a",
                "locals {\n  b = read_tfvars_file(\"b.tfvars\")\n}",
            ),
        ),
        (
            "a/terragrunt.values.hcl",
            "a = read_terragrunt_config(\"c.hcl\").locals.c\n",
        ),
        ("a/c.hcl", "locals {\n  c = values.a\n}\n"),
        ("a/b.tfvars", "b = read_tfvars_file(\"b.tfvars\")\n"),
    ]);
    assert_eq!(project.run(&["--strict"]).status, 1);

    // Each level uses all the depth that a template may have.
    let level = "locals {\n  a = templatefile(\"t\", { left = 300, next = NEXT })\n}\n";
    let again = "templatefile(\"t\", { left = left - 1, next = next })";
    let last = "read_terragrunt_config(\"${next}.hcl\").locals.a";
    project.write("a/t", format!("${{left > 0 ? {again} : {last}}}"));
    project.write("a/terragrunt.hcl", unit(&level.replace("NEXT", "0")));
    for number in 0..20 {
        let text = level.replace("NEXT", &(number + 1).to_string());
        project.write(format!("a/{number}.hcl"), text);
    }
    assert!(errors(&project)[0].contains("nested more than 8 deep"));
}
