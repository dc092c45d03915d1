//! The commands that reports suggest work as they are printed.

use super::ONE_EDIT;
use crate::support::Project;

/// The arguments of the suggested command that starts with `start`.
fn suggested(report: &str, start: &str) -> Vec<String> {
    let command = report.split('`').find(|code| code.starts_with(start));
    let words = shlex::split(command.unwrap_or_else(|| panic!("{report}")));
    words.unwrap().split_off(1)
}

fn run(project: &Project, arguments: &[String]) -> crate::support::Outcome {
    project.run(&Vec::from_iter(arguments.iter().map(String::as_str)))
}

#[test]
fn fix_is_suggested_with_the_paths_and_flags_of_the_run() {
    let source = ONE_EDIT.replace("namespace = \"monitoring\"", "namespace = var.namespace");
    let source = format!("variable \"namespace\" {{ default = \"other\" }}\n{source}");
    for format in ["text", "markdown"] {
        let project = Project::new(&[
            ("-my infra/main.tf", &source),
            ("other/main.tf", ONE_EDIT),
            ("it's.vars", "namespace = \"monitoring\"\n"),
        ]);
        let flags = ["--var-file=it's.vars", "--rule=namespace", "--no-config"];
        let audit = [&flags[..], &["--format", format, "--", "-my infra"]].concat();
        let report = project.run(&audit).stdout;
        let patch = run(&project, &suggested(&report, "graph-audit fix")).stdout;
        assert!(patch.contains("kubernetes_namespace_v1.monitoring"));
        assert!(!patch.contains("+  depends_on = [\n"), "{patch}");
        run(&project, &suggested(&report, "graph-audit fix --write"));
        assert_eq!(project.run(&audit).status, 0);
        assert_eq!(project.read("other/main.tf"), ONE_EDIT);
    }
}

#[test]
fn a_value_that_may_be_a_secret_is_taken_from_the_shell() {
    let declared = ["db_password", "on", "region", "data-dog", "hook", "db"];
    let declared = declared
        .map(|name| format!("variable \"{name}\" {{}}\n"))
        .concat();
    let source = format!("{declared}variable \"motto\" {{ sensitive = true }}\n{ONE_EDIT}");
    let uses = "resource \"aws_db_instance\" \"it\" {\n  region = var.region\n  password = var.db\n}\n\
        locals {\n  a_name = var.db_password\n  b_name = var.motto\n  c_name = var.hook\n  d_name = var.data-dog\n}\n";
    let project = Project::new(&[("main.tf", &source), ("uses.tf", uses)]);
    let hidden = [
        ("db", "opensesame"),
        ("db_password", "swordfish"),
        ("motto", "excelsior"),
        ("data-dog", "9f86d081884c7d65"),
        ("hook", "https://ci:tango@example.com"),
    ];
    let values = hidden
        .iter()
        .chain(&[("on", "true"), ("region", "eu-west-1")]);
    let flags = Vec::from_iter(values.map(|(name, value)| format!("--var={name}={value}")));
    for format in ["text", "markdown", "html"] {
        let report = run(
            &project,
            &[&flags[..], &[format!("--format={format}")]].concat(),
        )
        .stdout;
        assert!(hidden.iter().all(|(_, value)| !report.contains(value)));
        assert!(report.contains("${TF_VAR_data_dog:?}"), "{report}");
        assert!(report.contains("--var on=true --var region=eu-west-1"));
    }
}

#[cfg(unix)]
#[test]
fn a_command_with_variables_works_in_a_shell() {
    let source = ONE_EDIT.replace("namespace = \"monitoring\"", "namespace = var.home");
    let source = format!("variable \"home\" {{}}\nvariable \"token\" {{}}\n{source}");
    let project = Project::new(&[("main.tf", &source)]);
    let audit = ["--var=home=monitoring", "--var=token=a b"];
    let report = project.run(&audit).stdout;
    assert!(report.contains("Set `TF_VAR_token` first"), "{report}");
    let mut commands = report.split('`');
    let command = commands.find(|it| it.starts_with("graph-audit fix --write"));
    let script = command.unwrap().replacen("graph-audit", "\"$0\"", 1);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_graph-audit")]);
    shell.current_dir(project.path()).env_remove("TF_VAR_token");

    assert!(!shell.output().unwrap().status.success());
    assert_eq!(project.read("main.tf"), source);
    shell.env("TF_VAR_token", "a b");
    assert!(shell.output().unwrap().status.success());
    assert_eq!(project.run(&audit).status, 0);
}

#[test]
fn a_baseline_is_written_by_an_audit_of_the_same_paths() {
    let project = Project::new(&[("my infra/main.tf", ONE_EDIT), ("other/main.tf", ONE_EDIT)]);
    let fix = [
        "fix",
        "my infra",
        "--baseline=known.json",
        "--prefer=depends-on",
    ];
    let refusal = project.run(&fix).stderr;
    assert_eq!(run(&project, &suggested(&refusal, "graph-audit")).status, 0);
    assert!(!project.read("known.json").contains("other"));
    assert_eq!(project.run(&fix).status, 0);
}

#[test]
fn a_download_is_suggested_in_the_root_that_needs_it() {
    let project = Project::new(&[("infra/main.tf", "module \"m\" {\n  source = \"a/b/c\"\n}\n")]);
    assert!(project.run(&[]).stdout.contains("Do so in `infra`."));
    assert!(!project.run_in("infra", b"", &[]).stdout.contains("Do so"));
}
