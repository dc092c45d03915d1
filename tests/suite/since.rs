//! `--since GIT_REF`.

use std::fs;
use std::process::Command;

use crate::blocks::{NAMESPACE, NONE, WAITS, call, config_map, finding, hazard, moved, notices};
use crate::support::Project;

const SINCE: &[&str] = &["--since", "main"];

fn git(project: &Project, arguments: &str) {
    let mut git = Command::new("git");
    git.current_dir(project.path()).args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    git.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    let output = git.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn commit(project: &Project) {
    git(project, "add --all");
    git(project, "commit --allow-empty --message step");
}

/// The files are committed on `main`, and the branch `change` is checked out.
fn branched(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    git(&project, "init --initial-branch main");
    commit(&project);
    git(&project, "switch --create change");
    project
}

fn first_cause(project: &Project) -> String {
    project.json(SINCE)["findings"][0]["cause"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn only_new_findings_are_reported_and_a_removed_edge_is_named() {
    let project = branched(&[("infra/main.tf", &(hazard(&["old"]) + &config_map("web", WAITS)))]);
    assert_eq!(project.run(SINCE).status, 0);
    project.write("infra/main.tf", hazard(&["web", "old"]));
    assert_eq!(project.findings(SINCE), [finding("web")]);
    assert_eq!(project.json(SINCE)["summary"]["since"]["findings"], 1);
    let cause = "This change removed the `depends_on` from `kubernetes_config_map.web` to `kubernetes_namespace.apps`. \
                 It was at infra/main.tf:14.";
    assert_eq!(first_cause(&project), cause);
    assert!(project.run_in("infra", b"", SINCE).stdout.contains("main.tf:14"));
}

#[test]
fn the_cause_is_the_hop_that_broke() {
    let rest = format!("{NAMESPACE}{}", config_map("web", "data = local.tie"));
    let project = branched(&[("main.tf", &rest), ("locals.tf", "locals {\n  tie = kubernetes_namespace.apps.id\n}\n")]);
    project.write("locals.tf", "locals {\n  tie = {}\n}\n");
    assert!(first_cause(&project).contains("the reference from `local.tie` to `kubernetes_namespace.apps`"));
}

#[test]
fn a_version_bump_is_named() {
    let main = |version| {
        format!(
            "module \"gke\" {{\n  source = \"terraform-google-modules/kubernetes-engine/google\"\n  version = \"{version}\"\n  \
             name = \"main\"\n  remove_default_node_pool = true\n}}\n\
             provider \"helm\" {{\n  kubernetes = {{ host = module.gke.endpoint }}\n}}\n\
             resource \"helm_release\" \"web\" {{\n  name = \"web\"\n  chart = \"acme/web\"\n}}\n"
        )
    };
    let project = branched(&[("main.tf", &main("43.0.0"))]);
    project.write("main.tf", main("44.0.0"));
    assert_eq!(first_cause(&project), "This change moved `module.gke` from version 43.0.0 to 44.0.0.");
}

#[test]
fn moved_blocks_and_renamed_directories_make_nothing_new() {
    let project = branched(&[("a/main.tf", &config_map("first", "")), ("a/namespace.tf", NAMESPACE)]);
    git(&project, "mv a b");
    project.write(
        "b/main.tf",
        config_map("second", "") + &moved("kubernetes_config_map.first", "kubernetes_config_map.second"),
    );
    assert_eq!(project.findings(SINCE), NONE);
}

#[test]
fn renamed_twins_are_each_compared_with_their_own_past() {
    let main = switched_by_variable();
    let project =
        branched(&[("a/dev/main.tf", &main), ("a/dev/terraform.tfvars", "copies = 1\n"), ("a/prod/main.tf", &main)]);
    git(&project, "mv a b");
    assert_eq!(project.findings(SINCE), NONE);
}

#[test]
fn a_copied_root_is_new() {
    let project = branched(&[("a/main.tf", &hazard(&["web"]))]);
    project.write("b/main.tf", hazard(&["web"]));
    assert_eq!(project.findings(SINCE), [finding("web")]);
}

#[test]
fn what_the_base_branch_mended_later_is_not_blamed_on_the_change() {
    let project = branched(&[("main.tf", &hazard(&["web"]))]);
    git(&project, "switch main");
    project.write("main.tf", hazard(&[]));
    commit(&project);
    git(&project, "switch change");
    assert_eq!(project.findings(SINCE), NONE);
}

fn switched_by_variable() -> String {
    hazard(&[])
        + &config_map("web", "count = var.copies")
        + "provider \"kubernetes\" {}\nvariable \"copies\" {\n  default = 0\n}\n"
}

#[test]
fn untracked_variables_hold_for_both_sides() {
    for ignored in ["", "*.tfvars"] {
        let project = branched(&[("main.tf", &switched_by_variable()), (".gitignore", ignored)]);
        project.write("terraform.tfvars", "copies = 1\n");
        assert_eq!((project.findings(&[]), project.findings(SINCE)), (vec![finding("web")], vec![]));
    }
}

#[test]
fn a_tracked_var_file_is_read_as_it_was() {
    let project = branched(&[("main.tf", &switched_by_variable()), ("prod.tfvars", "copies = 0\n")]);
    project.write("prod.tfvars", "copies = 1\n");
    assert_eq!(project.findings(&["--since", "main", "--var-file", "prod.tfvars"]), [finding("web")]);
}

#[test]
fn downloaded_modules_hold_for_both_sides_until_their_version_changes() {
    let main = |version| format!("module \"m\" {{\n  source = \"acme/m/k8s\"\n  version = \"{version}\"\n}}\n");
    let project = branched(&[("main.tf", &main("1.0.0")), (".gitignore", ".terraform/\n")]);
    let download = |version| {
        let record =
            format!(r#"{{"Key":"m","Source":"acme/m/k8s","Version":"{version}","Dir":".terraform/modules/m"}}"#);
        project.write(".terraform/modules/modules.json", format!(r#"{{"Modules":[{record}]}}"#));
        project.write(".terraform/modules/m/main.tf", hazard(&["web"]));
        project.write("main.tf", main(version));
    };
    download("1.0.0");
    assert_eq!((project.findings(&[]).len(), project.findings(SINCE).len()), (1, 0));
    download("2.0.0");
    assert_eq!(first_cause(&project), "This change moved `module.m` from version 1.0.0 to 2.0.0.");
}

#[cfg(unix)]
#[test]
fn links_and_submodules_are_read_as_they_were() {
    let module = branched(&[("main.tf", &config_map("web", ""))]);
    let project = branched(&[("common/namespace.txt", NAMESPACE), ("main.tf", &call("m", "./vendor"))]);
    std::os::unix::fs::symlink("common/namespace.txt", project.path().join("namespace.tf")).unwrap();
    git(&project, &format!("-c protocol.file.allow=always submodule add {} vendor", module.path().display()));
    commit(&project);
    assert_eq!((project.findings(&[]).len(), project.findings(&["--since", "HEAD"]).len()), (1, 0));
}

#[test]
fn a_generated_plan_is_compared_with_the_old_source() {
    let example = Project::copy_of("examples/terraform/provider-access");
    for (base, new_findings) in [("hazard", 0), ("fixed", 1)] {
        let (main, providers) = (example.read("hazard/main.tf"), example.read(&format!("{base}/providers.tf")));
        let project = branched(&[("main.tf", &main), ("providers.tf", &providers), (".gitignore", "plan.json")]);
        for file in ["providers.tf", "plan.json"] {
            project.write(file, example.read(&format!("hazard/{file}")));
        }
        assert_eq!(project.findings(&["plan.json", "--since", "main"]).len(), new_findings, "{base}");
    }
}

#[test]
fn a_plan_without_source_is_all_new_and_says_so() {
    let project = branched(&[]);
    project.write("plan.json", Project::copy_of("examples/terraform/provider-access/hazard").read("plan.json"));
    let report = project.json(&["plan.json", "--since", "main"]);
    assert_eq!(report["summary"]["findings"]["error"], 1);
    assert!(notices(&report).iter().any(|notice| notice.contains("nothing to compare")));
}

#[test]
fn a_base_that_cannot_be_read_is_a_notice() {
    let project = branched(&[("main.tf", "resource {{{")]);
    project.write("main.tf", hazard(&["web"]));
    assert_eq!(project.run(SINCE).status, 1);
    assert!(notices(&project.json(SINCE))[0].starts_with("main.tf:0: it could not be read at `main`"));
}

#[test]
fn no_filter_or_monitor_runs_and_the_index_is_left_alone() {
    let project = branched(&[("main.tf", &hazard(&["old"])), (".gitattributes", "*.tf filter=mark\n")]);
    let marking = "[core]\nfsmonitor = touch ran\n[filter \"mark\"]\nsmudge = touch ran\nclean = touch ran\n";
    project.write(".git/config", project.read(".git/config") + marking);
    project.write("main.tf", hazard(&["old", "web"]));
    let index = || fs::read(project.path().join(".git/index")).unwrap();
    let before = index();
    assert_eq!(project.findings(SINCE), [finding("web")]);
    assert!(index() == before && !project.path().join("ran").exists());
}

#[test]
fn a_bad_ref_or_clone_is_refused_with_what_to_do() {
    let project = branched(&[("main.tf", &hazard(&["web"]))]);
    project.run(&["--since", "mian"]).assert_refused(&["unknown git ref `mian`", "fetched"]);
    project.run(&["--since=--all"]).assert_refused(&["unknown git ref `--all`"]);
    commit(&project);
    git(&project, "clone --depth 1 --no-local . shallow");
    project.run_in("shallow", b"", &["--since", "HEAD~1"]).assert_refused(&["shallow clone", "fetch-depth: 0"]);
    Project::new(&[("main.tf", NAMESPACE)]).run(SINCE).assert_refused(&["needs a git repository"]);
}
