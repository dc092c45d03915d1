//! Routes that make a provider configuration wait, and with it everything that the configuration
//! manages.

use std::rc::Rc;

use super::equal::Written;
use super::{Argument, Form, Pair, Route, Router};
use crate::finding::SameValue;
use crate::model::NodeKind;

/// Arguments that repeat a field of the binding or account that lets the provider in.
const REPEATED: [SameValue; 4] = [
    SameValue {
        in_dependent: &["service_account"],
        in_prerequisite: &["subject", "name"],
    },
    SameValue {
        in_dependent: &["namespace"],
        in_prerequisite: &["subject", "namespace"],
    },
    SameValue {
        in_dependent: &["service_account"],
        in_prerequisite: &["metadata", "name"],
    },
    SameValue {
        in_dependent: &["namespace"],
        in_prerequisite: &["metadata", "namespace"],
    },
];

/// Arguments that can carry an edge in a tuple, the most telling first. None is a switch.
const CARRIERS: [&str; 8] = [
    "service_account",
    "token",
    "host",
    "config_path",
    "config_paths",
    "config_context",
    "namespace",
    "cluster_ca_certificate",
];

impl Router<'_> {
    /// The pair's waiter is the provider configuration.
    pub(super) fn through_provider(&self, pair: Pair) -> Vec<Rc<Route>> {
        let key = (pair.waiter, pair.supplier);
        if let Some(known) = self.provider_routes.borrow().get(&key) {
            return known.clone();
        }
        let mut routes = self.on_outputs(pair);
        if self
            .code
            .contains(self.code.home(pair.waiter), self.code.home(pair.supplier))
        {
            routes.extend(self.in_provider_block(pair));
        } else {
            routes.extend(self.through_inputs(pair, Some(REPEATED[0])));
        }
        let routes: Vec<_> = routes
            .into_iter()
            .map(|route| {
                Rc::new(Route {
                    form: Form::Provider,
                    ..route
                })
            })
            .collect();
        self.provider_routes
            .borrow_mut()
            .insert(key, routes.clone());
        routes
    }

    fn in_provider_block(&self, pair: Pair) -> Vec<Route> {
        let node = pair.waiter;
        let module = self.code.home(pair.waiter);
        if *self.kind(node) != NodeKind::Provider {
            return Vec::new();
        }
        let Some(site) = &self.code.own_site(node) else {
            return Vec::new();
        };
        let value_at = |path: &[&'static str]| {
            self.code
                .fields(module, site, path)
                .pop()
                .map(|field| field.value)
        };
        let replaced = REPEATED.iter().filter_map(|hint| {
            let value = value_at(hint.in_dependent)?;
            let equal = self.equal_reference(
                pair.supplier,
                hint.in_prerequisite,
                Written {
                    module,
                    site,
                    value,
                },
            )?;
            self.replace(
                Form::Provider,
                pair,
                Argument {
                    node,
                    site,
                    name: hint.in_dependent[0],
                },
                value,
                &equal,
            )
        });
        // A whole module may use this provider, now or later, and that would be a cycle.
        let references = self.references(pair.supplier, module);
        let wrapped = references
            .iter()
            .filter(|reference| !reference.is_whole)
            .filter_map(|reference| {
                CARRIERS.iter().find_map(|&argument| {
                    let value =
                        value_at(&[argument]).or_else(|| value_at(&["kubernetes", argument]))?;
                    // The edit would put a token that is written out into every report.
                    if argument == "token" && value.as_text().is_some() {
                        return None;
                    }
                    let place = Argument {
                        node,
                        site,
                        name: argument,
                    };
                    self.wrap(Form::Provider, pair, place, value, reference)
                })
            });
        replaced.chain(wrapped).collect()
    }
}
