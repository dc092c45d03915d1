//! Proves that a reference would give the value that an expression gives now, whoever calls the
//! module.
//!
//! The proof follows the reference's own definition until it meets the expression. So the reference
//! keeps every edge that the expression had, and is known at plan time whenever the expression was.

use super::same::{Pairing, unwrapped};
use super::{Code, Scope, Site};
use crate::engines::terraform::syntax::{Dialect, Expr, ExprKind, Step};
use crate::model::ModuleId;

/// How many definitions a proof may follow.
const MAX_HOPS: usize = 16;

/// An argument, perhaps in nested blocks.
pub struct Field<'a> {
    /// As a reference spells it after the resource: `.metadata[0].name`.
    pub steps: String,
    pub value: &'a Expr,
    /// It lies in an object, which current Terraform does not index as it does a block.
    in_object: bool,
}

impl Code<'_> {
    /// The arguments at a path of blocks, unless an override file replaces them.
    pub fn fields<'s>(&self, module: ModuleId, site: &'s Site, path: &[&'s str]) -> Vec<Field<'s>> {
        let Some((name, blocks)) = path.split_last() else {
            return Vec::new();
        };
        if self.directory(module).overrides(site, path[0]) {
            return Vec::new();
        }
        let mut scopes = vec![(String::new(), site.scope())];
        for kind in blocks {
            let deeper = |(steps, scope): (String, Scope<'s>)| {
                let nested = scope.nested(kind).into_iter().enumerate();
                nested.map(move |(index, scope)| (format!("{steps}.{kind}[{index}]"), scope))
            };
            scopes = scopes.into_iter().flat_map(deeper).collect();
        }
        let field = |(steps, scope): (String, Scope<'s>)| {
            let in_object = matches!(scope, Scope::Object(..));
            Some(Field {
                steps: format!("{steps}.{name}"),
                value: scope.argument(name)?,
                in_object,
            })
        };
        scopes.into_iter().filter_map(field).collect()
    }

    /// The `configured_fields` of a resource that a reference can read without an index.
    pub fn readable_fields<'s>(
        &self,
        module: ModuleId,
        site: &'s Site,
        path: &[&'s str],
    ) -> Vec<Field<'s>> {
        if !self.is_single(module, site) {
            return Vec::new();
        }
        self.configured_fields(module, site, path)
    }

    /// The fields of a resource that hold what the configuration says.
    pub fn configured_fields<'s>(
        &self,
        module: ModuleId,
        site: &'s Site,
        path: &[&'s str],
    ) -> Vec<Field<'s>> {
        if site.block().kind != "resource" || ignores(site, path) {
            return Vec::new();
        }
        let mut fields = self.fields(module, site, path);
        if site.file.dialect == Dialect::Current {
            fields.retain(|field| !field.in_object);
        }
        fields
    }

    /// How the instances of two blocks of a module belong together, if both repeat in the same way.
    pub fn pairing(&self, module: ModuleId, a: &Site, b: &Site) -> Option<Pairing> {
        if self.is_legacy(module) || b.block().kind == "provider" {
            return None;
        }
        let shared = |name: &'static str| {
            let own = self.fields(module, a, &[name]).pop()?.value;
            let other = self.fields(module, b, &[name]).pop()?.value;
            Pairing::Apart.same(own, other).then_some(own)
        };
        match shared("for_each").map(|keys| &unwrapped(keys).kind) {
            Some(ExprKind::Call { name, .. }) if name == "toset" => Some(Pairing::ByElement),
            Some(_) => Some(Pairing::ByKey),
            None => shared("count").map(|_| Pairing::ByCount),
        }
    }

    /// Whether a resource or call has exactly one instance.
    pub fn is_single(&self, module: ModuleId, site: &Site) -> bool {
        let directory = self.directory(module);
        let is_set = |name: &str| site.argument(name).is_some() || directory.overrides(site, name);
        let has_switch = site
            .scope()
            .nested("lifecycle")
            .iter()
            .any(|scope| scope.argument("enabled").is_some());
        !is_set("count")
            && !is_set("for_each")
            && !has_switch
            && !directory.overrides(site, "lifecycle")
    }

    /// Whether `candidate`, an expression of the module `within`, equals `wanted` in that module or
    /// its caller `user`.
    pub fn equals(
        &self,
        within: ModuleId,
        candidate: &Expr,
        user: ModuleId,
        wanted: &Expr,
    ) -> bool {
        let definitions =
            std::iter::successors(Some((within, candidate.clone())), |(module, expr)| {
                self.definition(*module, unwrapped(expr), user)
            });
        let is_literal = wanted.as_text().is_some();
        definitions.take(MAX_HOPS).any(|(module, expr)| {
            (module == user || is_literal) && Pairing::Apart.same(&expr, wanted)
        })
    }

    /// What a reference stands for. The variables of `user` stay open, since its callers choose
    /// them.
    fn definition(
        &self,
        module: ModuleId,
        reference: &Expr,
        user: ModuleId,
    ) -> Option<(ModuleId, Expr)> {
        let ExprKind::Path(root, steps) = &reference.kind else {
            return None;
        };
        let (Step::Attribute(name), rest) = steps.split_first()? else {
            return None;
        };
        let directory = self.directory(module);
        match (root.as_str(), rest) {
            ("local", []) => {
                let site = directory.declaration(&format!("local.{name}"))?;
                Some((
                    module,
                    self.fields(module, site, &[name]).pop()?.value.clone(),
                ))
            }
            ("var", []) if module != user => self.passed_value(module, name),
            _ => {
                let site = directory.declaration(&format!("{root}.{name}"))?;
                let (path, spelled) = spell(rest)?;
                if !matches!(path.last(), Some(&("name" | "namespace"))) {
                    return None;
                }
                let field = self
                    .readable_fields(module, site, &path)
                    .into_iter()
                    .find(|field| field.steps == spelled);
                Some((module, field?.value.clone()))
            }
        }
    }

    /// The argument that a module's one instance is called with, or else the variable's default.
    pub fn passed_value(&self, module: ModuleId, name: &str) -> Option<(ModuleId, Expr)> {
        let parent = self.stack.module(module).parent?;
        let call = self.site(self.stack.module(module).call?)?;
        let directory = self.directory(module);
        let variable = directory.declaration(&format!("variable.{name}"))?;
        let is_marked =
            |flag: &&str| variable.argument(flag).is_some() || directory.overrides(variable, flag);
        let is_plain = !["sensitive", "ephemeral"].iter().any(is_marked)
            && !self.directory(parent).overrides(&call, name);
        if !is_plain || !self.is_single(parent, &call) {
            return None;
        }
        match call.argument(name) {
            Some(value) => Some((parent, value.clone())),
            None => Some((
                module,
                self.fields(module, variable, &["default"])
                    .pop()?
                    .value
                    .clone(),
            )),
        }
    }
}

