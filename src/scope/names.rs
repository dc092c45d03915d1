//! Finds what a resource names by a string. A name counts only within its scope: the provider
//! configuration, region, project, resource group and parent.

use super::identifier::{account_inside, last_name, names_inside, scope_inside};
use super::{Item, LinkTarget, Links};
use crate::catalogue::clouds::type_spec;
use crate::model::resource::{Resource, attribute};
use crate::model::{Match, ModuleId, Name, NodeKind, Origin, Provider, ProviderId, Value};

/// Holding each of more namesakes against each that names them would take quadratic time.
const MAX_NAMESAKES: usize = 128;

type Found<'a> = Item<'a, Resource>;

/// Where a resource is. Those with equal places are within reach of the same others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    provider: Option<ProviderId>,
    region: Option<Name>,
    project: Option<Name>,
}

impl<'a> Links<'a> {
    /// The resources of a kind that `from` names with this text.
    pub fn named_by(&self, from: Found<'a>, text: &Name, kind: &str) -> Vec<Found<'a>> {
        let mut found = Vec::new();
        for type_name in self.types_of(kind).iter() {
            let called = |name: &Name| self.called(type_name, name).iter().take(MAX_NAMESAKES);
            let mut namesakes: Vec<_> = called(text).copied().collect();
            let is_bare = !namesakes.is_empty();
            if !is_bare {
                let mark = type_spec(type_name).and_then(|spec| spec.in_id);
                for name in names_inside(text, mark) {
                    namesakes.extend(called(&name.into()));
                }
            }
            let identifier = (!is_bare).then_some(text);
            namesakes.retain(|&to| {
                to.is(kind) && (to.ids.contains(text) || self.is_in_scope(from, to, identifier))
            });
            found.extend(namesakes);
        }
        found
    }

    /// The resources of a kind that `from` may name, in a module whose caller lists both.
    pub fn listed_beside(&self, from: Found<'a>, text: &Name, kind: &str) -> Vec<Found<'a>> {
        // In a repeated module, every value comes from a list.
        let repeats_itself = |item: Found<'a>| {
            let block = &self.stack.graph[item.site.node()];
            block.repeated && block.module == ModuleId::default()
        };
        if !repeats_itself(from) || !self.is_from_callers_list(&last_name(text)) {
            return Vec::new();
        }
        let is_listed = |to: &Found<'a>| {
            to.site.node() != from.site.node()
                && repeats_itself(*to)
                && to.names.iter().any(|it| self.is_from_callers_list(it))
                && self.is_in_scope(from, *to, None)
        };
        self.all(kind)
            .take(MAX_NAMESAKES)
            .filter(is_listed)
            .collect()
    }

    /// Whether `from` would find `to` by its name alone, or by a longer identifier.
    pub fn is_in_scope(&self, from: Found<'a>, to: Found<'a>, identifier: Option<&Name>) -> bool {
        let account = identifier.and_then(account_inside);
        if !self.share_provider(from, to) || account.is_some_and(|it| self.is_foreign(&it, to)) {
            return false;
        }
        let mut scope = type_spec(&to.type_name)
            .into_iter()
            .flat_map(|it| &it.scope);
        scope.all(|&argument| {
            let theirs = self.setting(to, argument);
            let ours = match identifier {
                Some(identifier) => match scope_inside(identifier, argument) {
                    Some(stated) => Some(stated),
                    None if is_place(argument) => self.setting(from, argument),
                    None => return theirs.is_none_or(|it| self.may_lie_in(identifier, &it)),
                },
                None => self.counterpart(from, to, argument),
            };
            if argument == attribute::REGION && identifier.is_none() {
                return self.share_region(from, to);
            }
            match (ours, theirs) {
                (Some(ours), Some(theirs)) => {
                    self.may_be_same(to, argument, &ours, &theirs)
                        || argument == attribute::PROJECT && names_project(&from, &theirs)
                }
                _ => true,
            }
        })
    }

    /// Whether two resources are in one account, region and project, as far as the input tells.
    pub fn are_neighbours(&self, a: Found<'a>, b: Found<'a>) -> bool {
        let project = |item| self.setting(item, attribute::PROJECT);
        let share_project = match (project(a), project(b)) {
            (Some(own), Some(other)) => self.may_be_same(b, attribute::PROJECT, &own, &other),
            _ => true,
        };
        share_project && self.share_account(a, b)
    }

    /// As `are_neighbours`, in any project. Keys, topics and networks serve other projects too.
    pub fn share_account(&self, a: Found<'a>, b: Found<'a>) -> bool {
        self.share_provider(a, b) && self.share_region(a, b)
    }

    pub fn place(&self, item: Found<'a>) -> Place {
        Place {
            provider: item.site.instance.provider,
            region: self.setting(item, attribute::REGION),
            project: self.setting(item, attribute::PROJECT),
        }
    }

