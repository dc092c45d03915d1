//! The command line's contract: exit statuses, what goes to which stream, and the small commands.

use std::process::{Command, Stdio};

use crate::blocks::{NAMESPACE, NONE, WAITS, call, config_map, finding, hazard};
use crate::support::Project;

fn with_hazard() -> Project {
    Project::new(&[("main.tf", &hazard(&["web"]))])
}

fn command(project: &Project) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graph-audit"));
    command.current_dir(project.path()).env_remove("NO_COLOR");
    command
}

#[test]
fn findings_give_status_1_in_every_format() {
    let project = with_hazard();
    for format in [
        "text", "json", "markdown", "html", "patch", "sarif", "github", "gitlab",
    ] {
        let outcome = project.run(&["--format", format]);
        assert_eq!(
            (outcome.status, outcome.stderr.as_str()),
            (1, ""),
            "{format}"
        );
        assert!(
            outcome.stdout.contains("kubernetes_namespace.apps"),
            "{format}"
        );
    }
}

#[test]
fn fail_on_sets_the_level_that_fails() {
    let project = with_hazard();
    let statuses = || {
        ["error", "warning", "note", "never"].map(|level| project.run(&["--fail-on", level]).status)
    };
    assert_eq!(statuses(), [1, 1, 1, 0]);
    project.write("graph-audit.toml", "rules.namespace = 'warning'");
    assert_eq!(statuses(), [0, 1, 1, 0]);
    project.write("graph-audit.toml", "rules.namespace = 'note'");
    assert_eq!(statuses(), [0, 0, 1, 0]);
    assert!(
        project
            .run(&["--fail-on", "note"])
            .stdout
            .contains("kubernetes_config_map.web")
    );
}

#[test]
fn strict_fails_on_undetermined_pairs() {
    let module = "module \"base\" {\n  source = \"acme/base/k8s\"\n  name = kubernetes_namespace.apps.id\n}\n";
    let project = Project::new(&[(
        "main.tf",
        &format!(
            "{NAMESPACE}{module}{}",
            config_map("web", "data = module.base.x")
        ),
    )]);
    assert_eq!(
        [project.run(&[]).status, project.run(&["--strict"]).status],
        [0, 1]
    );
}

#[test]
fn an_unread_file_gives_status_2_and_the_rest_is_reported() {
    let project = Project::new(&[
        ("good/main.tf", &hazard(&["web"])),
        ("bad/main.tf", "locals {\n  a = = 1\n}\n"),
    ]);
    assert_eq!(project.findings(&[]), [finding("web")]);
    let outcome = project.run(&["--format", "sarif", "--fail-on", "never"]);
    assert_eq!(outcome.status, 2);
    assert!(
        outcome.stderr.starts_with("error: bad/main.tf:2: "),
        "{}",
        outcome.stderr
    );
    project.run(&["bad"]).assert_refused(&["bad/main.tf:2: "]);
}

#[test]
fn bad_usage_is_refused_with_what_to_do() {
    let project = with_hazard();
    project
        .run(&["missing.json"])
        .assert_refused(&["missing.json", "help:"]);
    project
        .run(&["explian", "crd"])
        .assert_refused(&["did you mean `graph-audit explain`?"]);
    project
        .run(&["--notes", "fix"])
        .assert_refused(&["the command comes before any flag"]);
    project
        .run(&["--var-file", "none.tfvars"])
        .assert_refused(&["none.tfvars: cannot read"]);
    project
        .run(&["--kubeconfig", "none.yaml"])
        .assert_refused(&["none.yaml"]);
    project
        .run(&["--templates", "none"])
        .assert_refused(&["names no directory"]);
    project
        .run(&["--report", "pdf=a.pdf"])
        .assert_refused(&["the formats are text, concise, json"]);
    Project::new(&[]).run(&[]).assert_refused(&["help:"]);
}

