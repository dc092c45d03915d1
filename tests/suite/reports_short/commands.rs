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
fn the_value_of_a_variable_is_left_out_unless_it_is_a_switch() {
    let source = format!("variable \"password\" {{}}\nvariable \"on\" {{}}\n{ONE_EDIT}");
    let project = Project::new(&[("main.tf", &source)]);
    for format in ["text", "markdown", "html"] {
        let flags = [
            "--var=password=hunter2",
            "--var=on=true",
            "--format",
            format,
        ];
        let report = project.run(&flags).stdout;
        assert!(!report.contains("hunter2"));
        assert!(report.contains("graph-audit fix --var password=… --var on=true"));
        assert!(report.contains("Fill in each"));
    }
}

#[test]
fn a_download_is_suggested_in_the_root_that_needs_it() {
    let project = Project::new(&[("infra/main.tf", "module \"m\" {\n  source = \"a/b/c\"\n}\n")]);
    assert!(project.run(&[]).stdout.contains("Do so in `infra`."));
    assert!(!project.run_in("infra", b"", &[]).stdout.contains("Do so"));
}
