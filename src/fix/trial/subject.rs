//! The targets that a trial audits, each as it is before and after the edits.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::snapshot::{Auditor, KeyWithParts, Snapshot, absent_nodes, findings};
use crate::base::source::FileId;
use crate::engines::terraform::Selection;
use crate::engines::{EnvironmentReading, Reading};
use crate::finding::{Audited, Edit};
use crate::fix::harm::Harm;
use crate::fix::risk::Risk;
use crate::model::{Environment, ModuleId, NodeId, NodeKind, Stack, Target};
use crate::{engines, judge};

/// Whether no file and no local module is missing from a stack.
fn is_whole(stack: &Stack) -> bool {
    let is_unread = |call: NodeId| stack.graph[call].kind == NodeKind::UnreadModule;
    let mut local = stack
        .modules
        .iter()
        .filter(|module| module.source.starts_with('.'));
    absent_nodes(stack) == 0 && !local.any(|module| module.call.is_some_and(is_unread))
}

fn files_of(stack: &Stack) -> FxHashSet<FileId> {
    stack
        .graph
        .node_weights()
        .filter_map(|node| node.place.as_ref()?.file())
        .collect()
}

/// A target as it is without edits.
#[derive(Default)]
struct Original {
    files: FxHashSet<FileId>,
    is_whole: bool,
    snapshot: Option<Snapshot>,
}

impl Original {
    fn of(auditor: Auditor<'_>, reading: &Reading) -> Self {
        let Some(stack) = &reading.stack else {
            return Self::default();
        };
        let snapshot = auditor.snapshot(
            stack,
            reading.unread.len(),
            &judge::judge(stack, auditor.settings).hazards,
        );
        Self {
            files: files_of(stack),
            is_whole: is_whole(stack),
            snapshot: Some(snapshot),
        }
    }
}

/// One environment of a target that may hold edited files, and what the last trial did to it.
pub struct Subject<'a> {
    pub(super) target: Target,
    pub(super) environment: Environment,
    name: String,
    /// Set while `before` is still to be taken, or lacks the hazards that were set aside.
    audited: Option<&'a Audited>,
    pub files: FxHashSet<FileId>,
    is_whole: bool,
    before: Option<Snapshot>,
    /// This target's share of the last trial's edits.
    pub(super) edits: Vec<Edit>,
    pub(super) after: Option<Snapshot>,
}

impl<'a> Subject<'a> {
    fn of_audited(audited: &'a Audited) -> Self {
        let stack = &audited.stack;
        let files = if stack.engine.behaviour().has_hcl_source {
            files_of(stack)
        } else {
            FxHashSet::default()
        };
        let original = Original {
            files,
            is_whole: is_whole(stack),
            snapshot: None,
        };
        Self {
            audited: Some(audited),
            ..Self::new(
                audited.target.clone(),
                audited.environment.clone(),
                stack.root.clone(),
                original,
            )
        }
    }

    fn new(target: Target, environment: Environment, name: String, original: Original) -> Self {
        Self {
            target,
            environment,
            name,
            audited: None,
            files: original.files,
            is_whole: original.is_whole,
            before: original.snapshot,
            edits: Vec::new(),
            after: None,
        }
    }

    /// Whether the last trial, if it reached this target, showed a hazard to be gone.
    pub fn has_repaired(&self, hazard: &KeyWithParts) -> bool {
        self.after
            .as_ref()
            .is_some_and(|after| !after.open.contains(hazard))
    }

    pub fn harm(&mut self, auditor: Auditor<'_>) -> Option<Harm> {
        let after = self.after.as_ref()?;
        if let (None, Some(audited)) = (&self.before, self.audited) {
            self.before = Some(auditor.snapshot(
                &audited.stack,
                audited.unread.len(),
                &audited.judgement.hazards,
            ));
        }
        let before = self.before.as_mut()?;
        if !after.findings.is_subset(&before.findings)
            && let Some(Audited { stack, .. }) = self.audited.take()
        {
            before.findings = findings(stack, &judge::judge(stack, auditor.settings).hazards);
        }
        if after.flaws > before.flaws || !after.findings.is_subset(&before.findings) {
            return Some(Harm::Breaks);
        }
        let risk = after.extents.widened_since(&before.extents)?;
        Some(Harm::Risks(Risk::InRoot(self.name.clone(), Box::new(risk))))
    }
}

/// The audited targets in their order, and then the other roots that hold a file which some trial
/// has edited.
pub struct Subjects<'a> {
    pub all: Vec<Subject<'a>>,
    /// For each audited target, the positions of all that are environments of the same one.
    siblings: Vec<Range<usize>>,
    /// The roots in `all`, each with whether it is whole in every environment.
    roots: FxHashMap<PathBuf, bool>,
    /// The roots whose environments are all in `all`, even those that the run passes over.
    completed: FxHashSet<PathBuf>,
    /// For each file of an audited target, the directory of that target's root.
    root_of: FxHashMap<FileId, &'a Path>,
    searched: FxHashSet<FileId>,
}

