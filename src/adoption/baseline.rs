//! The file of known findings, for `--baseline` and `--write-baseline`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::conflict;
use super::known::{Seriousness, former_keys, stored_key};
use super::moves::Moves;
use super::stacks::{in_any_stack, stack_of};
use super::{configuration_files, notice, real_root, root_names, set_aside};
use crate::base::error::reason;
use crate::base::problem::Problem;
use crate::base::source::Sources;
use crate::engines::Workspace;
use crate::finding::{Audited, FindingKey, Hazard, Outcome};
use crate::model::NodeKind;
use crate::model::OtherRoot;
use crate::{Error, Severity};

const VERSION: u64 = 1;

const MEND: &str = "mend or restore it, or delete it to start anew";

/// How many stale entries are named one by one.
const LISTED: usize = 10;

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct BaselineFile {
    findings: Vec<BaselineEntry>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct BaselineEntry {
    /// Relative to the file.
    root: String,
    rule: String,
    dependent: String,
    prerequisite: Option<String>,
    /// Set where the prerequisite lies in another root. Relative to the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prerequisite_root: Option<String>,
    /// Such an entry does not cover a warning or an error that the pair grows into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    only: Option<BelowWarning>,
    /// Set for a warning, which does not cover an error. It is no value of `only`, since version 1
    /// has fixed those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    level: Option<Severity>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum BelowWarning {
    Note,
    Undetermined,
}

impl BaselineEntry {
    fn new(root: &str, key: &FindingKey, seriousness: Seriousness) -> Self {
        let (only, level) = match seriousness {
            Seriousness::Undetermined => (Some(BelowWarning::Undetermined), None),
            Seriousness::Found(Severity::Note) => (Some(BelowWarning::Note), None),
            Seriousness::Found(Severity::Warning) => (None, Some(Severity::Warning)),
            Seriousness::Found(Severity::Error) => (None, None),
        };
        Self {
            root: root.to_owned(),
            rule: key.rule.to_string(),
            dependent: key.dependent.to_string(),
            prerequisite: key.prerequisite.as_deref().map(str::to_owned),
            prerequisite_root: key.prerequisite_root.as_deref().map(str::to_owned),
            only,
            level,
        }
    }

    fn key(&self) -> FindingKey {
        FindingKey {
            rule: self.rule.clone().into(),
            prerequisite_root: self.prerequisite_root.as_deref().map(Into::into),
            prerequisite: self.prerequisite.as_deref().map(Into::into),
            dependent: self.dependent.as_str().into(),
        }
    }

    fn covers(&self, hazard: &Hazard) -> bool {
        match self.only {
            Some(BelowWarning::Undetermined) => {
                Seriousness::of(hazard) <= Seriousness::Found(Severity::Note)
            }
            Some(BelowWarning::Note) => Seriousness::Found(Severity::Note).covers(hazard),
            None => Seriousness::Found(self.level.unwrap_or(Severity::Error)).covers(hazard),
        }
    }
}

/// The entries of one root.
type Known<'a> = FxHashMap<FindingKey, Vec<&'a BaselineEntry>>;

pub struct Baseline {
    /// As the user wrote it.
    name: String,
    /// Shows real paths relative to the file.
    home: Sources,
    entries: BTreeSet<BaselineEntry>,
}

impl Baseline {
    /// A baseline without entries, to be kept at `path`.
    fn new(sources: &Sources, path: &Path) -> Result<Self, Error> {
        let name = path.to_string_lossy().into_owned();
        let home = Sources::new(sources.base().join(path).parent().unwrap_or(sources.base()));
        let home =
            home.map_err(|error| unreadable(&name, None, &reason(&error), "correct the path"))?;
        Ok(Self {
            name,
            home,
            entries: BTreeSet::new(),
        })
    }

    /// `command` writes it again.
    pub fn read(sources: &Sources, path: &Path, command: &str) -> Result<Self, Error> {
        let empty = Self::new(sources, path)?;
        let write_it = format!("write it with `{command}`");
        let text = empty.stored_text(sources, &write_it)?;
        if let Some(line) = text.lines().position(conflict::is_marker) {
            let line = u32::try_from(line + 1).ok();
            return Err(unreadable(
                &empty.name,
                line,
                "it has a merge conflict",
                &write_it,
            ));
        }
        let help = format!("mend or restore it, or delete it and {write_it}");
        Ok(Self {
            entries: entries_in(&empty.name, &text, &help)?,
            ..empty
        })
    }

    /// The baseline at `path` that a run is about to write again. There may be none yet. Of one
    /// that a merge left with conflicts, the entries of both sides are kept.
    pub fn to_renew(sources: &Sources, path: &Path) -> Result<Self, Error> {
        let mut baseline = Self::new(sources, path)?;
        if !sources.base().join(path).is_file() {
            return Ok(baseline);
        }
        let text = baseline.stored_text(sources, MEND)?;
        if text.trim().is_empty() {
            return Ok(baseline);
        }
        for side in conflict::sides(&text) {
            let entries = entries_in(&baseline.name, &side, MEND)?;
            baseline.entries.extend(entries);
        }
        Ok(baseline)
    }

    fn stored_text(&self, sources: &Sources, help: &str) -> Result<String, Error> {
        let text = fs::read_to_string(sources.base().join(&self.name))
            .map_err(|error| unreadable(&self.name, None, &reason(&error), help))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.name)
    }

    /// Whether a text is a baseline of any version, even one that a merge left with conflicts.
    pub fn is_baseline(text: &str) -> bool {
        let text = text.trim_start_matches('\u{feff}');
        if let Ok(json) = serde_json::from_str::<serde_json::Value>(text) {
            // The JSON report has a version and findings too.
            return json["version"].is_u64()
                && json["findings"].is_array()
                && json.get("summary").is_none();
        }
        let unmarked: String = text
            .lines()
            .filter(|line| !conflict::is_marker(line))
            .flat_map(str::split_whitespace)
            .collect();
        let Some(rest) = unmarked.strip_prefix(r#"{"version":"#) else {
            return false;
        };
        rest.trim_start_matches(|it: char| it.is_ascii_digit())
            .starts_with(r#","findings":["#)
            && !rest.contains(r#""summary":"#)
    }

    /// Takes in every hazard of a run, and leaves none to report. They replace the entries that the
    /// run checked. Those of other roots and rules stay.
    pub fn record(&mut self, workspace: &Workspace, outcome: &mut Outcome, scanned: &[PathBuf]) {
        let sources = &workspace.sources;
        let checked = self.checked(sources, outcome, scanned);
        self.entries = &self.entries - &checked.into_iter().cloned().collect();
        for audited in &mut outcome.audited {
            let root = self.home.display(&real_root(sources, &audited.stack));
            outcome.baselined += set_aside(audited, |stack, hazard| {
                let key = self.relative(stored_key(stack, hazard), hazard.other_root(stack));
                self.entries
                    .insert(BaselineEntry::new(&root, &key, Seriousness::of(hazard)));
                true
            });
        }
    }

    /// The key with the prerequisite's root named from this file.
    fn relative(&self, key: FindingKey, other_root: Option<&OtherRoot>) -> FindingKey {
        FindingKey {
            prerequisite_root: other_root.map(|root| self.home.display(&root.path).into()),
            ..key
        }
    }

    /// One entry a line, so that a diff shows whole findings.
    pub fn text(&self) -> String {
        let lines: Vec<_> = self
            .entries
            .iter()
            .flat_map(serde_json::to_string)
            .map(|json| format!("\n    {json}"))
            .collect();
        format!(
            "{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n",
            lines.join(",")
        )
    }

    /// `scanned` are the real directories that the run searched for roots. `command` writes the
    /// baseline again.
    pub fn apply(
        &self,
        workspace: &Workspace,
        outcome: &mut Outcome,
        scanned: &[PathBuf],
        command: &str,
    ) {
        let by_root = self.by_root();
        let mut stale = self.checked(&workspace.sources, outcome, scanned);
        for audited in &mut outcome.audited {
            for directory in root_names(&workspace.sources, audited) {
                let Some(known) = by_root.get(&*self.home.display(&directory)) else {
                    continue;
                };
                let moves = Moves::of(workspace, &audited.stack);
                outcome.baselined += set_aside(audited, |stack, hazard| {
                    let keys = former_keys(stack, hazard, &moves);
                    let stored = |key| known.get(&self.relative(key, hazard.other_root(stack)));
                    let Some(entries) = keys.into_iter().flat_map(in_any_stack).find_map(stored)
                    else {
                        return false;
                    };
                    for entry in entries {
                        stale.remove(entry);
                    }
                    entries.iter().any(|entry| entry.covers(hazard))
                });
            }
        }
        if outcome.all_unread().is_empty() {
            outcome.notices.extend(self.stale(&stale, command));
        }
    }

    fn by_root(&self) -> FxHashMap<&str, Known<'_>> {
        let mut by_root: FxHashMap<&str, Known<'_>> = FxHashMap::default();
        for entry in &self.entries {
            let known = by_root.entry(&entry.root).or_default();
            for key in in_any_stack(entry.key()) {
                known.entry(key).or_default().push(entry);
            }
        }
        by_root
    }

    /// The entries whose hazards the run would have found.
    fn checked(
        &self,
        sources: &Sources,
        outcome: &Outcome,
        scanned: &[PathBuf],
    ) -> BTreeSet<&BaselineEntry> {
        let by_root = self.by_root();
        let mut audited_roots = FxHashSet::default();
        let mut hidden = BTreeSet::new();
        for audited in &outcome.audited {
            let own_root = real_root(sources, &audited.stack);
            for directory in root_names(sources, audited) {
                let root = self.home.display(&directory);
                let Some(known) = by_root.get(&*root) else {
                    continue;
                };
                hidden.extend(out_of_sight(audited, known));
                // A plan may be kept in the directory of another root, whose entries it says
                // nothing about.
                if directory == own_root || configuration_files(&directory).next().is_none() {
                    audited_roots.insert(root);
                }
            }
        }
        let was_read = |root: &String| audited_roots.contains(root) || self.is_gone(root, scanned);
        let graphs = outcome.audited.iter().map(|it| &it.stack.graph);
        let stacks: FxHashSet<_> = graphs
            .filter_map(|it| stack_of(&it.node_weights().next()?.address))
            .collect();
        let is_checked = |entry: &&BaselineEntry| {
            outcome.extent.has_rule(&entry.rule)
                && stack_of(&entry.dependent).is_none_or(|stack| stacks.contains(stack))
                && !hidden.contains(entry)
                && was_read(&entry.root)
                && entry.prerequisite_root.as_ref().is_none_or(was_read)
        };
        self.entries.iter().filter(is_checked).collect()
    }

    /// Whether a root no longer exists, in a place where the run would have found it.
    fn is_gone(&self, root: &str, scanned: &[PathBuf]) -> bool {
        let path = self.home.base().join(root);
        let nearest = path
            .ancestors()
            .find_map(|directory| directory.canonicalize().ok());
        !path.exists()
            && nearest.is_some_and(|real| scanned.iter().any(|top| real.starts_with(top)))
    }

    fn stale(&self, entries: &BTreeSet<&BaselineEntry>, command: &str) -> Vec<Problem> {
        let describe = |entry: &&BaselineEntry| {
            let prerequisite = entry
                .prerequisite
                .as_ref()
                .map(|address| format!(" -> {address}"))
                .unwrap_or_default();
            format!(
                "stale entry: `{}` no longer finds {}{prerequisite} in {}",
                entry.rule, entry.dependent, entry.root
            )
        };
        let mut messages: Vec<_> = entries.iter().take(LISTED).map(describe).collect();
        if entries.len() > LISTED {
            messages.push(format!("stale entries in all: {}", entries.len()));
        }
        let help = format!("run `{command}`, or the hazard can return unseen");
        messages
            .into_iter()
            .map(|message| notice(&self.name, None, message, &help))
            .collect()
    }
}

/// Entries about the inside of modules that are not downloaded in this run.
fn out_of_sight<'a>(audited: &Audited, known: &Known<'a>) -> Vec<&'a BaselineEntry> {
    let unread = audited
        .stack
        .graph
        .node_weights()
        .filter(|node| node.kind == NodeKind::UnreadModule);
    let unread: FxHashSet<&str> = unread.map(|node| &*node.address).collect();
    let is_hidden = |address: &str| {
        address
            .match_indices('.')
            .any(|(end, _)| unread.contains(&address[..end]))
    };
    known
        .values()
        .flatten()
        .copied()
        .filter(|entry| is_hidden(&entry.dependent))
        .collect()
}

