# shellcheck shell=bash disable=SC2154  # tests/live/run sets $live, $work and $graph_audit.
#
# Two Terragrunt units, of which one uses the other's namespace: the worst order fails, and passes with the patch.
#
# The namespace's unit is slow to start. So the other one goes first unless Terragrunt has a reason to hold it back.

units=$work/units

# run_all ACTION [SECONDS]: the namespace's unit waits that long at most for the other to have had its turn.
run_all() {
  rm -f "$units/tried"
  (cd "$units" && HEAD_START=${2:-0} TG_TF_PATH=terraform \
    "$terragrunt_tools/bin/terragrunt" --non-interactive --no-color run --all "$1")
}

copy_units() {
  local unit
  cp -r "$live/roots/units" "$units"
  for unit in platform shop; do
    cp "$live"/roots/common/*.tf "$units/$unit"
    # The local mirror holds the providers under the name of one registry host.
    sed -i "s|\"hashicorp/|\"$(ls "$LAB_TOOLS/plugins")/hashicorp/|" "$units/$unit/providers.tf"
  done
  echo "inputs = { host = \"$TF_VAR_host\" }" >"$units/root.hcl"
}

names_both_units() {
  local report
  report=$(cd "$units" && "$graph_audit" --format json)
  grep -Eq '"prerequisite_root": ?"platform"' <<<"$report"
}

patch_units() { (cd "$units" && "$graph_audit" fix | tee /dev/stderr | git apply && "$graph_audit" --fail-on warning); }

terragrunt_tools=$("$live/../tools/install" terragrunt)
fresh_cluster
copy_units
check "units: the need between them is reported" names_both_units
check "units: side by side, the apply fails" fails_with 'namespaces "shop" not found' run_all apply 120
check "units: what was made is destroyed" run_all destroy
check "units: the patch applies, and the audit is clean" patch_units
check "units: with the patch, the apply passes" run_all apply 8
check "units: with the patch, the destroy passes" run_all destroy
