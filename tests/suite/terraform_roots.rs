//! Whole repositories: which directories are roots, where values come from, and the limits on
//! hostile input.

use crate::support::Project;

const NAMESPACE: &str =
    "resource \"kubernetes_namespace\" \"n\" {\n  metadata { name = \"apps\" }\n}\n";
const HAZARD: &str = "error namespace kubernetes_config_map.c -> kubernetes_namespace.n";

/// A root with a hazard if `namespace` comes out as "apps".
fn root(namespace: &str, rest: &str) -> String {
    let metadata = format!("metadata {{\n    name = \"c\"\n    namespace = {namespace}\n  }}");
    let provider = "provider \"kubernetes\" { config_path = \"config\" }";
    format!(
        "{provider}\n{NAMESPACE}resource \"kubernetes_config_map\" \"c\" {{\n  {metadata}\n}}\n{rest}\n"
    )
}

fn roots_with_findings(project: &Project) -> Vec<String> {
    let report = project.json(&[]);
    let mut roots: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["root"].to_string())
        .collect();
    roots.sort();
    roots
        .into_iter()
        .map(|root| root.replace('"', ""))
        .collect()
}

/// The exit status, and everything that was printed.
fn audit(project: &Project, arguments: &[&str]) -> (i32, String) {
    let outcome = project.run(&[arguments, &["--format", "json"]].concat());
    (outcome.status, outcome.stdout + &outcome.stderr)
}

fn call(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{ source = \"{source}\" }}\n")
}

#[test]
fn roots_are_the_directories_that_no_other_calls() {
    let hazard = root("\"apps\"", "");
    let project = Project::new(&[
        (".gitignore", "build/\n"),
        ("envs/prod/main.tf", &call("m", "../../modules/shared")),
        ("modules/shared/main.tf", &hazard),
        ("modules/spare/main.tofu", &hazard),
        ("build/main.tf", &hazard),
        ("envs/prod/.terraform/modules/x/main.tf", &hazard),
        ("unit/.terragrunt-cache/x/main.tf", &hazard),
    ]);
    assert_eq!(
        roots_with_findings(&project),
        ["envs/prod", "modules/spare"]
    );
}

#[cfg(unix)]
#[test]
fn linked_files_are_read_only_inside_the_repository() {
    let project = Project::new(&[
        ("repo/.git/HEAD", ""),
        ("repo/shared.txt", &root("\"apps\"", "")),
        ("outside.txt", ""),
    ]);
    std::os::unix::fs::symlink("shared.txt", project.path().join("repo/main.tf")).unwrap();
    assert_eq!(project.findings(&["repo"]), [HAZARD]);
    std::os::unix::fs::symlink("../outside.txt", project.path().join("repo/more.tf")).unwrap();
    let (status, output) = audit(&project, &["repo"]);
    assert!(
        status == 2 && output.contains("outside the repository"),
        "{output}"
    );
}

#[test]
fn a_module_outside_is_refused_only_where_there_is_a_repository() {
    let project = Project::new(&[
        ("repo/main.tf", &call("m", "../other")),
        ("other/main.tf", &root("\"apps\"", "")),
    ]);
    assert_eq!(project.findings(&["repo"]).len(), 1);
    project.write("repo/.git/HEAD", "");
    let (status, output) = audit(&project, &["repo"]);
    assert!(
        status == 2 && output.contains("module.m is not read: it lies outside the repository"),
        "{output}"
    );
}

#[test]
fn terragrunt_units_in_json_get_the_command_to_run() {
    let (status, output) = audit(
        &Project::new(&[("live/app/terragrunt.hcl.json", "{}")]),
        &[],
    );
    assert!(
        status == 2 && output.contains("terragrunt show -json"),
        "{output}"
    );
}

