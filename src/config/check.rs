//! Turns the text of a configuration file into settings, or into an error with a line and a
//! suggestion.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use indexmap::IndexSet;

use super::file::{self, File, Text};
use super::{AcceptedGap, Config, Directories, Environment, Ignore, Lookup, Required};
use crate::Error;
use crate::base::error::reason;
use crate::base::source::{SourceFile, Sources, repository_root};
use crate::base::spelling;
use crate::catalogue::OwnEntries;
use crate::engines::terraform::ListedEnvironment;
use crate::rules::{self, RequiredOrder};

pub struct Checker<'a> {
    pub sources: &'a Sources,
    pub file: &'a SourceFile,
    /// What the file's paths start from.
    pub directory: &'a Path,
}

impl Checker<'_> {
    pub fn config(&self) -> Result<Config, Error> {
        let file: File = toml::from_str(&self.file.text).map_err(|error| self.explain(&error))?;
        let levels = file
            .rules
            .iter()
            .map(|(id, &level)| Ok((self.rule(id)?, level)));
        Ok(Config {
            lookup: Lookup::None,
            name: self.file.name.clone(),
            directory: Some(self.directory.to_owned()),
            fail_on: file.fail_on.unwrap_or_default(),
            baseline: file.baseline.map(|path| self.baseline(&path)).transpose()?,
            levels: levels.collect::<Result<_, Error>>()?,
            exclude: file
                .exclude
                .iter()
                .map(|pattern| pattern.get_ref().clone())
                .collect(),
            excluded: self.excluded(&file.exclude)?,
            var_files: file
                .var_files
                .iter()
                .map(|path| self.var_file(path))
                .collect::<Result<_, _>>()?,
            environments: file
                .environment
                .iter()
                .map(|entry| self.environment(entry))
                .collect::<Result<_, _>>()?,
            ignores: file
                .ignore
                .iter()
                .map(|entry| self.ignore(entry))
                .collect::<Result<_, _>>()?,
            required: file
                .required_order
                .iter()
                .map(|entry| self.required(entry))
                .collect::<Result<_, _>>()?,
            pipelines: file
                .pipeline
                .iter()
                .map(|entry| self.pipeline(entry))
                .collect::<Result<_, _>>()?,
            accepted: file
                .accept_gap
                .iter()
                .map(|entry| self.accepted(entry))
                .collect::<Result<_, _>>()?,
            entries: OwnEntries {
                needs: self.needs(file.need)?,
                charts: file.chart,
                modules: self.modules(file.module)?,
            },
        })
    }

    pub(super) fn line(&self, span: Range<usize>) -> u32 {
        self.file.position(span.start as u32).0
    }

    fn error(&self, at: &Text, message: impl Into<String>) -> Error {
        Error::at(&self.file.name, Some(self.line(at.span())), message)
    }

    /// Serde words these as "unknown field `x`, expected one of `a`, `b`".
    fn explain(&self, error: &toml::de::Error) -> Error {
        let at = |message: &str| {
            Error::at(
                &self.file.name,
                error.span().map(|span| self.line(span)),
                message,
            )
        };
        let message = error
            .message()
            .trim()
            .replace(" field `", " key `")
            .replace(" variant `", " value `");
        let (fault, expected) = match message.split_once(", expected ") {
            Some(parts) if message.starts_with("unknown ") => parts,
            _ => return at(&message).help("docs/configuration.md describes the file"),
        };
        let mut names = message.split('`').skip(1).step_by(2);
        let typed = names.next().unwrap_or_default();
        at(fault).help(match spelling::similar(typed, names).first() {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("use {expected}"),
        })
    }

    fn rule(&self, id: &Text) -> Result<&'static str, Error> {
        let unknown = || {
            self.error(id, format!("unknown rule `{id}`"))
                .help(rules::unknown_rule_help(id.get_ref()))
        };
        rules::find(id.get_ref())
            .map(|rule| rule.id)
            .ok_or_else(unknown)
    }

    fn ignore(&self, entry: &file::Ignore) -> Result<Ignore, Error> {
        if entry.dependent.is_none() && entry.prerequisite.is_none() && entry.root.is_none() {
            let help =
                "add `dependent`, `prerequisite` or `root`, or turn the rule off under [rules]";
            return Err(self
                .error(&entry.rule, "this ignore names no address")
                .help(help));
        }
        if entry.reason.get_ref().trim().is_empty() {
            return Err(self
                .error(&entry.reason, "the reason is empty")
                .help("say why the finding is acceptable"));
        }
        Ok(Ignore {
            rule: self.rule(&entry.rule)?,
            dependent: entry
                .dependent
                .as_ref()
                .map(|pattern| self.address(pattern))
                .transpose()?,
            prerequisite: entry
                .prerequisite
                .as_ref()
                .map(|pattern| self.address(pattern))
                .transpose()?,
            root: entry
                .root
                .as_ref()
                .map(|pattern| self.root(pattern))
                .transpose()?,
            line: self.line(entry.rule.span()),
        })
    }

    fn root(&self, pattern: &Text) -> Result<Directories, Error> {
        // What follows the start of a class or of alternatives need not be in the path.
        let plain = pattern
            .get_ref()
            .split(['[', '{'])
            .next()
            .unwrap_or_default();
        let literals = plain
            .split(['/', '\\', '*', '?'])
            .filter(|text| !matches!(*text, "" | "." | ".."));
        let glob = self.directories(pattern, "")?.compile_matcher();
        Ok(Directories {
            glob,
            literals: literals.map(str::to_owned).collect(),
        })
    }

    fn environment(&self, entry: &file::Environment) -> Result<Environment, Error> {
        let files = entry.var_files.iter().map(|path| self.var_file(path));
        Ok(Environment {
            listed: ListedEnvironment {
                roots: self.root(&entry.root)?.glob,
                files: files.collect::<Result<_, _>>()?,
            },
            line: self.line(entry.root.span()),
        })
    }

    fn pipeline(&self, entry: &file::Pipeline) -> Result<Vec<PathBuf>, Error> {
        let mut roots = IndexSet::new();
        for root in &entry.roots {
            // A plan is there only once the pipeline has made it.
            let is_plan = root.get_ref().ends_with(".json");
            if is_plan && !self.directory.join(root.get_ref()).exists() {
                continue;
            }
            if !roots.insert(self.real_path(root)?) {
                return Err(self
                    .error(root, format!("`{root}` stands twice in this pipeline"))
                    .help("list each root once, where it is applied"));
            }
        }
        Ok(roots.into_iter().collect())
    }

    fn required(&self, entry: &file::RequiredOrder) -> Result<Required, Error> {
        let dependent = self.address(&entry.dependent)?;
        let prerequisite = self.address(&entry.prerequisite)?;
        let order = RequiredOrder {
            dependent,
            prerequisite,
            reason: entry.reason.clone(),
        };
        Ok(Required {
            order,
            line: self.line(entry.dependent.span()),
        })
    }

    fn accepted(&self, entry: &file::AcceptGap) -> Result<AcceptedGap, Error> {
        let source = entry.source.get_ref().clone();
        let reason = entry.reason.get_ref().clone();
        if source.trim().is_empty() {
            return Err(self
                .error(&entry.source, "the source is empty")
                .help("copy it from the report"));
        }
        if reason.trim().is_empty() {
            return Err(self
                .error(&entry.reason, "the reason is empty")
                .help("say why it need not be read"));
        }
        Ok(AcceptedGap { source, reason })
    }

    fn address(&self, pattern: &Text) -> Result<String, Error> {
        let text = pattern.get_ref();
        if text.contains('[') && !text.contains("::") {
            let help = format!(
                "edges order whole blocks, so write `{}`",
                crate::base::address::without_keys(text)
            );
            return Err(self
                .error(pattern, "an address here takes no instance key")
                .help(help));
        }
        Ok(text.clone())
    }

    fn glob(&self, pattern: &Text, builder: &GlobBuilder<'_>) -> Result<Glob, Error> {
        builder.build().map_err(|error| {
            self.error(pattern, format!("`{pattern}` is no glob: {}", error.kind()))
        })
    }

    fn excluded(&self, patterns: &[Text]) -> Result<GlobSet, Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(self.directories(pattern, "")?)
                .add(self.directories(pattern, "/**")?);
        }
        set.build().map_err(|error| {
            Error::at(
                &self.file.name,
                None,
                format!("cannot use `exclude`: {}", error.kind()),
            )
        })
    }

    /// A glob over real paths. `dir/**` covers the directory itself, whose files are what makes it
    /// a root.
    fn directories(&self, pattern: &Text, suffix: &str) -> Result<Glob, Error> {
        let mut start = self.directory.to_owned();
        let mut rest = String::new();
        for component in Path::new(pattern.get_ref()).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if rest.is_empty() && start != self.bound() => {
                    start.pop();
                }
                Component::Normal(part) => rest.extend(["/", &part.to_string_lossy()]),
                _ => return Err(self.outside(pattern)),
            }
        }
        let start = globset::escape(
            start
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
                .trim_end_matches('/'),
        );
        let glob = match rest.strip_suffix("/**") {
            Some(parent) => format!("{start}{{{parent},{parent}/**}}"),
            None => format!("{start}{rest}{suffix}"),
        };
        self.glob(
            pattern,
            GlobBuilder::new(&glob)
                .literal_separator(true)
                .backslash_escape(false)
                .empty_alternates(true),
        )
    }

    fn var_file(&self, path: &Text) -> Result<PathBuf, Error> {
        self.real_path(path)?;
        Ok(self.directory.join(path.get_ref()))
    }

    fn real_path(&self, path: &Text) -> Result<PathBuf, Error> {
        let joined = self.directory.join(path.get_ref());
        let real = joined.canonicalize().map_err(|error| {
            self.error(path, format!("cannot read `{path}`: {}", reason(&error)))
                .help("paths are relative to this file")
        })?;
        if real.starts_with(self.bound()) {
            Ok(real)
        } else {
            Err(self.outside(path))
        }
    }

    /// The first `--write-baseline` reads the configuration before the file exists.
    fn baseline(&self, path: &Text) -> Result<PathBuf, Error> {
        let joined = self.directory.join(path.get_ref());
        let (directory, name) = (joined.parent(), joined.file_name());
        let directory = directory.and_then(|it| it.canonicalize().ok());
        let Some(file) = directory
            .zip(name)
            .map(|(directory, name)| directory.join(name))
        else {
            return Err(self
                .error(
                    path,
                    format!("`{path}` is no file of an existing directory"),
                )
                .help("paths are relative to this file"));
        };
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        if real.starts_with(self.bound()) {
            Ok(self.sources.display(&file).into())
        } else {
            Err(self.outside(path))
        }
    }

    /// A pull request can change this file, so it reaches no further than the input does.
    fn bound(&self) -> &Path {
        let base = Some(self.sources.base()).filter(|base| self.directory.starts_with(base));
        repository_root(self.directory)
            .or(base)
            .unwrap_or(self.directory)
    }

    fn outside(&self, path: &Text) -> Error {
        self.error(
            path,
            format!("`{path}` is not a path within the repository"),
        )
        .help("write it relative to this file")
    }
}
