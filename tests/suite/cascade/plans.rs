//! `cascade` on Terraform's plans.

use serde_json::{Value, json};

use super::support::*;
use crate::blocks::NONE;

const LOST_MAP: &str = "error kubernetes_config_map.a -> kubernetes_namespace.shop";

fn found(instances: &[Planned]) -> Vec<String> {
    pairs(&audit(&plan(instances), "cascade"), "cascade")
}

fn namespace(actions: &[&str]) -> Planned {
    planned("kubernetes_namespace.shop", actions, named("shop"))
}

fn config_map(actions: &[&str]) -> Planned {
    planned("kubernetes_config_map.a", actions, metadata("a", "shop"))
}

fn manifest(address: &str, actions: &[&str], object: &Value) -> Planned {
    planned(address, actions, json!({ "yaml_body": object.to_string() }))
}

#[test]
fn what_stays_in_a_namespace_that_goes_is_lost() {
    for goes in [DELETE, REPLACE, &["create", "delete"]] {
        for stays in [KEEP, UPDATE, &["forget"]] {
            assert_eq!(found(&[namespace(goes), config_map(stays)]), [LOST_MAP]);
        }
    }
}

#[test]
fn nothing_is_lost_that_the_plan_lists_or_that_lives_elsewhere() {
    for listed in [DELETE, REPLACE, CREATE] {
        assert_eq!(found(&[namespace(REPLACE), config_map(listed)]), NONE);
    }
    let other = planned("kubernetes_secret.b", DELETE, metadata("b", "shop"));
    for stays in [UPDATE, &["forget"]] {
        let instances = [namespace(stays), config_map(KEEP), other.clone()];
        assert_eq!(found(&instances), NONE);
    }
    let elsewhere = planned("kubernetes_config_map.a", KEEP, metadata("a", "blog"));
    assert_eq!(found(&[namespace(DELETE), elsewhere]), NONE);
}

#[test]
fn a_renamed_namespace_takes_what_was_under_its_old_name() {
    let from = |old| namespace(REPLACE).changing("before", named(old));
    let to_new_name = from("shop").changing("after", named("store"));
    assert_eq!(found(&[to_new_name, config_map(KEEP)]), [LOST_MAP]);
    assert_eq!(found(&[from("store"), config_map(KEEP)]), NONE);
}

#[test]
fn each_instance_counts_by_itself() {
    let team = |key: &str, actions| {
        planned("kubernetes_namespace.team", actions, named(key)).with("index", key)
    };
    let quota = |key: &str, actions| {
        planned(
            "kubernetes_resource_quota.team",
            actions,
            metadata("q", key),
        )
        .with("index", key)
    };
    let both_go = [
        team("a", KEEP),
        team("b", DELETE),
        quota("a", KEEP),
        quota("b", DELETE),
    ];
    assert_eq!(found(&both_go), NONE);
    let one_stays = [
        team("a", KEEP),
        team("b", DELETE),
        quota("a", KEEP),
        quota("b", KEEP),
    ];
    let report = audit(&plan(&one_stays), "cascade");
    assert_eq!(
        report["groups"][0]["remarks"],
        json!([r#"The instances at stake: ["b"]."#])
    );
}

#[test]
fn a_release_that_made_its_namespace_does_not_delete_it() {
    let values =
        json!({ "name": "web", "chart": "web", "namespace": "shop", "create_namespace": true });
    let release = |actions| planned("helm_release.web", actions, values.clone());
    assert_eq!(found(&[release(DELETE), config_map(KEEP)]), NONE);
    assert_eq!(
        found(&[namespace(DELETE), release(KEEP)]),
        ["error helm_release.web -> kubernetes_namespace.shop"]
    );
}

#[test]
fn a_crd_takes_its_objects_unless_it_is_kept() {
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": { "name": "queues.example.com" },
        "spec": { "group": "example.com", "names": { "kind": "Queue", "plural": "queues" } },
    });
    let queue =
        json!({ "apiVersion": "example.com/v1", "kind": "Queue", "metadata": { "name": "q" } });
    let queue = manifest("kubectl_manifest.queue", KEEP, &queue);
    let crd = manifest("kubectl_manifest.crd", DELETE, &definition);
    assert_eq!(
        found(&[crd.clone(), queue.clone()]),
        ["error kubectl_manifest.queue -> kubectl_manifest.crd"]
    );
    let only_applied = json!({ "yaml_body": definition.to_string(), "apply_only": true });
    assert_eq!(found(&[crd.changing("before", only_applied), queue]), NONE);
}

