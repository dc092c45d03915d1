//! What to audit in the exported commit, and with what: its own configuration and variable files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io, mem};

use super::environments::{Plan, Versions};
use super::export::{Export, failure};
use super::listing::is_variable_file;
use super::{Context, downloads, source_of};
use crate::Error;
use crate::adoption::{ignore, suppress};
use crate::base::error::reason;
use crate::base::source::Sources;
use crate::catalogue::Catalogue;
use crate::config::{Config, Lookup};
use crate::engines::terraform::Modules;
use crate::engines::{self, Workspace};
use crate::finding::{Audited, Outcome};
use crate::model::{Gap, GapKind, Target, VariableSource};

use crate::rules::Settings;

pub struct Past<'a> {
    pub(super) context: Context<'a>,
    pub(super) export: &'a Export<'a>,
    config: Config,
    pub settings: Settings,
    pub workspace: Workspace,
}

/// What the commit had in the place of a target.
#[derive(Default)]
pub struct Counterpart {
    /// One for each set of variables that it may have been used with. Empty if the commit had
    /// nothing. Each holds the environments of a root, or one reading of anything else.
    pub readings: Vec<Vec<Audited>>,
    /// A file that could not be read. It may have held any edge or value, so the readings prove
    /// nothing.
    pub unread: Option<String>,
}

/// One audit to make of the commit.
pub struct OldTarget {
    /// The index of today's target in `Outcome::audited`.
    today: usize,
    pub target: Target,
    pub workspace: Workspace,
    /// It stands for a root. A plan is compared only with the values that it may have had.
    pub has_environments: bool,
}

impl<'a> Past<'a> {
    /// It fails if the commit's configuration file or variable files cannot be used.
    pub fn new(context: Context<'a>, export: &'a Export<'a>) -> Result<Self, Error> {
        let today = context.workspace;
        let sources =
            sources_in(export, &today.sources).map_err(|error| Error::new(reason(&error)))?;
        let former = |variable: &VariableSource| match variable {
            VariableSource::File(file) => export
                .variable_file(file)
                .map(VariableSource::File)
                .map_err(|error| Error::at(today.sources.display(file), None, reason(&error))),
            _ => Ok(variable.clone()),
        };
        // This comes first, since it supplies the files that the old configuration names and git
        // does not track.
        let mut from_flags = today
            .variables
            .iter()
            .map(former)
            .collect::<Result<Vec<_>, _>>()?;
        from_flags.drain(..context.config.var_files.len().min(from_flags.len()));
        let mut config = former_config(context, export, &sources)?;
        let configured = config
            .var_files
            .iter()
            .map(|file| former(&VariableSource::File(file.clone())));
        let workspace = Workspace {
            variables: configured
                .chain(from_flags.into_iter().map(Ok))
                .collect::<Result<_, _>>()?,
            environments: Arc::new(config.environments()),
            catalogue: Arc::new(Catalogue::new(mem::take(&mut config.entries))),
            sources,
            coverage: Default::default(),
            parser: Default::default(),
            modules: Arc::new(Modules::of_copy(&export.top, export.origin())),
            ..today.clone()
        };
        let required_order = config
            .required
            .iter()
            .map(|required| required.order.clone())
            .collect();
        let settings = Settings {
            required_order,
            pipelines: config.pipelines(&workspace.sources),
            catalogue: workspace.catalogue.clone(),
            ..context.settings.clone()
        };
        Ok(Self {
            context,
            export,
            config,
            settings,
            workspace,
        })
    }

