"""A Terragrunt repository whose units share a few modules, with a known number of hazards."""

from pathlib import Path

import roots

UNITS_PER_ENVIRONMENT = 25
# Besides those of the cluster and of the platform.
SERVICE_MODULES = 28
WORKLOADS_PER_SERVICE = 3
# The first module has a hazard of its own, so its patch is tried in every unit that uses it.
HAZARDOUS_MODULE = 0

ROOT = """\
generate "kubernetes" {
  path      = "kubernetes.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<-EOF
    variable "endpoint" {
      type    = string
      default = null
    }

    provider "kubernetes" {
      host = var.endpoint
    }

    provider "helm" {
      kubernetes = { host = var.endpoint }
    }
  EOF
}
"""
CLUSTER = """\
resource "google_container_cluster" "this" {
  name             = var.name
  location         = "europe-west1"
  enable_autopilot = true
}

output "endpoint" {
  value = "https://${google_container_cluster.this.endpoint}"
}
"""
INPUTS = """\
variable "name" {
  type = string
}

locals {
  labels = { environment = var.name }
}
"""


def service(number: int) -> str:
    """A namespace with workloads, and a ConfigMap in the platform's namespace."""
    team = f"service_{number}"
    own = roots.literal(team) if number == HAZARDOUS_MODULE else roots.reference(team)
    workloads = [roots.block("workload", f"app_{app}", roots.reference(team)) for app in range(WORKLOADS_PER_SERVICE)]
    settings = [
        roots.block("kubernetes_config_map_v1", "settings", own),
        roots.block("kubernetes_config_map_v1", team, roots.literal("shared")),
    ]
    return "\n".join([roots.namespace(team), *workloads, *settings])


def unit(module: str, environment: str, after: list[str]) -> str:
    blocks = [
        'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}',
        f'terraform {{\n  source = "../../../modules//{module}"\n}}',
        *(f'dependency "{other}" {{\n  config_path = "../{other}"\n}}' for other in after),
    ]
    endpoint = "  endpoint = dependency.cluster.outputs.endpoint\n" if after else ""
    return "\n\n".join([*blocks, f'inputs = {{\n  name     = "{environment}"\n{endpoint}}}\n'])


def write(directory: Path, count: int) -> int:
    """Writes `count` units, and returns the number of hazards. One in each environment lacks a dependency."""
    modules = {"cluster": CLUSTER, "platform": roots.namespace("shared")}
    modules |= {f"service_{number}": service(number) for number in range(SERVICE_MODULES)}
    files = {"live/root.hcl": ROOT}
    for module, text in modules.items():
        files |= {f"modules/{module}/main.tf": text, f"modules/{module}/variables.tf": INPUTS}
    hazards = 0
    for index in range(count // UNITS_PER_ENVIRONMENT):
        environment = f"site-{index}"
        dependencies = {"cluster": [], "platform": ["cluster"]}
        for position in range(UNITS_PER_ENVIRONMENT - len(dependencies)):
            number = (index + position) % SERVICE_MODULES
            dependencies[f"service_{number}"] = ["cluster", "platform"] if position else ["cluster"]
            hazards += (position == 0) + (number == HAZARDOUS_MODULE)
        for module, after in dependencies.items():
            files[f"live/{environment}/{module}/terragrunt.hcl"] = unit(module, environment, after)
    roots.write(directory, files)
    return hazards
