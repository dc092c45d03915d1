//! `diagnose` and `explain` on the logs of failed runs.

use serde_json::json;

use crate::support::{Outcome, Project};

const INGRESS: &str = r#"
resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}

resource "helm_release" "balancer" {
  name       = "aws-load-balancer-controller"
  repository = "https://aws.github.io/eks-charts"
  chart      = "aws-load-balancer-controller"
  values     = [yamlencode({ webhookConfig = { disableIngressValidation = true } })]
}

resource "kubernetes_ingress_v1" "web" {
  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }
  spec {
    ingress_class_name = "alb"
  }
}

resource "kubernetes_config_map_v1" "settings" {
  for_each = toset(["eu", "us"])
  metadata {
    name      = each.key
    namespace = "shop"
  }
}
"#;

const STUCK: &str = "\
Plan: 0 to add, 0 to change, 3 to destroy.
kubernetes_ingress_v1.web: Destroying... [id=shop/web]
helm_release.balancer: Destroying... [id=aws-load-balancer-controller]
helm_release.balancer: Destruction complete after 2s
kubernetes_ingress_v1.web: Still destroying... [id=shop/web, 10s elapsed]
╷
│ Error: Ingress (shop/web) still
│ exists
│
╵
";

const FINALIZER: &str = "cause[finalizer]: kubernetes_ingress_v1.web needs helm_release.balancer\n";

fn diagnose(log: &str) -> Outcome {
    Project::new(&[("main.tf", INGRESS), ("run.log", log)]).run(&["diagnose", "run.log"])
}

fn each_line(log: &str, change: impl Fn(usize, &str) -> String) -> String {
    let lines = log.lines().enumerate();
    lines.map(|(at, line)| change(at, line) + "\n").collect()
}

fn commands(answer: &str) -> Vec<&str> {
    let lines = answer.lines();
    lines
        .filter_map(|it| it.trim().strip_prefix("$ "))
        .collect()
}

