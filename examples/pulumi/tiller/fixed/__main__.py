"""Tiller's account and binding, and a release that waits for both."""

import pulumi
import pulumi_kubernetes as k8s

account = k8s.core.v1.ServiceAccount("tiller", metadata={"name": "tiller", "namespace": "kube-system"})

binding = k8s.rbac.v1.ClusterRoleBinding(
    "tiller",
    metadata={"name": "tiller"},
    role_ref={"api_group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
    subjects=[{"kind": "ServiceAccount", "name": account.metadata.name, "namespace": "kube-system"}],
)

k8s.helm.v3.Release(
    "web",
    name="web",
    chart="web",
    version="1.0.0",
    repository_opts={"repo": "https://charts.example.com"},
    opts=pulumi.ResourceOptions(depends_on=[binding]),
)
