//! One failure of a log, with what its errors say.

use std::cmp::Reverse;

use super::cases::Unmatched;
use super::log::{Action, Failure, Log, Step};
use super::root::Root;
use super::symptoms::Causes;
use crate::model::Phases;

pub struct Failed<'a> {
    pub failure: &'a Failure,
    pub step: Option<&'a Step>,
    pub causes: Causes,
}

impl<'a> Failed<'a> {
    pub fn new(log: &'a Log, failure: &'a Failure) -> Self {
        let phase = match log.action_of(failure) {
            Some(Action::Destroy) => Phases::Destroy,
            Some(Action::Create | Action::Update | Action::Read) => Phases::Create,
            Some(Action::Refresh) | None => Phases::Both,
        };
        let errors = failure
            .errors
            .iter()
            .map(|&index| log.errors[index].text.as_str());
        Self {
            failure,
            step: failure.step.map(|index| &log.steps[index]),
            causes: Causes::of(&errors.collect::<String>(), phase),
        }
    }

    pub fn is_deletion(&self) -> bool {
        self.step.is_some_and(|step| step.action == Action::Destroy)
    }

    pub fn has_error(&self) -> bool {
        !self.failure.errors.is_empty()
    }

    /// The roots that it can be from. Several may hold its address, so the rest of the log decides.
    pub fn candidates<'r>(&self, roots: &'r [Root<'r>]) -> Vec<&'r Root<'r>> {
        let holds = |root: &&Root<'_>| {
            let subject = self.failure.subject.as_ref();
            subject.is_none_or(|it| !root.find(it).is_empty())
        };
        let mut candidates: Vec<_> = roots.iter().filter(holds).collect();
        let best_fit = candidates.iter().map(|root| root.blocks.fit()).max();
        candidates.retain(|root| Some(root.blocks.fit()) == best_fit);
        candidates
    }

    pub fn unmatched(&self, root: Option<&Root<'_>>) -> Unmatched {
        let subject = self.failure.subject.as_ref();
        let block = root
            .zip(subject)
            .and_then(|(root, subject)| root.find(subject).first().map(|&node| (root.index, node)));
        let mut gone = Vec::new();
        if let Some(root) = root.filter(|_| self.is_deletion()) {
            let is_earlier = |step: &Step| step.finished < Some(self.failure.line);
            gone.extend(root.blocks.deleted().filter(|(_, step)| is_earlier(step)));
            gone.retain(|&(node, _)| !root.blocks.is_vague(node));
            gone.sort_by_key(|&(node, step)| (Reverse(step.finished), node));
        }
        Unmatched {
            block,
            line: match self.step {
                Some(step) if !self.has_error() => step.began,
                _ => self.failure.line,
            },
            has_error: self.has_error(),
            rules: self.causes.telling().collect(),
            gone: gone.into_iter().map(|(node, _)| node).collect(),
        }
    }
}
