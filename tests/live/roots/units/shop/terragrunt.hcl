include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  after_hook "tell" {
    commands     = ["apply"]
    execute      = ["touch", "${get_terragrunt_dir()}/../tried"]
    run_on_error = true
  }
}
