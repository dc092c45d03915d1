//! What a cloud resource or a data source names, by the generated references of its type.

use crate::catalogue::clouds::type_spec;
use crate::catalogue::types::Argument;
use crate::finding::{SameValue, Wanted};
use crate::model::resource::Resource;
use crate::model::{Name, Value};
use crate::scope::{Item, Links};

/// A name that is shorter stands in too many texts by chance.
const MIN_QUOTED_BYTES: usize = 3;

/// One value that names something, with the resources of the root that have that name.
pub struct Reference<'a> {
    pub argument: &'static Argument,
    pub text: Name,
    pub types: &'static [&'static str],
    pub targets: Vec<Item<'a, Resource>>,
    /// The target may come later without a failure.
    pub is_lenient: bool,
    /// The provider waits for the target, for a few minutes.
    pub is_retried: bool,
    /// A library's caller lists both, and may or may not give them one name.
    pub is_up_to_caller: bool,
    /// The name is a word in a longer text, which reports must not show.
    is_quoted: bool,
}

impl Reference<'_> {
    /// The type that is named.
    pub fn kind(&self) -> &'static str {
        let found = self.targets.first().map(|target| &target.type_name);
        let mut types = self.types.iter().copied();
        let named = types.find(|&it| found.is_none_or(|found| found == it));
        named.unwrap_or_default()
    }

    pub fn wanted(&self) -> Wanted {
        Wanted::CloudResource {
            kinds: self.types.to_vec(),
            name: self.text.clone(),
            argument: self
                .argument
                .steps
                .last()
                .copied()
                .filter(|_| !self.is_quoted),
        }
    }

    /// The two arguments, where the value is the target's name and nothing more.
    pub fn same_value(&self) -> Option<SameValue> {
        let target = self.targets.first()?;
        let mut known_by = type_spec(&target.type_name)?.known_by.iter();
        let name = known_by.find(|it| target.name_at(it.path).as_ref() == Some(&self.text))?;
        Some(SameValue {
            in_dependent: &self.argument.steps,
            in_prerequisite: &name.steps,
        })
    }
}

pub fn of<'a>(links: &Links<'a>, item: Item<'a, Resource>) -> Vec<Reference<'a>> {
    let Some(spec) = type_spec(&item.type_name) else {
        return Vec::new();
    };
    let reference = |argument: &'static Argument, types, text, targets| Reference {
        argument,
        types,
        targets,
        is_lenient: spec.lenient.contains(&argument.path),
        is_retried: spec.retried.contains(&argument.path),
        is_up_to_caller: false,
        is_quoted: spec.quotes.contains_key(argument),
        text,
    };
    let mut references = Vec::new();
    for (argument, types) in &spec.refers {
        for value in item.values(argument.path) {
            let before = references.len();
            let alternatives = links.alternatives(value);
            let texts = alternatives.iter().filter_map(Value::to_name);
            for text in texts.filter(|text| links.may_name_something(text)) {
                let named = types.iter().flat_map(|it| links.named_by(item, &text, it));
                let mut targets: Vec<_> = named.collect();
                // What names its own kind, as a replica does its source, never means itself.
                targets.retain(|target| !std::ptr::eq(target.object, item.object));
                if !targets.is_empty() {
                    references.push(reference(argument, types, text, targets));
                }
            }
            let Some(text) = value.to_name() else {
                continue;
            };
            if references.len() == before && links.identified(value).is_none() {
                let listed = types
                    .iter()
                    .flat_map(|it| links.listed_beside(item, &text, it));
                let targets: Vec<_> = listed.collect();
                references.push(Reference {
                    is_up_to_caller: !targets.is_empty(),
                    ..reference(argument, types, text, targets)
                });
            }
        }
    }
    for (argument, types) in &spec.quotes {
        for value in item.values(argument.path) {
            for word in words(links, value) {
                let named = types.iter().flat_map(|it| links.called(it, &word));
                let mut targets: Vec<_> = named.copied().collect();
                targets.retain(|&target| links.is_in_scope(item, target, None));
                if !targets.is_empty() {
                    references.push(reference(argument, types, word, targets));
                }
            }
        }
    }
    references
}

/// The words of a text, each also from every slash on, since a name may hold slashes or follow one.
fn words(links: &Links<'_>, value: &Value) -> Vec<Name> {
    let is_separator = |letter: char| letter.is_whitespace() || "\"'`()[]{},=\\".contains(letter);
    let mut words = Vec::new();
    for text in links.stack.symbols.ingredients(value) {
        let Value::Text(text) = text else { continue };
        let quoted = text.raw().split(['"', '\'']);
        for word in text.raw().split(is_separator).chain(quoted) {
            let tails = word.match_indices('/').map(|(at, _)| &word[at + 1..]);
            let spellings = std::iter::once(word).chain(tails.take(8));
            words.extend(
                spellings
                    .filter(|it| it.len() >= MIN_QUOTED_BYTES)
                    .map(Name::from),
            );
        }
    }
    words.sort();
    words.dedup();
    words
}