fn words(answer: &str) -> String {
    answer.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_nothing_matches(outcome: &Outcome) {
    let answer = &outcome.stdout;
    assert!(answer.starts_with("Nothing matches"), "{answer}");
    assert_eq!((outcome.status, commands(answer).len()), (0, 0));
}

#[test]
fn a_stuck_destroy_gives_the_pair_the_way_out_and_the_patch() {
    let outcome = diagnose(STUCK);
    let answer = &outcome.stdout;
    assert!(answer.starts_with(FINALIZER), "{answer}");
    assert!(words(answer).contains("helm_release.balancer had already gone (line 4)."));
    assert_eq!(
        commands(answer)[..3],
        [
            "terraform apply -target=helm_release.balancer",
            "terraform destroy -target=kubernetes_ingress_v1.web",
            "terraform destroy"
        ]
    );
    assert!(answer.contains("+  depends_on = [helm_release.balancer]"));
    assert!(!answer.contains("settings"), "{answer}");
    assert_eq!(outcome.status, 1);
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let plain = diagnose(STUCK).stdout;
    let unboxed = STUCK.replace("│ ", "").replace(['│', '╷', '╵'], "");
    for log in [
        STUCK.replace('\n', "\r\n"),
        each_line(STUCK, |_, it| format!("\x1b[0m\x1b[1m{it}\x1b[0m")),
        each_line(STUCK, |_, it| format!("^[[0m^[[1m{it}^[[0m")),
        each_line(STUCK, |at, it| {
            format!("2026-01-05T09:00:0{at}.1234567Z {it}")
        }),
        each_line(&unboxed, |at, it| {
            format!("down\tRun it\t2026-01-05T09:00:0{at}.1Z {it}")
        }),
        each_line(&unboxed, |at, it| format!("runner-1 | <{at}> {it}")),
        each_line(&unboxed, |_, it| format!("[Pipeline] {it}")),
        unboxed.clone(),
    ] {
        assert_eq!(diagnose(&log).stdout, plain, "{log}");
    }
    let project = Project::new(&[("main.tf", INGRESS)]);
    let utf16 = format!("\u{feff}{STUCK}");
    let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(project.pipe(&utf16, &["diagnose", "-"]).stdout, plain);
}

#[test]
fn json_events_are_read_and_name_their_program() {
    let hook = |kind: &str, address: &str| {
        json!({"@level": "info", "@module": "tofu.ui", "type": kind,
            "hook": {"resource": {"addr": address}, "action": "delete"}})
    };
    let events = [
        hook("apply_start", "kubernetes_ingress_v1.web"),
        hook("apply_start", "helm_release.balancer"),
        hook("apply_complete", "helm_release.balancer"),
        hook("apply_errored", "kubernetes_ingress_v1.web"),
        json!({"@level": "error", "type": "diagnostic", "diagnostic":
            {"severity": "error", "summary": "Ingress (shop/web) still exists", "detail": ""}}),
    ];
    let answer = diagnose(&events.map(|event| format!("{event}\n")).concat()).stdout;
    assert!(answer.starts_with(FINALIZER), "{answer}");
    assert_eq!(commands(&answer)[2], "tofu destroy");
}

#[test]
fn terragrunt_units_are_told_apart() {
    let prefixed = |unit: &str, log: &str| {
        each_line(log, |_, it| {
            format!("09:00:00.123 STDOUT [{unit}] tofu: {it}")
        })
    };
    let fine = "helm_release.balancer: Destroying... [id=x]\n\
        helm_release.balancer: Destruction complete after 1s\n";
    let (start, end) = STUCK.split_at(STUCK.find("│ exists").unwrap());
    let log = prefixed("prod", start) + &prefixed("dev", fine) + &prefixed("prod", end);
    let log =
        log + "09:00:01.000 ERROR  error occurred:\n  │ Error: Ingress (shop/web) still exists\n";
    let project = Project::new(&[
        ("live/dev/main.tf", INGRESS),
        ("live/prod/main.tf", INGRESS),
    ]);
    let answer = project.pipe(log.as_bytes(), &["diagnose", "-"]).stdout;
    assert!(answer.starts_with(FINALIZER), "{answer}");
    assert!(answer.contains("Getting out in live/prod") && !answer.contains("live/dev"));
    assert_eq!(commands(&answer)[2], "terragrunt destroy");
    assert!(!answer.contains("No finding explains"), "{answer}");
}

#[test]
fn what_holds_up_a_namespace_is_found() {
    let answer = diagnose(
        "helm_release.balancer: Destroying... [id=x]
kubernetes_ingress_v1.web: Destroying... [id=shop/web]
helm_release.balancer: Destruction complete after 1s
kubernetes_ingress_v1.web: Destruction complete after 1s
kubernetes_namespace_v1.shop: Destroying... [id=shop]

Error: context deadline exceeded
",
    )
    .stdout;
    assert!(
        answer.starts_with(&format!("possible {FINALIZER}")),
        "{answer}"
    );
    assert!(answer.contains("kubernetes_namespace_v1.shop failed"));
    assert!(!answer.contains("destroy -target"), "it has left the state");
}

#[test]
fn a_run_that_was_stopped_while_it_hung_is_a_possible_cause() {
    let answer = diagnose(STUCK.split('╷').next().unwrap()).stdout;
    assert!(
        answer.starts_with(&format!("possible {FINALIZER}")),
        "{answer}"
    );
    assert!(words(&answer).contains("the log has no error for it"));
}

fn failed_apply(key: &str, before: &str, error: &str) -> String {
    let address = format!("kubernetes_config_map_v1.settings[\"{key}\"]");
    format!(
        "{before}{address}: Creating...\n\nError: {error}\n\n  with {address},\n  on main.tf line \
         25, in resource \"kubernetes_config_map_v1\" \"settings\":\n"
    )
}

const RACING: &str = "kubernetes_namespace_v1.shop: Creating...\n";
const NO_NAMESPACE: &str = "namespaces \"shop\" not found";

#[test]
fn a_lost_race_on_a_first_apply_is_found() {
    let log = failed_apply("eu", RACING, NO_NAMESPACE).replace(
        "\n\nError",
        "\nkubernetes_namespace_v1.shop: Creation complete after 1s\nError",
    );
    // The clean-up that follows in the same job is no part of the failure.
    let log = log
        + "kubernetes_namespace_v1.shop: Destroying... [id=shop]\n\
           kubernetes_namespace_v1.shop: Destruction complete after 6s\n";
    let answer = diagnose(&log).stdout;
    let title =
        "cause[namespace]: kubernetes_config_map_v1.settings needs kubernetes_namespace_v1.shop";
    assert!(answer.starts_with(title), "{answer}");
    assert!(words(&answer).contains("was not there yet (line 3)"));
    assert_eq!(
        commands(&answer)[0],
        "terraform apply -target=kubernetes_namespace_v1.shop"
    );
}

#[test]
fn any_error_may_come_from_an_order_that_the_team_requires() {
    let config = "[[required-order]]\ndependent = \"kubernetes_config_map_v1.*\"\n\
        prerequisite = \"helm_release.balancer\"\nreason = \"It reads them.\"\n";
    let log = failed_apply("eu", "helm_release.balancer: Creating...\n", "anything");
    let project = Project::new(&[("main.tf", INGRESS), ("graph-audit.toml", config)]);
    let answer = project.pipe(log.as_bytes(), &["diagnose", "-"]).stdout;
    assert!(
        answer.starts_with("possible cause[required-order]"),
        "{answer}"
    );
}

#[test]
fn a_hazard_is_not_blamed_for_what_it_did_not_cause() {
    let in_time = format!("{RACING}kubernetes_namespace_v1.shop: Creation complete after 1s\n");
    let refreshed = "kubernetes_namespace_v1.shop: Refreshing state... [id=shop]\n";
    for log in [
        failed_apply("eu", &in_time, NO_NAMESPACE),
        failed_apply("eu", refreshed, NO_NAMESPACE),
        failed_apply("eu", RACING, "exceeded quota: configmaps"),
        "aws_s3_bucket.elsewhere: Destroying... [id=x]\nError: BucketNotEmpty\n".to_owned(),
        in_time,
    ] {
        assert_nothing_matches(&diagnose(&log));
    }
}

#[test]
fn an_unknown_controller_is_among_what_had_gone() {
    let project = Project::new(&[("main.tf", &INGRESS.replace("\"alb\"", "\"other\""))]);
    let outcome = project.pipe(STUCK.as_bytes(), &["diagnose", "-"]);
    assert_nothing_matches(&outcome);
    assert!(words(&outcome.stdout).ends_with(
        "see `graph-audit explain finalizer`. Already gone by then: helm_release.balancer."
    ));
}

#[test]
fn an_ignored_finding_is_still_a_cause() {
    let ignored = INGRESS.replace(
        "  spec {",
        "  # graph-audit: ignore[finalizer] never seen\n  spec {",
    );
    let answer = Project::new(&[("main.tf", &ignored)]).pipe(STUCK.as_bytes(), &["diagnose", "-"]);
    assert!(answer.stdout.starts_with(FINALIZER), "{}", answer.stdout);
}

#[test]
fn a_pair_that_the_code_orders_by_now_is_named() {
    let mended = INGRESS.replace(
        "  spec {",
        "  depends_on = [helm_release.balancer]\n  spec {",
    );
    let answer = Project::new(&[("main.tf", &mended)]).pipe(STUCK.as_bytes(), &["diagnose", "-"]);
    assert!(answer.stdout.contains(FINALIZER), "{}", answer.stdout);
    assert!(answer.stdout.contains("The code orders the two already."));
}

#[test]
fn no_value_of_the_log_is_repeated() {
    let repeated =
        INGRESS.replace("\"web\" {", "\"web\" {\n  for_each = var.hosts") + "variable \"hosts\" {}";
    let log = STUCK
        .replace("v1.web", "v1.web[\"hunter2 ]\"]")
        .replace("shop/web", "shop/hunter2")
        + "hunter2.hunter2: Creating...\nError: hunter2\n";
    let outcome = Project::new(&[("main.tf", &repeated)]).pipe(log.as_bytes(), &["diagnose", "-"]);
    assert!(
        outcome
            .stdout
            .contains("-target='kubernetes_ingress_v1.web[KEY]'"),
        "{}",
        outcome.stdout
    );
    assert!(!(outcome.stdout + &outcome.stderr).contains("hunter2"));
}

#[test]
fn a_release_that_helm_reported_as_deleted_is_named() {
    let project = Project::copy_of("examples/terraform/provider-access/hazard");
    let finding = &project.json(&[])["findings"][0];
    let deletion = |end: &str| {
        let address = finding[end].as_str().unwrap();
        format!("{address}: Destroying... [id=x]\n{address}: Destruction complete after 0s\n")
    };
    let run = |log: String| project.pipe(log.as_bytes(), &["diagnose", "-"]);
    let answer = run(deletion("prerequisite") + &deletion("dependent")).stdout;
    assert!(
        answer.starts_with("possible cause[provider-access]"),
        "{answer}"
    );
    assert!(commands(&answer)[1].starts_with("helm uninstall"));
    assert_nothing_matches(&run(deletion("dependent") + &deletion("prerequisite")));
}

#[test]
fn the_tiller_failure_of_terraform_0_11_is_found() {
    let project = Project::copy_of("examples/terraform/tiller/hazard");
    let report = project.json(&[]);
    let binding = report["findings"][0]["prerequisite"].as_str().unwrap();
    let log = format!(
        "helm_release.cache: Destroying... (ID: cache)\n{binding}: Destroying... (ID: tiller)\n\
         {binding}: Destruction complete after 0s\n\nError: Error applying plan:\n\n\
         1 error(s) occurred:\n\n* helm_release.cache (destroy): 1 error(s) occurred:\n\n\
         * helm_release.cache: rpc error: code = Unknown desc = configmaps is forbidden\n"
    );
    let answer = project.pipe(log.as_bytes(), &["diagnose", "-"]).stdout;
    assert!(
        answer.starts_with("cause[tiller-rbac]: helm_release.cache needs"),
        "{answer}"
    );
    assert!(!answer.contains("No finding explains"), "{answer}");
}

#[test]
fn pulumi_is_read_as_rows_as_a_table_and_as_events() {
    let project = Project::copy_of("examples/pulumi/provider-access/hazard");
    let finding = &project.json(&["preview.json"])["findings"][0];
    let [release, binding] = ["dependent", "prerequisite"].map(|it| finding[it].as_str().unwrap());
    let [release_row, binding_row] =
        [release, binding].map(|urn| urn.splitn(3, "::").last().unwrap().replace("::", " "));
    let error = "secrets is forbidden: User \"ci\" cannot list resource \"secrets\"";
    let diagnostics = format!(
        "\nDiagnostics:\n  {}):\n    error: {error}\n\n  pulumi:pulumi:Stack (shop-dev):\n    \
         error: update failed\n\nResources:\n    - 1 deleted\n",
        release_row.replace(' ', " (")
    );
    let rows = format!(
        " -  {binding_row} deleting (0s)\n@ destroying....\n -  {binding_row} deleted (0.2s)\n \
         -  {release_row} deleting (0s)\n -  {release_row} **deleting failed** error: {error}\n"
    );
    let table = format!(
        " -   ├─ {release_row}   **deleting failed**   1 error\n -   └─ {binding_row}   deleted (1s)\n"
    );
    let event = |key: &str, urn: &str| json!({"sequence": 1, key: {"metadata": {"op": "delete", "urn": urn}}});
    let events = [
        event("resourcePreEvent", binding),
        event("resOutputsEvent", binding),
        event("resourcePreEvent", release),
        json!({"sequence": 1, "diagnosticEvent": {"urn": release, "severity": "error", "message": error}}),
        event("resOpFailedEvent", release),
    ];
    let events = events.map(|event| format!("{event}\n")).concat();
    for log in [rows + &diagnostics, table + &diagnostics, events] {
        let answer = project
            .pipe(log.as_bytes(), &["diagnose", "-", "preview.json"])
            .stdout;
        assert!(
            answer.starts_with("cause[provider-access]: Release"),
            "{log}{answer}"
        );
        assert!(!answer.contains("No finding explains"), "{answer}");
        let first = commands(&answer)[0];
        assert!(first.starts_with("pulumi up --target=") && first.contains(binding));
        assert!(!answer.contains("terraform"), "{answer}");
    }
}

#[test]
fn what_is_no_log_is_refused() {
    let project = Project::new(&[("main.tf", INGRESS), ("empty.log", "")]);
    for (log, words) in [
        ("empty.log", "no step and no error"),
        ("main.tf", "no step and no error"),
        ("missing.log", "cannot read the log"),
        (".", "cannot read the log"),
    ] {
        project.run(&["diagnose", log]).assert_refused(&[words]);
    }
    project
        .run(&["diagnose", "-", "-"])
        .assert_refused(&["both"]);
}

#[test]
fn explain_puts_the_most_specific_text_first() {
    let project = Project::new(&[]);
    for (rule, error) in [
        (
            "early-read",
            "Resource Group \"a\" was not found\n on main.tf line 1, in data \"b\" \"c\":",
        ),
        (
            "provider-config",
            "Failed to construct REST client: cannot create REST client: no client config",
        ),
        (
            "provider-config",
            "configured Kubernetes cluster is unreachable: unable to load schema",
        ),
        (
            "provider-access",
            "Kubernetes cluster unreachable: the server has asked for the client to provide credentials",
        ),
        (
            "nodes",
            "waiting for EKS Add-On (a:coredns) create: timeout while waiting for state to become 'ACTIVE' (last state: 'DEGRADED', timeout: 20m0s)",
        ),
        (
            "webhook",
            "failed calling webhook \"a\": Post \"https://a\": context deadline exceeded",
        ),
        (
            "finalizer",
            "uninstallation completed with 1\n│ error(s): context deadline exceeded",
        ),
        (
            "crd-plan-time",
            "API did not recognize GroupVersionKind from manifest: no matches for kind \"A\" in group \"b\"",
        ),
    ] {
        let answer = project.run(&["explain", error]).stdout;
        let first = answer.lines().nth(2).unwrap_or_default();
        assert!(first.starts_with(&format!("{rule} ")), "{error}\n{answer}");
    }
}

#[test]
fn a_bare_error_is_no_evidence_for_one_rule() {
    for error in [
        "AccessDenied",
        "Error: context deadline exceeded",
        "403 Forbidden",
    ] {
        let answer = Project::new(&[]).run(&["explain", error]).stdout;
        assert!(answer.starts_with("That error has many causes"), "{answer}");
        assert!(!answer.contains("## Cause"));
    }
}