    /// Gives the commit the modules that were downloaded for today's targets. Returns the indexes
    /// of the old targets that must be audited again to see them.
    pub fn lend_downloads(
        &self,
        now: &Outcome,
        targets: &[OldTarget],
        outcomes: &[Outcome],
    ) -> Result<Vec<usize>, Error> {
        let sources = &self.context.workspace.sources;
        let mut with_downloads = BTreeSet::new();
        for (target, outcome) in targets.iter().zip(outcomes) {
            let today = &now.audited[target.today].stack;
            if let Some(old) = outcome.audited.first()
                && downloads::lend(sources, today, &self.workspace.sources, &old.stack)
                    .map_err(failure)?
            {
                with_downloads.insert(&old.stack.root);
            }
        }
        let has_downloads = |old: &Audited| with_downloads.contains(&old.stack.root);
        Ok((0..outcomes.len())
            .filter(|&index| outcomes[index].audited.iter().any(has_downloads))
            .collect())
    }

    /// What a run on the commit reported, by the index of today's target.
    pub fn counterparts(
        &self,
        now: &Outcome,
        targets: &[OldTarget],
        outcomes: Vec<Outcome>,
    ) -> BTreeMap<usize, Counterpart> {
        let mut counterparts: BTreeMap<usize, Counterpart> = BTreeMap::new();
        let mut all = Outcome::default();
        let mut owners = Vec::new();
        for (&OldTarget { today, .. }, outcome) in targets.iter().zip(outcomes) {
            if let Some(path) = first_unread(&outcome, now) {
                counterparts.entry(today).or_default().unread = Some(path);
            }
            if !outcome.audited.is_empty() {
                owners.push((today, outcome.audited.len()));
            }
            all.audited.extend(outcome.audited);
        }
        self.apply_exemptions(&mut all);
        let mut readings = all.audited.into_iter();
        for (owner, environments) in owners {
            let old = readings.by_ref().take(environments).collect();
            counterparts.entry(owner).or_default().readings.push(old);
        }
        counterparts
    }

    /// What to audit in the place of today's target at an index: once for each set of variables
    /// that it may have had.
    pub fn targets(&self, now: &Outcome, today: usize) -> Vec<OldTarget> {
        let audited = &now.audited[today];
        let Some(target) = self.old_target(audited) else {
            return Vec::new();
        };
        if let (Target::Recorded { document, .. }, Target::Root(old_root)) =
            (&audited.target, &target)
            && let Some(root) = source_of(&audited.stack)
            && let Some(plan) = Plan::parse(&document.text)
        {
            let files = self.variable_files(root, old_root);
            let values = self
                .workspace
                .variables
                .iter()
                .filter(|it| !matches!(it, VariableSource::File(_)));
            let with_files = |files: Vec<PathBuf>| {
                let files = files.into_iter().map(VariableSource::File);
                let workspace = Workspace {
                    variables: files.chain(values.clone().cloned()).collect(),
                    ..self.workspace.clone()
                };
                OldTarget {
                    today,
                    target: target.clone(),
                    workspace,
                    has_environments: false,
                }
            };
            let environments =
                plan.former_environments(self.context.workspace, &self.workspace, &files);
            return environments.into_iter().map(with_files).collect();
        }
        vec![OldTarget {
            today,
            target,
            workspace: self.workspace.clone(),
            has_environments: matches!(audited.target, Target::Root(_)),
        }]
    }

    /// A plan that is not in the commit is compared with the source that it was joined with.
    fn old_target(&self, audited: &Audited) -> Option<Target> {
        let is_inside = |path: &PathBuf| self.workspace.sources.resolve(path).is_ok();
        // A unit goes by its own directory, which need hold no Terraform file, and need not exist.
        let unit = audited.stack.states.unit.as_ref();
        let unit = unit.map(|_| audited.target.directory());
        let old_unit = unit
            .and_then(|unit| self.export.path(unit))
            .filter(|old| engines::terragrunt::is_unit(&self.workspace, old));
        let root = old_unit.or_else(|| {
            let source = unit.or(source_of(&audited.stack))?;
            self.export.former_root(source).filter(is_inside)
        });
        let file = audited
            .target
            .origin()
            .and_then(|path| self.export.file(path));
        match (&audited.target, file) {
            (Target::Root(today), _) => {
                let was_excluded = root
                    .as_ref()
                    .is_some_and(|old| self.config.excluded.is_match(old));
                if was_excluded && !self.context.workspace.excluded.is_match(today) {
                    return None;
                }
                root.map(Target::Root)
            }
            (Target::Recorded { .. }, None) => root.map(Target::Root),
            (_, file) => engines::targets(&self.workspace, &file?, root.as_deref(), false)
                .ok()?
                .pop(),
        }
    }