#[test]
fn a_controller_strands_the_objects_that_hold_its_finalizers() {
    let values = json!({
        "name": "karpenter", "chart": "karpenter", "repository": "oci://public.ecr.aws/karpenter",
    });
    let class = json!({
        "apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "metadata": { "name": "a" },
    });
    let with = |actions| {
        found(&[
            planned("helm_release.karpenter", actions, values.clone()),
            manifest("kubectl_manifest.class", KEEP, &class),
        ])
    };
    let pair = "kubectl_manifest.class -> helm_release.karpenter";
    assert_eq!(with(DELETE), [format!("warning {pair}")]);
    assert_eq!(with(REPLACE), [format!("note {pair}")]);
}

fn tiller_binding(name: &str, actions: &[&str]) -> Planned {
    let values = json!({
        "metadata": [{ "name": name }],
        "role_ref": [{ "kind": "ClusterRole", "name": "cluster-admin" }],
        "subject": [{ "kind": "ServiceAccount", "name": "tiller", "namespace": "kube-system" }],
    });
    planned(
        &format!("kubernetes_cluster_role_binding.{name}"),
        actions,
        values,
    )
}

#[test]
fn a_release_is_stranded_once_tiller_has_no_binding_left() {
    let with = |helm: Value, bindings: &[Planned]| {
        let release = planned(
            "helm_release.web",
            KEEP,
            json!({ "name": "web", "chart": "web" }),
        );
        let mut plan = plan(&[bindings, &[release]].concat());
        plan["configuration"]["provider_config"] = json!({ "helm": helm });
        pairs(&audit(&plan, "cascade"), "cascade")
    };
    let account = json!({ "service_account": { "constant_value": "tiller" } });
    let helm_2 = json!({ "name": "helm", "expressions": account });
    let old = [tiller_binding("old", DELETE)];
    assert_eq!(
        with(helm_2.clone(), &old),
        ["warning helm_release.web -> kubernetes_cluster_role_binding.old"]
    );
    let exchanged = [tiller_binding("old", DELETE), tiller_binding("new", CREATE)];
    assert_eq!(with(helm_2, &exchanged), NONE);
    let helm_3 = json!({ "name": "helm", "version_constraint": "~> 2.0" });
    assert_eq!(with(helm_3, &old), NONE);
}

#[test]
fn a_cluster_takes_what_its_provider_manages_and_no_other() {
    let cluster = |name: &str, actions| {
        let values = json!({ "name": name, "endpoint": format!("https://{name}.example.com") });
        planned(&format!("aws_eks_cluster.{name}"), actions, values)
    };
    let with = |blue, green| {
        let mut plan = plan(&[
            cluster("blue", blue),
            cluster("green", green),
            config_map(KEEP),
        ]);
        let host =
            json!({ "references": ["aws_eks_cluster.blue.endpoint", "aws_eks_cluster.blue"] });
        plan["configuration"]["provider_config"] =
            json!({ "kubernetes": { "name": "kubernetes", "expressions": { "host": host } } });
        pairs(&audit(&plan, "cascade"), "cascade")
    };
    assert_eq!(
        with(REPLACE, KEEP),
        ["error kubernetes_config_map.a -> aws_eks_cluster.blue"]
    );
    assert_eq!(with(KEEP, REPLACE), NONE);
}

