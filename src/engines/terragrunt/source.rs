//! Where the `source` of a unit or of a stack's block leads.

use std::path::{Path, PathBuf};

use super::cache;
use super::config::Config;
use super::reader::Reader;
use super::site::{clean, real};
use crate::base::source::{ReadError, Span};
use crate::engines::terraform::address::without_credentials;
use crate::engines::terraform::{Root, checkout};
use crate::model::operation::CONDITIONAL;
use crate::model::{GapKind, Origin, Value};

pub enum Source {
    /// The real path of a directory.
    Local(PathBuf),
    /// It is named by the repository's own address, and the checkout stands in for its download.
    Checkout { directory: PathBuf, address: String },
    /// It is remote, and this is where `init` has put it.
    Downloaded { directory: PathBuf, address: String },
    /// As a module call would name it, without credentials.
    Remote {
        address: String,
        version: Option<String>,
        at: Span,
    },
    /// It is computed from something unknown.
    Unknown,
    /// It should be there, and the problem is recorded.
    Missing,
}

/// A unit that names no source runs its own files.
pub fn of(reader: &Reader<'_>, config: &Config) -> Source {
    let own = || Source::Local(reader.site.own_files());
    let Some(source) = &config.source else {
        return own();
    };
    match source.value.as_str() {
        Some("") => own(),
        Some(written) => {
            let found = locate(
                reader,
                &reader.site.directory,
                written,
                source.at,
                Root::is_at,
            );
            if let Source::Remote { address, .. } = &found
                && let Some(directory) = cache::download(reader, written)
            {
                let address = address.clone();
                return Source::Downloaded { directory, address };
            }
            found
        }
        None => {
            let remedy = "Give `get_env` a default there, or audit a plan.";
            reader.gap(GapKind::UnknownValue, source.at, "the `source`", remedy);
            let chosen = local_choice(reader, &source.value);
            chosen.map_or(Source::Unknown, |path| {
                local(reader, &path, source.at, Root::is_at)
            })
        }
    }
}

/// Teams let the environment choose between a release of a module and its directory in the
/// repository. That is the code which they edit.
fn local_choice(reader: &Reader<'_>, source: &Value) -> Option<PathBuf> {
    let Value::Unknown(symbol) = source else {
        return None;
    };
    let Origin::Derived {
        operation,
        operands,
    } = &*reader.symbols().origin(*symbol)?
    else {
        return None;
    };
    let branches = operands.iter().skip(1).filter(|_| operation == CONDITIONAL);
    let paths = branches.filter_map(|it| Some(clean(&reader.site.directory.join(it.as_str()?))));
    let mut modules = paths.filter(|path| Root::is_at(path));
    modules.next().filter(|_| modules.next().is_none())
}

/// `is_code` tells whether a directory holds what the source is meant to.
pub fn locate(
    reader: &Reader<'_>,
    from: &Path,
    address: &str,
    at: Span,
    is_code: impl Fn(&Path) -> bool,
) -> Source {
    if let Some(rest) = address.strip_prefix("tfr://") {
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let version = query.split('&').find_map(|it| it.strip_prefix("version="));
        return Source::Remote {
            address: address
                .trim_start_matches('/')
                .trim_end_matches("//.")
                .to_owned(),
            version: version.map(str::to_owned),
            at,
        };
    }
    let written = address.strip_prefix("file://").unwrap_or(address);
    let written = written.split('?').next().unwrap_or_default();
    let path = reader.site.locate(&clean(&from.join(written)));
    if written.starts_with('.') || Path::new(written).is_absolute() || path.is_dir() {
        return local(reader, &path, at, is_code);
    }
    let own = checkout::own_directory(reader.workspace, &reader.site.directory, address);
    let address = without_credentials(address);
    match own.filter(|directory| is_code(directory)) {
        Some(directory) => Source::Checkout { directory, address },
        None => Source::Remote {
            address,
            version: None,
            at,
        },
    }
}

fn local(reader: &Reader<'_>, path: &Path, at: Span, is_code: impl Fn(&Path) -> bool) -> Source {
    if is_code(path) {
        reader.admit(path);
    }
    let (message, help) = match reader.workspace.sources.resolve(path) {
        Ok(real) if real.is_dir() => return Source::Local(real),
        Err(ReadError::Outside) => ("lies outside the repository", "move it into the repository"),
        _ => (
            "is missing",
            "correct `source`, or check out the missing files",
        ),
    };
    let message = format!("the source {} {message}", reader.show(&real(path)));
    reader.refuse(at, &message, help);
    Source::Missing
}
