include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//shop"
}

dependency "cluster" {
  config_path = "../cluster"
}

dependencies {
  paths = ["../platform"]
}

inputs = {
  endpoint  = dependency.cluster.outputs.endpoint
  namespace = "shop"
}
