//! For a provider that the catalogue lacks: the arguments that plainly name a sibling's type, as
//! `repository` does beside a `github_repository`.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use super::Reader;
use crate::catalogue::clouds::{cloud_of, provider_of};
use crate::model::resource::Resource;

/// The argument that names a resource of such a provider.
pub const NAME: &str = "name";

/// Their resources exist only in state or on disk, or are Kubernetes objects.
const NOT_GUESSED: [&str; 14] = [
    "helm",
    "kubectl",
    "kubernetes",
    "kustomization",
    "archive",
    "cloudinit",
    "external",
    "local",
    "null",
    "random",
    "template",
    "terraform",
    "time",
    "tls",
];

/// The arguments by which other types of its provider would name a type.
pub fn likely_arguments(type_name: &str) -> impl Iterator<Item = String> {
    type_name.match_indices('_').flat_map(|(at, _)| {
        let noun = &type_name[at + 1..];
        [noun.to_owned(), [noun, "_name"].concat()]
    })
}

/// The types of a stack's resources.
pub struct TypesInUse {
    all: BTreeSet<SmolStr>,
    /// By provider, for those that the catalogue lacks.
    guessed: BTreeMap<SmolStr, Vec<GuessedType>>,
}

struct GuessedType {
    name: SmolStr,
    likely_arguments: Vec<String>,
}

impl TypesInUse {
    /// For a lifter that reads no whole stack.
    pub const NONE: &'static Self = &Self {
        all: BTreeSet::new(),
        guessed: BTreeMap::new(),
    };

    pub fn new(types: impl Iterator<Item = SmolStr>) -> Self {
        let all: BTreeSet<_> = types.collect();
        let mut guessed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for name in &all {
            let provider = provider_of(name);
            if cloud_of(name).is_none() && !NOT_GUESSED.contains(&provider) {
                guessed
                    .entry(provider.into())
                    .or_default()
                    .push(GuessedType {
                        name: name.clone(),
                        likely_arguments: likely_arguments(name).collect(),
                    });
            }
        }
        Self { all, guessed }
    }

    pub fn contains(&self, type_name: &str) -> bool {
        self.all.contains(type_name)
    }

    pub fn has_siblings(&self, type_name: &str) -> bool {
        self.siblings(type_name).next().is_some()
    }

    fn siblings(&self, type_name: &str) -> impl Iterator<Item = &GuessedType> {
        let of_provider = match self.guessed.get(provider_of(type_name)) {
            Some(types) if !type_name.starts_with("data.") => &types[..],
            _ => &[],
        };
        of_provider.iter().filter(move |it| it.name != type_name)
    }
}

pub fn add(reader: &Reader<'_>, in_use: &TypesInUse, resource: &mut Resource) {
    let type_name = resource.type_name.clone();
    if !in_use.has_siblings(&type_name) {
        return;
    }
    if resource.names.is_empty() {
        let names = reader.at(NAME).into_iter();
        resource.names.extend(names.filter_map(|it| it.to_name()));
    }
    for argument in in_use
        .siblings(&type_name)
        .flat_map(|it| &it.likely_arguments)
    {
        reader.keep(argument, resource);
    }
}
