//! Cases for `fix`, written as whole files in which a leading `-` or `+` marks a line that the
//! patch removes or adds.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::Project;

pub const NAMESPACE: &str = r#"
resource "kubernetes_namespace" "shop" {
  metadata {
    name = "shop"
  }
}
"#;

/// A namespace that may not exist, so that no reference can read its name.
pub const COUNTED_NAMESPACE: &str = r#"
resource "kubernetes_namespace" "shop" {
  count = 1
  metadata {
    name = "shop"
  }
}
"#;

/// Makes `depends_on` on the call of the module `app` unsafe.
pub const READS_DATA: (&str, &str) = ("app/data.tf", "data \"aws_region\" \"here\" {}\n");

/// Makes a root current Terraform.
pub const CURRENT: (&str, &str) = (
    "versions.tf",
    "terraform {\n  required_version = \">= 1.0\"\n}\n",
);

/// The text before the patch if `mark` is `-`, and after it if `mark` is `+`.
fn side(marked: &str, mark: char) -> String {
    let lines = marked
        .strip_prefix('\n')
        .unwrap_or(marked)
        .split_inclusive('\n');
    lines
        .filter_map(|line| {
            if line.starts_with(['-', '+']) {
                line.strip_prefix(mark)
            } else {
                Some(line)
            }
        })
        .collect()
}

pub fn unpatched(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[]);
    files
        .iter()
        .for_each(|(name, marked)| project.write(name, side(marked, '-')));
    project
}

pub fn git_apply(project: &Project, patch: &[u8]) {
    let mut command = Command::new("git");
    command
        .args(["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"])
        .current_dir(project.path());
    let mut git = command.stdin(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(patch).unwrap();
    assert!(
        git.wait().unwrap().success(),
        "git apply refuses:\n{}",
        String::from_utf8_lossy(patch)
    );
}

/// `fix --write` and the printed patch both give exactly the marked result, and a second run
/// changes nothing.
pub fn assert_patch_with(flags: &[&str], files: &[(&str, &str)]) -> Project {
    let (written, applied) = (unpatched(files), unpatched(files));
    let patch = applied.run(&[&["fix"], flags].concat()).stdout;
    if !patch.is_empty() {
        git_apply(&applied, patch.as_bytes());
    }
    written.run(&[&["fix", "--write"], flags].concat());
    for (name, marked) in files {
        assert!(
            written.read(name) == side(marked, '+'),
            "{name} is not as expected; the patch is:\n{patch}"
        );
        assert_eq!(applied.read(name), written.read(name));
    }
    assert_eq!(
        written.run(&[&["fix"], flags].concat()).stdout,
        "",
        "a second run has more to change"
    );
    written
}

/// As `assert_patch_with`, and the result has no finding.
pub fn assert_repair(files: &[(&str, &str)]) {
    assert_eq!(assert_patch_with(&[], files).findings(&[]), [""; 0]);
}

/// The fix of the first finding.
pub fn first_fix(project: &Project, arguments: &[&str]) -> Value {
    project.json(arguments)["findings"][0]["fix"].clone()
}

pub fn caveats(fix: &Value) -> String {
    fix["caveats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|caveat| caveat.as_str().unwrap())
        .collect()
}