#[test]
fn what_lies_in_something_that_is_lost_is_lost_too() {
    let id = "/subscriptions/1/resourceGroups/shop/providers/Microsoft.Sql/servers/sql";
    let server = |group| json!({ "name": "sql", "resource_group_name": group, "id": id });
    let with = |group| {
        found(&[
            planned(
                "azurerm_resource_group.shop",
                REPLACE,
                json!({ "name": "shop" }),
            ),
            planned("azurerm_mssql_server.sql", KEEP, server(group)),
            planned(
                "azurerm_mssql_database.db",
                KEEP,
                json!({ "name": "db", "server_id": id }),
            ),
        ])
    };
    assert_eq!(
        with("shop"),
        [
            "error azurerm_mssql_database.db -> azurerm_resource_group.shop",
            "error azurerm_mssql_server.sql -> azurerm_resource_group.shop",
        ]
    );
    assert_eq!(with("other"), NONE);
}

#[test]
fn a_database_server_is_found_by_name_within_its_project() {
    let with = |project| {
        let server = json!({ "name": "main", "project": "shop" });
        let database = json!({ "name": "orders", "instance": "main", "project": project });
        found(&[
            planned("google_sql_database_instance.main", REPLACE, server),
            planned("google_sql_database.orders", KEEP, database),
        ])
    };
    assert_eq!(
        with("shop"),
        ["error google_sql_database.orders -> google_sql_database_instance.main"]
    );
    assert_eq!(with("blog"), NONE);
}

#[test]
fn a_database_server_may_take_what_its_provider_manages() {
    let mut plan = plan(&[
        planned(
            "aws_db_instance.main",
            REPLACE,
            json!({ "identifier": "main" }),
        ),
        planned("postgresql_role.app", KEEP, json!({ "name": "app" })),
    ]);
    let host = json!({ "references": ["aws_db_instance.main.address", "aws_db_instance.main"] });
    plan["configuration"]["provider_config"] =
        json!({ "postgresql": { "name": "postgresql", "expressions": { "host": host } } });
    assert_eq!(
        pairs(&audit(&plan, "cascade"), "cascade"),
        ["warning postgresql_role.app -> aws_db_instance.main"]
    );
}

#[test]
fn a_secret_name_stays_out_of_the_finding() {
    let hidden = json!({ "metadata": [{ "name": true, "namespace": true }] });
    let conceal = |it: Planned| {
        it.changing("before_sensitive", hidden.clone())
            .changing("after_sensitive", hidden.clone())
    };
    let report = audit(
        &plan(&[
            conceal(planned(
                "kubernetes_namespace.shop",
                REPLACE,
                named("hunter2"),
            )),
            conceal(planned(
                "kubernetes_config_map.a",
                KEEP,
                metadata("a", "hunter2"),
            )),
        ]),
        "cascade",
    );
    assert_eq!(pairs(&report, "cascade"), [LOST_MAP]);
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn a_block_that_has_left_may_have_been_in_any_cluster() {
    let with = |other_host: &str| {
        let provider = |alias, host| {
            let expressions = json!({ "host": { "constant_value": host } });
            json!({ "name": "kubernetes", "alias": alias, "expressions": expressions })
        };
        let other = planned("kubernetes_secret.b", KEEP, metadata("b", "blog"))
            .written("provider_config_key", json!("kubernetes.other"));
        let mut plan = plan(&[namespace(DELETE), config_map(KEEP), other]);
        plan["configuration"]["provider_config"] = json!({
            "kubernetes": provider("", "a.example.com"),
            "kubernetes.other": provider("other", other_host),
        });
        pairs(&audit(&plan, "cascade"), "cascade")
    };
    assert_eq!(with("a.example.com"), [LOST_MAP]);
    assert_eq!(
        with("b.example.com"),
        [LOST_MAP.replace("error", "warning")]
    );
}
