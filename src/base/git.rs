//! What git knows about the files of a work tree.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A hook sets these for its own repository, which need not be the audited one.
const INHERITED: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
];

/// Git, set up so that it runs no monitor from the repository's settings and fetches nothing for a
/// partial clone.
pub fn command(work_tree: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(work_tree)
        .args(["-c", "core.fsmonitor=", "-c", "protocol.allow=never"]);
    git.envs([
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_ALLOW_PROTOCOL", ""),
    ]);
    for name in INHERITED {
        git.env_remove(name);
    }
    git
}

/// `None` if git is not there, or refuses the repository.
pub fn tracked_files(work_tree: &Path) -> Option<Vec<PathBuf>> {
    let output = command(work_tree)
        .args(["ls-files", "-z"])
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(
        String::from_utf8_lossy(&output.stdout)
            .split_terminator('\0')
            .map(|name| work_tree.join(name))
            .collect(),
    )
}

/// The directories that `.gitmodules` lists.
pub fn submodules(work_tree: &Path) -> io::Result<Vec<PathBuf>> {
    let file = work_tree.join(".gitmodules");
    if !file.is_file() {
        return Ok(Vec::new());
    }
    let bytes = fs::read(file)?;
    let text = String::from_utf8_lossy(&bytes);
    let paths = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| key.trim() == "path");
    Ok(paths
        .map(|(_, path)| work_tree.join(path.trim().trim_matches('"')))
        .collect())
}
