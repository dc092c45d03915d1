//! What reports quote, and what they never show.

use crate::support::Project;

const FORMATS: [&str; 8] = [
    "text", "concise", "json", "markdown", "html", "sarif", "github", "gitlab",
];
const NAMESPACE: &str =
    "resource \"kubernetes_namespace\" \"shop\" {\n  metadata { name = \"shop\" }\n}\n";

const BESIDE_AN_EDIT: &str = r#"
resource "helm_release" "web" {
  # The login is root / hunter2.
  description = sensitive("hunter2")
  namespace   = "shop" # hunter2
  values = [<<-YAML
    license: hunter2
  YAML
  ]
}
resource "kubernetes_secret" "login" {
  data = { admin = "hunter2" }
  metadata { namespace = lower("SHOP") /* hunter2 */ }
}
resource "kubernetes_config_map" "line" { metadata = [{ namespace = lower("SHOP"), labels = { a = "hunter2" } }] }
"#;

const MINIFIED: &str =
    r#"{"resource":{"helm_release":{"json":{"namespace":"shop","description":"hunter2"}}}}"#;

#[test]
fn no_report_holds_a_literal_from_beside_an_edit() {
    for (name, text) in [("apps.tf", BESIDE_AN_EDIT), ("apps.tf.json", MINIFIED)] {
        let project = Project::new(&[("main.tf", NAMESPACE), (name, text)]);
        for prefer in ["provider", "depends-on"] {
            let render = |format| {
                project
                    .run(&["--format", format, "--prefer", prefer])
                    .stdout
            };
            assert!(render("patch").contains("hunter2"));
            for format in FORMATS {
                assert!(!render(format).contains("hunter2"), "{}", render(format));
            }
        }
    }
}

#[test]
fn a_report_says_where_it_withholds_a_literal() {
    let text = Project::new(&[("main.tf", NAMESPACE), ("apps.tf", BESIDE_AN_EDIT)])
        .run(&[])
        .stdout;
    assert!(
        text.contains("+  namespace   = kubernetes_namespace.shop.metadata[0].name …\n"),
        "{text}"
    );
    assert!(
        text.contains("… stands for text that may be secret"),
        "{text}"
    );
}

#[test]
fn the_edits_in_json_still_give_the_patch() {
    let project = Project::new(&[("main.tf", NAMESPACE), ("apps.tf", BESIDE_AN_EDIT)]);
    let report = project.json(&[]);
    let findings = report["findings"].as_array().unwrap();
    let mut edits: Vec<_> = findings
        .iter()
        .flat_map(|it| it["fix"]["edits"].as_array().unwrap())
        .collect();
    edits.sort_by_key(|edit| edit["start_byte"].as_u64());
    let mut text = BESIDE_AN_EDIT.to_owned();
    for edit in edits.iter().rev() {
        let byte = |name: &str| edit[name].as_u64().unwrap() as usize;
        text.replace_range(
            byte("start_byte")..byte("end_byte"),
            edit["text"].as_str().unwrap(),
        );
    }
    project.run(&["fix", "--write"]);
    assert_eq!(text, project.read("apps.tf"));
}

#[test]
fn the_lines_shown_for_each_example_are_those_of_its_patch() {
    let project = Project::copy_of("examples/terraform");
    for example in ["tiller/hazard", "provider-access/hazard"] {
        let render = |format| project.run(&[example, "--format", format]).stdout;
        let patch = render("patch");
        let added: Vec<_> = patch
            .lines()
            .filter(|line| line.starts_with('+') && !line.starts_with("+++"))
            .collect();
        assert!(!added.is_empty());
        for report in ["text", "markdown"].map(render) {
            assert!(added.iter().all(|line| report.contains(line)), "{report}");
        }
    }
}

#[test]
fn no_format_passes_a_command_to_a_runner() {
    for name in ["##[warning]x", "##vso[task.complete]x"] {
        let release = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n}\n";
        let main = [NAMESPACE, release]
            .concat()
            .replace("= \"shop\"", &format!("= \"{name}\""));
        let project = Project::new(&[("main.tf", &main)]);
        for format in FORMATS {
            assert!(
                !project.run(&["--format", format]).stdout.contains(name),
                "{format}"
            );
        }
        assert!(
            project.json(&[])["findings"][0]["message"]
                .as_str()
                .unwrap()
                .contains(name)
        );
    }
}
