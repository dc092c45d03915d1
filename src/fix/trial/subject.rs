//! The targets that a trial audits, each as it is before and after the edits.

use std::cell::OnceCell;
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
use crate::fix::code::Directories;
use crate::fix::exposure::Exposure;
use crate::fix::harm::Harm;
use crate::fix::risk::Risk;
use crate::model::{Environment, ModuleId, NodeId, NodeKind, Stack, Target, VariableSource};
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

/// A target as the run has audited it.
struct AtHand<'a> {
    audited: &'a Audited,
    auditor: Auditor<'a>,
    directories: &'a Directories,
    exposure: OnceCell<Exposure<'a>>,
    /// Its hazards are taken to be all, until a trial shows one that may have been set aside.
    is_judged_again: bool,
}

impl<'a> AtHand<'a> {
    fn exposure(&self) -> &Exposure<'a> {
        let work_out = || self.auditor.exposure(&self.audited.stack, self.directories);
        self.exposure.get_or_init(work_out)
    }

    fn snapshot(&self) -> Snapshot {
        let hazards = &self.audited.judgement.hazards;
        Snapshot::of(self.exposure(), self.audited.unread.len(), hazards)
    }
}

/// One environment of a target that may hold edited files, and what the last trial did to it.
pub struct Subject<'a> {
    pub(super) target: Target,
    pub(super) environment: Environment,
    name: String,
    /// `None` if it was read only for the trials.
    at_hand: Option<AtHand<'a>>,
    pub files: FxHashSet<FileId>,
    is_whole: bool,
    before: Option<Snapshot>,
    /// This target's share of the last trial's edits.
    pub(super) edits: Vec<Edit>,
    pub(super) after: Option<Snapshot>,
}

impl<'a> Subject<'a> {
    fn of_audited(
        auditor: Auditor<'a>,
        directories: &'a Directories,
        audited: &'a Audited,
    ) -> Self {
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
            at_hand: Some(AtHand {
                audited,
                auditor,
                directories,
                exposure: OnceCell::new(),
                is_judged_again: false,
            }),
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
            at_hand: None,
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

    /// What the last trial did to it.
    pub fn harm(&mut self) -> Option<Harm> {
        let after = self.after.as_ref()?;
        if let Some(at_hand) = &mut self.at_hand {
            let before = self.before.get_or_insert_with(|| at_hand.snapshot());
            if !at_hand.is_judged_again && !after.findings.is_subset(&before.findings) {
                let stack = &at_hand.audited.stack;
                let hazards = judge::judge(stack, at_hand.auditor.settings).hazards;
                before.findings = findings(stack, &hazards);
                at_hand.is_judged_again = true;
            }
        }
        let before = self.before.as_ref()?;
        if after.flaws > before.flaws || !after.findings.is_subset(&before.findings) {
            return Some(Harm::Breaks);
        }
        Some(self.risking(after.extents.widened_since(&before.extents)?))
    }

    pub(super) fn risking(&self, risk: Risk) -> Harm {
        Harm::Risks(Risk::InRoot(self.name.clone(), Box::new(risk)))
    }

    /// As `Exposure::risks_of`, for new edges between the nodes of an audited target.
    pub(super) fn risks_of(
        &self,
        edges: &FxHashSet<(NodeId, NodeId)>,
    ) -> FxHashMap<(NodeId, NodeId), Risk> {
        let risks = |it: &AtHand<'_>| it.exposure().risks_of(edges);
        self.at_hand.as_ref().map(risks).unwrap_or_default()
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
    pub fn new(auditor: Auditor<'a>, directories: &'a Directories, audited: &'a [Audited]) -> Self {
        let subject = |audited| Subject::of_audited(auditor, directories, audited);
        let all: Vec<_> = audited.iter().map(subject).collect();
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

    /// The positions of the audited target at `index`, and of its other environments.
    pub fn environments_of(&self, index: usize) -> Range<usize> {
        self.siblings[index].clone()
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
        let is_file = |it: &VariableSource| matches!(it, VariableSource::File(_));
        let may_pass_over = auditor.workspace.variables.iter().any(is_file);
        let mut missing = Vec::new();
        for root in roots.filter(|&root| self.completed.insert(root.clone())) {
            if !self.roots.contains_key(root) {
                missing.push((root, Selection::Requested));
            }
            if may_pass_over {
                missing.push((root, Selection::PassedOver));
            }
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
