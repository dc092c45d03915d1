//! Routes into a module, for a dependent whose own code cannot name the prerequisite.

use std::cmp::Reverse;

use super::calls::Calls;
use super::edit::{BlockEdit, append};
use super::equal::Written;
use super::walk::Through;
use super::{Argument, Form, Pair, Route, Router, Wording};
use crate::base::source::Span;
use crate::engines::terraform::syntax::Expr;
use crate::finding::SameValue;
use crate::fix::code::Site;
use crate::fix::risk::Risk;
use crate::fix::splice::{Action, Change, DEPENDS_ON, Declaration, VARIABLE_DESCRIPTION};
use crate::model::{ModuleId, NodeId, NodeKind};

/// How many inputs are tried as carriers.
const MAX_INPUTS: usize = 2;

/// The outermost call that holds the waiter but not the supplier. It is the user's own.
struct Crossing {
    caller: ModuleId,
    called: ModuleId,
    node: NodeId,
    site: Site,
}

impl Router<'_> {
    fn crossing(&self, pair: Pair) -> Option<Crossing> {
        let inside = self.code.inside(pair.waiter);
        let supplied = self.code.inside(pair.supplier);
        let caller = self
            .code
            .lineage(inside)
            .find(|&module| self.code.contains(module, supplied))?;
        let called = self.code.child_towards(caller, inside)?;
        let node = self.code.stack.module(called).call?;
        Some(Crossing {
            caller,
            called,
            node,
            site: self.code.own_site(node)?,
        })
    }

    pub(super) fn through_inputs(&self, pair: Pair, hint: Option<SameValue>) -> Vec<Route> {
        let Some(crossing) = self.crossing(pair) else {
            return Vec::new();
        };
        if self.calls().with_early_values.contains(&crossing.called) {
            return Vec::new();
        }
        let read_directly = self.values_read(pair.waiter, Through::Values);
        let mut inputs = self.values_read(pair.waiter, Through::ValuesAndResources);
        inputs.retain(|&input| {
            let is_input =
                *self.kind(input) == NodeKind::Variable && self.code.home(input) == crossing.called;
            // Terraform works out a constant before any resource exists.
            is_input && !self.code.has_flag(input, &["const"]) && self.can_wait(input, pair.waiter)
        });
        let field = hint.and_then(|hint| hint.in_dependent.last());
        let form = |input: NodeId| {
            let is_field = field.is_some_and(|field| self.input_name(input).contains(field));
            if is_field || self.has_same_subject(input, pair.supplier) {
                Form::Input
            } else {
                Form::UnrelatedInput
            }
        };
        // The input with most readers orders most dependents at once.
        inputs.sort_by_cached_key(|&input| {
            (
                form(input),
                !read_directly.contains(&input),
                Reverse(self.readers(input).resources),
                input.index(),
            )
        });
        let via = |&input: &NodeId| Pair {
            waiter: input,
            ..pair
        };
        let equal = hint.and_then(|hint| {
            inputs
                .iter()
                .find_map(|input| self.equal_input(via(input), &crossing, hint))
        });
        let wrapped = inputs
            .iter()
            .map(|input| self.wrapped_input(form(*input), via(input), &crossing));
        equal
            .into_iter()
            .chain(
                wrapped
                    .filter(|routes| !routes.is_empty())
                    .take(MAX_INPUTS)
                    .flatten(),
            )
            .collect()
    }

    fn input_name(&self, input: NodeId) -> &str {
        self.code.local_name(input).trim_start_matches("var.")
    }

    /// Passes a reference where the call passes, or the variable defaults to, the same value.
    fn equal_input(&self, pair: Pair, crossing: &Crossing, hint: SameValue) -> Option<Route> {
        let Crossing {
            caller,
            called,
            node,
            ref site,
        } = *crossing;
        let place = Argument {
            node,
            site,
            name: self.input_name(pair.waiter),
        };
        let equal = |value| {
            let written = Written {
                module: caller,
                site,
                value,
            };
            self.equal_reference(pair.supplier, hint.in_prerequisite, written)
        };
        if site.argument(place.name).is_some() {
            let value = self.code.fields(caller, site, &[place.name]).pop()?.value;
            return self.replace(Form::Reference, pair, place, value, &equal(value)?);
        }
        let (_, default) = self.code.passed_value(called, place.name)?;
        // Only a literal means the same in the caller.
        default.as_text()?;
        let equal = equal(&default)?;
        let action = Action::Set {
            braces: site.block().braces,
            after: None,
            argument: place.name.to_owned(),
            value: equal.address.clone(),
        };
        let wording = Wording::new("use", &equal.address, format!("as {}", self.name(place)));
        self.route(Form::Reference, pair, place.edit(action), &equal, wording)
    }

    fn wrapped_input(&self, form: Form, pair: Pair, crossing: &Crossing) -> Vec<Route> {
        let place = Argument {
            node: crossing.node,
            site: &crossing.site,
            name: self.input_name(pair.waiter),
        };
        let Some(field) = self
            .code
            .fields(crossing.caller, place.site, &[place.name])
            .pop()
        else {
            return Vec::new();
        };
        // Reports would show a secret's edit, and nobody looks for an edge on a switch.
        if self.code.has_flag(pair.waiter, &["sensitive", "ephemeral"])
            || self
                .code
                .is_switch(pair.waiter, crossing.caller, field.value)
        {
            return Vec::new();
        }
        let references = self.references(pair.supplier, crossing.caller);
        references
            .iter()
            .filter_map(|reference| self.wrap(form, pair, place, field.value, reference))
            .collect()
    }

    /// A variable that the dependent lists in `depends_on`. It has a default, so other callers need
    /// not change. It is named after the rule, so that calls with different prerequisites share it.
    pub(super) fn through_variable(&self, pair: Pair, rule: &str) -> Vec<Route> {
        let name = format!("wait_for_{}", rule.replace('-', "_"));
        let Some(crossing) = self
            .crossing(pair)
            .filter(|it| !self.code.is_legacy(it.caller) && !self.code.is_under_test(it.called))
        else {
            return Vec::new();
        };
        let Some(inner_changes) = self.pass_down(pair.waiter, crossing.called, &name) else {
            return Vec::new();
        };
        let after = format!(
            "to `{}` as `{name}`, for its resources to list in `depends_on`",
            self.address(crossing.node)
        );
        let route = |reference: &super::Reference| {
            let edit = BlockEdit {
                node: crossing.node,
                site: &crossing.site,
                action: append(&crossing.site, &name, &reference.address)?,
            };
            let wording = Wording::new("pass", &reference.address, after.clone());
            let mut route = self.route(Form::Variable, pair, edit, reference, wording)?;
            route.changes.extend(inner_changes.iter().cloned());
            Some(route)
        };
        self.references(pair.supplier, crossing.caller)
            .iter()
            .filter_map(route)
            .collect()
    }

    /// Declares a variable in each module from `outermost` down to a resource's, and hands it on to
    /// the resource.
    fn pass_down(&self, resource: NodeId, outermost: ModuleId, name: &str) -> Option<Vec<Change>> {
        if *self.kind(resource) != NodeKind::Resource {
            return None;
        }
        let variable = format!("var.{name}");
        let mut reader = resource;
        let mut list = DEPENDS_ON;
        let mut changes = Vec::new();
        loop {
            let module = self.code.home(reader);
            let site = self.code.own_site(reader)?;
            let declare = self.declare(
                module,
                Declaration::Variable {
                    name: name.to_owned(),
                },
            )?;
            if !self.code.other_homes(module, &site.file.source).is_empty() {
                return None;
            }
            let directory = self.code.directory(module);
            if let Some(declared) = directory.declaration(&format!("variable.{name}")) {
                let is_overridden = directory.overriding(declared).next().is_some();
                if is_overridden || !only_orders(declared) {
                    return None;
                }
            } else {
                changes.push(declare);
            }
            if !site
                .argument(list)
                .is_some_and(|value| lists(&site, value.span, &variable))
            {
                changes.push(self.change(module, &site, append(&site, list, &variable)?));
            }
            if module == outermost {
                return Some(changes);
            }
            reader = self.code.stack.module(module).call?;
            list = name;
        }
    }

    pub(super) fn on_call(&self, pair: Pair) -> Vec<Route> {
        let calls = self.calls();
        let is_allowed = |crossing: &Crossing| {
            !calls.with_providers.contains(&crossing.called)
                && !self.code.predates_module_depends_on(crossing.caller)
        };
        let Some(crossing) = self.crossing(pair).filter(is_allowed) else {
            return Vec::new();
        };
        let pair = Pair {
            waiter: calls
                .entries
                .get(&crossing.called)
                .copied()
                .unwrap_or(pair.waiter),
            ..pair
        };
        let references = self.references(pair.supplier, crossing.caller);
        let risk = self.risk_in_call(crossing.called);
        let routes = references.iter().filter_map(|reference| {
            self.depend(Form::ModuleDependsOn, pair, crossing.node, reference)
        });
        routes
            .map(|route| Route {
                risk: risk.clone(),
                ..route
            })
            .collect()
    }

    /// What `depends_on` on the call of a module may do besides ordering it.
    pub(super) fn risk_in_call(&self, called: ModuleId) -> Option<Risk> {
        let may_read_data = self.calls().may_read_data.contains(&called);
        may_read_data.then_some(Risk::DependsOnInCall)
    }

    fn calls(&self) -> &Calls {
        self.calls.get_or_init(|| Calls::of(&self.code))
    }
}

/// Whether an earlier patch declared a variable. The user's own may have a type, or give a value.
fn only_orders(variable: &Site) -> bool {
    let description = variable.argument("description").and_then(Expr::as_text);
    let type_text = |kind: &Expr| variable.file.source.slice(kind.span).trim_matches('"');
    description == Some(VARIABLE_DESCRIPTION)
        && variable.argument("type").map(type_text) == Some("any")
}

/// Whether the text of a list holds an address.
fn lists(site: &Site, list: Span, address: &str) -> bool {
    let is_gap =
        |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '-' | '.');
    site.file
        .source
        .slice(list)
        .split(is_gap)
        .any(|word| word == address)
}
