terraform {
  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "~> 3.1"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = "~> 3.1"
    }
  }
}

variable "host" {
  type    = string
  default = "https://127.0.0.1:28443"
}

variable "admin_token" {
  type      = string
  default   = "dummy-admin-token"
  sensitive = true
}

provider "kubernetes" {
  host  = var.host
  token = var.admin_token
}

provider "helm" {
  kubernetes = {
    host  = var.host
    token = [kubernetes_secret_v1.deployer_token.data["token"], kubernetes_cluster_role_binding_v1.deployer][0] # Keeps the value, and adds an ordering edge.
  }
}
