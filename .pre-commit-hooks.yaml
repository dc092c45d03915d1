# A graph needs its whole root, so the hooks take no file names.
- id: graph-audit
  name: graph-audit
  description: Find missing ordering edges in Terraform. Builds graph-audit with cargo.
  entry: graph-audit
  language: rust
  files: (\.(tf|tofu|tfvars)(\.json)?|(^|/)graph-audit\.toml)$
  pass_filenames: false

- id: graph-audit-installed
  name: graph-audit
  description: Find missing ordering edges in Terraform. Runs the graph-audit on the PATH.
  entry: graph-audit
  language: system
  files: (\.(tf|tofu|tfvars)(\.json)?|(^|/)graph-audit\.toml)$
  pass_filenames: false
