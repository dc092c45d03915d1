//! Backends, and the data sources that read another root's state.

use super::view::Arguments;
use super::{Fields, Lifter};
use crate::model::{Backend, Name, Object, StateAddress};

const REMOTE_STATE: &str = "data.terraform_remote_state";
const TFE_OUTPUTS: &str = "data.tfe_outputs";
const DEFAULT_STATE_FILE: &str = "terraform.tfstate";

struct Layout {
    backend: &'static str,
    store: &'static [&'static str],
    key: &'static str,
}

const fn layout(
    backend: &'static str,
    store: &'static [&'static str],
    key: &'static str,
) -> Layout {
    Layout {
        backend,
        store,
        key,
    }
}

const LAYOUTS: [Layout; 12] = [
    layout("local", &[], "path"),
    layout("remote", &["organization"], "workspaces.name"),
    layout("s3", &["bucket"], "key"),
    layout("gcs", &["bucket"], "prefix"),
    layout(
        "azurerm",
        &["storage_account_name", "container_name"],
        "key",
    ),
    layout("consul", &["address"], "path"),
    layout("http", &[], "address"),
    layout("kubernetes", &["namespace"], "secret_suffix"),
    layout("pg", &[], "schema_name"),
    layout("oss", &["bucket", "key"], "prefix"),
    layout("cos", &["bucket", "key"], "prefix"),
    layout("oci", &["bucket"], "key"),
];

pub(super) fn reads_state(resource_type: &str) -> bool {
    matches!(resource_type, REMOTE_STATE | TFE_OUTPUTS)
}

pub(super) fn state_read(resource_type: &str, arguments: Arguments<'_>) -> Option<Object> {
    let address = match resource_type {
        REMOTE_STATE => {
            let backend = arguments.at("backend");
            let config = arguments.at("config");
            let setting = |path: &str| config.at(path).name();
            match setting("workspaces.prefix") {
                Some(prefix) => {
                    let workspace = arguments.at("workspace").name()?;
                    let name = format!("{}{}", prefix.raw(), workspace.raw());
                    workspace_address(setting("organization"), name.into())
                }
                None => address(backend.text()?, setting)?,
            }
        }
        TFE_OUTPUTS => workspace_address(
            arguments.at("organization").name(),
            arguments.at("workspace").name()?,
        ),
        _ => return None,
    };
    Some(Object::StateRead(Box::new(address)))
}

impl Lifter<'_> {
    /// `kind` is the label of a `backend` block, or `remote` for a `cloud` block.
    pub fn backend(&self, kind: &str, fields: &dyn Fields) -> Backend {
        let arguments = self.arguments(fields);
        let setting = |path: &str| arguments.at(path).name();
        if let Some(address) = address(kind, setting) {
            return Backend::At(address);
        }
        // Tags say nothing of the workspaces' names, but teams start those with the directory's.
        let by_tags = || {
            let directory = self.directory.file_name()?.to_string_lossy();
            let has_tags = arguments.at("workspaces.tags").is_set();
            has_tags.then(|| Name::from(&*directory))
        };
        match setting("workspaces.prefix").or_else(by_tags) {
            Some(start) => Backend::Workspaces(workspace_address(setting("organization"), start)),
            None => Backend::Unknown,
        }
    }
}

fn address(backend: &str, setting: impl Fn(&str) -> Option<Name>) -> Option<StateAddress> {
    let layout = LAYOUTS.iter().find(|it| it.backend == backend)?;
    let key = match setting(layout.key) {
        None if backend == StateAddress::LOCAL => DEFAULT_STATE_FILE.into(),
        key => key?,
    };
    let store = layout.store.iter();
    Some(StateAddress {
        backend: backend.into(),
        store: store.filter_map(|&it| Some((it, setting(it)?))).collect(),
        key: key.raw().trim_end_matches('/').into(),
    })
}

fn workspace_address(organization: Option<Name>, workspace: Name) -> StateAddress {
    StateAddress {
        backend: StateAddress::REMOTE.into(),
        store: Vec::from_iter(organization.map(|name| ("organization", name))),
        key: workspace,
    }
}
