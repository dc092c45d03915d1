# Every release here names its namespace as text. Each gives its options in another way.
name: shop
runtime: yaml
resources:
  cluster:
    type: pulumi:providers:kubernetes
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: settings
    options:
      provider: ${cluster}
  home:
    type: kubernetes:core/v1:Namespace
    name: shop
    properties:
      metadata:
        name: shop
    options:
      provider: ${cluster}

  written:
    type: kubernetes:helm.sh/v3:Release
    options:
      provider: ${cluster}
      protect: true
    properties:
      chart: oci://registry.example.com/web
      namespace: shop
  listed:
    type: kubernetes:helm.sh/v3:Release
    properties:
      chart: oci://registry.example.com/web
      namespace: shop
    options:
      dependsOn:
      - ${settings} # It reads them.
      provider: ${cluster}
  inline:
    type: kubernetes:helm.sh/v3:Release
    properties:
      chart: oci://registry.example.com/web
      namespace: shop
    options:
      provider: ${cluster}
      dependsOn: ["${settings}"]
  bare:
    type: kubernetes:helm.sh/v3:Release
    properties:
      chart: oci://registry.example.com/web
      namespace: tools
      description: |
        A text that runs to the end of its entry.
        # This is no comment.

  # It stands after the release that needs it.
  tools:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata:
        name: tools
