//! The units that a `terragrunt.stack.hcl` would generate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::File;
use super::outline::lacks_values;
use super::outputs::Outputs;
use super::portable::Portable;
use super::reader::Reader;
use super::site::{self, Added, Site, clean};
use super::source::{self, Source};
use super::{STACK_DIRECTORY, STACK_FILE, UNIT_FILE};
use crate::base::problem::Problem;
use crate::base::source::Place;
use crate::engines::Workspace;
use crate::engines::terraform::address::without_credentials;
use crate::engines::terraform::syntax::Block;
use crate::model::{Gap, GapKind, Origin, Value};

/// Stacks of stacks multiply.
const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 32;

/// A stack, with those in it.
#[derive(Debug, Default)]
pub struct Stack {
    pub units: BTreeMap<PathBuf, Site>,
    /// The directories that units and inner stacks are copied from.
    pub templates: BTreeSet<PathBuf>,
    /// It reads the `values` of an outer stack, and has none.
    pub lacks_values: bool,
    /// The directories of the stack and of those in it.
    stacks: BTreeSet<PathBuf>,
    /// Those of the units and stacks that are not read.
    missing: BTreeSet<PathBuf>,
    unread: Vec<Problem>,
    gaps: Vec<Gap>,
}

/// The stack whose file lies in a directory.
pub fn at(workspace: &Workspace, directory: &Path) -> Arc<Stack> {
    workspace.modules.units.stacks.get_or(directory, || {
        let mut stack = Stack::default();
        stack.expand(workspace, &Site::plain(directory));
        let has_failed = !stack.gaps.is_empty() || !stack.unread.is_empty();
        stack.lacks_values = has_failed && lacks_values(workspace, &directory.join(STACK_FILE));
        Arc::new(stack)
    })
}

/// The stacks that could generate a directory.
pub fn around(workspace: &Workspace, directory: &Path) -> impl Iterator<Item = Arc<Stack>> {
    let is_written = |above: &&Path| {
        !above.iter().any(|part| part == STACK_DIRECTORY) && above.join(STACK_FILE).is_file()
    };
    let tops = directory.ancestors().filter(is_written);
    tops.map(|top| at(workspace, top))
}

/// `None` if the directory is that of no stack.
pub fn units_below(workspace: &Workspace, directory: &Path) -> Option<Vec<PathBuf>> {
    if directory.join(UNIT_FILE).is_file() {
        return None;
    }
    let stack = around(workspace, directory).find(|it| it.stacks.contains(directory))?;
    let from_here = stack.units.range(directory.to_owned()..).map(|it| it.0);
    let below = from_here.take_while(|unit| unit.starts_with(directory));
    Some(below.cloned().collect())
}

impl Stack {
    pub fn may_make(&self, directory: &Path) -> bool {
        self.units.contains_key(directory)
            || directory.ancestors().any(|it| self.missing.contains(it))
    }

    pub fn report(&self, workspace: &Workspace) {
        for problem in &self.unread {
            workspace.coverage.unread(problem.clone());
        }
        for gap in &self.gaps {
            workspace.coverage.gap(gap.clone());
        }
    }

    fn expand(&mut self, workspace: &Workspace, site: &Site) {
        self.stacks.insert(site.directory.clone());
        let outputs = Outputs::default();
        let reader = Reader::new(workspace, site, &outputs);
        if let Some(mut file) = File::open(&reader, &site.directory.join(STACK_FILE)) {
            file.define_locals();
            for kind in ["unit", "stack"] {
                let paths = file.quietly(|| paths_of(&file, kind));
                file.define(kind, paths);
            }
            let origin = Origin::Input;
            let names = Arc::new(Portable::of(&file.names(), reader.symbols(), &origin));
            for block in &file.body.blocks {
                match block.kind.as_str() {
                    "unit" | "stack" => self.add(&file, block, &names),
                    "locals" => {}
                    _ => pass_over(&reader, block),
                }
            }
            file.close();
        }
        let notes = reader.notes.take();
        self.unread.extend(notes.unread);
        self.gaps.extend(notes.gaps);
    }

