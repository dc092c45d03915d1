//! Providers that configure a server, and the charts that run that server.

use super::TypesInUse;
use super::hosts::host_of;
use super::values::Values;
use super::view::{Arguments, View};
use crate::catalogue::clouds::provider_of;
use crate::model::object::Server;
use crate::model::{Name, Object};

/// The provider, the argument that holds its server's address, and the charts.
const SERVERS: &[(&str, &str, &[&str])] = &[
    ("argocd", "server_addr", &["argo-cd"]),
    ("artifactory", "url", &["artifactory", "artifactory-oss"]),
    ("authentik", "url", &["authentik"]),
    ("consul", "address", &["consul"]),
    ("gitea", "base_url", &["gitea"]),
    ("gitlab", "base_url", &["gitlab"]),
    ("grafana", "url", &["grafana", "kube-prometheus-stack"]),
    ("harbor", "url", &["harbor"]),
    ("keycloak", "url", &["keycloak", "keycloakx"]),
    ("minio", "minio_server", &["minio"]),
    ("rancher2", "api_url", &["rancher"]),
    ("sonarqube", "host", &["sonarqube"]),
    ("vault", "address", &["vault"]),
];

/// The keys under which a chart takes the name that it is reached by.
const HOST_KEYS: &[&str] = &["core", "domain", "host", "hostname", "hosts"];

/// Whether a type may live in a server that the stack runs.
pub fn covers(resource_type: &str, types_in_use: &TypesInUse) -> bool {
    let kind = provider_of(resource_type);
    SERVERS.iter().any(|(provider, ..)| *provider == kind) && types_in_use.contains("helm_release")
}

/// The host that a provider of this kind calls.
pub fn host_of_provider(kind: &str, arguments: Arguments<'_>) -> Option<Name> {
    let (_, argument, _) = SERVERS.iter().find(|(provider, ..)| *provider == kind)?;
    let forwards = || {
        arguments.at("port_forward").flag(false) == Some(true)
            || arguments.at("port_forward_with_namespace").is_set()
    };
    if kind == "argocd" && forwards() {
        return Some("localhost".into());
    }
    Some(host_of(arguments.at(argument).name()?.raw()).into())
}

pub fn of_release(chart: &str, values: &Values<'_>) -> Option<Object> {
    let (provider, ..) = SERVERS
        .iter()
        .find(|(.., charts)| charts.contains(&chart))?;
    let mut hosts = Vec::new();
    for (_, section) in values.enabled_sections() {
        for item in HOST_KEYS.iter().flat_map(|key| section.entry(key).items()) {
            let spellings = [item.entry("host"), item.entry("name"), item];
            hosts.extend(spellings.iter().filter_map(View::name));
        }
    }
    Some(Object::Server(Server { provider, hosts }))
}