#[test]
fn later_sources_of_variables_win() {
    let project = Project::new(&[(
        "main.tf",
        &root("var.n", "variable \"n\" { default = \"apps\" }"),
    )]);
    assert_eq!(project.findings(&[]), [HAZARD]);
    project.write("terraform.tfvars", "n = \"other\"");
    assert_eq!(project.findings(&[]), [""; 0]);
    project.write("a.auto.tfvars.json", r#"{"n": "apps"}"#);
    assert_eq!(project.findings(&[]), [HAZARD]);
    project.write("prod.tfvars", "n = \"other\"");
    assert_eq!(project.findings(&["--var-file", "prod.tfvars"]), [""; 0]);
    assert_eq!(
        project.findings(&["--var-file", "prod.tfvars", "--var", "n=apps"]),
        [HAZARD]
    );
}

#[test]
fn an_encrypted_variable_file_gives_a_gap_and_unknown_values() {
    for content in [
        "\0GITCRYPT\0abc",
        r#"{"data": "ENC[AES256_GCM,data:abc]", "sops": {}}"#,
    ] {
        let main = root("var.n", "variable \"n\" { default = \"apps\" }");
        let (status, output) = audit(
            &Project::new(&[("main.tf", &main), ("terraform.tfvars", content)]),
            &[],
        );
        assert!(
            status == 0 && output.contains("This file is encrypted"),
            "{output}"
        );
    }
}

#[test]
fn a_sensitive_value_is_compared_but_not_shown() {
    let variable = "variable \"n\" {\n  sensitive = true\n}";
    let project = Project::new(&[(
        "main.tf",
        &root("var.n", variable).replace("\"apps\"", "var.n"),
    )]);
    let (status, output) = audit(&project, &["--var", "n=classified"]);
    assert!(status == 1 && !output.contains("classified"), "{output}");
}

#[test]
fn recursive_modules_are_refused() {
    let project = Project::new(&[
        ("a/main.tf", &call("b", "../b")),
        ("b/main.tf", &call("a", "../a")),
    ]);
    let (status, output) = audit(&project, &[]);
    assert!(
        status == 2 && output.contains("it calls itself"),
        "{output}"
    );
}

#[test]
fn modules_nested_too_deeply_are_refused() {
    let project = Project::new(&[]);
    (0..70).for_each(|level| {
        project.write(
            format!("m{level}/main.tf"),
            call("m", &format!("../m{}", level + 1)),
        )
    });
    let (status, output) = audit(&project, &["m0"]);
    assert!(
        status == 2 && output.contains("nested more than 64 deep"),
        "{output}"
    );
}

#[test]
fn cyclic_locals_are_a_finding() {
    let findings = Project::new(&[(
        "main.tf",
        &root("local.a", "locals {\n a = local.b\n b = local.a\n}"),
    )])
    .findings(&[]);
    assert!(
        matches!(findings.as_slice(), [only] if only.starts_with("error cycle local.")),
        "{findings:?}"
    );
}

/// Locals from `l0`, which is `first`, to `l{length}`. In `step`, `@` is the one before.
fn chain(length: usize, first: &str, step: &str) -> Project {
    let locals: String = (0..length)
        .map(|at| {
            format!(
                "l{} = {}\n",
                at + 1,
                step.replace('@', &format!("local.l{at}"))
            )
        })
        .collect();
    Project::new(&[(
        "main.tf",
        &root(
            &format!("local.l{length}"),
            &format!("locals {{\nl0 = {first}\n{locals}}}"),
        ),
    )])
}

#[test]
fn a_long_chain_of_locals_keeps_its_value() {
    assert_eq!(chain(5_000, "\"apps\"", "@").findings(&[]), [HAZARD]);
}

#[test]
fn a_value_that_doubles_becomes_unknown_with_a_notice() {
    for step in ["\"${@}${@}\"", "[@, @]"] {
        let (status, output) = audit(&chain(40, "\"apps\"", step), &[]);
        assert!(
            status == 0 && output.contains("a value is larger than"),
            "{output}"
        );
    }
}

#[test]
fn a_template_that_includes_itself_ends_with_a_notice() {
    let project = Project::new(&[
        ("main.tf", &root("templatefile(\"t\", {})", "")),
        ("t", "${templatefile(\"t\", {})}"),
    ]);
    let (status, output) = audit(&project, &[]);
    assert!(
        status == 0 && output.contains("nested more than"),
        "{output}"
    );
}

#[test]
fn too_many_instances_become_one_with_a_notice() {
    let main = root("\"apps\"", "").replace("\"c\" {", "\"c\" {\n  count = 1000000000");
    let (_, output) = audit(&Project::new(&[("main.tf", &main)]), &[]);
    assert!(
        output.contains("more than 10000 instances") && output.contains("kubernetes_config_map.c"),
        "{output}"
    );
}
