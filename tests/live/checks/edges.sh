# shellcheck shell=bash disable=SC2154  # tests/live/run sets $live, $work and $graph_audit.
#
# Two plans that do more than they should: one deletes an object that it does not list, and one replaces an object for a
# label elsewhere. graph-audit reports each, and its advice prevents it.

root=$work/root

tf() { terraform -chdir="$root" "$@" -no-color; }

deploy_root() {
  rm -rf "$root"
  cp -r "$live/roots/common" "$root"
  cp -r "$live/roots/$1/." "$root"
  # The local mirror holds the providers under the name of one registry host.
  sed -i "s|\"hashicorp/|\"$(ls "$LAB_TOOLS/plugins")/hashicorp/|" "$root/providers.tf"
  tf init && tf apply -auto-approve
}

save_plan() { tf plan -out=tfplan "$@" && tf show -json tfplan >"$root/plan.json"; }

audit_plan() { (cd "$root" && "$graph_audit" plan.json --format concise --fail-on warning); }

audit_plan_alone() (
  mkdir -p "$work/alone" && cd "$work/alone" && "$graph_audit" - --format concise --fail-on warning <"$root/plan.json"
)

is_gone_but_in_state() {
  fails_with NotFound kubectl get configmap settings --namespace shop &&
    says kubernetes_config_map_v1.settings tf state list
}

replace_with_namespace() {
  local trigger='lifecycle { replace_triggered_by = [kubernetes_namespace_v1.shop.metadata[0].uid] }'
  sed -i "\$i\\  $trigger" "$root/main.tf" && tf apply -auto-approve
}

identity_uid() { kubectl get configmap --namespace blog --selector role=identity --output 'jsonpath={.items[0].metadata.uid}'; }

# apply_keeps_identity yes|no: whether the ConfigMap is the same object after the saved plan is applied.
apply_keeps_identity() {
  local before after kept=no
  before=$(identity_uid) && tf apply tfplan && after=$(identity_uid) || return
  [[ $before != "$after" ]] || kept=yes
  [[ $kept == "$1" ]]
}

narrow_the_edge() {
  sed -i '/depends_on/d' "$root/main.tf" && (cd "$root" && "$graph_audit" fix --write && "$graph_audit" --fail-on note)
}

fresh_cluster
replace=-replace=kubernetes_namespace_v1.shop
check "cascade: it deploys" deploy_root cascade
check "cascade: the plan lists only the namespace" says "1 to add, 0 to change, 1 to destroy" save_plan "$replace"
check "cascade: it is reported" fails_with "error[cascade] kubernetes_config_map_v1.settings" audit_plan
check "cascade: the apply succeeds" tf apply tfplan
check "cascade: the ConfigMap is gone, and still in state" is_gone_but_in_state
check "cascade: the advice applies" replace_with_namespace
check "cascade: the plan then lists both" says "2 to add, 0 to change, 2 to destroy" save_plan "$replace"
check "cascade: and its audit is clean" audit_plan

finding="warning[deferred-read] module.app.kubernetes_config_map_v1.identity"
check "deferred-read: it deploys" deploy_root module-depends-on
check "deferred-read: a new label plans a replacement" says "identity must be replaced" save_plan -var label=b
check "deferred-read: it is reported" fails_with "$finding" audit_plan
check "deferred-read: also without the source" fails_with "$finding" audit_plan_alone
check "deferred-read: the apply makes the ConfigMap anew" apply_keeps_identity no
check "deferred-read: the advice gives a narrower edge" narrow_the_edge
check "deferred-read: a new label then replaces nothing" says "0 to add, 1 to change, 0 to destroy" save_plan -var label=c
check "deferred-read: and its audit is clean" audit_plan
check "deferred-read: and the ConfigMap stays" apply_keeps_identity yes
