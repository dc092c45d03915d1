variable "label" {
  default = "a"
}

resource "kubernetes_namespace_v1" "blog" {
  metadata {
    name   = "blog"
    labels = { team = var.label }
  }
}

module "app" {
  source = "./app"

  depends_on = [kubernetes_namespace_v1.blog]
}