impl<'a> Subjects<'a> {
    pub fn new(audited: &'a [Audited]) -> Self {
        let all: Vec<_> = audited.iter().map(Subject::of_audited).collect();
        let mut siblings = Vec::new();
        for environments in audited.chunk_by(Audited::shares_root) {
            let positions = siblings.len()..siblings.len() + environments.len();
            siblings.resize(positions.end, positions);
        }
        let mut roots = FxHashMap::default();
        let mut root_of = FxHashMap::default();
        for (audited, subject) in audited.iter().zip(&all) {
            if let Target::Root(directory) = &audited.target {
                *roots.entry(directory.clone()).or_insert(true) &= subject.is_whole;
            }
            // Terraform would not read this file, so it belongs to no root.
            if let Target::Snippet(file) = &audited.target
                && !engines::is_configuration_name(&file.name)
            {
                continue;
            }
            if let Some(root) = audited
                .stack
                .module(ModuleId::default())
                .directory
                .as_deref()
            {
                // A unit's module is applied through the unit, and not by itself.
                let unit = audited.stack.states.unit.as_ref();
                let root = unit.map_or(root, |_| audited.target.directory());
                root_of.extend(subject.files.iter().map(|&file| (file, root)));
            }
        }
        Self {
            all,
            siblings,
            roots,
            completed: FxHashSet::default(),
            root_of,
            searched: FxHashSet::default(),
        }
    }

    /// The audited target at `index`, with its other environments.
    pub fn environments_of(&self, index: usize) -> &[Subject<'a>] {
        &self.all[self.siblings[index].clone()]
    }

    /// Adds the roots that hold the files of `edits`. Returns the files that cannot be checked
    /// everywhere.
    ///
    /// A plan or a single file is never the only judge of an edit: its directory is read as a root
    /// too.
    pub fn include_holders(
        &mut self,
        auditor: Auditor<'_>,
        edits: &[Edit],
    ) -> FxHashMap<FileId, Risk> {
        let sources = &auditor.workspace.sources;
        let mut unchecked = FxHashMap::default();
        let mut held: BTreeMap<PathBuf, Vec<FileId>> = BTreeMap::new();
        for edit in edits {
            let id = edit.span.file;
            if !self.searched.insert(id) {
                continue;
            }
            let file = sources.file(id);
            let Some(&audited_root) = self.root_of.get(&id) else {
                continue;
            };
            let repository = auditor
                .surroundings
                .repository(auditor.workspace, audited_root);
            if let Some(directory) = &repository.unfinished {
                unchecked.insert(id, Risk::UnfinishedSearch(sources.display(directory)));
            }
            let roots = repository.roots_above(repository.directories_of(&file.path));
            for root in roots.into_iter().chain([audited_root]) {
                held.entry(root.to_owned()).or_default().push(id);
            }
        }
        self.add_roots(auditor, held.keys());
        for (root, files) in held {
            if self.roots.get(&root) == Some(&false) {
                let risk = Risk::UncheckedRoot(sources.display(&root));
                unchecked.extend(files.into_iter().map(|id| (id, risk.clone())));
            }
        }
        unchecked
    }

    /// An edit reaches every environment of a root, whichever the run was asked to audit.
    fn add_roots<'r>(&mut self, auditor: Auditor<'_>, roots: impl Iterator<Item = &'r PathBuf>) {
        let mut missing = Vec::new();
        for root in roots.filter(|&root| self.completed.insert(root.clone())) {
            if !self.roots.contains_key(root) {
                missing.push((root, Selection::Requested));
            }
            missing.push((root, Selection::PassedOver));
        }
        let read = |&(root, selection): &(&PathBuf, Selection)| -> Vec<_> {
            let target = Target::Root(root.clone());
            let readings = engines::read_environments(auditor.workspace, &target, selection);
            let original =
                |it: EnvironmentReading| (it.environment, Original::of(auditor, &it.reading));
            readings.into_iter().map(original).collect()
        };
        let read: Vec<_> = missing.par_iter().with_max_len(1).map(read).collect();
        for ((root, _), originals) in missing.into_iter().zip(read) {
            for (environment, original) in originals {
                *self.roots.entry(root.clone()).or_insert(true) &= original.is_whole;
                let name = auditor.workspace.sources.display(root);
                let target = Target::Root(root.clone());
                self.all
                    .push(Subject::new(target, environment, name, original));
            }
        }
    }
}
