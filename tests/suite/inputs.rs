//! Recognising inputs: files as people really save them, and the usual mistakes.

use std::io::Write;

use crate::support::{Project, lines};

const PLAN: &str = include_str!("../../examples/terraform/provider-access/hazard/plan.json");
const PREVIEW: &str = include_str!("../../examples/pulumi/tiller/hazard/preview.json");
const MANIFESTS: &str = include_str!("../../examples/manifests/hazard.yaml");
const SNIPPET: &str = include_str!("../../examples/terraform/tiller/hazard/main.tf");

fn piped(bytes: &[u8]) -> Vec<String> {
    let outcome = Project::new(&[]).pipe(bytes, &["-", "--format", "json"]);
    assert_eq!(outcome.status, 1, "{}", outcome.stderr);
    lines(&serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap()["findings"])
}

fn compact(json: &str) -> String {
    serde_json::from_str::<serde_json::Value>(json)
        .unwrap()
        .to_string()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// The message and the help of a refusal.
fn refusal(name: &str, content: impl AsRef<[u8]>) -> String {
    let project = Project::new(&[]);
    project.write(name, content);
    let outcome = project.run(&[name]);
    assert_eq!(outcome.status, 2, "{name}: {}", outcome.stdout);
    outcome.stderr
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for text in [PLAN, PREVIEW, MANIFESTS, SNIPPET] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let clean = piped(text.as_bytes());
        for variant in [windows.into_bytes(), little, big] {
            assert_eq!(piped(&variant), clean);
        }
    }
}

