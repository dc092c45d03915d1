//! Of the safe edits, the patch holds the one that a person would write.

use crate::fix_support::{
    COUNTED_NAMESPACE, CURRENT, NAMESPACE, assert_patch_with, assert_repair, first_fix, unpatched,
};

fn keyed(namespaces: &str, releases: &str, name: &str, repair: &str) -> String {
    format!(
        "variable \"teams\" {{ default = {{ a = {{ on = true }} }} }}\n\
         resource \"kubernetes_namespace\" \"team\" {{\n  {namespaces}\n  metadata {{\n    \
         name = {name}\n  }}\n}}\n\nresource \"helm_release\" \"team\" {{\n  {releases}\n\n{repair}}}\n"
    )
}

#[test]
fn blocks_that_repeat_alike_are_tied_by_their_key() {
    let filtered = "for_each = { for name, team in var.teams : name => team if team.on }";
    for (repetition, own, other, index) in [
        (
            "for_each = toset([\"a\", \"b\"])",
            "each.key",
            "each.value",
            "each.key",
        ),
        (
            filtered,
            "\"t-${each.key}\"",
            "\"t-${each.key}\"",
            "each.key",
        ),
        (
            "count = 2",
            "\"t-${count.index}\"",
            "\"t-${count.index}\"",
            "count.index",
        ),
    ] {
        let repair = format!(
            "-  namespace = {other}\n+  namespace = kubernetes_namespace.team[{index}].metadata[0].name\n"
        );
        assert_repair(&[
            CURRENT,
            ("main.tf", &keyed(repetition, repetition, own, &repair)),
        ]);
    }
}

#[test]
fn blocks_that_repeat_differently_get_depends_on() {
    let repair = "  namespace = each.key\n+\n+  depends_on = [kubernetes_namespace.team]\n";
    let (all, some) = (
        "for_each = toset([\"a\", \"b\"])",
        "for_each = toset([\"a\"])",
    );
    assert_repair(&[CURRENT, ("main.tf", &keyed(all, some, "each.key", repair))]);
    // In a map, a key and its value are equal only by chance.
    let map = "for_each = { a = \"a\" }";
    assert_repair(&[CURRENT, ("main.tf", &keyed(map, map, "each.value", repair))]);
}

const RELEASE: &str = "variable \"namespace\" {}\nresource \"helm_release\" \"web\" {\n  namespace = var.namespace\n}\n";
const FIXED_RELEASE: &str = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n}\n";

#[test]
fn a_repeated_call_is_tied_by_its_key() {
    let main = r#"
resource "kubernetes_namespace" "team" {
  for_each = toset(["a", "b"])
  metadata { name = each.key }
}
module "web" {
  source   = "./web"
  for_each = toset(["a", "b"])

-  namespace = each.key
+  namespace = kubernetes_namespace.team[each.key].metadata[0].name
}
"#;
    assert_repair(&[CURRENT, ("main.tf", main), ("web/main.tf", RELEASE)]);
}

#[test]
fn a_name_leaves_its_module_through_a_new_output() {
    let main = r#"
module "space" { source = "./space" }
module "web" {
  source = "./web"

-  namespace = "shop"
+  namespace = module.space.shop_namespace_name
}
"#;
    let output = "+\n+output \"shop_namespace_name\" {\n+  value = kubernetes_namespace.shop.metadata[0].name\n+}\n";
    let space = format!("{NAMESPACE}{output}");
    let files = [
        CURRENT,
        ("main.tf", main),
        ("space/main.tf", &space),
        ("web/main.tf", RELEASE),
    ];
    assert_repair(&files);
    let summary = first_fix(&unpatched(&files), &[])["summary"].to_string();
    assert!(
        summary.contains("waits for `module.space.kubernetes_namespace.shop`"),
        "{summary}"
    );
}

#[test]
fn a_module_without_data_sources_gets_a_plain_depends_on() {
    let main = format!(
        "{NAMESPACE}module \"web\" {{\n  source = \"./web\"\n+\n+  depends_on = [kubernetes_namespace.shop]\n}}\n"
    );
    assert_repair(&[CURRENT, ("main.tf", &main), ("web/main.tf", FIXED_RELEASE)]);
}

#[test]
fn a_module_gets_no_new_input_for_its_own_example() {
    let module = format!("data \"aws_region\" \"here\" {{}}\n{FIXED_RELEASE}");
    let example = format!(
        "{}{NAMESPACE}module \"web\" {{\n  source = \"../..\"\n}}\n",
        CURRENT.1
    );
    let files = [("main.tf", &*module), ("examples/basic/main.tf", &example)];
    let project = assert_patch_with(&[], &files);
    assert_eq!(
        first_fix(&project, &["examples/basic"])["applicability"],
        "unsafe"
    );
}

#[test]
fn since_puts_back_the_depends_on_that_a_change_removed() {
    let main = r#"
resource "helm_release" "first" {
  namespace        = "shop"
  create_namespace = true
}
resource "helm_release" "second" {
  namespace        = "shop"
  create_namespace = true
}
resource "helm_release" "web" {
  namespace = "shop"

  depends_on = [helm_release.second]
}
"#;
    let project = unpatched(&[CURRENT, ("main.tf", main)]);
    let whole = project.read("main.tf");
    project.commit();
    project.write(
        "main.tf",
        whole.replace("\n  depends_on = [helm_release.second]\n", ""),
    );
    let summary = first_fix(&project, &["--since", "HEAD"])["summary"].to_string();
    assert!(
        summary.contains("does as well as `helm_release.first`"),
        "{summary}"
    );
    project.run(&["fix", "--write", "--since", "HEAD"]);
    assert_eq!(project.read("main.tf"), whole);
}

#[test]
fn a_restored_entry_loses_an_index_that_may_be_gone() {
    let release = "resource \"helm_release\" \"web\" {\n  namespace = \"shop\"\n}\n";
    let waiting = release.replace("}\n", "  depends_on = [kubernetes_namespace.shop[0]]\n}\n");
    let project = unpatched(&[
        CURRENT,
        ("namespace.tf", COUNTED_NAMESPACE),
        ("main.tf", &waiting),
    ]);
    project.commit();
    project.write("namespace.tf", NAMESPACE);
    project.write("main.tf", release);
    let patch = project.run(&["fix", "--since", "HEAD"]).stdout;
    assert!(
        patch.contains("+  depends_on = [kubernetes_namespace.shop]\n"),
        "{patch}"
    );
}

#[test]
fn a_module_that_any_root_reads_whole_gets_no_new_output() {
    let call = "module \"space\" { source = \"../space\" }\n";
    let release = FIXED_RELEASE.replace("}\n", "+\n+  depends_on = [module.space]\n}\n");
    assert_repair(&[
        ("space/main.tf", NAMESPACE),
        ("one/main.tf", &format!("{}{call}{release}", CURRENT.1)),
        (
            "two/main.tf",
            &format!("{call}output \"all\" {{ value = jsonencode(module.space) }}\n"),
        ),
    ]);
}
