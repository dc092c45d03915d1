//! Hides the secrets that quoted source may hold. It goes by names and shapes, and errs toward hiding.

use std::borrow::Cow;
use std::ops::Range;

use crate::source::SourceFile;

const MASK: &str = "***";
/// Parts of the names of arguments that hold secrets.
const SECRET_WORDS: [&str; 12] =
    ["pass", "pwd", "secret", "token", "key", "credential", "auth", "cert", "sensitive", "webhook", "dsn", "bearer"];
/// Arguments that hold anything, so that only their neighbours tell what.
const CONTAINERS: [&str; 7] = ["value", "default", "data", "data_wo", "stringdata", "string_data", "binary_data"];
/// Endings of arguments that name a secret without holding it.
const POINTERS: [&str; 6] = ["name", "namespace", "account", "path", "file", "version"];
/// An unbroken run of letters and digits this long is a key or a token.
const OPAQUE_LENGTH: usize = 20;
/// How far up a file the blocks around a line are sought.
const LOOKBACK_LINES: u32 = 120;

fn is_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    CONTAINERS.contains(&key.as_str())
        || SECRET_WORDS.iter().any(|word| key.contains(word)) && !POINTERS.iter().any(|end| key.ends_with(end))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub fn mask_text(text: &str) -> String {
    text.split_inclusive('\n').map(|line| mask_line(line, Setting::Open)).collect()
}

/// What the lines above say about a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Open,
    /// In a heredoc, where values need no quotes.
    Text,
    /// In a block or map of secrets.
    SecretBlock,
    /// In a heredoc that is a secret.
    SecretText,
}

impl Setting {
    /// Goes by heredoc markers and indentation, since the line may be in any dialect.
    pub fn of(file: &SourceFile, number: u32) -> Self {
        let line = |number| file.text.get(file.line_range(number)).unwrap_or_default().trim_end();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut depth = indent(line(number));
        let mut setting = Self::Open;
        let mut passed = vec![line(number).trim_start()];
        for above in (number.saturating_sub(LOOKBACK_LINES).max(1)..number).rev().map(line) {
            // The header of a top-level block.
            if above.starts_with(char::is_alphabetic) && above.ends_with("\" {") {
                break;
            }
            let secret = || is_secret(leading_key(above));
            let marker = above.rsplit_once("<<").map(|(_, marker)| marker.trim_start_matches('-'));
            if marker.is_some_and(|marker| marker.bytes().all(is_word) && !passed.contains(&marker)) {
                return if secret() || setting != Self::Open { Self::SecretText } else { Self::Text };
            }
            if !above.is_empty() && indent(above) < depth {
                depth = indent(above);
                setting = if depth > 0 && secret() { Self::SecretBlock } else { setting };
            }
            passed.push(above.trim_start());
        }
        setting
    }
}

fn leading_key(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t', '"', '-']);
    &line[..line.bytes().take_while(|&byte| is_word(byte)).count()]
}

pub fn mask_line(line: &str, setting: Setting) -> Cow<'_, str> {
    let mut hidden = match setting {
        Setting::SecretText => std::iter::once(line.len() - line.trim_start().len()..line.trim_end().len()).collect(),
        _ => secret_values(line, setting),
    };
    hidden.extend(opaque_runs(line).chain(url_credentials(line)));
    hidden.retain(|range| !range.is_empty());
    if hidden.is_empty() {
        return line.into();
    }
    hidden.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in hidden {
        if range.start >= done {
            masked.extend([&line[done..range.start], MASK]);
        }
        done = done.max(range.end);
    }
    (masked + &line[done..]).into()
}

/// The literals that follow a secret-looking key, up to the end of its value.
fn secret_values(line: &str, setting: Setting) -> Vec<Range<usize>> {
    let bytes = line.as_bytes();
    let mut hidden = Vec::new();
    let (mut at, mut depth) = (0, 0);
    // The bracket depth of the secret key whose value is being read.
    let mut secret_from = (setting == Setting::SecretBlock).then_some(i32::MIN);
    while let Some(&byte) = bytes.get(at) {
        let quoted = byte == b'"' || byte == b'\'' && !line[..at].ends_with(char::is_alphanumeric);
        let end =
            if quoted { string_end(bytes, at) } else { at + bytes[at..].iter().take_while(|&&b| is_word(b)).count() };
        if end == at {
            depth += i32::from(b"{[(".contains(&byte)) - i32::from(b"}])".contains(&byte));
            secret_from = secret_from.filter(|&from| depth > from || depth == from && byte != b',');
            at += 1;
            continue;
        }
        let inner = if quoted { at + 1..end - usize::from(end > at + 1 && bytes[end - 1] == byte) } else { at..end };
        let (token, rest) = (&line[inner.clone()], line[end..].trim_start());
        if rest.starts_with(['=', ':']) && !(quoted && secret_from.is_some() && line[..at].trim_end().ends_with('?')) {
            if is_secret(token) {
                secret_from = secret_from.or(Some(depth));
                hidden.extend(bare_value(line, line.len() - rest.len(), setting));
            }
        } else if quoted {
            hidden
                .extend(((secret_from.is_some() || embeds_secret(token)) && !is_interpolation(token)).then_some(inner));
        } else if secret_from.is_some() && token.parse::<f64>().is_ok() && line[..at].trim_end().ends_with(['=', ':']) {
            hidden.push(inner);
        }
        at = end;
    }
    hidden
}