#[test]
fn compressed_files_are_unpacked() {
    let zstd = ruzstd::encoding::compress_to_vec(
        PREVIEW.as_bytes(),
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    assert_eq!(
        [piped(&gzip(PREVIEW)), piped(&zstd)],
        [piped(PREVIEW.as_bytes()), piped(PREVIEW.as_bytes())]
    );
    assert!(refusal("dev.json.gz", &gzip(PREVIEW)[..60]).contains("truncated or damaged"));
}

#[test]
fn log_lines_around_json_change_nothing() {
    for json in [PLAN, PREVIEW] {
        let (line, clean) = (compact(json), piped(json.as_bytes()));
        let stamped: String = json
            .lines()
            .map(|line| format!("2026-01-05T09:00:00.1234567Z {line}\n"))
            .collect();
        for variant in [
            format!(
                "[command]/usr/bin/terraform-bin show -json\n{line}\n::debug::stdout: {line}\n::debug::exit 0\n"
            ),
            format!(
                "\x1b[90m09:00:00.000\x1b[0m INFO Downloading\n09:00:01.000 STDOUT [eks] tofu: \x1b[0m{line}\n"
            ),
            format!(
                "{{\"level\":\"info\",\"msg\":\"start\"}}\n{json}\n{{\"level\":\"info\",\"msg\":\"done\"}}\n"
            ),
            format!(
                "Plan: 4 to add, 0 to change, 0 to destroy.\n{json}warning: a new version is available\n"
            ),
            stamped,
        ] {
            assert_eq!(piped(variant.as_bytes()), clean, "{}", &variant[..80]);
        }
    }
}

#[test]
fn json_inside_another_document_is_not_taken_for_it() {
    let config_map = format!(
        "data:\n  plan: '{}'\nkind: ConfigMap\napiVersion: v1\n---\n{MANIFESTS}",
        compact(PREVIEW)
    );
    assert_eq!(piped(config_map.as_bytes()), piped(MANIFESTS.as_bytes()));
    let heredoc = format!(
        "locals {{\n  a = <<EOF\n{}\napiVersion: v1\nEOF\n}}\n{SNIPPET}",
        compact(PREVIEW)
    );
    assert_eq!(piped(heredoc.as_bytes()), piped(SNIPPET.as_bytes()));
}

#[test]
fn indentation_and_leading_comments_do_not_hide_what_a_file_is() {
    assert_eq!(
        piped(
            format!(
                "  {}",
                MANIFESTS.replace('\n', "\n  ").replace("  ---", "---")
            )
            .as_bytes()
        ),
        piped(MANIFESTS.as_bytes())
    );
    let project = Project::new(&[("main.tf", &format!("/*\nkind: Pod\n*/\n{SNIPPET}"))]);
    assert_eq!(project.findings(&["main.tf"]), piped(SNIPPET.as_bytes()));
}

#[test]
fn each_usual_mistake_names_the_command_to_run() {
    let two_plans = format!("{0}\n{0}\n", compact(PLAN));
    let cases: &[(&str, &[u8], &str)] = &[
        (
            "my plan",
            b"PK\x03\x04\x14\0\x08\0",
            "terraform show -json 'my plan' > plan.json",
        ),
        (
            "old.tfplan",
            b"tfplan\x02\xff\x81",
            "terraform show -json old.tfplan",
        ),
        (
            "log.json",
            br#"{"@level":"info","type":"version"}"#,
            "terraform plan -out=tfplan",
        ),
        (
            "plan.txt",
            b"Terraform will perform the following actions:\n    resource \"a\" \"b\" {\n",
            "-out=tfplan",
        ),
        (
            "show.txt",
            b"# aws_vpc.main:\nresource \"aws_vpc\" \"main\" {\n}\n",
            "terraform show -json",
        ),
        ("both.json", two_plans.as_bytes(), "a second plan"),
        (
            "events",
            b"{\"sequence\":0,\"preludeEvent\":{}}\n{\"resourcePreEvent\":{}}\n",
            "pulumi preview --json",
        ),
        (
            "saved.json",
            br#"{"manifest":{},"resourcePlans":{}}"#,
            "pulumi preview --json",
        ),
        (
            "summary.json",
            br#"{"result":"succeeded","duration":1,"summary":{}}"#,
            "pulumi preview --json",
        ),
        (
            "Pulumi.yaml",
            b"name: shop\nruntime: nodejs\n",
            "pulumi preview --json",
        ),
        (
            "prod.tfvars",
            b"region = \"eu-west-1\"\n",
            "--var-file prod.tfvars",
        ),
        (
            "Chart.yaml",
            b"apiVersion: v2\nname: web\nversion: 1.0.0\n",
            "helm template",
        ),
        (
            "base.yaml",
            b"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
            "kustomize build",
        ),
        (
            "config",
            b"apiVersion: v1\nkind: Config\n",
            "--kubeconfig config",
        ),
        (
            "values.yaml",
            b"apps:\n  web:\n    replicas: 2\n",
            "no app with a chart",
        ),
        ("empty.json", b" \n", "it is empty"),
        (
            "package.json",
            br#"{"name":"web","version":"1.0.0"}"#,
            "terraform show -json",
        ),
        ("list.json", b"[1, 2]", "terraform show -json"),
        ("image.png", b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8 text"),
    ];
    for (name, content, expected) in cases {
        let message = refusal(name, content);
        assert!(
            message.contains(name) && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn broken_json_is_reported_at_its_line_in_the_file() {
    let start: String = PREVIEW
        .lines()
        .take(20)
        .map(|line| format!("{line}\n"))
        .collect();
    let truncated = refusal(
        "cut.json",
        format!("[command]pulumi preview\n{}", start.trim_end()),
    );
    assert!(
        truncated.contains("cut.json:21") && truncated.contains("truncated"),
        "{truncated}"
    );
    assert!(
        refusal("comma.json", "{\n  \"config\": {,},\n  \"steps\": []\n}").contains("comma.json:2")
    );
}

#[test]
fn a_refusal_never_quotes_a_value() {
    for content in [
        r#"{"steps": "hunter2"}"#,
        "kind: Secret\ndata: [hunter2\n",
        "[apps.a]\npassword = hunter2\n",
    ] {
        assert!(!refusal("input", content).contains("hunter2"));
    }
}

#[test]
fn directories_and_missing_paths_say_what_to_do() {
    let project = Project::new(&[
        ("app/Pulumi.yaml", "runtime: go\n"),
        ("infra/prod/main.tf", SNIPPET),
    ]);
    for (arguments, expected) in [
        (&["app"][..], "pulumi preview --json"),
        (&["nowhere"], "no such file or directory"),
        (&["graph", "infra"], "infra/prod"),
    ] {
        let outcome = project.run(arguments);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(expected),
            "{}",
            outcome.stderr
        );
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_named() {
    assert_eq!(
        Project::new(&[])
            .pipe(PREVIEW.as_bytes(), &["/dev/stdin"])
            .status,
        1
    );
}

#[test]
fn damaged_input_never_panics() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let samples = [
        PREVIEW,
        MANIFESTS,
        include_str!("../../examples/helmsman/hazard.yaml"),
        include_str!("../../examples/helmsman/tiller-hazard.toml"),
    ];
    let pieces = [
        "", "\n", "{", "}", "\"", ":", "é", "$", "${A}", "null", "- ", "\x1b[", "{{", "::",
    ];
    let damage = (
        any::<prop::sample::Index>(),
        0..40usize,
        prop::sample::select(pieces.to_vec()),
    );
    let config = Config {
        cases: 120,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    };
    let project = Project::new(&[]);
    let check = |(sample, damages): (&str, Vec<(prop::sample::Index, usize, &str)>)| {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, length, piece) in damages {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), piece.bytes());
        }
        let outcome = project.pipe(&bytes, &["-"]);
        prop_assert!(
            outcome.status <= 2 && !outcome.stderr.contains("panicked"),
            "{}",
            outcome.stderr
        );
        Ok(())
    };
    TestRunner::new(config)
        .run(
            &(
                prop::sample::select(samples.to_vec()),
                prop::collection::vec(damage, 1..4),
            ),
            check,
        )
        .unwrap();
}

#[test]
fn files_of_one_directory_are_one_root() {
    let namespace =
        "resource \"kubernetes_namespace\" \"a\" {\n  metadata {\n    name = \"a\"\n  }\n}\n";
    let project = Project::new(&[
        ("a.tf", namespace),
        (
            "b.tf",
            "resource \"helm_release\" \"b\" { namespace = \"a\" }",
        ),
    ]);
    assert_eq!(
        project.findings(&["a.tf", "b.tf"]),
        ["error namespace helm_release.b -> kubernetes_namespace.a"]
    );
    assert!(project.run(&["b.tf"]).stdout.contains("Name the directory"));
}

#[test]
fn an_empty_state_is_nothing_to_audit() {
    let outcome = Project::new(&[]).pipe(br#"{"format_version":"1.0"}"#, &["-"]);
    assert_eq!(
        (
            outcome.status,
            outcome.stderr.contains("terraform show -json tfplan")
        ),
        (2, true)
    );
}

#[test]
fn a_plan_that_predates_its_source_keeps_its_hazard() {
    let project = Project::copy_of("examples/terraform/provider-access/hazard");
    assert!(!project.run(&["plan.json"]).stdout.contains("it differs"));
    project.run(&["fix", "--write"]);
    let outcome = project.run(&["plan.json"]);
    assert!(
        outcome.status == 1 && outcome.stdout.contains("it differs"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_manifest_that_cannot_be_read_is_named() {
    let project = Project::new(&[(
        "main.tf",
        "resource \"kubectl_manifest\" \"a\" { yaml_body = file(\"gone.yaml\") }",
    )]);
    assert!(
        project
            .run(&[])
            .stdout
            .contains("gone.yaml could not be read")
    );
}

#[test]
fn files_in_one_directory_do_not_share_a_baseline() {
    let project = Project::copy_of("examples/manifests");
    project.write("other.yaml", project.read("hazard.yaml"));
    project.run(&["hazard.yaml", "--write-baseline", "known.json"]);
    assert_eq!(
        ["hazard.yaml", "other.yaml"]
            .map(|file| project.run(&[file, "--baseline", "known.json"]).status),
        [0, 1]
    );
}

#[test]
fn a_column_counts_from_the_start_of_the_line() {
    let plan = r#"{"format_version":"1.2","planned_values":{"root_module":{"resources":[]}},"resource_changes":[?]}"#;
    let column = plan.find('?').unwrap() + 1;
    Project::new(&[("plan.json", plan)])
        .run(&["plan.json"])
        .assert_refused(&[&format!("at column {column}")]);
}

#[test]
fn no_input_after_the_first_document_is_dropped() {
    let (plan, log) = (
        compact(PLAN),
        "{\"level\":\"info\",\"msg\":\"working\"}\n".repeat(250),
    );
    let prefixed: String = PLAN
        .lines()
        .map(|line| format!("[unit-b] {line}\n"))
        .collect();
    let in_a_string = serde_json::json!({"msg": plan}).to_string();
    for second in [
        &plan,
        &format!("  {plan}"),
        &prefixed,
        &in_a_string,
        &plan[..plan.len() / 2],
        PREVIEW,
        MANIFESTS,
        SNIPPET,
    ] {
        assert!(
            refusal("all.json", format!("{plan}\n{log}{second}")).contains("a second"),
            "{second}"
        );
    }
    assert_eq!(
        piped(format!("{log}{plan}\n{log}").as_bytes()),
        piped(PLAN.as_bytes())
    );
}

#[test]
fn an_action_block_is_configuration() {
    let json =
        r#"{"action": {"local_command": {"a": {}}}, "resource": {"terraform_data": {"a": {}}}}"#;
    for text in [json, "action \"local_command\" \"a\" {\n}\n"] {
        let outcome = Project::new(&[]).pipe(text.as_bytes(), &["-"]);
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    }
}
