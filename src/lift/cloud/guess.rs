//! For a provider that the catalogue lacks: the arguments that plainly name a sibling's type, as
//! `repository` does beside a `github_repository`.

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

fn siblings<'a>(type_name: &'a str, in_use: &'a [SmolStr]) -> impl Iterator<Item = &'a SmolStr> {
    let provider = provider_of(type_name);
    let is_guessed = cloud_of(type_name).is_none()
        && !type_name.starts_with("data.")
        && !NOT_GUESSED.contains(&provider);
    let candidates = if is_guessed { in_use } else { &[] };
    candidates
        .iter()
        .filter(move |other| *other != type_name && provider_of(other) == provider)
}

pub fn has_siblings(type_name: &str, in_use: &[SmolStr]) -> bool {
    siblings(type_name, in_use).next().is_some()
}

pub fn add(reader: &Reader<'_>, in_use: &[SmolStr], resource: &mut Resource) {
    let type_name = resource.type_name.clone();
    if !has_siblings(&type_name, in_use) {
        return;
    }
    if resource.names.is_empty() {
        let names = reader.at(NAME).into_iter();
        resource.names.extend(names.filter_map(|it| it.to_name()));
    }
    for argument in siblings(&type_name, in_use).flat_map(|other| likely_arguments(other)) {
        reader.keep(&argument, resource);
    }
}