    /// Those that `terraform plan` may have been given for a root, now or then.
    fn variable_files(&self, root: &Path, old_root: &Path) -> Vec<Versions> {
        let named = self
            .context
            .workspace
            .variables
            .iter()
            .filter_map(|variable| match variable {
                VariableSource::File(file) => Some(file),
                _ => None,
            });
        let mut files = Vec::new();
        for file in named {
            files.push(Versions {
                now: Some(file.clone()),
                old: self.export.variable_file(file).ok(),
            });
        }
        for file in self
            .export
            .work_tree
            .variable_files_for(root)
            .filter(|file| !loads_itself(file, root))
        {
            files.push(Versions {
                now: Some(file.clone()),
                old: self.export.file(file),
            });
        }
        let kept: BTreeSet<_> = files.iter().filter_map(|file| file.old.clone()).collect();
        for old in self.export.commit.variable_files_for(old_root) {
            if !kept.contains(old) && !loads_itself(old, old_root) && self.export.holds(old) {
                files.push(Versions {
                    now: None,
                    old: Some(old.clone()),
                });
            }
        }
        files
    }

    /// A change that raises a level or removes an exemption is what brings the finding out.
    fn apply_exemptions(&self, old: &mut Outcome) {
        for audited in &mut old.audited {
            self.config.apply_levels(&mut audited.judgement.hazards);
        }
        ignore::apply(&self.workspace.sources, &self.config, old);
        suppress::apply(&self.workspace, &self.config, old);
    }
}

/// From the same place in the copy, files have the names that the report gives them.
fn sources_in(export: &Export<'_>, today: &Sources) -> io::Result<Sources> {
    let base = export
        .path(today.base())
        .filter(|base| !base.ancestors().any(Path::is_symlink));
    let base = base.filter(|base| fs::create_dir_all(base).is_ok());
    let sources = Sources::new(base.as_ref().unwrap_or(&export.top))?;
    sources.allow(&export.top);
    Ok(sources)
}

/// The file is looked up in the commit as it was in the work tree. One outside the repository holds
/// for both.
fn former_config(
    context: Context<'_>,
    export: &Export<'_>,
    sources: &Sources,
) -> Result<Config, Error> {
    let today = &context.workspace.sources;
    match &context.config.lookup {
        Lookup::None => Ok(Config::default()),
        Lookup::Nearest(start) => match export.former_path(start) {
            Some(old) => Config::nearest(sources, &old),
            None => Config::nearest(today, start),
        },
        Lookup::Named(file) => match export.file(file) {
            Some(old) => Config::named(sources, &old),
            None if file
                .canonicalize()
                .is_ok_and(|real| export.path(&real).is_some()) =>
            {
                Ok(Config::default())
            }
            None => Config::named(today, file),
        },
    }
}

/// A commit holds as cipher text the variable files that git-crypt decrypts in the work tree.
fn first_unread(old: &Outcome, now: &Outcome) -> Option<String> {
    if let Some(problem) = old.all_unread().into_iter().next() {
        return Some(problem.path);
    }
    let hides_values =
        |gap: &&Gap| gap.kind == GapKind::UnreadFile && is_variable_file(Path::new(&gap.source));
    let mut hidden = old.gaps().filter(hides_values);
    hidden
        .find(|gap| !now.gaps().any(|today| today.source == gap.source))
        .map(|gap| gap.source.clone())
}

/// Terraform reads such a file without being told to.
fn loads_itself(file: &Path, root: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".json");
    file.parent() == Some(root) && (name == "terraform.tfvars" || name.ends_with(".auto.tfvars"))
}