    fn provider(&self, item: Found<'a>) -> Option<&'a Provider> {
        item.site
            .instance
            .provider
            .map(|id| self.stack.provider(id))
    }

    /// Another configuration of one provider may be another account. Google's say which project.
    fn share_provider(&self, a: Found<'a>, b: Found<'a>) -> bool {
        match (self.provider(a), self.provider(b)) {
            (Some(own), Some(other)) => {
                own.node == other.node && a.site.instance.provider == b.site.instance.provider
                    || own.kind != other.kind
                    || own.kind.starts_with("google")
                    || choose_one_account(own, other)
            }
            _ => true,
        }
    }

    /// Whether the account in an ARN is AWS's own, or another than the provider of `item` names.
    fn is_foreign(&self, account: &Name, item: Found<'a>) -> bool {
        let settings = self.provider(item).map(|it| &it.settings.account);
        let stated = settings.into_iter().flatten().flatten();
        let mut own = stated
            .map(|it| account_inside(it).unwrap_or_else(|| it.clone()))
            .filter(|it| it.raw().bytes().all(|byte| byte.is_ascii_digit()))
            .peekable();
        let is_comparable = account.known().is_some() && own.peek().is_some();
        account.is("aws") || is_comparable && own.all(|it| it != *account)
    }

    /// An argument, or else what the provider configuration gives for it.
    pub fn setting(&self, item: Found<'a>, argument: &str) -> Option<Name> {
        item.name_at(argument).or_else(|| {
            let settings = &self.provider(item)?.settings;
            match argument {
                attribute::PROJECT if is_scoped_by(&item, argument) => settings.project.clone(),
                attribute::REGION if is_regional(&item) => settings.region.clone(),
                _ => None,
            }
        })
    }

    fn share_region(&self, a: Found<'a>, b: Found<'a>) -> bool {
        let region = |item| self.setting(item, attribute::REGION);
        match (region(a), region(b)) {
            (Some(own), Some(other)) => self.may_be_same(b, attribute::REGION, &own, &other),
            // One is moved out of the provider's own region, which the input does not show.
            (Some(region), None) if is_aws(&b) && is_regional(&b) => region.known().is_none(),
            (None, Some(region)) if is_aws(&a) && is_regional(&a) => region.known().is_none(),
            _ => true,
        }
    }

    /// What `from` gives for an argument that scopes `to`: under that name, or as the same parent.
    fn counterpart(&self, from: Found<'a>, to: Found<'a>, argument: &str) -> Option<Name> {
        self.setting(from, argument).or_else(|| {
            let parents = type_spec(&to.type_name)?.named_by(argument);
            let mut references = type_spec(&from.type_name)?.refers.iter();
            references.find_map(|(own, types)| {
                let names_parent = types.iter().any(|it| parents.contains(it));
                // One variable may hold the parent's ID, and another its name.
                let is_comparable = |name: &Name| {
                    own.path.ends_with("_id") == argument.ends_with("_id") || !self.is_callers(name)
                };
                from.name_at(own.path)
                    .filter(|name| names_parent && is_comparable(name))
            })
        })
    }

    /// Whether two values of an argument that scopes `to` may stand for the same thing.
    fn may_be_same(&self, to: Found<'a>, argument: &str, ours: &Name, theirs: &Name) -> bool {
        if ours == theirs {
            return true;
        }
        let parent_types = type_spec(&to.type_name).map_or(&[][..], |it| it.named_by(argument));
        let parents = |name: &Name| -> Vec<_> {
            let value = Value::text(name.clone());
            let found = parent_types.iter().flat_map(|it| self.resolve(&value, it));
            found.map(LinkTarget::of).collect()
        };
        let (own, other) = (parents(ours), parents(theirs));
        if !own.is_empty() && !other.is_empty() {
            return own.iter().any(|parent| other.contains(parent));
        }
        match last_name(ours).compare(&last_name(theirs)) {
            Match::Same => true,
            Match::Different => false,
            // People do not keep two variables for one value.
            // Nor do they spell out a project that a variable holds, as they do a region.
            Match::Maybe => {
                let is_own = |name: &Name| {
                    self.is_chosen_here(name)
                        || argument == attribute::PROJECT && name.known().is_some()
                };
                !(is_own(ours) && is_own(theirs))
            }
        }
    }

    /// Whether a name has unknown parts, and each is a variable or something that the root makes.
    fn is_chosen_here(&self, name: &Name) -> bool {
        let parts = self.stack.symbols.ingredients(&Value::text(name.clone()));
        let mut origins = parts.iter().filter_map(|part| match part {
            Value::Unknown(symbol) => self.stack.symbols.origin(*symbol),
            _ => None,
        });
        name.known().is_none()
            && origins.all(|origin| match *origin {
                Origin::Input(_) | Origin::Output { .. } => true,
                Origin::Attribute { node, .. } => self.stack.graph[node].kind == NodeKind::Resource,
                _ => false,
            })
    }

    /// Whether an identifier may be that of something in a parent.
    fn may_lie_in(&self, identifier: &Name, parent: &Name) -> bool {
        let name = last_name(parent);
        let is_spelled_out = identifier.known().is_some() && name.known().is_some();
        identifier.raw().contains(name.raw()) || !is_spelled_out
    }
}

/// As an alias for another region does.
fn choose_one_account(own: &Provider, other: &Provider) -> bool {
    let account = &own.settings.account;
    let is_told = match own.kind.as_str() {
        "aws" => own.settings.region.is_some() || other.settings.region.is_some(),
        _ => !account.is_empty(),
    };
    is_told
        && own.declared
        && other.declared
        && *account == other.settings.account
        && account.iter().all(Option::is_some)
}

/// A nested block may say in which project its target is, as a connector's `subnet` does.
fn names_project(resource: &Resource, project: &Name) -> bool {
    let references = type_spec(&resource.type_name).into_iter();
    references
        .flat_map(|spec| &spec.refers)
        .filter(|(_, types)| types.contains(&"google_project"))
        .any(|(argument, _)| resource.name_at(argument.path).as_ref() == Some(project))
}

fn is_place(argument: &str) -> bool {
    matches!(argument, attribute::REGION | attribute::PROJECT)
}

fn is_aws(resource: &Resource) -> bool {
    crate::catalogue::clouds::provider_of(&resource.type_name) == "aws"
}

fn is_regional(resource: &Resource) -> bool {
    is_scoped_by(resource, attribute::REGION)
}

fn is_scoped_by(resource: &Resource, argument: &str) -> bool {
    type_spec(&resource.type_name).is_some_and(|spec| spec.scope.contains(&argument))
}
