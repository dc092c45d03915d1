//! Which values of `--var` a report may show.
//!
//! Reports are posted and kept, and not everybody marks a secret as `sensitive`. So a value is shown
//! only where the source uses it as a name.

use petgraph::Direction::Incoming;

use crate::base::source::{Sources, Span};
use crate::finding::Outcome;
use crate::model::Stack;

/// The last words of the arguments that take a name, or that decide what exists.
const NAMING_WORDS: [&str; 15] = [
    "bucket",
    "context",
    "count",
    "domain",
    "each",
    "env",
    "environment",
    "location",
    "name",
    "namespace",
    "prefix",
    "project",
    "region",
    "version",
    "zone",
];
/// In the name of a variable, each of these suggests a secret.
const SECRET_WORDS: [&str; 12] = [
    "auth", "cert", "cred", "key", "licen", "pass", "pin", "private", "pw", "salt", "secret",
    "token",
];
const LONGEST_NAME: usize = 63;
const LONGEST_WORD: usize = 15;
const LONGEST_WORD_WITH_DIGITS: usize = 6;

/// What a run has read.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub sources: &'a Sources,
    pub outcome: &'a Outcome,
}

/// `read` is `None` before the input is read.
pub fn may_be_shown(read: Option<Read<'_>>, name: &str, value: &str) -> bool {
    if matches!(value, "" | "true" | "false") {
        return true;
    }
    let Some(Read { sources, outcome }) = read else {
        return false;
    };
    let stacks = || outcome.audited.iter().map(|it| &it.stack);
    // The declaration may be in a file that is not read.
    let may_be_marked = !outcome.all_unread().is_empty()
        || stacks().any(|stack| stack.secret_variables.iter().any(|it| it == name));
    let sounds_secret = SECRET_WORDS
        .iter()
        .any(|it| name.to_lowercase().contains(it));
    !may_be_marked
        && !sounds_secret
        && reads_as_name(value)
        && stacks().any(|stack| is_used_as_name(sources, stack, name))
}

fn is_used_as_name(sources: &Sources, stack: &Stack, variable: &str) -> bool {
    let graph = &stack.graph;
    let address = format!("var.{variable}");
    let mut nodes = graph.node_indices();
    let Some(node) = nodes.find(|&it| *graph[it].address == address) else {
        return false;
    };
    let uses = graph.edges_directed(node, Incoming);
    uses.filter_map(|edge| edge.weight().span)
        .any(|reference| is_in_naming_argument(sources, reference))
}

/// The argument is the nearest one before the reference, on its line.
fn is_in_naming_argument(sources: &Sources, reference: Span) -> bool {
    let file = sources.file(reference.file);
    let line_start = file.line_range(file.line_of(reference.start)).start;
    let before = file.text.get(line_start..reference.start as usize);
    let Some((argument, _)) = before.and_then(|it| it.rsplit_once('=')) else {
        return false;
    };
    let mut words = argument.trim_end().rsplit(|it: char| !it.is_alphanumeric());
    words
        .next()
        .is_some_and(|word| NAMING_WORDS.contains(&word.to_lowercase().as_str()))
}

/// Such as `prod`, `eu-west-1`, `1.31` or `shop.example.com`. A generated secret has capitals,
/// signs, or a long run of letters and digits.
fn reads_as_name(value: &str) -> bool {
    let is_word = |word: &str| {
        let is_letters = word.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let longest = if is_letters {
            LONGEST_WORD
        } else {
            LONGEST_WORD_WITH_DIGITS
        };
        word.len() <= longest && word.bytes().all(is_plain)
    };
    value.len() <= LONGEST_NAME && value.split(['-', '_', '.', '/']).all(is_word)
}
