#!/usr/bin/env python3
"""Writes a large Terragrunt repository, to measure how the cost of an audit grows.

    tests/differential/many_units.py DIRECTORY [--units 500] [--modules 30]

Each environment has a cluster and 24 applications. An application takes its provider from the
cluster's outputs, and follows the one before it. One module in ten lacks an edge to its namespace.
"""

import argparse
from pathlib import Path

UNITS_PER_ENVIRONMENT = 25
WORKLOADS_PER_MODULE = 6
ROOT = """
locals {
  environment = read_terragrunt_config(find_in_parent_folders("environment.hcl")).locals
}
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "states", key = "${path_relative_to_include()}/terraform.tfstate" }
}
inputs = { environment = local.environment.name }
"""
ON_CLUSTER = """
dependency "cluster" {
  config_path  = "../cluster"
  mock_outputs = { endpoint = "https://mock" }
}
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<EOF
provider "kubernetes" {
  host = "${dependency.cluster.outputs.endpoint}"
}
EOF
}
"""
CLUSTER = """
variable "environment" {}
resource "aws_eks_cluster" "this" {
  name = var.environment
}
output "endpoint" { value = aws_eks_cluster.this.endpoint }
"""
APPLICATION = """
variable "environment" {}
variable "name" {}
variable "upstream" { default = "" }
variable "replicas" { default = 1 }
resource "kubernetes_namespace_v1" "this" {
  metadata { name = var.name }
}
output "namespace" { value = kubernetes_namespace_v1.this.metadata[0].name }
"""
WORKLOAD = """
resource "kubernetes_service_account_v1" "NAME" {
  metadata {
    name      = "NAME"
    namespace = NAMESPACE
  }
}
resource "kubernetes_config_map_v1" "NAME" {
  metadata {
    name      = "NAME"
    namespace = kubernetes_namespace_v1.this.metadata[0].name
  }
  data = { upstream = var.upstream, environment = var.environment }
}
resource "kubernetes_deployment_v1" "NAME" {
  count = var.replicas > 0 ? 1 : 0
  metadata {
    name      = "NAME"
    namespace = kubernetes_namespace_v1.this.metadata[0].name
  }
  spec {
    template {
      spec {
        service_account_name = kubernetes_service_account_v1.NAME.metadata[0].name
        container {
          name = "main"
          env_from {
            config_map_ref { name = kubernetes_config_map_v1.NAME.metadata[0].name }
          }
        }
      }
    }
  }
}
"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def unit(module: str, rest: str = "") -> str:
    include = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    return f'{include}terraform {{\n  source = "../../../modules//{module}"\n}}\n{rest}'


def write_repository(top: Path, units: int, modules: int) -> None:
    (top / ".git").mkdir(parents=True, exist_ok=True)
    write(top / "root.hcl", ROOT)
    write(top / "on-cluster.hcl", ON_CLUSTER)
    write(top / "modules/cluster/main.tf", CLUSTER)
    for number in range(modules - 1):
        namespace = "var.name" if number % 10 == 9 else "kubernetes_namespace_v1.this.metadata[0].name"
        workload = WORKLOAD.replace("NAMESPACE", namespace)
        workloads = "".join(workload.replace("NAME", f"w{it}") for it in range(WORKLOADS_PER_MODULE))
        write(top / f"modules/app{number}/main.tf", APPLICATION + workloads)
    for number in range(units):
        group, position = divmod(number, UNITS_PER_ENVIRONMENT)
        environment = top / f"live/environment{group}"
        if position == 0:
            write(environment / "environment.hcl", f'locals {{\n  name = "{environment.name}"\n}}\n')
            write(environment / "cluster/terragrunt.hcl", unit("cluster"))
            continue
        text = 'include "cluster" {\n  path = find_in_parent_folders("on-cluster.hcl")\n}\n'
        upstream = '""'
        if position > 1:
            text += f'dependency "upstream" {{\n  config_path = "../app{position - 1}"\n}}\n'
            upstream = "dependency.upstream.outputs.namespace"
        text += f'inputs = {{ name = "app{position}", upstream = {upstream} }}\n'
        write(environment / f"app{position}/terragrunt.hcl", unit(f"app{number % (modules - 1)}", text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--units", type=int, default=500)
    parser.add_argument("--modules", type=int, default=30)
    arguments = parser.parse_args()
    write_repository(arguments.directory, arguments.units, arguments.modules)
