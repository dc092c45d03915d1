//! Pulumi: previews, exports and checkpoints.

mod advice;
mod components;
mod graph;
mod language;
mod objects;
mod position;
pub mod program;
mod properties;
mod providers;
mod read;
mod resources;
mod signs;
mod types;
mod wire;

pub use self::advice::{addition, awaited, in_program};
pub use self::components::{components_around, takes_options};
use crate::base::problem::Problem;
use crate::engines::advice::MissingOrder;
use crate::engines::mistake::Mistake;
use crate::engines::recognise::{JsonKeys, Sign};
use crate::engines::{Engine, Reading, Workspace};
use crate::finding::Fix;
use crate::model::{Behaviour, Document, EngineInfo, Stack};

pub const PULUMI: EngineInfo = EngineInfo {
    name: "Pulumi",
    behaviour: Behaviour {
        retries_objects: true,
        deletes_in_waves: true,
        ..Behaviour::PLAIN
    },
};

/// A resource's own type and its name, if the address is a URN.
pub fn urn_parts(address: &str) -> Option<(&str, &str)> {
    let urn = wire::Urn::parse(address);
    address
        .starts_with("urn:pulumi:")
        .then_some((urn.resource_type, urn.name))
}

pub struct Pulumi;

impl Engine for Pulumi {
    fn info(&self) -> EngineInfo {
        PULUMI
    }

    fn sign_in_line(&self, line: &str) -> Option<Sign> {
        signs::in_line(line)
    }

    fn sign_in_json_keys(&self, keys: &JsonKeys) -> Option<Sign> {
        signs::in_json_keys(keys)
    }

    fn sign_in_whole_json(&self, keys: &JsonKeys) -> Option<Sign> {
        signs::in_whole_json(keys)
    }

    fn has_json_fragment(&self, line: &str) -> bool {
        signs::has_json_fragment(line)
    }

    fn project_files(&self) -> &'static [(&'static str, Mistake)] {
        signs::PROJECT_FILES
    }

    fn read(&self, workspace: &Workspace, document: &Document) -> Result<Reading, Problem> {
        read::read(workspace, document)
    }

    fn advise(&self, stack: &Stack, order: MissingOrder<'_>) -> Fix {
        advice::advise(stack, order)
    }
}
