# shellcheck shell=bash disable=SC2154  # tests/live/run sets $live, $work and $graph_audit.
#
# A destroy gets stuck, `diagnose` reads its real log, and the commands that it prints finish the destroy.

stuck=$work/stuck

in_stuck() { (cd "$stuck" && "$@"); }

# stuck_root ROOT...: lays the roots over each other.
stuck_root() {
  local name
  rm -rf "$stuck"
  cp -r "$live/roots/common" "$stuck"
  for name in "$@"; do cp -r "$live/roots/$name/." "$stuck"; done
  sed -i "s|\"hashicorp/|\"$(ls "$LAB_TOOLS/plugins")/hashicorp/|" "$stuck/providers.tf"
  in_stuck terraform init -input=false >/dev/null
}

deploy_luckily() {
  in_stuck terraform apply -auto-approve -target="$1" && in_stuck terraform apply -auto-approve
}

# get_stuck PREREQUISITE FLAG...: the worst order of a destroy, saved as it was printed.
get_stuck() {
  in_stuck terraform destroy -auto-approve -target="$1" "${@:2}" >"$stuck/destroy.log" 2>&1 &&
    ! in_stuck terraform destroy -auto-approve -refresh=false "${@:2}" >>"$stuck/destroy.log" 2>&1
}

# diagnosis_says TEXT...
diagnosis_says() {
  local status=0 text
  in_stuck "$graph_audit" diagnose destroy.log >"$work/diagnosis" || status=$?
  cat "$stuck/destroy.log" "$work/diagnosis"
  ((status == 1)) || return
  for text in "$@"; do grep -qF "$text" "$work/diagnosis" || return; done
}

# follow_steps EDIT: runs the commands of each cause's first step. EDIT is a sed script that fills in their blanks.
follow_steps() {
  local command
  awk '/^  [0-9]\. / { first = /^  1\. / } first && sub(/^ +\$ /, "")' "$work/diagnosis" | sed "$1" >"$work/commands"
  [[ -s $work/commands ]] || return
  while read -r command; do
    echo "$command"
    in_stuck bash -c "$command" <<<yes || return
  done <"$work/commands"
}

# is_finished KINDS: the state is empty, and the cluster holds nothing of ours.
is_finished() {
  [[ -z $(in_stuck terraform state list) ]] &&
    ! kubectl get "$1" --all-namespaces --output name | grep -Ev '/(default|kube-.*|extension-.*)$'
}

# Stands in for the operator's pod, which cannot run without nodes.
clear_finalizers() {
  local queue
  while sleep 1; do
    kubectl get deployment queue-operator || continue
    for queue in $(kubectl get queues --namespace shop \
      --output 'jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}'); do
      kubectl --as=system:serviceaccount:default:queue-operator patch queue "$queue" --namespace shop \
        --type merge --patch '{"metadata":{"finalizers":null}}' || true
    done
  done
}

fresh_cluster
helm_tools=$("$live/../tools/install" helm)

stuck_root provider-access locked-out
binding=kubernetes_cluster_role_binding_v1.deployer
check "diagnose, provider-access: it deploys" deploy_luckily "$binding"
check "diagnose, provider-access: the destroy gets stuck" get_stuck "$binding"
check "diagnose, provider-access: the log leads to the pair, and to the release that Helm left" diagnosis_says \
  "cause[provider-access]: kubernetes_config_map_v1.settings needs $binding" "helm_release.web needs $binding"
check "diagnose, provider-access: the printed steps run" follow_steps \
  "s|^helm |$helm_tools/bin/helm |; s/NAMESPACE/default/; s/NAME/web/"
check "diagnose, provider-access: the destroy is finished" is_finished configmaps,secrets

stuck_root finalizer
clear_finalizers >/dev/null 2>&1 &
stand_in=$!
check "diagnose, finalizer: it deploys" deploy_luckily helm_release.queue_operator
check "diagnose, finalizer: the destroy gets stuck" get_stuck helm_release.queue_operator -json
check "diagnose, finalizer: the -json log leads to the pair" diagnosis_says \
  "cause[finalizer]: helm_release.orders needs helm_release.queue_operator"
check "diagnose, finalizer: the printed steps run" follow_steps ""
check "diagnose, finalizer: the destroy is finished" is_finished namespaces,crds,deployments,secrets
kill "$stand_in"
