settings:
  kubeContext: staging

helmRepos:
  jetstack: https://charts.jetstack.io
  kedacore: https://kedacore.github.io/charts

namespaces:
  cert-manager:
  keda:

apps:
  cert-manager:
    enabled: true
    namespace: cert-manager
    chart: jetstack/cert-manager
    version: v1.16.2
    wait: true
    priority: -2
    set:
      crds.enabled: "true"

  keda:
    enabled: true
    namespace: keda
    chart: kedacore/keda
    version: 2.16.0
    wait: true
    priority: -2

  issuers:
    enabled: true
    namespace: cert-manager
    chart: charts/issuers
    version: 1.0.0
    wait: true
    priority: -2

  worker:
    enabled: true
    namespace: shop
    chart: charts/worker
    version: 1.0.0
    wait: true
