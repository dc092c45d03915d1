//! Writes a root's summary from what its rules found.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scopes;
use super::outputs;
use crate::Severity;
use crate::catalogue::clouds::type_spec;
use crate::finding::{
    Explanation, Key, Offer, Offered, SharedName, Sought, Standing, Summary, Supplied, Want, Wanted,
};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Name, NodeId, NodeKind, Object, Presence, Value};
use crate::rules::{OpenNeed, Supply};
use crate::scope::{Item, Site, account_inside, last_name, names_inside, scope_inside};

type Cloud<'a> = Item<'a, Resource>;

pub fn summarise<'a>(
    scopes: Scopes<'a>,
    open_needs: Vec<OpenNeed<'a>>,
    supplies: Vec<Supply<'a>>,
) -> Summary {
    let mut writer = Writer {
        scopes,
        summary: Summary::default(),
        explanations: FxHashSet::default(),
        last_wants: FxHashMap::default(),
    };
    for supply in supplies {
        writer.add_offer(supply);
    }
    for need in open_needs {
        writer.add_want(need);
    }
    Summary {
        reads: writer.scopes.names.reads(),
        outputs: outputs::subjects(&writer.scopes),
        scopes: writer.scopes.finish(),
        ..writer.summary
    }
}

struct Writer<'a> {
    scopes: Scopes<'a>,
    summary: Summary,
    explanations: FxHashSet<Arc<Explanation>>,
    /// The instances of a block mostly want the same, so each is held against the one before.
    last_wants: FxHashMap<(&'static str, NodeId), usize>,
}

impl<'a> Writer<'a> {
    fn add_offer(&mut self, supply: Supply<'a>) -> Option<()> {
        let site = supply.site;
        let block = &self.scopes.scope.stack.graph[site.node()];
        let is_made = matches!(
            block.kind.as_block(),
            NodeKind::Resource | NodeKind::ModulePart { .. }
        );
        if !is_made || block.change.removed || site.instance.presence == Presence::Dormant {
            return None;
        }
        let (scope, thing) = self.offered(site, supply.thing)?;
        self.summary.offers.push(Offer {
            scope,
            node: site.node(),
            thing,
            standing: if block.imported {
                Standing::IsThere
            } else {
                supply.standing
            },
        });
        Some(())
    }

    fn offered(&mut self, site: Site<'a>, thing: Supplied) -> Option<(usize, Offered)> {
        let cluster = self.scopes.of_cluster(site.cluster);
        let plainly = |key| Offered::Named {
            key,
            within: Vec::new(),
        };
        Some(match thing {
            Supplied::Object {
                kind,
                namespace,
                name,
            } => (
                cluster?,
                plainly(self.key(&kind, namespace.iter().chain([&name]))?),
            ),
            Supplied::Definitions(kinds) => (cluster?, Offered::Definitions(kinds)),
            Supplied::Finalizer(selector) => (cluster?, Offered::Finalizer(selector)),
            Supplied::Webhook(selector) => (cluster?, Offered::Webhook(selector)),
            Supplied::Nodes => (cluster?, plainly(self.key(role::POOL, [])?)),
            Supplied::CloudApi { name, project } => {
                let scope = self.scopes.of_cloud(cloud(site)?, project.as_ref())?;
                (scope, plainly(self.key(role::API_ENABLER, &name)?))
            }
            Supplied::CloudResource { kind, name } => {
                let item = cloud(site)?;
                let scope = self.scopes.of_cloud(item, None)?;
                let key = self.key(&kind, [&name])?;
                let within = self.surroundings(item)?;
                (scope, Offered::Named { key, within })
            }
            Supplied::Entry { id, targets } => {
                let item = cloud(site)?;
                let scope = self.scopes.of_cloud(item, None)?;
                let key = self.entry_key(&id, &targets)?;
                let within = self.surroundings(item)?;
                (scope, Offered::Named { key, within })
            }
        })
    }

    fn add_want(&mut self, need: OpenNeed<'a>) -> Option<()> {
        let OpenNeed {
            rule,
            site,
            options,
            explanation,
        } = need;
        let node = site.node();
        // What only costs time within a root is nothing to reorder roots for.
        if options.level == Severity::Note
            || site.instance.presence == Presence::Dormant
            || self.scopes.scope.stack.graph[node].change.removed
        {
            return None;
        }
        let argument = options.naming_argument();
        let (scope, thing) = self.sought(site, options.wanted?)?;
        let wants = &mut self.summary.wants;
        if let Some(&last) = self.last_wants.get(&(rule.id, node))
            && (wants[last].scope, &wants[last].thing) == (scope, &thing)
        {
            return None;
        }
        self.last_wants.insert((rule.id, node), wants.len());
        let explanation = Arc::new(explanation());
        let explanation = self
            .explanations
            .get(&explanation)
            .cloned()
            .unwrap_or(explanation);
        self.explanations.insert(explanation.clone());
        wants.push(Want {
            scope,
            node,
            thing,
            rule,
            entry: options.entry,
            level: options.level,
            phases: options.phases,
            if_reversed: options.if_reversed,
            may_be_added_later: options.may_be_added_later,
            argument,
            explanation,
        });
        Some(())
    }

