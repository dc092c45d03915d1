# Every unit gets this provider. The cluster's unit makes no use of it.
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
  EOF
}
