//! Terraform and OpenTofu as an `Engine`.

use super::{advice, read_snippet, signs};
use crate::base::problem::Problem;
use crate::engines::advice::MissingOrder;
use crate::engines::mistake::Mistake;
use crate::engines::recognise::{JsonKeys, Sign};
use crate::engines::{Engine, Reading, Workspace};
use crate::finding::{Fix, Snippet};
use crate::model::{Behaviour, Document, EngineInfo, Stack};

pub const TERRAFORM: EngineInfo = EngineInfo {
    name: "Terraform",
    behaviour: Behaviour {
        has_hcl_source: true,
        ..Behaviour::PLAIN
    },
};

pub struct Terraform;

impl Engine for Terraform {
    fn info(&self) -> EngineInfo {
        TERRAFORM
    }

    fn sign_in_line(&self, line: &str) -> Option<Sign> {
        signs::in_line(line)
    }

    fn sign_in_first_line(&self, line: &str) -> Option<Sign> {
        signs::in_first_line(line)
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

    fn mistake_in_file_name(&self, name: &str) -> Option<Mistake> {
        signs::in_file_name(name)
    }

    fn read(&self, workspace: &Workspace, document: &Document) -> Result<Reading, Problem> {
        Ok(read_snippet(workspace, document))
    }

    fn advise(&self, stack: &Stack, order: MissingOrder<'_>) -> Fix {
        advice::advise(stack, order)
    }

    fn mount_token(&self) -> Snippet {
        advice::hcl("automount_service_account_token = true".to_owned())
    }
}
