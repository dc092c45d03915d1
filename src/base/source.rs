//! The files of a run: reading them within bounds, positions in them, and an overlay for trial
//! edits.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::excerpt::Outline;

/// The largest configuration, template or chart file that is read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// Ids depend on thread timing, so output is never sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where something is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In a file that was read. Reports may quote it.
    Span(Span),
    /// In a file that is only named, or that may hold secrets. Reports never quote it.
    Line {
        path: Arc<str>,
        line: u32,
        column: Option<u32>,
    },
}

impl Place {
    pub fn file(&self) -> Option<FileId> {
        if let Self::Span(span) = self {
            Some(span.file)
        } else {
            None
        }
    }
}

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    /// Absolute, with symbolic links resolved.
    pub path: PathBuf,
    /// Relative to the working directory, with forward slashes.
    pub name: String,
    /// Bytes that are not UTF-8 are blanked, so offsets fit the file on disk.
    pub text: String,
    /// Kept only where it differs from `text`.
    original: Option<Vec<u8>>,
    line_starts: OnceLock<Vec<u32>>,
    /// The bytes that start no character. A generated file is one line, too long to count for each
    /// column.
    continuations: OnceLock<Vec<u32>>,
    outline: OnceLock<Outline>,
}

impl SourceFile {
    /// The file as it was read.
    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(&self.text))
    }

    /// The line of a byte offset, from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The line and column of a byte offset, both from 1. Columns count characters.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let continuations = self.continuations.get_or_init(|| {
            (0..self.text.len())
                .filter(|&at| !self.text.is_char_boundary(at))
                .map(|at| at as u32)
                .collect()
        });
        let characters_before =
            |offset: u32| offset - continuations.partition_point(|&at| at < offset) as u32;
        let line = self.line_of(offset);
        let column =
            characters_before(offset) - characters_before(self.line_range(line).start as u32);
        let after_byte_order_mark = line == 1 && column > 0 && self.text.starts_with('\u{feff}');
        (
            line,
            if after_byte_order_mark {
                column
            } else {
                column + 1
            },
        )
    }

    /// The bytes of a line, counted from 1, with its line break. Empty past the end.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start = |index: u32| {
            self.line_starts()
                .get(index as usize)
                .map_or(self.text.len(), |&at| at as usize)
        };
        start(line.saturating_sub(1))..start(line)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it lies outside the repository")]
    Outside,
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// By the text of a path, since a `Path` is split into its parts each time it is hashed.
type ByPath<T> = FxHashMap<OsString, T>;

#[derive(Debug, Default)]
struct Shared {
    files: RwLock<Vec<Arc<SourceFile>>>,
    by_path: RwLock<ByPath<Arc<SourceFile>>>,
    allowed: RwLock<Vec<PathBuf>>,
    real_paths: RwLock<ByPath<PathBuf>>,
}

/// Every file that the input refers to is read through here, once. Clones share what was read.
#[derive(Clone, Debug)]
pub struct Sources {
    base: PathBuf,
    shared: Arc<Shared>,
    overlay: Arc<ByPath<Arc<SourceFile>>>,
}

impl Sources {
    /// `base` is the working directory. Nothing is readable until it is allowed.
    pub fn new(base: &Path) -> io::Result<Self> {
        Ok(Self {
            base: fs::canonicalize(base)?,
            shared: Arc::default(),
            overlay: Arc::default(),
        })
    }

    pub fn base(&self) -> &Path {
        &self.base
    }

    /// Makes a file, or everything below a directory, readable.
    pub fn allow(&self, path: &Path) {
        if let Ok(path) = self.real_path(&self.base.join(path))
            && !self.is_allowed(&path)
        {
            self.shared
                .allowed
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .push(path);
        }
    }

    fn is_allowed(&self, real: &Path) -> bool {
        self.shared
            .allowed
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(|root| real.starts_with(root))
    }

