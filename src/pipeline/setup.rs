//! Joins the paths, the flags and the configuration file into what readers and rules are given.

use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::inputs::Inputs;
use super::{BaselineChoice, ConfigChoice, command};
use crate::adoption::baseline::Baseline;
use crate::base::error::reason;

use crate::base::source::Sources;
use crate::catalogue::Catalogue;
use crate::config::Config;

use crate::engines::{self, Workspace};
use crate::model::VariableSource;

use crate::rules::{self, Settings};
use crate::{Audit, Error};

pub fn sources(audit: &Audit) -> Result<Sources, Error> {
    let directory = audit.directory.as_deref().unwrap_or(Path::new("."));
    let sources = Sources::new(directory).map_err(|error| {
        Error::at(
            directory.to_string_lossy(),
            None,
            format!("cannot work in this directory: {}", reason(&error)),
        )
    })?;
    if let Some(templates) = audit
        .templates
        .as_ref()
        .filter(|path| !sources.base().join(path).is_dir())
    {
        return Err(Error::at(
            templates.to_string_lossy(),
            None,
            "`--templates` names no directory",
        ));
    }
    Ok(sources)
}

/// `directories` are those of the audited paths.
pub fn config(audit: &Audit, sources: &Sources, directories: &[PathBuf]) -> Result<Config, Error> {
    match &audit.config {
        ConfigChoice::Nearest => Config::nearest(
            sources,
            common_ancestor(directories).unwrap_or(sources.base()),
        ),
        ConfigChoice::File(file) => Config::named(sources, file),
        ConfigChoice::None => Ok(Config::default()),
    }
}

/// A run that writes a baseline reads none: it records every finding.
pub fn baseline(
    audit: &Audit,
    config: &Config,
    sources: &Sources,
) -> Result<Option<Baseline>, Error> {
    let file = match &audit.baseline {
        _ if audit.new_baseline.is_some() => None,
        BaselineChoice::Configured => config.baseline.as_ref(),
        BaselineChoice::File(file) => Some(file),
        BaselineChoice::None => None,
    };
    let read =
        |file: &PathBuf| Baseline::read(sources, file, &command::write_baseline(audit, None, file));
    file.map(read).transpose()
}

/// A mistyped rule would select nothing, which reads as clean.
pub fn check_rules(audit: &Audit) -> Result<(), Error> {
    match audit.rules.iter().find(|id| rules::find(id).is_none()) {
        Some(id) => {
            Err(Error::new(format!("unknown rule `{id}`")).help(rules::unknown_rule_help(id)))
        }
        None => Ok(()),
    }
}

/// A workspace that no flag and no configuration file has a say in.
pub fn bare_workspace(sources: Sources) -> Workspace {
    Workspace {
        variables: Arc::default(),
        defaults: Default::default(),
        environments: Arc::default(),
        coverage: Default::default(),
        parser: Arc::default(),
        modules: Arc::default(),
        catalogue: Arc::default(),
        excluded: Arc::default(),
        sources,
    }
}

fn common_ancestor(directories: &[PathBuf]) -> Option<&Path> {
    directories.first()?.ancestors().find(|above| {
        directories
            .iter()
            .all(|directory| directory.starts_with(above))
    })
}

pub fn workspace(
    audit: &Audit,
    config: &mut Config,
    sources: Sources,
    inputs: &Inputs,
) -> Result<Workspace, Error> {
    let configured = config.var_files.iter().cloned().map(VariableSource::File);
    let variables = configured
        .chain(audit.variables.iter().cloned())
        .map(|variable| checked(variable, &sources));
    Ok(Workspace {
        variables: variables.collect::<Result<_, _>>()?,
        environments: Arc::new(config.environments()),
        catalogue: Arc::new(Catalogue::new(mem::take(&mut config.entries))),
        excluded: Arc::new(mem::take(&mut config.excluded)),
        parser: inputs.parser.clone(),
        ..bare_workspace(sources)
    })
}

pub fn settings(audit: &Audit, config: &Config, workspace: &Workspace) -> Result<Settings, Error> {
    let sources = &workspace.sources;
    let kubeconfig = audit
        .kubeconfig
        .as_ref()
        .map(|file| engines::kubeconfig::read(file, sources, SystemTime::now()));
    Ok(Settings {
        required_order: config
            .required
            .iter()
            .map(|required| required.order.clone())
            .collect(),
        pipelines: config.pipelines(sources),
        kubeconfig: kubeconfig.transpose()?,
        catalogue: workspace.catalogue.clone(),
    })
}

/// A variable file that the user names is readable wherever it lies.
fn checked(variable: VariableSource, sources: &Sources) -> Result<VariableSource, Error> {
    let VariableSource::File(path) = variable else {
        return Ok(variable);
    };
    sources.allow(&path);
    match sources.read(&path) {
        Ok(_) => Ok(VariableSource::File(sources.base().join(path))),
        Err(error) => {
            let message = format!("cannot read the variable file: {}", reason(&error));
            Err(Error::at(path.to_string_lossy(), None, message)
                .help("give its path from the working directory"))
        }
    }
}
