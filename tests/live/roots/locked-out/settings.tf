# Laid over the provider-access root. Unlike Helm, this provider says so when it has lost its rights.
provider "kubernetes" {
  alias                  = "deployer"
  host                   = var.host
  cluster_ca_certificate = var.cluster_ca_certificate
  token                  = kubernetes_secret_v1.deployer_token.data["token"]
}

resource "kubernetes_config_map_v1" "settings" {
  provider = kubernetes.deployer

  metadata {
    name = "settings"
  }
}
