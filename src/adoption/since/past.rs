//! Audits the exported commit as the work tree was audited.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::export::{Export, failure};
use super::{Context, downloads, source_of};
use crate::Error;
use crate::audit::Audited;
use crate::input::{self, Target, VariableSource, Workspace};
use crate::pipeline::{judge_all, origin};
use crate::source::Sources;

pub struct Past<'a> {
    context: Context<'a>,
    export: &'a Export<'a>,
    pub workspace: Workspace,
}

impl<'a> Past<'a> {
    pub fn new(context: Context<'a>, export: &'a Export<'a>) -> Result<Self, Error> {
        // From the same place in the copy, files have the names that the report gives them.
        let base = export.path(context.workspace.sources.base()).filter(|base| !base.ancestors().any(Path::is_symlink));
        let base = base.filter(|base| fs::create_dir_all(base).is_ok());
        let sources = Sources::new(base.as_ref().unwrap_or(&export.top)).map_err(failure)?;
        sources.allow(&export.top);
        let variables = context.workspace.variables.iter().map(|variable| {
            let VariableSource::File(file) = variable else { return variable.clone() };
            let old = file.canonicalize().ok().and_then(|real| export.path(&real)).filter(|old| old.exists());
            VariableSource::File(old.unwrap_or_else(|| {
                sources.allow(file);
                file.clone()
            }))
        });
        let workspace = Workspace {
            variables: variables.collect(),
            sources,
            parser: Default::default(),
            ..context.workspace.clone()
        };
        Ok(Self { context, export, workspace })
    }

    /// The counterpart of each target, where the commit had one.
    pub fn audit(&self, now: &[&Audited]) -> Result<Vec<Option<Audited>>, Error> {
        let olds: Vec<_> = now.iter().map(|audited| self.counterpart(audited)).collect();
        let mut olds = self.judge(olds);
        let mut again = Vec::new();
        for (audited, old) in now.iter().zip(&olds) {
            let lend = |old: &Audited| {
                downloads::lend(&self.context.workspace.sources, &audited.stack, &self.workspace.sources, &old.stack)
            };
            let has_more = old.as_ref().map(lend).transpose().map_err(failure)? == Some(true);
            again.push(old.as_ref().filter(|_| has_more).map(|old| old.target.clone()));
        }
        for (old, fuller) in olds.iter_mut().zip(self.judge(again)).filter(|(_, fuller)| fuller.is_some()) {
            *old = fuller;
        }
        Ok(olds)
    }

    /// A plan that is not in the commit is compared with the source that it was joined with.
    fn counterpart(&self, audited: &Audited) -> Option<Target> {
        let is_inside = |path: &std::path::PathBuf| self.workspace.sources.resolve(path).is_ok();
        let root = source_of(&audited.stack).and_then(|root| self.export.former_root(root)).filter(is_inside);
        let file = origin(&audited.target).and_then(|path| self.export.path(path)).filter(|old| old.is_file());
        match (&audited.target, file.filter(is_inside)) {
            (Target::Root(_), _) | (Target::Recorded { .. }, None) => root.map(Target::Root),
            (_, file) => input::targets(&self.workspace, &file?, root.as_deref(), false).ok()?.pop(),
        }
    }

    fn judge(&self, targets: Vec<Option<Target>>) -> Vec<Option<Audited>> {
        let judge = |target: Option<Target>| {
            let mut old = judge_all(&self.workspace, self.context.settings, vec![target?], &|_| {}).audited.pop()?;
            self.context.config.apply_levels(&mut old.judgement.hazards);
            Some(old)
        };
        targets.into_par_iter().map(judge).collect()
    }
}
