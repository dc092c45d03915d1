//! JSON, YAML, Base64 and hashes.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::arguments::{self, Call, append};
use super::{MAX_WEIGHT, Outcome, Stop, known_if};
use crate::model::{List, Map, Name, Value, yaml};

/// JSON cannot say that a collection is open, so this unknown is added to it as one more item or
/// key.
fn more(call: &Call<'_>) -> Outcome<Name> {
    arguments::name(&call.symbols().derive("more", Vec::new()))
}

pub fn jsonencode(call: &Call<'_>) -> Outcome {
    known_if(!matches!(
        call.arguments[0],
        Value::Unknown(_) | Value::Handle(_)
    ))?;
    json(call, &call.arguments[0]).map(Value::text)
}

pub fn json(call: &Call<'_>, value: &Value) -> Outcome<String> {
    let mut text = String::new();
    write_json(call, &without_handles(call, value), &mut text).map(|()| text)
}

fn write_json(call: &Call<'_>, value: &Value, text: &mut String) -> Outcome<()> {
    match value {
        Value::List(list) => {
            let last = if list.open {
                Some(Value::text(more(call)?))
            } else {
                None
            };
            text.push('[');
            for (position, item) in list.items.iter().chain(&last).enumerate() {
                if position > 0 {
                    text.push(',');
                }
                write_json(call, item, text)?;
            }
            append(text, "]")
        }
        Value::Map(map) => {
            let last = if map.open {
                Some((more(call)?, Value::Null))
            } else {
                None
            };
            text.push('{');
            for (position, (key, item)) in map.entries.iter().chain(&last).enumerate() {
                if position > 0 {
                    text.push(',');
                }
                write_string(key, text)?;
                text.push(':');
                write_json(call, item, text)?;
            }
            append(text, "}")
        }
        Value::Text(_) | Value::Unknown(_) => write_string(&arguments::name(value)?, text),
        _ => append(text, value.to_name().as_ref().map_or("null", Name::raw)),
    }
}

/// Terraform also escapes what is special in HTML.
fn write_string(name: &Name, text: &mut String) -> Outcome<()> {
    for character in serde_json::to_string(name.raw())
        .or(Err(Stop::Unknown))?
        .chars()
    {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                append(text, &format!("\\u{:04x}", u32::from(character)))?
            }
            _ => text.push(character),
        }
    }
    Ok(())
}

/// Rebuilds the collections that have unknown parts, inner ones first.
fn rewrite(value: &Value, change: &impl Fn(Value) -> Value) -> Value {
    change(match value {
        _ if value.is_known() => return value.clone(),
        Value::List(list) => {
            let items = list.items.iter().map(|item| rewrite(item, change));
            List::new(items.collect(), list.is_set, list.open).into()
        }
        Value::Map(map) => {
            let entries = map
                .entries
                .iter()
                .map(|(key, item)| (key.clone(), rewrite(item, change)));
            Map::new(entries.collect(), map.open).into()
        }
        _ => value.clone(),
    })
}

fn without_handles(call: &Call<'_>, value: &Value) -> Value {
    rewrite(value, &|part| match part {
        Value::Handle(_) => call.symbols().derive(call.name, vec![part]),
        _ => part,
    })
}

/// Undoes what `more` stands for.
fn reopen(call: &Call<'_>, value: &Value) -> Outcome {
    if value.is_known() {
        return Ok(value.clone());
    }
    let key = more(call)?;
    let item = Value::text(key.clone());
    Ok(rewrite(value, &|part| match &part {
        Value::List(list) if list.items.last() == Some(&item) => {
            let items = list.items.iter().filter(|&other| *other != item);
            List::new(items.cloned().collect(), false, true).into()
        }
        Value::Map(map) if map.get(key.raw()).is_some() => {
            let entries = map.entries.iter().filter(|(other, _)| *other != key);
            Map::new(entries.cloned().collect(), true).into()
        }
        _ => part,
    }))
}

pub fn jsondecode(call: &Call<'_>) -> Outcome {
    let text = call.partial(0)?;
    match serde_json::from_str::<serde_json::Value>(text.raw()) {
        Ok(json) => reopen(call, &Value::from(&json)),
        // An unknown outside quotes is not JSON, but it is YAML.
        Err(_) if text.known().is_none() && text.raw().trim_start().starts_with(['{', '[']) => {
            yamldecode(call)
        }
        Err(_) => Err(malformed(&text)),
    }
}

/// The unknown parts of a text may be what makes it well formed.
fn malformed(text: &Name) -> Stop {
    if text.known().is_some() {
        Stop::Invalid
    } else {
        Stop::Unknown
    }
}

fn documents(call: &Call<'_>) -> Outcome<Vec<Value>> {
    let text = call.partial(0)?;
    let documents = call.context.yaml.documents(text.raw());
    let documents = documents.ok_or_else(|| malformed(&text))?;
    let is_bare_unknown =
        |value: &Value| matches!(value, Value::Unknown(_) | Value::Text(_)) && !value.is_known();
    let read = |document: &Value| match document {
        value if is_bare_unknown(value) => {
            Ok(call.symbols().derive(call.name, vec![value.clone()]))
        }
        value => reopen(call, value),
    };
    documents.iter().map(read).collect()
}

pub fn yamldecode(call: &Call<'_>) -> Outcome {
    let is_blank = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
    match documents(call)?.as_slice() {
        [] if call.text(0)?.lines().all(is_blank) => Err(Stop::Invalid),
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err(Stop::Invalid),
    }
}

pub fn manifest_decode_multi(call: &Call<'_>) -> Outcome {
    let manifests = documents(call)?;
    let open = manifests
        .iter()
        .any(|manifest| matches!(manifest, Value::Unknown(_)));
    Ok(List::new(manifests, false, open).into())
}

pub fn yamlencode(call: &Call<'_>) -> Outcome {
    let value = &call.arguments[0];
    known_if(!matches!(value, Value::Unknown(_) | Value::Handle(_)))?;
    // Each line is indented by its depth.
    known_if(value.weight().saturating_mul(value.depth() as usize) <= 8 * MAX_WEIGHT)?;
    let text = yaml::encode(&without_handles(call, value));
    let is_plain_scalar = matches!(value, Value::Null | Value::Bool(_) | Value::Number(_));
    Ok(Value::text(if is_plain_scalar {
        text + "...\n"
    } else {
        text
    }))
}

pub fn base64encode(call: &Call<'_>) -> Outcome {
    Ok(Value::text(BASE64_STANDARD.encode(call.text(0)?)))
}

pub fn base64decode(call: &Call<'_>) -> Outcome {
    let bytes = BASE64_STANDARD
        .decode(call.text(0)?.replace(['\r', '\n'], ""))
        .or(Err(Stop::Invalid))?;
    String::from_utf8(bytes)
        .map(Value::text)
        .or(Err(Stop::Invalid))
}

pub fn sha256(call: &Call<'_>) -> Outcome {
    let digest = Sha256::digest(call.text(0)?);
    Ok(Value::text(match call.name {
        "sha256" => digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        _ => BASE64_STANDARD.encode(digest),
    }))
}

/// As Go's `url.QueryEscape`, which writes a space as `+`.
pub fn urlencode(call: &Call<'_>) -> Outcome {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    let encoded = utf8_percent_encode(&call.text(0)?, ESCAPED).to_string();
    Ok(Value::text(encoded.replace("%20", "+")))
}
