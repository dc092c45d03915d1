//! Which arguments of a type are read. Nothing else is evaluated or kept, so secrets stay out.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::clouds::{self, OTHER_ROLES, Role};
use super::need::{NeedSpec, tested_paths};
use super::path::{Path, Template};
use super::types::TypeSpec;
use crate::base::address::pattern;
use crate::model::resource::attribute;

#[derive(Debug)]
pub struct Recipe {
    pub spec: Option<&'static TypeSpec>,
    /// Those that the type plays if its values meet their conditions.
    pub roles: Vec<&'static Role>,
    /// The paths that the generated facts, the roles' conditions and the needs read.
    pub paths: Vec<SmolStr>,
}

impl Recipe {
    /// `None` if nothing is known of the type.
    pub(super) fn of<'a>(
        type_name: &str,
        needs: impl Iterator<Item = &'a NeedSpec>,
    ) -> Option<Self> {
        let spec = clouds::type_spec(type_name);
        let roles = clouds::cloud_of(type_name).map_or(&OTHER_ROLES, |cloud| &cloud.roles);
        let has_type = |kind: &String| pattern::matches(kind, type_name);
        let roles: Vec<_> = roles
            .iter()
            .filter(|role| role.types.0.iter().any(has_type))
            .collect();
        let may_be = |kind: &String| has_type(kind) || roles.iter().any(|it| it.name == *kind);

        let mut paths = BTreeSet::new();
        if let Some(spec) = spec {
            let arguments = spec.refers.keys().chain(spec.quotes.keys());
            paths.extend(arguments.chain(&spec.known_by).map(|it| it.path));
            paths.extend(&spec.scope);
        }
        for role in &roles {
            paths.extend(tested_paths(&role.when).filter_map(first_argument));
        }
        let mut is_named = false;
        let is_concerned =
            |need: &&NeedSpec| need.names(type_name) || roles.iter().any(|it| need.names(&it.name));
        for need in needs.filter(is_concerned) {
            is_named = true;
            paths.extend([attribute::PROJECT, attribute::REGION]);
            if need.by.0.iter().any(may_be) {
                paths.extend(need.by_paths().filter_map(first_argument));
                paths.extend(need.named.iter().flat_map(Template::arguments));
            }
            if need.on.0.iter().any(may_be) {
                paths.extend(need.on_paths().filter_map(first_argument));
            }
            let hops = need
                .by_paths()
                .chain(need.on_paths())
                .flat_map(|it| &it.hops);
            paths.extend(
                hops.filter(|hop| may_be(&hop.kind))
                    .map(|hop| &*hop.argument),
            );
        }
        if spec.is_none() && roles.is_empty() && !is_named {
            return None;
        }
        // A role supplies its own attributes.
        paths.retain(|path| !path.starts_with('@'));
        Some(Self {
            spec,
            roles,
            paths: paths.into_iter().map(SmolStr::from).collect(),
        })
    }
}

fn first_argument(path: &Path) -> Option<&str> {
    path.argument.as_deref()
}
