//! One audit, from its settings to its report.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::disclosure::Read;
use super::inputs::{Depth, Inputs};
use super::stages::{Company, Observer, judge_all, read_all};
use super::{Audit, ConfigChoice, command, extent, roots, setup, since, variables};
use crate::adoption::baseline::Baseline;
use crate::adoption::since::{Context, Since};
use crate::adoption::{self, ignore, suppress};
use crate::base::error::reason;
use crate::base::problem::Problem;
use crate::config::{Config, FailOn};
use crate::engines::{self, Reading, Workspace};
use crate::finding::{Edit, Outcome};
use crate::model::{Stack, Target};
use crate::report::{Report, Rerun, Run};
use crate::rules::Settings;
use crate::{Error, fix};

/// An audit whose settings have been read and checked.
pub struct Session<'a> {
    audit: &'a Audit,
    paths: Vec<PathBuf>,
    pub workspace: Workspace,
    pub settings: Settings,
    config: Config,
    baseline: Option<Baseline>,
    since: Option<Since>,
    inputs: Inputs,
}

impl<'a> Session<'a> {
    pub fn open(audit: &'a Audit) -> Result<Self, Error> {
        setup::check_rules(audit)?;
        let sources = setup::sources(audit)?;
        let paths = if audit.paths.is_empty() {
            vec![PathBuf::from(".")]
        } else {
            audit.paths.clone()
        };
        let inputs = Inputs::open(&sources, audit, &paths);
        let directories = &inputs.directories;
        let mut config = setup::config(audit, &sources, directories)?;
        let baseline = setup::baseline(audit, &config, &sources)?;
        let since = match &audit.since {
            Some(name) if !directories.is_empty() => {
                Some(Since::resolve(&sources, name, directories)?)
            }
            _ => None,
        };
        let workspace = setup::workspace(audit, &mut config, sources, &inputs)?;
        Ok(Self {
            baseline,
            since,
            settings: setup::settings(audit, &config, &workspace)?,
            workspace,
            inputs,
            audit,
            paths,
            config,
        })
    }

    /// It is an error if no path holds anything to audit.
    pub fn run(&self, observer: Observer<'_>) -> Result<Outcome, Error> {
        let (targets, unread) = self.targets(Depth::Below);
        let passed_over = self.workspace.coverage.take();
        if targets.is_empty() {
            return Err(nothing_to_audit(unread));
        }
        let mut outcome = self.audit_all(targets, observer);
        outcome.unread.extend(unread);
        variables::check(&self.workspace, &mut outcome)?;
        extent::record(&self.workspace, &self.config, passed_over, &mut outcome);
        if let Some(commits) = &self.since {
            let context = Context {
                workspace: &self.workspace,
                settings: &self.settings,
                config: &self.config,
            };
            since::keep_new_findings(commits, context, &mut outcome, |it| self.adopt(it))?;
        } else if !self.audit.keeps_ignored {
            self.adopt(&mut outcome)?;
        }
        outcome.notices.extend_from_slice(&self.inputs.notices);
        outcome.notices.sort();
        outcome.notices.dedup();
        Ok(outcome)
    }

    fn audit_all(&self, targets: Vec<Target>, observer: Observer<'_>) -> Outcome {
        let company = match targets.len() {
            1 => Company::Alone,
            _ => Company::AmongOthers,
        };
        let read = read_all(&self.workspace, targets, observer);
        let mut outcome = judge_all(&self.settings, read, company);
        roots::link(
            &self.workspace,
            &self.settings,
            std::slice::from_mut(&mut outcome),
        );
        outcome
    }

    /// The graph whose nodes are the roots, and what reading them gave.
    pub fn read_roots(&self, observer: Observer<'_>) -> Result<(Stack, Outcome), Error> {
        let (targets, unread) = self.targets(Depth::Below);
        if targets.is_empty() {
            return Err(nothing_to_audit(unread));
        }
        let mut outcome = self.audit_all(targets, observer);
        outcome.unread.extend(unread);
        let directory = self.inputs.directories.first();
        let name = directory.map(|it| self.workspace.sources.display(it));
        let graph = roots::graph(
            &self.workspace,
            &self.settings,
            &outcome,
            name.unwrap_or_default(),
        );
        Ok((graph, outcome))
    }

    fn apply_config(&self, outcome: &mut Outcome) {
        let sources = &self.workspace.sources;
        let config = &self.config;
        for audited in &mut outcome.audited {
            config.apply_levels(&mut audited.judgement.hazards);
        }
        let covers_file = |home: &PathBuf| {
            self.inputs
                .directories
                .iter()
                .any(|directory| home.starts_with(directory))
        };
        let is_complete =
            config.directory.as_ref().is_some_and(covers_file) && outcome.all_unread().is_empty();
        let idle = ignore::apply(sources, config, outcome);
        if is_complete {
            ignore::notice_idle_ignores(config, &idle, outcome);
            ignore::notice_idle_orders(config, outcome);
            outcome
                .notices
                .extend(config.idle_environments(&outcome.audited));
        }
        if matches!(self.audit.config, ConfigChoice::Nearest) {
            let roots = outcome
                .audited
                .iter()
                .map(|audited| adoption::real_root(sources, &audited.stack));
            outcome
                .notices
                .extend(roots.filter_map(|root| config.passed_over(sources, &root)));
        }
    }

