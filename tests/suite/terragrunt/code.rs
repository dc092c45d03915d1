//! The Terraform code of a unit: its source, its own files and what it generates.

use super::{PROVIDER, RESOURCES, VARIABLE, column, failing, gaps, repository, unit, unit_in};
use crate::since::git;

fn generate(path: &str, settings: &str, contents: &str) -> String {
    format!(
        "generate \"{path}\" {{\n  path = \"{path}\"\n  {settings}\n  contents = <<EOF\n{contents}\nEOF\n}}\n"
    )
}

fn remote(source: &str, inputs: &str) -> String {
    format!("terraform {{\n  source = \"{source}\"\n}}\ninputs = {{ {inputs} }}\n")
}

#[test]
fn own_files_are_laid_over_the_module() {
    let reads_file = RESOURCES.replace("var.namespace", "file(\"${path.module}/name\")");
    let project = repository(&[
        ("modules/app/name", "default"),
        ("replaces/terragrunt.hcl", &unit("")),
        (
            "replaces/variables.tf",
            &VARIABLE.replace("\"default\"", "\"shop\""),
        ),
        ("reads/terragrunt.hcl", &unit("")),
        ("reads/main.tf", &reads_file),
        ("reads/name", "shop"),
        ("alone/terragrunt.hcl", "inputs = { namespace = \"shop\" }"),
        ("alone/main.tf", &[PROVIDER, RESOURCES, VARIABLE].concat()),
    ]);
    assert_eq!(failing(&project, &[]), ["alone", "reads", "replaces"]);
    assert_eq!(project.json(&[])["summary"]["complete"], true);
}

