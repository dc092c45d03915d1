//! Removes what terminals, CI systems and Terragrunt put around each line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

/// A prefix is looked for no further into a line than this.
const MAX_PREFIX_BYTES: usize = 300;

/// One prefix. `unit` is the directory of a Terragrunt unit.
const PREFIX: &str = r"(?x)^(?:
    # A timestamp, after the job and the step that `gh run view --log` prints.
    (?:[^\t]*\t[^\t]*\t)? \x{feff}? \[? (?:\d{4}[-/]\d\d[-/]\d\d[T\ ])? \d\d:\d\d:\d\d [\d.,:Z+-]* \]?
    # GitLab's stream.
    (?:\ \d\d[OE]\+?)? (?:\ |$)
  | (?:STDOUT|STDERR|ERROR|WARN|INFO)\ +
  | \[ (?P<unit>[^\]\s]+) \] (?:\ |$)
  | (?:terraform|tofu)(?:\.exe)?: (?:\ |$)
  | \#\#\[error\] | ::error::
)";

/// Colour codes whose escape character was lost or spelled out on the way.
const BROKEN_COLOUR: &str = r"(?:\^\[|←|␛|�|\\e|\\033|\\x1b)\[[\d;]*m|\[\d{1,2}(?:;\d{1,3})*m";

static PREFIXES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(PREFIX).ok());
static COLOURS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(BROKEN_COLOUR).ok());

pub fn without_colour(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') {
        return anstream::adapter::strip_str(line).to_string().into();
    }
    match &*COLOURS {
        Some(colours) if line.contains("[0m") => colours.replace_all(line, ""),
        _ => line.into(),
    }
}

/// The Terragrunt unit that printed a line, which may be empty, and the line itself.
pub fn without_prefixes(line: &str) -> (&str, &str) {
    let (mut unit, mut rest) = ("", line);
    while let Some(found) = PREFIXES
        .as_ref()
        .and_then(|it| it.captures(&rest[..rest.floor_char_boundary(MAX_PREFIX_BYTES)]))
    {
        unit = found.name("unit").map_or(unit, |it| it.as_str());
        rest = &rest[found[0].len()..];
    }
    (unit, rest)
}

/// A prefix of no known kind, learnt from a line whose own start is plain to see.
#[derive(Default)]
pub struct Margin(String);

impl Margin {
    pub fn learn(&mut self, prefix: &str) {
        if !prefix.trim().is_empty() {
            prefix.clone_into(&mut self.0);
        }
    }

    /// Only the digits of a prefix change from line to line.
    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        let margin = self.0.trim_end();
        let is_alike = |(a, b): (u8, u8)| a == b || (a.is_ascii_digit() && b.is_ascii_digit());
        match line.split_at_checked(margin.len()) {
            Some((start, rest)) if start.bytes().zip(margin.bytes()).all(is_alike) => rest,
            _ => line,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_prefixes_go() {
        for (line, unit) in [
            ("2026-01-05T09:00:00.1234567Z Error: x", ""),
            (
                "deploy\tRun terraform\t2026-01-05T09:00:00.1Z ##[error]Error: x",
                "",
            ),
            ("2026-01-05T09:00:00.123456Z 01E Error: x", ""),
            ("[2026-01-05T09:00:00.123Z] Error: x", ""),
            ("09:00:00.123 STDERR [apps/web] tofu: Error: x", "apps/web"),
            ("[/live/apps] Error: x", "/live/apps"),
        ] {
            assert_eq!(without_prefixes(line), (unit, "Error: x"), "{line}");
        }
    }

    #[test]
    fn colours_go_however_they_were_saved() {
        for line in ["\x1b[1ma[0]\x1b[0m", "^[[1ma[0]^[[0m", "[1;31ma[0][0m"] {
            assert_eq!(without_colour(line), "a[0]");
        }
    }
}
