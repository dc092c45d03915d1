include "root" {
  path = find_in_parent_folders("root.hcl")
}

# This holds the unit back until the other one has had its turn, or for $HEAD_START seconds.
terraform {
  before_hook "slow_start" {
    commands = ["apply"]
    execute  = ["sh", "-c", "for _ in $(seq $HEAD_START); do [ -e ${get_terragrunt_dir()}/../tried ] && break; sleep 1; done"]
  }
}
