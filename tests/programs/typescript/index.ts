// Every release here names its namespace as text. Each gives its options in another way.

import * as k8s from "@pulumi/kubernetes";
import { ComponentResource } from "@pulumi/pulumi";

const chart = "oci://registry.example.com/web";

const provider = new k8s.Provider("cluster");
const settings = new k8s.core.v1.ConfigMap("settings", { metadata: { name: "settings" } }, { provider });
const shared = { provider, protect: true, dependsOn: [settings] };
export const held = new k8s.core.v1.Namespace("shop", { metadata: { name: "shop" } }, { provider });
new k8s.core.v1.Namespace("tools", { metadata: { name: "tools" } }, { provider });

new k8s.helm.v3.Release("written", { chart, namespace: "shop" }, { provider });
new k8s.helm.v3.Release(
    "listed",
    { chart, namespace: "tools" },
    {
        provider,
        dependsOn: [
            settings // It reads them.
        ],
    },
);
new k8s.helm.v3.Release("single", { chart, namespace: "shop" }, { provider, dependsOn: settings });
new k8s.helm.v3.Release("shared", { chart, namespace: "shop" }, shared);
new k8s.helm.v3.Release("spread", { chart, namespace: "shop" }, { ...shared, protect: false });

["red", "blue"].forEach((team) => {
    new k8s.core.v1.Namespace(`team-${team}`, { metadata: { name: team } });
    new k8s.helm.v3.Release(`web-${team}`, {
        chart,
        namespace: team,
    });
});

class Tenant extends ComponentResource {
    readonly home: k8s.core.v1.Namespace;

    constructor(name: string) {
        super("shop:index:Tenant", name);
        this.home = new k8s.core.v1.Namespace(name, { metadata: { name } }, { parent: this });
        new k8s.helm.v3.Release(`${name}-api`, { chart, namespace: name }, { parent: this });
    }
}

const first = new Tenant("first");
new Tenant("second");
new k8s.helm.v3.Release("guest", { chart, namespace: "first" });
