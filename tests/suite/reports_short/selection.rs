//! `--rule`, `--format concise`, and the flags that `graph-audit.toml` can set.

use super::ONE_EDIT;
use crate::support::Project;

const NAMESPACE: &str =
    "error namespace kubectl_manifest.pagerduty -> kubernetes_namespace_v1.monitoring";
const WRITE: [&str; 2] = ["--write-baseline", "known.json"];

fn project() -> Project {
    Project::new(&[("main.tf", ONE_EDIT)])
}

/// The root and rule of each entry.
fn entries(project: &Project) -> Vec<String> {
    let file: serde_json::Value = serde_json::from_str(&project.read("known.json")).unwrap();
    let entries = file["findings"].as_array().unwrap().iter();
    entries
        .map(|entry| format!("{} {}", entry["root"], entry["rule"]).replace('"', ""))
        .collect()
}

#[test]
fn concise_has_one_line_for_each_finding_and_nothing_else() {
    let run = project().run(&["--format", "concise"]);
    let starts: Vec<_> = run
        .stdout
        .lines()
        .map(|line| line.split_once(" kubectl_manifest.pagerduty ").unwrap().0)
        .collect();
    let expected = ["error[crd]", "error[namespace]", "warning[finalizer]"];
    assert_eq!(starts, expected.map(|it| format!("main.tf:16:1: {it}")));
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("2 errors and 1 warning"));
}

#[test]
fn concise_says_what_was_not_read() {
    let project = Project::new(&[
        ("a/main.tf", "module \"m\" {\n  source = \"a/b/c\"\n}\n"),
        ("b/main.tf", "resource \"x\" {{"),
    ]);
    let run = project.run(&["--format", "concise"]);
    assert_eq!(run.status, 2);
    for start in ["a/main.tf:1:1: note[gap] ", "b/main.tf:1:1: error[unread] "] {
        let mut lines = run.stdout.lines();
        assert!(lines.any(|it| it.starts_with(start)), "{}", run.stdout);
    }
}

#[test]
fn a_rule_selects_the_findings_and_the_exit_status() {
    let project = project();
    assert_eq!(project.findings(&["--rule", "namespace"]), [NAMESPACE]);
    let two = ["--rule", "namespace", "--rule", "crd"];
    assert_eq!(project.findings(&two).len(), 2);
    let run = project.run(&["--rule", "finalizer"]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains("Only these rules: `finalizer`."));
    project
        .run(&["--rule", "namespaces"])
        .assert_refused(&["unknown rule", "did you mean `namespace`?"]);
}

