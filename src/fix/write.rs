//! Writes a patch to disk: all files or none, each replaced in one step.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::diff::{by_file, edited};
use crate::base::problem::Problem;
use crate::base::source::{SourceFile, Sources};
use crate::finding::Edit;

/// Where Terraform and Terragrunt keep what they download.
const DOWNLOAD_DIRECTORIES: [&str; 3] = [".terraform", ".terragrunt-cache", ".terragrunt-stack"];

/// Writes all files or none, and returns their names.
///
/// An interrupt stops it while the new files are being prepared. Once the first is in place, the
/// others follow.
pub fn write(
    sources: &Sources,
    edits: &[Edit],
    is_interrupted: impl Fn() -> bool,
) -> Result<Vec<String>, Problem> {
    let files = by_file(sources, edits);
    let mut staged = Vec::new();
    for (file, edits) in &files {
        check(sources, file)?;
        staged.push(
            stage(&file.path, &edited(file, edits)).map_err(|error| unwritable(file, &error))?,
        );
        if is_interrupted() {
            return Err(refusal(
                file,
                "the command was interrupted",
                "run the command again",
            ));
        }
    }
    let mut done: Vec<&SourceFile> = Vec::new();
    for ((file, _), new) in files.iter().zip(staged) {
        // Staging many files takes a while, so each is compared once more just before it is
        // replaced.
        let replace = |()| {
            new.persist(&file.path)
                .map_err(|failure| unwritable(file, &failure.error))
        };
        if let Err(problem) = check_unchanged(file).and_then(replace) {
            return Err(roll_back(&done, problem));
        }
        done.push(file);
    }
    Ok(done.iter().map(|file| file.name.clone()).collect())
}

/// Whether a real path lies in a directory of downloads.
pub(super) fn is_download(path: &Path) -> bool {
    path.components().any(|part| {
        DOWNLOAD_DIRECTORIES
            .iter()
            .any(|name| part.as_os_str() == *name)
    })
}

fn check(sources: &Sources, file: &SourceFile) -> Result<(), Problem> {
    check_unchanged(file)?;
    if sources.resolve(&file.path).ok().as_ref() != Some(&file.path) {
        return Err(refusal(
            file,
            "it lies outside the repository",
            "edit it by hand",
        ));
    }
    if is_download(&file.path) {
        return Err(refusal(
            file,
            "it is a download",
            "make the change in the module's own source",
        ));
    }
    // A rename would replace it all the same, against the wish that the flag states.
    if fs::metadata(&file.path).is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(refusal(
            file,
            "it is read-only",
            "make it writable and run the command again",
        ));
    }
    Ok(())
}

fn check_unchanged(file: &SourceFile) -> Result<(), Problem> {
    match fs::read(&file.path) {
        Ok(bytes) if bytes == file.bytes() => Ok(()),
        _ => Err(refusal(
            file,
            "it has changed since it was read",
            "run the command again",
        )),
    }
}

/// A finished copy beside `path`, with its permissions and owner. Its name starts with a dot, which
/// Terraform skips.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let metadata = fs::metadata(path)?;
    let mut copy =
        NamedTempFile::with_prefix_in(".graph-audit-", path.parent().unwrap_or(Path::new(".")))?;
    copy.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else keeps the group if they can, as an editor
        // would.
        let _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(copy.as_file(), None, Some(metadata.gid())));
    }
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path())
}

fn roll_back(done: &[&SourceFile], mut problem: Problem) -> Problem {
    let restore = |file: &SourceFile| {
        stage(&file.path, file.bytes())?
            .persist(&file.path)
            .map_err(|e| e.error)
    };
    let stuck: Vec<_> = done
        .iter()
        .filter(|file| restore(file).is_err())
        .map(|file| file.name.as_str())
        .collect();
    if !stuck.is_empty() {
        problem.help = Some(format!(
            "these files keep their edits, which could not be undone: {}",
            stuck.join(", ")
        ));
    }
    problem
}

fn unwritable(file: &SourceFile, error: &io::Error) -> Problem {
    refusal(
        file,
        &error.kind().to_string(),
        "check that its directory is writable and the disk has room",
    )
}

fn refusal(file: &SourceFile, reason: &str, help: &str) -> Problem {
    let message = format!("cannot write it: {reason}");
    let help = format!("no file was changed; {help}");
    Problem {
        path: file.name.clone(),
        line: None,
        message,
        help: Some(help),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Span;

    /// Two files that hold "old", with an edit for each.
    fn two_files(second: &str) -> (tempfile::TempDir, Sources, Vec<Edit>) {
        let directory = tempfile::tempdir().unwrap();
        let sources = Sources::new(directory.path()).unwrap();
        sources.allow(Path::new("."));
        let edits = ["a.tf", second].map(|name| {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "old").unwrap();
            Edit {
                span: Span::new(sources.read(&path).unwrap().id, 0..3),
                text: "new".to_owned(),
            }
        });
        (directory, sources, edits.into())
    }

    fn first_file(sources: &Sources) -> String {
        fs::read_to_string(sources.base().join("a.tf")).unwrap()
    }

    #[test]
    fn a_file_that_changed_since_it_was_read_stops_the_whole_patch() {
        let (directory, sources, edits) = two_files("b.tf");
        fs::write(directory.path().join("b.tf"), "odd").unwrap();
        assert_eq!(
            write(&sources, &edits, || false).unwrap_err().message,
            "cannot write it: it has changed since it was read"
        );
        assert_eq!(first_file(&sources), "old");
        assert_eq!(
            fs::read_dir(directory.path()).unwrap().count(),
            2,
            "a temporary file is left"
        );
    }

    #[test]
    fn an_interrupt_leaves_no_edit_and_no_copy() {
        let (directory, sources, edits) = two_files("b.tf");
        assert_eq!(
            write(&sources, &edits, || true).unwrap_err().message,
            "cannot write it: the command was interrupted"
        );
        assert_eq!(first_file(&sources), "old");
        assert_eq!(
            fs::read_dir(directory.path()).unwrap().count(),
            2,
            "a temporary file is left"
        );
    }

    #[test]
    fn a_download_is_never_written() {
        let (_directory, sources, edits) = two_files("z/.terraform/modules/m/main.tf");
        assert_eq!(
            write(&sources, &edits, || false).unwrap_err().message,
            "cannot write it: it is a download"
        );
        assert_eq!(first_file(&sources), "old");
    }

    #[test]
    fn rolling_back_restores_what_was_read() {
        let (_directory, sources, edits) = two_files("b.tf");
        assert_eq!(write(&sources, &edits, || false).unwrap(), ["a.tf", "b.tf"]);
        assert_eq!(first_file(&sources), "new");
        let file = sources.file(edits[0].span.file);
        roll_back(&[&file], refusal(&file, "", ""));
        assert_eq!(first_file(&sources), "old");
    }
}
