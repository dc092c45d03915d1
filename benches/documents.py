"""Large plans and Pulumi exports: teams of a namespace and nine Deployments, with one hazard in 100 resources."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

SAMPLE = 100
PULUMI_URN = "urn:pulumi:bench::bench::"
PULUMI_PROVIDER = f"{PULUMI_URN}pulumi:providers:kubernetes::default"


class Resource(NamedTuple):
    name: str
    namespace: str | None = None
    ordered: bool = True


def resources(count: int) -> Iterator[Resource]:
    for index in range(count):
        team = f"team{index // 10}"
        yield Resource(f"app{index}", team, index % 100 != 99) if index % 10 else Resource(team)


def labels(resource: Resource) -> Json:
    return {f"app.kubernetes.io/{key}": resource.name for key in ["name", "instance", "component", "part-of"]}


def fields(resource: Resource, block: Callable[[Json], object]) -> Json:
    """An object's fields. `block` writes a nested block, which is a list of one in Terraform."""
    metadata = {"name": resource.name, "labels": labels(resource)}
    if resource.namespace is None:
        return {"metadata": block(metadata)}
    container = {
        "name": "app",
        "image": "registry.example.com/app:1.2.3",
        "args": [f"--option-{index}=value" for index in range(8)],
        "env": [{"name": f"SETTING_{index}", "value": f"{resource.name}-value-{index}"} for index in range(24)],
        "resources": block({"limits": {"cpu": "500m", "memory": "512Mi"}, "requests": {"cpu": "100m"}}),
    }
    pod = {"container" if isinstance(block({}), list) else "containers": [container]}
    template = {"metadata": block({"labels": labels(resource)}), "spec": block(pod)}
    return {
        "metadata": block({**metadata, "namespace": resource.namespace}),
        "spec": block({"replicas": 2, "template": block(template)}),
    }


def plan(count: int) -> Json:
    planned, changes, configured = [], [], []
    for resource in resources(count):
        kind = "kubernetes_deployment_v1" if resource.namespace else "kubernetes_namespace_v1"
        identity = {"address": f"{kind}.{resource.name}", "mode": "managed", "type": kind, "name": resource.name}
        instance = {**identity, "provider_name": "registry.terraform.io/hashicorp/kubernetes"}
        values = fields(resource, lambda body: [body])
        metadata: Json = {"name": {"constant_value": resource.name}}
        if resource.namespace:
            target = f"kubernetes_namespace_v1.{resource.namespace}"
            references = {"references": [f"{target}.metadata[0].name", f"{target}.metadata[0]", target]}
            metadata["namespace"] = references if resource.ordered else {"constant_value": resource.namespace}
        change = {"actions": ["create"], "before": None, "after": values, "after_unknown": {"id": True}}
        planned.append({**instance, "values": values, "sensitive_values": {}})
        changes.append({**instance, "change": change})
        configured.append(
            {**identity, "provider_config_key": "kubernetes", "expressions": expressions(values, metadata)}
        )
    provider = {"name": "kubernetes", "full_name": "registry.terraform.io/hashicorp/kubernetes"}
    return {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"resources": planned}},
        "resource_changes": changes,
        "configuration": {"provider_config": {"kubernetes": provider}, "root_module": {"resources": configured}},
    }


def expressions(values: Json, metadata: Json) -> Json:
    """The configuration that gives these values, with these expressions in its metadata."""

    def of(value: object) -> object:
        if isinstance(value, list) and isinstance(value[0], dict):
            return [{key: of(inner) for key, inner in body.items()} for body in value]
        return {"constant_value": value}

    own = {key: of(value) for key, value in values["metadata"][0].items()}
    return {**{key: of(value) for key, value in values.items()}, "metadata": [{**own, **metadata}]}


def export(count: int) -> Json:
    entries: list[Json] = [{"urn": PULUMI_PROVIDER, "custom": True, "id": "1", "type": "pulumi:providers:kubernetes"}]
    for resource in resources(count):
        version, kind = ("apps/v1", "Deployment") if resource.namespace else ("v1", "Namespace")
        token = f"kubernetes:{version if resource.namespace else 'core/v1'}:{kind}"
        inputs = {"apiVersion": version, "kind": kind, **fields(resource, lambda body: body)}
        namespace = f"{PULUMI_URN}kubernetes:core/v1:Namespace::{resource.namespace}"
        entries.append(
            {
                "urn": f"{PULUMI_URN}{token}::{resource.name}",
                "custom": True,
                "id": resource.name,
                "type": token,
                "inputs": inputs,
                "outputs": {**inputs, "__inputs": inputs, "status": {"observedGeneration": 1}},
                "provider": f"{PULUMI_PROVIDER}::1",
                "dependencies": [namespace] if resource.namespace and resource.ordered else [],
            }
        )
    manifest = {"time": "2026-01-01T00:00:00Z", "magic": "", "version": "v3.200.0"}
    return {"version": 3, "deployment": {"manifest": manifest, "resources": entries}}


def write(directory: Path, megabytes: int, kind: str) -> int:
    """Writes `input.json` of about this size, without spaces, and returns the number of hazards."""

    def text(count: int) -> str:
        return json.dumps((plan if kind == "plan" else export)(count), separators=(",", ":"))

    count = megabytes * 10**6 // len(text(SAMPLE)) * SAMPLE
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "input.json").write_text(text(count))
    return count // 100