/// The offset after a string's closing quote, or the end of the line. Quotes may nest inside `${…}`.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut nested) = (start + 1, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' if bytes.get(at + 1).is_some_and(u8::is_ascii) => at += 1,
            b'{' if nested > 0 || bytes[at - 1] == b'$' => nested += 1,
            b'}' => nested = nested.saturating_sub(1),
            b'\r' | b'\n' => return at,
            _ if byte == bytes[start] && nested == 0 => return at + 1,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

/// `"${var.token}"` is a reference, not a literal.
fn is_interpolation(text: &str) -> bool {
    let inner = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    inner.is_some_and(|inner| !inner.contains(['"', '}']))
}

/// A command line or document in a string, such as `--token=abc` or `password: abc`.
fn embeds_secret(text: &str) -> bool {
    text.replace(" =", "=").split([' ', ',', '&', '?', ';', '{']).any(|word| match word.split_once(['=', ':']) {
        Some((key, _)) => is_secret(key) && !key.contains('/'),
        None => word.starts_with("--") && is_secret(word),
    })
}

/// The unquoted value of YAML or a shell script, after the `:` or `=` at `separator`.
fn bare_value(line: &str, separator: usize, setting: Setting) -> Option<Range<usize>> {
    let value = line[separator + 1..].trim_start();
    let is_code = setting != Setting::Text && line[separator..].starts_with('=');
    let is_plain =
        ["true", "false", "|", ">"].contains(&value.trim_end()) || value.starts_with(['"', '\'', '{', '[', '$']);
    (!is_code && !is_plain).then(|| line.len() - value.len()..line.trim_end().len())
}

fn opaque_runs(line: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'+';
    let mut end = 0;
    line.as_bytes().chunk_by(move |a, b| is_part(a) == is_part(b)).filter_map(move |run| {
        end += run.len();
        let digits = run.iter().filter(|byte| byte.is_ascii_digit()).count();
        (run.len() >= OPAQUE_LENGTH && digits > 1).then_some(end - run.len()..end)
    })
}

fn url_credentials(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.match_indices("://").filter_map(|(at, scheme)| {
        let start = at + scheme.len();
        let authority = line[start..].split(['/', '"', ' ']).next()?;
        Some(start..start + authority.rfind('@')?)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::source::Sources;

    #[test]
    fn literals_of_secret_arguments_are_hidden() {
        for (line, masked) in [
            (r#"provider "helm" { token = "hunter2" }"#, r#"provider "helm" { token = "***" }"#),
            (r#"{"password":"a\"b","host":"h"}"#, r#"{"password":"***","host":"h"}"#),
            (r#"token = ["hunter2", a.b][0]"#, r#"token = ["***", a.b][0]"#),
            (r#"token = var.x ? "one" : "two""#, r#"token = var.x ? "***" : "***""#),
            (r#"token = "${base64decode("abc")}""#, r#"token = "***""#),
            (r#"data = { a = "x", b = "y" }, name = "n""#, r#"data = { a = "***", b = "***" }, name = "n""#),
            (r#"command = "helm init --token hunter2""#, r#"command = "***""#),
            (r#"repository = "https://me:pw@host/x""#, r#"repository = "https://***@host/x""#),
            ("  adminPassword: hunter2\r\n", "  adminPassword: ***\r\n"),
            (r#"/* it's */ token = "a", sql = "set password = b""#, r#"/* it's */ token = "***", sql = "***""#),
            ("value = 987654", "value = ***"),
            (r#"x = "AKIA1234567890ABCDEFGH""#, r#"x = "***""#),
        ] {
            assert_eq!(mask_text(line), masked);
        }
    }

    #[test]
    fn names_and_references_stay() {
        for line in [
            r#"resource "kubernetes_secret" "token" {"#,
            r#"secret_name = "tls""#,
            r#"token = "${data.a.b.token}""#,
            "token = [data.a.b.token, kubernetes_cluster_role_binding.admin][0]",
            "automount_service_account_token = true",
        ] {
            assert_eq!(mask_text(line), line);
        }
    }

    #[test]
    fn enclosing_blocks_and_heredocs_count() {
        let text = "resource \"a\" \"secret\" {\n  data = {\n    x = \"1\"\n  }\n  key = <<-EOT\nplain\nEOT\n  y = \"2\"\n  \
                    script = <<EOT\nTOKEN=abc\nEOT\n}\n";
        let file = Sources::new(".".as_ref()).unwrap().add("main.tf", text.into());
        let masked = |number| mask_line(&text[file.line_range(number)], Setting::of(&file, number)).into_owned();
        assert_eq!(
            [3, 6, 7, 8, 10].map(masked),
            ["    x = \"***\"\n", "***\n", "EOT\n", "  y = \"2\"\n", "TOKEN=***\n"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn masking_keeps_the_lines_of_any_text(text in r#"(token|é|://|[ "'\\=:@?$,{}\[\]\n]){0,24}"#) {
            prop_assert_eq!(mask_text(&text).matches('\n').count(), text.matches('\n').count());
        }
    }
}