    fn sought(&mut self, site: Site<'a>, wanted: Wanted) -> Option<(usize, Sought)> {
        let cluster = self.scopes.of_cluster(site.cluster);
        let any_of = |keys| Sought::Named {
            keys,
            context: Vec::new(),
        };
        Some(match wanted {
            Wanted::Object {
                kind,
                namespace,
                name,
            } => (
                cluster?,
                any_of(vec![self.key(&kind, namespace.iter().chain([&name]))?]),
            ),
            Wanted::Definition { group, kind } => (cluster?, Sought::Definition { group, kind }),
            Wanted::Finalizer(kube) => (cluster?, Sought::Finalizer(kube)),
            Wanted::Webhook(kube) => (cluster?, Sought::Webhook(kube)),
            Wanted::Nodes => (cluster?, any_of(vec![self.key(role::POOL, [])?])),
            Wanted::CloudApi { name, project } => {
                let scope = self.scopes.of_cloud(cloud(site)?, project.as_ref())?;
                let of_any_api = self.key(role::API_ENABLER, [])?;
                (
                    scope,
                    any_of(vec![self.key(role::API_ENABLER, [&name])?, of_any_api]),
                )
            }
            Wanted::CloudResource { kinds, name, .. } => self.named(cloud(site)?, &kinds, &name)?,
            Wanted::Entry { id, targets } => {
                let item = cloud(site)?;
                let scope = self.scopes.of_cloud(item, None)?;
                let keys = targets.iter().filter_map(|it| self.entry_key(&id, it));
                let (keys, context) = (keys.collect(), self.context(item));
                (scope, Sought::Named { keys, context })
            }
        })
    }

    /// What `item` asks for with a name, or with an identifier that holds one.
    fn named(&mut self, item: Cloud<'a>, kinds: &[&str], text: &Name) -> Option<(usize, Sought)> {
        let project = scope_inside(text, attribute::PROJECT);
        let account = self.scopes.account(item, project.as_ref())?;
        let shared = self.scopes.names.text(text)?;
        if account_inside(&shared).is_some_and(|stated| !account.contains(&stated)) {
            return None;
        }
        let mut keys = Vec::new();
        for &kind in kinds {
            let mark = type_spec(kind).and_then(|spec| spec.in_id);
            let inside = names_inside(text, mark).into_iter().map(Name::from);
            let names = std::iter::once(text.clone()).chain(inside);
            keys.extend(names.filter_map(|name| self.key(kind, [&name])));
        }
        let mut context: Vec<Name> = shared.raw().split(['/', ':']).map(Name::from).collect();
        if scope_inside(text, attribute::REGION).is_none() {
            context.extend(self.context(item));
        }
        let scope = self.scopes.of_cloud(item, project.as_ref())?;
        Some((scope, Sought::Named { keys, context }))
    }

    fn key<'n>(&self, kind: &str, names: impl IntoIterator<Item = &'n Name>) -> Option<Key> {
        let text = |name| self.scopes.names.text(name).map(SharedName::Text);
        Some(Key {
            kind: kind.into(),
            names: names.into_iter().map(text).collect::<Option<_>>()?,
        })
    }

    /// `targets` has one for each join of the need.
    fn entry_key(&self, id: &str, targets: &[Name]) -> Option<Key> {
        let shared = targets.iter().map(|name| self.scopes.names.shared(name));
        Some(Key {
            kind: id.into(),
            names: shared.collect::<Option<_>>()?,
        })
    }

    /// The region and the parents of a resource. `None` if another root could not know one.
    fn surroundings(&self, item: Cloud<'a>) -> Option<Vec<Name>> {
        let arguments = type_spec(&item.type_name)
            .into_iter()
            .flat_map(|it| &it.scope);
        let mut within = Vec::new();
        for &argument in arguments.filter(|it| **it != attribute::PROJECT) {
            match self.scopes.scope.links.setting(item, argument) {
                Some(name) => within.push(self.scopes.names.text(&last_name(&name))?),
                None if argument == attribute::REGION && self.is_aws(item) => return None,
                None => {}
            }
        }
        Some(within)
    }

    fn is_aws(&self, item: Cloud<'a>) -> bool {
        self.scopes
            .provider(item)
            .is_some_and(|it| it.kind == "aws")
    }

    /// Every name that a resource gives, and its region.
    fn context(&self, item: Cloud<'a>) -> Vec<Name> {
        let region = match self.scopes.provider(item) {
            Some(provider) if !item.has(attribute::REGION) => provider.settings.region.clone(),
            _ => None,
        };
        let given = item
            .attributes
            .iter()
            .filter_map(|(_, value)| Value::to_name(value));
        let shared = |name: Name| self.scopes.names.text(&last_name(&name));
        given.chain(region).filter_map(shared).collect()
    }
}

fn cloud(site: Site<'_>) -> Option<Cloud<'_>> {
    site.instance
        .objects
        .iter()
        .find_map(|object| match object {
            Object::Cloud(object) => Some(Item {
                site,
                object: &**object,
            }),
            _ => None,
        })
}
