include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//shop"
}

dependency "cluster" {
  config_path = "../cluster"
}

inputs = {
  endpoint  = dependency.cluster.outputs.endpoint
  namespace = "shop"
}
