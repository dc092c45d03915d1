//! Uses a resource in place of the data source that looks it up.

use super::{Form, Pair, Route, Router, Wording};
use crate::base::source::Span;
use crate::catalogue::clouds::type_spec;
use crate::engines::terraform::occurrences;
use crate::engines::terraform::syntax::Dialect;
use crate::fix::code::Site;
use crate::fix::splice::{Action, Change, DEPENDS_ON};
use crate::model::{ModuleId, NodeKind};

impl Router<'_> {
    pub(super) fn in_place_of_lookup(&self, pair: Pair) -> Option<Route> {
        let module = self.code.home(pair.waiter);
        if !self.code.is_read(pair.waiter)
            || *self.kind(pair.supplier) != NodeKind::Resource
            || self.code.home(pair.supplier) != module
            || self.code.is_legacy(module)
        {
            return None;
        }
        let lookup = self.code.own_site(pair.waiter)?;
        let old = self.code.local_name(pair.waiter);
        let new = self.code.local_name(pair.supplier);
        let name = lookup.block().labels.last()?;
        if !self.can_edit(module, &lookup)
            || !self.finds_exactly(module, &lookup, &self.code.site(pair.supplier)?)
            || self.code.directory(module).overrides_mention(name)
            || self.may_decide_instances(pair.waiter)
            || self.code.tests_mention(module, old)
        {
            return None;
        }
        let address = old.to_owned();
        let mut changes = vec![self.change(module, &lookup, Action::Remove { address })];
        changes.extend(self.renamings(module, &lookup, old, new)?);
        Some(Route {
            form: Form::Reference,
            risk: None,
            from: pair.waiter,
            to: pair.supplier,
            supplier: pair.supplier,
            changes,
            wording: Wording::new("use", new, format!("in place of `{old}`")),
        })
    }

    /// Whether a lookup finds this resource whoever calls the module: it is of the same type, and
    /// repeats the resource's own arguments.
    fn finds_exactly(&self, module: ModuleId, lookup: &Site, resource: &Site) -> bool {
        let body = &lookup.block().body;
        let provider = |site: &Site| {
            let chosen = site.argument("provider");
            chosen.map(|it| site.file.source.slice(it.span).to_owned())
        };
        let mut keys = body.attributes.iter().filter(|it| it.name != "provider");
        lookup.block().labels.first() == resource.block().labels.first()
            && body.blocks.is_empty()
            && lookup.argument(DEPENDS_ON).is_none()
            && self.code.is_single(module, lookup)
            && provider(lookup) == provider(resource)
            && keys.all(|key| {
                let own = self.code.readable_fields(module, resource, &[&key.name]);
                own.iter().any(|own| {
                    self.code.equals(module, own.value, module, &key.value)
                        || self.code.equals(module, &key.value, module, own.value)
                })
            })
    }

    /// `None` if some reference reads what the resource does not give in the same way.
    fn renamings(
        &self,
        module: ModuleId,
        lookup: &Site,
        old: &str,
        new: &str,
    ) -> Option<Vec<Change>> {
        let kind = lookup.block().labels.first()?;
        let alike = &type_spec(&format!("data.{kind}"))?.alike;
        let mut changes = Vec::new();
        for site in self.code.directory(module).sites() {
            for (key, span) in occurrences(&site.block().body) {
                if key.to_string() != old {
                    continue;
                }
                let steps = site.file.source.slice(span).strip_prefix(old)?;
                if !alike.contains(&steps.strip_prefix('.')?) || !self.can_edit(module, &site) {
                    return None;
                }
                let start = span.range().start;
                let at = Span::new(span.file, start..start + old.len());
                let to = new.to_owned();
                changes.push(self.change(module, &site, Action::Rename { at, to }));
            }
        }
        Some(changes)
    }

    fn can_edit(&self, module: ModuleId, site: &Site) -> bool {
        let file = &site.file;
        file.dialect != Dialect::Json
            && self.code.is_own_file(&file.source)
            && self.code.other_homes(module, &file.source).is_empty()
    }
}
