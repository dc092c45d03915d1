//! Lifts every type outside Kubernetes and Helm, by what the catalogue says to read.

mod eks;
mod guess;

use std::cell::RefCell;
use std::rc::Rc;

use smol_str::SmolStr;

use super::Lifter;
use super::view::{Arguments, View, split_first};
use crate::catalogue::path::{Kinds, Path};
use crate::catalogue::{Content, Recipe, Subject};
use crate::model::resource::{Resource, attribute, role};
use crate::model::{Object, Symbols, Value};

pub use self::guess::{NAME, TypesInUse, likely_arguments};

/// What the cloud assigns, and others refer to a resource by.
const IDS: [&str; 3] = ["id", "arn", "self_link"];

impl Lifter<'_> {
    pub(super) fn is_cloud(&self, resource_type: &str) -> bool {
        self.catalogue.recipe(resource_type).is_some()
            || self.catalogue.google_api(resource_type).is_some()
            || self.types_in_use.has_siblings(resource_type)
    }

    pub(super) fn cloud(&self, resource_type: &str, arguments: Arguments<'_>) -> Vec<Object> {
        let reader = Reader {
            arguments,
            evaluated: RefCell::default(),
        };
        let mut resource = Resource {
            type_name: resource_type.into(),
            ..Resource::default()
        };
        if let Some(recipe) = self.catalogue.recipe(resource_type) {
            follow(&recipe, &reader, &mut resource);
        }
        if let Some(api) = self.catalogue.google_api(resource_type) {
            resource.roles.push(role::API_USER);
            resource = resource.with(attribute::NEEDED_API, Value::text(api));
            reader.keep(attribute::PROJECT, &mut resource);
        }
        add_provisioners(arguments, &mut resource);
        guess::add(&reader, self.types_in_use, &mut resource);
        eks::add(arguments, &mut resource);
        let mut objects = vec![resource.into()];
        objects.extend(eks::cluster_object(resource_type, arguments));
        objects
    }
}

/// The kind of each provisioner, told by the arguments that only it has.
fn add_provisioners(arguments: Arguments<'_>, resource: &mut Resource) {
    for provisioner in arguments.every("provisioner") {
        let kind = if provisioner.at("command").is_set() {
            "local-exec"
        } else if provisioner.at("destination").is_set() {
            "file"
        } else {
            "remote-exec"
        };
        let path = attribute::PROVISIONER.into();
        resource.attributes.push((path, Value::text(kind)));
    }
}

fn follow(recipe: &Recipe, reader: &Reader<'_>, resource: &mut Resource) {
    for path in &recipe.paths {
        reader.keep(path, resource);
    }
    for (argument, _) in recipe.spec.iter().flat_map(|spec| &spec.refers) {
        if !resource.has(argument.path) {
            let value = reader.switched_on(argument.path);
            resource
                .attributes
                .extend(value.map(|it| (argument.path.into(), it)));
        }
    }
    let known_by = recipe.spec.iter().flat_map(|spec| &spec.known_by);
    let mut name_paths: Vec<_> = known_by.map(|argument| argument.path).collect();
    if recipe.spec.is_none() {
        name_paths.push(NAME);
    }
    let mut names: Vec<_> = name_paths.iter().flat_map(|path| reader.at(path)).collect();
    if names.is_empty() {
        names.extend(
            name_paths
                .iter()
                .filter_map(|path| reader.switched_on(path)),
        );
    }
    resource.names = names.iter().filter_map(Value::to_name).collect();

    let mut id_paths = IDS.to_vec();
    for role in &recipe.roles {
        if !role.when.iter().all(|condition| condition.holds(reader)) {
            continue;
        }
        if !resource.plays(&role.name) {
            resource.roles.push(&role.name);
        }
        id_paths.extend(role.known_by.iter().map(String::as_str));
        for (name, paths) in &role.attributes {
            let values = paths.0.iter().flat_map(|path| reader.values(path));
            let name = SmolStr::from(name);
            resource
                .attributes
                .extend(values.map(|value| (name.clone(), value)));
        }
    }
    let ids = id_paths.into_iter().flat_map(|path| reader.at(path));
    resource.ids = ids.filter_map(|value| value.to_name()).collect();
}

/// Reads paths. Many start in one block, which is evaluated once.
struct Reader<'a> {
    arguments: Arguments<'a>,
    evaluated: RefCell<Vec<(SmolStr, View<'a>)>>,
}

impl Reader<'_> {
    /// The values that are set.
    fn at(&self, path: &str) -> Vec<Value> {
        let path = self.arguments.fields.spelling(path);
        let (first, rest) = split_first(&path);
        if !self.arguments.fields.may_have(first) {
            return Vec::new();
        }
        let mut evaluated = self.evaluated.borrow_mut();
        let position = evaluated.iter().position(|(name, _)| name == first);
        let position = position.unwrap_or_else(|| {
            evaluated.push((first.into(), self.arguments.at(first)));
            evaluated.len() - 1
        });
        let views = evaluated[position].1.every(rest).into_iter();
        // An empty block, such as `identity {}`, is set too.
        views
            .filter(|view| view.is_set() || matches!(view.value, Value::Map(_)))
            .map(|view| view.value)
            .collect()
    }

    /// A name that only the default of a library's variable leaves out.
    fn switched_on(&self, argument: &str) -> Option<Value> {
        let value = self.arguments.fields.switched_on(argument);
        value.to_name().map(Value::text)
    }

    fn keep(&self, path: &str, resource: &mut Resource) {
        let values = self.at(path);
        if !values.is_empty() && !resource.has(path) {
            let attributes = values.into_iter().map(|value| (path.into(), value));
            resource.attributes.extend(attributes);
        }
    }
}

/// A role's conditions read the resource alone, since no other has been lifted yet.
impl Subject for Reader<'_> {
    fn symbols(&self) -> &Symbols {
        self.arguments.symbols
    }

    fn values(&self, path: &Path) -> Vec<Value> {
        let argument = path.argument.as_deref();
        argument.map(|it| self.at(it)).unwrap_or_default()
    }

    fn content(&self, value: &Value) -> Rc<Content> {
        let symbols = self.arguments.symbols;
        Content::of(symbols, &symbols.ingredients(value)).into()
    }

    fn is_from(&self, _: &Value, _: &Kinds) -> bool {
        false
    }

    fn is_public(&self, _: &Value) -> bool {
        false
    }
}
