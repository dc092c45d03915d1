//! Keeps names and keys from the input as text, wherever a report goes.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters steer terminals, and these others reorder or break the text around them.
fn is_unsafe(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// One line, with every control character spelled out.
pub fn line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) && !text.contains("##[") {
        return text.into();
    }
    let spelled = replace(text, |character, out| out.push(character));
    // The old form of a workflow command works anywhere in a line of a log.
    spelled.replace("##[", "##\\[").into()
}

fn replace(text: &str, write: impl Fn(char, &mut String)) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            character.escape_default().for_each(|spelled| write(spelled, &mut out));
        } else {
            write(character, &mut out);
        }
    }
    out
}

/// As `line`, but line breaks stay.
pub fn lines(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// For text and quoted attributes in HTML and SVG.
pub fn html(text: &str) -> String {
    replace(text, |character, out| match character {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '"' => out.push_str("&quot;"),
        '\'' => out.push_str("&#39;"),
        _ => out.push(character),
    })
}

/// For a quoted DOT string.
pub fn dot(text: &str) -> String {
    replace(text, |character, out| match character {
        '"' | '\\' => out.extend(['\\', character]),
        '&' => out.push_str("&amp;"),
        _ => out.push(character),
    })
}

/// For a quoted Mermaid label, which is also read as HTML and Markdown.
pub fn mermaid(text: &str) -> String {
    replace(text, |character, out| {
        if character.is_ascii() && !character.is_ascii_alphanumeric() && !" _.-/(),".contains(character) {
            let _ = write!(out, "#{};", u32::from(character));
        } else {
            out.push(character);
        }
    })
}