/// Whether `ignore_changes` covers a path, so that the real object may differ from its
/// configuration.
fn ignores(site: &Site, path: &[&str]) -> bool {
    let covers = |entry: &Expr| {
        let words = site
            .file
            .source
            .slice(entry.span)
            .split(|c: char| !c.is_alphabetic() && c != '_');
        words
            .filter(|word| !word.is_empty())
            .zip(path)
            .all(|(word, step)| word == *step || word == "all")
    };
    let lifecycles = site.scope().nested("lifecycle");
    lifecycles
        .iter()
        .filter_map(|scope| scope.argument("ignore_changes"))
        .any(|ignored| match &ignored.kind {
            ExprKind::List(entries) => entries.iter().any(covers),
            _ => true,
        })
}

/// The names in some steps, and the steps as `Field::steps` has them.
fn spell(steps: &[Step]) -> Option<(Vec<&str>, String)> {
    let mut names = Vec::new();
    let mut spelled = String::new();
    for step in steps {
        match step {
            Step::Attribute(name) => {
                names.push(name.as_str());
                spelled += &format!(".{name}");
            }
            Step::Index(key) if let ExprKind::Number(index) = key.kind => {
                spelled += &format!("[{index}]")
            }
            _ => return None,
        }
    }
    Some((names, spelled))
}
