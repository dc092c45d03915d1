"""A provider that signs in as a ServiceAccount. It waits for the token, but not for the account's rights."""

import base64
import json
from collections.abc import Mapping

import pulumi
import pulumi_kubernetes as k8s

account = k8s.core.v1.ServiceAccount("deployer", metadata={"name": "deployer", "namespace": "kube-system"})

binding = k8s.rbac.v1.ClusterRoleBinding(
    "deployer",
    metadata={"name": "deployer"},
    role_ref={"api_group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
    subjects=[{"kind": "ServiceAccount", "name": account.metadata.name, "namespace": "kube-system"}],
)

token = k8s.core.v1.Secret(
    "deployer-token",
    type="kubernetes.io/service-account-token",
    metadata={
        "name": "deployer-token",
        "namespace": "kube-system",
        "annotations": {"kubernetes.io/service-account.name": account.metadata.name},
    },
)


def kubeconfig(data: Mapping[str, str]) -> str:
    return json.dumps(
        {
            "clusters": [{"name": "shop", "cluster": {"server": "https://cluster.example.com"}}],
            "users": [{"name": "deployer", "user": {"token": base64.b64decode(data["token"]).decode()}}],
            "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "deployer"}}],
            "current-context": "shop",
        }
    )


as_deployer = k8s.Provider(
    "as-deployer",
    kubeconfig=token.data.apply(kubeconfig),
)

k8s.helm.v3.Release(
    "web",
    name="web",
    chart="web",
    version="1.0.0",
    repository_opts={"repo": "https://charts.example.com"},
    opts=pulumi.ResourceOptions(provider=as_deployer),
)