#[test]
fn messages_hold_no_control_character_and_no_value() {
    let project = with_hazard();
    project
        .run(&["a\u{1b}[2Jb.json"])
        .assert_refused(&["a\\u{1b}[2Jb.json"]);
    let outcome = project.run(&["--var", "hunter2"]);
    outcome.assert_refused(&["NAME=VALUE"]);
    assert!(!outcome.stderr.contains("hunter2"));
}

#[test]
fn a_path_named_twice_is_audited_once() {
    let project = Project::new(&[("a/main.tf", &hazard(&["web"]))]);
    assert_eq!(project.findings(&["a", "./a/", "."]), [finding("web")]);
    assert_eq!(
        project
            .pipe(hazard(&["web"]).as_bytes(), &["-", "-"])
            .status,
        1
    );
}

#[test]
fn the_later_of_var_and_var_file_wins() {
    let main = hazard(&["web"]).replace("namespace = \"apps\"", "namespace = var.space")
        + "variable \"space\" {}\n";
    let project = Project::new(&[("main.tf", &main), ("other.vars", "space = \"other\"\n")]);
    assert_eq!(
        project.findings(&["--var-file", "other.vars", "--var", "space=apps"]),
        [finding("web")]
    );
    assert_eq!(
        project.findings(&["--var", "space=apps", "--var-file", "other.vars"]),
        NONE
    );
}

#[test]
fn one_run_writes_several_reports() {
    let project = with_hazard();
    project.write("out/a.json", "old");
    let outcome = project.run(&["--report", "json=out/a.json", "--report", "text=out/a.txt"]);
    assert_eq!(project.read("out/a.txt"), outcome.stdout);
    assert_eq!(
        project.read("out/a.json"),
        project.run(&["--format", "json"]).stdout
    );
    assert_eq!(project.path().join("out").read_dir().unwrap().count(), 2);
}

