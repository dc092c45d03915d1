//! Functions of maps.

use std::collections::BTreeMap;

use super::arguments::{self, Call};
use super::compare::MAX_PAIRS;
use super::{Outcome, Stop, any_item, any_key, known_if, require};
use crate::model::operation::EACH_KEY;
use crate::model::{List, Map, Match, Name, Origin, Symbols, Value};

/// What is known of a map operand, which may itself be unknown.
struct Entries {
    entries: Vec<(Name, Value)>,
    open: bool,
}

/// An unknown map becomes one entry that stands for all of its own.
fn entries(call: &Call<'_>, value: &Value) -> Outcome<Entries> {
    if matches!(value, Value::Unknown(_) | Value::Handle(_)) {
        let key = arguments::name(&any_key(call.symbols(), value))?;
        let entries = vec![(key, any_item(call.symbols(), value))];
        return Ok(Entries {
            entries,
            open: true,
        });
    }
    arguments::map(value).map(|map| Entries {
        entries: map.entries.clone(),
        open: map.open,
    })
}

/// Whether a key stands for those of a variable that is empty by default.
fn is_assumed_absent(symbols: &Symbols, key: &Name) -> bool {
    match key
        .as_symbol()
        .and_then(|symbol| symbols.origin(symbol))
        .as_deref()
    {
        Some(Origin::Derived {
            operation,
            operands,
        }) if operation == EACH_KEY => operands
            .iter()
            .all(|collection| symbols.assumed(collection).is_known()),
        _ => false,
    }
}

pub fn merge(call: &Call<'_>) -> Outcome {
    let mut merged = BTreeMap::<Name, Value>::new();
    let mut open = false;
    let mut pairs = 0_usize;
    for argument in call.arguments.iter().filter(|argument| !argument.is_null()) {
        let Entries {
            entries: mut later,
            open: later_open,
        } = entries(call, argument)?;
        let mut unknown_keys: Vec<_> = later
            .iter()
            .map(|(key, _)| key)
            .filter(|key| key.known().is_none())
            .collect();
        let hides_keys = later_open && unknown_keys.is_empty();
        unknown_keys.retain(|key| !is_assumed_absent(call.symbols(), key));
        if hides_keys || !unknown_keys.is_empty() {
            pairs = pairs.saturating_add(merged.len().saturating_mul(unknown_keys.len().max(1)));
            known_if(pairs <= MAX_PAIRS)?;
            for (key, value) in merged.iter_mut().filter(|(key, _)| key.known().is_some()) {
                if hides_keys
                    || unknown_keys
                        .iter()
                        .any(|other| key.compare(other) == Match::Maybe)
                {
                    let operands = vec![
                        Value::text(key.clone()),
                        std::mem::take(value),
                        argument.clone(),
                    ];
                    *value = call.symbols().derive("overridden", operands);
                }
            }
        }
        // Where a map is open for no unknown key, its known keys are the ones in doubt.
        later.retain(|(key, _)| !(hides_keys && merged.contains_key(key)));
        merged.extend(later);
        open |= later_open;
    }
    Ok(Map::new(merged.into_iter().collect(), open).into())
}

pub fn lookup(call: &Call<'_>) -> Outcome {
    let collection = call.assumed(0);
    let wanted = call.partial(1)?;
    let map = arguments::map(&collection)?;
    if let Some(value) = map.get(wanted.raw()) {
        return Ok(value.clone());
    }
    let differs = |(key, _): &(Name, Value)| key.compare(&wanted) == Match::Different;
    let is_absent = (map.has_known_keys && wanted.known().is_some())
        || (!map.open && map.entries.iter().all(differs));
    known_if(is_absent)?;
    let is_assumed = matches!(call.arguments[0], Value::Unknown(_));
    call.arguments.get(2).cloned().ok_or(if is_assumed {
        Stop::Unknown
    } else {
        Stop::Invalid
    })
}

/// With unknown keys the order is unknown, so the list is open.
pub fn keys_or_values(call: &Call<'_>) -> Outcome {
    let Entries { entries, open } = entries(call, &call.arguments[0])?;
    let open = open || (entries.len() > 1 && entries.iter().any(|(key, _)| key.known().is_none()));
    let pick = |(key, value)| {
        if call.name == "keys" {
            Value::text(key)
        } else {
            value
        }
    };
    Ok(List::new(entries.into_iter().map(pick).collect(), false, open).into())
}

fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Outcome {
    let entries = pairs.map(|(key, value)| Ok((arguments::name(key)?, value.clone())));
    entries.collect::<Outcome<Vec<_>>>().map(Value::map)
}

pub fn zipmap(call: &Call<'_>) -> Outcome {
    let keys = call.closed(0)?;
    let values = call.closed(1)?;
    require(keys.len() == values.len())?;
    from_pairs(keys.iter().zip(values))
}

/// Terraform 0.11's constructor, of keys and values in turn.
pub fn map(call: &Call<'_>) -> Outcome {
    let (pairs, rest) = call.arguments.as_chunks();
    require(rest.is_empty())?;
    from_pairs(pairs.iter().map(|[key, value]| (key, value)))
}

pub fn transpose(call: &Call<'_>) -> Outcome {
    let map = arguments::map(&call.arguments[0])?;
    known_if(call.arguments[0].is_known())?;
    let mut groups = BTreeMap::<Name, Vec<Value>>::new();
    for (key, list) in &map.entries {
        for item in arguments::closed(list)? {
            groups
                .entry(arguments::name(item)?)
                .or_default()
                .push(Value::text(key.clone()));
        }
    }
    Ok(Value::map(
        groups
            .into_iter()
            .map(|(key, items)| (key, Value::list(items))),
    ))
}
