data "kubernetes_namespace_v1" "system" {
  metadata {
    name = "kube-system"
  }
}

locals {
  name = "cluster-${data.kubernetes_namespace_v1.system.metadata[0].uid}"
}

resource "kubernetes_config_map_v1" "identity" {
  metadata {
    name      = local.name
    namespace = "blog"
    labels    = { role = "identity" }
  }
}
