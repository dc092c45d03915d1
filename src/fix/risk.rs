//! Why an edit is not safe.

use std::sync::Arc;

const DOWNLOAD: &str = "Run `terraform init -backend=false` to have that checked.";

/// An edit with a risk repairs its finding and breaks nothing, but may change what a plan does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    ReplacesPods,
    OverrulesToken,
    /// `depends_on` on a data source.
    DependsOnInData,
    /// `depends_on` on the call of a module that has, or may have, data sources.
    DependsOnInCall,
    /// This data source would wait for more resources than it does now.
    DefersRead(Arc<str>),
    /// More resources would inherit `create_before_destroy`.
    SpreadsCreateBeforeDestroy,
    /// As `DefersRead`, for any data sources in this module, whose files are not at hand.
    MayDeferReadIn(Arc<str>),
    /// As `SpreadsCreateBeforeDestroy`, if this module, whose files are not at hand, uses the
    /// setting.
    MaySpreadFrom(Arc<str>),
    /// A value holds all outputs of this module, and would hold the new one too.
    ChangesWholeModule(Arc<str>),
    /// This root holds the edited file, and cannot be read whole.
    UncheckedRoot(String),
    /// The search for the roots that hold the edited file did not finish in this directory.
    UnfinishedSearch(String),
    /// The risk shows in the trial audit of this root.
    InRoot(String, Box<Risk>),
}

impl Risk {
    /// In whole sentences.
    pub fn caveat(&self) -> String {
        match self {
            Self::ReplacesPods => {
                "This changes the pod template, so the next apply replaces the pods.".to_owned()
            }
            Self::OverrulesToken => {
                "The token is switched off on purpose, and this would mount it in every \
                 container."
                    .to_owned()
            }
            Self::DependsOnInData => {
                "With `depends_on`, a data source is read only during apply whenever the \
                 prerequisite has a change pending. Its values are then unknown in the plan, \
                 which can force replacements."
                    .to_owned()
            }
            Self::DependsOnInCall => {
                "`depends_on` on a module call defers every data source in the module whenever \
                 the prerequisite has a change pending. That can force replacements and break \
                 `for_each`, so read the next plans with care."
                    .to_owned()
            }
            Self::DefersRead(data) => format!(
                "`{data}` waits for what is edited. With this edge it is read only during \
                 apply whenever the prerequisite has a change pending, which can force the \
                 replacement of what uses it."
            ),
            Self::SpreadsCreateBeforeDestroy => {
                "A resource with `create_before_destroy` waits for what is edited, so the \
                 prerequisite, or what that waits for, would inherit the setting. Replacing an \
                 object with a fixed name then fails, because the old one still exists."
                    .to_owned()
            }
            Self::MayDeferReadIn(module) => format!(
                "`{module}` is not downloaded, and waits for what is edited by `depends_on`. \
                 If it has data sources, this edge defers them whenever the prerequisite has a \
                 change pending. {DOWNLOAD}"
            ),
            Self::MaySpreadFrom(module) => format!(
                "`{module}` is not downloaded, and waits for what is edited. If it uses \
                 `create_before_destroy`, the prerequisite would inherit that. {DOWNLOAD}"
            ),
            Self::ChangesWholeModule(module) => {
                format!("`{module}` is read as a whole, so a new output changes that value.")
            }
            Self::UncheckedRoot(root) => format!(
                "The root `{root}` may hold the edited file and cannot be read whole, so the \
                 edit is not checked there. Audit that root, and correct what it reports."
            ),
            Self::UnfinishedSearch(directory) => format!(
                "`{directory}` could not be searched for other roots that hold the edited \
                 file, so the edit is not checked in them."
            ),
            Self::InRoot(root, risk) => format!("In the root `{root}`: {}", risk.caveat()),
        }
    }
}
