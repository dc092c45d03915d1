//! Names that a root uses and does not declare.
//!
//! Terraform refuses them. But some directories get more files before Terraform sees them, and
//! there they are a gap.

use std::path::Path;

use ignore::WalkBuilder;
use rustc_hash::FxHashSet;

use super::config::{self, Item, ItemKey, ItemKind, ModuleConfig, Referent, files};
use super::tree::{ROOT, Tree};
use crate::base::problem::Problem;
use crate::base::source::{Place, Span, repository_root};
use crate::engines::Workspace;
use crate::model::{Gap, GapKind, ModuleId};

/// The arguments of a call that are no inputs.
pub const META_ARGUMENTS: [&str; 7] = [
    "count",
    "depends_on",
    "for_each",
    "ignore_nested_deprecations",
    "providers",
    "source",
    "version",
];

/// How much of a configuration the files at hand are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Root,
    /// Whatever runs it, perhaps from another repository, may add files.
    Library,
    Snippet,
}

struct Missing {
    /// The module that has the use.
    module: ModuleId,
    at: Span,
    kind: ItemKind,
    /// Such as "the declaration of var.a".
    what: String,
}

/// Records the gaps, and returns the errors.
pub fn check(workspace: &Workspace, tree: &Tree, extent: Extent) -> Vec<Problem> {
    let mut missing = find(tree, extent);
    if extent == Extent::Snippet {
        // A variable of the root holds no edge.
        missing.retain(|it| {
            it.module != ROOT || !matches!(it.kind, ItemKind::Variable | ItemKind::Provider)
        });
    }
    if missing.is_empty() {
        return Vec::new();
    }
    let is_whole = extent == Extent::Root && !may_gain_files(workspace, &tree.directory);
    let mut problems = Vec::new();
    for Missing {
        module, at, what, ..
    } in missing
    {
        let facts = &tree.module(module).facts;
        let gap = if !facts.editable && module != ROOT {
            let download = tree.download_around(module);
            let remedy =
                "Delete .terraform/modules, and run `terraform init -backend=false` again.";
            Gap {
                source: download.to_owned(),
                ..Gap::new(
                    GapKind::ModuleNotDownloaded,
                    format!("part of {}", facts.address),
                    remedy,
                )
            }
        } else if is_whole {
            problems.extend(tree.config(module).problem(
                at,
                &format!("{what} is missing"),
                config::INVALID_HELP,
            ));
            continue;
        } else {
            let source = workspace
                .sources
                .display(facts.directory.as_deref().unwrap_or(&tree.directory));
            let remedy = "Add or generate the files that declare it, or audit a plan.";
            Gap {
                source,
                place: Some(Place::Span(at)),
                ..Gap::new(GapKind::UnreadFile, what, remedy)
            }
        };
        workspace.coverage.gap(gap);
    }
    problems
}

/// Each missing thing once for its module, however often that is called.
fn find(tree: &Tree, extent: Extent) -> Vec<Missing> {
    let mut missing = Vec::new();
    let mut checked = FxHashSet::default();
    for module in tree.ids() {
        let config = tree.config(module);
        if !is_intact(tree, module) || !checked.insert(std::ptr::from_ref(config)) {
            continue;
        }
        let mut named = FxHashSet::default();
        let mut add = |at, kind, what: String| {
            if named.insert(what.clone()) {
                missing.push(Missing {
                    module,
                    at,
                    kind,
                    what,
                });
            }
        };
        for (index, item) in config.items.iter().enumerate() {
            check_references(tree, module, item, &mut add);
            if let Some(child) = tree
                .child(module, index)
                .filter(|&child| is_intact(tree, child))
            {
                check_call(item, tree.config(child), &mut add);
            }
            if module == ROOT && extent == Extent::Root {
                check_provider(config, item, &mut add);
            }
        }
        for &index in &config.overrides_without_base {
            let item = &config.items[index];
            add(
                item.block.header,
                item.key.kind,
                format!("the {} that this overrides", item.key),
            );
        }
    }
    missing
}

/// A file that could not be read may declare anything.
fn is_intact(tree: &Tree, module: ModuleId) -> bool {
    tree.module(module).absence.is_none() && tree.config(module).unread.is_empty()
}

