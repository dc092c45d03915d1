//! What `terragrunt init` leaves in a unit's `.terragrunt-cache`: a copy of its source, and in that
//! the modules that the source calls.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha1::{Digest, Sha1};

use super::reader::Reader;
use crate::engines::terraform::Root;

pub const DIRECTORY: &str = ".terragrunt-cache";
const VERSION_FILE: &str = ".terragrunt-source-version";
/// What Go escapes in a query.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// The real path of a remote module, if the version that `address` asks for has been downloaded.
pub fn download(reader: &Reader<'_>, address: &str) -> Option<PathBuf> {
    let query = address.split_once('?').map_or("", |(_, query)| query);
    let version = version_of(query);
    let has_version = |copy: &PathBuf| {
        let file = reader.workspace.sources.read(&copy.join(VERSION_FILE));
        file.is_ok_and(|file| file.text == version)
    };
    let mut modules = copies(reader)
        .into_iter()
        .filter(has_version)
        .map(|it| it.join(subdirectory(address)));
    let module = modules.find(|module| Root::is_at(module))?;
    reader.workspace.sources.resolve(&module).ok()
}

/// The directory that Terraform was initialised in. Its list of downloads tells which are stale.
pub fn working_copy(reader: &Reader<'_>, address: &str) -> PathBuf {
    let mut modules = copies(reader)
        .into_iter()
        .map(|it| it.join(subdirectory(address)));
    let found = modules.find(|module| module.join(".terraform/modules").is_dir());
    found.unwrap_or_else(|| unit_on_disk(reader, ".terraform"))
}

/// Newest first. Their names are hashes of paths and addresses as the machine that ran `init`
/// wrote them.
fn copies(reader: &Reader<'_>) -> Vec<PathBuf> {
    let below = |directory: &Path| {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    };
    let cache = unit_on_disk(reader, DIRECTORY).join(DIRECTORY);
    let mut copies: Vec<_> = below(&cache).flat_map(|it| below(&it)).collect();
    copies.sort_by_cached_key(|copy| {
        let written = fs::metadata(copy.join(VERSION_FILE)).and_then(|it| it.modified());
        (std::cmp::Reverse(written.ok()), copy.clone())
    });
    copies
}

/// An exported commit has no downloads, so it borrows those in this entry of the work tree's unit.
fn unit_on_disk(reader: &Reader<'_>, entry: &str) -> PathBuf {
    let unit = &reader.site.directory;
    let Some((copy, work_tree)) = &reader.workspace.modules.units.exported else {
        return unit.clone();
    };
    let original = work_tree.join(unit.strip_prefix(copy).unwrap_or(unit));
    let lent = fs::canonicalize(original.join(entry));
    if lent.is_ok_and(|real| real.starts_with(work_tree)) {
        reader.workspace.sources.allow(&original.join(entry));
    }
    original
}

/// What follows the `//` of an address.
fn subdirectory(address: &str) -> &str {
    let address = address.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let inside = address.split_once("//").map_or("", |(_, inside)| inside);
    inside.trim_start_matches('/')
}

/// Terragrunt records a hash of the address's query, with its parameters sorted and escaped.
fn version_of(query: &str) -> String {
    let mut parameters: Vec<_> = query
        .split('&')
        .filter_map(|it| it.split_once('='))
        .collect();
    parameters.sort_by_key(|&(name, _)| name);
    let escape = |(name, value): (&str, &str)| {
        let value = percent_decode_str(value).decode_utf8_lossy();
        format!("{name}={}", utf8_percent_encode(&value, ESCAPED))
    };
    let escaped: Vec<_> = parameters.into_iter().map(escape).collect();
    BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(escaped.join("&")))
}