#[test]
fn a_report_that_cannot_be_written_stops_the_run_first() {
    let project = with_hazard();
    project
        .run(&["--report", "json=a.json", "--report", "html=none/a.html"])
        .assert_refused(&["none/a.html"]);
    project
        .run(&["--report", "json=a.json", "--report", "html=./a.json"])
        .assert_refused(&["two outputs"]);
    project
        .run(&["main.tf", "--report", "json=main.tf"])
        .assert_refused(&["would overwrite"]);
    project
        .run(&["--report", "json=."])
        .assert_refused(&["is a directory"]);
    assert_eq!(project.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_report_replaces_a_link_and_leaves_its_target_alone() {
    let project = with_hazard();
    project.write("notes.txt", "mine");
    std::os::unix::fs::symlink("notes.txt", project.path().join("a.json")).unwrap();
    project.run(&["--report", "json=a.json"]);
    assert_eq!(project.read("notes.txt"), "mine");
    assert!(project.read("a.json").starts_with('{'));
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_files() {
    let project = with_hazard();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&project)
        .args(["--report", "json=a.json"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
    assert!(project.read("a.json").contains("namespace"));
}

#[test]
fn no_color_wins_over_forced_colour() {
    let project = with_hazard();
    let is_coloured = |command: &mut Command| {
        command
            .env("CLICOLOR_FORCE", "1")
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(is_coloured(&mut command(&project)));
    assert!(!is_coloured(command(&project).env("NO_COLOR", "1")));
}

#[test]
fn output_is_the_same_with_any_number_of_threads() {
    let project = Project::new(&[("shared/main.tf", &hazard(&["a", "b"]))]);
    for root in 0..12 {
        project.write(format!("root{root}/main.tf"), call("shared", "../shared"));
    }
    let run = |threads| {
        command(&project)
            .args(["--format", "json"])
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
    };
    assert_eq!(run("1"), run("8"));
}

#[test]
fn fix_prints_the_patch_and_changes_nothing() {
    let project = with_hazard();
    let outcome = project.run(&["fix"]);
    assert_eq!(
        (outcome.status, &outcome.stdout),
        (1, &project.run(&["--format", "patch"]).stdout)
    );
    assert!(
        outcome.stderr.contains("before any change that removes"),
        "{}",
        outcome.stderr
    );
    assert_eq!(project.read("main.tf"), hazard(&["web"]));
}

#[test]
fn fix_write_says_what_it_changed_and_passes() {
    let project = with_hazard();
    let outcome = project.run(&["fix", "--write"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
    assert!(
        outcome
            .stderr
            .starts_with("Changed main.tf\nRepaired 1 pair."),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        project.run(&["fix", "--write"]).stderr,
        "Nothing to change.\n"
    );
}

#[test]
fn fix_write_fails_while_advice_remains() {
    let plan = Project::copy_of("examples/terraform/provider-access/hazard").read("plan.json");
    let outcome = Project::new(&[("plan.json", &plan)]).run(&["fix", "plan.json", "--write"]);
    assert_eq!(outcome.status, 1);
    assert!(
        outcome.stderr.contains("to repair by hand"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn why_takes_keys_and_unique_ends_and_its_status_tells_the_answer() {
    let inner = format!(
        "{NAMESPACE}{}{}",
        config_map("web", WAITS),
        config_map("loose", "")
    );
    let project = Project::new(&[("main.tf", &call("a", "./m")), ("m/main.tf", &inner)]);
    let status = |dependent| project.run(&["why", dependent, "apps"]).status;
    assert_eq!(
        [
            "module.a[\"x\"].kubernetes_config_map.web[0]",
            "web",
            "loose"
        ]
        .map(status),
        [0, 0, 1]
    );
    project
        .run(&["why", "lose", "apps"])
        .assert_refused(&["did you mean `module.a.kubernetes_config_map.loose`?"]);
    project.write("second.tf", call("b", "./m"));
    project
        .run(&["why", "web", "apps"])
        .assert_refused(&["`web` stands for 2 blocks", "module.b."]);
}

#[test]
fn explain_takes_a_rule_an_error_or_a_piped_log() {
    let project = Project::new(&[]);
    let page = project.run(&["explain", "tiller-rbac"]).stdout;
    assert!(page.contains("Tiller"));
    assert!(
        project
            .run(&["explain", "configmaps", "is", "forbidden"])
            .stdout
            .contains("tiller-rbac  ")
    );
    assert!(
        project
            .pipe(
                b"Error: \x1b[1mconfigmaps\x1b[0m is forbidden\n",
                &["explain", "-"]
            )
            .stdout
            .contains("tiller-rbac")
    );
    project
        .run(&["explain", "tiler-rbac"])
        .assert_refused(&["did you mean `tiller-rbac`?"]);
    project
        .run(&["explain", "the printer is on fire"])
        .assert_refused(&["no rule is known"]);
}

#[test]
fn the_tool_describes_itself() {
    let project = Project::new(&[]);
    assert!(
        project
            .run(&["rules"])
            .stdout
            .lines()
            .any(|line| line.split_whitespace().take(2).eq(["crd", "error"]))
    );
    assert!(
        project
            .run(&["completions", "bash"])
            .stdout
            .contains("--write-baseline")
    );
    assert!(project.run(&["man"]).stdout.contains(".TH graph-audit 1"));
    project.run(&["man", "pages"]);
    assert!(project.read("pages/graph-audit-fix.1").contains("unsafe"));
}

#[test]
fn every_flag_is_in_the_manual() {
    let (project, manual) = (Project::new(&[]), include_str!("../../docs/cli.md"));
    for command in [
        &["-h"][..],
        &["fix", "-h"],
        &["graph", "-h"],
        &["why", "-h"],
    ] {
        let help = project.run(command).stdout;
        let flags = help
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .filter(|word| word.starts_with("--"));
        assert_eq!(
            flags
                .filter(|flag| !manual.contains(flag))
                .collect::<Vec<_>>(),
            NONE
        );
    }
}

#[test]
fn a_report_never_replaces_source() {
    let project = Project::copy_of("examples/terraform/tiller/hazard");
    let before = project.read("main.tf");
    assert_eq!(project.run(&["--report", "markdown=main.tf"]).status, 2);
    assert_eq!(project.read("main.tf"), before);
}
