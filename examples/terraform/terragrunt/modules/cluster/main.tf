variable "name" {
  type = string
}

resource "google_container_cluster" "this" {
  name             = var.name
  location         = "europe-west1"
  enable_autopilot = true
}

output "endpoint" {
  value = "https://${google_container_cluster.this.endpoint}"
}
