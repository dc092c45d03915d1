//! Reads a target, once or in each of its environments.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::terraform::{self, Root, Selection};
use super::{Workspace, engine, terragrunt};
use crate::base::problem::Problem;
use crate::model::coverage::Coverage;
use crate::model::{Defaults, Environment, Presence, Stack, Target};

#[derive(Debug, Default)]
pub struct Reading {
    /// `None` if nothing could be read.
    pub stack: Option<Stack>,
    /// Each makes the run exit with 2.
    pub unread: Vec<Problem>,
    pub notices: Vec<Problem>,
    /// How many files were read into the stack.
    pub files: usize,
}

pub struct EnvironmentReading {
    pub environment: Environment,
    pub reading: Reading,
}

/// Reads one target with the workspace's variables.
pub fn read(workspace: &Workspace, target: &Target) -> Reading {
    accounted(workspace, target, |workspace| {
        read_by_engine(workspace, target)
    })
}

/// As `read`, for a caller that takes environments.
pub fn read_as_given(workspace: &Workspace, target: &Target) -> EnvironmentReading {
    EnvironmentReading {
        environment: Environment {
            variables: workspace.variables.clone(),
            ..Environment::default()
        },
        reading: read(workspace, target),
    }
}

/// Only a root has more than one environment. The one that deploys the most comes first.
pub fn read_environments(
    workspace: &Workspace,
    target: &Target,
    selection: Selection,
) -> Vec<EnvironmentReading> {
    match target {
        Target::Root(directory) => read_root(workspace, directory, selection),
        _ => vec![read_as_given(workspace, target)],
    }
}

fn load_root(workspace: &Workspace, directory: &Path) -> Root {
    terragrunt::load(workspace, directory).unwrap_or_else(|| Root::load(workspace, directory))
}

fn read_root(
    workspace: &Workspace,
    directory: &Path,
    selection: Selection,
) -> Vec<EnvironmentReading> {
    let target = Target::Root(directory.to_owned());
    let root = load_root(workspace, directory);
    let found = root.environments(workspace, selection);
    let read = |environment: Environment| {
        let workspace = workspace.within(&environment);
        EnvironmentReading {
            reading: accounted(&workspace, &target, |workspace| root.read(workspace)),
            environment,
        }
    };
    let mut readings: Vec<_> = found.list.into_par_iter().map(read).collect();
    readings.sort_by_key(|it| {
        let stack = it.reading.stack.as_ref();
        std::cmp::Reverse(stack.map(|stack| stack.instances.len()))
    });
    let Some(fullest) = readings.first_mut() else {
        return readings;
    };
    let Some(stack) = &mut fullest.reading.stack else {
        return readings;
    };
    stack.gaps.extend(found.gaps);

    // Blocks that are switched on change the values of others, so they get a reading of their own.
    let defaults = &fullest.environment.defaults;
    if selection == Selection::Requested && !stack.library && root.has_switches(defaults, stack) {
        let switched_on = read(Environment {
            variables: Arc::clone(&fullest.environment.variables),
            names: Vec::new(),
            defaults: Defaults {
                may_change: true,
                ..defaults.clone()
            },
        });
        let mut instances = switched_on
            .reading
            .stack
            .iter()
            .flat_map(|it| &it.instances);
        if instances.any(|instance| instance.presence == Presence::Dormant) {
            readings.push(switched_on);
        }
    }
    readings
}

/// Gives a reader an account of its own of what was not read.
fn accounted(
    workspace: &Workspace,
    target: &Target,
    read: impl FnOnce(&Workspace) -> Reading,
) -> Reading {
    let workspace = Workspace {
        coverage: Coverage::default(),
        ..workspace.clone()
    };
    let mut reading = read(&workspace);
    let mut account = workspace.coverage.take();
    if let (Target::Root(_), Some(stack)) = (target, &reading.stack) {
        crate::lift::refuse_missing_charts(stack, &mut account);
    }
    reading.unread.extend(account.unread);
    if let Some(stack) = &mut reading.stack {
        stack.gaps.extend(account.gaps);
        stack.unknown_charts.extend(account.unknown_charts);
    }
    reading
}

fn read_by_engine(workspace: &Workspace, target: &Target) -> Reading {
    let (info, document) = match target {
        Target::Root(directory) => return load_root(workspace, directory).read(workspace),
        Target::Recorded { document, source } => {
            return terraform::read_recorded(workspace, document, source);
        }
        Target::Snippet(document) => (terraform::TERRAFORM, document),
        Target::Generated { engine, document } | Target::Written { engine, document } => {
            (*engine, document)
        }
    };
    engine(info)
        .read(workspace, document)
        .unwrap_or_else(|problem| Reading {
            unread: vec![problem],
            ..Reading::default()
        })
}
