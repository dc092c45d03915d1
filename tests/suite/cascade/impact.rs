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
";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, expected));
}

#[test]
fn json_has_the_same() {
    let impact = project().json(&["impact", "apps"]);
    assert_eq!(impact["address"], "kubernetes_namespace.apps");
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

#[test]
fn a_key_narrows_what_would_go() {
    let teams = NAMESPACE
        .replacen('{', "{\n  for_each = toset([\"apps\", \"blog\"])", 1)
        .replace("= \"apps\"", "= each.key");
    let project = Project::new(&[("main.tf", &(teams + &config_map("web", WAITS)))]);
    let lost = |name| {
        project.json(&["impact", name])["goes_with_it"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        ["apps", "apps[\"apps\"]", "apps[\"blog\"]"].map(lost),
        [1, 1, 0]
    );
}
