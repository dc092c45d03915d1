name: graph-audit
description: Find missing ordering edges in Terraform and Pulumi before a create or destroy trips over them
branding:
  icon: git-merge
  color: purple

inputs:
  path:
    description: Directories or files to audit, one a line
    default: .
  fail-on:
    description: The lowest level that fails the step (error, warning, note or never). The default is `fail-on` in graph-audit.toml, or error
  since:
    description: Report only what is new since this git ref. Check out with `fetch-depth` 0
  baseline:
    description: Leave out the findings that this file lists. The default is `baseline` in graph-audit.toml
  args:
    description: More arguments, one a line, such as `--strict` or `--var-file=prod.tfvars`
  report-directory:
    description: Where the reports are written. The default is a new temporary directory
  version:
    description: The release to download. The default is the action's own tag; at any other ref, the action is built from source
  binary:
    description: A graph-audit that is already installed, to run in place of a download

outputs:
  status:
    description: 0 if it passed, 1 for findings or, with `--strict`, an incomplete audit, and 2 for bad input
    value: ${{ steps.audit.outputs.status }}
  report-directory:
    description: Holds graph-audit.json, graph-audit.sarif, graph-audit.html, graph-audit.md and graph-audit.patch
    value: ${{ steps.audit.outputs.report-directory }}

runs:
  using: composite
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
    - id: audit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/audit"
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.install.outputs.binary }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORT_DIRECTORY: ${{ inputs.report-directory }}