/// `help` is for a text that is broken.
fn entries_in(name: &str, text: &str, help: &str) -> Result<BTreeSet<BaselineEntry>, Error> {
    // Serde's own words quote values, and the file may be a plan that was named by mistake.
    let malformed = |error: serde_json::Error| {
        let why = if error.is_data() {
            "it is not a baseline"
        } else {
            "its JSON is broken"
        };
        let line = u32::try_from(error.line()).ok().filter(|&line| line > 0);
        unreadable(name, line, why, help)
    };
    let Versioned { version } = serde_json::from_str(text).map_err(malformed)?;
    if version > VERSION {
        let message = format!(
            "this baseline has format version {version}, and this graph-audit reads up to {VERSION}"
        );
        return Err(Error::at(name, None, message).help("upgrade graph-audit"));
    }
    let BaselineFile { findings } = serde_json::from_str(text).map_err(malformed)?;
    Ok(findings.into_iter().collect())
}

fn unreadable(name: &str, line: Option<u32>, why: &str, help: &str) -> Error {
    Error::at(name, line, format!("cannot read the baseline: {why}")).help(help)
}

#[cfg(test)]
mod tests {
    use super::Baseline;

    #[test]
    fn a_baseline_is_told_from_other_files() {
        let conflicted = "{\n  \"version\": 1,\n  \"findings\": [\n\
            <<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> main\n]}";
        for text in [r#"{"findings": [], "version": 7}"#, conflicted] {
            assert!(Baseline::is_baseline(text), "{text}");
        }
        for text in [
            r#"{"version": 4, "resources": []}"#,
            r#"{"version": 1, "findings": [], "summary": {}}"#,
            "a = 1",
        ] {
            assert!(!Baseline::is_baseline(text), "{text}");
        }
    }
}
