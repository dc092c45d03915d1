apiVersion: v1
kind: Config
current-context: staging
clusters:
  - name: staging
    cluster:
      server: https://cluster.example.com
contexts:
  - name: staging
    context:
      cluster: staging
      user: build-server
users:
  - name: build-server
    user:
      client-certificate: expired.crt