    fn add(&mut self, file: &File<'_>, block: &Block, names: &Arc<Portable>) {
        let reader = file.reader;
        if file.value(&block.body, "enabled").as_bool() == Some(false) {
            return;
        }
        let Some(directory) = directory_of(file, block) else {
            self.missing.insert(file.directory.clone());
            return pass_over(reader, block);
        };
        let mut added = None;
        for inner in &block.body.blocks {
            if block.kind == "unit" && inner.kind == "autoinclude" {
                added = Some(Added {
                    stack_file: file.path.clone(),
                    body: Arc::new(inner.body.clone()),
                    names: names.clone(),
                });
            } else {
                self.missing.insert(directory.clone());
                pass_over(reader, inner);
            }
        }
        let name = if block.kind == "unit" {
            UNIT_FILE
        } else {
            STACK_FILE
        };
        let Some(template) = self.template(file, block, &directory, name) else {
            self.missing.insert(directory);
            return;
        };
        let values = file.value(&block.body, "values");
        let origin = |path| Origin::Input(format!("values.{path}").into());
        let mut copies = reader.site.copies.clone();
        let is_repeated = copies.iter().any(|(_, original)| *original == template);
        copies.push((directory.clone(), template.clone()));
        let site = Site {
            directory: directory.clone(),
            copies,
            block: Some(block.header),
            values: Some(Arc::new(Portable::of(&values, reader.symbols(), &origin))),
            added,
        };
        let is_too_much = self.units.len() + self.stacks.len() >= MAX_PARTS;
        if is_too_much || site.copies.len() > MAX_DEPTH {
            let message = format!(
                "the stack has more than {MAX_PARTS} parts, or more than {MAX_DEPTH} levels"
            );
            return reader.refuse(block.header, &message, "split the stack");
        }
        if block.kind == "unit" {
            self.units.insert(directory.clone(), site);
        } else if is_repeated
            || template == reader.site.own_files()
            || self.stacks.contains(&directory)
        {
            let message = "this stack holds itself, or has the path of another";
            return reader.refuse(block.header, message, "correct `source` or `path`");
        } else {
            self.expand(reader.workspace, &site);
        }
        if template != directory {
            self.templates.insert(template);
        }
    }

    /// The directory that a block copies, with a file of this name.
    fn template(
        &mut self,
        file: &File<'_>,
        block: &Block,
        directory: &Path,
        name: &str,
    ) -> Option<PathBuf> {
        let reader = file.reader;
        let address = file.value(&block.body, "source");
        // A source starts from where the stack file is written, and not from its copy.
        let from = reader.site.own_files();
        let holds_file = |it: &Path| it.join(name).is_file();
        let source = match address.as_str() {
            Some(address) => source::locate(reader, &from, address, block.header, holds_file),
            None => Source::Unknown,
        };
        match source {
            Source::Local(template)
            | Source::Checkout {
                directory: template,
                ..
            } => {
                if holds_file(&template) {
                    return Some(template);
                }
                let message = format!("the source {} holds no {name}", reader.show(&template));
                reader.refuse(block.header, &message, "correct `source`");
            }
            Source::Missing => {}
            _ if holds_file(directory) => return Some(directory.to_owned()),
            _ => {
                let remedy = "Run `terragrunt stack generate` to download it.";
                let shown = reader
                    .symbols()
                    .show(&address.to_name().unwrap_or_default());
                self.gaps.push(Gap {
                    source: without_credentials(&shown),
                    place: Some(Place::Span(block.header)),
                    ..Gap::new(GapKind::TerragruntUnit, reader.show(directory), remedy)
                });
            }
        }
        None
    }
}

/// Where a `unit` or `stack` block would generate its files.
fn directory_of(file: &File<'_>, block: &Block) -> Option<PathBuf> {
    let mut directory = file.directory.clone();
    if file.value(&block.body, "no_dot_terragrunt_stack").as_bool() != Some(true) {
        directory.push(STACK_DIRECTORY);
    }
    let path = file.value(&block.body, "path");
    Some(clean(&directory.join(path.as_str()?)))
}

/// The value of `unit` or of `stack`.
fn paths_of(file: &File<'_>, kind: &str) -> Value {
    Value::map(file.body.blocks_of(kind).filter_map(|block| {
        let path = Value::text(site::text(&directory_of(file, block)?));
        Some((block.labels.first()?.clone(), Value::map([("path", path)])))
    }))
}

fn pass_over(reader: &Reader<'_>, block: &Block) {
    let remedy = "Run `terragrunt stack generate`, and audit the plans of the units that it makes.";
    let what = format!("the `{}` block", block.kind);
    reader.gap(GapKind::UnreadFile, block.header, &what, remedy);
}
