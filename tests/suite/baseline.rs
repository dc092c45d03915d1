//! `--write-baseline` and `--baseline`.

use crate::blocks::{NONE, call, finding, hazard, moved, notices};
use crate::support::Project;

/// Released versions wrote this, so it must stay readable as it is.
const VERSION_1: &str = include_str!("../fixtures/baseline/version-1.json");
const USE: &[&str] = &["--baseline", "known.json"];

fn recorded(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    let outcome = project.run(&["--write-baseline", "known.json"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    project
}

#[test]
fn the_file_is_sorted_with_one_finding_a_line() {
    let project = recorded(&[("infra/main.tf", &hazard(&["web", "api"]))]);
    assert_eq!(project.read("known.json"), VERSION_1.replace('\r', ""));
}

#[test]
fn version_1_hides_its_pairs_and_a_new_dependent_is_new() {
    let main = format!(
        "\n\n# Lines have moved.\n{}",
        hazard(&["job", "web", "api"])
    );
    let project = Project::new(&[("infra/renamed.tf", &main), ("known.json", VERSION_1)]);
    assert_eq!(project.findings(USE), [finding("job")]);
    assert_eq!(project.json(USE)["summary"]["baselined"], 2);
}

#[test]
fn it_works_from_any_directory_and_holds_for_its_own_root_only() {
    let project = recorded(&[("infra/main.tf", &hazard(&["web"]))]);
    project.write("other/main.tf", hazard(&["web"]));
    let status = |directory| {
        project
            .run_in(directory, b"", &["--baseline", "../known.json"])
            .status
    };
    assert_eq!(["infra", "other"].map(status), [0, 1]);
}

#[test]
fn it_follows_chains_of_moved_resources_and_modules() {
    let project = recorded(&[
        ("main.tf", &call("old", "./m")),
        ("m/main.tf", &hazard(&["first"])),
    ]);
    project.write(
        "main.tf",
        call("new", "./m")
            + &moved("module.old", "module.mid[0]")
            + &moved("module.mid[0]", "module.new"),
    );
    project.write("m/main.tf", hazard(&["second"]));
    assert_eq!(project.findings(USE).len(), 1);
    project.write(
        "m/moved.tf",
        moved(
            "kubernetes_config_map.first",
            "kubernetes_config_map.second",
        ),
    );
    assert_eq!(project.findings(USE), NONE);
    assert_eq!(notices(&project.json(USE)), NONE);
}

#[test]
fn stale_entries_are_reported_for_the_roots_that_were_audited_or_deleted() {
    let project = recorded(&[
        ("a/main.tf", &hazard(&["web"])),
        ("b/main.tf", &hazard(&["api"])),
    ]);
    project.write("a/main.tf", hazard(&[]));
    std::fs::remove_dir_all(project.path().join("b")).unwrap();
    let stale = |name, root| {
        format!(
            "known.json:0: stale entry: `namespace` no longer finds kubernetes_config_map.{name} -> kubernetes_namespace.apps in {root}"
        )
    };
    assert_eq!(
        notices(&project.json(&["a", "--baseline", "known.json"])),
        [stale("web", "a")]
    );
    assert_eq!(
        notices(&project.json(USE)),
        [stale("api", "b"), stale("web", "a")]
    );
}

#[test]
fn a_recorded_note_does_not_hide_the_error_that_it_becomes() {
    let project = recorded(&[
        ("main.tf", &hazard(&["web"])),
        ("graph-audit.toml", "rules.namespace = 'note'"),
    ]);
    assert_eq!(project.json(USE)["summary"]["baselined"], 1);
    assert_eq!(
        project.findings(&["--no-config", "--baseline", "known.json"]),
        [finding("web")]
    );
}

#[test]
fn a_recorded_warning_does_not_hide_the_error_that_it_becomes() {
    let project = recorded(&[
        ("main.tf", &hazard(&["web"])),
        ("graph-audit.toml", "rules.namespace = 'warning'"),
    ]);
    assert_eq!(project.findings(USE), NONE);
    assert_eq!(
        project.findings(&["--no-config", "--baseline", "known.json"]),
        [finding("web")]
    );
}

#[test]
fn an_entry_or_an_ignore_may_name_the_directory_of_a_plan_or_its_root() {
    let project = Project::new(&[(".git/HEAD", "")]);
    project.copy("examples/terraform/provider-access/hazard", "infra");
    project.write("artifacts/plan.json", project.read("infra/plan.json"));
    let plan = ["artifacts/plan.json", "--source", "infra"];
    project.run(&[&plan[..], &["--write-baseline", "known.json"]].concat());
    let written = project.read("known.json");
    assert!(written.contains(r#""root":"infra""#), "{written}");
    for (root, status) in [("infra", 0), ("artifacts", 0), ("other", 1)] {
        project.write("known.json", written.replace("infra", root));
        assert_eq!(project.run(&[&plan, USE].concat()).status, status, "{root}");
        project.write(
            "ignore.toml",
            format!("[[ignore]]\nrule = 'provider-access'\nroot = '{root}'\nreason = 'known'"),
        );
        assert_eq!(
            project
                .run(&[&plan[..], &["--config", "ignore.toml"]].concat())
                .status,
            status,
            "{root}"
        );
    }
}

#[test]
fn fix_leaves_known_findings_alone() {
    let project = recorded(&[("main.tf", &hazard(&["web"]))]);
    assert_eq!(project.run(&["fix", "--baseline", "known.json"]).stdout, "");
}

#[test]
fn unread_input_leaves_the_old_baseline_in_place() {
    let project = recorded(&[
        ("a/main.tf", &hazard(&["web"])),
        ("b/main.tf", &hazard(&["api"])),
    ]);
    let before = project.read("known.json");
    project.write("b/main.tf", "resource {{{");
    assert_eq!(project.run(&["--write-baseline", "known.json"]).status, 2);
    assert_eq!(project.read("known.json"), before);
}

#[test]
fn a_missing_broken_or_newer_file_is_refused() {
    let project = Project::new(&[("main.tf", &hazard(&["web"]))]);
    project
        .run(USE)
        .assert_refused(&["known.json: cannot read the baseline", "--write-baseline"]);
    project.write("known.json", "{\n<<<<<<< HEAD\n");
    project
        .run(USE)
        .assert_refused(&["known.json:2: ", "a merge conflict", "help: write it with"]);
    project.write("known.json", "{\n");
    project
        .run(USE)
        .assert_refused(&["JSON is broken", "mend or restore it"]);
    project.write("known.json", r#"{"version": 2, "pairs": {}}"#);
    project
        .run(USE)
        .assert_refused(&["format version 2", "upgrade graph-audit"]);
}
