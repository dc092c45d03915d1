variable "namespaces" {
  type = set(string)
}

resource "kubernetes_namespace_v1" "team" {
  for_each = var.namespaces

  metadata {
    name = each.key
  }
}
