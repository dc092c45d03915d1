//! What people pass by mistake, and the command to run instead. Each engine adds its own in its
//! `signs`.

use std::borrow::Cow;
use std::io;

use super::locate::STANDARD_INPUT;
use super::recognise::Kind;
use crate::base::problem::Problem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    message: Cow<'static, str>,
    /// `{path}` stands for the file.
    help: &'static str,
    /// The input that later lines of such a file look like, and are not.
    pub resembles: Option<Kind>,
}

const ANY_INPUT: &str = "pass a Terraform directory, the output of `terraform show -json tfplan` \
    or `pulumi preview --json`, a Helmsman file or Kubernetes manifests";

pub const MISSING: Mistake = Mistake::new("there is no such file or directory", ANY_INPUT);
pub const TERMINAL: Mistake = Mistake::new(
    "standard input is a terminal, and nothing is piped in",
    "name a path, or run `terraform show -json tfplan | graph-audit -`",
);
pub const EMPTY: Mistake = Mistake::new(
    "it is empty, so the command that wrote it may have failed",
    ANY_INPUT,
);
pub const BINARY: Mistake = Mistake::new(
    "it is not UTF-8 text, nor UTF-16 with a byte order mark",
    ANY_INPUT,
);
pub const BROKEN_ARCHIVE: Mistake = Mistake::new(
    "the compressed file is truncated or damaged",
    "fetch it again, or run `pulumi stack export | graph-audit -`",
);
pub const SEVERAL_DOCUMENTS: Mistake = Mistake::new(
    "a second plan, state or preview starts here",
    "save each in a file of its own, and run `graph-audit one.json two.json`",
);
pub const UNKNOWN_JSON: Mistake = Mistake::new(
    "this JSON is not a Terraform plan or state, a Pulumi preview or export, or a manifest",
    ANY_INPUT,
);
pub const UNKNOWN: Mistake = Mistake::new(
    "this is not Terraform, Pulumi, Helmsman or Kubernetes input",
    ANY_INPUT,
);

impl Mistake {
    pub const fn new(message: &'static str, help: &'static str) -> Self {
        Self {
            message: Cow::Borrowed(message),
            help,
            resembles: None,
        }
    }

    pub const fn resembling(mut self, kind: Kind) -> Self {
        self.resembles = Some(kind);
        self
    }

    /// `path` is as reports show it.
    pub fn at(&self, path: &str, line: Option<u32>) -> Problem {
        let help = self.help.replace("{path}", &shell_word(path));
        Problem {
            line,
            ..Problem::about(path, &*self.message, help)
        }
    }
}

impl From<io::Error> for Mistake {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => MISSING,
            kind => Self {
                message: format!("it cannot be read: {kind}").into(),
                help: "check the path and its permissions",
                resembles: None,
            },
        }
    }
}

/// A path as it can be pasted into a shell.
pub fn shell_word(path: &str) -> String {
    if path == STANDARD_INPUT {
        return "FILE".to_owned();
    }
    // Only a NUL cannot be quoted, and no path holds one.
    shlex::try_quote(path).unwrap_or_default().into_owned()
}
