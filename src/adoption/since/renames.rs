//! Recognises a root whose directory was renamed, by the files that it kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::adoption::configuration_files;

/// The name and the contents of a file.
type Identity = (PathBuf, Vec<u8>);

/// The directories of the old commit that the work tree no longer has.
#[derive(Default)]
pub struct Renames {
    /// For each file, the directories that had it, each with how many files it had.
    holders: FxHashMap<Identity, Vec<(PathBuf, usize)>>,
}

impl Renames {
    pub fn add_vanished(&mut self, old: &Path) {
        let files = identities(old);
        let count = files.len();
        for file in files {
            self.holders.entry(file).or_default().push((old.to_owned(), count));
        }
    }

    /// The vanished directory of which `now` has most files, if that is at least half. Environments are often
    /// copies of each other, so a tie goes to the path that ends alike.
    pub fn former(&self, now: &Path) -> Option<&Path> {
        let mut kept: BTreeMap<_, usize> = BTreeMap::new();
        for holder in identities(now).iter().filter_map(|file| self.holders.get(file)).flatten() {
            *kept.entry(holder).or_default() += 1;
        }
        let common_end = |old: &Path| old.iter().rev().zip(now.iter().rev()).take_while(|(a, b)| a == b).count();
        let candidates = kept.into_iter().filter(|&((_, all), kept)| kept * 2 >= *all);
        candidates.max_by_key(|&((old, _), kept)| (kept, common_end(old))).map(|((old, _), _)| old.as_path())
    }
}

/// A link is passed over, since it could lead anywhere.
fn identities(directory: &Path) -> Vec<Identity> {
    let files = configuration_files(directory).filter(|file| file.is_file() && !file.is_symlink());
    files.filter_map(|file| Some((file.file_name()?.into(), fs::read(&file).ok()?))).collect()
}