#[test]
fn fix_repairs_only_the_rule_and_its_notes() {
    let project = project();
    project.write("graph-audit.toml", "[rules]\nnamespace = \"note\"\n");
    let shown = project.run(&["--rule", "namespace"]).stdout;
    assert!(shown.starts_with("note[namespace]"), "{shown}");
    let run = project.run(&["fix", "--write", "--rule", "namespace"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    let left = project.json(&[]);
    let left = left["findings"].as_array().unwrap().iter();
    let rules: Vec<_> = left.map(|finding| &finding["rule"]).collect();
    assert_eq!(rules, ["crd", "finalizer"]);
}

#[test]
fn a_rule_does_not_make_what_is_known_of_others_look_stale() {
    let comment = "# graph-audit: ignore[crd] Applied by hand.\nresource \"kubectl_manifest\"";
    let source = ONE_EDIT.replace("resource \"kubectl_manifest\"", comment);
    let project = Project::new(&[("main.tf", &source)]);
    project.run(&WRITE);
    let report = project.json(&["--baseline", "known.json", "--rule", "namespace"]);
    assert_eq!(report["notices"], serde_json::json!([]));
    assert_eq!(report["summary"]["baselined"], 1);
}

#[test]
fn the_file_sets_fail_on_and_the_flag_wins() {
    let project = project();
    project.write("graph-audit.toml", "fail-on = \"never\"\n");
    assert_eq!(project.run(&[]).status, 0);
    assert_eq!(project.run(&["fix"]).status, 0);
    assert_eq!(project.run(&["--fail-on", "error"]).status, 1);
    let notes = "fail-on = \"note\"\n[rules]\ncrd = \"note\"\nnamespace = \"off\"\n";
    project.write("graph-audit.toml", format!("{notes}finalizer = \"off\"\n"));
    let run = project.run(&[]);
    assert_eq!(run.status, 1);
    assert!(run.stdout.starts_with("note[crd]"), "{}", run.stdout);
    project.write("graph-audit.toml", "fail-on = \"warnings\"\n");
    let words = ["graph-audit.toml:1", "did you mean `warning`?"];
    project.run(&[]).assert_refused(&words);
}

#[test]
fn the_file_names_a_baseline_for_every_directory() {
    let project = Project::new(&[
        (".git/HEAD", ""),
        ("infra/main.tf", ONE_EDIT),
        ("graph-audit.toml", "baseline = \"known.json\"\n"),
    ]);
    let missing = ["write it with `graph-audit --write-baseline known.json`"];
    project.run(&[]).assert_refused(&missing);
    assert_eq!(project.run(&["graph", "infra"]).status, 0);
    assert_eq!(project.run(&WRITE).status, 0);
    assert_eq!(project.run(&[]).status, 0);
    assert_eq!(project.run_in("infra", b"", &[]).status, 0);
    assert_eq!(project.run(&["fix"]).stdout, "");
    assert_eq!(project.run(&["--no-baseline"]).status, 1);
    project
        .run(&["--report", "json=known.json"])
        .assert_refused(&["would overwrite"]);
    project.write("graph-audit.toml", "baseline = \"../known.json\"\n");
    project.run(&[]).assert_refused(&["within the repository"]);
}

#[test]
fn writing_a_baseline_keeps_the_entries_of_other_roots_and_rules() {
    let project = Project::new(&[("a/main.tf", ONE_EDIT), ("b/main.tf", ONE_EDIT)]);
    project.run(&WRITE);
    for file in ["a/main.tf", "b/main.tf"] {
        project.write(file, "resource \"terraform_data\" \"clean\" {}\n");
    }
    project.run(&[&WRITE[..], &["a"]].concat());
    assert_eq!(entries(&project), ["b crd", "b finalizer", "b namespace"]);
    project.run(&[&WRITE[..], &["--rule", "crd"]].concat());
    assert_eq!(entries(&project), ["b finalizer", "b namespace"]);
    std::fs::remove_dir_all(project.path().join("b")).unwrap();
    project.run(&WRITE);
    assert_eq!(entries(&project), [""; 0]);
}

#[test]
fn a_conflict_in_the_baseline_loses_no_other_root() {
    let project = Project::new(&[("a/main.tf", ONE_EDIT), ("b/main.tf", ONE_EDIT)]);
    project.run(&WRITE);
    let whole = project.read("known.json");
    let [of_a, of_b] = ["\"a\"", "\"b\""].map(|root| {
        let lines = whole.lines().filter(|line| line.contains(root));
        Vec::from_iter(lines.map(|line| line.trim_end_matches(','))).join(",\n")
    });
    // A formatter may have spread an entry over several lines.
    let of_b = of_b.replace(",\"", ",\n\"");
    let conflict = format!("<<<<<<< HEAD\n{of_a}\n||||||| base\n=======\n{of_b}\n>>>>>>> main");
    project.write(
        "known.json",
        format!("{{\"version\": 1, \"findings\": [\n{conflict}\n]}}"),
    );
    project.run(&[&WRITE[..], &["a"]].concat());
    assert_eq!(project.read("known.json"), whole);
}

#[test]
fn a_baseline_that_cannot_be_read_whole_is_not_replaced() {
    let project = Project::new(&[("a/main.tf", ONE_EDIT), ("b/main.tf", ONE_EDIT)]);
    project.run(&WRITE);
    let whole = project.read("known.json");
    for (damaged, cause) in [
        (whole.replace(": 1,", ": 2,"), "format version 2"),
        (whole.replace("\"b\",", "\"b\""), "its JSON is broken"),
        (whole.replace("\"b\",", "7,"), "it is not a baseline"),
    ] {
        project.write("known.json", &damaged);
        let outcome = project.run(&[&WRITE[..], &["a"]].concat());
        outcome.assert_refused(&[cause]);
        assert_eq!(project.read("known.json"), damaged);
    }
}