    /// It comes after the suppressions, which would otherwise seem to match nothing.
    fn select_rules(&self, outcome: &mut Outcome) {
        let extent = &mut outcome.extent;
        extent.only_rules.clone_from(&self.audit.rules);
        for audited in &mut outcome.audited {
            let hazards = &mut audited.judgement.hazards;
            hazards.retain(|hazard| extent.has_rule(hazard.rule.id));
        }
    }

    /// Sets aside what the configuration, comments, `--rule` and a baseline leave out.
    fn adopt(&self, outcome: &mut Outcome) -> Result<(), Error> {
        let workspace = &self.workspace;
        self.apply_config(outcome);
        suppress::apply(workspace, &self.config, outcome);
        self.select_rules(outcome);
        if let Some(file) = &self.audit.new_baseline {
            let mut baseline = Baseline::to_renew(&workspace.sources, file)?;
            baseline.record(workspace, outcome, &self.inputs.directories);
            outcome.new_baseline = Some(baseline.text());
        }
        if let Some(baseline) = &self.baseline {
            let sources = &workspace.sources;
            let read = Read { sources, outcome };
            let renew = command::write_baseline(self.audit, Some(read), baseline.path());
            baseline.apply(workspace, outcome, &self.inputs.directories, &renew);
        }
        Ok(())
    }

    /// Reads the one directory or file that `graph` and `why` are about.
    pub fn read_one(&self) -> Result<Reading, Error> {
        let (targets, unread) = self.targets(Depth::Itself);
        let target = targets.first().ok_or_else(|| nothing_to_audit(unread))?;
        Ok(engines::read(&self.workspace, target))
    }

    /// Gives each finding its fix, and the outcome its patch.
    pub fn plan_fixes(&self, outcome: &mut Outcome) {
        let options = fix::Options {
            include_notes: self.shows_notes(),
            ..self.audit.fix
        };
        fix::plan(&self.workspace, &self.settings, options, outcome);
    }

    pub fn fail_on(&self) -> FailOn {
        self.audit.fail_on.unwrap_or(self.config.fail_on)
    }

    /// Whatever fails the run must be shown, and so must all of a rule that was asked for.
    pub fn shows_notes(&self) -> bool {
        self.audit.notes || self.fail_on() == FailOn::Note || !self.audit.rules.is_empty()
    }

    /// The baseline that the run reads.
    pub fn baseline_file(&self) -> Option<&Path> {
        self.baseline.as_ref().map(Baseline::path)
    }

    pub fn rerun(&self, outcome: &Outcome) -> Rerun {
        let sources = &self.workspace.sources;
        command::rerun(self.audit, Read { sources, outcome }, self.shows_notes())
    }

    pub fn report(&self, outcome: &Outcome) -> Report {
        Report::build(Run {
            sources: &self.workspace.sources,
            outcome,
            show_notes: self.shows_notes(),
            rerun: self.rerun(outcome),
            templates: self.audit.templates.as_deref(),
        })
    }

    /// Makes the next run see what was written to the files of a patch.
    pub fn reload(&mut self, patch: &[Edit]) -> Result<(), Error> {
        let sources = &self.workspace.sources;
        let reread = |edits: &[Edit]| {
            let file = sources.file(edits[0].span.file);
            let unreadable = |error| {
                Error::at(
                    &file.name,
                    None,
                    format!("cannot read it again: {}", reason(&error)),
                )
            };
            Ok((file.id, std::fs::read(&file.path).map_err(unreadable)?))
        };
        let files: Result<Vec<_>, Error> = patch
            .chunk_by(|a, b| a.span.file == b.span.file)
            .map(reread)
            .collect();
        self.workspace.sources = sources.with_overlay(files?);
        // A patch may have changed the order of units.
        self.workspace.modules = Default::default();
        Ok(())
    }

    /// To name an excluded directory is to ask for all of it.
    fn workspace_for(&self, path: &Path) -> Workspace {
        let mut workspace = self.workspace.clone();
        if workspace
            .sources
            .base()
            .join(path)
            .canonicalize()
            .is_ok_and(|real| workspace.excluded.is_match(real))
        {
            workspace.excluded = Default::default();
        }
        workspace
    }

    /// Each target once, however often and by whatever path it is named.
    fn targets(&self, depth: Depth) -> (Vec<Target>, Vec<Problem>) {
        let mut targets = Vec::new();
        let mut unread = Vec::new();
        let mut seen = FxHashSet::default();
        for path in &self.paths {
            match self.inputs.targets(&self.workspace_for(path), path, depth) {
                Ok(found) => {
                    targets.extend(
                        found
                            .into_iter()
                            .filter(|found| seen.insert(found.origin().map(Path::to_owned))),
                    );
                }
                Err(problem) if unread.contains(&problem) => {}
                Err(problem) => unread.push(problem),
            }
        }
        (engines::with_siblings_joined(targets), unread)
    }
}

fn nothing_to_audit(unread: Vec<Problem>) -> Error {
    if unread.is_empty() {
        return Error::new("nothing to audit")
            .help("name a Terraform directory, a plan or a Pulumi preview");
    }
    Error::several(unread)
}