fn check_references(
    tree: &Tree,
    module: ModuleId,
    item: &Item,
    add: &mut impl FnMut(Span, ItemKind, String),
) {
    for reference in &item.references {
        match &reference.target {
            Referent::Undeclared(key) => add(
                reference.span,
                key.kind,
                format!("the declaration of {key}"),
            ),
            // Terraform looks for an output only when it evaluates the reference.
            Referent::Output(call, name) if !reference.may_fail => {
                let Some(child) = tree.child(module, *call as usize) else {
                    continue;
                };
                let call = tree.item(module, *call as usize);
                let output = ItemKey {
                    kind: ItemKind::Output,
                    family: "",
                    name: name.as_str(),
                };
                if !call.is_repeated
                    && is_intact(tree, child)
                    && tree.config(child).look_up(output).is_none()
                {
                    add(
                        reference.span,
                        ItemKind::Output,
                        format!("the output `{name}` of {}", call.key),
                    );
                }
            }
            _ => {}
        }
    }
}

fn check_call(call: &Item, called: &ModuleConfig, add: &mut impl FnMut(Span, ItemKind, String)) {
    let body = &call.block.body;
    for input in body
        .attributes
        .iter()
        .filter(|input| !META_ARGUMENTS.contains(&input.name.as_str()))
    {
        if called
            .look_up(ItemKey {
                kind: ItemKind::Variable,
                family: "",
                name: &input.name,
            })
            .is_none()
        {
            add(
                input.name_span,
                ItemKind::Call,
                format!("the variable `{}` of {}", input.name, call.key),
            );
        }
    }
    for (_, variable) in called.of_kind(ItemKind::Variable) {
        let name = &variable.key.name;
        // In 0.11 either may be a block, and `_` holds inputs that are named as meta-arguments.
        let is_block = body
            .blocks
            .iter()
            .any(|block| block.kind == *name || block.kind == "_")
            || variable.block.body.blocks_of("default").next().is_some();
        if variable.argument("default").is_none() && call.argument(name).is_none() && !is_block {
            add(
                call.block.header,
                ItemKind::Call,
                format!("the required argument `{name}` of {}", call.key),
            );
        }
    }
}

fn check_provider(root: &ModuleConfig, item: &Item, add: &mut impl FnMut(Span, ItemKind, String)) {
    let Some((choice, named)) = item.provider.as_ref().zip(item.provider_argument()) else {
        return;
    };
    let is_it = |block: &Item| root.choice(&block.key.family, block.key.name.clone()) == *choice;
    let key = ItemKey::new(ItemKind::Provider, choice.kind(), choice.alias.clone());
    if !choice.alias.is_empty()
        && root.find(&key).is_none()
        && !root.has_provider_slots
        && !root
            .of_kind(ItemKind::Provider)
            .any(|(_, block)| is_it(block))
    {
        add(
            named.span,
            ItemKind::Provider,
            format!("the declaration of {key}"),
        );
    }
}

/// Whether anything shows that a tool or a script adds Terraform files to the directory.
fn may_gain_files(workspace: &Workspace, directory: &Path) -> bool {
    let base = workspace.sources.base();
    let top = repository_root(directory).unwrap_or(if directory.starts_with(base) {
        base
    } else {
        directory
    });
    let is_template = |name: &String| name.contains(".tf.") && files::stem(name).is_none();
    files::names_in(directory).is_ok_and(|names| names.iter().any(is_template))
        || directory
            .ancestors()
            .take_while(|it| it.starts_with(top))
            .any(|it| ignores_configuration(workspace, it))
        || workspace.modules.has_generator(top, || has_generator(top))
}

/// Nearly every `.gitignore` names override files, which declare nothing.
fn ignores_configuration(workspace: &Workspace, directory: &Path) -> bool {
    let is_configuration = |line: &str| {
        files::stem(line).is_some() && !line.contains("override") && !line.starts_with(['#', '!'])
    };
    let file = workspace.sources.read(&directory.join(".gitignore"));
    file.is_ok_and(|file| file.text.lines().map(str::trim).any(is_configuration))
}

/// Looks for the files of Terragrunt, Terramate and Terraspace.
fn has_generator(top: &Path) -> bool {
    let is_sign = |name: &str| {
        name == "terragrunt.hcl"
            || name == "Terrafile"
            || name.ends_with(".tm.hcl")
            || name.ends_with(".tm")
    };
    let mut entries = WalkBuilder::new(top)
        .standard_filters(false)
        .hidden(true)
        .build()
        .flatten();
    entries.any(|entry| is_sign(&entry.file_name().to_string_lossy()))
}