#[test]
fn generated_files_replace_others_as_their_block_says() {
    let variable = VARIABLE.replace("\"default\"", "\"${lower(\"SHOP\")}\"");
    let with = |settings| unit(&generate("variables.tf", settings, &variable));
    let project = repository(&[
        (
            "overwrites/terragrunt.hcl",
            &with("if_exists = \"overwrite\""),
        ),
        ("skips/terragrunt.hcl", &with("if_exists = \"skip\"")),
        ("disabled/terragrunt.hcl", &with("disable = true")),
        (
            "values/terragrunt.hcl",
            &unit(&generate("a.auto.tfvars", "", "namespace = \"shop\"")),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["overwrites", "values"]);
}

#[test]
fn a_generated_provider_tells_clusters_apart_even_with_unknown_parts() {
    let module = RESOURCES.replace("\"web\" {", "\"web\" {\n  provider = kubernetes.second");
    let with_second = |host: &str| {
        let block =
            |alias, host| format!("provider \"kubernetes\" {{\n  {alias}\n  host = {host}\n}}\n");
        let first = block("", "${jsonencode(get_env(\"HOST\"))}");
        let blocks = first + &block("alias = \"second\"", host);
        unit_in("\"shop\"", &generate("provider.tf", "", &blocks))
    };
    let project = repository(&[
        ("modules/app/main.tf", &module),
        (
            "one/terragrunt.hcl",
            &with_second("${jsonencode(get_env(\"HOST\"))}"),
        ),
        (
            "two/terragrunt.hcl",
            &with_second("\"https://${get_env(\"OTHER\")}\""),
        ),
    ]);
    assert_eq!(failing(&project, &[]), ["one"]);
    assert_eq!(gaps(&project), [""; 0]);
}

#[test]
fn a_finding_in_generated_text_points_at_its_line_and_gets_no_patch() {
    let text = generate(
        "main.tf",
        "",
        &[RESOURCES, PROVIDER]
            .concat()
            .replace("var.namespace", "\"shop\""),
    );
    let project = repository(&[("a/terragrunt.hcl", &text)]);
    let finding = &project.json(&["a"])["findings"][0];
    assert_eq!(finding["location"]["path"], "a/terragrunt.hcl");
    assert_eq!(finding["location"]["line"], 9);
    project.run(&["fix", "a", "--write"]);
    assert_eq!(project.read("a/terragrunt.hcl"), text);
}

#[test]
fn a_generated_file_that_is_not_known_is_a_gap() {
    let block = generate("more.tf", "", "${run_cmd(\"make\")}");
    let project = repository(&[("a/terragrunt.hcl", &unit(&block))]);
    assert_eq!(
        gaps(&project),
        ["the generated more.tf in a/terragrunt.hcl"]
    );
}

#[test]
fn a_copied_file_is_audited_only_where_it_is_copied_to() {
    let block = "generate \"a\" {\n  path = \"main.tf\"\n  contents = file(\"../parts/a.tf\")\n}";
    let project = repository(&[
        ("parts/a.tf", &format!("{RESOURCES}\n")),
        ("a/terragrunt.hcl", &unit_in("\"shop\"", block)),
    ]);
    let report = project.json(&[]);
    assert_eq!(report["findings"][0]["location"]["path"], "parts/a.tf");
    assert_eq!(report["summary"]["roots"], 1);
}

#[test]
fn variable_files_and_arguments_override_inputs() {
    let passing = |setting: &str| {
        let commands = "commands = get_terraform_commands_that_need_vars()";
        let block = format!("extra_arguments \"a\" {{\n  {commands}\n  {setting}\n}}\n  source");
        unit_in("\"other\"", "").replace("source", &block)
    };
    let project = repository(&[
        ("shop.tfvars", "namespace = \"shop\"\n"),
        ("automatic/terragrunt.hcl", &passing("")),
        ("automatic/terraform.tfvars", "namespace = \"shop\"\n"),
        (
            "flag/terragrunt.hcl",
            &passing("arguments = [\"-var\", \"namespace=shop\"]"),
        ),
        (
            "file/terragrunt.hcl",
            &passing("arguments = [\"-var-file=${get_repo_root()}/shop.tfvars\"]"),
        ),
        (
            "optional/terragrunt.hcl",
            &passing("optional_var_files = [\"../shop.tfvars\", \"gone\"]"),
        ),
        (
            "missing/terragrunt.hcl",
            &passing("required_var_files = [\"gone.tfvars\"]"),
        ),
    ]);
    assert_eq!(
        failing(&project, &[]),
        ["automatic", "file", "flag", "optional"]
    );
    assert_eq!(gaps(&project), ["missing/gone.tfvars"]);
    assert_eq!(failing(&project, &["--var", "namespace=other"]), [""; 0]);
}

#[test]
fn a_remote_source_is_a_gap_without_its_credentials() {
    let source = "git::https://ci:hunter2@example.com/acme/modules.git//app?ref=v1";
    let project = repository(&[("a/terragrunt.hcl", &remote(source, "namespace = \"shop\""))]);
    assert_eq!(
        column(&project, &[], "gaps", "source"),
        ["git::https://example.com/acme/modules.git//app?ref=v1"]
    );
    let text = project.run(&[]).stdout;
    assert!(
        text.contains("terragrunt init") && !text.contains("hunter2"),
        "{text}"
    );
}

#[test]
fn a_download_is_read_while_it_has_the_version_that_the_unit_names() {
    let at = |version: &str| {
        let source = format!("git::https://example.com/acme/modules.git//app?ref={version}");
        remote(&source, "namespace = \"shop\"")
    };
    let text = [PROVIDER, RESOURCES, VARIABLE].concat();
    let project = repository(&[
        ("a/terragrunt.hcl", &at("release/1")),
        (
            "a/.terragrunt-cache/x/y/.terragrunt-source-version",
            "ZB9G5llI1VTweqj4JFxeLXZ7_l0",
        ),
        ("a/.terragrunt-cache/x/y/app/main.tf", &text),
    ]);
    assert_eq!(
        (failing(&project, &[]), gaps(&project)),
        (vec!["a".to_owned()], vec![])
    );
    project.run(&["fix", "--write"]);
    assert_eq!(project.read("a/.terragrunt-cache/x/y/app/main.tf"), text);
    project.write("a/terragrunt.hcl", at("release/2"));
    assert_eq!((failing(&project, &[]).len(), gaps(&project).len()), (0, 1));
}

#[test]
fn a_known_module_is_judged_with_the_inputs_and_without_a_download() {
    let source = "tfr:///terraform-aws-modules/s3-bucket/aws?version=4.1.0";
    let own = "resource \"aws_s3_bucket_versioning\" \"a\" {\n  bucket = \"logs\"\n}\n";
    for (bucket, expected) in [("logs", 1), ("other", 0)] {
        let project = repository(&[
            (
                "a/terragrunt.hcl",
                &remote(source, &format!("bucket = \"{bucket}\", version = 1")),
            ),
            ("a/own.tf", own),
        ]);
        assert_eq!(project.findings(&["a"]).len(), expected, "{bucket}");
    }
}

#[test]
fn the_checkout_stands_in_for_a_source_at_its_own_address() {
    let source = "git::https://example.com/acme/infra.git//modules/app?ref=main";
    let project = repository(&[("a/terragrunt.hcl", &remote(source, "namespace = \"shop\""))]);
    std::fs::remove_dir_all(project.path().join(".git")).unwrap();
    git(&project, "init");
    git(&project, "remote add origin git@example.com:acme/infra.git");
    assert_eq!(
        (failing(&project, &[]), gaps(&project)),
        (vec!["a".to_owned()], vec![])
    );
}

#[test]
fn a_chart_is_found_in_the_unit_or_in_the_module_whichever_names_it() {
    let release = |name: &str| {
        format!(
            "resource \"helm_release\" \"{name}\" {{\n  name = \"{name}\"\n  chart = \"./{name}\"\n}}\n"
        )
    };
    let chart = "apiVersion: v2\nname: a\nversion: 1.0.0\n";
    let project = repository(&[
        ("modules/app/release.tf", &release("units")),
        ("modules/app/modules/Chart.yaml", chart),
        ("a/terragrunt.hcl", &unit("")),
        ("a/own.tf", &release("modules")),
        ("a/units/Chart.yaml", chart),
    ]);
    let outcome = project.run(&["--strict"]);
    assert_eq!(outcome.status, 0, "{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn no_format_quotes_a_value_beside_a_generated_block() {
    let secret = "resource \"kubernetes_secret\" \"a\" {\n  data = { a = \"hunter2\" }\n  \
        metadata { namespace = \"shop\" }\n}";
    let text = unit(&format!(
        "inputs = {{ password = \"hunter2\" }}\n{}",
        generate("a.tf", "", secret)
    ));
    let project = repository(&[("a/terragrunt.hcl", &text)]);
    for format in ["text", "json", "markdown", "html", "sarif"] {
        let outcome = project.run(&["--format", format]);
        assert_eq!(outcome.status, 1, "{format}");
        assert!(!outcome.stdout.contains("hunter2"), "{}", outcome.stdout);
    }
}

#[test]
fn a_copy_in_the_cache_is_plain_terraform() {
    let copy = "a/.terragrunt-cache/x/y";
    let project = repository(&[]);
    project.write(
        format!("{copy}/terragrunt.hcl"),
        "terraform {\n  source = \"../modules/app\"\n}\n",
    );
    project.write(
        format!("{copy}/main.tf"),
        [PROVIDER, RESOURCES, VARIABLE].concat(),
    );
    assert_eq!(project.run(&[copy, "--var", "namespace=shop"]).status, 1);
}

#[test]
fn the_known_blocks_of_a_generated_file_are_read_beside_its_gap() {
    let variable = VARIABLE.replace("\"default\"", "\"shop\"");
    let text = format!("%{{ if get_env(\"A\") == \"a\" }}\nlocals {{}}\n%{{ endif }}\n{variable}");
    let project = repository(&[(
        "a/terragrunt.hcl",
        &unit(&generate("variables.tf", "", &text)),
    )]);
    assert_eq!(failing(&project, &[]), ["a"]);
    assert_eq!(
        gaps(&project),
        ["the generated variables.tf in a/terragrunt.hcl"]
    );
}

#[test]
fn of_an_undecided_source_the_local_choice_is_audited() {
    let source = "${get_env(\"A\") == \"a\" ? \"example.com/a.git//app\" : \"../modules//app\"}";
    let project = repository(&[("a/terragrunt.hcl", &remote(source, "namespace = \"shop\""))]);
    assert_eq!(failing(&project, &[]), ["a"]);
    assert_eq!(gaps(&project), ["the `source` in a/terragrunt.hcl"]);
}

#[test]
fn a_unit_that_runs_its_own_files_keeps_its_environments() {
    let project = repository(&[
        ("a/terragrunt.hcl", "inputs = { namespace = \"other\" }"),
        ("a/main.tf", &[PROVIDER, RESOURCES, VARIABLE].concat()),
        ("a/prod.tfvars", "namespace = \"shop\"\n"),
    ]);
    let report = project.json(&["a"]);
    assert_eq!(report["findings"][0]["environments"][0], "a/prod.tfvars");
}

#[test]
fn the_modules_that_a_source_calls_are_taken_from_the_cache() {
    let call = "module \"m\" {\n  source = \"acme/app/kubernetes\"\n  namespace = \"shop\"\n}\n";
    let project = repository(&[
        ("modules/app/main.tf", call),
        ("a/terragrunt.hcl", &unit("")),
    ]);
    assert_eq!(gaps(&project), ["module.m"]);
    let downloads = "a/.terragrunt-cache/x/y/app/.terraform/modules";
    let list = r#"{"Modules": [{"Key": "m", "Source": "acme/app/kubernetes", "Dir": ".terraform/modules/m"}]}"#;
    project.write(format!("{downloads}/modules.json"), list);
    project.write(
        format!("{downloads}/m/main.tf"),
        [RESOURCES, VARIABLE].concat(),
    );
    assert_eq!(failing(&project, &[]), ["a"]);
}
