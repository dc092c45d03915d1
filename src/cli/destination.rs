//! The files that `--report` and `--write-baseline` write: checked before the work, and replaced in
//! one step.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;
use crate::adoption::baseline::Baseline;
use crate::base::error::reason;
use crate::base::source::Sources;
use crate::engines::is_configuration_name;

/// Fails if a file cannot be written, is named twice, or is one of the inputs.
pub fn check<'a>(files: impl Iterator<Item = &'a PathBuf>, inputs: &[&Path]) -> Result<(), Error> {
    let inputs: Vec<_> = inputs
        .iter()
        .filter_map(|input| fs::canonicalize(input).ok())
        .collect();
    let mut taken = Vec::new();
    for file in files.filter(|file| !is_stream(file)) {
        let refuse =
            |why: &str, help: &str| Err(Error::at(file.to_string_lossy(), None, why).help(help));
        if file.is_dir() || file.to_string_lossy().ends_with(std::path::is_separator) {
            return refuse("cannot write it: it is a directory", "name a file");
        }
        let directory =
            fs::canonicalize(directory_of(file)).map_err(|error| failure(file, &error))?;
        let real = directory.join(file.file_name().unwrap_or_default());
        if fs::canonicalize(file).is_ok_and(|linked| inputs.contains(&linked))
            || is_found_by_name(&real)
        {
            return Err(is_input(file));
        }
        if is_state(&real) {
            return refuse(
                "that is the name of a Terraform state file",
                "choose another name for the output",
            );
        }
        if taken.contains(&real) {
            return refuse("two outputs go to this file", "give each its own file");
        }
        draft(file).map_err(|error| failure(file, &error))?;
        taken.push(real);
    }
    Ok(())
}

/// Fails if a file is one that the input referred to, which only the run itself can show.
pub fn check_unread<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    sources: &Sources,
) -> Result<(), Error> {
    for file in files.filter(|file| !is_stream(file)) {
        if fs::canonicalize(file).is_ok_and(|real| sources.has_read(&real)) {
            return Err(is_input(file));
        }
    }
    Ok(())
}

/// Fails if the file is there, and holds something other than a baseline.
pub fn check_baseline(file: &Path) -> Result<(), Error> {
    if is_stream(file) || !file.is_file() {
        return Ok(());
    }
    let bytes = fs::read(file).map_err(|error| failure(file, &error))?;
    let text = String::from_utf8_lossy(&bytes);
    if text.trim().is_empty() || Baseline::is_baseline(&text) {
        return Ok(());
    }
    Err(Error::at(
        file.to_string_lossy(),
        None,
        "it is not a baseline, so it is not replaced",
    )
    .help("name another file, such as `--write-baseline graph-audit.baseline.json`. If this one is a damaged baseline, restore or delete it"))
}

fn is_input(file: &Path) -> Error {
    Error::at(
        file.to_string_lossy(),
        None,
        "this run reads that file, and would overwrite it",
    )
    .help("choose another name for the output")
}

fn is_state(file: &Path) -> bool {
    file.file_name().is_some_and(|name| {
        name.to_string_lossy()
            .trim_end_matches(".backup")
            .ends_with(".tfstate")
    })
}

/// Files that a run reads without being told to.
fn is_found_by_name(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    is_configuration_name(&name)
        || [".tfvars", ".tfvars.json", ".hcl", "graph-audit.toml"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// A symbolic link is replaced and not followed, since a pull request could point it anywhere.
pub fn write(file: &Path, bytes: &[u8]) -> Result<(), Error> {
    let attempt = || {
        if is_stream(file) {
            return OpenOptions::new().append(true).open(file)?.write_all(bytes);
        }
        let mut draft = draft(file)?;
        draft.write_all(bytes)?;
        if let Some(old) = fs::symlink_metadata(file)
            .ok()
            .filter(fs::Metadata::is_file)
        {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(file)?;
        Ok(())
    };
    attempt().map_err(|error| failure(file, &error))
}

/// A device, a named pipe or an open descriptor, which must be written in place.
fn is_stream(file: &Path) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|at| file.starts_with(at));
    is_descriptor
        || fs::symlink_metadata(file)
            .is_ok_and(|it| !it.is_file() && !it.is_dir() && !it.is_symlink())
}

fn directory_of(file: &Path) -> &Path {
    file.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Opened as any new file is, so that the umask decides who may read it.
fn draft(file: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(".graph-audit-")
        .make_in(directory_of(file), create)
}

fn failure(file: &Path, error: &io::Error) -> Error {
    Error::at(
        file.to_string_lossy(),
        None,
        format!("cannot write it: {}", reason(error)),
    )
    .help("name a file in a directory that exists and that you may write to")
}
