//! Words and a snippet, for the hazards that get no edit.

mod obstacle;

use std::sync::Arc;

use petgraph::visit::{Dfs, Reversed, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

pub use crate::engines::advice::Obstacle;
pub use crate::engines::terraform::advice::{APPLY_FIRST, MIXED_APPLY, upgrade};

use super::Options;
use super::routes::Route;
use crate::engines::advice::{MissingOrder, in_words};
use crate::engines::terraform::advice::{self as terraform, Quoting};
use crate::engines::{self, Engine};
use crate::finding::{Advice, Alternative, Fix, Hazard, Remedy, Verdict};
use crate::model::{NodeId, Stack};

const INVERTED: &str = "The prerequisite already waits for the dependent, so an edge would close \
    a cycle. Remove that order, or move what is needed into a resource of its own.";

const UNDETERMINED: &str =
    "The input does not show whether this pair is ordered, so nothing is changed.";

const REMOVE_ENTRY: &str = "Remove the entry from `depends_on`. Unless the file is generated or \
    overridden, `graph-audit fix --rule redundant-depends-on` does that.";

/// Gives advice on the hazards of one stack. Equal advice is shared.
pub struct Adviser<'a> {
    stack: &'a Stack,
    engine: &'static dyn Engine,
    options: Options,
    /// For each provider that a remedy names, what waits for it.
    managed: FxHashMap<NodeId, FxHashSet<NodeId>>,
    /// By summary and snippet.
    given: FxHashMap<(String, Option<String>), Arc<Fix>>,
}

impl<'a> Adviser<'a> {
    pub fn new(stack: &'a Stack, options: Options) -> Self {
        Self {
            stack,
            engine: engines::engine(stack.engine),
            options,
            managed: FxHashMap::default(),
            given: FxHashMap::default(),
        }
    }

    /// `obstacle` is what kept an edit from being made, if one was looked for.
    pub fn advise(&mut self, hazard: &Hazard, obstacle: Option<Obstacle>) -> Arc<Fix> {
        let fix = match (&hazard.remedy, hazard.verdict, hazard.prerequisite) {
            (Remedy::Advice(advice), ..) => in_words(
                self.engine
                    .word_advice(advice)
                    .unwrap_or_else(|| in_general_words(self.stack, advice)),
            ),
            (_, Verdict::Undetermined(_), _) => in_words(UNDETERMINED),
            // In a fixed sequence, the cure for the wrong order is to move a step.
            (Remedy::Edge { .. }, Verdict::Inverted, Some(_))
                if !self.stack.engine.behaviour().sequential =>
            {
                in_words(INVERTED)
            }
            (Remedy::Edge { provider, .. }, _, Some(prerequisite)) => {
                let order = MissingOrder {
                    hazard,
                    prerequisite,
                    provider: provider.filter(|&provider| self.can_wait(provider, prerequisite)),
                    obstacle,
                    prefer_depends_on: self.options.prefer_depends_on,
                };
                self.engine.advise(self.stack, order)
            }
            (Remedy::Edge { .. }, ..) => in_words("Order it after what it needs."),
            (Remedy::UnitEdge, ..) => {
                in_words("Add the prerequisite's unit to the `dependencies` of this one.")
            }
            (Remedy::MountToken, ..) => Fix {
                snippet: Some(self.engine.mount_token()),
                ..in_words("Mount the service account's token in the pod spec.")
            },
        };
        let key = (
            fix.summary.clone(),
            fix.snippet.as_ref().map(|snippet| snippet.code.clone()),
        );
        self.given
            .entry(key)
            .or_insert_with(|| Arc::new(fix))
            .clone()
    }

    /// Whether the user wrote a provider configuration, and it can wait for a prerequisite without
    /// a cycle.
    fn can_wait(&mut self, provider: NodeId, prerequisite: NodeId) -> bool {
        let stack = self.stack;
        let is_declared = || {
            stack
                .providers
                .iter()
                .any(|known| known.node == provider && known.declared)
        };
        let managed = self.managed.entry(provider).or_insert_with(|| {
            let reversed = Reversed(&stack.graph);
            Dfs::new(reversed, provider).iter(reversed).collect()
        });
        !managed.contains(&prerequisite) && is_declared()
    }
}

/// For advice that the engine has no words of its own for.
fn in_general_words(stack: &Stack, advice: &Advice) -> String {
    match advice {
        Advice::Text(text) => text.to_string(),
        Advice::DeclareNamespace { namespace } => format!("Declare the namespace `{namespace}`."),
        Advice::DeclareTiller { namespace } => format!("Install a Tiller in `{namespace}`."),
        Advice::ApplyDefinitionsFirst => "Apply the CRDs first, on their own.".to_owned(),
        Advice::RemoveEntry if stack.engine.behaviour().has_hcl_source => REMOVE_ENTRY.to_owned(),
        Advice::RemoveEntry => "Remove the entry from `dependsOn`.".to_owned(),
    }
}

/// The `depends_on` form of a provider reference. `links` are the edits that it stands beside.
pub fn depends_on_instead(
    stack: &Stack,
    hazard: &Hazard,
    suppliers: impl Iterator<Item = NodeId>,
    links: &[&Route],
) -> Alternative {
    let quoting = if links.iter().any(|link| link.changes[0].legacy) {
        Quoting::Quoted
    } else {
        Quoting::Bare
    };
    terraform::depends_on_instead(stack, hazard.dependent, suppliers, quoting)
}
