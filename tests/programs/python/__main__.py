"""Every release here names its namespace as text. Each gives its options in another way."""

import pulumi_kubernetes as k8s
from pulumi import ComponentResource, ResourceOptions

CHART = "oci://registry.example.com/web"

provider = k8s.Provider("cluster")
shared = ResourceOptions(provider=provider, protect=True)
settings = k8s.core.v1.ConfigMap("settings", metadata={"name": "settings"}, opts=shared)
held = k8s.core.v1.Namespace("shop", metadata={"name": "shop"}, opts=shared)
k8s.core.v1.Namespace("tools", metadata={"name": "tools"}, opts=shared)

k8s.helm.v3.Release("written", chart=CHART, namespace="shop", opts=ResourceOptions(provider=provider))
k8s.helm.v3.Release(
    "listed",
    chart=CHART,
    namespace="tools",
    opts=ResourceOptions(
        provider=provider,
        depends_on=[settings],  # It reads them.
    ),
)
k8s.helm.v3.Release(
    "single", chart=CHART, namespace="shop", opts=ResourceOptions(provider=provider, depends_on=settings)
)
k8s.helm.v3.Release("shared", chart=CHART, namespace="shop", opts=shared)
k8s.helm.v3.Release("positional", k8s.helm.v3.ReleaseArgs(chart=CHART, namespace="shop"), shared)

for team in ["red", "blue"]:
    k8s.core.v1.Namespace(f"team-{team}", metadata={"name": team})
    k8s.helm.v3.Release(f"web-{team}", chart=CHART, namespace=team)


class Tenant(ComponentResource):
    def __init__(self, name: str) -> None:
        super().__init__("shop:index:Tenant", name)
        self.home = k8s.core.v1.Namespace(name, metadata={"name": name}, opts=ResourceOptions(parent=self))
        k8s.helm.v3.Release(f"{name}-api", chart=CHART, namespace=name, opts=ResourceOptions(parent=self))


first = Tenant("first")
Tenant("second")
k8s.helm.v3.Release("guest", chart=CHART, namespace="first")
