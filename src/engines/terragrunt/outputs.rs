//! What `dependency.NAME.outputs` holds.
//!
//! A unit's outputs are worked out once, after those of the units that it reads, and only as far
//! as they need. So one unit can be audited without auditing any other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::config::Dependencies;
use super::file::{File, Setting};
use super::portable::Portable;
use super::site::Site;
use super::{order, outline, root};
use crate::engines::Workspace;
use crate::model::{Map, Origin, Value};

/// By the directory of their unit.
pub type Outputs = FxHashMap<PathBuf, Arc<Portable>>;

/// The outputs that a unit reads, as far as they can be worked out.
pub fn read_by(workspace: &Workspace, unit: &Path) -> Outputs {
    let known = &workspace.modules.units.outputs;
    let reads = |unit: &Path| {
        let outline = outline::of(workspace, unit);
        outline.map(|it| it.reads.clone()).unwrap_or_default()
    };
    let gather = |units: Vec<PathBuf>| -> Outputs {
        let with_outputs = |unit: PathBuf| Some((unit.clone(), known.get(&unit)??));
        units.into_iter().filter_map(with_outputs).collect()
    };
    for group in order::groups(reads(unit), |it| known.has(it), reads) {
        match group.as_slice() {
            [only] if !reads(only).contains(only) => {
                known.get_or(only, || work_out(workspace, only, &gather(reads(only))));
            }
            _ => known.set(group, None),
        }
    }
    gather(reads(unit))
}

fn work_out(workspace: &Workspace, unit: &Path, read: &Outputs) -> Option<Arc<Portable>> {
    // The unit's own audit says what it could not read.
    let workspace = Workspace {
        coverage: Default::default(),
        defaults: Default::default(),
        ..workspace.clone()
    };
    let site = Site::of(&workspace, unit)?;
    let (symbols, outputs) = root::assemble(&workspace, &site, read, None).outputs(&workspace)?;
    let origin = |path| Origin::Output {
        root: unit.to_owned(),
        path,
    };
    Some(Arc::new(Portable::of(
        &Value::map(outputs),
        &symbols,
        &origin,
    )))
}

/// The value of `dependency`. With `is_partial`, there may be more.
pub fn of_dependencies(file: &File<'_>, blocks: &Dependencies, is_partial: bool) -> Value {
    let entry = |(label, settings): (&SmolStr, &BTreeMap<SmolStr, Setting>)| {
        let written = settings
            .iter()
            .map(|(name, it)| (name.clone(), it.value.clone()));
        let outputs = outputs_of(file, settings).unwrap_or_else(|| {
            let name = format!("dependency.{label}.outputs");
            file.reader.symbols().input(&name)
        });
        let block = Value::map(written.chain([("outputs".into(), outputs)]));
        (label.clone().into(), block)
    };
    Map::new(blocks.iter().map(entry).collect(), is_partial).into()
}

/// `None` where the unit is not known, or not asked.
fn outputs_of(file: &File<'_>, settings: &BTreeMap<SmolStr, Setting>) -> Option<Value> {
    let reader = file.reader;
    let flag = |name| settings.get(name).and_then(|it| it.value.as_bool());
    if flag("enabled") == Some(false) || flag("skip_outputs") == Some(true) {
        return None;
    }
    let path = settings.get("config_path")?.value.as_str()?;
    let unit = order::unit_at(&file.directory, path);
    reader.notes.borrow_mut().reads.insert(unit.clone());
    let symbols = reader.symbols();
    let Some(outputs) = reader.outputs.get(&unit) else {
        return Some(symbols.output(&unit, ""));
    };
    // A mock may stand in for an output that the unit lacks, so to ask for that is no error.
    let mocks = settings.get("mock_outputs").map(|it| it.value.entries());
    let mocked = mocks
        .into_iter()
        .flatten()
        .filter_map(|(name, _)| Some((name.clone(), symbols.output(&unit, name.known()?))));
    let outputs = outputs.within(symbols);
    Some(Value::map(mocked.chain(outputs.entries().iter().cloned())))
}
