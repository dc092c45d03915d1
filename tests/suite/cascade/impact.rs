//! The `impact` command.

use serde_json::json;

use crate::blocks::{NAMESPACE, WAITS, call, config_map};
use crate::support::Project;

fn project() -> Project {
    let blocks = [
        NAMESPACE,
        &config_map("waits", WAITS),
        &config_map("races", ""),
        "resource \"x\" \"far\" {\n  id = kubernetes_config_map.waits.id\n}\n",
        "resource \"x\" \"apart\" {}\n",
    ];
    Project::new(&[("main.tf", &blocks.concat())])
}

#[test]
fn it_lists_what_waits_what_does_not_and_what_would_go() {
    let outcome = project().run(&["impact", "apps"]);
    let expected = "\
What rests on kubernetes_namespace.apps

Waits for it: 2
  kubernetes_config_map.waits  (main.tf:6)
  x.far  (main.tf:20)  through others

Needs it without waiting: 1
  kubernetes_config_map.races  (main.tf:13)  [namespace] needs the namespace `apps`

Would be deleted with it: 2
  kubernetes_config_map.races  (main.tf:13)  with the namespace `apps`
  kubernetes_config_map.waits  (main.tf:6)  with the namespace `apps`

Would be left without it: nothing

Only this root or stack was searched. What rests on it from another is not listed.
";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, expected));
}

#[test]
fn json_has_the_same() {
    let impact = project().json(&["impact", "apps"]);
    assert_eq!(impact["address"], "kubernetes_namespace.apps");
    assert_eq!(impact["searched"], "root");
    assert_eq!(impact["waits"][1]["direct"], false);
    assert_eq!(impact["needs_without_waiting"][0]["rule"], "namespace");
    assert_eq!(impact["goes_with_it"][0]["certain"], true);
    assert_eq!(impact["goes_with_it"][0]["location"]["line"], 13);
    assert_eq!(
        (&impact["stranded"], &impact["complete"]),
        (&json!([]), &json!(true))
    );
}

#[test]
fn a_module_stands_for_all_that_it_holds() {
    let project = Project::new(&[
        (
            "main.tf",
            &(call("base", "./base") + &config_map("outer", "")),
        ),
        (
            "base/main.tf",
            &(NAMESPACE.to_owned() + &config_map("inner", "")),
        ),
    ]);
    let impact = project.json(&["impact", "module.base"]);
    for list in ["needs_without_waiting", "goes_with_it"] {
        assert_eq!(impact[list].as_array().unwrap().len(), 1, "{list}");
        assert_eq!(impact[list][0]["address"], "kubernetes_config_map.outer");
    }
}

#[test]
fn a_gap_is_said_and_an_unknown_name_is_refused() {
    let project = project();
    project
        .run(&["impact", "aps"])
        .assert_refused(&["kubernetes_namespace.apps"]);
    project.write("more.tf", call("far", "example/far/aws"));
    assert!(
        project
            .run(&["impact", "apps"])
            .stdout
            .contains("more may rest on it")
    );
}

fn teams(keys: &str) -> Project {
    let teams = NAMESPACE
        .replacen('{', &format!("{{\n  for_each = {keys}"), 1)
        .replace("= \"apps\"", "= each.key");
    let main = teams + &config_map("web", "") + "variable \"teams\" {}\n";
    Project::new(&[("main.tf", &main)])
}

#[test]
fn a_key_narrows_what_needs_it_and_what_would_go() {
    let project = teams(r#"toset(["apps", "blog"])"#);
    let lengths = |name| {
        let impact = project.json(&["impact", name]);
        ["needs_without_waiting", "goes_with_it"].map(|it| impact[it].as_array().unwrap().len())
    };
    assert_eq!(
        ["apps", "apps[\"apps\"]", "apps[\"blog\"]"].map(lengths),
        [[1, 1], [1, 1], [0, 0]]
    );
}

#[test]
fn a_key_that_does_not_exist_is_refused() {
    let arguments = ["impact", r#"apps["zz"]"#];
    teams(r#"toset(["apps", "blog"])"#)
        .run(&arguments)
        .assert_refused(&[r#"no instance `["zz"]`"#, r#"`["apps"]` or `["blog"]`"#]);
    project().run(&arguments).assert_refused(&["has no keys"]);

    let unknown = teams("var.teams").run(&arguments);
    assert_eq!(unknown.status, 0);
    assert!(unknown.stderr.contains("the answer is for all of them"));
}
