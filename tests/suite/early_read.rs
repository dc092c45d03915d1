//! Lookups of what the same root creates, and the edit that does away with them.

use crate::fix_support::{assert_repair, first_fix};
use crate::support::Project;
use crate::variations::variations;

const EARLY: &str = "warning early-read data.aws_iam_role.app -> aws_iam_role.app";
const ROLE: &str = r#"provider "aws" {}

resource "aws_iam_role" "app" {
  name = "app"
}
"#;
const USE: &str = "output \"arn\" {\n  value = data.aws_iam_role.app.arn\n}\n";

fn lookup(body: &str) -> String {
    format!("data \"aws_iam_role\" \"app\" {{\n  {body}\n}}\n")
}

variations! {
    an_equal_name: [ROLE, lookup(r#"name = "app""#)] => [EARLY];
    another_name: [ROLE, lookup(r#"name = "web""#)] => [];
    a_direct_reference: [ROLE, lookup("name = aws_iam_role.app.name")] => [];
    depends_on: [ROLE, lookup("name = \"app\"\ndepends_on = [aws_iam_role.app]")] => [];
    a_known_name_through_a_local: [
        ROLE, "locals { name = aws_iam_role.app.name }", lookup("name = local.name"),
    ] => [EARLY];
    an_unknown_id_through_a_local: [
        ROLE, "locals { name = aws_iam_role.app.id }", lookup("name = local.name"),
    ] => [];
    create_unless_an_object_says_to_reuse: [
        r#"variable "reuse" {}"#, ROLE.replace("name =", "count = var.reuse == null ? 1 : 0\nname ="),
        lookup("count = try(var.reuse.by_lookup, null) == true ? 1 : 0\nname = \"app\""),
    ] => [];
    create_or_reuse: [
        r#"variable "create" {}"#, ROLE.replace("name =", "count = var.create ? 1 : 0\nname ="),
        lookup("count = var.create ? 0 : 1\nname = \"app\""),
    ] => [];
}

#[test]
fn the_resource_takes_the_place_of_the_lookup_in_every_file() {
    let main = r#"
-data "aws_iam_role" "app" {
-  name = "app"
-}
-
locals {
-  grant = "${data.aws_iam_role.app.name}=${data.aws_iam_role.app.arn}"
+  grant = "${aws_iam_role.app.name}=${aws_iam_role.app.arn}"
}
"#;
    let outputs = r#"
output "arn" {
-  value = data.aws_iam_role.app.arn
+  value = aws_iam_role.app.arn
}
"#;
    assert_repair(&[
        ("role.tf", ROLE),
        ("main.tf", main),
        ("outputs.tf", outputs),
    ]);
}

#[test]
fn the_lookup_stays_where_the_resource_might_give_something_else() {
    let plain = lookup(r#"name = "app""#);
    let check =
        "run \"it\" {\n  assert {\n    condition = data.aws_iam_role.app.arn != null\n  }\n}\n";
    for (what, files) in [
        (
            "another attribute",
            vec![("use.tf", USE.replace(".arn", ".role_last_used"))],
        ),
        (
            "the whole object",
            vec![("use.tf", USE.replace(".arn", ""))],
        ),
        (
            "a counted resource",
            vec![("role.tf", ROLE.replace("name =", "count = 1\n  name ="))],
        ),
        (
            "a condition",
            vec![("main.tf", lookup("name = \"app\"\n  lifecycle {\n  }"))],
        ),
        ("a test", vec![("tests/main.tftest.hcl", check.to_owned())]),
        ("an override", vec![("use_override.tf", USE.to_owned())]),
        (
            "a name that only this run makes equal",
            vec![(
                "main.tf",
                lookup("name = var.name") + "variable \"name\" { default = \"app\" }\n",
            )],
        ),
    ] {
        let project = Project::new(&[("role.tf", ROLE), ("main.tf", &plain), ("use.tf", USE)]);
        for (name, text) in files {
            project.write(name, text);
        }
        assert_eq!(
            first_fix(&project, &[])["applicability"],
            "unsafe",
            "{what}"
        );
    }
}

#[test]
fn a_lookup_that_decides_instances_is_not_replaced() {
    let applicability = |arguments: &str| {
        let user = format!(
            "locals {{ arns = [data.aws_iam_role.app.arn] }}\nresource \"terraform_data\" \"each\" {{\n{arguments}\n}}\n"
        );
        let main = [ROLE, &lookup(r#"name = "app""#), &user].concat();
        first_fix(&Project::new(&[("main.tf", &main)]), &[])["applicability"].clone()
    };
    assert_eq!(applicability("for_each = toset(local.arns)"), "unsafe");
    assert_eq!(applicability("count = 2\ninput = local.arns"), "safe");
}