    /// The real path of a file or directory, if it is within bounds.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, ReadError> {
        let real = self.real_path(&self.base.join(path))?;
        if self.is_allowed(&real) {
            Ok(real)
        } else {
            Err(ReadError::Outside)
        }
    }

    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        let path = self.base.join(path);
        if let Some(file) = self.known(&path) {
            return Ok(file);
        }
        let (real, metadata) = self.inspect(&path)?;
        if let Some(file) = self.known(&real) {
            return Ok(file);
        }
        if !metadata.is_file() {
            return Err(ReadError::NotAFile);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        let file = self.register(real.clone(), self.display(&real), fs::read(&real)?);
        Ok(self
            .shared
            .by_path
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(real.into())
            .or_insert(file)
            .clone())
    }

    fn known(&self, real: &Path) -> Option<Arc<SourceFile>> {
        let real = real.as_os_str();
        let read = || {
            self.shared
                .by_path
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .get(real)
                .cloned()
        };
        self.overlay.get(real).cloned().or_else(read)
    }

    /// As `resolve`, with one system call for a file whose directory has been resolved.
    fn inspect(&self, path: &Path) -> Result<(PathBuf, fs::Metadata), ReadError> {
        if let Some((directory, name)) = path.parent().zip(path.file_name()) {
            let real = self.real_path(directory)?.join(name);
            let metadata = fs::symlink_metadata(&real)?;
            if metadata.is_file() && self.is_allowed(&real) {
                return Ok((real, metadata));
            }
        }
        let real = self.resolve(path)?;
        Ok((real.clone(), fs::metadata(real)?))
    }

    /// It takes a system call for each part of a path, so each path is resolved only once.
    pub fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let real_paths = &self.shared.real_paths;
        if let Some(real) = real_paths
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(path.as_os_str())
        {
            return Ok(real.clone());
        }
        let real = fs::canonicalize(path)?;
        real_paths
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(path.into(), real.clone());
        Ok(real)
    }

    /// Whether the file with this real path has been read.
    pub fn has_read(&self, real: &Path) -> bool {
        self.known(real).is_some()
    }

    /// Adds text that has no file of its own, such as standard input.
    pub fn add(&self, name: &str, bytes: Vec<u8>) -> Arc<SourceFile> {
        self.register(self.base.join(name), name.to_owned(), bytes)
    }

    fn register(&self, path: PathBuf, name: String, bytes: Vec<u8>) -> Arc<SourceFile> {
        let (text, original) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(error) => (blank_invalid(error.as_bytes()), Some(error.into_bytes())),
        };
        let mut files = self
            .shared
            .files
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file = Arc::new(SourceFile {
            id,
            path,
            name,
            text,
            original,
            line_starts: OnceLock::new(),
            continuations: OnceLock::new(),
            outline: OnceLock::new(),
        });
        files.push(file.clone());
        file
    }

    pub fn file(&self, id: FileId) -> Arc<SourceFile> {
        self.shared
            .files
            .read()
            .unwrap_or_else(PoisonError::into_inner)[id.0 as usize]
            .clone()
    }

    /// The same files, but with new contents for some. Nothing is written.
    pub fn with_overlay(&self, edited: impl IntoIterator<Item = (FileId, Vec<u8>)>) -> Self {
        let mut overlay = (*self.overlay).clone();
        for (id, bytes) in edited {
            let old = self.file(id);
            overlay.insert(
                old.path.clone().into(),
                self.register(old.path.clone(), old.name.clone(), bytes),
            );
        }
        Self {
            overlay: Arc::new(overlay),
            ..self.clone()
        }
    }

    /// Whether reading its path would give this version of a file.
    pub fn is_current(&self, file: &SourceFile) -> bool {
        self.known(&file.path).is_some_and(|it| it.id == file.id)
    }

    /// A real path as reports show it: relative to the working directory, with forward slashes.
    pub fn display(&self, real: &Path) -> String {
        let common = self
            .base
            .components()
            .zip(real.components())
            .take_while(|(a, b)| a == b)
            .count();
        if common == 0 {
            return real.to_string_lossy().replace('\\', "/");
        }
        let up = self
            .base
            .components()
            .skip(common)
            .map(|_| Component::ParentDir);
        let parts: Vec<_> = up
            .chain(real.components().skip(common))
            .map(|c| c.as_os_str().to_string_lossy())
            .collect();
        if parts.is_empty() {
            ".".to_owned()
        } else {
            parts.join("/")
        }
    }
}

/// The root of the git repository that holds a real path.
pub fn repository_root(real: &Path) -> Option<&Path> {
    real.ancestors()
        .find(|directory| directory.join(".git").exists())
}

/// Build tools such as cargo mark their output so, which can hold far more files than the
/// repository.
pub fn is_tagged_cache(directory: &Path) -> bool {
    directory.join("CACHEDIR.TAG").exists()
}

fn blank_invalid(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| ' '));
    }
    text
}
